#pragma once

#include <memory>

#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/given.hpp"

namespace kantor::detail {

/// Of one row exp((alpha - C[j] + beta[j]) / epsilon): the alpha that makes its largest entry 1,
/// and its sum. A row with no allowed pair is all zeros, and its alpha is infinite.
struct GibbsRow {
  double alpha = infinity;
  double sum = 0;
};

/// Row i of the plan is row_factors[i] times the `GibbsRow` of the cost's row. A solve may
/// leave no row factors, and then each row is scaled to its sum.
struct PlanFactors {
  static constexpr double floor = -600;

  double epsilon = 1;
  Array<double> beta, row_factors, row_sums, column_sums;
  /// For later passes over the plan.
  int threads = 1;

  [[nodiscard]] double row_factor(int i, GibbsRow row) const {
    if (!row_factors.empty()) return row_factors[i];
    return row.sum > 0 ? row_sums[i] / row.sum : 0;
  }

  /// Becomes an n x m plan of zeros.
  void clear(int n, int m) {
    beta.assign(m, -infinity);
    column_sums.assign(m, 0);
    row_factors.assign(n, 0);
    row_sums = row_factors;
  }
};

/// A plan whose entries are computed from the cost when they are needed.
struct GibbsPlan {
  /// Null for a plan that came from no solve.
  std::shared_ptr<const CostRows> cost;
  /// Null for most costs.
  std::shared_ptr<const Accelerator> accelerator;
  PlanFactors factors;
};

// Entry points, defined in engines/lazy_plans.hpp.

/// Null for a cost that is best read by its rows.
std::shared_ptr<const Accelerator> accelerator_of(const GivenCost& cost);
/// product = P * values, or P' * values.
void apply_plan(const GibbsPlan& plan, Orientation orientation, MatrixView<const double> values,
                MatrixView<double> product);
void write_plan_row(const GibbsPlan& plan, int i, Reals row);
/// Column by column.
void write_plan(const GibbsPlan& plan, Reals matrix);
/// Sets the targets of the rows whose sums are positive in this precision.
void find_best_targets(const GibbsPlan& plan, Precision precision, int* targets);

}  // namespace kantor::detail
