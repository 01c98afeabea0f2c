#pragma once

// Keeps a few huge costs, such as stand-ins for infinity, from taking the digits of the others.

#include <algorithm>
#include <cmath>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// A cost this many times the typical one is taken for a stand-in for infinity.
inline constexpr double huge_cost_ratio = 1e4;

/// Makes the heaviest point of each component its top, from which potentials are measured and at
/// which `compute_flows` leaves the rounding of the weights. A light point there may be a far
/// outlier: all the others would have huge potentials, and its own flow, at a huge cost, would take
/// all that rounding. The artificial arcs must be empty, and no other arc may be.
inline void make_heaviest_tops(SpanningTree& tree, const Array<double>& supply) {
  Pace pace;
  for (int top = tree.next(tree.root()); top != tree.root();) {
    const int next_top = tree.after(top);
    int heaviest = top;
    for (int v = top; v != next_top; v = tree.next(v)) {
      pace.add(1);
      if (std::abs(supply[v]) > std::abs(supply[heaviest])) heaviest = v;
    }
    if (tree.artificial(top) && heaviest != top) tree.make_top(heaviest);
    top = next_top;
  }
}

/// As much flow as the caller's weights may be off by from being rounded.
inline double flow_residue(const Problem& problem) {
  return 4 * problem.rounding *
         problem.mass.value_or(std::min(problem.source.total, problem.target.total));
}

/// The mean magnitude of the costs that the flow uses, residues apart.
inline double typical_cost(const Network& network, const SpanningTree& tree) {
  const double residue = flow_residue(network.problem());
  double cost = 0;
  double mass = 0;
  for (int v = 0; v < network.points(); ++v) {
    if (!network.is_pair(tree.arc(v)) || tree.flow(v) <= residue) continue;
    cost += tree.flow(v) * std::abs(tree.arc(v).cost);
    mass += tree.flow(v);
  }
  return mass > 0 ? cost / mass : 0;
}

/// A basis can keep a huge cost that carries no flow, or a residue only, and the potentials that it
/// implies then drown the costs that matter. If so, this keeps the arcs that do carry flow, forgets
/// the potentials, and returns true. `last_error` is the rounding error in the objective at the
/// last attempt.
inline bool drop_idle_huge_arcs(const Network& network, SpanningTree& tree, double& last_error) {
  // An arc is idle if it carries less than this share of its lighter end.
  constexpr double idle_share = 1.0 / 16;
  // Another attempt needs an error above this share of the objective, and well below the last.
  constexpr double harmless_error = 1e-11;
  constexpr double least_gain = 16;
  const double typical = typical_cost(network, tree);
  const double huge = huge_cost_ratio * typical;
  // Along a curve, ordinary costs add up to potentials of about the root of the size times the
  // typical cost. Those would only come back.
  constexpr double ordinary_potential = 20;
  const double ordinary = ordinary_potential * std::sqrt(tree.node_count()) * typical;
  const double residue = flow_residue(network.problem());
  const auto idle = [&](int v) {
    const Arc arc = tree.arc(v);
    if (tree.artificial(v) || tree.flow(v) == 0) return true;
    const double lighter =
        std::min(std::abs(network.supply()[arc.tail]), std::abs(network.supply()[arc.head]));
    return arc.cost > huge && tree.flow(v) <= residue && tree.flow(v) < idle_share * lighter;
  };
  double error = 0;
  double objective = 0;
  double dearest = 0;
  Pace pace;
  for (int v = 0; v < tree.root(); ++v) {
    pace.add(1);
    dearest = std::max(dearest, std::abs(tree.arc(v).cost));
    if (tree.artificial(v)) continue;
    (idle(v) ? error : objective) += tree.flow(v) * std::abs(tree.arc(v).cost);
    error += tree.flow(v) * tree.margin(v);
  }
  if (dearest <= ordinary || error <= harmless_error * objective || error > last_error / least_gain)
    return false;
  last_error = error;
  tree.set_least_margin(0);
  tree.cut_all(idle);
  make_heaviest_tops(tree, network.supply());
  for (int v = 0; v < tree.root(); ++v) {
    if (tree.artificial(v)) tree.set_cost(v, 0);
  }
  tree.refresh();
  return true;
}

}  // namespace kantor::detail
