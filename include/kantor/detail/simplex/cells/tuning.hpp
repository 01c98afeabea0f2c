#pragma once

// The settings of the coarse-to-fine start. They were chosen by timing the benchmarks' inputs
// (bench/README.md), and any others would give the same optimum.

#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::tuning {

// ---- When it is used. Cells are mostly border in many dimensions, where the entropic warm start
// does better.

/// The fewest pairs at which it pays for clouds that are flat, and for those that fill a volume.
inline constexpr Threshold<std::int64_t> fewest_flat_pairs{std::int64_t{1} << 18};
inline constexpr Threshold<std::int64_t> fewest_solid_pairs{std::int64_t{1} << 25};
/// Under squared distances and a linear rule, the other start keeps up for this many times as long.
inline constexpr int more_pairs_if_easy = 4;
/// The most intrinsic dimensions of the two kinds.
inline constexpr double flat_dimension = 2.5;
inline constexpr double solid_dimension = 3.5;

// ---- Levels and sweeps

/// Each level has at least this many times the points of the one before.
inline constexpr double level_growth = 3;
/// The points of the smaller side in a cell of the first sweep, and how much larger later ones are.
inline constexpr Threshold<int> first_cell_points{128};
inline constexpr double cell_growth = 5;
/// The sweep that reads the cost, counted back from the last, which always does.
inline constexpr int priced_sweep = 2;
/// If the cost shows violations for this share of the sources, neighbourhoods miss too much, and
/// all sweeps of the finer levels read it. This is so under the Euclidean distance.
inline constexpr double thorough_share = 0.2;

// ---- Rounds of pricing end once no more than this share of the sources has a violation

inline constexpr double settled_in_cell = 0.3;
inline constexpr double settled_on_coarse_level = 0.02;
/// On a coarse level they also end after so many.
inline constexpr int rounds_on_coarse_level = 3;

// ---- Which arcs are listed

/// As shares of the mean reduced cost in a neighbourhood: up to where pairs are taken while the
/// potentials are still arbitrary, taken later, and kept.
inline constexpr double first_taken_share = 1;
inline constexpr double taken_share = 0.15;
inline constexpr double kept_share = 0.3;
/// Pairs outside the basis that a source lists although their reduced cost is 0.
inline constexpr int most_tied_pairs = 6;
/// Pairs that a source takes from the cost, and how many more for each of its partners.
inline constexpr Threshold<int> pairs_from_cost{5};

inline constexpr int pairs_for_partner = 2;
/// After a violation, old pairs stay up to so many times the spread of the new ones behind those.
inline constexpr double kept_spreads = 3;

// ---- Pivots

/// Block search reads this times the root of the number of candidates at a time.
inline constexpr double cell_block_factor = 0.15;
/// It also reads so many times that root on each side of the arc that left, but no more than this.
inline constexpr double window_factor = 0.5;
inline constexpr double widest_window = 192;
/// The most passes for which a block without violations is left out.
inline constexpr int longest_rest = 31;

}  // namespace kantor::detail::tuning
