#pragma once

// Flow on artificial arcs, and telling real flow from the residue of rounding.

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/core/pace.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/tree.hpp"

namespace kantor::detail {

/// The relative error of a flow, against the weights that it sums.
inline constexpr double flow_rounding = 4 * machine_epsilon;
/// A cost this many times the typical one is taken for a stand-in for infinity.
inline constexpr double huge_cost_ratio = 1e4;

/// The flow on artificial arcs, leaving out what is rounding error of the weights below them.
/// In a closed network an excess can only go to a deficit, so the lesser of the two counts.
inline double stranded_flow(const SpanningTree& tree, const Array<double>& supply, bool closed) {
  std::array<double, 2> stranded{};
  Pace pace;
  for (int top = tree.next(tree.root()); top != tree.root(); top = tree.after(top)) {
    pace.add(1);
    if (!tree.artificial(top) || tree.flow(top) == 0) continue;
    double gross = 0;
    for (int k = 0, v = top; k < tree.size(top); ++k, v = tree.next(v)) {
      pace.add(1);
      gross += std::abs(supply[v]);
    }
    if (tree.flow(top) > flow_rounding * gross)
      stranded[tree.upward(top) ? 0 : 1] += tree.flow(top);
  }
  return closed ? std::min(stranded[0], stranded[1]) : stranded[0] + stranded[1];
}

inline void raise_artificial_costs(SpanningTree& tree, double step) {
  for (int v = 0; v < tree.root(); ++v) {
    if (tree.artificial(v)) tree.set_cost(v, tree.arc(v).cost + step);
  }
  tree.refresh();
}

/// Raising can leave all potentials far from zero, which costs digits. In a closed network they may
/// all move together, so this brings those of the largest component back.
inline void level_potentials(SpanningTree& tree) {
  int largest = tree.next(tree.root());
  Pace pace;
  for (int v = largest; v != tree.root(); v = tree.after(v)) {
    pace.add(1);
    if (tree.size(v) > tree.size(largest)) largest = v;
  }
  const double level = tree.potential(largest);
  for (int v = 0; v < tree.root(); ++v) {
    if (tree.parent(v) == tree.root()) tree.set_potential(v, tree.potential(v) - level);
  }
  tree.refresh();
}

/// Makes the heaviest point of each component its top, from which potentials are measured and at
/// which `route` leaves the rounding of the weights. A light point there may be a far outlier: all
/// the others would have huge potentials, and its own flow, at a huge cost, would take all that
/// rounding. The artificial arcs must be empty, and no other arc may be.
inline void lift_heaviest(SpanningTree& tree, const Array<double>& supply) {
  Pace pace;
  for (int top = tree.next(tree.root()); top != tree.root();) {
    const int next_top = tree.after(top);
    int heaviest = top;
    for (int v = top; v != next_top; v = tree.next(v)) {
      pace.add(1);
      if (std::abs(supply[v]) > std::abs(supply[heaviest])) heaviest = v;
    }
    if (tree.artificial(top) && heaviest != top) tree.lift(heaviest);
    top = next_top;
  }
}

/// As much flow as may stay stranded in a problem that counts as feasible.
inline double allowed_shortfall(const Problem& problem) {
  return std::max(problem.allowance(), 2 * flow_rounding) * problem.larger_total();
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
/// the potentials, and returns true. `blur` is the rounding error in the objective at the last
/// attempt.
inline bool sharpen(const Network& network, SpanningTree& tree, double& blur) {
  const double huge = huge_cost_ratio * typical_cost(network, tree);
  const double residue = flow_residue(network.problem());
  const auto idle = [&](int v) {
    const Arc arc = tree.arc(v);
    if (tree.artificial(v) || tree.flow(v) == 0) return true;
    const double lighter =
        std::min(std::abs(network.supply()[arc.tail]), std::abs(network.supply()[arc.head]));
    return arc.cost > huge && tree.flow(v) <= residue && tree.flow(v) < lighter / 16;
  };
  double error = 0;
  double objective = 0;
  Pace pace;
  for (int v = 0; v < tree.root(); ++v) {
    pace.add(1);
    if (tree.artificial(v)) continue;
    (idle(v) ? error : objective) += tree.flow(v) * std::abs(tree.arc(v).cost);
    error += tree.flow(v) * tree.margin(v);
  }
  if (error <= 1e-11 * objective || error > blur / 16) return false;
  blur = error;
  tree.cut_all(idle);
  lift_heaviest(tree, network.supply());
  for (int v = 0; v < tree.root(); ++v) {
    if (tree.artificial(v)) tree.set_cost(v, 0);
  }
  tree.refresh();
  return true;
}

}  // namespace kantor::detail
