#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/problem/marginal_constraint.hpp"

namespace kantor::detail {

/// The marginals that potentials require of one side: `MarginalConstraint::slope`, without its
/// divisions. Under KL they are lowered by what `lone_potential` requires, so that there they reach
/// zero without a jump, as they do under L2.
class Requirement {
 public:
  struct Value {
    double mass = 0;
    /// How fast the mass falls as the potential rises.
    double rate = 0;
  };

  /// `rule` must outlive this, and be smooth or exact.
  explicit Requirement(const MarginalConstraint& rule)
      : weights_(rule.weights.data()),
        kl_(rule.kind == MarginalConstraint::Kind::kl),
        softness_(1 / rule.tau),
        origin_(rule.origin / rule.tau),
        horizon_(std::exp(-MarginalConstraint::kl_horizon)) {}

  [[nodiscard]] Value at(int k, double u) const {
    const double w = weights_[k];
    if (!kl_) {
      const double mass = (w - origin_) - u * softness_;
      return mass > 0 ? Value{mass, softness_} : Value{};
    }
    const double exponent = origin_ + u * softness_;
    if (exponent >= MarginalConstraint::kl_horizon) return {};
    const double share = std::exp(-exponent);
    return {w * std::max(share - horizon_, 0.0), w * share * softness_};
  }

  [[nodiscard]] double mass(int k, double u) const { return at(k, u).mass; }

 private:
  const double* weights_;
  bool kl_;
  /// 1 / tau, and the rule's origin times that.
  double softness_;
  double origin_;
  double horizon_;
};

}  // namespace kantor::detail
