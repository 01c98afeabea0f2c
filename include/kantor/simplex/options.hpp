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
  /// Called on the caller's thread between batches of pivots; return false to stop.
  std::function<bool(const Progress&)> on_progress = {};
};

}  // namespace kantor
