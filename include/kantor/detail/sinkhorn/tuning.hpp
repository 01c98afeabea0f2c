#pragma once

// The settings of Sinkhorn. They were chosen by timing the benchmarks' inputs (bench/README.md).
// Any others would pass or fail the same final check, whose bounds stand beside the code that makes
// it.

#include <cstdint>

#include "kantor/detail/base/threshold.hpp"

namespace kantor::detail::tuning {

// ---- Precision

/// A kernel of up to this many entries is so quick to sweep that floats would gain nothing.
inline constexpr Threshold<std::int64_t> most_entries_in_doubles{1 << 14};

// ---- Epsilon-scaling

/// Each stage has the last one's epsilon over this.
inline constexpr double epsilon_ratio = 4;
/// Costs that differ by up to this many epsilons are easy to solve from nothing.
inline constexpr double easy_spread = 100;
/// The largest error of the marginals that a stage may leave.
inline constexpr double roughest_stage = 1e-2;
/// A cloud has long tails if its costs range over this many times their spread. Its stages and
/// samples are then solved to this error, which shows a single stray point among many.
inline constexpr double long_tail = 10;
inline constexpr double settled_tail = 1e-6;
/// Potentials that misplace this share of the mass are no better than none.
inline constexpr double hopeless_error = 0.5;
/// From this share on, they are no better than epsilon-scaling where the costs call for that:
/// Newton's method would begin far from the optimum, and take up to three times as long.
inline constexpr double doubtful_error = 0.2;

// ---- The multiscale start

/// A problem starts from a sample if both sides have more points than this.
inline constexpr Threshold<int> most_unsampled_points{512};
/// The tolerance of the sample's solve, where passes skip far pairs and where they do not.
inline constexpr double local_sample_tolerance = 0.002;
inline constexpr double sample_tolerance = 0.02;
/// Its most sweeps. Forbidden pairs, which a cloud never has, may leave a sample with no plan.
inline constexpr int cloud_sample_sweeps = 2000;
inline constexpr int sample_sweeps = 200;
/// In epsilons. A wider run of points would leave their potentials about as far off.
inline constexpr double widest_run = 4;
/// Guessed potentials that are more epsilons apart than this show that the sample had to use a huge
/// cost, which the whole problem may avoid.
inline constexpr double widest_guess = 1e5;

// ---- The ascent

/// The rate of convergence is measured over this many steps, to decide on the Newton phase.
inline constexpr int rate_window = 12;
/// If every step has multiplied the error by at most `fast_rate`, the next is expected to do so by
/// the slowest rate times this margin. Where that meets the aim, the final check replaces its
/// sweep.
inline constexpr double fast_rate = 0.125;
inline constexpr double rate_margin = 2;
/// Newton's trust radius, in epsilons: at first, and its growth after a whole step.
inline constexpr double first_radius = 4;
inline constexpr double radius_growth = 4;
/// After a failed step it falls by this factor, with a pause at `small_radius`, and begins again
/// once it is below `least_radius`.
inline constexpr double radius_fall = 100;
inline constexpr double small_radius = 0.5;
inline constexpr double least_radius = 1e-12;
/// The line search divides the step by this, down to the least fraction.
inline constexpr double backtracking = 3;
inline constexpr double least_step_fraction = 1e-3;
/// Conjugate gradients end after so many products, or with this share of the gain left.
inline constexpr int most_conjugate_gradients = 40;
inline constexpr double conjugate_gradient_share = 1e-3;

// ---- Outliers

/// A point is far if a gap of this many epsilons lies between its cost and those of the rest.
inline constexpr double outlier_gap = 30;
/// The far points and their partners are at most this many, and one for so many of a side.
inline constexpr int most_block_points = 48;
inline constexpr Threshold<int> points_per_block_point{32};
inline constexpr int most_partners = 4;
/// The most rounds of line searches on them in one step.
inline constexpr int most_block_rounds = 16;
/// After they have moved by this many epsilons, earlier steps say nothing about the next.
inline constexpr double outlier_jump = 2;

// ---- Aiming lower when a check of the value fails

/// The aim is divided by this times the excess, within these bounds.
inline constexpr double lowering_per_excess = 4;
inline constexpr double least_lowering = 8;
inline constexpr double most_lowering = 1e3;

}  // namespace kantor::detail::tuning
