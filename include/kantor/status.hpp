#pragma once

#include <cstdint>
#include <ostream>
#include <string_view>

namespace kantor {

/// Why a solve ended.
enum class Status {
  /// The marginals and the value were checked against the optimality conditions.
  converged,
  /// The iterations ran out. More would help.
  iteration_limit,
  /// The input is valid but no plan satisfies it. The objective is infinite.
  infeasible,
  /// The time limit passed, or the progress callback returned false.
  stopped,
  /// No more progress is possible, as when rounding error exceeds the tolerance.
  stalled,
};

[[nodiscard]] constexpr std::string_view to_string(Status status) {
  switch (status) {
    case Status::converged:
      return "converged";
    case Status::iteration_limit:
      return "iteration_limit";
    case Status::infeasible:
      return "infeasible";
    case Status::stopped:
      return "stopped";
    case Status::stalled:
      return "stalled";
  }
  return "unknown";
}

inline std::ostream& operator<<(std::ostream& stream, Status status) {
  return stream << to_string(status);
}

/// The members of a result that do not depend on the type of the cost.
struct Summary {
  Status status = Status::iteration_limit;
  /// The linear term <P, C>.
  double cost = 0;
  /// All that is minimised: the cost, the rule's penalties and the entropy term.
  double objective = 0;
  /// The sum of the plan.
  double mass = 0;
  /// The price of one more unit of mass under `Partial`; otherwise 0.
  double mass_potential = 0;
  /// L1 distance between the plan's marginals and those that optimality requires, as a fraction of
  /// the larger total of the weights (or of the plan's mass, if that is larger still).
  double marginal_error = 0;
  /// Distance between the objective and the dual value of the potentials, a lower bound on it.
  double duality_gap = 0;
  /// Pivots of the simplex after its start, or sweeps of Sinkhorn.
  std::int64_t iterations = 0;
};

/// What a back end tells its progress callback.
struct Progress {
  /// Pivots of the simplex, or sweeps of Sinkhorn, so far.
  std::int64_t iterations = 0;
  /// Mass that is not yet where it should be, as a fraction of the total.
  double marginal_error = 0;
  /// The epsilon at which Sinkhorn is working on its way to the requested one, and infinite before
  /// its first sweep; 0 for the simplex.
  double epsilon = 0;
};

}  // namespace kantor
