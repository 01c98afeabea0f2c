#pragma once

#include <cmath>
#include <cstdint>

#include "kantor/adapt/transport.hpp"
#include "kantor/detail/adapt/step.hpp"
#include "kantor/detail/adapt/streamed_structure.hpp"
#include "kantor/detail/eigen/products.hpp"
#include "kantor/detail/gromov/plans.hpp"
#include "kantor/gromov.hpp"

namespace kantor::detail {

/// A step that needs no matrix still returns a dense plan if it has no more entries than this.
inline constexpr Threshold<std::int64_t> most_entries_of_a_dense_step{std::int64_t{1} << 24};

/// Takes a few Frank-Wolfe steps on the fused Gromov-Wasserstein problem between two batches, and
/// differentiates its objective in the networks' outputs: section 3.3 of Malka,
/// "Gromov-Wasserstein optimal transport for heterogeneous domain adaptation".
class GromovTerm {
  using Classes = adapt::Classes;
  using Matrix = adapt::Matrix;
  using Outputs = adapt::Outputs;
  using StepResult = adapt::StepResult;

 public:
  adapt::GromovTransport options;

  const StepResult& solve(const Outputs& source, const Classes& source_classes,
                          const Outputs& target, const Classes& known) {
    read_batches(source, source_classes, target, known);
    if (streams(source, target)) {
      Lines lines(source, target, options.normalise);
      find_large_plan(ClassCost(by_class_, source_classes, known), lines);
      differentiate_features(source, source_classes, target);
      return differentiate_structures(lines);
    }
    measure(source, target);
    cost_.resize(source_classes.size(), by_class_.cols());
    for (Eigen::Index i = 0; i < cost_.rows(); ++i) cost_.row(i) = by_class_.row(source_classes[i]);
    forbid_other_classes(source_classes, known, cost_);
    find_small_plan();
    differentiate_features(source, source_classes, target);
    return differentiate_structures(source, target);
  }

  const StepResult& with_last_plan(const Outputs& source, const Classes& source_classes,
                                   const Outputs& target) {
    read_batches(source, source_classes, target, {});
    result_.sparse_plan.size() > 0 ? check_last_plan(result_.sparse_plan, source, target)
                                   : check_last_plan(result_.plan, source, target);
    differentiate_features(source, source_classes, target);
    if (streams(source, target)) {
      Lines lines(source, target, options.normalise);
      return differentiate_structures(lines);
    }
    measure(source, target);
    return differentiate_structures(source, target);
  }

 private:
  /// The distances of large batches.
  struct Lines {
    DistanceLines first, second;

    Lines(const Outputs& source, const Outputs& target, bool normalise)
        : first(source.embeddings, normalise, 1), second(target.embeddings, normalise, 1) {}
  };

  /// The distances within one side of a small batch, and the derivatives of the loss in them.
  struct DistanceTable {
    Matrix values, slopes;
    /// What the distances were divided by, or 0 if they were not.
    double mean = 0;

    void measure(const Matrix& points, bool normalise) {
      values.setZero(points.rows(), points.rows());
      slopes = values;
      for (Eigen::Index i = 0; i < points.rows(); ++i) {
        for (Eigen::Index k = 0; k < i; ++k)
          values(i, k) = values(k, i) = (points.row(i) - points.row(k)).norm();
      }
      mean = normalise ? values.mean() : 0;
      if (mean > 0) values /= mean;
    }

    /// Adds the gradient in the points. Two that coincide exert no pull on each other.
    void pull_back(const Matrix& points, Products& products, Matrix& gradient) {
      if (mean > 0) slopes.array() -= slopes.cwiseProduct(values).mean();
      slopes = (values.array() > 0).select(slopes.array() / values.array(), 0);
      for (Eigen::Index i = 0; i < slopes.rows(); ++i) slopes(i, i) = -slopes.row(i).sum();
      products.add(gradient, mean > 0 ? -2 / (mean * mean) : -2, slopes, points);
    }
  };

  void read_batches(const Outputs& source, const Classes& source_classes, const Outputs& target,
                    const Classes& known) {
    if (options.loss != Loss::squared && options.loss != Loss::absolute) {
      reject("GromovTransport::loss must be squared or absolute");
    }
    if (!std::isfinite(options.offset))
      reject("offset is ", options.offset, ", but must be finite");
    check_at_least("steps", options.steps, 0);
    check_batches(source, source_classes, target, known);
    by_class_ = target.probabilities.transpose().unaryExpr(
        [&](double p) { return options.offset - std::log(floored(p)); });
  }

  [[nodiscard]] bool streams(const Outputs& source, const Outputs& target) const {
    return matches_without_matrices(options.loss, source.embeddings.rows(),
                                    target.embeddings.rows());
  }

  void measure(const Outputs& source, const Outputs& target) {
    first_.measure(source.embeddings, options.normalise);
    second_.measure(target.embeddings, options.normalise);
  }

  // Both descents start at the empty plan, where the gradient is the feature cost.

  void find_small_plan() {
    solver_.options().start.setZero(cost_.rows(), cost_.cols());
    solver_.options().sparse_start.reset();
    result_.plan = descend(cost_, first_.values, second_.values);
    if (result_.sparse_plan.size() > 0) result_.sparse_plan.resize(0, 0);
  }

  void find_large_plan(const ClassCost& cost, const Lines& lines) {
    solver_.options().start.resize(0, 0);
    solver_.options().sparse_start.emplace(lines.first.points().rows(),
                                           lines.second.points().rows());
    result_.sparse_plan = descend(cost, lines.first.structure(), lines.second.structure());
    const bool modest = result_.sparse_plan.size() <= most_entries_of_a_dense_step();
    result_.plan = modest ? Matrix(result_.sparse_plan) : Matrix();
  }

  template <class C, class Structure>
  const Eigen::SparseMatrix<double>& descend(const C& cost, const Structure& c1,
                                             const Structure& c2) {
    solver_.options().loss = options.loss;
    solver_.options().max_iterations = options.steps;
    solver_.method().threads = 1;
    const auto& solved =
        solver_.solve_fused(cost, c1, c2, uniform_weights(c1.rows()), uniform_weights(c2.rows()),
                            options.alpha, options.rule);
    result_.status = solved.status;
    result_.mass = solved.mass;
    entries_.clear();
    for (int j = 0; j < c2.rows(); ++j) {
      for (Eigen::SparseMatrix<double>::InnerIterator entry(solved.plan, j); entry; ++entry) {
        entries_.push_back({entry.index(), j, entry.value()});
      }
    }
    return solved.plan;
  }

  /// Begins the loss and the gradients.
  void differentiate_features(const Outputs& source, const Classes& source_classes,
                              const Outputs& target) {
    clear_loss(source, target, result_);
    for (const PlanEntry& entry : entries_) {
      const int k = source_classes[entry.source];
      const double share = (1 - options.alpha) * entry.mass;
      result_.loss += share * by_class_(k, entry.target);
      result_.target.probabilities(entry.target, k) -=
          share / floored(target.probabilities(entry.target, k));
    }
  }

  const StepResult& differentiate_structures(Lines& lines) {
    result_.loss += differentiate_by_lines(lines.first, lines.second, entries_, options.alpha,
                                           result_.source.embeddings, result_.target.embeddings);
    return result_;
  }

  const StepResult& differentiate_structures(const Outputs& source, const Outputs& target) {
    // By Euler's theorem, a homogeneous loss is its slope times the excess over its degree.
    const double degree = options.loss == Loss::squared ? 2 : 1;
    for (const PlanEntry& a : entries_) {
      for (const PlanEntry& b : entries_) {
        const double excess =
            first_.values(a.source, b.source) - second_.values(a.target, b.target);
        const double sign = excess == 0 ? 0 : std::copysign(1.0, excess);
        const double slope =
            options.alpha * a.mass * b.mass * (options.loss == Loss::squared ? 2 * excess : sign);
        result_.loss += slope * excess / degree;
        first_.slopes(a.source, b.source) += slope;
        second_.slopes(a.target, b.target) -= slope;
      }
    }
    first_.pull_back(source.embeddings, products_, result_.source.embeddings);
    second_.pull_back(target.embeddings, products_, result_.target.embeddings);
    return result_;
  }

  GromovSolver<NetworkSimplex> solver_;
  Products products_;
  DistanceTable first_, second_;
  Matrix by_class_, cost_;
  PlanEntries entries_;
  StepResult result_;
};

}  // namespace kantor::detail
