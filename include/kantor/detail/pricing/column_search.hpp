#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/pricing/tuning.hpp"

namespace kantor::detail {

/// Finds good rows for each column, during a pass over the rows. Lists by row alone starve a target
/// that is nobody's favourite, and a heavy source that must serve many light targets.
///
/// The rows of each block are dealt into groups. A group keeps its least reduced cost in every
/// column, tagged with the row, and the best groups of a column name its rows. A cost with a finder
/// is simply asked, once the rows have given their potentials.
class ColumnSearch {
 public:
  void open(const RowPasses& passes) {
    cols_ = passes.cost().cols();
    offered_.assign(passes.cost().finder() != nullptr ? passes.cost().rows() : 0, -infinity);
    if (!offered_.empty()) return;
    groups_per_block_ = passes.blocks() < 4 ? 4 : 1;
    used_.assign(std::int64_t{passes.blocks()} * groups_per_block_, 0);
    least_ = memory_.reserve(used_.size() * cols_);
  }

  /// Where row i, whose potential is f, offers its pairs, if anywhere. Blocks may run at the same
  /// time.
  ColumnMinima minima_for(int i, int block, double f) {
    if (!offered_.empty()) {
      offered_[i] = f;
      return {};
    }
    const std::int64_t group = block * groups_per_block_ + i % groups_per_block_;
    double* const least = least_ + group * cols_;
    if (std::exchange(used_[group], 1) == 0) std::fill_n(least, cols_, infinity);
    return {.least = least, .f = f, .row = static_cast<std::uint64_t>(i)};
  }

  /// Calls `take(i, j, reduced)` for each column's best rows whose reduced costs, cut to six
  /// digits, are below `limit`.
  template <class Take>
  void take_best(RowPasses& passes, const double* g, double limit, const Take& take) {
    if (!(offered_.empty() ? rank_groups(limit) : ask_finder(passes, g, limit))) return;
    for (const double* best = best_.begin(); best != best_.end(); best += cols_) {
      for (int j = 0; j < cols_; ++j) {
        if (best[j] < limit) take(ColumnMinima::row_of(best[j], j), j, best[j]);
      }
    }
  }

 private:
  // Both of the following fill `best_`, or return false if no row has offered anything.

  bool rank_groups(double limit) {
    if (std::find(used_.begin(), used_.end(), 1) == used_.end()) return false;
    best_.assign(std::int64_t{kept_minima} * cols_, limit);
    for (std::int64_t group = 0; group < used_.size(); ++group) {
      if (used_[group] != 0) kernels().rank_minima(least_ + group * cols_, cols_, best_.data());
    }
    return true;
  }

  bool ask_finder(RowPasses& passes, const double* g, double limit) {
    if (*std::max_element(offered_.begin(), offered_.end()) == -infinity) return false;
    best_.assign(std::int64_t{kept_minima} * cols_, limit);
    const auto gate = [&](int j) { return g[j] > -infinity ? g[j] + limit : -infinity; };
    const auto rank = [&](int j, const Row& column, Worker& /*worker*/) {
      for (int k = 0; k < column.size; ++k) {
        const int i = column.columns[k];
        const ColumnMinima row{.f = offered_[i], .row = static_cast<std::uint64_t>(i)};
        double value = row.tagged(j, column.values[k] - g[j]);
        for (std::int64_t slot = j; slot < best_.size(); slot += cols_) {
          if (value < best_[slot]) std::swap(value, best_[slot]);
        }
      }
    };
    passes.each_best_of_column(offered_.data(), kept_minima, gate, rank, tuning::tie_share);
    return true;
  }

  int cols_ = 0;
  int groups_per_block_ = 1;
  Buffer memory_;
  double* least_ = nullptr;
  Array<int> used_;
  Array<double> best_;
  /// With a finder: the potential of each row that took part.
  Array<double> offered_;
};

}  // namespace kantor::detail
