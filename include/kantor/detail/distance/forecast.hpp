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
/// affine combination of the last few states that is nearest, and combines their values alike. Along
/// a descent that extrapolates, and among unrelated states it averages.
class Forecast {
 public:
  void clear() { past_.clear(); }
  [[nodiscard]] bool empty() const { return past_.empty(); }

  /// The sizes must be those of the earlier records.
  void record(Array<double> state, Array<double> value) {
    if (past_.size() < depth) past_.push_back({});
    std::rotate(past_.begin(), past_.end() - 1, past_.end());
    past_[0] = {std::move(state), std::move(value)};
  }

  /// There must be a record.
  [[nodiscard]] Array<double> guess(const Array<double>& state) const {
    const Array<double> wanted = difference(state, past_[0].state);
    // Steps from each record to the next, of which those that add nothing new are left out.
    Array<Array<double>> steps;
    std::array<double, depth> mix{};
    std::array<double, std::size_t{depth} * depth> gram{};
    for (int k = 0; k + 1 < past_.size(); ++k) {
      steps.push_back(difference(past_[k].state, past_[k + 1].state));
      for (int l = 0; l <= k; ++l) gram.data()[l * depth + k] = dot(steps[l], steps[k]);
      std::array<double, depth> trial{};
      for (int l = 0; l <= k; ++l) trial.data()[l] = dot(steps[l], wanted);
      auto matrix = gram;
      const bool sound = solve_positive_definite(matrix.data(), depth, k + 1, trial.data()) &&
                         matrix.data()[k * depth + k] > least_novelty * gram.data()[k * depth + k];
      const auto modest = [](double share) { return std::abs(share) <= largest_share; };
      if (!sound || !std::all_of(trial.begin(), trial.end(), modest)) break;
      mix = trial;
    }
    Array<double> value = past_[0].value;
    for (int k = 0; k + 1 < past_.size(); ++k) {
      for (std::ptrdiff_t i = 0; i < value.size(); ++i)
        value[i] += mix.data()[k] * (past_[k].value[i] - past_[k + 1].value[i]);
    }
    return value;
  }

 private:
  static constexpr int depth = 5;
  /// A step counts if the later ones leave this share of its square unexplained.
  static constexpr double least_novelty = 1e-12;
  /// A larger multiple of a step would mostly magnify the errors of the values.
  static constexpr double largest_share = 10;

  struct Record {
    Array<double> state, value;
  };

  static Array<double> difference(Array<double> first, const Array<double>& second) {
    for (std::ptrdiff_t k = 0; k < first.size(); ++k) first[k] -= second[k];
    return first;
  }
  static double dot(const Array<double>& first, const Array<double>& second) {
    constexpr std::ptrdiff_t longest = 1 << 30;
    return scaling_kernels().dot(first.data(), second.data(),
                                 static_cast<int>(std::min(first.size(), longest)));
  }

  /// The latest first.
  Array<Record> past_;
};

}  // namespace kantor::detail
