#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/backends.hpp"
#include "kantor/detail/gibbs/symmetric_kernel.hpp"
#include "kantor/detail/sinkhorn/anderson.hpp"

namespace kantor::detail {

/// Solves between a cloud and itself, under Balanced or KL, where one potential f serves both
/// sides.
///
/// With u = f / epsilon, s = a exp(u) and k = 1 + epsilon / tau, the plan is diag(s) K diag(s), and
/// r = k u + log(K s) is the log of its marginal over the required one. The averaged update of
/// Feydy et al. (AISTATS 2019) is u -= r / (k + 1). K is positive definite, so the Jacobian of r
/// has its eigenvalues between k and k + 1. Hence the error at least halves in each sweep near the
/// optimum, at any epsilon, and a small r cannot hide an error in the value.
class SymmetricScaling {
 public:
  /// Of the last sweep: s, and K s.
  Array<double> factors, sums;
  double mass = 0;
  /// L1 error of the marginal, as a fraction of the mass.
  double error = infinity;
  std::int64_t sweeps = 0;

  /// Improves `f` until the marginal's error is at most `aim`. Returns false if the sweeps run out,
  /// rounding prevents it, or the sums leave the range in which the kernel is exact.
  bool run(SymmetricKernel& kernel, const Array<double>& weights, double tau, double aim,
           const Sinkhorn& options, Array<double>& f) {
    const int n = static_cast<int>(weights.size());
    const double stiffness = 1 + options.epsilon / tau;
    u_ = f;
    for (double& u : u_) u /= options.epsilon;
    zeros_.assign(n, 0);
    ones_.assign(n, 1);
    anderson_.restart(ones_);
    double last_worst = infinity;
    for (sweeps = 0; sweeps < std::min(options.max_iterations, most_sweeps);) {
      if (!sweep(kernel, weights)) return false;
      const double worst = assess(stiffness);
      if (options.on_progress && !options.on_progress({sweeps, error, options.epsilon})) unwind();
      if (error <= aim && worst <= point_leeway * aim) {
        for (int i = 0; i < n; ++i) f[i] = options.epsilon * u_[i];
        return true;
      }
      if (!(worst < last_worst)) anderson_.restart(ones_);
      last_worst = worst;
      plain_ = next_;
      if (!anderson_.extrapolate(u_, next_, options.threads) || worst > linear_range)
        next_ = plain_;
      std::swap(u_, next_);
    }
    return false;
  }

 private:
  /// Halving takes any error down to rounding in fewer.
  static constexpr std::int64_t most_sweeps = 80;
  /// The gradient in a weight needs the potential of every point, however light. So each r must be
  /// within this many times the aim.
  static constexpr double point_leeway = 10;
  /// Extrapolation is trusted once no r is larger.
  static constexpr double linear_range = 1;
  /// Between this and its inverse, a sum owes nothing to the entries that the kernel flushes to 0.
  static constexpr double least_sum = 1e-100;

  bool sweep(SymmetricKernel& kernel, const Array<double>& weights) {
    const int n = static_cast<int>(weights.size());
    factors.resize(n);
    kernels().exponentiate(zeros_.data(), 0, u_.data(), 1, least_exponent, n, factors.data());
    for (int i = 0; i < n; ++i) factors[i] *= weights[i];
    kernel.sweep(factors, sums);
    ++sweeps;
    return std::all_of(sums.begin(), sums.end(),
                       [](double sum) { return sum > least_sum && sum < 1 / least_sum; });
  }

  /// Sets the mass, the error and the averaged update, and returns the largest |r|.
  double assess(double stiffness) {
    const int n = static_cast<int>(u_.size());
    next_.resize(n);
    scaling_kernels().logarithms(sums.data(), 0, n, next_.data());
    Sum total;
    double violation = 0;
    double worst = 0;
    for (int i = 0; i < n; ++i) {
      const double residual = stiffness * u_[i] + next_[i];
      const double marginal = factors[i] * sums[i];
      total += marginal;
      violation += marginal * std::abs(residual);
      worst = std::max(worst, std::abs(residual));
      next_[i] = u_[i] - residual / (stiffness + 1);
    }
    mass = total.value();
    error = std::min(relative_error(violation, mass), nearly_infinite);
    return worst;
  }

  Anderson anderson_;
  Array<double> u_, next_, plain_, zeros_, ones_;
};

}  // namespace kantor::detail
