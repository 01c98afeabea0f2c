#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "kantor/detail/base/numeric.hpp"

namespace kantor::detail::midpoint {

inline constexpr int most_dimensions = 3;
/// Axes beyond the dimension hold zeros.
using Position = std::array<double, most_dimensions>;
using Node = std::array<int, most_dimensions>;

inline double squared_distance(const Position& a, const Position& b) {
  double squares = 0;
  for (std::size_t d = 0; d < most_dimensions; ++d) squares += (a[d] - b[d]) * (a[d] - b[d]);
  return squares;
}

inline Position position_of(const Node& node) {
  return {1.0 * node[0], 1.0 * node[1], 1.0 * node[2]};
}

/// The lattice that a relative error calls for. Summed over the whole numbers z,
///
///   exp(-rate (x - z)^2 - rate (z - y)^2)  =  sqrt(pi / 2 rate) exp(-rate (x - y)^2 / 2) (1 + e),
///
/// where |e| <= 2 exp(-pi^2 / 2 rate) to first order, for every x and y, by Poisson's summation
/// formula. Half of the error goes to that, and half to the terms that are left out.
struct Resolution {
  int dimension = 0;
  double rate = 0;
  /// Terms below exp(-depth) times the largest entry of their row are left out.
  double depth = 0;

  /// A row has this many `partners`.
  static Resolution of(double error, int dimension, int partners) {
    // The terms of one pair that lie below exp(-depth) add up to less than exp(tail - depth).
    constexpr double tail = 3;
    constexpr double pi = std::numbers::pi;
    return {.dimension = dimension,
            .rate = pi * pi / (2 * std::log(4 * dimension / error)),
            .depth = std::log(2 * (partners / error)) + tail};
  }

  /// The log of the factor that turns a sum over the nodes into the kernel's entry.
  [[nodiscard]] double log_volume() const {
    return dimension * std::log(2 * rate / std::numbers::pi) / 2;
  }
  /// How far from their midpoint the terms of a pair matter.
  [[nodiscard]] double reach() const { return std::sqrt(depth / (2 * rate)); }
};

/// Where one cloud's points lie on the lattice.
///
/// Only the product x . y couples two points. So one cloud may be stretched along an axis if the
/// other shrinks as much, and the rest of the cost goes into the points' potentials:
///
///   (x - y)^2 = (a x - y / a)^2 + (1 - a^2) x^2 + (1 - 1 / a^2) y^2.
struct Frame {
  Position centre{};
  Position stretch{1, 1, 1};
  /// Between nodes, in the units of the points.
  double spacing = 1;
  int dimension = 0;

  /// That of the other cloud.
  [[nodiscard]] Frame opposite() const {
    return {centre, {1 / stretch[0], 1 / stretch[1], 1 / stretch[2]}, spacing, dimension};
  }

  [[nodiscard]] Position place(const double* point) const {
    Position position{};
    for (std::size_t d = 0; d < axes(); ++d)
      position[d] = (point[d] - centre[d]) * (stretch[d] / spacing);
    return position;
  }
  /// The inverse of `place`.
  [[nodiscard]] Position point(const Position& position) const {
    Position found{};
    for (std::size_t d = 0; d < axes(); ++d)
      found[d] = centre[d] + position[d] * (spacing / stretch[d]);
    return found;
  }
  /// A point's own part of its squared distances, in squared spacings.
  [[nodiscard]] double remainder(const Position& position) const {
    double squares = 0;
    for (std::size_t d = 0; d < axes(); ++d)
      squares += (1 / (stretch[d] * stretch[d]) - 1) * position[d] * position[d];
    return squares;
  }

 private:
  [[nodiscard]] std::size_t axes() const { return static_cast<std::size_t>(dimension); }
};

}  // namespace kantor::detail::midpoint
