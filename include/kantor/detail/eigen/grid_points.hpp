#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "kantor/detail/base/capacity.hpp"
#include "kantor/detail/base/weights.hpp"
#include "kantor/detail/eigen/cost_kinds.hpp"

namespace kantor::detail {

/// A row for each point, with the last axis running fastest.
template <class Matrix = RowMajorMatrix>
Matrix grid_points(const std::vector<Eigen::Index>& shape, const std::vector<double>& spacing,
                   Metric metric) {
  if (shape.empty()) reject("Grid: shape is empty, but needs the size of at least one axis");
  if (spacing.size() != shape.size())
    reject("Grid: shape has ", shape.size(), " axes, but spacing has ", spacing.size());
  if (metric == Metric::cosine) reject("Grid: the cosine is no distance on a grid");
  if (metric == Metric::correlation) reject("Grid: the correlation is no distance on a grid");
  Eigen::Index count = 1;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] < 1) reject("Grid: shape[", d, "] is ", shape[d], ", but must be positive");
    if (shape[d] > max_points / count)
      reject("Grid: shape has more than ", max_points, " points, which is the limit");
    if (!(spacing[d] > 0 && spacing[d] < infinity))
      reject("Grid: spacing is ", spacing[d], ", but must be positive and finite");
    count *= shape[d];
  }
  const auto dimension = static_cast<Eigen::Index>(shape.size());
  require_memory("Grid: a table of points", count, dimension, 4 * sizeof(double),
                 "use a coarser grid");
  Matrix points(count, dimension);
  Eigen::Index stride = count;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    stride /= shape[d];
    for (Eigen::Index i = 0; i < count; ++i)
      points(i, static_cast<Eigen::Index>(d)) =
          static_cast<double>(i / stride % shape[d]) * spacing[d];
  }
  return points;
}

/// Null where the points are better taken as a cloud: for the Euclidean distance, which is not
/// separable, and on a single line, which has nothing to separate.
inline std::shared_ptr<const Accelerator> grid_accelerator(const std::vector<Eigen::Index>& shape,
                                                           const std::vector<double>& spacing,
                                                           Metric metric, double offset,
                                                           std::shared_ptr<const CostRows> cost) {
  const auto long_axes =
      std::count_if(shape.begin(), shape.end(), [](Eigen::Index size) { return size > 1; });
  if (metric == Metric::euclidean || long_axes < 2) return nullptr;
  const bool squares = metric == Metric::squared_euclidean;
  int count = 1;
  for (const Eigen::Index size : shape) count *= static_cast<int>(size);
  Lattice lattice{.axes = {}, .offset = offset};
  int stride = count;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const auto size = static_cast<int>(shape[d]);
    stride /= size;
    lattice.axes.push_back({.size = size,
                            .stride = stride,
                            .lines = count / size,
                            .unit = squares ? spacing[d] * spacing[d] : spacing[d],
                            .squares = squares});
  }
  return make_grid_accelerator(std::move(lattice), std::move(cost));
}

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/grids.hpp"
#endif
