#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "kantor/core/memory.hpp"
#include "kantor/cost/rows.hpp"

namespace kantor::detail {

/// Finds good rows for each column, during a pass over the rows. Lists by row alone starve a target
/// that is nobody's favourite, and a heavy source that must serve many light targets.
///
/// The rows of each block are dealt into groups. A group keeps its least reduced cost in every
/// column, tagged with the row, and the best groups of a column name its rows.
class ColumnSearch {
 public:
  void open(const RowPasses& passes) {
    cols_ = passes.cost().cols();
    groups_per_block_ = passes.blocks() < 4 ? 4 : 1;
    used_.assign(std::int64_t{passes.blocks()} * groups_per_block_, 0);
    least_ = memory_.reserve(used_.size() * cols_);
  }

  /// Where row i, whose potential is f, offers its pairs. Blocks may run at the same time.
  ColumnMinima minima_for(int i, int block, double f) {
    const std::int64_t group = block * groups_per_block_ + i % groups_per_block_;
    double* const least = least_ + group * cols_;
    if (std::exchange(used_[group], 1) == 0) std::fill_n(least, cols_, infinity);
    return {.least = least, .f = f, .row = static_cast<std::uint64_t>(i)};
  }

  /// Calls `take(i, j, reduced)` for each column's best rows whose reduced costs, cut to six
  /// digits, are below `limit`.
  template <class Take>
  void take_best(double limit, const Take& take) {
    if (std::find(used_.begin(), used_.end(), 1) == used_.end()) return;
    best_.assign(std::int64_t{kept_minima} * cols_, limit);
    for (std::int64_t group = 0; group < used_.size(); ++group) {
      if (used_[group] != 0) kernels().rank_minima(least_ + group * cols_, cols_, best_.data());
    }
    for (const double* best = best_.begin(); best != best_.end(); best += cols_) {
      for (int j = 0; j < cols_; ++j) {
        if (best[j] < limit) take(ColumnMinima::row_of(best[j], j), j, best[j]);
      }
    }
  }

 private:
  int cols_ = 0;
  int groups_per_block_ = 1;
  Buffer memory_;
  double* least_ = nullptr;
  Array<int> used_;
  Array<double> best_;
};

}  // namespace kantor::detail
