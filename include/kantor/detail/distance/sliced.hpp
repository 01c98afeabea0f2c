#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numbers>
#include <utility>

#include "kantor/detail/distance/line.hpp"
#include "kantor/detail/distance/measure.hpp"

namespace kantor::detail {

/// Checks the options and returns the number of threads.
inline int checked_threads(const SlicedOptions& options) {
  check_exponent("SlicedOptions::p", options.p);
  check_at_least("SlicedOptions::directions", options.directions, 1);
  return thread_count("SlicedOptions::threads", options.threads);
}

inline Watch<Progress> watch_over(const SlicedOptions& options) {
  return {"SlicedOptions::time_limit", options.time_limit, options.on_progress};
}

/// Unit vectors as rows. Each is uniform on the sphere, and they come in orthogonal frames, which
/// lowers the variance of a mean over them (Rowland et al., AISTATS 2019).
template <class Matrix = RowMajorMatrix>
Matrix random_directions(int count, int dimension, std::uint64_t seed) {
  require_memory("SlicedOptions::directions: a table", count, dimension, sizeof(double),
                 "use fewer directions");
  constexpr int largest_frame = 128;
  // A shorter remainder would not be orthogonal to its frame, and is drawn again.
  constexpr double shortest = 1e-4;
  const int frame = std::clamp(dimension, 1, largest_frame);
  Random random(seed);
  Matrix directions(count, dimension);
  for (int l = 0; l < count && dimension > 0; ++l) {
    checkpoint();
    auto direction = directions.row(l);
    for (double length = 0; !(length > shortest);) {
      for (double& coordinate : direction) {
        const double radius = std::sqrt(-2 * std::log(1 - random.unit()));
        coordinate = radius * std::cos(2 * std::numbers::pi * random.unit());
      }
      for (int k = l - l % frame; k < l; ++k)
        direction -= direction.dot(directions.row(k)) * directions.row(k);
      length = direction.norm();
      direction /= length;
    }
  }
  return directions;
}

/// Two clouds, seen along some directions. A template, so that it is compiled only where it is
/// used.
template <class Matrix = RowMajorMatrix>
class Slices {
 public:
  /// After a stop it keeps the first directions, or unwinds if none was done. `watch` may be null.
  Slices(CloudPair clouds, const SlicedOptions& options, Watch<Progress>* watch)
      : clouds_(std::move(clouds)),
        p_(options.p),
        scale_(normalise(clouds_)),
        // A line has only one direction to look along.
        directions_(random_directions<Matrix>(clouds_.x.dimension() > 1 ? options.directions : 1,
                                              clouds_.x.dimension(), options.seed)),
        x_(by_coordinate(clouds_.x)),
        y_(by_coordinate(clouds_.y)) {
    const std::int64_t work = 16 * directions_.rows() * (x_.cols() + y_.cols());
    threads_ = std::min(threads_for(work, checked_threads(options)), batches());
    const Array<PowerSum> costs = measure(watch);
    if (costs.size() < count()) {
      status_ = Status::stopped;
      if (costs.empty()) unwind();
      directions_ = directions_.topRows(costs.size()).eval();
    }
    PowerSum mean(p_);
    for (const PowerSum& cost : costs) mean.add(share(), cost);
    distance_ = mean.root();
  }

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] double distance() const { return checked_distance(scale_ * distance_); }

  /// Threads take a batch each, and the batches are added in order.
  [[nodiscard]] Gradients<double> gradients() const {
    Gradients<double> slopes = zero_gradients(clouds_);
    if (!(distance_ > std::numeric_limits<double>::min())) return slopes;
    Matrix of_x = Matrix::Zero(x_.rows(), x_.cols());
    Matrix of_y = Matrix::Zero(y_.rows(), y_.cols());
    Array<Worker> workers;
    workers.resize(threads_);
    for (int first = 0; first < batches(); first += threads_) {
      const int count = std::min(threads_, batches() - first);
      parallel_for(count, threads_, [&](int k, int) { differentiate(first + k, workers[k]); });
      for (int k = 0; k < count; ++k) {
        add_along_directions(first + k, workers[k].x, of_x);
        add_along_directions(first + k, workers[k].y, of_y);
        slopes.a += scale_ * workers[k].a;
        slopes.b += scale_ * workers[k].b;
      }
    }
    slopes.x = of_x.leftCols(clouds_.x.size()).transpose();
    slopes.y = of_y.leftCols(clouds_.y.size()).transpose();
    share_constant(clouds_.x.weights, clouds_.y.weights, slopes);
    return slopes;
  }

 private:
  /// Directions that share one pass over the points.
  static constexpr int batch_size = 6;

  struct Worker {
    /// A row for each direction of a batch: positions along it, or slopes in them.
    Matrix x, y;
    Eigen::VectorXd a, b;
    LinePair lines;
  };

  /// The costs along the directions, up to the first batch that a stop left unfinished.
  Array<PowerSum> measure(Watch<Progress>* watch) const {
    Array<Worker> workers;
    workers.resize(threads_);
    Array<PowerSum> costs;
    costs.resize(count());
    Array<int> done;
    done.resize(batches());
    const auto measure_batch = [&](int batch, int w) {
      each_slice(batch, workers[w], [&](int r) {
        costs[batch * batch_size + r] = workers[w].lines.cost(p_, clouds_.x.weights.total());
        ++done[batch];
      });
      if (watch != nullptr && w == 0)
        watch->report({.iterations = batch * batch_size + done[batch]});
    };
    if (completes([&] { parallel_for(batches(), threads_, measure_batch); })) return costs;
    int kept = 0;
    for (int batch = 0; batch < batches() && kept == batch * batch_size; ++batch)
      kept += done[batch];
    costs.resize(kept);
    return costs;
  }

  /// Calls `body(first, size)` on runs of whole panels of points, with checkpoints between them.
  static void each_run(int points, std::int64_t work_for_each, FunctionView<void(int, int)> body) {
    constexpr std::int64_t work = 1 << 20;
    const int run = whole_panels(static_cast<int>(work / (work_for_each + 1)) + 1);
    for (int first = 0; first < points; first += run) {
      checkpoint();
      body(first, std::min(run, points - first));
    }
  }

  /// A row for each coordinate, padded for the product.
  static Matrix by_coordinate(const Cloud& cloud) {
    Matrix rows(cloud.dimension(), whole_panels(cloud.size()));
    rows.rightCols(rows.cols() - cloud.size()).setZero();
    each_run(cloud.size(), cloud.dimension(), [&](int first, int size) {
      rows.middleCols(first, size) = cloud.points.middleRows(first, size).transpose();
    });
    return rows;
  }

  [[nodiscard]] int count() const { return static_cast<int>(directions_.rows()); }
  [[nodiscard]] int batches() const { return (count() - 1) / batch_size + 1; }
  [[nodiscard]] double share() const { return 1.0 / count(); }
  [[nodiscard]] int size_of(int batch) const {
    return std::min(batch_size, count() - batch * batch_size);
  }
  [[nodiscard]] const double* first_of(int batch) const {
    return directions_.data() + std::ptrdiff_t{batch} * batch_size * directions_.cols();
  }

  /// Calls `visit(r)` with the worker's lines along each direction r of the batch in turn.
  template <class Visit>
  void each_slice(int batch, Worker& worker, const Visit& visit) const {
    project(batch, x_, worker.x);
    project(batch, y_, worker.y);
    for (int r = 0; r < size_of(batch); ++r) {
      worker.lines.x.assign(worker.x.row(r).data(), clouds_.x.weights.values());
      worker.lines.y.assign(worker.y.row(r).data(), clouds_.y.weights.values());
      visit(r);
    }
  }

  void differentiate(int batch, Worker& worker) const {
    worker.a.setZero(clouds_.x.size());
    worker.b.setZero(clouds_.y.size());
    each_slice(batch, worker, [&](int r) {
      worker.x.row(r).setZero();
      worker.y.row(r).setZero();
      worker.lines.add_slopes({p_, distance_}, clouds_.x.weights.total(), share(),
                              {worker.x.row(r).data(), worker.a.data()},
                              {worker.y.row(r).data(), worker.b.data()});
    });
  }

  void project(int batch, const Matrix& points, Matrix& positions) const {
    positions.resize(size_of(batch), points.cols());
    multiply(first_of(batch), directions_.cols(), 1, points, 0, positions);
  }

  void add_along_directions(int batch, const Matrix& slopes, Matrix& sums) const {
    multiply(first_of(batch), 1, directions_.cols(), slopes, 1, sums);
  }

  static void multiply(const double* left, std::ptrdiff_t row_stride, std::ptrdiff_t depth_stride,
                       const Matrix& right, double keep, Matrix& out) {
    each_run(static_cast<int>(right.cols()), right.rows(), [&](int first, int size) {
      product_kernels().multiply_doubles({.rows = static_cast<int>(out.rows()),
                                          .depth = static_cast<int>(right.rows()),
                                          .cols = size,
                                          .left = left,
                                          .left_row_stride = row_stride,
                                          .left_depth_stride = depth_stride,
                                          .right = right.data() + (right.size() > 0 ? first : 0),
                                          .right_stride = right.cols(),
                                          .out = out.data() + (out.size() > 0 ? first : 0),
                                          .out_stride = out.cols(),
                                          .keep = keep});
    });
  }

  CloudPair clouds_;
  double p_;
  /// The caller's coordinates over those of `clouds_`.
  double scale_;
  Matrix directions_, x_, y_;
  int threads_ = 1;
  Status status_ = Status::converged;
  double distance_ = 0;
};

template <class Real, class X, class Y, class A, class B>
Distance<Real> sliced_of(const X& x, const Y& y, const A& a, const B& b,
                         const SlicedOptions& options) {
  checked_threads(options);
  Watch<Progress> watch = watch_over(options);
  return unless_stopped<Real>(read_clouds(x, y, a, b), [&](CloudPair clouds) {
    const auto slices = std::make_shared<const Slices<>>(std::move(clouds), options, &watch);
    return Distance<Real>(slices->status(), slices->distance(),
                          [slices] { return slices->gradients(); });
  });
}

}  // namespace kantor::detail
