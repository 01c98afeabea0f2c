#pragma once

// Many linear problems at once. Threads take whole problems, which may differ in shape, and no
// problem's result depends on another's.

#include <cstddef>
#include <vector>

#include "kantor/assign.hpp"
#include "kantor/batch_types.hpp"
#include "kantor/detail/batch/linear.hpp"
#include "kantor/solve.hpp"

namespace kantor {

/// `solve(costs[k], sources[k], targets[k], rule, method)` for every k, on `method.threads`
/// threads. A problem that `solve` would refuse is listed in `errors`, and the others are still
/// solved.
///
/// @param costs Costs of any one type. An `Eigen::Map` or an `Eigen::Ref` saves a copy.
/// @param sources, targets A vector of weights for each cost. Left out, all are `uniform`.
/// @param rule, method As for `solve`. The time limit and the callback cover the whole batch.
/// @throws InvalidInput for an option out of range, or for lists that differ in length.
template <Cost C, class Source, class Target, Backend Method = NetworkSimplex>
[[nodiscard]] BatchResult<ResultOf<C, Method>> solve_batch(const std::vector<C>& costs,
                                                           const std::vector<Source>& sources,
                                                           const std::vector<Target>& targets,
                                                           const AnyRule& rule = {},
                                                           const Method& method = {}) {
  detail::check_batch_size("sources", sources.size(), costs.size());
  detail::check_batch_size("targets", targets.size(), costs.size());
  return detail::solve_each<ResultOf<C, Method>>(
      costs.size(), method, [&](std::size_t k, auto& solver, const Method& alone, auto& result) {
        solver.solve(costs[k], sources[k], targets[k], rule, alone, result);
        return result.status;
      });
}

/// Without a rule.
template <Cost C, class Source, class Target, Backend Method>
[[nodiscard]] auto solve_batch(const std::vector<C>& costs, const std::vector<Source>& sources,
                               const std::vector<Target>& targets, const Method& method) {
  return kantor::solve_batch(costs, sources, targets, Balanced{}, method);
}

/// Without weights.
template <Cost C, Backend Method = NetworkSimplex>
[[nodiscard]] BatchResult<ResultOf<C, Method>> solve_batch(const std::vector<C>& costs,
                                                           const AnyRule& rule = {},
                                                           const Method& method = {}) {
  return detail::solve_each<ResultOf<C, Method>>(
      costs.size(), method, [&](std::size_t k, auto& solver, const Method& alone, auto& result) {
        const auto [source, target] = detail::equal_weights_for(costs[k]);
        solver.solve(costs[k], source, target, rule, alone, result);
        return result.status;
      });
}

/// Without weights or a rule.
template <Cost C, Backend Method>
[[nodiscard]] auto solve_batch(const std::vector<C>& costs, const Method& method) {
  return kantor::solve_batch(costs, Balanced{}, method);
}

/// `assign(costs[k], options)` for every k, in the manner of `solve_batch`.
template <Cost C>
[[nodiscard]] BatchResult<Assignment<ScalarOf<C>>> assign_batch(const std::vector<C>& costs,
                                                                const AssignOptions& options = {}) {
  return detail::assign_each<Assignment<ScalarOf<C>>>(
      costs.size(), options,
      [&](std::size_t k, detail::Assigner& assigner, const AssignOptions& alone, auto& pairs) {
        detail::assign_with(assigner, costs[k], alone, pairs);
        return pairs.status;
      });
}

}  // namespace kantor
