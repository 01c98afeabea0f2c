#pragma once

// Assignment by shortest augmenting paths (Jonker and Volgenant, Computing 38, 1987).
//
// Each matched row has its column among those of least C[i, j] - g[j], and prices g only fall. So
// with more columns than rows, prices that start at 0 stay there on the columns left over, as
// optimality asks. A *gate* is one more column for each row alone, which costs that much.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "kantor/detail/dense/search.hpp"
#include "kantor/detail/dense/table.hpp"
#include "kantor/detail/dense/tuning.hpp"

namespace kantor::detail::dense {

class AugmentingPaths {
 public:
  static constexpr int unmatched = -1;

  /// Matches nothing, at prices of 0. The table has a gate or no more rows than columns, and must
  /// outlive the solve. An infinite gate is none.
  void open(const Table& table, double gate) {
    table_ = &table;
    gate_ = gate;
    fill_padded(prices_, table.cols(), 0, -infinity);
    reached_.resize(table.cols());
    search_.open(table.cols());
    scans_ = searches_ = 0;
    column_of_.assign(table_->rows(), unmatched);
    row_of_.assign(table_->cols(), unmatched);
    waiting_.resize(table_->rows());
    std::iota(waiting_.begin(), waiting_.end(), 0);
    search_.prefer_all();
  }

  /// Turns to a table of the same shape, with the same prices, and keeps each pair that is still
  /// its row's best. All rows and columns must be matched.
  void reopen(const Table& table) {
    table_ = &table;
    scans_ = searches_ = 0;
    for (int i = 0; i < table.rows(); ++i) {
      count_scan();
      const int j = column_of_[i];
      const double least = kernels().least_difference(table.row(i), prices_.data(), table.cols());
      if (least < infinity && table.row(i)[j] - prices_[j] <= least) continue;
      column_of_[i] = row_of_[j] = unmatched;
      search_.prefer(j);
      waiting_.push_back(i);
    }
  }

  /// Padded with -inf. In a square table without a gate they may be set to anything finite, while
  /// nothing is matched.
  [[nodiscard]] Array<double>& prices() { return prices_; }
  [[nodiscard]] const Array<double>& prices() const { return prices_; }
  [[nodiscard]] int column_of(int i) const { return column_of_[i]; }
  [[nodiscard]] int row_of(int j) const { return row_of_[j]; }
  /// The rows that have neither a column nor their gate.
  [[nodiscard]] int waiting() const { return static_cast<int>(waiting_.size()); }
  /// How many rows have been read.
  [[nodiscard]] std::int64_t scans() const { return scans_; }
  [[nodiscard]] std::int64_t searches() const { return searches_; }

  /// Augmenting row reduction, which is an auction with no least bid. Each waiting row takes its
  /// best column, and lowers that price towards where the second best is as good. The row that it
  /// displaces bids next, up to `most_in_chain` bids in a row.
  void reduce_rows(int most_in_chain) {
    int kept = 0;
    for (int i : waiting_) {
      for (int bids = 0; i != unmatched && bids < most_in_chain; ++bids) {
        count_scan();
        const Nearest best = search_.two_nearest(table_->row(i), prices_.data());
        const int j = best.place;
        if (best.value == infinity && gate_ == infinity) break;
        if (best.value > gate_ || (best.value == gate_ && row_of_[j] != unmatched)) {
          i = unmatched;
          break;
        }
        const double widest_step =
            tuning::widest_bid * std::min(std::abs(table_->row(i)[j]), far_away);
        const double step = std::min(std::min(best.second, gate_) - best.value, widest_step);
        if (step == 0 && row_of_[j] != unmatched) break;
        prices_[j] -= step;
        i = match(i, j);
        if (i != unmatched) column_of_[i] = unmatched;
      }
      if (i != unmatched) waiting_[kept++] = i;
    }
    waiting_.resize(kept);
  }

  /// Finds a place for each waiting row. False if there is none, or once the scans pass
  /// `most_scans` in all.
  bool augment_all(std::int64_t most_scans) {
    for (; !waiting_.empty(); ++searches_) {
      if (scans_ > most_scans || !augment(waiting_.pop_back())) return false;
    }
    return true;
  }

 private:
  struct Reached {
    int column = 0;
    double distance = 0;
    double price = 0;
  };

  void count_scan() {
    constexpr int columns_per_step = 4;
    ++scans_;
    pace_.add(1 + table_->cols() / columns_per_step);
  }

  /// Returns the row that had the column.
  int match(int i, int j) {
    column_of_[i] = j;
    search_.stop_preferring(j);
    return std::exchange(row_of_[j], i);
  }

  /// Dijkstra's search from a row, to the nearest free column or gate. A column that it has reached
  /// is hidden behind a price of -inf. False if there is neither.
  bool augment(int start) {
    search_.clear();
    int count = 0;
    // The row whose gate is nearest.
    int leaver = start;
    double to_gate = gate_;
    count_scan();
    Nearest next = search_.relax(table_->row(start), prices_.data(), 0, start);
    while (next.value < to_gate && row_of_[next.place] != unmatched) {
      const int j = next.place;
      const int i = row_of_[j];
      const double* const row = table_->row(i);
      const double price = std::exchange(prices_[j], -infinity);
      search_.close(j);
      reached_[count++] = {j, next.value, price};
      const double base = next.value - (row[j] - price);
      if (base + gate_ < to_gate) {
        to_gate = base + gate_;
        leaver = i;
      }
      count_scan();
      next = search_.relax(row, prices_.data(), base, i);
    }
    const double length = std::min(next.value, to_gate);
    if (length == infinity) return false;
    for (int k = 0; k < count; ++k) {
      const auto& [j, distance, price] = reached_[k];
      prices_[j] = price - std::max(length - distance, 0.0);
    }
    const bool by_gate = next.value > to_gate || row_of_[next.place] != unmatched;
    for (int j = by_gate ? std::exchange(column_of_[leaver], unmatched) : next.place;
         j != unmatched;) {
      const int i = search_.origin(j);
      const int given_up = column_of_[i];
      match(i, j);
      j = given_up;
    }
    return true;
  }

  const Table* table_ = nullptr;
  double gate_ = infinity;
  Array<double> prices_;
  Array<int> column_of_, row_of_, waiting_;
  Array<Reached> reached_;
  Search search_;
  Pace pace_;
  std::int64_t scans_ = 0;
  std::int64_t searches_ = 0;
};

}  // namespace kantor::detail::dense
