#pragma once

#include <type_traits>

#include "kantor/front/entropic_passes.hpp"
#include "kantor/front/feasibility.hpp"
#include "kantor/front/statement.hpp"
#include "kantor/sinkhorn/engine.hpp"

namespace kantor::detail {

/// Takes a stated problem through Sinkhorn to a result.
class EntropicDriver {
 public:
  template <class C>
  using Plan = typename EntropicPlan<C>::Type;

  Statement statement;

  void reset() { engine_.reset(); }

  template <class C>
  void solve(const C& cost, const Sinkhorn& options, Result<Plan<C>>& result) {
    const double tolerance = checked_tolerance(options, std::is_same_v<ScalarOf<C>, float>);
    const int threads = thread_count("Sinkhorn::threads", options.threads);
    sinkhorn_memory.require(statement.n(), statement.m());
    Watch<Progress> watch("Sinkhorn::time_limit", options.time_limit, options.on_progress,
                          {.marginal_error = 1, .epsilon = infinity});
    const Sinkhorn watched{.epsilon = options.epsilon,
                           .max_iterations = options.max_iterations,
                           .threads = options.threads,
                           .on_progress = watch.callback(),
                           .entropy = options.entropy};
    const auto solve_on = [&](const CostRows& rows, GibbsOperator& kernel) -> const PlanFactors* {
      if (!feasibility_.check(rows, statement.problem(), options, statement.transposed()))
        return nullptr;
      Summary summary =
          engine_.solve(rows, kernel, statement.problem(), watched, tolerance, statement.start());
      if (watch.stopped()) summary.status = Status::stopped;
      statement.report(summary, engine_.solution().potentials, result);
      return &engine_.solution().factors;
    };
    const int n = statement.n();
    const int m = statement.m();
    const auto solve_and_report = [&] {
      if (!passes_.form_plan(cost, n, m, threads, solve_on, result.plan))
        statement.report_infeasible(result);
    };
    if (completes(solve_and_report)) return;
    EntropicPasses::form_empty_plan(cost, n, m, result.plan);
    statement.report_without_potentials(nothing_yet, result);
  }

 private:
  EntropicFeasibility feasibility_;
  EntropicPasses passes_;
  SinkhornEngine engine_;
};

}  // namespace kantor::detail
