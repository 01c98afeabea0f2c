#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "kantor/core/status.hpp"

namespace kantor {

/// The exact back end. Its plans are sparse, with fewer than n + m entries.
struct NetworkSimplex {
  /// The most pivots to make. When unset, there is no limit.
  std::optional<std::int64_t> max_iterations = {};
  /// Threads for the passes over the cost; 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s; return false to stop.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the solve ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

}  // namespace kantor
