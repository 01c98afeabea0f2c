#pragma once

#include <array>
#include <string>

#include "io/names.hpp"
#include "io/plan_rows.hpp"
#include "picture/plane.hpp"

namespace kantor::programs {

/// Weighted points in a plane of their own.
struct FlatShape {
  Plane plane = {};
  Eigen::VectorXd weights = {};
  std::string caption = {};
  /// Empty, or the class of each point, which is "" where it is not known.
  Names labels = {};
};

/// Draws two shapes side by side, each on its own axes, which it returns. A point's area shows its
/// weight, and it is filled as far as that weight is matched. Includes a legend.
///
/// Without labels, a source's colour tells where it lies, and a target has the mean colour of the
/// mass that it receives. With them a colour stands for a name, and each point of a side that has
/// none takes the class with which it exchanges the most mass.
std::array<Frame, 2> draw_matching(Canvas& canvas, Box box, const FlatShape& source,
                                   const FlatShape& target, const PlanRows& plan);

}  // namespace kantor::programs
