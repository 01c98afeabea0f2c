#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/cost/rows.hpp"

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
    worker.make_room(std::max(buckets_, row.size));
    least_ = kernels().bucket_minima(row.values, g_, row.size, worker.values.data(), buckets_);
  }

  [[nodiscard]] double least() const { return least_; }

  /// Calls `take(column, cost)`, in order of column, for the best entries below `limit`. Rows with
  /// the same ties choose different ones if their seeds differ.
  template <class Take>
  void take_best(double limit, int seed, const Take& take) {
    if (!(least_ < limit)) return;
    // At least k entries are within the k-th least of the buckets' minima, and not many more.
    const double bound = kth_least_below(buckets_, wanted_, limit);
    int* const selected = worker_.indices.data();
    int count = kernels().select_at_most(row_.values, g_, row_.size, bound, selected);
    if (count > capacity(wanted_)) count = thin(selected, count, seed);
    for (int s = 0; s < count; ++s) take(row_.column(selected[s]), row_.values[selected[s]]);
  }

 private:
  [[nodiscard]] double value(int k) const { return row_.values[k] - g_[k]; }

  /// The k-th least of the worker's values, or the number just below `limit` if that is less.
  double kth_least_below(int count, int k, double limit) {
    double* const values = worker_.values.data();
    int below = 0;
    for (int s = 0; s < count; ++s) {
      values[below] = values[s];
      below += values[s] < limit ? 1 : 0;
    }
    if (below < k) return std::nextafter(limit, -infinity);
    return kernels().kth_least(values, below, k);
  }

  /// Keeps as many of the selected entries as there is capacity for, drawing among ties.
  int thin(int* selected, int count, int seed) {
    const int room = capacity(wanted_);
    for (int s = 0; s < count; ++s) worker_.values[s] = value(selected[s]);
    const double cutoff = kth_least_below(count, room, infinity);
    int ties = 0;
    int ties_needed = room;
    for (int s = 0; s < count; ++s) {
      ties += value(selected[s]) == cutoff ? 1 : 0;
      ties_needed -= value(selected[s]) < cutoff ? 1 : 0;
    }
    Random random(static_cast<std::uint64_t>(seed));
    int kept = 0;
    for (int s = 0; s < count; ++s) {
      const bool drawn = value(selected[s]) == cutoff && random.below(ties--) < ties_needed;
      if (drawn) --ties_needed;
      if (drawn || value(selected[s]) < cutoff) selected[kept++] = selected[s];
    }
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
