#pragma once

// The settings of the simplex. They were chosen by timing the benchmarks' inputs (bench/README.md),
// and any others would give the same optimum. Bounds on rounding stand beside the code that needs
// them.

#include <cstdint>

#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/pricing/tuning.hpp"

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
/// The last plan is not resumed if a sample of its entries shows more profitable swaps than this.
inline constexpr int most_profitable_swaps = 5;

inline const int V = env("V", 0), cell_pairs = env("CP", 5), cell_pairs_per_partner = env("CPP", 2),
                 renewing_sweeps = env("RS", 2), inherit_all = env("IA", 0);
inline const double most_listed = env("ML", 6), tie_share = env("TS", 1e-12),
                    widest_quartiles = env("WQ", 100), soft = env("SOFT", 2000),
                    cuts = env("CUTS", 2), settled_pivots = env("SP", 300),
                    slowest_fall = env("SF", .8), first_f = env("FF", .7),
                    first_max = env("FM", .7), leave = env("LV", 0), thorough_from = env("TF", 1),
                    priced_sweep = env("PS", 2), first_share = env("FS", 1),
                    old_share = env("OS", .3), top_enough = env("TE", .01),
                    hot_share = env("TH", .15), hot_enough = env("HE", .3),
                    cell_keep = env("CK", 0), first_cell = env("K0", 128),
                    last_cells = env("LC", 2), cell_growth = env("KG", 5),
                    sweep_violated = env("SV", .2), cell_violated = env("CV", .3),
                    coarse_violated = env("CO", .02), level_growth = env("LG", 3);
// ---- Pivots

/// Potentials are computed afresh after this many pivots under KL or L2, and otherwise after this
/// many plus the number of nodes.
inline constexpr int pivots_between_refreshes = 256;
/// In steps that each move one potential: what a pivot spends on each node of its cycle, what a
/// whole pivot takes on a dynamic tree, and what each node adds to making one and undoing it.
inline constexpr int steps_per_cycle_node = 4;
inline const Threshold<int> steps_per_dynamic_pivot{(int)env("DP", 1000)};
inline const Threshold<std::int64_t> steps_to_convert_node{(int)env("DC", 32)};
/// A chunk of an Euler tour has room for this times the root of the number of nodes.
inline const double chunk_factor = getenv("CF") ? atof(getenv("CF")) : 0.7;

// ---- Big-M. Its *reach* is the upper quartile of the candidates' reduced costs at the start.

/// The first rise of M is the reach over this, with shortlists and without.
inline constexpr double first_rise_divisor_with_shortlists = 32;
inline constexpr double first_rise_divisor = 4;
inline constexpr double rise_growth = 4;
/// After a rise of so many reaches, the potentials are brought back near 0.
inline constexpr double rise_to_level = 16;
/// After a rise of so many reaches, the shortlists are stale.
inline constexpr double rise_to_read_cost = 256;

}  // namespace kantor::detail::tuning
