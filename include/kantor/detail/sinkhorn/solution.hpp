#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "kantor/detail/gibbs/operator.hpp"
#include "kantor/detail/problem/certificate.hpp"
#include "kantor/detail/sinkhorn/dual.hpp"
#include "kantor/detail/sinkhorn/rule.hpp"
#include "kantor/detail/sinkhorn/sampled_cost.hpp"
#include "kantor/detail/sinkhorn/value_error.hpp"
#include "kantor/status.hpp"

namespace kantor::detail {

/// What a solve that was stopped before its first sweep reports, beside a plan of zeros.
inline constexpr Summary nothing_yet{
    .status = Status::stopped, .marginal_error = 1, .duality_gap = infinity};

/// The plan at given potentials, computed from the cost with nothing dropped or rounded to `float`
/// on the way, and its proof. Below, h[i, j] is f[i] + g[j] + the mass potential.
class EntropicSolution {
 public:
  Potentials potentials;
  PlanFactors factors;

  /// `x` is as in `Iterate`, and `factors.beta` must be set from it.
  Summary read(GibbsOperator& kernel, const EntropicRule& rule, const Array<double>& x,
               double tolerance) {
    take_potentials(x);
    form_plan(kernel, rule);
    Summary summary = certify(rule, tolerance);
    summary.marginal_error += kernel.measuring_error();
    if (rule.entropy() == Entropy::relative && !rule.regularised_slack())
      mend_flat_plan(rule, summary);
    fold_corner(rule);
    return summary;
  }

  /// The same without a pass, from what the sweep of `at` found. Only the cost is an estimate.
  Summary read_sweep(const CostRows& cost, const EntropicRule& rule, const Iterate& at) {
    take_potentials(at.x);
    potentials.f = at.u;
    factors.epsilon = at.epsilon;
    factors.row_factors.clear();
    factors.row_sums = at.row_sums;
    factors.column_sums = at.actual;
    factors.column_sums.pop_back();
    row_costs_.assign(at.u.size(), 0);
    Summary summary = certify(rule, 1);
    summary.cost = sampled_cost(cost, factors, at.mass());
    fold_corner(rule);
    return summary;
  }

  /// No plan yet, but potentials to start from.
  Summary read_nothing(const EntropicRule& rule, const Array<double>& x) {
    take_potentials(x);
    potentials.f.assign(rule.source.side().size(), 0);
    factors.clear(rule.source.side().size(), rule.target.side().size());
    return nothing_yet;
  }

  /// Those of the last plan's `ValueError`.
  [[nodiscard]] double excess() const { return excess_; }
  [[nodiscard]] double cost_excess() const { return cost_excess_; }

  /// Under the plain entropy no weight multiplies exp((h - C) / epsilon). So a point that carries
  /// nothing needs a potential at which that is zero for all its pairs.
  void silence_empty_points(GibbsOperator& kernel, const EntropicRule& rule) {
    if (rule.entropy() != Entropy::plain) return;
    const auto silence = [&](const EntropicSide& side, Array<double>& own, const auto& find_least) {
      bool found = false;
      for (int k = 0; k < own.size(); ++k) {
        if (side.active(k)) continue;
        if (!std::exchange(found, true)) find_least();
        const double limit = least_[k] - potentials.mass;
        // The margin must outlast the rounding of the potentials to `float`.
        constexpr double float_margin = 1e-6;
        const double margin = underflow * rule.epsilon() + float_margin * std::abs(least_[k]);
        own[k] = std::min(own[k], std::min(limit, 0.0) - (least_[k] < infinity ? margin : 0));
      }
    };
    silence(rule.target, potentials.g,
            [&] { kernel.column_softmins(potentials.f, rule.epsilon(), least_); });
    silence(rule.source, potentials.f, [&] { kernel.row_minima(potentials.g, least_); });
  }

 private:
  void take_potentials(const Array<double>& x) {
    potentials.g = x;
    potentials.mass = potentials.g.pop_back();
  }

  /// Results have a mass potential under Partial only.
  void fold_corner(const EntropicRule& rule) {
    if (!rule.regularised_slack()) return;
    for (double& f : potentials.f) f += potentials.mass / 2;
    for (double& g : potentials.g) g += potentials.mass / 2;
    potentials.mass = 0;
  }

  void form_plan(GibbsOperator& kernel, const EntropicRule& rule) {
    for (Array<double>* list :
         {&potentials.f, &factors.row_factors, &factors.row_sums, &row_costs_}) {
      list->resize(rule.source.side().size());
    }
    factors.epsilon = rule.epsilon();
    const auto settle = [&](int i, GibbsRow gibbs) {
      const double softmin =
          gibbs.sum > 0 ? gibbs.alpha - rule.epsilon() * std::log(gibbs.sum) : infinity;
      const auto [potential, marginal] = rule.source.respond(i, softmin);
      potentials.f[i] = potential;
      factors.row_sums[i] = marginal;
      factors.row_factors[i] = gibbs.sum > 0 ? marginal / gibbs.sum : 0;
    };
    kernel.measure(factors, settle, row_costs_);
  }

  Summary certify(const EntropicRule& rule, double tolerance) {
    const Problem& problem = rule.problem();
    const double epsilon = rule.epsilon();
    const bool relative = rule.entropy() == Entropy::relative;
    const double mass = sum_of(factors.row_sums);
    const double reference_mass = relative ? problem.source.total * problem.target.total : 0;

    // The cost and the entropy term add up to sum P h - eps (mass - reference_mass).
    Sum objective(potentials.mass * mass);
    Certificate certificate;
    ValueError error(rule, tolerance);
    const auto add_side = [&](const EntropicSide& entropic, const Array<double>& u,
                              const Array<double>& marginals) {
      const MarginalConstraint& side = entropic.side();
      for (int i = 0; i < side.size(); ++i) {
        if (!entropic.active(i)) continue;
        objective += u[i] * marginals[i];
        if (rule.regularised_slack()) {
          const double left = side.weights[i] - marginals[i];
          const double slack = entropic.slack(i, u[i]);
          add_slack(rule, left, slack, side.weights[i] * side.total, certificate);
          error.add(side, side.weights[i], u[i], marginals[i], side.weights[i] - slack);
          certificate.dual +=
              side.weights[i] * (u[i] - (relative ? epsilon * std::log(side.total) : 0));
        } else {
          certificate.add(side, i, u[i], marginals[i]);
          error.add(side, side.weights[i], u[i], marginals[i],
                    side.required(i, u[i], marginals[i]));
        }
      }
    };
    add_side(rule.source, potentials.f, factors.row_sums);
    add_side(rule.target, potentials.g, factors.column_sums);
    if (problem.mass) certificate.add_mass(*problem.mass, potentials.mass, mass);
    if (rule.regularised_slack()) {
      add_slack(rule, mass, rule.mass_slope(potentials.mass), reference_mass, certificate);
    }
    error.add_mass(potentials.mass, mass, rule.mass_slope(potentials.mass));
    double cost_size = 0;
    for (const double cost : row_costs_) cost_size += std::abs(cost);
    error.set_cost(cost_size);
    excess_ = error.excess();
    cost_excess_ = error.cost_excess();
    const double marginal_error = certificate.marginal_error(problem, mass);
    // What a huge tau charges for errors within the tolerance says nothing about the optimum. It is
    // left out by taking the dual value, whose error is of a higher order.
    const bool by_dual = error.overcharged() && marginal_error <= tolerance;
    penalty_ = by_dual ? certificate.dual.value() - objective.value() : certificate.penalty.value();
    objective += certificate.penalty;
    if (by_dual) objective = certificate.dual;

    Summary summary{.cost = sum_of(row_costs_), .mass = mass};
    summary.objective = objective.value() + epsilon * (reference_mass - mass);
    summary.mass_potential = problem.mass ? potentials.mass : 0;
    summary.marginal_error = marginal_error;
    summary.duality_gap =
        by_dual ? error.shift() : std::abs(objective.value() - certificate.dual.value());
    return summary;
  }

  /// Under an epsilon far above the costs, the plan is a product of its marginals but for rounding,
  /// which epsilon magnifies beyond the costs. The entropy term is then taken from the marginals
  /// alone, and a balanced source's potential from its mean cost.
  void mend_flat_plan(const EntropicRule& rule, Summary& summary) {
    const Problem& problem = rule.problem();
    const double reference_mass = problem.source.total * problem.target.total;
    const double rounding = flat_rounding * rule.epsilon();
    if (!(rounding * reference_mass > visible_share * std::abs(summary.cost) && summary.mass > 0))
      return;
    const auto divergence = [](double p, double q) {
      return std::abs(p - q) <= 8 * flat_rounding * q ? 0 : kl_divergence(p, q);
    };
    double entropy = divergence(summary.mass, reference_mass);
    const auto add_side = [&](const MarginalConstraint& side, const Array<double>& marginals) {
      for (int i = 0; i < side.size() && !side.exact(); ++i)
        entropy += divergence(marginals[i], side.weights[i] / side.total * summary.mass);
    };
    add_side(problem.source, factors.row_sums);
    add_side(problem.target, factors.column_sums);
    const double flat = summary.cost + penalty_ + rule.epsilon() * entropy;
    if (!(std::abs(summary.objective - flat) <= rounding * reference_mass)) return;
    summary.objective = flat;
    if (!problem.balanced()) return;
    double mean_g = 0;
    for (int j = 0; j < potentials.g.size(); ++j)
      mean_g += problem.target.weights[j] / problem.target.total * potentials.g[j];
    for (int i = 0; i < potentials.f.size(); ++i) {
      const double f = row_costs_[i] / factors.row_sums[i] - mean_g;
      if (std::abs(f - potentials.f[i]) <= rounding) potentials.f[i] = f;
    }
  }

  /// One entry of the extra row or column: what the plan leaves for it, and what the potentials
  /// say.
  static void add_slack(const EntropicRule& rule, double left, double required, double reference,
                        Certificate& certificate) {
    certificate.violation += std::abs(left - required);
    left = std::max(left, 0.0);
    if (rule.entropy() == Entropy::relative) {
      certificate.penalty += rule.epsilon() * kl_divergence(left, reference);
      certificate.dual += rule.epsilon() * (reference - required);
    } else {
      if (left > 0) certificate.penalty += rule.epsilon() * left * (std::log(left) - 1);
      certificate.dual += -rule.epsilon() * required;
    }
  }

  /// The relative rounding error of a plan's entries, whose exponents hold the logs of weights.
  static constexpr double flat_rounding = 2 * sum_rounding;
  /// A rounding error below this share of the cost is left alone.
  static constexpr double visible_share = 1e-9;

  Array<double> row_costs_, least_;
  double penalty_ = 0;
  double excess_ = 0;
  double cost_excess_ = 0;
};

}  // namespace kantor::detail
