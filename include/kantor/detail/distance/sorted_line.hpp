#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// About so many points are sorted within the cache.
inline constexpr Threshold<int> points_in_a_part{1 << 14};

/// Weighted points on a line, in order. Equal positions keep the order of their indices.
class SortedLine {
 public:
  struct Point {
    double position;
    double weight;
    int index;
    /// Scratch space of the sort.
    std::uint32_t cell;
  };

  void assign(const double* positions, const Array<double>& weights) {
    size_ = static_cast<int>(weights.size());
    points_ = storage_.reserve_for<Point>(size_);
    divide(positions, weights.data());
    for (int part = 0, begin = 0; part < ends_.size(); begin = ends_[part++]) {
      checkpoint();
      spare_ = spare_storage_.reserve_for<Point>(ends_[part] - begin);
      sort(points_ + begin, ends_[part] - begin, radix_levels);
    }
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Point& operator[](int k) const { return points_[k]; }
  [[nodiscard]] double weight(int k) const { return points_[k].weight; }

 private:
  static constexpr int fewest_parts = 4;
  static constexpr int most_parts = 256;
  static constexpr int radix_levels = 4;
  static constexpr unsigned most_digit_bits = 12;
  static constexpr int most_inserted = 24;

  /// Lays the points out by ranges of position, so that each part can be sorted within the cache.
  void divide(const double* positions, const double* weights) {
    const int parts = std::min(size_ / points_in_a_part(), most_parts);
    double high = 0;
    const double low = parts >= fewest_parts ? kernels().extremes(positions, size_, &high) : 0;
    const double rate = (parts - 1) / (high - low);
    if (!(rate > 0 && rate < infinity)) {
      each_index(size_, [&](int i) { points_[i] = {positions[i], weights[i], i, 0}; });
      return ends_.assign(1, size_);
    }
    const auto part_of = [&](int i) { return static_cast<int>((positions[i] - low) * rate); };
    ends_.assign(parts, 0);
    each_index(size_, [&](int i) { ++ends_[part_of(i)]; });
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0);
    each_index(size_, [&](int i) {
      points_[ends_[part_of(i)]++] = {positions[i], weights[i], i, 0};
    });
  }

  /// A radix sort by the cell of a fine, even grid. Crowded cells are sorted in the same way, down
  /// to `depth` levels and then by comparisons, so the worst case is O(n log n).
  void sort(Point* points, int count, int depth) {
    if (count <= most_inserted) return insert_in_order(points, count);
    double low = infinity;
    double high = -infinity;
    for (int k = 0; k < count; ++k) {
      low = std::min(low, points[k].position);
      high = std::max(high, points[k].position);
    }
    if (low == high) return;
    const auto bits =
        std::min(static_cast<unsigned>(std::bit_width(unsigned(count)) + 5) / 2, most_digit_bits);
    const double rate = ((1U << (2 * bits)) - 1) / (high - low);
    if (depth == 0 || !(rate > 0 && rate < infinity)) return sort_by_comparing(points, count);
    sort_by_cell(points, count, low, rate, bits);
    int begin = 0;
    each_index(count, [&](int k) {
      const int end = k + 1;
      if (end < count && points[end].cell == points[begin].cell) return;
      if (end - begin > 1) sort(points + begin, end - begin, depth - 1);
      begin = end;
    });
  }

  static void sort_by_comparing(Point* points, int count) {
    paced_sort(points, points + count, [](const Point& a, const Point& b) {
      return a.position < b.position || (a.position == b.position && a.index < b.index);
    });
  }

  /// Two counting sorts, by the lower and then the upper `bits` bits of the cell.
  void sort_by_cell(Point* points, int count, double low, double rate, unsigned bits) {
    const std::uint32_t mask = (1U << bits) - 1;
    starts_.assign(2U << bits, 0);
    int* const lower = starts_.data();
    int* const upper = lower + mask + 1;
    each_index(count, [&](int k) {
      const auto cell = static_cast<std::uint32_t>((points[k].position - low) * rate);
      points[k].cell = cell;
      ++lower[cell & mask];
      ++upper[cell >> bits];
    });
    std::exclusive_scan(lower, upper, lower, 0);
    std::exclusive_scan(upper, starts_.end(), upper, 0);
    each_index(count, [&](int k) { spare_[lower[points[k].cell & mask]++] = points[k]; });
    each_index(count, [&](int k) { points[upper[spare_[k].cell >> bits]++] = spare_[k]; });
  }

  static void insert_in_order(Point* points, int count) {
    for (int k = 1; k < count; ++k) {
      const Point point = points[k];
      int place = k;
      for (; place > 0 && points[place - 1].position > point.position; --place)
        points[place] = points[place - 1];
      points[place] = point;
    }
  }

  int size_ = 0;
  Buffer storage_, spare_storage_;
  Point* points_ = nullptr;
  Point* spare_ = nullptr;
  Array<int> starts_, ends_;
};

}  // namespace kantor::detail
