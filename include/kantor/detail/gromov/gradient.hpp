#pragma once

#include <algorithm>
#include <memory>

#include "kantor/detail/base/watch.hpp"
#include "kantor/detail/cost/shifted.hpp"
#include "kantor/detail/gromov/model.hpp"

namespace kantor::detail {

/// The cost that a back end is given: G = (1 - alpha) M + alpha T, where M is the feature cost and
/// T the plan's tensor product.
///
/// The quadratic term holds the mass down where its linearisation does not. So where M is negative
/// and the rule lets mass be created, G may require a plan that is unbounded or overflows. `clip`
/// and `solve_lifted` each alter G so that the answer is finite and still lies downhill.
template <class Model>
class Gradient {
 public:
  /// `values` are G, and must outlive this. `epsilon` is 0 for the simplex.
  Gradient(const Model& model, const CostRows& values, double epsilon)
      : model_(&model), values_(&values), softness_(epsilon) {
    for (const MarginalConstraint* side : {&model.problem.source, &model.problem.target}) {
      if (side->kind == MarginalConstraint::Kind::l2) price_ = infinity;
      (side->kind == MarginalConstraint::Kind::kl ? softness_ : price_) += side->tau;
    }
  }

  [[nodiscard]] const CostRows& rows() const { return altered_ ? *altered_ : *values_; }
  /// The constant that `solve_lifted` has added.
  [[nodiscard]] double lift() const { return lift_; }

  /// Without softness, a pair gains at a constant rate once its cost is below the price of creating
  /// mass. This raises each such cost to that price. `rays` gets, for each, twice the mass at which
  /// the pair's loss with itself has used up the gain.
  ///
  /// @throws InvalidInput if there is no such mass.
  void clip(PlanEntries& rays) {
    rays.clear();
    if (softness_ != 0 || !may_fall_below(-price_)) return;
    const double alpha = model_->alpha;
    each_pair([&](int i, int j, double value) {
      const double gain = -price_ - (1 - alpha) * model_->features.at(i, j);
      if (!(gain > 0)) return;
      const double stiffness = alpha * model_->self_loss(i, j);
      if (stiffness == 0) {
        const auto [source, target] = model_->numbering.entry(i, j);
        reject("the optimum is unbounded: (1 - alpha) cost(", source, ", ", target, ") is ",
               -price_ - gain, ", below -(tau_source + tau_target) = ", -price_ + 0.0);
      }
      if (value < -price_) rays.push_back({i, j, gain / stiffness});
    });
    if (!rays.empty()) altered_ = std::make_unique<ShiftedRows>(*values_, 0, -price_);
  }

  /// Calls `solve()`, which returns the mass of the answer or infinity to give up, on G plus a
  /// constant that keeps exp(-G / softness) moderate. Such an answer is downhill if it is heavier
  /// than the plan, so the constant shrinks until it is. Returns whether the constant ended at 0.
  template <class Solve>
  bool solve_lifted(double plan_mass, const Solve& solve) {
    constexpr double moderate_exponent = 12;
    double depth = moderate_exponent * softness_;
    const double least = may_fall_below(-price_ - depth) && depth > 0 ? least_usable() : infinity;
    for (;; depth *= 2) {
      lift_by(least < infinity ? std::max(-price_ - depth - least, 0.0) : 0);
      const double mass = solve();
      if (lift_ == 0 || mass > 2 * plan_mass) return lift_ == 0;
    }
  }

  void lift_by(double lift) {
    if (lift != lift_) altered_ = lift > 0 ? shifted(*values_, lift) : nullptr;
    lift_ = lift;
  }

 private:
  void each_pair(FunctionView<void(int, int, double)> visit) const {
    read_in_order(*values_, [&](int i, const Row& row) {
      for (int k = 0; k < row.size; ++k) visit(i, row.column(k), row.values[k]);
    });
  }

  /// No tensor product is negative.
  [[nodiscard]] bool may_fall_below(double floor) const {
    return model_->alpha < 1 && (1 - model_->alpha) * model_->features.least() < floor;
  }

  /// The least cost among the pairs that a KL penalty does not keep empty.
  [[nodiscard]] double least_usable() const {
    const auto usable = [](const MarginalConstraint& side, int i) {
      return side.weights[i] > 0 || !side.smooth();
    };
    double least = infinity;
    each_pair([&](int i, int j, double value) {
      if (value < least && usable(model_->problem.source, i) && usable(model_->problem.target, j))
        least = value;
    });
    return least;
  }

  const Model* model_;
  const CostRows* values_;
  /// Null while G is as it was given.
  std::unique_ptr<const CostRows> altered_;
  /// The linear cost of creating a unit of mass at both ends; infinite if the rule bounds the mass.
  double price_ = 0;
  /// The fall in cost that multiplies the mass by e.
  double softness_;
  double lift_ = 0;
};

}  // namespace kantor::detail
