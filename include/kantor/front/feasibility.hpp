#pragma once

#include "kantor/cost/inspect.hpp"
#include "kantor/cost/pattern.hpp"
#include "kantor/simplex/engine.hpp"
#include "kantor/sinkhorn/options.hpp"

namespace kantor::detail {

/// Sinkhorn's iteration cannot tell an infeasible problem from a slow one, so a maximum flow does.
class EntropicFeasibility {
 public:
  /// @throws InvalidInput as `Inspector` does.
  bool check(const CostRows& cost, const Problem& problem, const Sinkhorn& options,
             bool transposed) {
    Inspector::Settings settings = settings_for(options);
    settings.threads = thread_count("Sinkhorn::threads", options.threads);
    settings.transposed = transposed;
    return decide(inspector_.inspect(cost, problem, settings), PatternRows(cost), problem,
                  settings.threads);
  }

  static Inspector::Settings settings_for(const Sinkhorn& options) {
    return {.regularised = true, .empty_points_carry = options.entropy == Entropy::plain};
  }

  /// `pattern` has the allowed pairs, at cost zero.
  bool decide(const Inspector::Findings& findings, const CostRows& pattern, const Problem& problem,
              int threads) {
    if (findings.plainly_infeasible) return false;
    if (!findings.has_forbidden_pairs || !problem.closed()) return true;
    const Status status = max_flow_.solve(pattern, problem, {.threads = threads}, nullptr).status;
    unwind_if_stopped(status);
    return status != Status::infeasible;
  }

 private:
  Inspector inspector_;
  SimplexEngine max_flow_;
};

}  // namespace kantor::detail
