#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "kantor/core/numeric.hpp"
#include "kantor/core/small_system.hpp"
#include "kantor/sinkhorn/ranges.hpp"

namespace kantor::detail {

/// Anderson acceleration of a fixed-point map G: the combination of its last few values whose
/// residuals G(x) - x cancel best. See Walker and Ni, SIAM J. Numer. Anal. 49(4), 2011.
class Anderson {
 public:
  /// Forgets the past. Residuals will be measured after scaling by `scales`.
  void restart(const Array<double>& scales) {
    scales_ = view(scales);
    residual_steps_.resize(scales.size(), depth);
    value_steps_.resize(scales.size(), depth);
    seen_ = 0;
  }

  /// Records that G(x) = `value`, and replaces `value` by the extrapolation. Returns false if
  /// there is nothing to extrapolate from yet.
  bool extrapolate(const Array<double>& x, Array<double>& value, int threads) {
    const auto size = static_cast<int>(value.size());
    Eigen::Map<Eigen::VectorXd> next(value.data(), size);
    const int slot = (seen_ + depth - 1) % depth;
    const int count = std::min(seen_++, depth);
    if (count > 0) {
      residual_steps_.col(slot) = scales_.cwiseProduct(next - view(x)) - residual_;
      value_steps_.col(slot) = next - value_;
    }
    residual_ = scales_.cwiseProduct(next - view(x));
    value_ = next;
    Small mix = Small::Zero();
    parallel_for(count, range_threads(size, threads), [&](int k, int /*worker*/) {
      gram_(slot, k) = gram_(k, slot) = residual_steps_.col(k).dot(residual_steps_.col(slot));
      mix[k] = residual_steps_.col(k).dot(residual_);
    });
    if (count == 0 || !solve_normal_equations(count, mix)) return false;
    each_range(size, threads, [&](int begin, int end) {
      for (int k = 0; k < count; ++k)
        next.segment(begin, end - begin) -=
            mix[k] * value_steps_.col(k).segment(begin, end - begin);
    });
    return true;
  }

 private:
  static constexpr int depth = 16;
  using Small = Eigen::Matrix<double, depth, 1>;
  using Square = Eigen::Matrix<double, depth, depth>;

  static Eigen::Map<const Eigen::VectorXd> view(const Array<double>& values) {
    return {values.data(), values.size()};
  }

  /// A small ridge keeps nearly dependent steps from blowing up.
  bool solve_normal_equations(int count, Small& rhs) const {
    Square a = gram_;
    for (int k = 0; k < count; ++k) a(k, k) *= 1 + 1e-10;
    return solve_positive_definite(a.data(), depth, count, rhs.data());
  }

  int seen_ = 0;
  Eigen::VectorXd scales_, residual_, value_;
  Eigen::MatrixXd residual_steps_, value_steps_;
  Square gram_ = Square::Zero();
};

}  // namespace kantor::detail
