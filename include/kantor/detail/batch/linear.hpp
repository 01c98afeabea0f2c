#pragma once

#include <cstddef>
#include <memory>

#include "kantor/detail/assignment/call.hpp"
#include "kantor/detail/batch/run.hpp"
#include "kantor/detail/eigen/linear_solver.hpp"

namespace kantor::detail {

/// Calls `solve(k, solver, method, answer)`, which returns a status, with a fresh `LinearSolver`.
template <class Answer, class Method, class Solve>
BatchResult<Answer> solve_each(std::size_t count, const Method& method, const Solve& solve) {
  return with_backend(method, [&]<class Chosen>(const Chosen& chosen) {
    // A bad option is the whole call's mistake, and not that of each problem.
    static_cast<void>(BackendTraits<Chosen>::checked(chosen, Precision::doubles));
    return run_batch<Answer, LinearSolver<Method>>(
        count, chosen,
        [&](std::size_t k, LinearSolver<Method>& solver, const Chosen& alone, Answer& answer) {
          solver.reset();
          return solve(k, solver, Method(alone), answer);
        });
  });
}

/// The same as `assign(k, assigner, options, answer)`.
template <class Answer, class Assign>
BatchResult<Answer> assign_each(std::size_t count, const AssignOptions& options,
                                const Assign& assign) {
  static_cast<void>(checked_gate(options));
  using Held = std::unique_ptr<Assigner>;
  return run_batch<Answer, Held>(
      count, options,
      [&](std::size_t k, Held& assigner, const AssignOptions& alone, Answer& answer) {
        if (!assigner) assigner = make_assigner();
        return assign(k, *assigner, alone, answer);
      });
}

inline void check_batch_size(const char* name, std::size_t size, std::size_t costs) {
  if (size != costs)
    reject(name, " has ", size, " vectors of weights, but there are ", costs, " costs");
}

}  // namespace kantor::detail
