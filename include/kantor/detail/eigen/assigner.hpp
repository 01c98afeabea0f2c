#pragma once

#include "kantor/detail/assignment/call.hpp"
#include "kantor/detail/eigen/given_cost.hpp"

namespace kantor::detail {

/// The numbers of sources and of targets, which must be within the limit.
template <class C>
std::pair<int, int> checked_shape(const C& cost) {
  static_assert(!CallableCost<C>,
                "assign needs the size of its cost, which a function lacks: pass a matrix or a "
                "PointCloud");
  if constexpr (CallableCost<C>) {
    return {};
  } else {
    if (std::max(cost.rows(), cost.cols()) > max_points)
      reject("cost is ", cost.rows(), " x ", cost.cols(), ", but the limit is ", max_points);
    return {static_cast<int>(cost.rows()), static_cast<int>(cost.cols())};
  }
}

/// Takes a caller's cost to an `Assigner`, and its answer to an `Assignment`.
template <class C, class Pairs>
void assign_with(Assigner& assigner, const C& cost, const AssignOptions& options, Pairs& pairs) {
  const auto [n, m] = checked_shape(cost);
  pairs.target_of.resize(n);
  pairs.source_of.resize(m);
  pairs.f.resize(n);
  pairs.g.resize(m);
  const AssignOutcome outcome = assigner.assign({CostAdapter<C>(cost, n, m),
                                                 options,
                                                 {pairs.target_of.data(), {pairs.f.data(), n}},
                                                 {pairs.source_of.data(), {pairs.g.data(), m}}});
  pairs.status = outcome.status;
  pairs.cost = outcome.cost;
}

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/assignment.hpp"
#endif
