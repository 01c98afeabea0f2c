#pragma once

#include <memory>
#include <utility>

#include "kantor/detail/gibbs/grid_operator.hpp"
#include "kantor/detail/gibbs/midpoint/operator.hpp"

namespace kantor::detail {

class GridAccelerator final : public Accelerator {
 public:
  /// `cost` is the `CloudRows` of the lattice's points.
  GridAccelerator(Lattice lattice, std::shared_ptr<const CostRows> cost)
      : lattice_(std::move(lattice)), cost_(std::move(cost)) {}

  [[nodiscard]] std::unique_ptr<GibbsOperator> make_operator(int threads) const override {
    auto axes = std::make_unique<GridOperator>(lattice_, threads);
    if (!midpoint::Kernel::suits(cost_->cloud()->geometry())) return axes;
    return std::make_unique<midpoint::Operator>(*cost_->cloud(), std::move(axes), threads);
  }
  void apply(const PlanFactors& plan, Orientation orientation, MatrixView<const double> values,
             MatrixView<double> product) const override {
    GridOperator(lattice_, plan.threads).apply(plan, orientation, values, product);
  }

 private:
  Lattice lattice_;
  std::shared_ptr<const CostRows> cost_;
};

}  // namespace kantor::detail
