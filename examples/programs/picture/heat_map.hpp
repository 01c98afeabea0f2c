#pragma once

#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// Where a heat map's matrix lies.
struct HeatMapFrame {
  Box map = {};
  /// In pixels.
  double row_height = 0;
  double column_width = 0;
};

/// Draws a plan as a matrix, with sources down and targets across; a large one is summed in
/// blocks. Bars along the edges show the weights, solid as far as they moved. Includes a legend.
HeatMapFrame draw_heat_map(Canvas& canvas, Box box, const Eigen::VectorXd& source_weights,
                           const Eigen::VectorXd& target_weights, const PlanRows& plan);

}  // namespace kantor::programs
