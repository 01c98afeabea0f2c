#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "kantor/backends.hpp"
#include "kantor/detail/distance/measure.hpp"
#include "kantor/rules.hpp"

namespace kantor::detail {

/// The settings that the three solves of a divergence share.
struct DivergenceSettings {
  Sinkhorn method;
  /// Infinite under Balanced.
  double tau = infinity;

  /// The options must be checked.
  DivergenceSettings(Sinkhorn options, const AnyRule& rule) : method(std::move(options)) {
    if (const auto* penalty = std::get_if<Unbalanced>(&rule)) {
      read_penalty(*penalty);
    } else if (!std::holds_alternative<Balanced>(rule)) {
      reject("the rule of a Sinkhorn divergence is ",
             std::holds_alternative<Partial>(rule) ? "Partial" : "Elastic",
             ", but must be Balanced or Unbalanced");
    }
    // Under Balanced the two entropies differ by terms that cancel.
    if (balanced()) method.entropy = Entropy::relative;
    if (method.entropy != Entropy::relative)
      reject("Sinkhorn::entropy is plain, but an unbalanced Sinkhorn divergence needs relative");
  }

  [[nodiscard]] bool balanced() const { return tau == infinity; }
  [[nodiscard]] Totals totals() const { return balanced() ? Totals::equal : Totals::any; }

  /// Far above the squared size of the clouds, a balanced divergence no longer depends on epsilon,
  /// but its rounding error still grows with it. So epsilon is lowered to where the two balance.
  void cap_epsilon(const BoundingBox& box) {
    constexpr double most = 1e8;

    const double cap = most * box.squared_diagonal();
    if (balanced() && cap >= nearly_zero) method.epsilon = std::min(method.epsilon, cap);
  }

  /// What a unit of weight at this potential adds to the dual.
  [[nodiscard]] double gain(double potential) const {
    return balanced() ? potential : -tau * std::expm1(-potential / tau);
  }

 private:
  void read_penalty(const Unbalanced& rule) {
    if (!(rule.tau_source >= 0 && rule.tau_source == rule.tau_target)) {
      reject("Unbalanced has the taus ", rule.tau_source, " and ", rule.tau_target,
             ", but a Sinkhorn divergence needs them equal and not negative");
    }
    if (rule.divergence != Divergence::kl)
      reject("Unbalanced::divergence must be Divergence::kl for a Sinkhorn divergence");
    // At 0 the potentials would vanish, but the gradient needs their ratio to tau.
    constexpr double least_ratio = 1e-18;
    tau = std::max(rule.tau_source, least_ratio * method.epsilon);
  }
};

}  // namespace kantor::detail
