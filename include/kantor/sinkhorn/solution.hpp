#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "kantor/core/certificate.hpp"
#include "kantor/core/result.hpp"
#include "kantor/sinkhorn/gibbs.hpp"
#include "kantor/sinkhorn/rule.hpp"

namespace kantor::detail {

/// Where the plan's entries go, in the order of the cost's. With neither set, it is only measured.
struct PlanStorage {
  std::span<double> doubles = {};
  std::span<float> floats = {};

  [[nodiscard]] std::span<std::byte> bytes() const {
    return doubles.empty() ? std::as_writable_bytes(floats) : std::as_writable_bytes(doubles);
  }
};

/// Row i of the plan is row_factors[i] times the `gibbs_row` of the cost's row.
struct PlanFactors {
  static constexpr double floor = -600;

  double epsilon = 1;
  Array<double> beta, row_factors, row_sums, column_sums;
};

/// The plan at given potentials, computed from the cost with nothing dropped or rounded to
/// `float` on the way, and its proof.
class EntropicSolution {
 public:
  Potentials potentials;
  PlanFactors factors;

  /// `x` is as in `Iterate`, and `factors.beta` must be set from it.
  Summary read(RowPasses& passes, const EntropicRule& rule, const Array<double>& x,
               const PlanStorage& storage) {
    const int m = passes.cost().cols();
    potentials.g.resize(m);
    std::copy_n(x.begin(), m, potentials.g.begin());
    potentials.mass = x[m];
    form_plan(passes, rule, storage);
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
  void form_plan(RowPasses& passes, const EntropicRule& rule, const PlanStorage& storage) {
    const CostRows& cost = passes.cost();
    for (Array<double>* list :
         {&potentials.f, &factors.row_factors, &factors.row_sums, &row_costs_}) {
      list->resize(cost.rows());
    }
    factors.epsilon = rule.epsilon();
    passes.open_columns(0);
    passes.each_row([&](int i, const Row& row, int block, Worker& worker) {
      worker.make_room(2 * std::int64_t{row.size});
      const std::int64_t offset = cost.entries_before(i);
      double* const plan =
          storage.doubles.empty() ? worker.values.data() : storage.doubles.data() + offset;
      const GibbsRow gibbs = gibbs_row(row, row.align(factors.beta.data(), worker.aligned),
                                       rule.epsilon(), PlanFactors::floor, plan);
      const double softmin =
          gibbs.sum > 0 ? gibbs.alpha - rule.epsilon() * std::log(gibbs.sum) : infinity;
      const auto [potential, marginal] = rule.source.respond(i, softmin);
      potentials.f[i] = potential;
      factors.row_sums[i] = marginal;
      double factor = factors.row_factors[i] = gibbs.sum > 0 ? marginal / gibbs.sum : 0;
      if (!storage.floats.empty()) {
        // What is measured is what the caller gets.
        Eigen::Map<Eigen::VectorXd> entries(plan, row.size);
        entries *= std::exchange(factor, 1);
        kernels().narrow(plan, row.size, storage.floats.data() + offset);
        kernels().widen(storage.floats.data() + offset, row.size, plan);
        factors.row_sums[i] = entries.sum();
      }
      double* const unused_sums = worker.values.data() + row.size;
      if (row.columns != nullptr) std::fill_n(unused_sums, row.size, 0.0);
      row_costs_[i] =
          kernels().scale_row(plan, factor, row.values, row.size,
                              row.columns != nullptr ? unused_sums : passes.columns(block));
      if (row.columns != nullptr) row.scatter(plan, passes.columns(block));
    });
    passes.sum_columns(factors.column_sums);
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
