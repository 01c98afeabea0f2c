#pragma once

// Weighted points, as callers give them and as the distances read them.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "kantor/costs.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/eigen/checks.hpp"
#include "kantor/detail/eigen/weights.hpp"
#include "kantor/distance_types.hpp"

namespace kantor::detail {

/// A checked copy of a caller's cloud.
struct Cloud {
  RowMajorMatrix points;
  Weights weights;

  [[nodiscard]] int size() const { return static_cast<int>(points.rows()); }
  [[nodiscard]] int dimension() const { return static_cast<int>(points.cols()); }
};

template <class Points, class Vector>
Cloud read_cloud(const std::string& points_name, const Eigen::DenseBase<Points>& points,
                 const std::string& weights_name, const Eigen::DenseBase<Vector>& weights) {
  Cloud cloud{RowMajorMatrix(points.rows(), points.cols()), Weights(weights_name, weights)};
  prefer_huge_pages(cloud.points.data(), static_cast<std::size_t>(points.size()) * sizeof(double));
  heartbeat();
  if (points.cols() == 1) {
    // Row by row, a single column would be copied one number at a time.
    Eigen::Map<Eigen::MatrixXd>(cloud.points.data(), points.rows(), 1) =
        points.derived().template cast<double>().matrix();
  } else {
    cloud.points = points.derived().template cast<double>().matrix();
  }
  if (points.rows() != weights.size()) {
    reject(points_name, " is ", points.rows(), " x ", points.cols(), ", but ", weights_name,
           " has ", weights.size(), " weights (a row is a point)",
           points.cols() == weights.size() ? transpose_points : "");
  }
  check_finite(points_name.c_str(), cloud.points);
  heartbeat();
  return cloud;
}

inline void check_same_dimension(const std::string& first_name, Eigen::Index first,
                                 const std::string& second_name, Eigen::Index second) {
  if (first == second) return;
  reject(first_name, " has ", first, " columns and ", second_name, " has ", second,
         ", but points need the same dimension (a row is a point)");
}

struct CloudPair {
  Cloud x, y;
  /// Euclidean or Manhattan. Only W_p has the choice.
  Metric metric = Metric::euclidean;
};

/// With equal totals, b is rescaled to that of a.
template <class X, class Y, class A, class B>
CloudPair read_clouds(const X& x, const Y& y, const A& a, const B& b,
                      Totals totals = Totals::equal) {
  CloudPair clouds{read_cloud("x", x, "a", a), read_cloud("y", y, "b", b)};
  check_same_dimension("x", x.cols(), "y", y.cols());
  if (totals == Totals::equal) clouds.y.weights.match(clouds.x.weights);
  return clouds;
}

template <class Real>
std::vector<Cloud> read_measures(const std::vector<Measure<Real>>& measures,
                                 Totals totals = Totals::equal) {
  std::vector<Cloud> clouds;
  for (const Measure<Real>& measure : measures) {
    const std::string name = "measures[" + std::to_string(clouds.size()) + "].";
    clouds.push_back(read_cloud(name + "points", measure.points, name + "weights",
                                or_uniform(measure.weights, measure.points.rows())));
    check_same_dimension("measures[0].points", clouds[0].dimension(), name + "points",
                         measure.points.cols());
    if (totals == Totals::equal) clouds.back().weights.match(clouds[0].weights);
  }
  return clouds;
}

/// The least and the greatest of each coordinate.
struct BoundingBox {
  Array<double> low, high;

  BoundingBox() = default;
  explicit BoundingBox(const CloudPair& clouds) {
    include(clouds.x);
    include(clouds.y);
  }

  void include(const Cloud& cloud) {
    if (low.empty()) {
      low.assign(cloud.dimension(), infinity);
      high.assign(cloud.dimension(), -infinity);
    }
    each_index(cloud.size(), [&](int i) {
      for (std::ptrdiff_t d = 0; d < low.size(); ++d) {
        low[d] = std::min(low[d], cloud.points(i, d));
        high[d] = std::max(high[d], cloud.points(i, d));
      }
    });
  }

  [[nodiscard]] double squared_diagonal() const {
    double sum = 0;
    for (std::ptrdiff_t d = 0; d < low.size(); ++d) sum += (high[d] - low[d]) * (high[d] - low[d]);
    return sum;
  }
};

/// Moves the origin to the nearest point of the clouds' bounding box, so that sums over the points
/// lose no digits to a far origin. Returns the largest coordinate that is left.
inline double centre(CloudPair& clouds) {
  const BoundingBox box(clouds);
  Array<double> origin;
  double reach = 0;
  for (std::ptrdiff_t d = 0; d < box.low.size(); ++d) {
    origin.push_back(std::min(std::max(0.0, box.low[d]), box.high[d]));
    reach = std::max({reach, box.high[d] - origin[d], origin[d] - box.low[d]});
  }
  for (Cloud* cloud : {&clouds.x, &clouds.y}) {
    each_index(cloud->size(), [&](int i) {
      for (std::ptrdiff_t d = 0; d < origin.size(); ++d) cloud->points(i, d) -= origin[d];
    });
  }
  return reach;
}

inline double largest_coordinate(const Cloud& cloud) {
  const double* const coordinates = cloud.points.data();
  double largest = 0;
  for (Eigen::Index k = 0; k < cloud.points.size(); ++k)
    largest = std::max(largest, std::abs(coordinates[k]));
  return largest;
}

inline void divide_coordinates(Cloud& cloud, double unit) {
  if (unit == 1) return;
  double* const coordinates = cloud.points.data();
  for (Eigen::Index k = 0; k < cloud.points.size(); ++k) coordinates[k] /= unit;
}

/// A power of two, usually 1, in units of which coordinates up to `reach` can be squared.
inline double safe_unit(double reach) {
  constexpr int lowest = -100;
  constexpr int highest = 300;
  const int exponent = reach > 0 ? std::ilogb(reach) : 0;
  return std::ldexp(1.0, exponent - std::clamp(exponent, lowest, highest));
}

/// Centres the clouds and divides them by their `safe_unit`, which it returns.
inline double normalise(CloudPair& clouds) {
  const double unit = safe_unit(centre(clouds));
  divide_coordinates(clouds.x, unit);
  divide_coordinates(clouds.y, unit);
  return unit;
}

template <class Real = double>
Gradients<Real> zero_gradients(int n, int m, int dimension) {
  Gradients<Real> zeros;
  zeros.x.setZero(n, dimension);
  zeros.y.setZero(m, dimension);
  zeros.a.setZero(n);
  zeros.b.setZero(m);
  return zeros;
}

template <class Real = double>
Gradients<Real> zero_gradients(const CloudPair& clouds) {
  return zero_gradients<Real>(clouds.x.size(), clouds.y.size(), clouds.x.dimension());
}

/// Returns `find(clouds)` or, if a stop cuts that short, a distance of 0.
template <class Real, class Find>
Distance<Real> unless_stopped(CloudPair clouds, const Find& find) {
  const auto zeros = [n = clouds.x.size(), m = clouds.y.size(), dimension = clouds.x.dimension()] {
    return zero_gradients<double>(n, m, dimension);
  };
  Distance<Real> distance;
  if (completes([&] { distance = find(std::move(clouds)); })) return distance;
  return Distance<Real>(Status::stopped, 0, zeros);
}

/// Under equal totals a constant can be moved from one weight gradient to the other. This makes a .
/// gradient_a = b . gradient_b, so that exchanging the clouds exchanges the gradients.
template <class Real>
void share_constant(const Weights& a, const Weights& b, Gradients<Real>& gradients) {
  const double total = a.total();
  if (total == 0) return;
  const double difference = a.vector().dot(gradients.a) - b.vector().dot(gradients.b);
  gradients.a.array() -= difference / (2 * total);
  gradients.b.array() += difference / (2 * total);
}

}  // namespace kantor::detail
