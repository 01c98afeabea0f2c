#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "kantor/cost/point_cloud.hpp"
#include "kantor/sinkhorn/grid_operator.hpp"

namespace kantor {
namespace detail {

/// A row for each point, with the last axis running fastest.
inline RowMajorMatrix grid_points(const std::vector<Eigen::Index>& shape,
                                  const std::vector<double>& spacing, Metric metric) {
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
  RowMajorMatrix points(count, dimension);
  Eigen::Index stride = count;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    stride /= shape[d];
    for (Eigen::Index i = 0; i < count; ++i)
      points(i, static_cast<Eigen::Index>(d)) =
          static_cast<double>(i / stride % shape[d]) * spacing[d];
  }
  return points;
}

/// Null for the Euclidean distance, which is not separable.
inline std::shared_ptr<const Accelerator> grid_accelerator(const std::vector<Eigen::Index>& shape,
                                                           const std::vector<double>& spacing,
                                                           Metric metric, double offset) {
  if (metric == Metric::euclidean) return nullptr;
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
  return std::make_shared<const GridAccelerator>(std::move(lattice));
}

}  // namespace detail

/// The cost between the points of one regular grid, for weights that are images or volumes.
///
/// Points are numbered with the last axis running fastest, so an image goes row by row. It is the
/// `PointCloud` of those points, on which Sinkhorn works an axis at a time.
template <class Real = double>
class Grid : public PointCloud<Real> {
 public:
  using Shape = std::vector<Eigen::Index>;

  /// `spacing` is the distance between neighbours.
  ///
  /// @throws InvalidInput for a size or spacing that is not positive, and for `Metric::cosine`
  /// and `Metric::correlation`.
  /// @throws OutOfMemory if the coordinates of the points would not fit.
  explicit Grid(const Shape& shape, double spacing = 1, Metric metric = Metric::squared_euclidean,
                double offset = 0)
      : Grid(shape, std::vector<double>(shape.size(), spacing), metric, offset) {}

  /// With a spacing for each axis.
  Grid(const Shape& shape, const std::vector<double>& spacing,
       Metric metric = Metric::squared_euclidean, double offset = 0)
      : Grid(detail::grid_points(shape, spacing, metric), shape, spacing, metric, offset) {}

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The coordinates of each point as a row. The first point is the origin.
  [[nodiscard]] Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> points() const {
    const detail::CloudRows& cloud = *detail::CloudAccess::rows(*this);
    Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> points(cloud.rows(), cloud.dimension());
    for (int i = 0; i < cloud.rows(); ++i) {
      for (int d = 0; d < cloud.dimension(); ++d)
        points(i, d) = static_cast<Real>(cloud.source(i, d));
    }
    return points;
  }

  /// The pixels of an image as weights in the grid's order, whatever its own storage order.
  ///
  /// @throws InvalidInput unless the grid has two axes, of the image's sizes.
  template <class Image>
  [[nodiscard]] Eigen::Matrix<Real, Eigen::Dynamic, 1> flatten(
      const Eigen::DenseBase<Image>& image) const {
    if (shape_.size() != 2)
      detail::reject("Grid::flatten: an image has 2 axes, but the grid has ", shape_.size());
    if (image.rows() != shape_[0] || image.cols() != shape_[1]) {
      detail::reject("Grid::flatten: image is ", image.rows(), " x ", image.cols(),
                     ", but the grid is ", shape_[0], " x ", shape_[1]);
    }
    Eigen::Matrix<Real, Eigen::Dynamic, 1> weights(image.size());
    using ByRows = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::Map<ByRows>(weights.data(), image.rows(), image.cols()) =
        image.derived().template cast<Real>().matrix();
    return weights;
  }

 private:
  Grid(const detail::RowMajorMatrix& points, const Shape& shape, const std::vector<double>& spacing,
       Metric metric, double offset)
      : PointCloud<Real>(points, points, metric, offset), shape_(shape) {
    detail::CloudAccess::accelerate(*this,
                                    detail::grid_accelerator(shape, spacing, metric, offset));
  }

  Shape shape_;
};

}  // namespace kantor
