#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "kantor/detail/problem/problem.hpp"
#include "kantor/weights.hpp"

namespace kantor::detail {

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

template <class Source, class Target>
void read_weights(const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target,
                  Problem& problem) {
  const auto read = [](const char* name, const auto& weights, MarginalConstraint& side) {
    side = MarginalConstraint{.weights = std::move(side.weights)};
    read_vector(name, weights, side.weights);
    side.total = checked_total(name, side.weights);
  };
  read("source", source, problem.source);
  read("target", target, problem.target);
  problem.mass.reset();
  problem.elastic.reset();
  problem.rounding =
      std::max(rounding_of<typename Source::Scalar>, rounding_of<typename Target::Scalar>);
}

/// What a call asks of the totals of its weights.
enum class Totals { equal, any };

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

}  // namespace kantor::detail
