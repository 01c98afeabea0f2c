#pragma once

// The settings of the method for few points and many. They were chosen by timing clouds and
// matrices under every rule, and any others would give the same optimum.

#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::few::tuning {

// ---- The shapes that it takes

inline constexpr Threshold<int> fewest_of_few{2};
inline constexpr Threshold<int> fewest_of_many{1000};
inline constexpr Threshold<int> many_for_each_few{16};
/// The steps take time as the square of the few, which may be this many times the many. Balanced is
/// the rule under which the simplex suffers least.
inline constexpr Threshold<int> few_pairs_for_each_many{8};
inline constexpr Threshold<int> few_pairs_for_each_many_if_balanced{3};
/// Every member is priced against all of the few, so a sparse cost needs one pair in this many.
inline constexpr int sparsest = 20;
/// Distances in up to this many dimensions are quicker to compute in each pass than to store.
inline constexpr int most_computed_dimensions = 16;

// ---- Samples

/// Each sample has about one member for this many of the next larger one.
inline constexpr double thinning = 6;
/// A sample is not thinned if it has no more than this many members for each of the few.
inline constexpr Threshold<int> smallest_sample{6};
/// A sample is solved to within this share of its own sampling error.
inline constexpr double sample_tolerance = 0.5;
/// A sample that cannot move this many times its sampling error shows that the whole cannot either.
inline constexpr double hopeless_errors = 5;

// ---- Rounds

/// The first round lists this many options for each member that the last sample misplaced.
inline constexpr double options_per_error = 9;
/// The margins for that are estimated from about this many options.
inline constexpr double probed_options = 128;
/// In one round a potential may move by this many times its margin.
inline constexpr double trusted_margins = 3;
/// The least growth of the margins from one round to the next.
inline constexpr double margin_growth = 1.25;
/// At first an item keeps at most this many options, plus twice the number expected.
inline constexpr Threshold<int> spare_options{6};
/// That number grows with each round, unless the options could then be more than this in all.
inline constexpr std::int64_t most_options = 1 << 22;
inline constexpr int most_rounds = 20;
/// A round that takes this many steps for each node is given up. Most take fewer than 10.
inline constexpr int most_steps_per_node = 200;

}  // namespace kantor::detail::few::tuning
