#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// Finds the entries of one row with the least values of C[j] - g[j]. A column with g = -inf takes
/// no part.
class RowSearch {
 public:
  /// The most entries that a search for `wanted` returns. Any number between the two is cheaper to
  /// find than an exact one.
  static int capacity(int wanted) { return wanted + wanted / 2; }

  /// Reads the row once, for `least`.
  RowSearch(const Row& row, const double* g, int wanted, Worker& worker)
      : row_(row),
        g_(row.align(g, worker.aligned)),
        wanted_(wanted),
        // An odd multiple of 8 keeps the buckets out of step with the width of an image.
        buckets_((wanted / 4 | 1) * 8),
        worker_(worker) {
    worker.make_room(std::max(buckets_, 2 * row.size));
    least_ = kernels().bucket_minima(row.values, g_, row.size, worker.values.data(), buckets_);
  }

  [[nodiscard]] double least() const { return least_; }

  /// Calls `take(column, cost)` for the best entries below `limit`. Rows with the same ties choose
  /// different ones if their seeds differ. The whole row is also offered to `columns`, if given.
  template <class Take>
  void take_best(double limit, int seed, const ColumnMinima* columns, const Take& take) {
    if (!(least_ < limit)) return;
    // At least k entries are within the k-th least of the buckets' minima, and not many more.
    const double bound =
        limit < infinity ? below(limit)
                         : std::min(kernels().kth_least(worker_.values.data(), buckets_, wanted_),
                                    std::numeric_limits<double>::max());
    if (columns != nullptr && row_.columns != nullptr) {
      for (int k = 0; k < row_.size; ++k) columns->offer(row_.columns[k], value(k));
      columns = nullptr;
    }
    int* const selected = worker_.indices.data();
    int count = kernels().select_at_most(row_.values, g_, row_.size, bound, selected, columns);
    if (count > capacity(wanted_)) count = cut_to_capacity(selected, count, bound, seed);
    for (int s = 0; s < count; ++s) take(row_.column(selected[s]), row_.values[selected[s]]);
  }

 private:
  static double below(double x) { return std::nextafter(x, -infinity); }
  [[nodiscard]] double value(int k) const { return row_.values[k] - g_[k]; }

  /// Keeps as many of the entries up to `bound` as there is capacity for, drawing among ties.
  int cut_to_capacity(int* selected, int count, double bound, int seed) {
    const int room = capacity(wanted_);
    int* const better = selected + row_.size;
    const auto select = [&](double most, int* list) {
      return kernels().select_at_most(row_.values, g_, row_.size, most, list, nullptr);
    };
    int kept = bound > least_ ? select(below(bound), better) : 0;
    if (kept > room) {
      for (int s = 0; s < kept; ++s) worker_.values[s] = value(better[s]);
      bound = kernels().kth_least(worker_.values.data(), kept, room);
      count = select(bound, selected);
      // Differences that have overflowed to -inf cannot be ranked, and may be too many.
      kept = std::min(select(below(bound), better), room);
    }
    Random random(static_cast<std::uint64_t>(seed));
    while (kept < room && count > 0) {
      int& drawn = selected[random.below(count)];
      if (value(drawn) == bound) better[kept++] = drawn;
      drawn = selected[--count];
    }
    std::copy_n(better, kept, selected);
    return kept;
  }

  const Row& row_;
  const double* g_;
  int wanted_;
  int buckets_;
  Worker& worker_;
  double least_ = infinity;
};

}  // namespace kantor::detail
