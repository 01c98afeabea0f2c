#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gromov/active_set.hpp"
#include "kantor/detail/gromov/implicit/gradient_cloud.hpp"
#include "kantor/detail/gromov/implicit/gradient_rows.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

/// A `TensorProduct` in linear memory: a term for each source and each target, and a joint term
/// that is sparse or has the low rank of the thin side (Scetbon, Peyre and Cuturi, "Linear-time
/// Gromov Wasserstein distances using low rank couplings and costs", 2022).
class ImplicitProduct {
 public:
  explicit ImplicitProduct(const ImplicitModel& model) : model_(&model) {}

  /// Becomes that of a plan.
  void assign(const PlanEntries& plan) {
    if (model_->thin != nullptr) return assign(Projection(*model_, plan));
    projection_.marginals.read(plan, model_->n(), model_->m());
    find_terms();
    sparse_.emplace(*model_, plan);
  }

  /// The same for a model with a thin side.
  void assign(Projection plan) {
    projection_ = std::move(plan);
    find_terms();
    const ThinMatrix half = projection_.sums * model_->thin->core();
    wide_ = model_->wide().times(0, half);
    if (model_->directions() == 1) return wide_.blend(0, -4, wide_);
    wide_.blend(-2, -2, model_->wide().times(1, half));
  }

  [[nodiscard]] const Projection& projection() const { return projection_; }

  /// No loss is negative, so a negative sum is rounding.
  [[nodiscard]] double at(int i, int j) const {
    double entry = terms_.source[i] + terms_.target[j];
    if (sparse_) {
      sparse_->add_entry(i, j, 1, entry);
    } else {
      entry += dot(source_factor().row(i), target_factor().row(j), wide_.cols());
    }
    return std::max(entry, 0.0);
  }

  [[nodiscard]] double inner(const PlanEntries& plan) const {
    constexpr int steps_per_entry = 32;
    Sum sum;
    Pace pace;
    for (const PlanEntry& entry : plan) {
      pace.add(steps_per_entry);
      sum += entry.mass * at(entry.source, entry.target);
    }
    return sum.value();
  }

  [[nodiscard]] double inner(const Projection& plan) const {
    Sum sum;
    for (const auto side : {&Marginals::source, &Marginals::target}) {
      for (int i = 0; i < (terms_.*side).size(); ++i)
        sum += (plan.marginals.*side)[i] * (terms_.*side)[i];
    }
    for (int i = 0; i < wide_.rows(); ++i) sum += dot(wide_.row(i), plan.sums.row(i), wide_.cols());
    return std::max(sum.value(), 0.0);
  }

  /// As in `TensorProduct`. The moments of a low rank are sums over all points, and add their
  /// errors.
  [[nodiscard]] double rounding(const Marginals& plan) const {
    constexpr double of_moments = 16;
    return (sparse_ ? 1 : of_moments) * sum_rounding * dot(plan, terms_);
  }

  /// The values of the `Gradient`, but for terms that change no plan. With a thin side they own
  /// their data, and otherwise they last as long as this product.
  [[nodiscard]] std::shared_ptr<const CostRows> gradient() const {
    const double alpha = model_->alpha;
    const std::shared_ptr<const CostRows>& features = model_->features.rows();
    const CloudRows* cloud = features ? features->cloud() : nullptr;
    const bool matter = features && (alpha < 1 || cloud == nullptr);
    const bool join_cloud =
        matter && !sparse_ && cloud != nullptr && cloud->geometry().form == Geometry::Form::squares;
    std::shared_ptr<const CostRows> rows;
    if (sparse_) {
      rows = std::make_shared<const SparseGradient>(*sparse_, terms_, alpha);
    } else {
      rows = GradientCloud({source_factor(), terms_.source, model_->problem.source},
                           {target_factor(), terms_.target, model_->problem.target})
                 .rows(alpha, join_cloud ? cloud : nullptr, 1 - alpha);
    }
    if (!matter || join_cloud) return rows;
    return std::make_shared<const FusedRows>(std::move(rows), features, 1 - alpha);
  }

 private:
  void find_terms() {
    terms_.clear(model_->n(), model_->m());
    model_->first.add_squares(projection_.marginals.source, terms_.source);
    model_->second.add_squares(projection_.marginals.target, terms_.target);
    if (!(sum_of(terms_.source) + sum_of(terms_.target) < infinity)) reject_overflow();
  }

  [[nodiscard]] const ThinMatrix& source_factor() const {
    return model_->sources_thin() ? model_->thin->factor() : wide_;
  }
  [[nodiscard]] const ThinMatrix& target_factor() const {
    return model_->sources_thin() ? wide_ : model_->thin->factor();
  }

  const ImplicitModel* model_;
  Projection projection_;
  Marginals terms_;
  /// The joint term is one of these: itself, or its factor on the wide side.
  std::optional<SparseJoint> sparse_;
  ThinMatrix wide_;
};

/// An implicit product takes less time than one pass over its gradient, so it is made anew.
template <>
class RunningProduct<ImplicitModel> {
 public:
  using Memory = CostStore;

  RunningProduct(const ImplicitModel& model, int threads, Memory& memory)
      : model_(&model), threads_(threads), store_(&memory), product_(model) {}

  [[nodiscard]] ImplicitProduct& product() { return product_; }
  void forget() {}
  void move_to(const PlanEntries& plan, const Marginals& /*marginals*/, double /*harmless*/) {
    product_.assign(plan);
  }

  const CostRows& gradient() {
    rows_ = product_.gradient();
    const bool points =
        rows_->cloud() != nullptr && SimplexEngine::prefers_points(*rows_, model_->problem);
    if (points || rows_->sparse() || !worth_storing(*rows_, rows_->dimension())) return *rows_;
    return stored_.emplace(*rows_, threads_, *store_);
  }

  double measure(const PlanEntries& vertex, const ActiveSet& plan, Array<double>& overlaps) const {
    ImplicitProduct own(*model_);
    own.assign(vertex);
    overlaps.resize(plan.size());
    for (int k = 0; k < plan.size(); ++k) overlaps[k] = own.inner(plan.atom(k).entries);
    return own.inner(vertex) / 2;
  }

 private:
  const ImplicitModel* model_;
  int threads_;
  CostStore* store_;
  ImplicitProduct product_;
  std::shared_ptr<const CostRows> rows_;
  std::optional<StoredRows> stored_;
};

}  // namespace kantor::detail
