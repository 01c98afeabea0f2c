#pragma once

// The settings of pricing. They were chosen by timing the benchmarks' inputs (bench/README.md), and
// any others would give the same optimum.

#include <algorithm>
#include <cmath>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::tuning {

// ---- Which pairs are looked at

/// Up to this many pairs, scanning them all takes less time than choosing the best.
inline constexpr Threshold<int> few_pairs{1024};
/// The pairs on a source's shortlist, if there are no more targets than sources.
inline constexpr Threshold<int> shortlist_pairs{24};
/// A shortlist pays for full rows that are more than this many times as long.
inline constexpr Threshold<int> least_shortlist_saving{7};
/// A shortlist is stale once its reduced costs are this many times as far apart as they were.
inline constexpr double stale_spread = 3;
/// The share of a shortlist's spread within which its pairs are among the first candidates.
inline constexpr double first_candidates_share = 0.3;
/// Candidates for each source: added by a search for violations, and kept when they are pruned.
inline constexpr int added_pairs = 4;
inline constexpr int kept_pairs = 8;
/// A search for good pairs takes those that differ by less than this share for equal.
inline constexpr double tie_share = 1e-12;
/// Block search reads this times the root of the number of candidates, and a few more, at a time.
inline constexpr double block_factor = 0.4;
inline constexpr int least_block = 8;

// ---- The entropic warm start, which has a hot stage and then a cold one

/// Up to this many pairs, pivots on them all take less time than a warm start.
inline constexpr Threshold<int> most_pairs_without_warm_start{128};

struct Schedule {
  /// In units of a typical reduced cost.
  double first_temperature;
  double last_temperature;
  int rounds;
  /// Draws prices back to where they began, since lists may admit no plan at any price.
  float pull = 0;
};

inline Schedule hot_on_shortlists(double points) {
  return {0.15, 0.05, 20 + static_cast<int>(std::sqrt(points) / 4), 0.04F};
}
/// In few dimensions an error in the prices spreads slowly, and mending it by pivots takes long
/// paths through the tree. So a large cloud gains from a longer and freer stage: `care` is above 1.
inline double care_for_cloud(double points) {
  return std::clamp(std::sqrt(points / 24000), 1.0, 3.0);
}
inline Schedule cold_on_shortlists(double points, double care) {
  const double range = std::min(care, 2.0);
  return {0.05 * range, 0.01 / range, static_cast<int>(care * hot_on_shortlists(points).rounds),
          static_cast<float>(0.003 / std::pow(care, 4))};
}
inline Schedule hot_on_all_pairs(double points) {
  return {0.5, 0.1, 4 + static_cast<int>(std::sqrt(std::min(points, 400.0)) / 1.5)};
}
inline Schedule cold_on_all_pairs(double points) {
  return {0.1, 0.01, 2 * hot_on_all_pairs(points).rounds};
}
/// The unit of that last stage leaves each point about this many pairs within it.
inline constexpr double close_pairs_per_point = 12;
/// The first candidates are then the pairs within that unit over this.
inline constexpr double window_divisor = 10;
inline float momentum(int rounds) { return std::max(0.87F, 1 - 8 / static_cast<float>(rounds)); }

}  // namespace kantor::detail::tuning
