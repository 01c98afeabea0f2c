#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/gromov/search/soft_scaling.hpp"
#include "kantor/gromov/search/surrogate.hpp"

namespace kantor::detail {

/// Inexact entropic steps on a `Surrogate`, each of which answers the gradient at the last plan
/// (Gold and Rangarajan, "A graduated assignment algorithm for graph matching", 1996; Peyre, Cuturi
/// and Solomon, 2016). The plans only ever serve as starts, so nothing here needs to converge.
class SoftDescent {
 public:
  /// `problem` is one of the surrogate's two.
  void bind(const Surrogate& surrogate, const Problem& problem, int threads) {
    surrogate_ = &surrogate;
    problem_ = &problem;
    scratch_.threads = threads;
    scaling_.bind(problem);
    has_separate_ = false;
  }

  /// The answer to a guess at the field.
  void begin_from(const Field& guess, double epsilon, SoftPlan& plan) {
    plan.reset(surrogate_->n(), surrogate_->m());
    const auto cost = [&](int i, double* costs) {
      static_cast<void>(guess.write_row(i, surrogate_->alpha, costs));
      surrogate_->add_features(i, costs);
    };
    scaling_.solve(cost, epsilon, plan);
  }

  void step(double epsilon, SoftPlan& plan) {
    linearise(plan, surrogate_->alpha);
    double twice_structure = dot(plan.marginals, separate_);
    for (int i = 0; i < joint_.rows(); ++i) {
      twice_structure += coupling_ * product_kernels().dot_floats(joint_.row(i), plan.masses.row(i),
                                                                  joint_.stride());
    }
    const auto cost = [&](int i, double* costs) {
      write_row(i, costs);
      surrogate_->add_features(i, costs);
    };
    scaling_.solve(cost, epsilon, plan);
    // The linear problem counts the structure cost twice.
    plan.energy = std::isfinite(twice_structure) ? plan.energy - twice_structure / 2 : infinity;
  }

  /// Writes the field of a plan, for an exact descent to start from. False if it is not finite.
  bool write_guess(const SoftPlan& plan, Field& guess) {
    const int n = surrogate_->n();
    const int m = surrogate_->m();
    linearise(plan, 1);
    guess.clear(n, m);
    double floor = 0;
    for (int i = 0; i < n; ++i) {
      checkpoint();
      double* const row = guess.joint() + std::int64_t{i} * m;
      write_row(i, row);
      double greatest = 0;
      const double least = kernels().extremes(row, m, &greatest);
      if (!(least > -far_away && greatest < far_away)) return false;
      floor = std::min(floor, least);
    }
    // A field is cut off at 0, which this one may pass by the error of its products.
    guess.source.terms.assign(n, -floor);
    return true;
  }

 private:
  /// Finds `weight` times the field, as coupling joint(i, j) + separate.source[i] +
  /// separate.target[j].
  void linearise(const SoftPlan& plan, double weight) {
    const Surrogate& surrogate = *surrogate_;
    for (int direction = 0; direction < surrogate.directions; ++direction) {
      surrogate.first.multiply_left(direction, plan.masses, half_, scratch_);
      surrogate.second.multiply_right(direction, half_, direction == 0 ? joint_ : other_, scratch_);
    }
    if (surrogate.directions > 1) add_other_direction();
    coupling_ = weight * surrogate.coupling();

    const bool fixed = problem_->balanced();
    if (fixed && has_separate_ && weight == separate_weight_) return;
    separate_weight_ = weight;
    // With x = unit1 X and y = unit2 Y, the loss (x + offset - y)^2 is the joint term -2 x y plus
    // x^2 + 2 offset x + offset^2 plus y^2 - 2 offset y.
    const double offset = surrogate.first.centre() - surrogate.second.centre();
    sum_squares(surrogate.first, offset, offset * offset,
                fixed ? problem_->source.weights : plan.marginals.source, separate_.source);
    sum_squares(surrogate.second, -offset, 0,
                fixed ? problem_->target.weights : plan.marginals.target, separate_.target);
    has_separate_ = true;
  }

  void add_other_direction() {
    factors_.fill(joint_.cols(), joint_.stride(), 1);
    for (int i = 0; i < joint_.rows(); ++i) {
      product_kernels().combine_floats(1, other_.row(i), factors_.data(), 1, joint_.row(i),
                                       joint_.stride(), joint_.row(i));
    }
  }

  /// The sums over k of marginal[k] (x^2 + 2 offset x + constant), for x = unit X(i, k).
  void sum_squares(const Relation& relation, double offset, double constant,
                   const Array<double>& marginal, Array<double>& sums) {
    const ProductKernels& loops = product_kernels();
    const int stride = relation.entries(0).stride();
    const double unit = relation.unit();
    const double weight = 2 * separate_weight_ * surrogate_->weight / surrogate_->directions;
    factors_.narrow(marginal, stride);
    squares_.fill(0, stride, 0);
    sums.assign(marginal.size(), 0);
    Pace pace;
    for (int direction = 0; direction < surrogate_->directions; ++direction) {
      for (int i = 0; i < sums.size(); ++i) {
        pace.add(stride);
        const float* row = relation.entries(direction).row(i);
        loops.combine_floats(1, row, row, 0, row, stride, squares_.data());
        const double second = loops.dot_floats(squares_.data(), factors_.data(), stride);
        const double first = loops.dot_floats(row, factors_.data(), stride);
        sums[i] += weight * (unit * (unit * second + 2 * offset * first) + constant);
      }
    }
  }

  void write_row(int i, double* out) const {
    product_kernels().widen_onto(joint_.row(i), coupling_, separate_.source[i],
                                 separate_.target.data(), joint_.cols(), out);
  }

  const Surrogate* surrogate_ = nullptr;
  const Problem* problem_ = nullptr;
  SoftScaling scaling_;
  Relation::Scratch scratch_;
  FloatMatrix half_, joint_, other_;
  double coupling_ = 0;
  Marginals separate_;
  /// Under Balanced the separate terms change only with their weight.
  bool has_separate_ = false;
  double separate_weight_ = 0;
  FloatRow factors_, squares_;
};

}  // namespace kantor::detail
