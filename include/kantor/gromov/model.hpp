#pragma once

#include <cmath>
#include <utility>

#include "kantor/core/problem.hpp"
#include "kantor/gromov/features.hpp"
#include "kantor/gromov/penalty.hpp"
#include "kantor/gromov/tensor.hpp"

namespace kantor::detail {

/// The terms of the objective at one plan, before their weights.
struct Tally {
  double features = 0;
  /// <P, |M|>.
  double feature_size = 0;
  double structure = 0;
  double penalty = 0;
  double entropy = 0;

  void add_feature(double mass, double cost) {
    features += mass * cost;
    feature_size += mass * std::abs(cost);
  }
};

/// The tally of (1 - step) P + step R, but for the penalty and the entropy, which are not
/// polynomial in the step and are left at 0. `overlap` is <R, field of P>.
inline Tally mix_tallies(const Tally& p, const Tally& r, double overlap, double step) {
  return {.features = mix(p.features, r.features, step),
          .feature_size = mix(p.feature_size, r.feature_size, step),
          .structure =
              mix(mix(p.structure, overlap / 2, step), mix(overlap / 2, r.structure, step), step)};
}

/// What the back end's answer to the gradient at a plan shows.
struct Probe {
  Status status = Status::converged;
  /// The Frank-Wolfe gap.
  double gap = 0;
  /// A gap this small is closed.
  double threshold = 0;
  /// False if the gradient was altered for the back end, so that the true gap may be larger.
  bool exact = true;
  /// By how much the back end's answer may miss the optimum, and so the gap its true value.
  double doubt = 0;
  /// A step would lower the objective even if the gap is closed.
  bool leads_lower = false;
};

/// What the back end's answer to a start's guess at the field shows.
struct Beginning {
  Status status = Status::converged;
  /// No plan has a lower objective with the guess for a linear cost in place of the structures.
  double least = -infinity;
};

/// The caller's numbers for the points of a problem that was restated in another order.
struct Numbering {
  /// Empty for the caller's own order.
  Array<int> sources, targets;
  /// Whether the sources are the caller's targets.
  bool swapped = false;

  /// The caller's row and column for the pair (i, j).
  [[nodiscard]] std::pair<int, int> entry(int i, int j) const {
    if (sources.empty()) return {i, j};
    return swapped ? std::pair{targets[j], sources[i]} : std::pair{sources[i], targets[j]};
  }
};

/// A stated Gromov problem.
struct GromovModel {
  Numbering numbering;
  Problem problem;
  StructurePair structures;
  FeatureCost features;
  double alpha = 1;
  double tolerance = 0;
  Penalty penalty;
  LossTensor tensor;

  [[nodiscard]] int n() const { return problem.source.size(); }
  [[nodiscard]] int m() const { return problem.target.size(); }

  /// The terms that a back end sees as they are.
  [[nodiscard]] double convex_part(const Tally& tally) const {
    return (1 - alpha) * tally.features + tally.penalty + tally.entropy;
  }
  [[nodiscard]] double objective(const Tally& tally) const {
    return convex_part(tally) + alpha * tally.structure;
  }
  /// The summed magnitudes of the objective's terms.
  [[nodiscard]] double size(const Tally& tally) const {
    return (1 - alpha) * tally.feature_size + alpha * tally.structure + tally.penalty +
           std::abs(tally.entropy);
  }

  /// For a plan P and the back end's answer R to its gradient, with `overlap` = <R, field of P>,
  ///
  ///   objective(P + t (R - P)) <= objective(P) - t gap + t^2 curvature,
  ///
  /// with equality at both ends. The gap does not read R's structure cost.
  [[nodiscard]] double gap(const Tally& p, const Tally& r, double overlap) const {
    return convex_part(p) - convex_part(r) + alpha * (2 * p.structure - overlap);
  }
  [[nodiscard]] double curvature(const Tally& p, const Tally& r, double overlap) const {
    return alpha * (p.structure + r.structure - overlap);
  }

  /// For the answer R to a guess, with `guessed` = <R, guess>.
  [[nodiscard]] Beginning beginning(const Probe& probe, const Tally& r, double guessed) const {
    if (!probe.exact || probe.status != Status::converged) return {probe.status};
    return {probe.status, convex_part(r) + alpha * guessed - probe.doubt};
  }

  /// The error to expect in the objective, or in a gap, at a plan with this field.
  [[nodiscard]] double rounding(const Tally& tally, const Marginals& plan,
                                const Field& field) const {
    return 64 * machine_epsilon * size(tally) + alpha * field.rounding(plan) +
           penalty.rounding(plan);
  }
};

/// The t in [0, 1] that minimises -t gap + t^2 curvature. An end is preferred within rounding.
inline double best_step(double gap, double curvature) {
  if (gap <= 0) return curvature < gap ? 1 : 0;
  return 2 * curvature <= gap * (1 + 1e-9) ? 1 : gap / (2 * curvature);
}

}  // namespace kantor::detail
