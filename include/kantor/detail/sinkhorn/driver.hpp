#pragma once

#include <memory>

#include "kantor/detail/problem/oriented_problem.hpp"
#include "kantor/detail/sinkhorn/feasibility.hpp"
#include "kantor/detail/sinkhorn/solve.hpp"

namespace kantor::detail {

/// Chooses the `GibbsOperator` for a cost, and has it leave the plan.
class OperatorChoice {
 public:
  /// Returns the factors of the plan that the operator measured last, or null if there is no plan.
  using Solve = FunctionView<const PlanFactors*(const CostRows&, GibbsOperator&)>;

  /// Returns false if there is no plan, which is then all zeros.
  bool form_plan(const GivenCost& cost, int threads, Solve solve, GibbsOutput& plan) {
    const std::shared_ptr<const Accelerator> accelerator = accelerator_of(cost);
    const PlanFactors* factors = nullptr;
    if (accelerator) {
      factors = solve(*cost.cloud->rows, *accelerator->make_operator(threads));
    } else {
      with_rows(cost, threads, stored_cost_, [&](const CostRows& rows) {
        RowOperator kernel(rows, threads, plan.make_room(rows), &row_operator_);
        factors = solve(rows, kernel);
      });
    }
    plan.finish(factors, accelerator, threads);
    return factors != nullptr;
  }

 private:
  CostStore stored_cost_;
  RowOperator::Memory row_operator_;
};

template <>
class DriverOf<Sinkhorn> final : public LinearDriver<Sinkhorn> {
 public:
  void reset() override { engine_.reset(); }

  void solve(const LinearCall& call, const Sinkhorn& method, GibbsOutput& plan) override {
    const OrientedProblem oriented(call);
    WatchedBackend<Sinkhorn> watched(method, call.cost.precision);
    const Sinkhorn& options = watched.options;
    const auto solve_on = [&](const CostRows& rows, GibbsOperator& kernel) -> const PlanFactors* {
      if (!feasibility_.check(rows, oriented.problem(), options, call.cost.orientation))
        return nullptr;
      Summary summary = engine_.solve(rows, kernel, oriented.problem(), options, call.start);
      if (watched.watch.stopped()) summary.status = Status::stopped;
      oriented.report(summary, engine_.solution().potentials);
      return &engine_.solution().factors;
    };
    const auto solve_and_report = [&] {
      if (!choice_.form_plan(call.cost, options.threads, solve_on, plan))
        oriented.report_infeasible();
    };
    if (completes(solve_and_report)) return;
    plan.finish(nullptr, accelerator_of(call.cost), 1);
    oriented.report_without_potentials(nothing_yet);
  }

 private:
  EntropicFeasibility feasibility_;
  OperatorChoice choice_;
  SinkhornEngine engine_;
};

}  // namespace kantor::detail
