#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/core/certificate.hpp"
#include "kantor/core/result.hpp"
#include "kantor/sinkhorn/operator.hpp"
#include "kantor/sinkhorn/rule.hpp"

namespace kantor::detail {

/// The plan at given potentials, computed from the cost with nothing dropped or rounded to
/// `float` on the way, and its proof.
class EntropicSolution {
 public:
  Potentials potentials;
  PlanFactors factors;

  /// `x` is as in `Iterate`, and `factors.beta` must be set from it.
  Summary read(GibbsOperator& kernel, const EntropicRule& rule, const Array<double>& x) {
    const int m = rule.target.side().size();
    potentials.g.resize(m);
    std::copy_n(x.begin(), m, potentials.g.begin());
    potentials.mass = x[m];
    form_plan(kernel, rule);
    const Summary summary = certify(rule);
    if (rule.regularised_slack()) {
      // Results have a mass potential under Partial only.
      for (double& f : potentials.f) f += potentials.mass / 2;
      for (double& g : potentials.g) g += potentials.mass / 2;
      potentials.mass = 0;
    }
    return summary;
  }

 private:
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

  [[nodiscard]] Summary certify(const EntropicRule& rule) const {
    const Problem& problem = rule.problem();
    const double epsilon = rule.epsilon();
    const bool relative = rule.entropy() == Entropy::relative;
    const double mass = sum_of(factors.row_sums);
    const double reference_mass = relative ? problem.source.total * problem.target.total : 0;

    // The cost and the entropy term add up to sum P h - eps (mass - reference_mass).
    Sum objective(potentials.mass * mass);
    Certificate certificate;
    const auto add_side = [&](const EntropicSide& entropic, const Array<double>& u,
                              const Array<double>& marginals) {
      const Side& side = entropic.side();
      for (int i = 0; i < side.size(); ++i) {
        if (!entropic.active(i)) continue;
        objective += u[i] * marginals[i];
        if (rule.regularised_slack()) {
          const double left = side.weights[i] - marginals[i];
          add_slack(rule, left, entropic.slack(i, u[i]), side.weights[i] * side.total, certificate);
          certificate.dual +=
              side.weights[i] * (u[i] - (relative ? epsilon * std::log(side.total) : 0));
        } else {
          certificate.add(side, i, u[i], marginals[i]);
        }
      }
    };
    add_side(rule.source, potentials.f, factors.row_sums);
    add_side(rule.target, potentials.g, factors.column_sums);
    if (problem.mass) certificate.add_mass(*problem.mass, potentials.mass, mass);
    if (rule.regularised_slack()) {
      add_slack(rule, mass, rule.mass_slope(potentials.mass), reference_mass, certificate);
    }
    objective += certificate.penalty;

    Summary summary{.cost = sum_of(row_costs_), .mass = mass};
    summary.objective = objective.value() + epsilon * (reference_mass - mass);
    summary.mass_potential = problem.mass ? potentials.mass : 0;
    summary.marginal_error = certificate.marginal_error(problem, mass);
    summary.duality_gap = std::abs(objective.value() - certificate.dual.value());
    return summary;
  }

  /// One entry of the extra row or column: what the plan leaves for it, and what the potentials
  /// say.
  static void add_slack(const EntropicRule& rule, double left, double called_for, double reference,
                        Certificate& certificate) {
    certificate.violation += std::abs(left - called_for);
    left = std::max(left, 0.0);
    if (rule.entropy() == Entropy::relative) {
      certificate.penalty += rule.epsilon() * kl_divergence(left, reference);
      certificate.dual += rule.epsilon() * (reference - called_for);
    } else {
      if (left > 0) certificate.penalty += rule.epsilon() * left * (std::log(left) - 1);
      certificate.dual += -rule.epsilon() * called_for;
    }
  }

  Array<double> row_costs_;
};

}  // namespace kantor::detail
