#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simd/table.hpp"

namespace kantor::detail {

/// Points in the order of a k-d tree, which is implicit in that order: a cluster of level 0 is a
/// panel of points, and one of the next level is `fan` consecutive clusters. The top level has no
/// more than `fan`.
class ClusterTree {
 public:
  /// `coordinate(i, d)` reads a point. Points that are `ordered` keep their order, which makes a
  /// tree that is as valid but less tight.
  template <class Coordinate>
  ClusterTree(int size, int dimension, const Coordinate& coordinate, bool ordered = false)
      : dimension_(dimension) {
    paced_resize(points_, std::int64_t{size} * dimension);
    for (int i = 0; i < size; ++i) {
      pace_.add(dimension);
      for (int d = 0; d < dimension; ++d)
        points_[std::int64_t{i} * dimension + d] = coordinate(i, d);
    }
    arrange(size, ordered);
  }

  [[nodiscard]] int size() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] int levels() const { return levels_; }
  /// The points in a full cluster of this level.
  static std::int64_t span(int level) { return std::int64_t{panel_width} << (3 * level); }
  [[nodiscard]] int clusters(int level) const {
    return static_cast<int>((size() + span(level) - 1) / span(level));
  }
  /// The size, padded to whole panels.
  [[nodiscard]] int places() const { return clusters(0) * panel_width; }

  /// The caller's index of the point at a place in the order.
  [[nodiscard]] int index(std::int64_t place) const { return order_[place]; }
  /// Points follow one another, a row each.
  [[nodiscard]] const double* point(std::int64_t place) const {
    return points_.data() + place * dimension_;
  }
  /// Panels follow one another too. The last is padded with copies of the last point.
  [[nodiscard]] const double* panel(int p) const {
    return panels_.data() + std::int64_t{p} * panel_width * dimension_;
  }

  void mean(Array<double>& centre) const {
    centre.assign(dimension_, 0);
    for (int place = 0; place < size(); ++place) {
      for (int d = 0; d < dimension_; ++d) centre[d] += point(place)[d] / size();
    }
  }

  /// Lists values by place, with `padding` up to the end of the last panel.
  void sort(const double* by_index, double padding, Array<double>& by_place) const {
    by_place.assign(places(), padding);
    for (int place = 0; place < size(); ++place) by_place[place] = by_index[order_[place]];
  }

 private:
  static_assert(fan == 8);

  struct Key {
    double value = 0;
    int index = 0;
  };

  void arrange(int size, bool ordered) {
    Array<Key> keys;
    keys.resize(size);
    for (int i = 0; i < size; ++i) keys[i].index = i;
    if (!ordered) split(keys.begin(), keys.end());
    order_.resize(size);
    Array<double> sorted;
    paced_resize(sorted, points_.size());
    for (std::int64_t place = 0; place < size; ++place) {
      pace_.add(dimension_);
      order_[place] = keys[place].index;
      std::copy_n(point(order_[place]), dimension_, sorted.data() + place * dimension_);
    }
    points_ = std::move(sorted);
    while (clusters(levels_ - 1) > fan) ++levels_;
    paced_resize(panels_, std::int64_t{places()} * dimension_);
    for (std::int64_t place = 0; place < places(); ++place) {
      pace_.add(dimension_);
      const std::int64_t lane = place % panel_width;
      const double* const from = point(std::min<std::int64_t>(place, size - 1));
      for (int d = 0; d < dimension_; ++d)
        panels_[(place - lane) * dimension_ + d * panel_width + lane] = from[d];
    }
  }

  /// Cuts the range across its widest side, after the largest power of two that leaves a rest.
  void split(Key* begin, Key* end) {  // NOLINT(misc-no-recursion): the depth is logarithmic
    const std::ptrdiff_t count = end - begin;
    if (count <= panel_width || dimension_ == 0) return;
    pace_.add(count);
    int widest = 0;
    double widest_extent = 0;
    for (int d = 0; d < dimension_; ++d) {
      double low = infinity;
      double high = -infinity;
      constexpr int samples = 128;
      for (std::ptrdiff_t k = 0; k < count; k += 1 + count / samples) {
        low = std::min(low, point(begin[k].index)[d]);
        high = std::max(high, point(begin[k].index)[d]);
      }
      if (high - low > widest_extent) widest = d;
      widest_extent = std::max(widest_extent, high - low);
    }
    for (Key* key = begin; key != end; ++key) key->value = point(key->index)[widest];
    Key* const middle = begin + std::bit_floor(static_cast<std::size_t>(count - 1));
    std::nth_element(begin, middle, end, [](const Key& a, const Key& b) {
      return a.value < b.value || (a.value == b.value && a.index < b.index);
    });
    split(begin, middle);
    split(middle, end);
  }

  int dimension_;
  int levels_ = 1;
  Pace pace_;
  Array<int> order_;
  Array<double> points_, panels_;
};

}  // namespace kantor::detail
