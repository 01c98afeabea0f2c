#pragma once

#include <algorithm>
#include <memory>

#include "kantor/detail/base/entry.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gibbs/cloud_accelerator.hpp"
#include "kantor/detail/gibbs/row.hpp"

namespace kantor::detail {

KANTOR_ENTRY std::shared_ptr<const Accelerator> accelerator_of(const GivenCost& cost) {
  if (cost.cloud == nullptr) return nullptr;
  const auto& [rows, own] = *cost.cloud;
  if (own || rows->cloud() == nullptr || !CloudAccelerator::suits(*rows->cloud())) return own;
  return std::make_shared<const CloudAccelerator>(rows);
}

inline void apply_by_accelerator(const GibbsPlan& plan, Orientation orientation,
                                 MatrixView<const double> values, MatrixView<double> product) {
  const PlanFactors& factors = plan.factors;
  if (!factors.row_factors.empty() || !plan.accelerator->needs_row_factors())
    return plan.accelerator->apply(factors, orientation, values, product);
  PlanFactors whole = factors;
  whole.row_factors.assign(plan.cost->rows(), 1);
  Array<double> ones;
  ones.assign(plan.cost->cols(), 1);
  Array<double> sums = whole.row_factors;
  plan.accelerator->apply(whole, Orientation::given, {ones.data(), ones.size(), 1},
                          {sums.data(), sums.size(), 1});
  for (int i = 0; i < sums.size(); ++i) whole.row_factors[i] = factors.row_factor(i, {0, sums[i]});
  plan.accelerator->apply(whole, orientation, values, product);
}

inline void apply_transpose_by_rows(const GibbsPlan& plan, MatrixView<const double> values,
                                    MatrixView<double> product) {
  // Each block of rows sums on its own; a few columns at a time keep those sums small.
  constexpr std::int64_t batch = 16;
  const int m = plan.cost->cols();
  RowPasses passes(*plan.cost, plan.factors.threads);
  Array<double> storage;
  std::fill_n(product.data, product.size(), 0.0);
  for (std::int64_t first = 0; first < values.cols; first += batch) {
    const std::int64_t count = std::min(batch, values.cols - first);
    storage.assign(m * count * passes.blocks(), 0);
    const MatrixView<double> sums{storage.data(), m, count * passes.blocks()};
    passes.each_row([&](int i, const Row& costs, int block, Worker& worker) {
      const double* row = plan_row(plan.factors, i, costs, worker);
      for (std::int64_t k = 0; k < count; ++k)
        for (int e = 0; e < costs.size; ++e)
          sums(costs.column(e), block * count + k) += values(i, first + k) * row[e];
    });
    for (std::int64_t k = 0; k < sums.cols; ++k)
      kernels().add_scaled(sums.column(k), 1, m, product.column(first + k % count));
  }
}

KANTOR_ENTRY void apply_plan(const GibbsPlan& plan, Orientation orientation,
                             MatrixView<const double> values, MatrixView<double> product) {
  if (!plan.cost) return;
  if (plan.accelerator) return apply_by_accelerator(plan, orientation, values, product);
  if (orientation == Orientation::transposed) return apply_transpose_by_rows(plan, values, product);
  RowPasses passes(*plan.cost, plan.factors.threads);
  passes.each_row([&](int i, const Row& costs, int /*block*/, Worker& worker) {
    const double* row = plan_row(plan.factors, i, costs, worker);
    for (std::int64_t k = 0; k < values.cols; ++k)
      product(i, k) =
          scaling_kernels().dot(row, costs.align(values.column(k), worker.aligned), costs.size);
  });
}

KANTOR_ENTRY void write_plan_row(const GibbsPlan& plan, int i, Reals row) {
  Worker worker;
  Row costs;
  plan.cost->read(i, 1, &costs, worker.tile);
  const double* masses = plan_row(plan.factors, i, costs, worker);
  if (costs.size < row.size) row.set_zero();
  for (int k = 0; k < costs.size; ++k) row.set(costs.column(k), masses[k]);
}

KANTOR_ENTRY void write_plan(const GibbsPlan& plan, Reals matrix) {
  const std::int64_t n = plan.cost->rows();
  if (plan.cost->sparse()) matrix.set_zero();
  RowPasses passes(*plan.cost, plan.factors.threads);
  passes.each_row([&](int i, const Row& costs, int /*block*/, Worker& worker) {
    const double* masses = plan_row(plan.factors, i, costs, worker);
    for (int k = 0; k < costs.size; ++k) matrix.set(costs.column(k) * n + i, masses[k]);
  });
}

/// The lowest j with the least C[j] - g[j] among a row's pairs, which may come in any order. It is
/// -1 if none of those differences is finite.
inline int cheapest_column(const Row& row, const double* g) {
  int best = -1;
  double least = infinity;
  for (int k = 0; k < row.size; ++k) {
    const int j = row.column(k);
    const double reduced = row.values[k] - g[j];
    if (reduced < least || (reduced == least && j < best)) {
      least = reduced;
      best = j;
    }
  }
  return best;
}

KANTOR_ENTRY void find_best_targets(const GibbsPlan& plan, Precision precision, int* targets) {
  const PlanFactors& factors = plan.factors;
  const auto gate = [&](int i) {
    const double sum = factors.row_sums[i];
    return (precision == Precision::floats ? static_cast<float>(sum) : sum) > 0 ? infinity
                                                                                : -infinity;
  };
  // Row i is a multiple of exp((beta[j] - C[i, j]) / epsilon). A tree returns all pairs that tie.
  RowPasses(*plan.cost, factors.threads)
      .each_best_of_row(factors.beta.data(), 1, gate,
                        [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
                          targets[i] = cheapest_column(row, factors.beta.data());
                        });
}

}  // namespace kantor::detail
