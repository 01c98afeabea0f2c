#pragma once

#include <random>
#include <string>
#include <vector>

#include "picture/canvas.hpp"

// Each example prints a few figures and returns its picture.
namespace kantor::programs {

Canvas gradient_flow();
/// Between four image files or, given none, four built-in shapes.
Canvas shape_grid(const std::vector<std::string>& files);
Canvas mean_graph();
/// Of a mesh with about that many vertices.
Canvas matched_poses(int vertices);

/// Uniform on [0, 1]. The standard fixes what its engines return, but not its distributions.
inline double draw_unit(std::mt19937& random) {
  return static_cast<double>(random()) / std::mt19937::max();
}

/// Place k among `columns` squares that share the width of `box`.
inline Box cell_of(const Box& box, int columns, int k) {
  const double side = box.width / columns;
  const int row = k / columns;
  return {box.left + side * (k % columns), box.top + side * row, side, side};
}

}  // namespace kantor::programs
