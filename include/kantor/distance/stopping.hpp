#pragma once

// How a call that makes many solves shares one time limit and one callback among them.

#include <concepts>
#include <optional>

#include "kantor/core/status.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/sinkhorn/options.hpp"

namespace kantor::detail {

/// Takes over the time limit and the callback of a back end's options, which must outlive it.
template <class Method>
Watch<Progress> watch_over(const Method& method) {
  return {std::same_as<Method, Sinkhorn> ? "Sinkhorn::time_limit" : "NetworkSimplex::time_limit",
          method.time_limit, method.on_progress};
}

/// The options for the solves under that watch, which report to its callback.
template <class Method>
Method reporting_to(Watch<Progress>& watch, Method method) {
  method.time_limit = std::nullopt;
  method.on_progress = watch.callback();
  return method;
}

/// The status of a result that is made of two others.
inline Status worse(Status first, Status second) {
  for (const Status status :
       {Status::stopped, Status::infeasible, Status::stalled, Status::iteration_limit}) {
    if (first == status || second == status) return status;
  }
  return Status::converged;
}

/// Lets the callbacks be heard while arguments are read. It never unwinds, so that a stop cannot
/// hide a caller's mistake.
inline void heartbeat() { (void)stop_requested(); }

/// Calls `body(k)` for each k below `count`, with checkpoints. A call should take nanoseconds.
template <class Body>
void each_index(int count, const Body& body) {
  constexpr int run = 1 << 16;
  for (int first = 0; first < count; first += run) {
    if (first > 0) checkpoint();
    const int end = count - first > run ? first + run : count;
    for (int k = first; k < end; ++k) body(k);
  }
}

}  // namespace kantor::detail
