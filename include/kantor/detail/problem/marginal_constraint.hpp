#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/base/numeric.hpp"

namespace kantor::detail {

/// p log(p / q) - p + q, by its series where the terms would cancel.
inline double kl_divergence(double p, double q) {
  if (p == 0 || q == 0) return q;
  const double d = (p - q) / q;
  constexpr double series_limit = 1e-3;
  if (std::abs(d) < series_limit)
    return q * d * d * (1.0 / 2 - d * (1.0 / 6 - d * (1.0 / 12 - d / 20)));
  return p * (std::abs(d) < 0.5 ? std::log1p(d) : std::log(p) - std::log(q)) - (p - q);
}

/// What a rule asks of the sources, or of the targets, in the form that both back ends read.
///
/// Every rule adds to the dual a concave term psi(f) for each point, whose slope is the marginal
/// that the potential f requires:
///
/// - box: psi = w f on [lower, upper]. Exact has no bounds, "at most w" f <= 0, and TV |f| <= tau.
/// - kl:  psi = tau w (1 - exp(-f / tau)).
/// - l2:  psi = w f - f^2 / (2 tau).
///
/// A large tau with unequal totals puts all potentials far from zero, where their differences would
/// be lost to rounding. So back ends work with u = f - origin, and the bounds are bounds on u.
struct MarginalConstraint {
  enum class Kind { box, kl, l2 };
  static constexpr double kl_horizon = 230;

  Array<double> weights;
  double total = 0;
  Kind kind = Kind::box;
  double lower = -infinity;
  double upper = infinity;
  double tau = infinity;
  double origin = 0;

  [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }
  [[nodiscard]] bool smooth() const { return kind != Kind::box; }
  [[nodiscard]] bool exact() const { return !smooth() && upper == infinity; }
  /// A zero tau: the potential is fixed and the marginal is anything.
  [[nodiscard]] bool pinned() const { return lower == upper; }
  /// Whether a point of weight zero may carry mass.
  [[nodiscard]] bool creates_mass() const { return kind == Kind::l2 || lower > -infinity; }
  [[nodiscard]] double clamp(double u) const { return std::clamp(u, lower, upper); }

  /// Becomes the constraint on clusters of the points, which have these weights.
  void merge_into(const Array<double>& cluster_weights) {
    // An excess that is spread over k points costs 1 / k as much.
    if (kind == Kind::l2) tau *= static_cast<double>(cluster_weights.size()) / size();
    weights = cluster_weights;
  }

  /// A potential that requires no mass, for a point that has no partner. Under KL that would be
  /// infinite, but exp(-kl_horizon) is as good as nothing; for an exact marginal there is none.
  [[nodiscard]] double lone_potential(int i) const {
    if (kind == Kind::l2) return tau * weights[i] - origin;
    return std::min(kind == Kind::kl ? kl_horizon * tau - origin : upper, nearly_infinite);
  }

  /// The slope of psi. Under L2 it turns negative where the true marginal stays at zero.
  [[nodiscard]] double slope(int i, double u) const {
    const double w = weights[i];
    if (kind == Kind::kl) return w > 0 ? w * std::exp(-origin / tau - u / tau) : 0;
    return kind == Kind::l2 ? (w - origin / tau) - u / tau : w;
  }

  /// The marginal nearest to `marginal` among those that are optimal at the potential u.
  [[nodiscard]] double required(int i, double u, double marginal) const {
    const double w = std::max(slope(i, u), 0.0);
    const bool may_differ = marginal < w ? u >= upper : u <= lower;
    return may_differ ? marginal : w;
  }

  /// psi(u + origin).
  [[nodiscard]] double dual(int i, double u) const {
    const double w = weights[i];
    const double f = u + origin;
    if (kind == Kind::kl) return w > 0 ? -tau * w * std::expm1(-f / tau) : 0;
    if (kind == Kind::box) return w * f;
    const double relief = std::min(f / tau, w);
    return tau * relief * (w - relief / 2);
  }

  /// tau D(marginal, w). Strictly inside its box a marginal is a constraint, and what it misses is
  /// counted as marginal error instead.
  [[nodiscard]] double penalty(int i, double u, double marginal) const {
    const double w = weights[i];
    if (kind == Kind::kl) return tau * kl_divergence(marginal, w);
    if (kind == Kind::l2) return tau * (marginal - w) * (marginal - w) / 2;
    return tau < infinity ? tau * std::abs(required(i, u, marginal) - w) : 0;
  }
};

}  // namespace kantor::detail
