#pragma once

#include "io/plan_rows.hpp"
#include "picture/axes.hpp"

namespace kantor::programs {

/// Draws two images of `width` columns over each other, and a line from each of a lattice of pixels
/// to the mean place that its mass goes to. It reads at most 1024 rows of the plan. Includes a
/// legend, and returns the axes that it drew.
Frame draw_flow(Canvas& canvas, Box box, int width, const Eigen::VectorXd& source_weights,
                const Eigen::VectorXd& target_weights, const PlanRows& plan);

}  // namespace kantor::programs
