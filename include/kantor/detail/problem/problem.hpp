#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/weights.hpp"
#include "kantor/detail/problem/marginal_constraint.hpp"
#include "kantor/rules.hpp"

namespace kantor::detail {

/// Weights and a rule, as data for a back end.
struct Problem {
  MarginalConstraint source, target;
  /// Set under Partial.
  std::optional<double> mass;
  /// Set under Elastic.
  std::optional<Elastic> elastic;
  /// Relative rounding error of the caller's weights.
  double rounding = machine_epsilon;
  /// Whether even weights that are lost in the rounding of the total take part in an exact solve.
  bool keeps_light_points = false;

  [[nodiscard]] bool balanced() const { return source.exact() && target.exact(); }
  /// Whether either side has a KL or L2 penalty.
  [[nodiscard]] bool smooth() const { return source.smooth() || target.smooth(); }
  [[nodiscard]] bool l2() const {
    return source.kind == MarginalConstraint::Kind::l2 ||
           target.kind == MarginalConstraint::Kind::l2;
  }
  /// Whether the rule fixes the total mass of the plan, so that it may be out of reach.
  [[nodiscard]] bool closed() const { return balanced() || mass.has_value(); }
  /// Whether the entropy also covers the weight that stays behind.
  [[nodiscard]] bool regularised_slack() const { return elastic && elastic->regularise_slack; }
  [[nodiscard]] double larger_total() const { return std::max(source.total, target.total); }
  /// The fraction of a total that may be missing because summing the weights rounds.
  [[nodiscard]] double allowance() const {
    return (static_cast<double>(source.size()) + target.size()) * rounding;
  }
  void transpose() { std::swap(source, target); }
};

/// Potentials in a back end's coordinates (see `MarginalConstraint`).
struct Potentials {
  Array<double> f, g;
  double mass = 0;
};

}  // namespace kantor::detail
