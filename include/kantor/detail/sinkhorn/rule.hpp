#pragma once

// A problem's rule as Sinkhorn reads it: the closed-form update of each block of dual variables.
//
// With reference weights rho and sigma, P[i, j] = rho[i] sigma[j] exp((u[i] + v[j] + w - C) / eps),
// and the dual is sum psi(u) + sum psi(v) + chi(w) - eps sum P + constant. `MarginalConstraint`
// gives psi; chi is mass * w under Partial, and w = 0 under the other rules.
//
// The closed forms are the proximal updates of Chizat, Peyre, Schmitzer and Vialard ("Scaling
// algorithms for unbalanced optimal transport problems", 2018).
//
// Elastic with regularised slack is a balanced problem with one more row and column of cost 0.
// Eliminating their potentials leaves the same form: point i keeps the slack rho[i] exp(u[i] /
// eps), and the corner holds exp(-w / eps), which must equal the mass moved.

#include <algorithm>
#include <cmath>

#include "kantor/backends.hpp"
#include "kantor/detail/problem/problem.hpp"

namespace kantor::detail {

/// exp(-underflow) is zero in `double`.
inline constexpr double underflow = 750;

/// exp(x), but small enough to be summed: far from the optimum marginals may be astronomical.
inline double bounded_exp(double x) {
  constexpr double largest_exponent = 600;
  return std::exp(std::min(x, largest_exponent));
}

/// exp(x) - 1 for |x| < 1, to a few roundings and in a third of the time of `std::expm1`: the Pade
/// approximant (even + odd) / (even - odd) of degree 8, less 1.
inline double small_expm1(double x) {
  const double s = x * x;
  const double even = 518918400 + s * (60540480 + s * (831600 + s * (2520 + s)));
  const double odd = x * (259459200 + s * (8648640 + s * (55440 + s * 72)));
  return 2 * odd / (even - odd);
}

/// log y, where y + log y = z. Newton's method on exp(t) + t - z is monotone from above.
inline double log_wright_omega(double z) {
  constexpr int most_steps = 40;
  constexpr double last_step = 1e-8;  // whose square is rounding
  double t = z > 1 ? std::log(z) : z;
  for (int round = 0; round < most_steps; ++round) {
    const double y = std::exp(t);
    const double step = (y + t - z) / (y + 1);
    t -= step;
    if (step < last_step) break;
  }
  return t;
}

/// One side's constraint, with its closed-form update.
class EntropicSide {
 public:
  struct Response {
    double potential;
    double marginal;
  };

  /// `side` is one of the problem's. `log_weights` is memory.
  EntropicSide(const Problem& problem, const MarginalConstraint& side, Entropy entropy,
               Array<double>& log_weights)
      : side_(&side),
        relative_(entropy == Entropy::relative),
        regularised_slack_(problem.regularised_slack()),
        log_weights_(log_weights) {
    log_weights_.resize(side.size());
    for (int i = 0; i < side.size(); ++i) log_weights_[i] = std::log(side.weights[i]);
  }
  void set_epsilon(double epsilon) { epsilon_ = epsilon; }

  [[nodiscard]] const MarginalConstraint& side() const { return *side_; }
  /// Whether the point can carry mass.
  [[nodiscard]] bool active(int i) const {
    return side_->weights[i] > 0 || (!relative_ && side_->creates_mass());
  }
  [[nodiscard]] double log_reference(int i) const {
    return relative_ ? log_weights_[i] : (active(i) ? 0 : -infinity);
  }
  [[nodiscard]] double clamp(double u) const { return regularised_slack_ ? u : side_->clamp(u); }

  /// The best potential u for a point whose marginal is rho exp((u - softmin) / eps).
  [[nodiscard]] Response respond(int i, double softmin) const {
    if (!active(i)) return {idle_potential(i, softmin), 0};
    const MarginalConstraint& side = *side_;
    const double weight = side.weights[i];
    const double log_ratio = relative_ ? 0 : log_weights_[i];  // log(weight / rho)
    if (regularised_slack_) {
      const double odds = std::exp(-std::abs(softmin) / epsilon_);
      return {slack_potential(softmin, odds) + epsilon_ * log_ratio,
              weight * (softmin > 0 ? odds : 1) / (1 + odds)};
    }
    if (softmin == infinity) return {side.exact() ? 0 : side.lone_potential(i), 0};
    if (side.kind == MarginalConstraint::Kind::kl) {
      const double u =
          (softmin + epsilon_ * (log_ratio - side.origin / side.tau)) / (1 + epsilon_ / side.tau);
      return u < side.lone_potential(i) ? Response{u, slope(i, u)}
                                        : Response{side.lone_potential(i), 0};
    }
    if (side.kind == MarginalConstraint::Kind::l2) {
      // The marginal is y eps / tau, where u = lone_potential - eps y.
      const double log_unit = std::log(epsilon_ / side.tau) - log_reference(i);
      const double log_y =
          log_wright_omega((side.lone_potential(i) - softmin) / epsilon_ - log_unit);
      const double y = std::exp(log_y);
      return {
          y > 1 ? softmin + epsilon_ * (log_y + log_unit) : side.lone_potential(i) - epsilon_ * y,
          y * epsilon_ / side.tau};
    }
    const double free = softmin + epsilon_ * log_ratio;
    const double u = side.clamp(free);
    return {u, u == free ? weight : bounded_exp(log_reference(i) + (u - softmin) / epsilon_)};
  }

  /// psi'(u).
  [[nodiscard]] double slope(int i, double u) const {
    if (regularised_slack_) return side_->weights[i] - slack(i, u);
    if (side_->kind != MarginalConstraint::Kind::kl) return side_->slope(i, u);
    return bounded_exp(log_weights_[i] - side_->origin / side_->tau - u / side_->tau);
  }

  /// Whether u rests on a bound that keeps it from correcting the marginal.
  [[nodiscard]] bool held(int i, double u, double marginal) const {
    if (regularised_slack_) return false;
    return marginal < side_->weights[i] ? u >= side_->upper : u <= side_->lower;
  }

  /// -eps psi''(u), given psi'(u).
  [[nodiscard]] double curvature(int i, double slope) const {
    if (regularised_slack_) return std::max(side_->weights[i] - slope, 0.0);
    if (!side_->smooth()) return 0;
    return epsilon_ / side_->tau * (side_->kind == MarginalConstraint::Kind::kl ? slope : 1);
  }

  /// psi(u) less a constant, given psi'(u): cheap, and precise enough to compare two iterates.
  [[nodiscard]] double value(int i, double u, double slope) const {
    const double weight = side_->weights[i];
    if (regularised_slack_) return weight * u - epsilon_ * (weight - slope);
    if (side_->kind == MarginalConstraint::Kind::box) return weight * u;
    if (side_->kind == MarginalConstraint::Kind::l2) return u * (slope + u / side_->tau / 2);
    const double x = u / side_->tau;
    return std::abs(x) < 1 ? side_->tau * slope * small_expm1(x)
                           : side_->tau * (this->slope(i, 0) - slope);
  }

  /// The weight that stays behind when the slack is regularised.
  [[nodiscard]] double slack(int i, double u) const {
    return bounded_exp(log_reference(i) + u / epsilon_);
  }

 private:
  /// -eps log(1 + exp(-softmin / eps)), given odds = exp(-|softmin| / eps).
  [[nodiscard]] double slack_potential(double softmin, double odds) const {
    return std::min(softmin, 0.0) - epsilon_ * std::log1p(odds);
  }

  /// For a point of weight zero: the limit of a small weight, under the relative entropy.
  [[nodiscard]] double idle_potential(int i, double softmin) const {
    if (side_->kind == MarginalConstraint::Kind::l2) return side_->lone_potential(i);
    if (softmin == infinity) return side_->clamp(0);
    if (regularised_slack_)
      return slack_potential(softmin, std::exp(-std::abs(softmin) / epsilon_));
    if (side_->kind == MarginalConstraint::Kind::box) return side_->clamp(softmin);
    return (softmin - epsilon_ * side_->origin / side_->tau) / (1 + epsilon_ / side_->tau);
  }

  const MarginalConstraint* side_;
  bool relative_;
  bool regularised_slack_;
  double epsilon_ = 1;
  Array<double>& log_weights_;
};

/// Both sides, and the terms of the mass potential w.
class EntropicRule {
 public:
  EntropicSide source, target;

  struct Memory {
    Array<double> source, target;
  };

  EntropicRule(const Problem& problem, Entropy entropy, Memory& memory)
      : source(problem, problem.source, entropy, memory.source),
        target(problem, problem.target, entropy, memory.target),
        problem_(&problem),
        entropy_(entropy) {}
  void set_epsilon(double epsilon) {
    epsilon_ = epsilon;
    source.set_epsilon(epsilon);
    target.set_epsilon(epsilon);
  }

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] Entropy entropy() const { return entropy_; }
  [[nodiscard]] double epsilon() const { return epsilon_; }
  [[nodiscard]] bool regularised_slack() const { return problem_->regularised_slack(); }
  [[nodiscard]] bool has_mass_potential() const { return problem_->mass || regularised_slack(); }

  /// chi'(w).
  [[nodiscard]] double mass_slope(double w) const {
    return regularised_slack() ? bounded_exp(-w / epsilon_) : problem_->mass.value_or(0);
  }
  /// chi(w).
  [[nodiscard]] double mass_value(double w) const {
    return (regularised_slack() ? -epsilon_ : w) * mass_slope(w);
  }
  /// -eps chi''(w).
  [[nodiscard]] double mass_curvature(double w) const {
    return regularised_slack() ? mass_slope(w) : 0;
  }

  /// The best change of w, in units of epsilon, for a plan that now has this mass.
  [[nodiscard]] double mass_step(double w, double mass) const {
    if (!has_mass_potential()) return 0;
    const double log_mass = std::log(std::max(mass, nearly_zero));
    if (problem_->mass) return std::log(*problem_->mass) - log_mass;
    return (std::max(-w / epsilon_, std::log(nearly_zero)) - log_mass) / 2;
  }

  /// The best t in (u + t, v - t), a move that leaves the plan as it is, when the potentials call
  /// for these totals. Plain iteration needs about tau / eps steps to make it.
  [[nodiscard]] double common_shift(double offered, double wanted) const {
    const MarginalConstraint& a = problem_->source;
    const MarginalConstraint& b = problem_->target;
    if (!problem_->smooth() || a.pinned() || b.pinned()) return 0;
    if (std::abs(offered - wanted) <= sum_rounding * offered) return 0;
    if (a.kind == MarginalConstraint::Kind::l2 || b.kind == MarginalConstraint::Kind::l2) {
      return (offered - wanted) / (a.size() / a.tau + b.size() / b.tau);
    }
    if (offered == 0 || wanted == 0) return 0;
    return (std::log(offered) - std::log(wanted)) / (1 / a.tau + 1 / b.tau);
  }

 private:
  const Problem* problem_;
  Entropy entropy_;
  double epsilon_ = 1;
};

}  // namespace kantor::detail
