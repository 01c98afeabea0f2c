#pragma once

#include <Eigen/Core>
#include <vector>

#include "kantor/costs.hpp"
#include "kantor/detail/eigen/grid_points.hpp"

namespace kantor {

/// The cost between the points of one regular grid, for weights that are images or volumes.
///
/// Points are numbered with the last axis running fastest, so an image goes row by row. It is the
/// `PointCloud` of those points, on which Sinkhorn works an axis at a time.
template <class Real = double>
class Grid : public PointCloud<Real> {
 public:
  using Shape = std::vector<Eigen::Index>;

  /// @param shape The number of points along each axis.
  /// @param spacing The distance between neighbours.
  /// @param metric, offset As for a `PointCloud`.
  /// @throws InvalidInput for a size or spacing that is not positive, and for `Metric::cosine` and
  ///     `Metric::correlation`.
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
  [[nodiscard]] Eigen::MatrixX<Real> points() const {
    return detail::grid_points(shape_, spacing_, Metric::euclidean).template cast<Real>();
  }

  /// The pixels of an image as weights in the grid's order, whatever its own storage order.
  ///
  /// @throws InvalidInput unless the grid has two axes, of the image's sizes.
  template <class Image>
  [[nodiscard]] Eigen::VectorX<Real> flatten(const Eigen::DenseBase<Image>& image) const {
    if (shape_.size() != 2)
      detail::reject("Grid::flatten: an image has 2 axes, but the grid has ", shape_.size());
    if (image.rows() != shape_[0] || image.cols() != shape_[1]) {
      detail::reject("Grid::flatten: image is ", image.rows(), " x ", image.cols(),
                     ", but the grid is ", shape_[0], " x ", shape_[1]);
    }
    Eigen::VectorX<Real> weights(image.size());
    using ByRows = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::Map<ByRows>(weights.data(), image.rows(), image.cols()) =
        image.derived().template cast<Real>().matrix();
    return weights;
  }

 private:
  Grid(const detail::RowMajorMatrix& points, const Shape& shape, const std::vector<double>& spacing,
       Metric metric, double offset)
      : PointCloud<Real>(points, points, metric, offset), shape_(shape), spacing_(spacing) {
    this->cloud_.accelerator =
        detail::grid_accelerator(shape, spacing, metric, offset, this->cloud_.rows);
  }

  Shape shape_;
  std::vector<double> spacing_;
};

}  // namespace kantor
