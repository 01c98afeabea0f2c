#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/base/digest.hpp"
#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/base/weights.hpp"
#include "kantor/detail/cost/cloud_index.hpp"
#include "kantor/detail/cost/given.hpp"
#include "kantor/metric.hpp"

namespace kantor::detail {

/// A search of a tree takes as long as reading this many pairs, times 2 for each dimension.
inline constexpr Threshold<int> pairs_per_search{256};

/// The cost between two points, which may differ in its last bits from what `CloudRows` reads.
inline double cost_between(const Geometry& geometry, const double* x, const double* y) {
  double sum = 0;
  for (int d = 0; d < geometry.dimension; ++d) {
    const double step = std::abs(x[d] - y[d]);
    sum += geometry.form == Geometry::Form::absolutes ? step : step * step;
  }
  if (geometry.form == Geometry::Form::root_of_squares) sum = std::sqrt(sum);
  return sum * geometry.scale + geometry.offset;
}

inline Digest digest_of(const Geometry& geometry) {
  return {1.0 * geometry.dimension, 1.0 * static_cast<int>(geometry.form), geometry.scale,
          geometry.offset};
}

/// Writes `coordinate(k, d)` of each point k where the distance kernels expect a target's.
template <class Coordinate>
void fill_panels(int points, int dimension, const Coordinate& coordinate, Array<double>& panels) {
  for (int k = 0; k < points; ++k) {
    const int lane = k % panel_width;
    double* const first = panels.data() + std::ptrdiff_t{k - lane} * dimension + lane;
    for (int d = 0; d < dimension; ++d) first[std::ptrdiff_t{d} * panel_width] = coordinate(k, d);
  }
}

/// Distances between two sets of points, computed a tile at a time.
class CloudRows final : public CostRows {
 public:
  CloudRows(PointTable x, PointTable y, Metric metric, double offset)
      : CostRows(count_points("x", x), count_points("y", y)),
        x_(std::move(x)),
        panels_((cols() + panel_width - 1) / panel_width) {
    if (x_.cols() != y.cols()) {
      reject("PointCloud: x has ", x_.cols(), " columns and y has ", y.cols(),
             ", but points need the same dimension (a row is a point)",
             x_.rows() == y.rows() ? transpose_points : "");
    }
    if (!std::isfinite(offset)) reject("PointCloud: offset is ", offset, ", but must be finite");
    geometry_ = geometry_of(metric, static_cast<int>(x_.cols()), offset);
    const double reach = prepare("x", x_, metric) + prepare("y", y, metric);
    const double term = metric == Metric::manhattan ? reach : reach * reach;
    if (!std::isfinite(term * geometry_.dimension + offset)) {
      reject("PointCloud: coordinates as large as ", reach / 2, " make the cost overflow");
    }
    store_targets(y);
  }

  /// For points that come from another cloud, and so need no checks or preparation. If the sources
  /// are `ordered`, near ones already follow one another, in this cost and its subsets.
  CloudRows(PointTable x, const PointTable& y, const Geometry& geometry, bool ordered = false)
      : CostRows(static_cast<int>(x.rows()), static_cast<int>(y.rows())),
        x_(std::move(x)),
        panels_((cols() + panel_width - 1) / panel_width),
        geometry_(geometry),
        ordered_(ordered) {
    store_targets(y);
  }

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    const std::ptrdiff_t stride = std::ptrdiff_t{panels_} * panel_width;
    buffer.resize(count * stride);
    distance_kernels().distances(geometry_, point(first), count, y_.data(), panels_, buffer.data(),
                                 stride);
    for (int r = 0; r < count; ++r) out[r] = {.values = buffer.data() + r * stride, .size = cols()};
  }

  /// A few consecutive rows, at a few columns.
  struct Part {
    Array<double> panels, costs;
    std::int64_t stride = 0;

    [[nodiscard]] const double* row(int r) const { return costs.data() + r * stride; }
  };
  void read_part(int first, int count, const Array<int>& columns, Part& part) const {
    const auto size = static_cast<int>(columns.size());
    const int panels = whole_panels(size) / panel_width;
    part.stride = whole_panels(size);
    part.panels.resize(std::max(part.panels.size(), part.stride * dimension()));
    part.costs.resize(std::max(part.costs.size(), part.stride * count));
    fill_panels(
        size, dimension(), [&](int k, int d) { return target(columns[k], d); }, part.panels);
    distance_kernels().distances(geometry_, point(first), count, part.panels.data(), panels,
                                 part.costs.data(), part.stride);
  }

  /// Goes through the same kernel as `read`, so that the two agree to the last bit.
  [[nodiscard]] double at(int i, int j) const override {
    std::array<double, panel_width> costs{};
    distance_kernels().distances(geometry_, point(i), 1, y_.data() + panel_start(j), 1,
                                 costs.data(), 0);
    return costs.data()[j % panel_width];
  }

  [[nodiscard]] std::unique_ptr<CostRows> subset(const Array<int>& rows,
                                                 const Array<int>& cols) const override {
    PointTable x(rows.size(), dimension());
    PointTable y(cols.size(), dimension());
    for (std::int64_t i = 0; i < x.rows(); ++i) std::copy_n(point(rows[i]), dimension(), x.row(i));
    for (std::int64_t j = 0; j < y.rows(); ++j) {
      for (int d = 0; d < dimension(); ++d) y.row(j)[d] = target(cols[j], d);
    }
    return std::make_unique<CloudRows>(std::move(x), y, geometry_, ordered_);
  }

  [[nodiscard]] const PairFinder* finder() const override {
    const int spanned = geometry_.surface > 0 ? geometry_.surface : dimension();
    const bool pays = spanned <= ClusterBounds::most_dimensions &&
                      std::min(rows(), cols()) > (pairs_per_search() << spanned);
    return pays ? &index() : nullptr;
  }

  [[nodiscard]] const CloudRows* cloud() const override { return this; }

  /// Built when it is first asked for, which can be stopped. Threads that ask at once each build
  /// one and the first to finish wins: waiting for a lock could not be stopped.
  [[nodiscard]] const CloudIndex& index(int threads = 1) const {
    const CloudIndex* winner = published_;
    if (winner != nullptr) return *winner;
    std::array<std::optional<ClusterTree>, 2> trees;
    parallel_for(2, threads_for(std::int64_t{panel_width} * std::min(rows(), cols()), threads),
                 [&](int k, int /*worker*/) {
                   const auto coordinate = [&](int i, int d) {
                     return k == 0 ? source(i, d) : target(i, d);
                   };
                   trees.data()[k].emplace(k == 0 ? rows() : cols(), dimension(), coordinate,
                                           k == 0 && ordered_);
                 });
    auto built = std::make_unique<const CloudIndex>(std::move(trees[0].value()),
                                                    std::move(trees[1].value()), geometry_);
    if (!published_.compare_exchange_strong(winner, built.get())) return *winner;
    index_ = std::move(built);
    return *index_;
  }

  [[nodiscard]] std::optional<double> known_floor() const override { return geometry_.offset; }
  [[nodiscard]] int dimension() const override { return geometry_.dimension; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const PointTable& sources() const { return x_; }
  /// Coordinate d of a point, as `geometry` expects it.
  [[nodiscard]] double source(int i, int d) const { return point(i)[d]; }
  [[nodiscard]] double target(int j, int d) const {
    return y_[panel_start(j) + std::ptrdiff_t{d} * panel_width + j % panel_width];
  }

 private:
  static int count_points(const char* name, const PointTable& points) {
    if (points.rows() > max_points) {
      reject("PointCloud: ", name, " has ", points.rows(), " rows, but the limit is ", max_points);
    }
    return static_cast<int>(points.rows());
  }

  static Geometry geometry_of(Metric metric, int dimension, double offset) {
    switch (metric) {
      case Metric::squared_euclidean:
        return {Geometry::Form::squares, dimension, 1, offset};
      case Metric::euclidean:
        return {Geometry::Form::root_of_squares, dimension, 1, offset};
      case Metric::manhattan:
        return {Geometry::Form::absolutes, dimension, 1, offset};
      case Metric::cosine:  // between unit vectors, 1 - x . y = |x - y|^2 / 2
      case Metric::correlation:
        return {Geometry::Form::squares, dimension, 0.5, offset};
    }
    reject("PointCloud: metric is ", static_cast<int>(metric), ", not a Metric");
  }

  /// Dividing by the `largest` coordinate first keeps the squares in range.
  static void normalise(double* point, std::int64_t dimension, double largest) {
    double squares = 0;
    for (std::int64_t d = 0; d < dimension; ++d) {
      point[d] /= largest;
      squares += point[d] * point[d];
    }
    const double length = std::sqrt(squares);
    for (std::int64_t d = 0; d < dimension; ++d) point[d] /= length;
  }

  /// Replaces a point that is not constant by a multiple of its deviations from their mean, and
  /// returns the largest of those. Scaling by a power of two and subtracting the first coordinate
  /// are both exact where the coordinates are close, so a common offset costs no digits.
  static double centre(double* point, std::int64_t dimension, double largest) {
    const int exponent = std::ilogb(largest);
    const double first = std::scalbn(point[0], -exponent);
    double sum = 0;
    for (std::int64_t d = 0; d < dimension; ++d) {
      point[d] = std::scalbn(point[d], -exponent) - first;
      sum += point[d];
    }
    const double mean = sum / static_cast<double>(dimension);
    double deviation = 0;
    for (std::int64_t d = 0; d < dimension; ++d) {
      point[d] -= mean;
      deviation = std::max(deviation, std::abs(point[d]));
    }
    return deviation;
  }

  static void check_varies(const char* name, const PointTable& points, std::int64_t i) {
    const double* point = points.row(i);
    for (std::int64_t d = 1; d < points.cols(); ++d) {
      if (point[d] != point[0]) return;
    }
    reject("PointCloud: row ", i, " of ", name, " is ", points.cols() > 0 ? point[0] : 0.0,
           " in every column, so it has no correlation");
  }

  /// Checks the points, makes them unit vectors for the cosine and centred ones for the
  /// correlation, and returns the largest coordinate.
  static double prepare(const char* name, PointTable& points, Metric metric) {
    double reach = 0;
    for (std::int64_t i = 0; i < points.rows(); ++i) {
      double largest = 0;
      for (std::int64_t d = 0; d < points.cols(); ++d) {
        if (!std::isfinite(points.row(i)[d])) {
          reject("PointCloud: ", name, "(", i, ", ", d, ") is ", points.row(i)[d],
                 ", but must be finite");
        }
        largest = std::max(largest, std::abs(points.row(i)[d]));
      }
      if (metric == Metric::correlation) {
        check_varies(name, points, i);
        largest = centre(points.row(i), points.cols(), largest);
      }
      if (metric == Metric::cosine || metric == Metric::correlation) {
        if (largest == 0) {
          reject("PointCloud: row ", i, " of ", name, " is 0, which has no cosine distance");
        }
        normalise(points.row(i), points.cols(), std::exchange(largest, 1));
      }
      reach = std::max(reach, largest);
    }
    return reach;
  }

  void store_targets(const PointTable& y) {
    // Even points without coordinates get an address.
    y_.assign(std::max<std::int64_t>(panels_ * y.cols(), 1) * panel_width, 0);
    fill_panels(
        cols(), dimension(), [&](int j, int d) { return y.row(j)[d]; }, y_);
  }

  [[nodiscard]] const double* point(int i) const { return x_.row(i); }
  [[nodiscard]] std::ptrdiff_t panel_start(int j) const {
    return std::ptrdiff_t{j - j % panel_width} * dimension();
  }

  PointTable x_;
  Array<double> y_;
  int panels_;
  Geometry geometry_;
  bool ordered_ = false;
  /// Points to `index_` once that is whole.
  mutable std::atomic<const CloudIndex*> published_ = nullptr;
  mutable std::unique_ptr<const CloudIndex> index_;
};

}  // namespace kantor::detail
