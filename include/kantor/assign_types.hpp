#pragma once

// The options of assign.hpp.

#include <functional>
#include <optional>

#include "kantor/status.hpp"

namespace kantor {

/// For `assign`.
struct AssignOptions {
  /// If set, the sum of `cost - max_cost` over the pairs is minimised, so that no pair costs more
  /// and any point may stay unmatched. +inf is as if it were unset.
  std::optional<double> max_cost = {};
  /// Threads for a large problem, or for a batch; 0 is OpenMP's maximum. Results do not depend on
  /// it.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s; return false to stop.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the call ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

}  // namespace kantor
