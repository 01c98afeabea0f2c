#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "kantor/detail/barycenter/shared_kernel.hpp"

namespace kantor::detail {

/// Sweeps each histogram with a kernel of its own, which absorbs its scalings (Schmitzer, SIAM J.
/// Sci. Comput. 41(3), 2019). That holds at any epsilon.
class OwnKernels {
 public:
  explicit OwnKernels(const BarycenterProblem& problem) : problem_(problem) {}

  void sweep(const Stack& x, int count, const GibbsOperator::Settings& settings, Sweep& out) {
    // Threads take whole histograms if there are enough of them.
    const bool many = count >= problem_.threads;
    kernels_.resize(count);
    const std::int64_t work = 64 * std::int64_t{count} * (problem_.rows() + problem_.cols());
    parallel_for(count, many ? threads_for(work, problem_.threads) : 1, [&](int k, int /*worker*/) {
      Kernel& kernel = kernels_[k];
      if (kernel.passes == nullptr)
        kernel.passes = problem_.make_operator(many ? 1 : problem_.threads);
      const Array<double>* a = k < problem_.count() ? &problem_.histogram(k) : nullptr;
      if (!follow(kernel, x[k], settings)) absorb(kernel, x[k], a, settings);
      sweep_one(kernel, a, out.log_sums[k], a != nullptr ? out.arrivals[k] : nullptr);
    });
  }

  /// The greatest fraction of a row's sum that the last sweep can have left out.
  [[nodiscard]] double dropped() const {
    double fraction = 0;
    for (const Kernel& kernel : kernels_) {
      if (kernel.v.empty()) continue;
      double greatest = 0;
      const double least = kernels().extremes(kernel.v.data(), problem_.cols(), &greatest);
      fraction = std::max(fraction, std::exp(kernel.settings.floor) * greatest / least);
    }
    return problem_.cols() * fraction;
  }

  /// A bound on the relative error of the entries that it kept.
  [[nodiscard]] double error() const {
    double greatest = 0;
    for (const Kernel& kernel : kernels_) {
      if (kernel.passes != nullptr) greatest = std::max(greatest, kernel.passes->sweeping_error());
    }
    return greatest;
  }

  /// Makes the next sweep absorb all its scalings.
  void forget() {
    for (Kernel& kernel : kernels_) kernel.absorbed.clear();
  }

  /// How far the scalings may move from those that a kernel absorbed.
  static constexpr double drift = 12;

 private:
  struct Kernel {
    std::unique_ptr<GibbsOperator> passes;
    GibbsOperator::Settings settings;
    Array<double> absorbed, alpha, v, sums, scratch;
  };

  /// Sets v from what x has moved since it was absorbed, unless that is too far.
  bool follow(Kernel& kernel, const double* x, const GibbsOperator::Settings& settings) const {
    if (kernel.absorbed.empty() || kernel.settings.epsilon != settings.epsilon ||
        kernel.settings.floor != settings.floor) {
      return false;
    }
    const int m = problem_.cols();
    for (int j = 0; j < m; ++j) {
      if (!(std::abs(x[j] - kernel.absorbed[j]) <= drift)) return false;
    }
    kernels().exponentiate(kernel.absorbed.data(), 0, x, 1, least_exponent, m, kernel.v.data());
    return true;
  }

  void absorb(Kernel& kernel, const double* x, const Array<double>* a,
              const GibbsOperator::Settings& settings) const {
    const int m = problem_.cols();
    kernel.settings = settings;
    kernel.absorbed.resize(m);
    kernel.scratch.resize(m);
    for (int j = 0; j < m; ++j) kernel.scratch[j] = settings.epsilon * (kernel.absorbed[j] = x[j]);
    kernel.v.assign(m, 1);
    kernel.alpha.resize(problem_.rows());
    for (int i = 0; i < problem_.rows(); ++i)
      kernel.alpha[i] = a == nullptr || (*a)[i] > least_weight ? 0 : infinity;
    kernel.passes->build(kernel.scratch, settings, kernel.alpha);
  }

  void sweep_one(Kernel& kernel, const Array<double>* a, double* log_sums, double* arrivals) const {
    const int n = problem_.rows();
    std::fill_n(log_sums, n, 1.0);
    const auto scale = [&](int first, int count, double* values) {
      for (int r = 0; r < count; ++r) {
        if (!(values[r] > 0)) continue;
        log_sums[first + r] = values[r];
        values[r] = a != nullptr ? (*a)[first + r] / values[r] : 0;
      }
    };
    kernel.passes->sweep(kernel.v, scale, kernel.sums);
    scaling_kernels().logarithms(log_sums, 0, n, log_sums);
    const double rate = 1 / kernel.settings.epsilon;
    for (int i = 0; i < n; ++i)
      log_sums[i] -= kernel.alpha[i] < infinity ? rate * (kernel.alpha[i] - problem_.base) : 0;
    for (int j = 0; j < problem_.cols() && a != nullptr; ++j)
      arrivals[j] = kernel.v[j] * kernel.sums[j];
  }

  const BarycenterProblem& problem_;
  Array<Kernel> kernels_;
};

}  // namespace kantor::detail
