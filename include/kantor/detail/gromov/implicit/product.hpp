#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "kantor/detail/gromov/implicit/fused_rows.hpp"
#include "kantor/detail/gromov/implicit/gradient_cloud.hpp"
#include "kantor/detail/gromov/implicit/model.hpp"
#include "kantor/detail/gromov/implicit/sparse_gradient.hpp"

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
    sparse_ = std::make_shared<const SparseJoint>(model_->graph(Side::sources),
                                                  model_->graph(Side::targets), plan);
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

  /// The same for what need not be the projection of any plan, so that entries could be negative. A
  /// rule that creates mass would create it there without end, so then all are raised to prevent
  /// that.
  void guess(Projection plan) {
    assign(std::move(plan));
    if (!bounds_no_marginal()) return;
    raised_by_ = std::max(-least_cost(*cloud(terms_).rows(1, nullptr, 0), 1), 0.0);
    for (double& term : terms_.source) term += raised_by_;
  }

  [[nodiscard]] const Projection& projection() const { return projection_; }
  [[nodiscard]] double raised_by() const { return raised_by_; }

  /// No loss is negative, so a negative sum is rounding.
  [[nodiscard]] double at(int i, int j) const {
    double entry = terms_.source[i] + terms_.target[j];
    if (sparse_) {
      entry = sparse_->add_entry(i, j, 1, entry);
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

  /// As in `TensorProduct`.
  [[nodiscard]] double rounding(const Marginals& plan) const {
    return error_share() * dot(plan, terms_);
  }

  /// The values of the `Gradient`, but for terms that change no plan. With a thin side they need
  /// nothing of the structures, and so can be a lazy plan's cost.
  [[nodiscard]] std::shared_ptr<const CostRows> gradient() const {
    const double alpha = model_->alpha;
    const std::shared_ptr<const CostRows>& features = model_->features.rows();
    const CloudRows* points = features ? features->cloud() : nullptr;
    const bool matter = features && (alpha < 1 || points == nullptr);
    const bool join_cloud = matter && !sparse_ && points != nullptr &&
                            points->geometry().form == Geometry::Form::squares;
    Marginals terms = terms_;
    // Where mass is free to create, not even rounding may make a cost negative.
    const double margin =
        bounds_no_marginal() ? error_share() * (largest(terms.source) + largest(terms.target)) : 0;
    for (double& term : terms.source) term += margin;
    std::shared_ptr<const CostRows> rows =
        sparse_ ? std::make_shared<const SparseGradient>(sparse_, std::move(terms), alpha)
                : cloud(terms).rows(alpha, join_cloud ? points : nullptr, 1 - alpha);
    if (!matter || join_cloud) return rows;
    return std::make_shared<const FusedRows>(std::move(rows), features, 1 - alpha);
  }

 private:
  /// The error of an entry, as a share of its two terms. The moments of a low rank are sums over
  /// all points, and add their own errors.
  [[nodiscard]] double error_share() const {
    constexpr double of_moments = 16;
    return (sparse_ ? 1 : of_moments) * sum_rounding;
  }
  [[nodiscard]] bool bounds_no_marginal() const {
    return model_->problem.source.tau + model_->problem.target.tau < infinity;
  }
  static double largest(const Array<double>& terms) {
    return *std::max_element(terms.begin(), terms.end());
  }

  [[nodiscard]] GradientCloud cloud(const Marginals& terms) const {
    return {{source_factor(), terms.source, model_->problem.source},
            {target_factor(), terms.target, model_->problem.target}};
  }

  void find_terms() {
    raised_by_ = 0;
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
  double raised_by_ = 0;
  /// The joint term is one of these: itself, or its factor on the wide side.
  std::shared_ptr<const SparseJoint> sparse_;
  ThinMatrix wide_;
};

}  // namespace kantor::detail
