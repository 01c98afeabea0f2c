#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include "kantor/detail/base/invariant.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/base/small_system.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// Anderson acceleration of a fixed-point map G: the combination of its last few values whose
/// residuals G(x) - x cancel best. See Walker and Ni, SIAM J. Numer. Anal. 49(4), 2011.
class Anderson {
 public:
  /// Forgets the past. Residuals will be measured after scaling by `scales`.
  void restart(const Array<double>& scales) {
    scales_ = scales;
    residual_.resize(scales.size());
    value_.resize(scales.size());
    steps_ = memory_.reserve(scales.size() * 2 * depth);
    seen_ = 0;
  }

  /// Records that G(x) = `value`, and replaces `value` by the extrapolation. Returns false if there
  /// is nothing to extrapolate from yet.
  bool extrapolate(const Array<double>& x, Array<double>& value, int threads) {
    const auto size = static_cast<int>(value.size());
    const int slot = (seen_ + depth - 1) % depth;
    const int count = std::min(seen_++, depth);
    each_range(size, threads, [&](int begin, int end) { record(x, value, slot, begin, end); });
    std::array<double, depth> mix{};
    parallel_for(count, range_threads(size, threads), [&](int k, int /*worker*/) {
      const auto dot = scaling_kernels().dot;
      gram_.data()[slot * depth + k] = gram_.data()[k * depth + slot] =
          dot(residual_step(k), residual_step(slot), size);
      mix.data()[k] = dot(residual_step(k), residual_.data(), size);
    });
    if constexpr (checks_invariants) check_gram(count);
    if (count == 0 || !solve_normal_equations(count, mix.data())) return false;
    each_range(size, threads, [&](int begin, int end) {
      for (int k = 0; k < count; ++k)
        kernels().add_scaled(value_step(k) + begin, -mix.data()[k], end - begin,
                             value.data() + begin);
    });
    return true;
  }

 private:
  static constexpr int depth = 16;

  [[nodiscard]] double* residual_step(int slot) const { return steps_ + scales_.size() * 2 * slot; }
  [[nodiscard]] double* value_step(int slot) const { return residual_step(slot) + scales_.size(); }

  /// The first steps after a restart mean nothing, and their slot is written again before its use.
  void record(const Array<double>& x, const Array<double>& value, int slot, int begin, int end) {
    double* const residuals = residual_step(slot);
    double* const values = value_step(slot);
    for (int j = begin; j < end; ++j) {
      const double residual = scales_[j] * (value[j] - x[j]);
      residuals[j] = residual - std::exchange(residual_[j], residual);
      values[j] = value[j] - std::exchange(value_[j], value[j]);
    }
  }

  /// Only one row of the Gram matrix is renewed at each step, so the others must still be true.
  void check_gram(int count) const {
    for (int k = 0; k < count; ++k) {
      const double* const step = residual_step(k);
      const double squares = scaling_kernels().dot(step, step, static_cast<int>(scales_.size()));
      invariant(std::isnan(squares) || gram_.data()[k * depth + k] == squares,
                "Anderson's Gram matrix is that of its stored steps");
    }
  }

  /// A small ridge keeps nearly dependent steps from blowing up.
  bool solve_normal_equations(int count, double* rhs) const {
    constexpr double ridge = 1e-10;
    auto matrix = gram_;
    for (int k = 0; k < count; ++k) matrix.data()[k * depth + k] *= 1 + ridge;
    return solve_positive_definite(matrix.data(), depth, count, rhs);
  }

  int seen_ = 0;
  Array<double> scales_, residual_, value_;
  /// For each slot, a change in the residual and then one in the value.
  double* steps_ = nullptr;
  Buffer memory_;
  std::array<double, std::size_t{depth} * depth> gram_{};
};

}  // namespace kantor::detail
