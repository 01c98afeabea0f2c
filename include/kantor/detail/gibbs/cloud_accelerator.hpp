#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gibbs/cloud_operator.hpp"
#include "kantor/detail/gibbs/midpoint/apply.hpp"
#include "kantor/detail/gibbs/midpoint/operator.hpp"

namespace kantor::detail {

class CloudAccelerator final : public Accelerator {
 public:
  /// Tiles want two clouds of some size; against a few points, rows are short enough to be read.
  static constexpr Threshold<int> fewest_points{256};

  static bool suits(const CloudRows& cost) {
    return !worth_storing(cost, cost.dimension()) &&
           std::min(cost.rows(), cost.cols()) >= fewest_points();
  }

  /// The cost must outlive the result.
  static std::unique_ptr<GibbsOperator> operator_for(const CloudRows& cost, int threads) {
    auto tiles = std::make_unique<CloudOperator>(cost, threads);
    if (!midpoint::suits(cost.geometry())) return tiles;
    return std::make_unique<midpoint::Operator>(cost, std::move(tiles), threads);
  }

  /// The cost must be that of two clouds.
  explicit CloudAccelerator(std::shared_ptr<const CostRows> cost) : cost_(std::move(cost)) {}

  [[nodiscard]] std::unique_ptr<GibbsOperator> make_operator(int threads) const override {
    return operator_for(*cost_->cloud(), threads);
  }
  void apply(const PlanFactors& plan, Orientation orientation, MatrixView<const double> values,
             MatrixView<double> product) const override {
    const CloudRows& cloud = *cost_->cloud();
    if (midpoint::suits(cloud.geometry()) &&
        midpoint::apply(cloud, plan, orientation, values, product))
      return;
    const CloudOperator passes(cloud, plan.threads);
    if (orientation == Orientation::transposed)
      return passes.apply_transpose(plan, values, product);
    passes.apply(plan, values, product);
  }
  [[nodiscard]] bool needs_row_factors() const override { return false; }

 private:
  std::shared_ptr<const CostRows> cost_;
};

}  // namespace kantor::detail
