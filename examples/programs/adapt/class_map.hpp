#pragma once

#include <kantor/adapt/labels.hpp>

#include "io/names.hpp"
#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// Draws the heat map of a plan between uniform weights, with its rows and columns sorted into
/// their classes, which are ruled off and named.
void draw_class_map(Canvas& canvas, const Box& box, const PlanRows& plan,
                    const adapt::Classes& of_rows, const adapt::Classes& of_columns,
                    const Names& names);

}  // namespace kantor::programs
