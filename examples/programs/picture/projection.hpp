#pragma once

#include "io/table.hpp"

namespace kantor::programs {

/// Places finite points in a plane, centred and on an unspecified scale. Points on a line or in a
/// plane keep their axes, and those in more dimensions are projected on their two principal axes.
[[nodiscard]] Eigen::MatrixX2d project(Matrix points);

/// Projects two sets together, the source's rows first. On a line, the source is laid out above the
/// target.
[[nodiscard]] Eigen::MatrixX2d project(const Matrix& source, const Matrix& target);

}  // namespace kantor::programs
