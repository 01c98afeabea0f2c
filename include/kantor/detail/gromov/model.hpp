#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/gromov/features.hpp"
#include "kantor/detail/gromov/penalty.hpp"
#include "kantor/detail/gromov/tensor.hpp"
#include "kantor/detail/problem/problem.hpp"

namespace kantor::detail {

/// The terms of the objective at one plan, before their weights.
struct ObjectiveTerms {
  double features = 0;
  /// <P, |M|>, where M is the feature cost.
  double feature_size = 0;
  double structure = 0;
  double penalty = 0;
  double entropy = 0;

  void add_feature(double mass, double cost) {
    features += mass * cost;
    feature_size += mass * std::abs(cost);
  }
  void add_features(const ObjectiveTerms& part) {
    features += part.features;
    feature_size += part.feature_size;
  }
};

/// The terms of (1 - step) P + step R, but for the penalty and the entropy, which are not
/// polynomial in the step and are left at 0. `overlap` is <R, tensor product of P>.
inline ObjectiveTerms mix_terms(const ObjectiveTerms& p, const ObjectiveTerms& r, double overlap,
                                double step) {
  return {.features = mix(p.features, r.features, step),
          .feature_size = mix(p.feature_size, r.feature_size, step),
          .structure =
              mix(mix(p.structure, overlap / 2, step), mix(overlap / 2, r.structure, step), step)};
}

/// What the linear minimisation oracle, which is a back end, shows of the gradient at a plan.
struct Linearisation {
  Status status = Status::converged;
  /// The Frank-Wolfe gap.
  double gap = 0;
  /// A gap this small is closed.
  double gap_tolerance = 0;
  /// False if the gradient was altered for the back end, so that the true gap may be larger.
  bool unaltered = true;
  /// By how much the back end's answer may miss the optimum, and so the gap its true value.
  double oracle_gap = 0;
  /// A step would lower the objective even if the gap is closed.
  bool leads_lower = false;
};

/// What the back end's answer to a start's guess at the tensor product shows.
struct Beginning {
  Status status = Status::converged;
  /// No plan has a lower objective with the guess for a linear cost in place of the structures.
  double linear_optimum = -infinity;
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

/// How the terms of a Gromov problem add up:
///
///   (1 - alpha) <P, M> + alpha * structure cost + the rule's penalties + the entropy term.
struct GromovObjective {
  const Problem& problem;
  double alpha = 1;
  /// The accepted Frank-Wolfe gap, as a share of `size`.
  double tolerance = 0;
  Penalty penalty{problem};

  [[nodiscard]] int n() const { return problem.source.size(); }
  [[nodiscard]] int m() const { return problem.target.size(); }

  /// The terms that a back end sees as they are.
  [[nodiscard]] double convex_part(const ObjectiveTerms& terms) const {
    return (1 - alpha) * terms.features + terms.penalty + terms.entropy;
  }
  [[nodiscard]] double objective(const ObjectiveTerms& terms) const {
    return convex_part(terms) + alpha * terms.structure;
  }
  /// The summed magnitudes of the objective's terms.
  [[nodiscard]] double size(const ObjectiveTerms& terms) const {
    return (1 - alpha) * terms.feature_size + alpha * terms.structure + terms.penalty +
           std::abs(terms.entropy);
  }

  /// For a plan P and the back end's answer R to its gradient, with `overlap` = <R, tensor product
  /// of P>,
  ///
  ///   objective(P + t (R - P)) <= objective(P) - t gap + t^2 curvature,
  ///
  /// with equality at both ends. The gap does not read R's structure cost.
  [[nodiscard]] double gap(const ObjectiveTerms& p, const ObjectiveTerms& r, double overlap) const {
    return convex_part(p) - convex_part(r) + alpha * (2 * p.structure - overlap);
  }
  [[nodiscard]] double curvature(const ObjectiveTerms& p, const ObjectiveTerms& r,
                                 double overlap) const {
    return alpha * (p.structure + r.structure - overlap);
  }

  /// For the answer R to a guess, with `guessed` = <R, guess>.
  [[nodiscard]] Beginning beginning(const Linearisation& linearisation, const ObjectiveTerms& r,
                                    double guessed) const {
    if (!linearisation.unaltered || linearisation.status != Status::converged)
      return {linearisation.status};
    return {linearisation.status, convex_part(r) + alpha * guessed - linearisation.oracle_gap};
  }

  /// The error to expect in the objective, or in a gap, at a plan with this tensor product.
  template <class Product>
  [[nodiscard]] double rounding(const ObjectiveTerms& terms, const Marginals& plan,
                                const Product& product) const {
    return sum_rounding * size(terms) + alpha * product.rounding(plan) + penalty.rounding(plan);
  }

  /// Whether the structures matter, and there is more than the empty plan to choose from.
  [[nodiscard]] bool has_choice() const {
    return alpha > 0 && problem.mass != 0.0 && n() > 0 && m() > 0;
  }
  [[nodiscard]] bool has_weight() const {
    return problem.source.total > 0 && problem.target.total > 0;
  }
};

/// A whole Gromov problem between dense structures. The arguments must outlive it.
struct GromovModel : GromovObjective {
  const Numbering& numbering;
  const FeatureCost& features;
  StructurePair structures;
  LossTensor tensor;

  GromovModel(const GromovObjective& terms, const Numbering& order, const FeatureCost& cost,
              const StructurePair& pair, int threads, LossTensor::Memory& memory)
      : GromovObjective(terms),
        numbering(order),
        features(cost),
        structures(pair),
        tensor(structures, threads, memory) {}
  GromovModel(const GromovModel&) = delete;
  GromovModel& operator=(const GromovModel&) = delete;

  [[nodiscard]] double self_loss(int i, int j) const { return structures.self_loss(i, j); }

  /// Writes the `Gradient` at a tensor product into n x m `values`.
  [[nodiscard]] const double* write_gradient(const TensorProduct& product, double* values) const {
    for (int i = 0; i < n(); ++i) {
      checkpoint();
      double* const row = values + std::int64_t{i} * m();
      if (!product.write_row(i, alpha, row)) reject_overflow();
      features.add_row(i, alpha, row);
    }
    return values;
  }
};

/// The plans and the steps of the Frank-Wolfe method with one back end as its oracle. Each back end
/// specialises it, with the members that exact_steps.hpp describes.
template <class Method, class Model>
class FrankWolfeSteps;

/// The tensor product of the simplex's current plan. Each kind of model specialises it, with the
/// members that running_product.hpp describes.
template <class Model>
class RunningProduct;

/// The t in [0, 1] that minimises -t gap + t^2 curvature. An end is preferred within rounding.
inline double best_step(double gap, double curvature) {
  constexpr double rounding = 1e-9;
  if (gap <= 0) return curvature < gap ? 1 : 0;
  return 2 * curvature <= gap * (1 + rounding) ? 1 : gap / (2 * curvature);
}

}  // namespace kantor::detail
