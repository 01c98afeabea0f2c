#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/assignment/by_simplex.hpp"
#include "kantor/detail/assignment/call.hpp"
#include "kantor/detail/dense/matcher.hpp"

namespace kantor::detail {

/// Tries augmenting paths on a table, and gives the simplex what they leave.
class AssignDriver final : public Assigner {
 public:
  AssignOutcome assign(const AssignCall& call) override {
    const AssignOptions& options = call.options;
    const double gate = checked_gate(options);
    const int threads = thread_count("threads", options.threads);
    Watch<Progress> watch("time_limit", options.time_limit, options.on_progress);
    Sides sides{call.sources, call.targets};
    if (call.cost.orientation == Orientation::transposed) std::swap(sides.rows, sides.columns);

    AssignOutcome outcome{.status = Status::stopped};
    static_cast<void>(completes([&] {
      call.cost.read([&](const CostRows& cost) {
        if (options.on_progress && !watch.report({.marginal_error = 1})) unwind();
        checkpoint();
        BackendTraits<NetworkSimplex>::memory.require(cost.rows(), cost.cols());
        const std::optional<AssignOutcome> found = by_paths(cost, gate, sides);
        outcome = found ? *found
                        : by_simplex(cost, call.cost.orientation, gate,
                                     {.threads = threads, .on_progress = watch.callback()}, sides);
      });
    }));
    if (outcome.status == Status::converged) {
      if (!std::isfinite(outcome.cost)) reject_overflow();
      return outcome;
    }
    clear(call.sources);
    clear(call.targets);
    return {outcome.status, outcome.status == Status::infeasible ? infinity : 0};
  }

 private:
  /// By the rows and the columns of the cost as it is read.
  struct Sides {
    AssignedSide rows, columns;
  };

  static void clear(const AssignedSide& side) {
    std::fill_n(side.partners, side.potentials.size, -1);
    side.potentials.set_zero();
  }

  /// A potential beyond the range of its type is written as the largest in it.
  static void set_potential(const AssignedSide& side, int k, double value) {
    const double largest = side.potentials.floats != nullptr ? std::numeric_limits<float>::max()
                                                             : std::numeric_limits<double>::max();
    side.potentials.set(k, std::clamp(value, -largest, largest));
  }

  /// Returns nothing for a problem that is left to the simplex, which also words every refusal.
  std::optional<AssignOutcome> by_paths(const CostRows& cost, double gate, Sides sides) {
    using Outcome = dense::Matcher::Outcome;
    if (!suits_paths(cost)) return std::nullopt;
    table_.view(cost);
    const bool tall = cost.rows() > cost.cols();
    Outcome outcome = Outcome::given_up;
    if (!tall || (gate < infinity && dense::tuning::is_nearly_wide(cost.rows(), cost.cols())))
      outcome = matcher_.solve(table_, gate);
    const bool turns = tall && outcome == Outcome::given_up;
    if (turns) {
      transposed_.transpose(table_);
      std::swap(sides.rows, sides.columns);
      outcome = matcher_.solve(transposed_, gate);
    }
    const dense::Table& table = turns ? transposed_ : table_;
    if (outcome == Outcome::infeasible) return AssignOutcome{.status = Status::infeasible};
    if (outcome != Outcome::solved) return std::nullopt;
    const double origin = gate < infinity ? gate : 0;
    for (int i = 0; i < table.rows(); ++i) {
      sides.rows.partners[i] = matcher_.column_of(i);
      set_potential(sides.rows, i, matcher_.f(i) - origin);
    }
    for (int j = 0; j < table.cols(); ++j) {
      sides.columns.partners[j] = matcher_.row_of(j);
      set_potential(sides.columns, j, matcher_.g(j));
    }
    return AssignOutcome{.cost = matcher_.cost()};
  }

  /// A table is worth making for a cost that fills enough of it, and whose points offer no
  /// shortcut.
  static bool suits_paths(const CostRows& cost) {
    const std::int64_t pairs = std::int64_t{cost.rows()} * cost.cols();
    if (pairs <= dense::tuning::most_pairs_of_any_cost()) return true;
    const int shorter = std::min(cost.rows(), cost.cols());
    const bool thin = shorter <= (cost.contiguous() != nullptr ? dense::tuning::thin_stored_table()
                                                               : dense::tuning::thin_table());
    if (cost.entries() < pairs / dense::tuning::sparsest) return false;
    return thin || (dense::Matcher::suits(cost) && !LineSolver::applies_to(cost));
  }

  AssignOutcome by_simplex(const CostRows& cost, Orientation orientation, double gate,
                           const NetworkSimplex& options, const Sides& sides) {
    if (!simplex_) simplex_ = std::make_unique<AssignmentBySimplex>();
    const Status status = simplex_->solve(cost, orientation, gate, options);
    if (status != Status::converged) return {status};
    clear(sides.rows);
    clear(sides.columns);
    for (const CostedEntry& pair : simplex_->pairs()) {
      sides.rows.partners[pair.source] = pair.target;
      sides.columns.partners[pair.target] = pair.source;
    }
    const Potentials& potentials = simplex_->potentials();
    for (int i = 0; i < cost.rows(); ++i) set_potential(sides.rows, i, potentials.f[i]);
    for (int j = 0; j < cost.cols(); ++j) set_potential(sides.columns, j, potentials.g[j]);
    return {.cost = simplex_->cost()};
  }

  dense::Table table_, transposed_;
  dense::Matcher matcher_;
  /// Null until it is needed, since making it takes longer than a small assignment.
  std::unique_ptr<AssignmentBySimplex> simplex_;
};

}  // namespace kantor::detail
