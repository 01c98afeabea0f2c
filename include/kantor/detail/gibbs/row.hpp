#pragma once

#include <algorithm>

#include "kantor/detail/cost/rows.hpp"
#include "kantor/detail/gibbs/operator.hpp"

namespace kantor::detail {

/// Beside a largest term of 1, terms below exp of this are lost in the rounding of a sum.
inline constexpr double negligible_exponent = -50;

/// Fills `out` with exp((alpha - C[j] + beta[j]) / epsilon), where alpha is the least C[j] -
/// beta[j] or infinite for a row of zeros, and returns the sum.
inline double gibbs_entries(const Row& row, double alpha, const double* beta, double epsilon,
                            double floor, double* out) {
  if (alpha < infinity) {
    const double sum =
        kernels().exponentiate(row.values, alpha, beta, 1 / epsilon, floor, row.size, out);
    if (sum >= 0.5 && sum <= 2.0 * row.size) return sum;
  }
  // If epsilon is below the rounding error of the costs, the least of them take everything.
  double sum = 0;
  for (int k = 0; k < row.size; ++k)
    sum += out[k] = alpha < infinity && row.values[k] - beta[k] <= alpha ? 1 : 0;
  return sum;
}

/// The same to the precision of `float`, and without the sum.
inline void gibbs_entries(const Row& row, double alpha, const double* beta, double epsilon,
                          double floor, float* out) {
  if (alpha == infinity) return std::fill(out, out + row.size, 0.0F);
  scaling_kernels().exponentiate_floats(row.values, alpha, beta, 1 / epsilon, floor, row.size, out);
}

inline GibbsRow gibbs_row(const Row& row, const double* beta, double epsilon, double floor,
                          double* out) {
  const double alpha = kernels().least_difference(row.values, beta, row.size);
  return {alpha, gibbs_entries(row, alpha, beta, epsilon, floor, out)};
}

/// Row i of a plan, in the worker's values.
inline const double* plan_row(const PlanFactors& factors, int i, const Row& costs, Worker& worker) {
  worker.make_room(costs.size);
  double* const row = worker.values.data();
  const double factor =
      factors.row_factor(i, gibbs_row(costs, costs.align(factors.beta.data(), worker.aligned),
                                      factors.epsilon, PlanFactors::floor, row));
  for (int j = 0; j < costs.size; ++j) row[j] *= factor;
  return row;
}

}  // namespace kantor::detail
