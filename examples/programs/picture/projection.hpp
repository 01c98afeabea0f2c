#pragma once

#include "io/table.hpp"

namespace kantor::programs {

/// Places two sets of finite points in one plane, the source's rows first, on one unspecified
/// scale. Points in a plane keep their axes, and those in more dimensions are projected on their
/// two principal axes. On a line, the source is laid out above the target.
[[nodiscard]] Eigen::MatrixX2d project(const Matrix& source, const Matrix& target);

}  // namespace kantor::programs
