#pragma once

// Brings the columns' prices near the optimum of a balanced problem, by Sinkhorn's iteration with
// momentum and a falling epsilon. Squaring the scaled kernel halves epsilon, so only the first
// stage takes exponentials, and all work is on floats. Nothing is converged or trusted: bad prices
// cost time, never the optimum.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>

#include "kantor/detail/dense/table.hpp"
#include "kantor/detail/dense/tuning.hpp"

namespace kantor::detail::dense {

class Annealing {
 public:
  /// The doubles of scratch space that a table of this shape needs.
  static std::int64_t room_for(int n, int m) {
    return (vector_floats(n, m) + std::int64_t{padded_rows(n)} * whole_panels(m)) / 2;
  }

  /// Null weights are equal. The table and the room must outlive this.
  Annealing(const Table& table, const double* a, const double* b, void* room) : table_(table) {
    const int n = table.rows();
    const int m = table.cols();
    const std::ptrdiff_t stride = whole_panels(m);
    auto* next = static_cast<float*>(room);
    std::fill_n(next, vector_floats(n, m), 0.0F);
    const auto take = [&](std::ptrdiff_t count) { return std::exchange(next, next + count); };
    stage_ = {.rows = padded_rows(n), .columns = m, .stride = stride, .momentum = tuning::momentum};
    stage_.row_weights = write_shares(a, n, take(whole_panels(n)));
    stage_.row_factors = take(whole_panels(n));
    stage_.column_weights = write_shares(b, m, take(stride));
    for (float** vector :
         {&stage_.velocity, &stage_.prices, &stage_.column_factors, &stage_.scaled, &stage_.demand})
      *vector = take(stride);
    stage_.kernel = next;
    std::fill(next + n * stride, next + stage_.rows * stride, 1.0F);
  }

  /// `f` and `g` must be feasible, and tight in each row and column. `g` is padded with -inf.
  void improve(const double* f, double* g) const {
    constexpr double least_power = -36;
    const int n = table_.rows();
    const int m = table_.cols();
    double epsilon = tuning::first_epsilon(n + m) * typical_gap(table_, f, g);
    if (!(epsilon > 1 / far_away && epsilon < largest_factor)) return;
    for (int i = 0; i < n; ++i) {
      scaling_kernels().exponentiate_floats(table_.row(i), f[i], g, 1 / epsilon, least_power,
                                            whole_panels(m), stage_.kernel + i * stage_.stride);
    }
    Pace pace;
    for (int left = tuning::stages(n + m); left > 0; --left, epsilon /= 2) {
      pace.add(std::int64_t{n} * m);
      dense_kernels().scale_and_square(stage_, tuning::rounds_per_stage(n + m));
      for (int j = 0; j < m; ++j) g[j] += epsilon * double{stage_.prices[j]};
    }
  }

 private:
  static int padded_rows(int n) { return (n + fused_rows - 1) / fused_rows * fused_rows; }
  static std::int64_t vector_floats(int n, int m) {
    constexpr std::int64_t of_rows = 2;
    constexpr std::int64_t of_columns = 6;
    return of_rows * whole_panels(n) + of_columns * whole_panels(m);
  }

  static const float* write_shares(const double* weights, int count, float* out) {
    const double total =
        weights != nullptr ? std::accumulate(weights, weights + count, 0.0) : count;
    for (int k = 0; k < count; ++k)
      out[k] = static_cast<float>((weights != nullptr ? weights[k] : 1) * (1 / total));
    return out;
  }

  const Table& table_;
  ScalingStage stage_;
};

}  // namespace kantor::detail::dense
