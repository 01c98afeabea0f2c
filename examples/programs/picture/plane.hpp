#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "picture/axes.hpp"

namespace kantor::programs {

/// Points to plot, with what their two coordinates mean.
struct Plane {
  /// In the data's units, once multiplied by 10^exponent.
  Eigen::MatrixX2d points = {};
  int exponent = 0;
  std::array<std::string, 2> titles = {"principal axis 1", "principal axis 2"};
  /// Whether the axes are the user's own columns, which may have units of very different sizes.
  bool own_columns = false;
  /// Set for points on a line, whose second coordinate only picks one of these levels.
  std::optional<std::vector<Tick>> levels = {};
};

/// Axes that fit in `room` and hold all the points, with some space around them. Both have one
/// scale, so that distances look true, unless that would flatten one of the user's own columns.
[[nodiscard]] Frame frame_around(const Plane& plane, const Box& room);

}  // namespace kantor::programs
