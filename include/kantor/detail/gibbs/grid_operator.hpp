#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/gibbs/grid_kernel.hpp"
#include "kantor/detail/gibbs/operator.hpp"

namespace kantor::detail {

/// Sinkhorn's passes for a separable cost on a grid.
class GridOperator final : public GibbsOperator {
 public:
  GridOperator(const Lattice& lattice, int threads)
      : lattice_(lattice), threads_(threads), kernel_(lattice, threads) {}

  /// Sweeps take time in proportion to the points, and Newton's graph ever more for each.
  [[nodiscard]] double newton_sweeps() const override {
    constexpr double points_per_sweep = 128;
    constexpr double most = 2000;
    return std::clamp(static_cast<double>(least_.size()) / points_per_sweep,
                      GibbsOperator::newton_sweeps(), most);
  }

  [[nodiscard]] double most_work_per_row(double epsilon) const override {
    // An entry takes a third of this, but the lattice of midpoints also needs fewer sweeps.
    constexpr double work_per_entry = 7;
    double band = 0;
    for (const Axis& axis : lattice_.axes)
      band += std::min<double>(axis.size, 2 * std::sqrt(-deep_floor * epsilon / axis.unit));
    return work_per_entry * band;
  }

  [[nodiscard]] bool plan_is_lazy() const override { return true; }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    kernel_.build(beta, settings.epsilon, settings.floor, least_);
    for (int i = 0; i < alpha.size(); ++i) {
      if (alpha[i] < infinity) alpha[i] = least_[i];
      least_[i] = alpha[i];
    }
  }

  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) override {
    sums = v;
    kernel_.multiply(sums);
    each_range(static_cast<int>(sums.size()), threads_, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) sums[i] = least_[i] < infinity ? sums[i] : 0;
      scale(begin, end - begin, sums.data() + begin);
      for (int i = begin; i < end; ++i) sums[i] = least_[i] < infinity ? sums[i] : 0;
    });
    kernel_.multiply_transposed(sums);
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    kernel_.truncate(u, v, plan);
  }

  void row_minima(const Array<double>& beta, Array<double>& alpha) override {
    GridKernel(lattice_, threads_).build(beta, nearly_zero, 0, alpha);
  }

  void column_softmins(const Array<double>& alpha, double epsilon,
                       Array<double>& softmins) override {
    // The cost is symmetric.
    GridKernel kernel(lattice_, threads_);
    kernel.build(alpha, epsilon, deep_floor, softmins);
    const Array<double> sums = row_sums(kernel, alpha);
    for (int j = 0; j < sums.size(); ++j) softmins[j] -= epsilon * std::log(std::max(sums[j], 1.0));
  }

  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    kernel_.build(plan.beta, plan.epsilon, deep_floor, least_);
    const Array<double> sums = row_sums(kernel_, plan.beta);
    for (int i = 0; i < sums.size(); ++i) {
      settle(i, {least_[i], sums[i]});
      row_costs[i] = lattice_.offset * plan.row_sums[i];
    }
    for (int axis = 0; axis < lattice_.axes.size(); ++axis) {
      const Array<double> costs = row_sums(kernel_, plan.beta, axis);
      for (int i = 0; i < costs.size(); ++i) row_costs[i] += plan.row_factors[i] * costs[i];
    }
    plan.column_sums = plan.row_factors;
    kernel_.multiply_transposed(plan.column_sums);
  }

  /// P * values, or P' * values.
  void apply(const PlanFactors& plan, Orientation orientation, MatrixView<const double> values,
             MatrixView<double> product) {
    const bool transposed = orientation == Orientation::transposed;
    kernel_.build(plan.beta, plan.epsilon, deep_floor, least_);
    Array<double> vector;
    vector.resize(values.rows);
    for (std::int64_t k = 0; k < values.cols; ++k) {
      for (int i = 0; i < vector.size(); ++i)
        vector[i] = values(i, k) * (transposed ? plan.row_factors[i] : 1);
      transposed ? kernel_.multiply_transposed(vector) : kernel_.multiply(vector);
      for (int i = 0; i < vector.size(); ++i)
        product(i, k) = vector[i] * (transposed ? 1 : plan.row_factors[i]);
    }
  }

 private:
  /// What is below this is lost in the rounding of a row's sum.
  static constexpr double deep_floor = -60;

  static Array<double> row_sums(GridKernel& kernel, const Array<double>& prices, int costed = -1) {
    Array<double> sums;
    sums.assign(prices.size(), 1);
    kernel.multiply(sums, costed);
    return sums;
  }

  const Lattice& lattice_;
  int threads_;
  GridKernel kernel_;
  /// The rows' alphas.
  Array<double> least_;
};

}  // namespace kantor::detail
