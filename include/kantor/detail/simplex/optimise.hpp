#pragma once

// The primal network simplex, from a first basis to the optimum (Kiraly and Kovacs, "Efficient
// implementations of minimum-cost flow algorithms", 2012, describe the tree and block search).
//
// A basis is a spanning tree of the `Network`, which fixes the flows and the potentials. A pivot
// brings in an arc of negative reduced cost and sends flow round the cycle that it closes. The
// basis is optimal once no artificial arc carries flow and pricing finds no negative reduced cost
// in the whole cost.

#include "kantor/detail/base/invariant.hpp"
#include "kantor/detail/simplex/big_m.hpp"

namespace kantor::detail {

/// Under Balanced, Partial, Elastic and TV, which are linear programmes.
inline Status optimise_linear(Simplex& simplex, Goal goal) {
  const Network& network = simplex.network();
  SpanningTree& tree = simplex.tree();
  BigM big_m(simplex);
  double last_error = infinity;
  while (true) {
    simplex.pivot_on_candidates();
    if (simplex.halt()) return *simplex.halt();
    if (const double flow = artificial_flow(tree, network.supply(), network.problem()); flow > 0) {
      if (!big_m.drive_out(flow, goal)) return Status::infeasible;
    } else if (!simplex.priced_whole_cost()) {
      big_m.level_potentials();
      simplex.price_further();
    } else if (goal == Goal::optimum && drop_idle_huge_arcs(network, tree, last_error)) {
      simplex.pricing().gather(network, tree);
      simplex.note_new_potentials();
      big_m.restart();
    } else {
      return Status::converged;
    }
  }
}

/// Under KL and L2, where any marginals are feasible, so that artificial arcs carry nothing.
inline Status optimise_smooth(Simplex& simplex) {
  while (true) {
    simplex.pivot_with_active_set();
    if (simplex.halt()) return *simplex.halt();
    if (simplex.priced_whole_cost()) return Status::converged;
    simplex.price_further();
  }
}

/// Takes a basis to the optimum. After `Interrupted`, the basis can still be resumed.
inline Status optimise(Simplex& simplex, Goal goal) {
  const Network& network = simplex.network();
  const bool smooth = network.problem().smooth();
  simplex.report();
  simplex.note_new_potentials();
  const Status status = smooth ? optimise_smooth(simplex) : optimise_linear(simplex, goal);
  if constexpr (checks_invariants) {
    if (status == Status::converged) Pricing::check_optimal(network, simplex.tree());
  }
  // Pivots leave rounding errors in the potentials and the flows, which the tree alone determines.
  simplex.tree().refresh();
  if (!smooth) simplex.tree().compute_flows(network.supply(), weight_rounding);
  if constexpr (checks_invariants) simplex.tree().check();
  return status;
}

}  // namespace kantor::detail
