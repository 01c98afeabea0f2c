#pragma once

// Polynomials in up to three variables, at many points at once.

#include <array>
#include <span>

namespace kantor::detail {

/// A *strip* is this many consecutive terms along the first axis.
inline constexpr int strip_width = 8;
/// The most points of one call, and the most terms along an axis.
inline constexpr int power_batch = 32;
inline constexpr int widest_patch = 64;
/// `raise_to_planes` takes a multiple of this many directions.
inline constexpr int direction_batch = 16;

/// Strips that follow one another along the second axis, whose index is the *line*. That of the
/// third is the *slab*.
struct StripRun {
  int strip = 0;
  int slab = 0;
  int line = 0;
  int lines = 0;
};

/// Some of the terms t0^a t1^b t2^c of a box of exponents, which count from the middle strip, line
/// and slab. Numbers that belong to the terms are stored in the order of the runs.
struct PowerPatch {
  /// In strips, lines and slabs.
  std::array<int, 3> extents{};
  std::span<const StripRun> runs;
  /// At most `power_batch`. All arrays over the points are used up to a multiple of `strip_width`.
  int points = 0;
  /// t0, t1 and t2.
  std::array<const double*, 3> variables{};
};

/// The planes level + slope . direction.
struct Planes {
  int count = 0;
  const double* levels = nullptr;
  std::array<const double*, 3> slopes{};
};

/// For Sinkhorn on clouds in few dimensions.
struct PowerKernels {
  /// values[i] = the sum of the coefficients times the terms at point i.
  void (*evaluate_powers)(const PowerPatch& patch, const double* coefficients, double* values);
  /// Adds to each moment the sum of its term at the points, times their weights.
  void (*accumulate_powers)(const PowerPatch& patch, const double* weights, double* moments);
  /// peaks[k] = the highest plane in direction k. `directions` has n numbers for each axis in turn.
  void (*raise_to_planes)(const Planes& planes, const double* directions, int n, double* peaks);
};

}  // namespace kantor::detail
