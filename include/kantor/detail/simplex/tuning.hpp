#pragma once

// The settings of the simplex. They were chosen by timing the benchmarks' inputs (bench/README.md),
// and any others would give the same optimum. Bounds on rounding stand beside the code that needs
// them.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::tuning {

// ---- Starts

/// A problem with fewer points on either side gains nothing from a multiscale start.
inline constexpr Threshold<int> fewest_points_for_multiscale{48};
/// A sample is read as if it were dense, so a cost needs one pair in this many to be sampled.
inline constexpr int sparsest_sampled = 20;
/// A sample of up to 8 MB is copied, since reading it in place wastes most of each cache line.
inline constexpr Threshold<std::int64_t> most_stored_sample{1 << 20};
/// Under given potentials, a pair is tight within this share of the candidates' lower quartile.
inline constexpr double tight_share = 1e-5;
/// They are taken for those of a basis if tight pairs join all but one point in this many.
inline constexpr int points_per_loose_point = 8;

/// A run of a sample stays whole if it is this many times as wide as the upper quartile of runs.
inline constexpr double widest_quartiles = 100;

// ---- Resuming from the last optimum. *Disorder* is about the pivots that each point will need.

/// Above this, a fresh start is quicker. Pivots get dearer with size and starts do not, but under
/// KL and L2 a start leaves more to do.
inline double most_disorder(int points, bool smooth) {
  return (smooth ? 2.5 : 1) * std::cbrt(4000.0 / std::max(points, 1));
}
/// Up to this, the last candidates have nearly all the arcs that will enter.
inline constexpr double slight_disorder = 0.4;
inline constexpr double pivots_per_stranded_point = 10;
/// So many of n rows are read to measure it.
inline int rows_to_judge(int n, bool sparse) { return std::clamp(n / 16, 8, sparse ? 512 : 48); }

// ---- The search for marginals under KL and L2

/// In components of up to this many nodes, active-set steps take less time than the search.
inline constexpr Threshold<int> small_component{2000};
/// The tree is then cut at each arc whose share of a weight is below this over that size.
inline constexpr double cut_share = 2;
/// The first step, for components that span the cloud. Smaller ones need a shorter step.
inline constexpr double first_marginal_step = 0.7;
/// The search ends once a round takes fewer pivots, or leaves more than this share of the error.
inline constexpr Threshold<int> settled_pivots{300};
inline constexpr double slowest_fall = 0.8;

// ---- Pivots

/// Potentials are computed afresh after this many pivots under KL or L2, and otherwise after this
/// many plus the number of nodes.
inline constexpr int pivots_between_refreshes = 256;
/// In steps that each move one potential: what a pivot spends on each node of its cycle, what a
/// whole pivot takes on a dynamic tree, and what each node adds to making one and undoing it.
inline constexpr int steps_per_cycle_node = 4;
inline constexpr Threshold<int> steps_per_dynamic_pivot{1000};
inline constexpr Threshold<std::int64_t> steps_to_convert_node{32};
/// A chunk of an Euler tour has room for this times the root of the number of nodes.
inline constexpr double chunk_factor = 0.7;

// ---- Big-M. Its *reach* is the upper quartile of the candidates' reduced costs at the start.

/// The first rise of M is the reach over this, with shortlists and without.
inline constexpr double first_rise_divisor_with_shortlists = 32;
inline constexpr double first_rise_divisor = 4;
inline constexpr double rise_growth = 4;
/// After a rise of so many reaches, the potentials are brought back near 0.
inline constexpr double rise_to_level = 16;
/// After a rise of so many reaches, the shortlists are stale.
inline constexpr double rise_to_read_cost = 256;
/// From this size on, a sparse cost is searched for a cut that proves it infeasible.
inline constexpr Threshold<int> fewest_points_for_cuts{2000};

}  // namespace kantor::detail::tuning
