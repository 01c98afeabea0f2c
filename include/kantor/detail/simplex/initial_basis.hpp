#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kantor/detail/simplex/big_m.hpp"
#include "kantor/detail/simplex/disorder.hpp"

namespace kantor::detail {

/// The ways to give a `Simplex` its first tree, with flows and candidates.
class InitialBasis {
 public:
  explicit InitialBasis(Simplex& simplex)
      : simplex_(simplex),
        network_(simplex.network()),
        state_(simplex.state()),
        tree_(simplex.tree()),
        pricing_(simplex.pricing()) {}

  /// Puts every weight on an artificial arc, at potentials that the entropic warm start makes from
  /// `guess`, or from 0 if that is null. If a stop ended the last call, this goes on from there.
  void from_guess(const Potentials* guess) {
    const bool resumed = std::exchange(state_.basis, Basis::begun) == Basis::begun;
    reset_tree(guess);
    if (network_.problem().smooth()) {
      pricing_.gather(network_, tree_);
      set_source_potentials();
      if (guess != nullptr) transport_required_marginals(resumed ? 1 : 2);
      note_whole();
      state_.active_set.restore_all(network_, tree_);
    } else {
      warm_start(network_.supply());
      tree_.compute_flows(network_.supply(), 0);
      note_whole();
    }
    simplex_.has_plan = true;
  }

  /// Potentials from an exact solve hold its tree, as the pairs that they make tight. Any others
  /// are only a guess.
  void from_potentials(const Potentials& start) {
    constexpr double lower_quartile = 0.25;
    constexpr int steps_per_join = 256;  // It climbs two components, which may be deep.
    if (network_.problem().smooth()) return from_guess(&start);
    reset_tree(&start);
    pricing_.gather(network_, tree_);
    set_source_potentials();
    const double tight = tuning::tight_share * pricing_.candidates.quantile(tree_, lower_quartile);
    int active = 0;
    for (int v = 0; v < network_.points(); ++v) active += network_.active(v) ? 1 : 0;
    int loose = active;
    for (const Arc& arc : pricing_.candidates.arcs()) {
      pace_.add(1);
      if (tree_.reduced_cost(arc) > tight) continue;
      pace_.add(steps_per_join);
      // A slack arc to the root makes a component, and joins none.
      loose -= std::max(arc.tail, arc.head) == tree_.root() || tree_.join(arc) ? 1 : 0;
    }
    if (loose > active / tuning::points_per_loose_point) return from_guess(&start);
    complete_new_tree();
  }

  /// From a basis that should be optimal. Candidates are gathered only if it is not.
  void from_list(ListedBasis basis) {
    Array<Flow>& arcs = basis.arcs;
    const auto unusable = [&](Flow& arc) {
      pace_.add(1);
      arc.cost = network_.cost_of(arc);
      return !(std::abs(arc.cost) < far_away);
    };
    arcs.resize(std::remove_if(arcs.begin(), arcs.end(), unusable) - arcs.begin());
    reset_tree(nullptr);
    Forest forest;
    // Rounding errors of the weights end at the top, where they must not swamp a light point.
    const Array<double>& supply = network_.supply();
    const auto heaviest =
        static_cast<int>(std::max_element(supply.begin(), supply.end()) - supply.begin());
    const int first = network_.problem().closed() ? heaviest : tree_.root();
    forest.span(network_.node_count(), arcs, first);
    tree_.plant(forest, arcs);
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.artificial(v))
        tree_.set_potential(v, basis.potentials[v] - basis.potentials[first]);
    }
    // Arcs without flow are about to be cut, and the potentials below them keep their errors.
    tree_.refresh();
    tree_.set_least_margin(wide_margin());
    complete_new_tree();
    pricing_.gather_lazily(network_);
  }

  /// Keeps the tree and the candidates, for new marginal constraints on the same points and pairs.
  void from_last_tree() {
    tree_.set_least_margin(0);
    tree_.refresh();
    if (!pricing_.gathered() && !network_.problem().smooth()) pricing_.gather(network_, tree_);
    find_flows();
  }

  /// Goes on from the last tree, whose costs and weights may have changed.
  void from_last_basis() {
    read_new_costs();
    find_flows();
    tree_.refresh();
    pricing_.gather(network_, tree_);
  }

  /// The same from the optimum of the last problem. False if this one differs
  /// so much that a fresh start is quicker.
  bool from_last_optimum() {
    const bool smooth = network_.problem().smooth();
    const double most = tuning::most_disorder(network_.points(), smooth);
    read_new_costs();
    tree_.refresh();
    double disorder = disorder_of_costs(network_, tree_, state_.row);
    if (disorder > most) return false;
    find_flows();
    tree_.refresh();
    // A smooth penalty strands no flow, but answers new weights with new potentials.
    disorder = smooth ? disorder_of_costs(network_, tree_, state_.row)
                      : disorder + disorder_of_flows(network_, tree_);
    if (disorder > most) return false;
    if (smooth || disorder > tuning::slight_disorder) {
      pricing_.gather(network_, tree_);
    } else {
      pricing_.keep_candidates(network_, tree_);
    }
    return true;
  }

 private:
  using Basis = SimplexState::Basis;

  /// Reads the new costs into the last tree, and gives up the arcs that no longer exist.
  void read_new_costs() {
    const bool smooth = network_.problem().smooth();
    tree_.set_least_margin(0);
    tree_.refresh();
    // A stop here leaves old and new costs in the tree, which the next call replaces in turn.
    tree_.cut_all([&](int v) {
      if (tree_.artificial(v)) return true;
      pace_.add(1);
      const Arc arc = tree_.arc(v);
      const double cost = network_.cost_of(arc);
      tree_.set_cost(v, cost);
      return !(std::abs(cost) < far_away) || (smooth && !network_.is_pair(arc));
    });
  }

  void note_whole() {
    state_.basis = Basis::whole;
    pricing_.forget_warm_start();
  }

  /// About the upper decile, since a few nodes may lie beyond a huge cost.
  [[nodiscard]] double wide_margin() const {
    constexpr int samples = 64;
    Array<double> margins;
    for (int v = 0; v < tree_.root(); v += 1 + tree_.root() / samples) {
      if (!tree_.artificial(v)) margins.push_back(tree_.margin(v));
    }
    const auto count = static_cast<int>(margins.size());
    return count == 0 ? 0 : kernels().kth_least(margins.data(), count, count - count / 10);
  }

  void find_flows() {
    if (network_.problem().smooth()) {
      state_.active_set.restore_all(network_, tree_);
    } else {
      tree_.compute_flows(network_.supply(), weight_rounding);
    }
    simplex_.has_plan = true;
  }

  void complete_new_tree() {
    tree_.refresh();
    tree_.compute_flows(network_.supply(), weight_rounding);
    note_whole();
    simplex_.has_plan = true;
  }

  /// Joins every point to the root by an artificial arc, the targets at their guessed potentials.
  void reset_tree(const Potentials* guess) {
    const Problem& problem = network_.problem();
    if (state_.basis == Basis::whole) state_.basis = Basis::none;
    simplex_.has_plan = false;
    tree_.reset(network_.node_count());
    pace_.add(network_.node_count());
    const double mass_potential = !problem.mass ? 0 : guess != nullptr ? guess->mass : least_cost();
    if (problem.mass) tree_.set_potential(network_.target_hub(), -mass_potential);
    for (int v = network_.sources(); v < network_.points(); ++v) {
      const double g = admissible(v, guess != nullptr ? guess->g[network_.index(v)] : 0);
      tree_.set_potential(v, -(g + mass_potential));
    }
  }

  void warm_start(const Array<double>& supply) {
    const Array<double>& prices = pricing_.gather_after_warm_start(network_, supply, tree_);
    for (int v = network_.sources(); v < network_.points(); ++v) {
      if (network_.active(v)) tree_.set_potential(v, -prices[network_.index(v)]);
    }
    set_source_potentials();
  }

  /// Puts the sources as high as the pairs just gathered allow.
  void set_source_potentials() {
    for (int v = 0; v < network_.sources(); ++v) {
      const double f = pricing_.least(v);
      tree_.set_potential(v, admissible(v, f < far_away ? f : 0));
    }
  }

  /// The nearest potential to u that the rule allows and that requires a sensible marginal.
  [[nodiscard]] double admissible(int v, double u) const {
    constexpr double largest_log_growth = 100;
    const MarginalConstraint& side = network_.side(v);
    if (!side.smooth()) return side.clamp(u);
    u = std::min(u, side.lone_potential(network_.index(v)));
    if (side.kind != MarginalConstraint::Kind::kl) return u;
    return std::max(u, -largest_log_growth * side.tau - side.origin);
  }

  double least_cost() {
    state_.zero_prices.assign(network_.targets(), 0);
    network_.passes().row_minima(state_.zero_prices, state_.row_minima);
    double least = infinity;
    for (const double minimum : state_.row_minima) least = std::min(least, minimum);
    return least < far_away ? least : 0;
  }

  /// Finds the marginals that the potentials require, as supplies with equal totals, if it can.
  bool read_required_marginals(Array<double>& supply) {
    supply.assign(network_.node_count(), 0);
    std::array<double, 2> totals{};
    for (int v = 0; v < network_.points(); ++v) {
      if (!network_.active(v)) continue;
      const double u = network_.sign(v) * tree_.potential(v);
      supply[v] = std::max(network_.side(v).slope(network_.index(v), u), 0.0);
      totals[network_.is_source(v) ? 0 : 1] += supply[v];
    }
    const double mass = std::sqrt(totals[0]) * std::sqrt(totals[1]);
    if (!(mass > 0 && mass < far_away)) return false;
    for (int v = 0; v < network_.points(); ++v)
      supply[v] *= network_.is_source(v) ? mass / totals[0] : -mass / totals[1];
    return true;
  }

  /// Starts a smooth problem from the transport between the marginals that the guess requires,
  /// which plain pivots find much faster than those with active-set steps.
  void transport_required_marginals(int warm_starts) {
    Array<double>& supply = state_.marginals;
    if (!read_required_marginals(supply)) return;
    // Each warm start changes the marginals that the next one aims at.
    for (int count = 0; count < warm_starts; ++count) {
      if (count > 0) pricing_.forget_warm_start();
      warm_start(supply);
      if (!read_required_marginals(supply)) return;
    }
    tree_.compute_flows(supply, 0);
    note_whole();
    BigM(simplex_).drive_out_roughly(supply);
    tree_.cut_all([&](int v) { return tree_.artificial(v) || tree_.flow(v) == 0; });
  }

  Simplex& simplex_;
  const Network& network_;
  SimplexState& state_;
  SpanningTree& tree_;
  Pricing& pricing_;
  Pace pace_;
};

}  // namespace kantor::detail
