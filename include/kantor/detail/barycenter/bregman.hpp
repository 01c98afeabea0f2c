#pragma once

// Iterated Bregman projections (Benamou et al., SIAM J. Sci. Comput. 37(2), 2015) as a map whose
// fixed point is the entropic barycenter.
//
// The unknowns are the logarithms x_k of the plans' column scalings. A step scales each plan's
// columns so that its arrivals q_k become the geometric mean of them all, which keeps z, the mean
// of the x_k, as it is. Without debiasing z is 0. With it, d = exp(z) must solve d K d =
// barycenter.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "kantor/detail/barycenter/own_kernels.hpp"

namespace kantor::detail {

/// A template, so that it is compiled only where it is used.
template <class Values = Eigen::Map<const Eigen::ArrayXd>>
class BregmanMap {
 public:
  struct Point {
    Stack x;
    Sweep sweep;
    /// The mean of the arrivals.
    Array<double> weights;
    /// d K d.
    Array<double> own_arrivals;
    /// The dual over epsilon, but for a constant. It is concave in x while z is fixed.
    double dual = 0;
    /// The saddle function: the dual, or with debiasing that less half the dual of d. It is that of
    /// the caller's problem, over its total.
    double objective = 0;
    /// How far the plans are from agreeing, and the greater of that and the error of d K d.
    double disagreement = infinity;
    double error = infinity;
    /// The relative rounding error of the scalings.
    double rounding_bound = 0;

    [[nodiscard]] bool at_rounding() const {
      constexpr double near = 1e3;
      return error < near * rounding_bound;
    }
  };

  BregmanMap(const BarycenterProblem& problem, Debiasing debiasing)
      : problem_(problem),
        shared_(problem, debiasing),
        own_(problem),
        sharing_(problem.accelerator == nullptr && shared_.fits()) {
    for (int k = 0; k < problem.count(); ++k) {
      checkpoint();
      negentropy_ += problem.shares[k] * negentropy(problem.histogram(k));
    }
  }

  [[nodiscard]] bool debiased() const { return debiased_; }
  [[nodiscard]] double epsilon() const { return epsilon_; }
  /// A bin that holds less than this is left nearly as it is.
  [[nodiscard]] double negligible() const { return negligible_; }

  [[nodiscard]] Point origin() const {
    Point point;
    point.x.assign(problem_.count(), problem_.cols(), 0);
    point.sweep.arrivals = point.x;
    point.sweep.log_sums.assign(problem_.count() + 1, problem_.rows(), 0);
    return point;
  }

  void debias() { debiased_ = true; }

  /// The greatest fraction of a row's sum that the last sweep can have left out.
  [[nodiscard]] double dropped() const { return sharing_ ? 0 : own_.dropped(); }
  /// A bound on the relative error of the entries that it kept.
  [[nodiscard]] double kernel_error() const { return sharing_ ? 0 : own_.error(); }
  /// Makes the next sweep leave out next to nothing.
  void renew_kernels() { own_.forget(); }

  /// The mean L1 distance of the histograms from the first.
  [[nodiscard]] double disagreement() const {
    double sum = 0;
    for (int k = 1; k < problem_.count(); ++k)
      sum += distance(problem_.histogram(k).data(), problem_.histogram(0)) / (problem_.count() - 1);
    return sum;
  }

  /// Carries the potentials of `point` over.
  void set_epsilon(double epsilon, double tolerance, Point& point) {
    if (epsilon != epsilon_) {
      for (double& x : point.x.all()) x *= epsilon_ / epsilon;
      if (sharing_) shared_.build(epsilon);
    }
    epsilon_ = epsilon;
    constexpr double finest = 1e-80;
    constexpr double divisor = 100;  // All negligible bins together are the tolerance over this.
    negligible_ = std::clamp(tolerance, finest, 1.0) / (divisor * problem_.cols());
  }

  /// Fills in all of a point from its x.
  void evaluate(Point& point) {
    if (debiased_) {
      point.x.mean(problem_.shares, z_);
      extended_.assign(problem_.count() + 1, problem_.cols(), 0);
      std::copy(z_.begin(), z_.end(),
                std::copy(point.x.all().begin(), point.x.all().end(), extended_[0]));
    }
    sweep(debiased_ ? extended_ : point.x, problem_.count() + (debiased_ ? 1 : 0), point.sweep);
    point.sweep.arrivals.mean(problem_.shares, point.weights);
    point.error = point.dual = point.rounding_bound = 0;
    for (int k = 0; k < problem_.count(); ++k) {
      const Values a(problem_.histogram(k).data(), problem_.rows());
      const Values log_sums(point.sweep.log_sums[k], problem_.rows());
      point.dual -= problem_.shares[k] * (a * log_sums).sum();
      point.rounding_bound =
          std::max(point.rounding_bound, sum_rounding / 4 * (1 + (a * log_sums.abs()).sum()));
      point.error += problem_.shares[k] * distance(point.sweep.arrivals[k], point.weights);
    }
    point.disagreement = point.error;
    // A plan's cost and entropy are epsilon (a . log u + q . x - 1), with u = a / K v.
    const double of_plans = point.dual + negentropy_ - 1;
    const double log_mass = std::log(problem_.mass);
    point.objective = epsilon_ * (of_plans + log_mass) + problem_.base;
    if (!debiased_) return;
    Array<double>& own = point.own_arrivals;
    own.assign(problem_.cols(), 0);
    kernels().add_scaled(point.sweep.log_sums[problem_.count()], -1, problem_.cols(), own.data());
    kernels().exponentiate(own.data(), 0, z_.data(), 1, least_exponent, problem_.cols(),
                           own.data());
    point.error = std::max(point.error, distance(own.data(), point.weights) / own_leeway);
    // Half the barycenter's own term, epsilon (2 b . z - d'K d), cancels what is left of q . x.
    point.objective = epsilon_ * (of_plans + (sum_of(own) + log_mass) / 2) + problem_.base / 2;
  }

  /// The x after one step.
  void project(const Point& from, Stack& next) {
    const int m = problem_.cols();
    for (int k = 0; k < problem_.count(); ++k)
      scaling_kernels().logarithms(from.sweep.arrivals[k], negligible_, m, next[k]);
    next.mean(problem_.shares, mean_);
    if (debiased_) {
      logs_.resize(m);
      scaling_kernels().logarithms(from.own_arrivals.data(), negligible_, m, logs_.data());
      for (int j = 0; j < m; ++j) mean_[j] += (mean_[j] - logs_[j]) / 2;
    }
    for (int k = 0; k < problem_.count(); ++k) {
      checkpoint();
      for (int j = 0; j < m; ++j) next[k][j] = from.x[k][j] + (mean_[j] - next[k][j]);
    }
  }

  /// The mean cost of the plans above the base, with epsilon KL(P | a b') added.
  [[nodiscard]] double relative_cost(const Point& point) const {
    double value = point.dual - negentropy(point.weights);
    if (debiased_) value += scaling_kernels().dot(point.weights.data(), z_.data(), problem_.cols());
    return epsilon_ * value;
  }

  /// Sweeps the first `count` scalings.
  void sweep(const Stack& x, int count, Sweep& out) {
    sharing_ = sharing_ && shared_.sweep(x, count, out);
    if (sharing_) return;
    const double floor = std::log(negligible_) - OwnKernels::drift;
    own_.sweep(x, count,
               {.epsilon = epsilon_,
                .floor = floor,
                .precise = true,
                .tolerance = negligible_ * problem_.cols()},
               out);
  }

 private:
  /// d K d may be this many times further off than the plans, since it is much slower to settle.
  static constexpr double own_leeway = 10;

  static double negentropy(const Array<double>& weights) {
    Sum sum;
    for (const double weight : weights) sum += weight > 0 ? weight * std::log(weight) : 0;
    return sum.value();
  }

  static double distance(const double* first, const Array<double>& second) {
    const auto difference = Values(first, second.size()) - Values(second.data(), second.size());
    return relative_error(difference.abs().sum(), 1);
  }

  const BarycenterProblem& problem_;
  bool debiased_ = false;
  SharedKernel shared_;
  OwnKernels own_;
  bool sharing_;
  double epsilon_ = 0;
  double negligible_ = 0;
  /// The mean of sum a log a.
  double negentropy_ = 0;
  Stack extended_;
  Array<double> z_, mean_, logs_;
};

}  // namespace kantor::detail
