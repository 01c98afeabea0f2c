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
    const auto solve_on = [&](const CostRows& rows, GibbsOperator& kernel) -> const PlanFactors* {
      if (!feasibility_.check(rows, statement.problem(), options, statement.transposed()))
        return nullptr;
      const Summary summary =
          engine_.solve(rows, kernel, statement.problem(), options, tolerance, statement.start());
      statement.report(summary, engine_.solution().potentials, result);
      return &engine_.solution().factors;
    };
    if (!passes_.form_plan(cost, statement.n(), statement.m(), threads, solve_on, result.plan))
      statement.report_infeasible(result);
  }

 private:
  EntropicFeasibility feasibility_;
  EntropicPasses passes_;
  SinkhornEngine engine_;
};

}  // namespace kantor::detail
