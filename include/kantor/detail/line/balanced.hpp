#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "kantor/detail/line/potentials.hpp"

namespace kantor::detail {

/// Balanced on a line: matches the weights in order, and marks all potentials as free.
///
/// The match runs from both ends to the median. There it leaves the rounding error of the totals,
/// which at an end could outweigh a light point and travel far.
inline void match_weights(Line& line) {
  const Array<double>& a = line.sources.rule.weights;
  const Array<double>& b = line.targets.rule.weights;
  const int n = line.sources.size();
  const int m = line.targets.size();
  Array<PlanEntry>& plan = line.plan;

  // Finds the point at `mass` in the cumulative weights, and its part that comes before.
  const auto locate = [](const Array<double>& weights, Sum mass) {
    int k = 0;
    for (; k + 1 < weights.size() && mass.value() >= weights[k]; ++k) mass += -weights[k];
    return std::pair(k, std::clamp(mass.value(), 0.0, weights[k]));
  };
  // The middle of a source, so that no gap between clusters of equal weight is cut.
  const int median = locate(a, Sum(sum_of(a) / 2)).first;
  const double half = a[median] / 2;
  Sum before(half);
  for (int i = 0; i < median; ++i) before += a[i];
  const std::pair<int, double> located = locate(b, before);
  const int partner = located.first;
  const double part = located.second;

  match_in_order(
      {}, {median + 1, partner + 1}, [&](int i) { return i < median ? a[i] : half; },
      [&](int j) { return j < partner ? b[j] : part; }, weight_rounding,
      [&](int i, int j, double mass) {
        plan.push_back({i, j, mass});
      });
  const std::ptrdiff_t left = plan.size();
  match_in_order(
      {}, {n - median, m - partner},
      [&](int i) { return n - 1 - i > median ? a[n - 1 - i] : half; },
      [&](int j) { return m - 1 - j > partner ? b[m - 1 - j] : b[partner] - part; },
      weight_rounding,
      [&](int i, int j, double mass) {
        plan.push_back({n - 1 - i, m - 1 - j, mass});
      });
  if (left > 0 && left < plan.size()) {
    PlanEntry& from_left = plan[left - 1];
    const PlanEntry& from_right = plan.end()[-1];
    if (from_left.source == from_right.source && from_left.target == from_right.target)
      from_left.mass += plan.pop_back().mass;
  }
  std::reverse(plan.begin() + left, plan.end());

  line.sources.potential.assign(n, LinePotentials::free);
  line.targets.potential.assign(m, LinePotentials::free);
}

}  // namespace kantor::detail
