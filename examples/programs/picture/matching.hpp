#pragma once

#include <string>

#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// Weighted points in a plane of their own.
struct FlatShape {
  Eigen::MatrixX2d points = {};
  Eigen::VectorXd weights = {};
  std::string caption = {};
};

/// Draws two shapes side by side, each on its own scale. A source's colour tells where it lies, and
/// a target has the mean colour of the mass that it receives. A point's area shows its weight, and
/// it is filled as far as that weight is matched.
void draw_matching(Canvas& canvas, const Box& box, const FlatShape& source, const FlatShape& target,
                   const PlanRows& plan);

void draw_matching_legend(Canvas& canvas, Position at);

}  // namespace kantor::programs
