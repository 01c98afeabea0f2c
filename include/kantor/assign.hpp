#pragma once

// The assignment problem: pairs of a source and a target, with no point in two of them.

#include <Eigen/Core>

#include "kantor/assign_types.hpp"
#include "kantor/costs.hpp"
#include "kantor/detail/eigen/assigner.hpp"
#include "kantor/error.hpp"

namespace kantor {

/// Pairs with their proof. Write C for the cost, less `max_cost` if that is set. Then f[i] + g[j]
/// <= C(i, j), with equality on the pairs. On a side whose points may stay unmatched, the
/// potentials are at most 0, and are 0 at the points that do.
template <class Real = double>
struct KANTOR_PER_ALIGNMENT Assignment {
  /// Unless it is `converged`, no point is matched.
  Status status = Status::converged;
  /// The sum of the pairs' own costs. It is infinite if the problem is `infeasible`.
  double cost = 0;
  /// The partner of each source, and of each target; -1 for a point that is unmatched.
  Eigen::VectorXi target_of, source_of;
  /// Potentials of the sources and of the targets.
  Eigen::VectorX<Real> f, g;
};

/// Matches min(n, m) pairs at the least cost, or with `max_cost` only those that are worth it.
///
///     auto pairs = assign(cost, {.max_cost = 0.7});
///
/// @param cost The n x m costs: a dense or sparse matrix, or a `PointCloud`. They may have any
///     sign, and +inf forbids a pair, as does an absent sparse entry. Either side may be empty.
/// @param options The gate, threads and stopping.
/// @throws InvalidInput for NaN, -inf, an option out of range, or a total that overflows.
template <Cost C>
[[nodiscard]] Assignment<ScalarOf<C>> assign(const C& cost, const AssignOptions& options = {}) {
  Assignment<ScalarOf<C>> pairs;
  detail::assign_with(*detail::make_assigner(), cost, options, pairs);
  return pairs;
}

}  // namespace kantor
