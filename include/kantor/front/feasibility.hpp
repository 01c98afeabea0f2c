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
    const int threads = thread_count("Sinkhorn::threads", options.threads);
    const Inspector::Settings settings{.threads = threads,
                                       .transposed = transposed,
                                       .regularised = true,
                                       .empty_points_carry = options.entropy == Entropy::plain};
    const Inspector::Findings findings = inspector_.inspect(cost, problem, settings);
    if (findings.plainly_infeasible) return false;
    if (!findings.has_forbidden_pairs || !problem.closed()) return true;
    return max_flow_.solve(PatternRows(cost), problem, {.threads = threads}, nullptr).status !=
           Status::infeasible;
  }

 private:
  Inspector inspector_;
  SimplexEngine max_flow_;
};

}  // namespace kantor::detail
