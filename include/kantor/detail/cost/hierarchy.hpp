#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/given.hpp"

namespace kantor::detail {

/// Ever finer summaries of a weighted cloud: one cluster at level 0, and the points at the last.
///
/// From one level to the next, each cluster with more points than a limit is cut in two, at the
/// mean of its widest coordinate, and the limit is halved. Such cuts tend to fall into gaps.
class Hierarchy {
 public:
  struct Level {
    /// The clusters' centres of mass, and their masses.
    PointTable centres;
    Array<double> weights;
    /// Cluster k becomes those from `first_child[k]` up to `first_child[k + 1]` of the next level.
    Array<int> first_child;

    [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }
  };

  /// `points` names at least one, and `coordinate(i, d)` and `weight(i)` > 0 describe them.
  template <class Coordinate, class Weight>
  void build(Array<int> points, int dimension, const Coordinate& coordinate, const Weight& weight) {
    dimension_ = dimension;
    points_ = std::move(points);
    const auto size = static_cast<int>(points_.size());
    paced_resize(rows_, std::int64_t{size} * (dimension + 1));
    each_index(size, [&](int k) {
      for (int d = 0; d < dimension; ++d) row(k)[d] = coordinate(points_[k], d);
      row(k)[dimension] = weight(points_[k]);
    });
    levels_.clear();
    bounds_.assign(1, 0);
    bounds_.push_back(size);
    for (double limit = size / std::numbers::sqrt2; levels_.empty() || finest().size() < size;
         limit /= 2)
      add_level(std::max(limit, 1.0));
    rows_ = {};
    bounds_ = {};
    finer_ = {};
  }

  /// Frees the levels between level 0, which has the total weight, and this one.
  void forget_before(int level) {
    for (int k = 1; k < std::min(level, levels() - 1); ++k) levels_[k] = {PointTable(0, 0), {}, {}};
  }

  [[nodiscard]] int levels() const { return static_cast<int>(levels_.size()); }
  /// The finest level goes on for ever.
  [[nodiscard]] const Level& level(int k) const { return levels_[std::min(k, levels() - 1)]; }
  [[nodiscard]] const Level& finest() const { return levels_.end()[-1]; }
  /// The point that a cluster of the finest level is.
  [[nodiscard]] int point(int k) const { return points_[k]; }

 private:
  /// The coordinates, and then the weight.
  double* row(std::int64_t k) { return rows_.data() + k * (dimension_ + 1); }

  void add_level(double limit) {
    const auto clusters = static_cast<int>(bounds_.size()) - 1;
    Level level{PointTable(clusters, dimension_), {}, {}};
    level.weights.reserve(clusters);
    level.first_child.reserve(clusters + 1);
    finer_.assign(1, 0);
    for (int k = 0; k < clusters; ++k) {
      const int begin = bounds_[k];
      const int end = bounds_[k + 1];
      pace_.add(std::int64_t{end - begin} * dimension_);
      level.weights.push_back(find_centre(begin, end, level.centres.row(k)));
      level.first_child.push_back(static_cast<int>(finer_.size()) - 1);
      if (end - begin > limit) finer_.push_back(cut(begin, end));
      finer_.push_back(end);
    }
    level.first_child.push_back(static_cast<int>(finer_.size()) - 1);
    levels_.push_back(std::move(level));
    std::swap(bounds_, finer_);
  }

  /// Returns the mass. Offsets from the first point make the centre of a single point exact.
  double find_centre(int begin, int end, double* centre) {
    Sum mass;
    for (int k = begin; k < end; ++k) mass += row(k)[dimension_];
    for (int d = 0; d < dimension_; ++d) {
      double offset = 0;
      for (int k = begin + 1; k < end; ++k)
        offset += row(k)[dimension_] / mass.value() * (row(k)[d] - row(begin)[d]);
      centre[d] = row(begin)[d] + offset;
    }
    return mass.value();
  }

  /// Rearranges the points into two runs that are not empty, and returns where the second begins.
  int cut(int begin, int end) {
    int axis = 0;
    double widest = 0;
    double middle = 0;
    for (int d = 0; d < dimension_; ++d) {
      double sum = 0;
      double squares = 0;
      for (int k = begin + 1; k < end; ++k) {
        const double offset = row(k)[d] - row(begin)[d];
        sum += offset;
        squares += offset * offset / (end - begin);
      }
      const double mean = sum / (end - begin);
      if (!(squares - mean * mean > widest)) continue;
      axis = d;
      widest = squares - mean * mean;
      middle = row(begin)[d] + mean;
    }
    int second = begin;
    for (int k = begin; k < end && widest > 0; ++k) {
      const bool low = row(k)[axis] < middle;
      std::swap_ranges(row(k), row(k + 1), row(second));
      std::swap(points_[k], points_[second]);
      second += low ? 1 : 0;
    }
    return second > begin && second < end ? second : begin + (end - begin) / 2;
  }

  int dimension_ = 0;
  Pace pace_;
  Array<Level> levels_;
  Array<int> points_;
  Array<double> rows_;
  /// Where the clusters of the present level begin, and those of the next.
  Array<int> bounds_, finer_;
};

}  // namespace kantor::detail
