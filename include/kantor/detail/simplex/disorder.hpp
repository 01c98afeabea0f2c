#pragma once

// How far the last problem's optimal tree is from that of a new one. Both measures foretell the
// pivots for each point that would lead from there to the optimum.

#include <algorithm>
#include <cmath>

#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// Counts the pairs of negative reduced cost in a sample of the rows, and takes a geometric mean,
/// since a few rows can have very many. The potentials must be fresh.
inline double disorder_of_costs(const Network& network, const SpanningTree& tree,
                                Array<double>& buffer) {
  const int n = network.sources();
  const int step = std::max(n / tuning::rows_to_judge(n, network.cost().sparse()), 1);
  const double dearest = network.cost_limit();
  double sum = 0;
  int seen = 0;
  for (int i = step / 2; i < n; i += step) {
    if (!network.active(i)) continue;
    checkpoint();
    Row row;
    network.cost().read(i, 1, &row, buffer);
    const double limit = tree.potential(i) - 2 * tree.margin(i);
    int count = 0;
    for (int k = 0; k < row.size; ++k) {
      const int v = n + row.column(k);
      if (row.values[k] + tree.potential(v) >= limit) continue;
      const bool beyond_rounding = row.values[k] + tree.potential(v) + 2 * tree.margin(v) < limit;
      count += beyond_rounding && network.active(v) && row.values[k] < dearest ? 1 : 0;
    }
    sum += std::log1p(count);
    ++seen;
  }
  return std::expm1(sum / std::max(seen, 1));
}

/// Counts the points at which flow has no route in the tree.
inline double disorder_of_flows(const Network& network, const SpanningTree& tree) {
  int count = 0;
  for (int v = 0; v < network.points(); ++v)
    count += tree.artificial(v) && tree.flow(v) > 0 ? 1 : 0;
  return tuning::pivots_per_stranded_point * count / std::max(network.points(), 1);
}

}  // namespace kantor::detail
