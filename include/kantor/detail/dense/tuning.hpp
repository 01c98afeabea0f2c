#pragma once

// The settings of the methods on dense tables. They were chosen by timing the benchmarks' inputs
// (bench/README.md), and any others would give the same optimum.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::dense::tuning {

// ---- The dual simplex

/// Beyond these sizes, the primal simplex on shortlists is faster.
inline constexpr Threshold<int> most_transport_pairs{110'000};
inline constexpr int most_transport_points = 700;
/// It takes about half a pivot for each point, and gives up at this many.
inline constexpr int most_pivots_per_point = 3;
/// It also gives up once pivots have read so many pairs, which takes as long as the primal simplex.
inline std::int64_t most_reads(int rows, int cols) {
  return 200'000 + std::int64_t{100} * rows * cols;
}
/// The costs are perturbed once pivots have left the potentials unchanged more often than this.
inline int most_degenerate_pivots(int points) { return 4 + points / 5; }
/// The last tree is judged by so many rows, and by its share of negative flows times this factor.
inline constexpr int rows_to_judge = 12;
inline constexpr double disorder_of_negative_flow = 6;
/// Above this sum, a fresh start is quicker.
inline double most_disorder(int points) { return 7 / std::sqrt(points); }
/// A start that was not annealed is given up after so many pivots.
inline int most_pivots_from_guess(int points) { return 8 + points / 3; }

// ---- Which assignments are made a table

/// A copy of the largest takes 32 MB.
inline constexpr Threshold<std::int64_t> most_matched_pairs{1 << 22};
/// Up to this size, a table is also the quickest for a line or for a sparse cost. A larger one must
/// have one pair in so many.
inline constexpr Threshold<std::int64_t> most_pairs_of_any_cost{1 << 12};
inline constexpr int sparsest = 32;
/// So is a table of any length with up to so many points on its shorter side, or up to so many if
/// the caller holds it as doubles already.
inline constexpr Threshold<int> thin_table{16};
inline constexpr Threshold<int> thin_stored_table{128};
/// A small gated table is not worth transposing for a few more rows than columns.
inline bool is_nearly_wide(int rows, int cols) {
  return rows <= std::min(cols + cols / 4 + 2, 128);
}

// ---- Bids

/// No bid lowers a price by more than this many times the cost of its pair, so that a stand-in for
/// infinity stays out of the prices.
inline constexpr double widest_bid = 100;
/// Paths will be long if one bid from each row leaves more than this share of them waiting.
inline double crowded_share(bool square) { return square ? 0.36 : 0.55; }
/// After that first round come so many more, with chains of up to this length.
inline constexpr int bidding_rounds = 2;
inline constexpr int longest_chain = 4;
/// Annealing pays if those leave more rows than this, unless that is over `tied_share` of what the
/// first round left.
inline int most_waiting(int rows) { return 4 + rows / (rows <= 512 ? 11 : 16); }
inline constexpr double tied_share = 0.85;
/// The last prices are outdated if more than this share of the rows prefer another column.
inline constexpr double outdated_pairs = 0.55;

// ---- Augmenting paths

/// Up to this many rows, even long paths are faster than the simplex.
inline constexpr Threshold<int> most_crowded_rows{128};
/// Beyond this many, the simplex is as fast as annealing.
inline constexpr int most_annealed_rows = 1100;
/// Reading each row this many times takes about as long as the simplex would.
inline constexpr Threshold<int> most_scans_per_row{40};
/// If the bids leave more than this share of a large table's rows waiting, it gets only a trial,
/// which is shorter where the simplex is quick.
inline constexpr double promising_share = 0.08;
inline int trial_scans_per_row(bool square, int rows) {
  return square && rows > most_annealed_rows ? 5 : 18;
}

// ---- Annealing

/// Fewer points are solved before it would end.
inline constexpr Threshold<int> fewest_annealed_points{20};
/// In units of the median reduced cost.
inline double first_epsilon(int points) { return points <= 128 ? 0.1 : 0.2; }
inline int stages(int points) {
  const auto doublings = static_cast<int>(std::bit_width(static_cast<unsigned>(points - 1)));
  return std::clamp(doublings - (points <= 128 ? 3 : 2), 2, 8);
}
inline int rounds_per_stage(int points) { return points <= 512 ? 3 : 4; }
inline constexpr float momentum = 0.75F;

}  // namespace kantor::detail::dense::tuning
