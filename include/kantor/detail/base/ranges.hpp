#pragma once

#include <algorithm>

#include "kantor/detail/base/array.hpp"
#include "kantor/detail/base/parallel.hpp"

namespace kantor::detail {

/// Vectors up to this long are not worth waking threads for.
inline constexpr int range_length = 4096;

/// How many of `threads` share the work on vectors of this size.
inline int range_threads(int size, int threads) {
  return std::clamp(size / range_length, 1, threads);
}

/// Calls `body(begin, end)` on ranges that cover [0, size) and do not depend on `threads`. Beside a
/// quick `GibbsOperator`, the loops over the points would otherwise take most of an iteration.
template <class Body>
void each_range(int size, int threads, const Body& body) {
  const int ranges = std::max(size / range_length, 1);
  parallel_for(ranges, threads, [&](int range, int /*worker*/) {
    body(range * range_length, range + 1 < ranges ? (range + 1) * range_length : size);
  });
}

/// Folds `part(begin, end)` over the ranges of `each_range`, in their order, by `+=`.
template <class Total, class Part>
Total sum_over_ranges(int size, int threads, const Part& part) {
  if (size < 2 * range_length) return part(0, size);
  Array<Total> parts;
  parts.resize(size / range_length);
  each_range(size, threads,
             [&](int begin, int end) { parts[begin / range_length] = part(begin, end); });
  Total total{};
  for (const Total& one : parts) total += one;
  return total;
}

}  // namespace kantor::detail
