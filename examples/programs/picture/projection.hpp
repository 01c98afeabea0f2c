#pragma once

#include "io/names.hpp"
#include "io/table.hpp"
#include "picture/plane.hpp"

namespace kantor::programs {

/// Places finite points in a plane, in their own units. Points on a line or in a plane keep their
/// coordinates, under the headings in `columns`, if any. Those in more dimensions are centred and
/// projected on their two principal axes.
[[nodiscard]] Plane project(Matrix points, const Names& columns = {});

/// Projects two sets together, the source's rows first. On a line, the source is laid out above the
/// target.
[[nodiscard]] Plane project_together(const Matrix& source, const Matrix& target,
                                     const Names& columns = {});

}  // namespace kantor::programs
