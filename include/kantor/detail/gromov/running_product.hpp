#pragma once

#include <optional>

#include "kantor/detail/gromov/active_set.hpp"
#include "kantor/detail/gromov/tuning.hpp"

namespace kantor::detail {

/// The tensor product of a sparse plan between dense structures, which follows that plan from step
/// to step.
template <>
class RunningProduct<GromovModel> {
 public:
  struct Memory {
    /// The tensor product of `plan`, and how the next plan differs from that.
    TensorProduct product;
    PlanEntries plan, change;
    /// To save an n x m array, this holds the gradient during a call of the oracle, and the
    /// vertex's tensor product after it.
    TensorProduct spare;
  };

  RunningProduct(GromovModel& model, int /*threads*/, Memory& memory)
      : model_(model), memory_(memory) {}

  [[nodiscard]] TensorProduct& product() { return memory_.product; }

  /// The product may have been written over.
  void forget() { current_ = false; }

  /// Becomes that of `plan`, to within a `harmless` error. Between vertices few entries change, and
  /// only those need adding.
  void move_to(const PlanEntries& plan, const Marginals& marginals, double harmless) {
    LossTensor& tensor = model_.tensor;
    checkpoint();
    if (current_) {
      combine(1, plan, -1, memory_.plan, memory_.change);
      checkpoint();
      current_ = tensor.work(memory_.change) < tensor.work(plan);
    }
    if (current_) {
      tensor.add(memory_.change, product());
      // Earlier plans, if much heavier, have left errors that would now matter.
      current_ = model_.alpha * product().rounding(marginals) <= harmless;
    }
    if (!current_) {
      product().clear(model_.n(), model_.m());
      tensor.add(plan, product());
    }
    current_ = true;
    combine(1, plan, 0, {}, memory_.plan);  // a copy with checkpoints
  }

  /// The values of the `Gradient`, until another member is called.
  const CostRows& gradient() {
    double* const room = memory_.spare.borrow(product().entries());
    return gradient_.emplace(model_.write_gradient(product(), room), model_.n(), model_.m(),
                             model_.m(), 1);
  }

  /// Returns the structure cost of a vertex, and finds its overlaps with the atoms of the plan.
  double measure(const PlanEntries& vertex, const ActiveSet& plan, Array<double>& overlaps) {
    // The tensor product of the plan is that of its atom if it has only one.
    const bool one_atom = plan.size() == 1;
    const auto count = static_cast<double>(vertex.size());
    const double pairs = count * (count / 2 + (one_atom ? 0 : static_cast<double>(plan.entries())));
    const double n = model_.n();
    const double m = model_.m();
    const bool directly =
        pairs <= model_.tensor.work(vertex) / tuning::work_of_a_pair + n * n + m * m;
    if (!directly) {
      memory_.spare.clear(model_.n(), model_.m());
      model_.tensor.add(vertex, memory_.spare);
    }
    const auto overlap_with = [&](const PlanEntries& other) {
      return directly ? model_.tensor.inner(other, vertex) : memory_.spare.inner(other);
    };
    overlaps.resize(plan.size());
    for (int k = 0; k < plan.size(); ++k)
      overlaps[k] = one_atom ? product().inner(vertex) : overlap_with(plan.atom(k).entries);
    return overlap_with(vertex) / 2;
  }

 private:
  GromovModel& model_;
  Memory& memory_;
  std::optional<DenseRows<double>> gradient_;
  /// Whether the product is that of the plan in the memory.
  bool current_ = false;
};

}  // namespace kantor::detail
