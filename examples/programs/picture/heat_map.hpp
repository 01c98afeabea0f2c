#pragma once

#include <string>
#include <vector>

#include "io/plan_rows.hpp"
#include "picture/axes.hpp"

namespace kantor::programs {

/// The rows of a heat map, or its columns.
struct HeatMapSide {
  Eigen::VectorXd weights = {};
  std::string title = {};
  /// Each at an index, or between two. Without them the axis has indices, which count from 0.
  std::vector<Tick> names = {};
  /// Whether indices replace the names if there is no room for all of them.
  bool all_names_or_none = true;
};

/// Draws a plan as a matrix, with sources down and targets across; a large one is summed in
/// blocks. Bars along the edges show the weights, solid as far as they moved. Includes a legend and
/// a colour bar, and returns the axes of the matrix, whose values are indices.
Frame draw_heat_map(Canvas& canvas, Box box, const HeatMapSide& sources, const HeatMapSide& targets,
                    const PlanRows& plan);

}  // namespace kantor::programs
