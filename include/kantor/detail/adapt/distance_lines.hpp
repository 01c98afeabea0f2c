#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "kantor/detail/adapt/points.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gromov/implicit/tuning.hpp"
#include "kantor/gromov.hpp"

namespace kantor::detail {

/// Whether a matching of n points with m should store no matrix of pairs.
inline bool matches_without_matrices(Loss loss, Eigen::Index n, Eigen::Index m) {
  return loss == Loss::squared && std::max(n, m) > tuning::most_stored_points();
}

/// The Euclidean distances within one side, computed a line at a time.
class DistanceLines {
 public:
  /// The points must outlive this. With `normalise`, the distances are divided by their mean.
  DistanceLines(const adapt::Matrix& points, bool normalise, int threads)
      : points_(&points), cloud_(points, points, Metric::euclidean) {
    if (!normalise) return;
    Eigen::VectorXd means(points.rows());
    RowPasses(*CloudAccess::rows(cloud_), threads)
        .each_row([&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
          means[i] = Line(row.values, row.size).mean();
        });
    mean_ = means.mean();
  }

  using Line = Eigen::Map<const Eigen::ArrayXd>;

  [[nodiscard]] const adapt::Matrix& points() const { return *points_; }
  [[nodiscard]] bool normalised() const { return mean_ > 0; }
  /// What the distances are divided by.
  [[nodiscard]] double unit() const { return normalised() ? mean_ : 1; }
  [[nodiscard]] Distances<double> structure() const { return Distances<double>(points() / unit()); }

  /// The distances from point i, before that division. They are valid until the next call.
  Line from(int i) {
    checkpoint();
    Row row;
    CloudAccess::rows(cloud_)->read(i, 1, &row, buffer_);
    return {row.values, row.size};
  }

 private:
  const adapt::Matrix* points_;
  PointCloud<double> cloud_;
  double mean_ = 0;
  Array<double> buffer_;
};

}  // namespace kantor::detail
