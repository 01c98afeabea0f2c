#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "kantor/core/alignment.hpp"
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

/// Ends the message for points whose shape suggests that they were given as columns.
inline constexpr const char* transpose_points =
    ": if your points are the columns of a matrix, pass its transpose()";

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
  values.reserve(vector.size());
  prefer_huge_pages(values.data(), static_cast<std::size_t>(vector.size()) * sizeof(double));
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

/// Whether two totals are equal but for rounding. A float total that was used to normalise is off
/// by up to a rounding error for each term, and `allowance` is the sum of those.
inline bool totals_agree(double a, double b, double allowance) {
  return std::abs(a - b) <= std::min(1e-6 + allowance, 0.01) * std::max(a, b);
}

/// A checked copy of a caller's weights.
class Weights {
 public:
  template <class Vector>
  Weights(std::string name, const Eigen::DenseBase<Vector>& weights)
      : name_(std::move(name)), rounding_(rounding_of<typename Vector::Scalar>) {
    read_vector(name_.c_str(), weights, values_);
    total_ = checked_total(name_.c_str(), values_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] const Array<double>& values() const { return values_; }
  [[nodiscard]] Eigen::Map<const Eigen::VectorXd> vector() const {
    return {values_.data(), size()};
  }

  /// Makes the total that of `other`, from which only rounding may part it.
  void match(const Weights& other) {
    const double terms = static_cast<double>(size()) + other.size();
    if (!totals_agree(total_, other.total_, terms * std::max(rounding_, other.rounding_))) {
      reject(other.name_, " sums to ", other.total_, " and ", name_, " to ", total_,
             ", but their totals must be equal: normalise them");
    }
    rescale(other.total_);
  }

  /// The present total must be positive, unless it is `total` already.
  void rescale(double total) {
    if (total == total_) return;
    for (double& weight : values_) weight = weight / total_ * total;
    total_ = total;
  }

 private:
  std::string name_;
  double rounding_;
  Array<double> values_;
  double total_ = 0;
};

/// The weights or, if there are none, equal ones for n points.
template <class Vector>
Vector or_uniform(const Vector& weights, Eigen::Index n) {
  return weights.size() > 0 ? weights : uniform<typename Vector::Scalar>(n);
}

}  // namespace detail
}  // namespace kantor
