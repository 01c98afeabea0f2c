#pragma once

#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// Draws a plan as a matrix, with sources down and targets across; a large one is summed in
/// blocks. Bars along the edges show the weights, solid as far as they moved. Includes a legend.
void draw_heat_map(Canvas& canvas, Box box, const Eigen::VectorXd& source_weights,
                   const Eigen::VectorXd& target_weights, const PlanRows& plan);

}  // namespace kantor::programs
