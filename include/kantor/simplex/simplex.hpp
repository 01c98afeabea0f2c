#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/core/invariant.hpp"
#include "kantor/core/pace.hpp"
#include "kantor/cost/passes.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/options.hpp"
#include "kantor/simplex/pricing.hpp"
#include "kantor/simplex/relaxation.hpp"
#include "kantor/simplex/stranded.hpp"
#include "kantor/simplex/tree.hpp"

namespace kantor::detail {

/// The pivot loop, and when it asks for more candidates.
///
/// A solve starts from guessed potentials, with every weight *stranded* on an artificial arc that
/// costs just what the guess says. Those costs then rise in growing steps until nothing is
/// stranded. So the tree stays in small pieces, where pivots are cheap, for most of the solve, and
/// no potential is ever much larger than the problem needs.
class Simplex {
 public:
  /// A `guess` needs no proof, and leaves behind whatever it cannot move at a fair price.
  enum class Goal { optimum, guess };

  /// Leaves the basis as it is. The arguments must outlive the solve.
  void bind(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
            int threads) {
    options_ = &options;
    pivots_ = 0;
    halt_.reset();
    pricing_.passes.bind(cost, threads);
    restate(cost, problem);
  }

  /// Another problem on the same cost, within the same solve.
  void restate(const CostRows& cost, const Problem& problem) {
    has_plan_ = false;
    network_.describe(cost, problem);
  }

  /// Forgets the basis, and what a stop left of the work towards one.
  void forget() {
    has_basis_ = planting_ = false;
    pricing_.forget_auctions();
  }

  /// Whether there is a tree for `reuse_basis`.
  [[nodiscard]] bool has_basis() const { return has_basis_; }
  /// Whether the flows of the tree belong to the present problem.
  [[nodiscard]] bool has_plan() const { return has_plan_; }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const SpanningTree& tree() const { return tree_; }
  [[nodiscard]] RowPasses& passes() { return pricing_.passes; }
  [[nodiscard]] std::int64_t pivots() const { return pivots_; }

  /// Starts from guessed potentials, as an auction improves them. If a stop ended the last call,
  /// this goes on from there.
  void plant_basis(const Potentials* guess) {
    const bool resumed = std::exchange(planting_, true);
    hang_targets(guess);
    if (network_.problem().smooth()) {
      pricing_.gather(network_, tree_);
      hang_sources();
      if (guess != nullptr) ship_guessed_marginals(resumed ? 1 : 2);
      note_basis();
      relaxation_.relax_all(network_, tree_);
    } else {
      hold_auction(network_.supply());
      tree_.route(network_.supply(), 0);
      note_basis();
    }
    has_plan_ = true;
  }

  /// Potentials from an exact solve hold its tree, as the pairs that they make tight. Any others
  /// are only a guess.
  void plant_given_basis(const Potentials& start) {
    if (network_.problem().smooth()) return plant_basis(&start);
    hang_targets(&start);
    pricing_.gather(network_, tree_);
    hang_sources();
    const double tight = 1e-5 * pricing_.candidates.quantile(tree_, 0.25);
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
    if (loose > active / 8) return plant_basis(&start);
    route_new_tree();
  }

  /// Starts from a tree of pairs, each of which shares a point with the one before.
  void plant_path(const Array<Arc>& path) {
    hang_targets(nullptr);
    tree_.join_path(path);
    route_new_tree();
    pricing_.gather(network_, tree_);
  }

  /// Reads the new costs into the old tree, and gives up the arcs that no longer exist.
  void reuse_basis() {
    const bool smooth = network_.problem().smooth();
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
    if (smooth) {
      relaxation_.relax_all(network_, tree_);
    } else {
      tree_.route(network_.supply(), flow_rounding);
    }
    has_plan_ = true;
    tree_.refresh();
    pricing_.gather(network_, tree_);
  }

  /// After `Interrupted`, the basis can be reused, and read once `settle` has been called.
  Status optimise(Goal goal) {
    goal_ = goal;
    report();
    const Status status = pivot_and_price();
    tree_.refresh();
    if (!network_.problem().smooth()) tree_.route(network_.supply(), flow_rounding);
    if constexpr (checks_invariants) tree_.check();
    return status;
  }

  /// Changes the flows of an optimal basis within their rounding, for a more accurate objective.
  void polish() {
    tree_.cut_all([&](int v) { return tree_.artificial(v) || tree_.flow(v) == 0; });
    lift_heaviest(tree_, network_.supply());
    tree_.route(network_.supply(), flow_rounding);
  }

  /// Brings the potentials up to date after a stop, as far as time allows.
  void settle() {
    tree_.merge_patches();
    static_cast<void>(completes([&] { tree_.refresh(); }));
  }

 private:
  /// The widest set of arcs that was priced at the present potentials.
  enum class Priced { candidates, reserve, cost };
  static constexpr double step_growth = 4;
  /// A join climbs two components, which may be deep.
  static constexpr int steps_per_join = 256;
  /// Reports follow the work done and not the clock, so that the ranks of an MPI solve agree.
  static constexpr std::int64_t steps_between_reports = 1 << 21;

  void note_basis() {
    forget();
    has_basis_ = true;
  }

  void route_new_tree() {
    tree_.refresh();
    tree_.route(network_.supply(), flow_rounding);
    note_basis();
    has_plan_ = true;
  }

  Status pivot_and_price() {
    const Problem& problem = network_.problem();
    double blur = infinity;
    start_raising();
    while (true) {
      pivot_on_candidates(problem.smooth());
      if (halt_) return *halt_;
      const double stranded =
          problem.smooth() ? 0 : stranded_flow(tree_, network_.supply(), problem.closed());
      if (stranded > 0) {
        if (!push_on(stranded)) return Status::infeasible;
      } else if (priced_ != Priced::cost) {
        if (std::exchange(needs_levelling_, false) && problem.closed()) level_potentials(tree_);
        price(priced_ == Priced::reserve);
      } else if (problem.smooth() || goal_ == Goal::guess || !sharpen(network_, tree_, blur)) {
        if constexpr (checks_invariants) pricing_.check_optimal(network_, tree_);
        return Status::converged;
      } else {
        pricing_.gather(network_, tree_);
        start_raising();
      }
    }
  }

  void pivot_on_candidates(bool relaxed) {
    const std::int64_t batch = relaxed ? 256 : network_.node_count() + 256;
    // Rounding could in principle make relaxed pivots cycle.
    const std::int64_t patience = relaxed ? 1000 * std::int64_t{network_.node_count()} : INT64_MAX;
    while (!halt_) {
      const Arc* entering = pricing_.candidates.select(tree_);
      if (entering == nullptr) break;
      if (pivots_ == options_->max_iterations || pivots_ >= patience) {
        halt_ = pivots_ == options_->max_iterations ? Status::iteration_limit : Status::stalled;
        break;
      }
      if (!relaxed) tree_.prepare_pivot();
      std::int64_t steps = tree_.pivot(*entering) + pricing_.candidates.take_steps();
      ++pivots_;
      if (relaxed) {
        const int top = tree_.top(entering->tail);
        steps += tree_.size(top);
        relaxation_.relax(network_, tree_, top);
      }
      priced_ = Priced::candidates;
      raised_in_vain_ = false;
      unreported_steps_ += steps;
      const bool ends_batch = pivots_ % batch == 0;
      if (ends_batch) tree_.refresh();
      if (ends_batch || unreported_steps_ > steps_between_reports + network_.node_count()) report();
      pace_.add(steps);
    }
    tree_.merge_patches();
  }

  void price(bool whole_cost) {
    report();
    if (halt_) return;
    pricing_.add_violations(network_, tree_, whole_cost);
    priced_ = whole_cost || !pricing_.has_reserve() ? Priced::cost : Priced::reserve;
  }

  void report() {
    unreported_steps_ = 0;
    if (!options_->on_progress || halt_) return;
    double stranded = 0;
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.artificial(v)) stranded += tree_.flow(v);
    }
    const double error = stranded > 0 ? stranded / network_.problem().larger_total() : 0;
    if (!options_->on_progress({.iterations = pivots_, .marginal_error = error})) {
      halt_ = Status::stopped;
    }
  }

  // ---- Moving the stranded flow

  void start_raising() {
    has_step_ = needs_levelling_ = raised_in_vain_ = false;
    priced_ = Priced::candidates;
  }

  void choose_first_step() {
    if (std::exchange(has_step_, true)) return;
    reach_ = pricing_.candidates.quantile(tree_, 0.75);
    if (reach_ == 0) {
      // The candidates are all tied, and any rise beyond rounding will bring them in.
      for (int v = 0; v < tree_.root(); ++v) reach_ = std::max(reach_, 1e6 * tree_.margin(v));
    }
    step_ = reach_ < far_away ? reach_ / (pricing_.has_reserve() ? 32 : 4) : 0;
  }

  /// Makes the stranded flow dearer, and finds it arcs to leave by. False if there are none.
  bool push_on(double stranded) {
    choose_first_step();
    if (raised_in_vain_) {
      // Raising has stopped paying: ask the whole cost what it takes to move that flow.
      report();
      if (halt_) return true;
      const double needed = pricing_.add_crossings(network_, tree_);
      const bool optional = goal_ == Goal::guess || stranded <= flow_residue(network_.problem());
      if (needed == infinity ||
          (optional && needed > huge_cost_ratio * typical_cost(network_, tree_))) {
        tree_.cut_all([&](int v) { return tree_.artificial(v); });
        return goal_ == Goal::guess || stranded <= allowed_shortfall(network_.problem());
      }
      step_ = std::max(step_, 2 * needed);
    }
    raise_artificial_costs(tree_, step_);
    needs_levelling_ = step_ > 16 * reach_;
    priced_ = Priced::candidates;
    // A rise beyond the candidates' reach calls for new ones; far beyond, the reserve is stale too.
    if (!raised_in_vain_ && step_ > reach_) price(step_ > 256 * reach_);
    raised_in_vain_ = true;
    step_ *= step_growth;
    return true;
  }

  // ---- Starting

  /// Hangs every point from the root, the targets at their guessed potentials.
  void hang_targets(const Potentials* guess) {
    const Problem& problem = network_.problem();
    has_basis_ = has_plan_ = false;
    tree_.reset(network_.node_count());
    pace_.add(network_.node_count());
    const double mass_potential = !problem.mass ? 0 : guess != nullptr ? guess->mass : least_cost();
    if (problem.mass) tree_.set_potential(network_.target_hub(), -mass_potential);
    for (int v = network_.sources(); v < network_.points(); ++v) {
      const double g = admissible(v, guess != nullptr ? guess->g[network_.index(v)] : 0);
      tree_.set_potential(v, -(g + mass_potential));
    }
  }

  void hold_auction(const Array<double>& supply) {
    pricing_.gather_after_auction(network_, supply, tree_);
    hang_sources();
  }

  /// Puts the sources as high as the pairs just gathered allow.
  void hang_sources() {
    for (int v = 0; v < network_.sources(); ++v) {
      const double f = pricing_.least(v);
      tree_.set_potential(v, admissible(v, f < far_away ? f : 0));
    }
  }

  /// The nearest potential to u that the rule allows and that calls for a sensible marginal.
  [[nodiscard]] double admissible(int v, double u) const {
    const Side& side = network_.side(v);
    if (!side.smooth()) return side.clamp(u);
    u = std::min(u, side.lone_potential(network_.index(v)));
    return side.kind == Side::Kind::kl ? std::max(u, -100 * side.tau - side.origin) : u;
  }

  double least_cost() {
    marginals_.assign(network_.targets(), 0);
    pricing_.passes.row_minima(marginals_, row_minima_);
    double least = infinity;
    for (const double minimum : row_minima_) least = std::min(least, minimum);
    return least < far_away ? least : 0;
  }

  /// Sets `marginals_` to those that the potentials call for, with equal totals, if it can.
  bool read_marginals() {
    marginals_.assign(network_.node_count(), 0);
    std::array<double, 2> totals{};
    for (int v = 0; v < network_.points(); ++v) {
      if (!network_.active(v)) continue;
      const double u = network_.sign(v) * tree_.potential(v);
      marginals_[v] = std::max(network_.side(v).slope(network_.index(v), u), 0.0);
      totals[network_.is_source(v) ? 0 : 1] += marginals_[v];
    }
    const double mass = std::sqrt(totals[0]) * std::sqrt(totals[1]);
    if (!(mass > 0 && mass < far_away)) return false;
    for (int v = 0; v < network_.points(); ++v) {
      marginals_[v] *= network_.is_source(v) ? mass / totals[0] : -mass / totals[1];
    }
    return true;
  }

  /// Starts a smooth problem from the transport between the marginals that the guess calls for,
  /// which ordinary pivots find much faster than relaxed ones.
  void ship_guessed_marginals(int auctions) {
    if (!read_marginals()) return;
    // Each auction changes the marginals that the next one aims at.
    for (int auction = 0; auction < auctions; ++auction) {
      if (auction > 0) pricing_.forget_auctions();
      hold_auction(marginals_);
      if (!read_marginals()) return;
    }
    tree_.route(marginals_, 0);
    note_basis();
    start_raising();
    choose_first_step();
    while (!raised_in_vain_ && step_ < far_away && stranded_flow(tree_, marginals_, true) > 0) {
      raise_artificial_costs(tree_, step_);
      step_ *= step_growth;
      raised_in_vain_ = true;
      pivot_on_candidates(false);
    }
    tree_.cut_all([&](int v) { return tree_.artificial(v) || tree_.flow(v) == 0; });
  }

  const NetworkSimplex* options_ = nullptr;
  Network network_;
  SpanningTree tree_;
  Pricing pricing_;
  Relaxation relaxation_;

  Goal goal_ = Goal::optimum;
  Priced priced_ = Priced::candidates;
  /// `plant_basis` has begun and not got as far as a basis.
  bool planting_ = false;
  bool has_basis_ = false;
  bool has_plan_ = false;
  Pace pace_;
  std::int64_t pivots_ = 0;
  std::int64_t unreported_steps_ = 0;
  std::optional<Status> halt_;
  /// The next rise in the artificial costs, and whether no pivot has followed the last.
  double step_ = 0;
  bool has_step_ = false;
  bool raised_in_vain_ = false;
  bool needs_levelling_ = false;
  /// The reduced cost of a poor candidate at the start.
  double reach_ = 0;
  Array<double> marginals_, row_minima_;
};

}  // namespace kantor::detail
