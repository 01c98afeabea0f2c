#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include "kantor/detail/base/small_system.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// Guesses a smooth function, such as the potentials, at a new state of its arguments: it finds the
/// affine combination of the last few states that is nearest, and combines their values alike.
/// Along a descent that extrapolates, and among unrelated states it averages.
class Forecast {
 public:
  void clear() { count_ = -1; }

  /// The sizes must be those of the earlier records.
  void record(Array<double> state, Array<double> value) {
    std::swap(state, last_.state);
    std::swap(value, last_.value);
    count_ = std::min(count_ + 1, depth);
    if (count_ == 0) return;
    add(last_.state, -1, state);
    add(last_.value, -1, value);
    std::rotate(steps_.begin(), steps_.end() - 1, steps_.end());
    steps_[0] = {std::move(state), std::move(value)};
    std::copy_backward(gram_.begin(), gram_.end() - (depth + 1), gram_.end());
    for (int k = 0; k < count_; ++k) gram_.data()[k] = dot(steps_[0].state, steps_.data()[k].state);
  }

  /// There must be a record.
  [[nodiscard]] Array<double> guess(Array<double> state) const {
    add(last_.state, -1, state);
    // Least squares on ever more steps, until one adds nothing that can be trusted.
    std::array<double, depth> overlaps{};
    std::array<double, depth> mix{};
    for (int k = 0; k < count_; ++k) {
      overlaps.data()[k] = dot(steps_.data()[k].state, state);
      auto matrix = gram_;
      auto trial = overlaps;
      const int diagonal = k * depth + k;
      const bool sound = solve_positive_definite(matrix.data(), depth, k + 1, trial.data()) &&
                         matrix.data()[diagonal] > least_novelty * gram_.data()[diagonal];
      const auto modest = [](double share) { return std::abs(share) <= largest_share; };
      if (!sound || !std::all_of(trial.begin(), trial.end(), modest)) break;
      mix = trial;
    }
    Array<double> value = last_.value;
    for (int k = 0; k < count_; ++k) add(steps_.data()[k].value, mix.data()[k], value);
    return value;
  }

 private:
  static constexpr int depth = 4;
  /// A step counts if the later ones leave this share of its square unexplained.
  static constexpr double least_novelty = 1e-12;
  /// A larger multiple of a step would mostly magnify the errors of the values.
  static constexpr double largest_share = 10;
  /// The vector kernels count in `int`, so only this much of a state takes part.
  static constexpr std::ptrdiff_t longest = 1 << 30;

  struct Point {
    Array<double> state, value;
  };

  static int length(const Array<double>& values) {
    return static_cast<int>(std::min(values.size(), longest));
  }
  static void add(const Array<double>& values, double factor, Array<double>& sum) {
    kernels().add_scaled(values.data(), factor, length(sum), sum.data());
  }
  static double dot(const Array<double>& first, const Array<double>& second) {
    return scaling_kernels().dot(first.data(), second.data(), length(first));
  }

  Point last_;
  /// From each record back to the one before, the latest first. There are `count_` of them.
  std::array<Point, depth> steps_;
  int count_ = -1;
  /// The upper triangle holds the products of the steps' states.
  std::array<double, std::size_t{depth} * depth> gram_{};
};

}  // namespace kantor::detail
