#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/dense/annealing.hpp"
#include "kantor/detail/dense/augmenting_paths.hpp"
#include "kantor/detail/dense/digits.hpp"

namespace kantor::detail::dense {

/// Solves an assignment on a table that has a gate, or no more rows than columns. It chooses the
/// prices from which augmenting paths start, and gives up where the simplex would be faster or more
/// accurate.
///
/// Its potentials have f[i] + g[j] <= C[i, j], with equality on the pairs. With a gate, f is at
/// most that, and is the gate on a row left out. Unless all columns are matched without a gate, g
/// is at most 0, and is 0 on a column left out.
class Matcher {
 public:
  enum class Outcome { solved, infeasible, invalid, given_up };

  static bool suits(const CostRows& cost) {
    return std::int64_t{cost.rows()} * cost.cols() <= tuning::most_matched_pairs();
  }

  /// An infinite gate is none. The table is `invalid` if it has NaN or -inf.
  Outcome solve(const Table& table, double gate) {
    open(table, gate);
    if (square_ ? !reduce_columns() : !table.is_valid()) return Outcome::invalid;
    if (square_ && has_isolated_point()) return explain_infeasible();
    if (bids_bode_well()) {
      const Outcome outcome = finish();
      if (outcome != Outcome::given_up || paths_.waiting() == 0) return outcome;
    }
    if (!can_anneal()) return Outcome::given_up;
    open(table, gate);
    reduce_columns();
    Annealing(table, nullptr, nullptr, annealing_room())
        .improve(least_.data(), paths_.prices().data());
    paths_.reduce_rows(1);
    bid();
    return finish(Prices::annealed);
  }

  /// Starts from the prices and the pairs of the last solve, whose table was as large. Both tables
  /// are square and have no gate, and this one must be valid.
  Outcome resume(const Table& table) {
    table_ = &table;
    paths_.reopen(table);
    if (paths_.waiting() <= tuning::outdated_pairs * table.rows()) {
      bid();
      if (finish() == Outcome::solved) return Outcome::solved;
    }
    return solve(table, infinity);
  }

  /// -1 for a row or a column that is left out.
  [[nodiscard]] int column_of(int i) const { return paths_.column_of(i); }
  [[nodiscard]] int row_of(int j) const { return paths_.row_of(j); }
  [[nodiscard]] double f(int i) const {
    const int j = column_of(i);
    return j < 0 ? gate_ : std::min(table_->row(i)[j] - g(j), gate_);
  }
  [[nodiscard]] double g(int j) const { return paths_.prices()[j]; }
  /// The sum over the pairs.
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] std::int64_t searches() const { return paths_.searches(); }

 private:
  enum class Prices { plain, annealed };

  void open(const Table& table, double gate) {
    table_ = &table;
    gate_ = gate;
    square_ = table.rows() == table.cols() && gate == infinity;
    paths_.open(table, gate);
    // Not every solve needs this, and the first that does should not have to allocate.
    if (can_anneal()) annealing_room();
  }

  double* annealing_room() {
    return annealing_memory_.reserve(Annealing::room_for(table_->rows(), table_->cols()));
  }

  /// Whether long paths would take longer than the simplex.
  [[nodiscard]] bool is_large() const { return table_->rows() > tuning::most_crowded_rows(); }
  [[nodiscard]] bool can_anneal() const {
    return square_ && 2 * table_->rows() >= tuning::fewest_annealed_points() &&
           table_->rows() <= tuning::most_annealed_rows;
  }

  /// Finds each row's least cost, and raises the prices as far as those allow. False if the table
  /// is invalid.
  bool reduce_columns() {
    least_.resize(table_->rows());
    double* const g = paths_.prices().data();
    std::fill_n(g, table_->cols(), infinity);
    Pace pace;
    for (int i = 0; i < table_->rows(); ++i) {
      pace.add(table_->cols());
      least_[i] = kernels_->reduce_row(table_->row(i), table_->cols(), g);
      if (!(least_[i] > -infinity)) return false;
    }
    return true;
  }

  [[nodiscard]] bool has_isolated_point() const {
    const auto has_infinity = [](const Array<double>& values) {
      return std::find(values.begin(), values.end(), infinity) != values.end();
    };
    return has_infinity(least_) || has_infinity(paths_.prices());
  }

  void bid() {
    for (int round = 0; round < tuning::bidding_rounds && paths_.waiting() > 0; ++round)
      paths_.reduce_rows(tuning::longest_chain);
  }

  /// Lets the rows bid. False if so many are left waiting that another method will be faster.
  bool bids_bode_well() {
    const int rows = table_->rows();
    paths_.reduce_rows(1);
    const int outbid = paths_.waiting();
    if (outbid > tuning::crowded_share(square_) * rows && (can_anneal() || is_large()))
      return false;
    bid();
    // Bids get nowhere among ties, which paths cross quickly and annealing would blur.
    const bool tied = paths_.waiting() > tuning::tied_share * outbid;
    return tied || !can_anneal() || paths_.waiting() <= tuning::most_waiting(rows);
  }

  Outcome finish(Prices prices = Prices::plain) {
    const std::int64_t rows = table_->rows();
    const bool promising =
        prices == Prices::annealed || paths_.waiting() <= tuning::promising_share * table_->rows();
    const int per_row = promising ? tuning::most_scans_per_row()
                                  : tuning::trial_scans_per_row(square_, table_->rows());
    const std::int64_t most_scans = is_large() ? per_row * rows : INT64_MAX;
    if (!paths_.augment_all(most_scans))
      return paths_.scans() > most_scans ? Outcome::given_up : explain_infeasible();
    return add_up() ? Outcome::solved : Outcome::given_up;
  }

  /// A sum that overflows looks like a forbidden pair.
  [[nodiscard]] Outcome explain_infeasible() const {
    const auto huge = [](double cost) { return std::abs(cost) > far_away && cost < infinity; };
    for (int i = 0; i < table_->rows(); ++i) {
      if (std::any_of(table_->row(i), table_->row(i) + table_->cols(), huge))
        return Outcome::given_up;
    }
    return Outcome::infeasible;
  }

  /// Finds the cost, and returns whether the prices have left it enough digits.
  bool add_up() {
    Sum cost;
    double size = 0;
    double largest = 0;
    int pairs = 0;
    for (int i = 0; i < table_->rows(); ++i) {
      const int j = column_of(i);
      if (j < 0) continue;
      cost += table_->row(i)[j];
      size += std::abs(table_->row(i)[j]);
      largest = std::max(largest, std::abs(g(j)));
      ++pairs;
    }
    cost_ = cost.value();
    return size < far_away && leave_enough_digits(largest, size / std::max(pairs, 1));
  }

  const DenseKernels* kernels_ = &dense_kernels();
  const Table* table_ = nullptr;
  double gate_ = infinity;
  /// Whether every column must be matched, so that prices may be anything.
  bool square_ = false;
  double cost_ = 0;
  AugmentingPaths paths_;
  Buffer annealing_memory_;
  Array<double> least_;
};

}  // namespace kantor::detail::dense
