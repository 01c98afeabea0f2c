#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "kantor/core/error.hpp"
#include "kantor/core/numeric.hpp"

namespace kantor {

/// n equal weights that sum to 1.
template <class Scalar = double>
[[nodiscard]] Eigen::Matrix<Scalar, Eigen::Dynamic, 1> uniform(Eigen::Index n) {
  if (n < 0) detail::reject("uniform: n is ", n, ", but must not be negative");
  const auto weight = static_cast<Scalar>(1 / static_cast<double>(std::max<Eigen::Index>(n, 1)));
  return Eigen::Matrix<Scalar, Eigen::Dynamic, 1>::Constant(n, weight);
}

namespace detail {

/// Nodes are numbered in 32 bits; pairs are counted in 64.
inline constexpr Eigen::Index max_points = 1'000'000'000;

/// The relative rounding error of values that were held as `Scalar`.
template <class Scalar>
inline constexpr double rounding_of =
    std::is_same_v<Scalar, float> ? double{std::numeric_limits<float>::epsilon()} : machine_epsilon;

/// Copies a row or a column of any scalar type.
template <class Vector>
void read_vector(const char* name, const Eigen::DenseBase<Vector>& vector, Array<double>& values) {
  if (vector.rows() != 1 && vector.cols() != 1 && vector.size() != 0) {
    reject(name, " is ", vector.rows(), " x ", vector.cols(), ", but must be a vector");
  }
  if (vector.size() > max_points) {
    reject(name, " has ", vector.size(), " entries, but the limit is ", max_points);
  }
  values.resize(vector.size());
  Eigen::Map<Eigen::MatrixXd>(values.data(), vector.rows(), vector.cols()) =
      vector.derived().template cast<double>().matrix();
}

/// Checks the weights and returns their total.
inline double checked_total(const char* name, const Array<double>& weights) {
  for (Eigen::Index i = 0; i < weights.size(); ++i) {
    if (!(weights[i] >= 0 && weights[i] < infinity)) {
      reject(name, "[", i, "] is ", weights[i], ", but a weight must be finite and not negative");
    }
  }
  const double total = sum_of(weights);
  if (!std::isfinite(total)) reject("the total of ", name, " overflows");
  return total;
}

}  // namespace detail
}  // namespace kantor
