#pragma once

#include <cstdint>
#include <optional>

#include "kantor/backends.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/pricing/pricing.hpp"
#include "kantor/detail/problem/exact_solution.hpp"
#include "kantor/detail/simplex/active_set.hpp"
#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// A solve for a `start` needs no proof, and leaves behind whatever it cannot move at a fair price.
enum class Goal { optimum, start };

/// What outlasts a solve: the basis, which the next may resume, and all memory.
struct SimplexState {
  enum class Basis {
    none,
    /// A stop ended the making of one, which can go on from there.
    begun,
    whole,
  };

  Basis basis = Basis::none;
  SpanningTree tree;
  Pricing pricing;
  ActiveSetStep active_set;
  RowPasses::Memory passes;
  Network::Memory network;
  Array<double> marginals, zero_prices, row_minima, row;
  Array<int> drift;

  void forget() {
    basis = Basis::none;
    pricing.forget_warm_start();
  }
};

/// The pivots of one solve, and the pricing between them. `InitialBasis` gives it a tree to start
/// from, and `optimise` decides what it does next.
class Simplex {
 public:
  /// The options must be checked, and the arguments must outlive this. Leaves the basis as it is.
  Simplex(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
          SimplexState& state)
      : options_(options),
        state_(state),
        passes_(cost, options.threads, &state.passes),
        network_(passes_, problem, state.network) {
    state.drift.reserve(network_.node_count());
  }

  /// Turns to another problem on the same cost.
  void restate(const Problem& problem) {
    has_plan = false;
    network_ = Network(passes_, problem, state_.network);
  }

  /// Whether the flows of the tree belong to the present problem.
  bool has_plan = false;

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] SimplexState& state() { return state_; }
  [[nodiscard]] SpanningTree& tree() { return state_.tree; }
  [[nodiscard]] Pricing& pricing() { return state_.pricing; }
  [[nodiscard]] std::int64_t pivots() const { return pivots_; }
  /// Set once a limit or the callback has ended the solve.
  [[nodiscard]] std::optional<Status> halt() const { return halt_; }

  /// Pivots until no candidate has a negative reduced cost.
  [[gnu::noinline]] void pivot_on_candidates() {
    SpanningTree& tree = state_.tree;
    pivot_by(network_.node_count() + tuning::pivots_between_refreshes, INT64_MAX,
             [&](const Arc& entering) {
               tree.prepare_pivot();
               return tree.pivot(entering);
             });
  }

  /// The same under a KL or L2 penalty. Each pivot changes the marginals that its component
  /// requires, and an active-set step then brings the flows to those.
  void pivot_with_active_set() {
    // Rounding could in principle make these pivots cycle.
    constexpr std::int64_t most_pivots_per_node = 1000;
    SpanningTree& tree = state_.tree;
    pivot_by(tuning::pivots_between_refreshes, most_pivots_per_node * network_.node_count(),
             [&](const Arc& entering) {
               const int visited = tree.pivot(entering);
               const int top = tree.top(entering.tail);
               const int members = tree.size(top);
               state_.active_set.restore(network_, tree, top);
               return std::int64_t{visited} + members;
             });
  }

  /// Whether the whole cost has been priced since the potentials last changed. If no candidate is
  /// left then, the potentials are dual feasible.
  [[nodiscard]] bool priced_whole_cost() const { return priced_ == Scope::whole_cost; }
  void note_new_potentials() { priced_.reset(); }

  /// Looks for candidates one level further than has been done at these potentials.
  void price_further() { price(priced_ ? Scope::whole_cost : Scope::shortlists); }

  [[gnu::noinline]] void price(Scope scope) {
    report();
    if (halt_) return;
    state_.tree.refresh();
    state_.pricing.add_violations(network_, state_.tree, scope);
    priced_ = state_.pricing.has_shortlists(network_.cost()) ? scope : Scope::whole_cost;
  }

  /// Tells the callback how much flow is still on artificial arcs. It may halt the solve.
  [[gnu::noinline]] void report() {
    unreported_steps_ = 0;
    if (!options_.on_progress || halt_) return;
    const SpanningTree& tree = state_.tree;
    double flow = 0;
    for (int v = 0; v < tree.root(); ++v) {
      if (tree.artificial(v)) flow += tree.flow(v);
    }
    // Mass that is not placed may be on several of them.
    const double error = flow > 0 ? std::min(flow / network_.problem().larger_total(), 1.0) : 0;
    if (!options_.on_progress({.iterations = pivots_, .marginal_error = error}))
      halt_ = Status::stopped;
  }

  /// Writes the plan and the potentials that the basis stands for.
  void read_basis(ExactSolution& solution) const {
    const SpanningTree& tree = state_.tree;
    Potentials& potentials = solution.potentials;
    solution.entries.clear();
    solution.entries.reserve(2 * std::int64_t{network_.points()});
    potentials.f.resize(network_.sources());
    potentials.g.resize(network_.targets());
    potentials.mass = tree.potential(network_.source_hub()) - tree.potential(network_.target_hub());
    for (int v = 0; v < network_.points(); ++v) {
      const double u = network_.sign(v) * (tree.potential(v) - tree.potential(network_.hub(v)));
      (network_.is_source(v) ? potentials.f : potentials.g)[network_.index(v)] =
          network_.active(v) ? network_.side(v).clamp(u) : -infinity;
      const Arc arc = tree.arc(v);
      if (network_.is_pair(arc) && tree.flow(v) > 0)
        solution.entries.push_back({{arc.tail, network_.index(arc.head), tree.flow(v)}, arc.cost});
    }
  }

 private:
  /// Reports follow the work done and not the clock, so that the ranks of an MPI solve agree.
  static constexpr std::int64_t steps_between_reports = 1 << 21;

  /// `pivot(entering)` returns roughly how many nodes it visited. The solve stalls at
  /// `most_pivots`.
  template <class Pivot>
  void pivot_by(std::int64_t between_refreshes, std::int64_t most_pivots, const Pivot& pivot) {
    while (!halt_) {
      const Arc* entering = state_.tree.select(state_.pricing.candidates);
      if (entering == nullptr) break;
      if (pivots_ == options_.max_iterations || pivots_ >= most_pivots) {
        halt_ = pivots_ == options_.max_iterations ? Status::iteration_limit : Status::stalled;
        break;
      }
      const std::int64_t steps = pivot(*entering) + state_.pricing.candidates.take_steps();
      ++pivots_;
      note_new_potentials();
      unreported_steps_ += steps;
      const bool refresh_is_due = pivots_ % between_refreshes == 0;
      if (refresh_is_due) state_.tree.refresh();
      if (refresh_is_due || unreported_steps_ > steps_between_reports + network_.node_count())
        report();
      pace_.add(steps);
    }
    state_.tree.make_static();
  }

  const NetworkSimplex& options_;
  SimplexState& state_;
  RowPasses passes_;
  Network network_;
  /// The widest scope that was priced at the present potentials.
  std::optional<Scope> priced_;
  std::optional<Status> halt_;
  std::int64_t pivots_ = 0;
  std::int64_t unreported_steps_ = 0;
  Pace pace_;
};

}  // namespace kantor::detail
