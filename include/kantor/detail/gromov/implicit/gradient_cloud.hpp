#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "kantor/detail/cost/intrinsic_dimension.hpp"
#include "kantor/detail/gromov/implicit/embedding.hpp"

namespace kantor::detail {

/// Writes a cost of low rank, s[i] + t[j] + L[i] . R[j], as the squared distances between two
/// clouds, so that the back ends can use their trees and their coarse levels.
///
/// Of the many ways to split L R', this takes the one that gives both clouds the same mean and
/// covariance. They then have the fewest dimensions, and the plan moves each point least.
class GradientCloud {
 public:
  /// The sources' or the targets' half of the cost.
  struct Half {
    const ThinMatrix& factor;
    Array<double> terms;
    const MarginalConstraint& constraint;
  };

  GradientCloud(Half source, Half target) : source_(std::move(source)), target_(std::move(target)) {
    // With L = 1 l' + A and R = 1 r' + B, L R' = A B' + (L r) 1' + 1 (B l)'.
    for (int i = 0; i < source_.size(); ++i)
      source_.terms[i] += dot(source_.factor.row(i), target_.mean.data(), rank());
    for (int j = 0; j < target_.size(); ++j)
      target_.terms[j] += target_.unit * dot(target_.points.row(j), source_.mean.data(), rank());
    balance();
  }

  /// `weight` times the cost, plus `feature_weight` times the squared distances of `features` if
  /// there are any. Where a side's marginal is exact, its terms change no plan and are left out.
  [[nodiscard]] std::shared_ptr<const CostRows> rows(double weight, const CloudRows* features,
                                                     double feature_weight) const {
    const int own = source_.points.cols();
    const int shared = own + (features != nullptr ? features->dimension() : 0);
    const int columns = shared + (source_.has_terms() ? 1 : 0) + (target_.has_terms() ? 1 : 0);
    Geometry geometry{.dimension = std::max(columns, 1)};
    if (features != nullptr) {
      geometry.offset = feature_weight * features->geometry().offset;
      feature_weight *= features->geometry().scale;
    }
    // A term for each point is a coordinate that the other cloud does not use.
    const auto write = [&](const Cloud& cloud, auto feature, int term_column) {
      const double least = cloud.least_term();
      geometry.offset += weight * least;
      PointTable table(cloud.size(), geometry.dimension);
      for (int i = 0; i < cloud.size(); ++i) {
        double* const point = table.row(i);
        for (int d = 0; d < own; ++d) point[d] = std::sqrt(weight) * cloud.points(i, d);
        for (int d = own; d < shared; ++d)
          point[d] = std::sqrt(feature_weight) * (features->*feature)(i, d - own);
        if (cloud.has_terms()) point[term_column] = std::sqrt(weight * (cloud.terms[i] - least));
        if (!(dot(point, point, geometry.dimension) < far_away)) reject_overflow();
      }
      return table;
    };
    PointTable x = write(source_, &CloudRows::source, shared);
    const PointTable y = write(target_, &CloudRows::target, columns - 1);
    geometry.surface = surface_of(x.rows() > y.rows() ? x : y);
    return std::make_shared<const CloudRows>(std::move(x), y, geometry);
  }

 private:
  struct Cloud : Half {
    Array<double> mean;
    double unit = 1;
    /// The centred factor in the `unit`, and in the end the cloud's points.
    ThinMatrix points;
    /// The R of those points, and the root of the factor's mean square in the `unit`.
    ThinMatrix triangle;
    double magnitude = 0;

    explicit Cloud(Half half) : Half(std::move(half)) {
      const Array<double> shares = shares_of_carriers(constraint);
      mean = factor.weighted_sum(shares);
      unit = std::max(factor.largest(), nearly_zero);
      if (!(unit < infinity)) reject_overflow();
      points = factor.centred(mean, unit);
      triangle = triangular_factor(points, shares);
      for (int d = 0; d < mean.size(); ++d) {
        magnitude += dot(triangle.row(d), triangle.row(d), mean.size());
        magnitude += (mean[d] / unit) * (mean[d] / unit);
      }
      magnitude = std::sqrt(magnitude);
    }

    [[nodiscard]] int size() const { return factor.rows(); }
    [[nodiscard]] bool has_terms() const { return !constraint.exact(); }
    [[nodiscard]] double least_term() const {
      return has_terms() ? *std::min_element(terms.begin(), terms.end()) : 0;
    }

    /// -2 x . y is |x - y|^2 less the squared norms.
    void turn(const ThinMatrix& change) {
      points = points * change;
      for (int i = 0; i < size(); ++i) terms[i] -= dot(points.row(i), points.row(i), points.cols());
    }
  };

  /// An embedded mesh or solid has many coordinates, and yet a tree can search it.
  static int surface_of(const PointTable& points) {
    constexpr int most_dimensions = 4;
    const auto columns = static_cast<int>(points.cols());
    if (columns <= ClusterBounds::most_dimensions || columns > ClusterBounds::most_coordinates)
      return 0;
    const double dimension = std::round(intrinsic_dimension(
        static_cast<int>(points.rows()), columns, [&](int i, int d) { return points.row(i)[d]; }));
    return dimension <= most_dimensions ? std::max(static_cast<int>(dimension), 1) : 0;
  }

  [[nodiscard]] int rank() const { return source_.factor.cols(); }

  /// With A = Q R, B = Q~ R~ and R R~' = U S W', A B' is -2 x . y for
  ///
  ///   x = A R~' W / sqrt(2 S),  y = -B R' U / sqrt(2 S).
  ///
  /// The singular triples are the eigenpairs with positive values of [0, K; K', 0].
  void balance() {
    const int r = rank();
    const ThinMatrix core = source_.triangle * target_.triangle.transposed();
    const Eigenpairs pairs(ThinMatrix(2 * r, 2 * r, [&](int a, int b) {
      return (a < r) == (b < r) ? 0 : core(std::min(a, b), std::max(a, b) - r);
    }));
    Array<int> kept;
    for (int k = 0; k < 2 * r; ++k) {
      if (pairs.values[k] > sum_rounding * source_.magnitude * target_.magnitude) kept.push_back(k);
    }
    const double unit = std::sqrt(source_.unit) * std::sqrt(target_.unit);
    // Each half of an eigenvector has the norm 1 / sqrt(2).
    const auto singular = [&](int first, double sign) {
      return ThinMatrix(r, static_cast<int>(kept.size()), [&](int d, int k) {
        return sign * unit * pairs.vectors(first + d, kept[k]) / std::sqrt(pairs.values[kept[k]]);
      });
    };
    source_.turn(target_.triangle.transposed() * singular(r, 1));
    target_.turn(source_.triangle.transposed() * singular(0, -1));
  }

  Cloud source_, target_;
};

}  // namespace kantor::detail
