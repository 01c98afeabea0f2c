#pragma once

// How a structure gets a low rank: exactly, or by leaving out its smallest eigenvalues. In each
// function, `shares` are the points' weights, with a sum of 1.

#include <algorithm>
#include <cmath>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/gromov/implicit/operators.hpp"
#include "kantor/detail/gromov/implicit/tuning.hpp"
#include "kantor/detail/simd/float_matrix.hpp"

namespace kantor::detail {

/// Equal shares if no point has weight.
inline Array<double> shares_of(const MarginalConstraint& side) {
  Array<double> shares = side.weights;
  for (double& share : shares) share = side.total > 0 ? share / side.total : 1.0 / side.size();
  return shares;
}

/// The same with a part for every point that may carry mass.
inline Array<double> shares_of_carriers(const MarginalConstraint& side) {
  Array<double> shares = shares_of(side);
  if (!side.creates_mass()) return shares;
  for (double& share : shares) share = (share + 1.0 / side.size()) / 2;
  return shares;
}

/// The squared distances over `unit`, exactly: |x|^2 + |y|^2 - 2 x . y in the principal axes.
inline LowRankStructure factorise_squares(const PointTable& points, double unit,
                                          const Array<double>& shares) {
  const auto n = static_cast<int>(points.rows());
  const auto dimension = static_cast<int>(points.cols());
  ThinMatrix x(n, dimension, [&](int i, int d) { return points.row(i)[d]; });
  x = x.centred(x.weighted_sum(shares));
  const double reach = std::max(x.largest(), nearly_zero);
  x.blend(0, 1 / reach, x);
  const Eigenpairs covariance(moments_of(x, &shares, x));
  const double variance = std::max(sum_of(covariance.values), machine_epsilon);
  x = x * covariance.vectors;
  x.blend(0, std::sqrt(2 / variance), x);
  Array<double> signs;
  signs.assign(dimension, -1);
  const auto entry = [&](int i, int d) {
    if (d >= LowRankStructure::first_axis) return x(i, d - LowRankStructure::first_axis);
    return d == 0 ? 1 : scaling_kernels().dot(x.row(i), x.row(i), dimension) / 2;
  };
  return {{n, LowRankStructure::first_axis + dimension, entry},
          signs,
          reach * (reach / unit) * variance};
}

/// Which of a structure's axes are kept.
struct Truncation {
  double least_eigenvalue = tuning::least_eigenvalue;
  int most_axes = tuning::most_axes;
};

/// `unit` V K V' in its principal axes, which are those of classical multidimensional scaling. The
/// means of its rows are kept whatever is truncated.
inline LowRankStructure principal_form(const ThinMatrix& factor, const ThinMatrix& core,
                                       double unit, const Array<double>& shares, Truncation keep) {
  // With V = 1 m' + W and W = Q R, the part that is left by centring is Q (R K R') Q'.
  const Array<double> mean = factor.weighted_sum(shares);
  const ThinMatrix centred = factor.centred(mean);
  const ThinMatrix triangle = triangular_factor(centred, shares);
  const ThinMatrix half = core * triangle.transposed();
  const Eigenpairs spectrum(triangle * half);
  const int axes = std::min(spectrum.count_above(keep.least_eigenvalue), keep.most_axes);
  const ThinMatrix directions = half * spectrum.vectors;
  const auto pull = [&](int d) {
    return scaling_kernels().dot(core.row(d), mean.data(), core.cols());
  };
  const ThinMatrix change(core.cols(), LowRankStructure::first_axis + axes, [&](int d, int column) {
    const int axis = column - LowRankStructure::first_axis;
    if (axis < 0) return column == 0 ? 0 : pull(d);
    return directions(d, axis) / std::sqrt(std::abs(spectrum.values[axis]));
  });
  double level = 0;
  for (int d = 0; d < core.cols(); ++d) level += mean[d] * pull(d);
  ThinMatrix turned = centred * change;
  for (int i = 0; i < turned.rows(); ++i) {
    turned(i, 0) = 1;
    turned(i, 1) += level / 2;
  }
  Array<double> signs;
  for (int axis = 0; axis < axes; ++axis) signs.push_back(spectrum.values[axis] > 0 ? 1 : -1);
  return {std::move(turned), signs, unit};
}

/// A small symmetric structure, exactly.
inline LowRankStructure factorise_whole(const CostRows& lines) {
  const int n = lines.rows();
  ThinMatrix entries(n, n);
  Array<double> buffer;
  for (int i = 0; i < n; ++i) std::copy_n(line_of(lines, i, buffer), n, entries.row(i));
  const double unit = std::max(entries.largest(), nearly_zero);
  entries.blend(0, 1 / unit, entries);
  Array<double> shares;
  shares.assign(n, 1.0 / n);
  return principal_form({n, n, [](int i, int k) { return i == k ? 1 : 0; }}, entries, unit, shares,
                        {.least_eigenvalue = sum_rounding, .most_axes = n});
}

/// A few points that are spread over a metric space, with their distances to all others.
struct Landmarks {
  Array<int> points;
  /// The share of the weight that is nearest to each.
  Array<double> cells;
  /// A row for each, in the `unit`.
  FloatMatrix distances;
  double unit = 1;

  /// Each is drawn by its weight times its squared distance from those before (k-means++; Arthur
  /// and Vassilvitskii, 2007).
  Landmarks(const CostRows& lines, const Array<double>& shares) {
    const int n = lines.rows();
    distances.clear(std::min(n, tuning::landmarks()), n);
    Array<double> odds = shares;
    Array<double> buffer;
    Array<float> least;
    Array<int> nearest;
    least.assign(n, std::numeric_limits<float>::infinity());
    nearest.resize(n);
    Random random;
    for (int k = 0; k < distances.rows() && sum_of(odds) > 0; ++k) {
      points.push_back(draw_by_weight(odds, random.unit()));
      const double* line = line_of(lines, points[k], buffer);
      if (k == 0) unit = std::max(*std::max_element(line, line + n), nearly_zero);
      for (int i = 0; i < n; ++i) {
        const float distance = distances.row(k)[i] = static_cast<float>(line[i] / unit);
        if (distance >= least[i]) continue;
        least[i] = distance;
        nearest[i] = k;
        odds[i] = shares[i] * distance * distance;
      }
    }
    cells.resize(points.size());
    for (int i = 0; i < n; ++i) cells[nearest[i]] += shares[i];
  }
};

/// Nystrom's method (Williams and Seeger, 2001): the leading eigenvectors between the landmarks,
/// extended to all points. It takes twice the axes that may be kept, so that the true weights and
/// not the landmarks decide which those are.
inline LowRankStructure embed(const CostRows& lines, const Array<double>& shares) {
  // The distances are `float`, and an eigenvector is divided by its eigenvalue.
  constexpr double least_reliable = 1e-5;
  const Landmarks marks(lines, shares);
  const auto count = static_cast<int>(marks.points.size());
  const Eigenpairs spectrum(ThinMatrix(count, count, [&](int a, int b) {
    return std::sqrt(marks.cells[a] * marks.cells[b]) * marks.distances.row(a)[marks.points[b]];
  }));
  const int rank = std::min(spectrum.count_above(least_reliable), 2 * tuning::most_axes);
  FloatMatrix extension;
  extension.clear(rank, marks.distances.rows());
  for (int d = 0; d < rank; ++d) {
    for (int a = 0; a < count; ++a) {
      extension.row(d)[a] = static_cast<float>(std::sqrt(marks.cells[a]) * spectrum.vectors(a, d) /
                                               spectrum.values[d]);
    }
  }
  FloatMatrix extended;
  multiply(extension, marks.distances, extended, 1);
  return principal_form({lines.rows(), rank, [&](int i, int d) { return extended.row(d)[i]; }},
                        {rank, rank, [&](int d, int e) { return d == e ? spectrum.values[d] : 0; }},
                        marks.unit, shares, {});
}

/// The symmetric part of a stored structure, roughly, by subspace iteration from random vectors
/// (Halko, Martinsson and Tropp, 2011).
inline LowRankStructure sketch(const StoredStructure& structure, const Array<double>& shares) {
  constexpr int rounds = 4;
  constexpr int most_rank = 32;
  constexpr double independent = 1e-12;
  double unit = 1;
  const auto apply = [&](const ThinMatrix& in) {
    ThinMatrix out = structure.times(0, in);
    if (!structure.symmetric()) out.blend(0.5, 0.5, structure.times(1, in));
    unit = std::max(out.largest(), nearly_zero);
    out.blend(0, 1 / unit, out);
    return out;
  };
  Random random;
  ThinMatrix basis(structure.size(), std::min(structure.size(), most_rank),
                   [&](int /*i*/, int /*d*/) { return random.unit() - 0.5; });
  for (int round = 0; round < rounds; ++round) {
    const ThinMatrix image = apply(basis);
    const Eigenpairs gram(moments_of(image, nullptr, image));
    basis = image * ThinMatrix(image.cols(), gram.count_above(independent), [&](int d, int e) {
              return gram.vectors(d, e) / std::sqrt(std::abs(gram.values[e]));
            });
  }
  const ThinMatrix core = moments_of(basis, nullptr, apply(basis));
  return principal_form(basis, core, unit, shares, {});
}

}  // namespace kantor::detail
