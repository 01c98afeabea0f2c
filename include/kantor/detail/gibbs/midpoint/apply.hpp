#pragma once

#include <cstdint>

#include "kantor/detail/gibbs/midpoint/kernel.hpp"
#include "kantor/detail/gibbs/plan.hpp"

namespace kantor::detail::midpoint {

/// product = P * values, or P' * values. False if tiles would be quicker, or round less.
inline bool apply(const CloudRows& cost, const PlanFactors& plan, Orientation orientation,
                  MatrixView<const double> values, MatrixView<double> product) {
  constexpr double most_rounding = 1e-8;
  Kernel kernel(cost, Orientation::given, plan.threads);
  Array<double> factors;
  factors.assign(cost.rows(), 0);
  // Tiles compute an entry once for all the columns of values, and nodes are visited for each.
  constexpr double work_per_column = 4;
  const auto columns = static_cast<double>(values.cols);
  const double work = (work_per_double + work_per_column * columns) / (1 + columns / 2);
  if (!kernel.build(plan.beta, {plan.epsilon, plan_error, work}, factors)) return false;
  const double mass = sum_of(plan.row_sums);
  if (!plan.column_sums.empty() &&
      kernel.rounding(plan.row_sums, plan.column_sums) > most_rounding * mass)
    return false;
  const Array<double> sums = kernel.row_sums();
  for (int i = 0; i < sums.size(); ++i) factors[i] = sums[i] > 0 ? plan.row_sums[i] / sums[i] : 0;
  Array<double> scaled = factors;
  for (std::int64_t k = 0; k < values.cols; ++k) {
    if (orientation == Orientation::transposed) {
      for (int i = 0; i < scaled.size(); ++i) scaled[i] = factors[i] * values(i, k);
      kernel.multiply_transposed(scaled.data(), product.column(k));
    } else {
      kernel.multiply(values.column(k), product.column(k));
      for (int i = 0; i < scaled.size(); ++i) product(i, k) *= factors[i];
    }
  }
  return true;
}

}  // namespace kantor::detail::midpoint
