#pragma once

// The settings of Gromov problems without matrices. They were chosen on the benchmarks' large
// Gromov inputs (bench/README.md).

#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::tuning {

/// Up to this many points a side, the structures are stored, for the sake of the dense search.
inline constexpr Threshold<int> most_stored_points{1200};
/// A structure is factorised exactly if it has no more points, or its squared distances no more
/// coordinates.
inline constexpr Threshold<int> most_exact_axes{256};

/// Two sparse structures are made dense if more than this share of their entries is there.
inline constexpr Threshold<double> most_filled{0.1};
/// From this size on, most steps of the simplex see only a shortlist of the pairs.
inline constexpr Threshold<std::int64_t> fewest_pairs_to_shortlist{1 << 21};

// ---- Embeddings

inline constexpr Threshold<int> landmarks{384};
/// An axis is kept if its eigenvalue is this share of the first, and it is among the most.
inline constexpr double least_eigenvalue = 2e-3;
inline constexpr int most_axes = 46;
/// About the nanoseconds that the true structure cost may take, before a sample stands in for it.
inline constexpr Threshold<double> work_of_measuring{6e9};

// ---- The search from coarse to fine

/// The points a side of the coarsest level, and how many times as many each next one has.
inline constexpr Threshold<int> coarsest_level{512};
inline constexpr int finer_by = 4;
/// The steps of each descent on a coarse level, and its tolerance.
inline constexpr int coarse_steps = 30;
inline constexpr double coarse_tolerance = 1e-4;

}  // namespace kantor::detail::tuning
