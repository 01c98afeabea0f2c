#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kantor/detail/problem/narrow_cut.hpp"
#include "kantor/detail/simplex/huge_costs.hpp"
#include "kantor/detail/simplex/simplex.hpp"

namespace kantor::detail {

/// The flow on artificial arcs, leaving out what is rounding error of the weights below them.
/// In a closed network an excess can only go to a deficit, so the lesser of the two counts.
inline double artificial_flow(const SpanningTree& tree, const Array<double>& supply,
                              const Problem& problem) {
  std::array<double, 2> flows{};
  Pace pace;
  for (int top = tree.next(tree.root()); top != tree.root(); top = tree.after(top)) {
    pace.add(1);
    if (!tree.artificial(top) || tree.flow(top) == 0) continue;
    double gross = 0;
    for (int k = 0, v = top; k < tree.size(top); ++k, v = tree.next(v)) {
      pace.add(1);
      gross += std::abs(supply[v]);
    }
    if (tree.flow(top) > weight_rounding * gross) flows[tree.upward(top) ? 0 : 1] += tree.flow(top);
  }
  return problem.closed() ? std::min(flows[0], flows[1]) : flows[0] + flows[1];
}

/// Drives the flow off the artificial arcs by raising their cost, M.
///
/// The textbook method makes M huge from the start. Ours begins with each artificial arc at just
/// the cost that the start's potentials give it, and raises them all in growing steps. So the tree
/// stays in small components, where pivots are cheap, for most of the solve, and no potential is
/// ever much larger than the problem needs.
class BigM {
 public:
  explicit BigM(Simplex& simplex)
      : simplex_(simplex), network_(simplex.network()), tree_(simplex.tree()) {}

  /// Raises M so that some of this artificial flow finds arcs to leave by, and prices for them.
  /// False if the problem is infeasible. Flow that need not move, or cannot, is dropped.
  bool drive_out(double flow, Goal goal) {
    choose_first_rise();
    if (goal == Goal::optimum && is_cut_off()) return false;
    if (raised_in_vain()) {
      // Raising has stopped paying: ask the whole cost what it takes to move that flow.
      simplex_.report();
      if (simplex_.halt()) return true;
      const double needed = price_crossings();
      const bool optional = goal == Goal::start || flow <= flow_residue(network_.problem());
      if (needed == infinity ||
          (optional && needed > huge_cost_ratio * typical_cost(network_, tree_))) {
        tree_.cut_all([&](int v) { return tree_.artificial(v); });
        return goal == Goal::start || flow <= allowed_shortfall();
      }
      rise_ = std::max(rise_, 2 * needed);
    }
    const double rise = rise_;
    // A rise beyond the candidates' reach needs new ones, unless the crossings have just been
    // added.
    const bool needs_candidates = !raised_in_vain() && rise > reach_;
    raise();
    needs_levelling_ = rise > tuning::rise_to_level * reach_;
    if (needs_candidates)
      simplex_.price(rise > tuning::rise_to_read_cost * reach_ ? Scope::whole_cost
                                                               : Scope::shortlists);
    return true;
  }

  /// Raises M and pivots, without pricing, for as long as that moves the artificial flow of
  /// `supply`.
  void drive_out_roughly(const Array<double>& supply) {
    choose_first_rise();
    const Problem balanced;
    while (!raised_in_vain() && rise_ < far_away && artificial_flow(tree_, supply, balanced) > 0) {
      raise();
      simplex_.pivot_on_candidates();
    }
  }

  /// Raising can leave all potentials far from zero, which costs digits. In a closed network they
  /// may all move together, so this brings those of the largest component back.
  void level_potentials() {
    if (!std::exchange(needs_levelling_, false) || !network_.problem().closed()) return;
    int largest = tree_.next(tree_.root());
    Pace pace;
    for (int v = largest; v != tree_.root(); v = tree_.after(v)) {
      pace.add(1);
      if (tree_.size(v) > tree_.size(largest)) largest = v;
    }
    const double level = tree_.potential(largest);
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.parent(v) == tree_.root()) tree_.set_potential(v, tree_.potential(v) - level);
    }
    tree_.refresh();
  }

  /// Begins again, for potentials that have been reset.
  void restart() {
    has_rise_ = needs_levelling_ = false;
    pivots_at_rise_ = -1;
  }

 private:
  /// Whether no pivot has followed the last rise.
  [[nodiscard]] bool raised_in_vain() const { return pivots_at_rise_ == simplex_.pivots(); }

  /// As much flow as may stay on artificial arcs in a problem that counts as feasible.
  [[nodiscard]] double allowed_shortfall() const {
    const Problem& problem = network_.problem();
    return std::max(problem.allowance(), 2 * weight_rounding) * problem.larger_total();
  }

  /// Whether the potentials already show that a large sparse problem is infeasible. Pivots would
  /// first find the cheapest way to move all that can move. Each look costs a pass, so it comes at
  /// the first rise and then at those that would need new candidates.
  [[nodiscard]] bool is_cut_off() const {
    const CostRows& cost = network_.cost();
    const Problem& problem = network_.problem();
    if (!problem.closed() || !cost.sparse() || !cost.resident() ||
        network_.points() < tuning::fewest_points_for_cuts() ||
        (pivots_at_rise_ >= 0 && rise_ <= reach_))
      return false;
    const auto price = [&](int j) { return -tree_.potential(network_.sources() + j); };
    return narrowest_cut(network_, price) <
           problem.mass.value_or(problem.target.total) - 2 * allowed_shortfall();
  }

  void choose_first_rise() {
    constexpr double upper_quartile = 0.75;
    constexpr double beyond_rounding = 1e6;
    if (std::exchange(has_rise_, true)) return;
    reach_ = simplex_.pricing().candidates.quantile(tree_, upper_quartile);
    if (reach_ == 0) {
      // The candidates are all tied, and any rise beyond rounding will bring them in.
      for (int v = 0; v < tree_.root(); ++v)
        reach_ = std::max(reach_, beyond_rounding * tree_.margin(v));
    }
    const double divisor = Pricing::uses_shortlists(network_.cost())
                               ? tuning::first_rise_divisor_with_shortlists
                               : tuning::first_rise_divisor;
    rise_ = reach_ < far_away ? reach_ / divisor : 0;
  }

  void raise() {
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.artificial(v)) tree_.set_cost(v, tree_.arc(v).cost + rise_);
    }
    tree_.refresh();
    simplex_.note_new_potentials();
    pivots_at_rise_ = simplex_.pivots();
    rise_ *= tuning::rise_growth;
  }

  /// Adds the arcs that a rise makes cheaper, and returns the rise that brings in the first.
  double price_crossings() {
    // A potential moves with the artificial arc above it: up (+1), down (-1) or not at all.
    Array<int>& drift = simplex_.state().drift;
    drift.assign(network_.node_count(), 0);
    Pace pace;
    for (int v = tree_.next(tree_.root()); v != tree_.root(); v = tree_.next(v)) {
      pace.add(1);
      drift[v] = tree_.artificial(v) ? (tree_.upward(v) ? 1 : -1) : drift[tree_.parent(v)];
    }
    return simplex_.pricing().add_crossings(network_, tree_, drift);
  }

  Simplex& simplex_;
  const Network& network_;
  SpanningTree& tree_;
  /// The next rise of M, once `has_rise_`.
  double rise_ = 0;
  bool has_rise_ = false;
  /// The reduced cost of a poor candidate at the start.
  double reach_ = 0;
  std::int64_t pivots_at_rise_ = -1;
  bool needs_levelling_ = false;
};

}  // namespace kantor::detail
