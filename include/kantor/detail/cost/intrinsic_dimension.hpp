#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"

namespace kantor::detail {

/// In how many directions a cloud extends around a typical point: 1 for a curve and 2 for a
/// surface.
///
/// It is the maximum-likelihood estimate from the distances of a few points to their nearest
/// neighbours (Levina and Bickel, NIPS 2004). `coordinate(i, d)` reads a point.
template <class Coordinate>
double intrinsic_dimension(int size, int dimension, const Coordinate& coordinate) {
  constexpr int probes = 8;
  constexpr int neighbours = 32;
  // A subset has the same dimension.
  constexpr int most_points = 1 << 13;
  const int stride = 1 + size / most_points;
  Array<double> squares;
  Random random;
  Pace pace;
  double logarithms = 0;
  int terms = 0;
  for (int probe = 0; probe < probes; ++probe) {
    const int centre = random.below(size);
    squares.clear();
    for (int i = 0; i < size; i += stride) {
      pace.add(dimension);
      double sum = 0;
      for (int d = 0; d < dimension; ++d) {
        const double step = coordinate(i, d) - coordinate(centre, d);
        sum += step * step;
      }
      if (sum > 0) squares.push_back(sum);
    }
    if (squares.size() <= neighbours) return dimension;
    std::nth_element(squares.begin(), squares.begin() + neighbours, squares.end());
    for (int k = 0; k < neighbours; ++k, ++terms)
      logarithms += std::log(squares[neighbours] / squares[k]) / 2;
  }
  return std::min(terms / logarithms, 1.0 * dimension);
}

/// The lesser of the two clouds', which decides how far apart the ends of a plan's tree are.
inline double intrinsic_dimension(const CloudRows& cloud) {
  return std::min(intrinsic_dimension(cloud.rows(), cloud.dimension(),
                                      [&](int i, int d) { return cloud.source(i, d); }),
                  intrinsic_dimension(cloud.cols(), cloud.dimension(),
                                      [&](int j, int d) { return cloud.target(j, d); }));
}

}  // namespace kantor::detail
