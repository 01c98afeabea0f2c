#pragma once

#include <kantor/adapt/labels.hpp>

#include "io/names.hpp"
#include "io/table.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// Draws points on their principal axes in the colours of their `predicted` classes, with a ring
/// around those whose class is `known`. A legend counts each class.
void draw_class_scatter(Canvas& canvas, Box box, const Matrix& points,
                        const adapt::Classes& predicted, const adapt::Classes& known,
                        const Names& names);

}  // namespace kantor::programs
