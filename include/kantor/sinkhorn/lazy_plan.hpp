#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <utility>

#include "kantor/core/capacity.hpp"
#include "kantor/core/error.hpp"
#include "kantor/cost/passes.hpp"
#include "kantor/sinkhorn/gibbs_row.hpp"
#include "kantor/sinkhorn/operator.hpp"

namespace kantor {

namespace detail {
struct PlanAccess;
}  // namespace detail

/// Sinkhorn's plan for a point cloud or a callable. It owns a copy of the cost and O(n + m)
/// numbers, and computes its rows when they are needed.
template <class Real>
class LazyPlan {
 public:
  using Scalar = Real;
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  LazyPlan() = default;
  /// @private
  LazyPlan(std::shared_ptr<const detail::CostRows> cost,
           std::shared_ptr<const detail::Accelerator> accelerator, detail::PlanFactors factors,
           int threads)
      : cost_(std::move(cost)), accelerator_(std::move(accelerator)), factors_(std::move(factors)) {
    factors_.threads = threads;
  }

  [[nodiscard]] Eigen::Index rows() const { return factors_.row_sums.size(); }
  [[nodiscard]] Eigen::Index cols() const { return factors_.beta.size(); }

  /// P 1, the mass that each source sends.
  [[nodiscard]] Vector source_marginal() const { return vector_of(factors_.row_sums); }
  /// P' 1, the mass that each target receives.
  [[nodiscard]] Vector target_marginal() const {
    // A stop leaves a rank of `mpi::solve` without the sums over its own rows.
    if (factors_.column_sums.size() < cols()) return apply_transpose(Vector::Ones(rows()));
    return vector_of(factors_.column_sums);
  }

  /// P * values, for values with a row for each target.
  template <class Values>
  [[nodiscard]] Matrix apply(const Eigen::MatrixBase<Values>& values) const {
    check_rows("apply", values.rows(), cols());
    const Eigen::MatrixXd& by_target = values.template cast<double>();
    if (accelerator_) return accelerated(false, by_target).template cast<Scalar>();
    Matrix product(rows(), values.cols());
    detail::RowPasses passes;
    each_row(passes, [&](int i, const RowView& row, int /*block*/) {
      for (Eigen::Index k = 0; k < product.cols(); ++k)
        product(i, k) = static_cast<Scalar>(detail::scaling_kernels().dot(
            row.data(), by_target.col(k).data(), static_cast<int>(row.size())));
    });
    return product;
  }

  /// P' * values, for values with a row for each source.
  template <class Values>
  [[nodiscard]] Matrix apply_transpose(const Eigen::MatrixBase<Values>& values) const {
    check_rows("apply_transpose", values.rows(), rows());
    const Eigen::MatrixXd& by_source = values.template cast<double>();
    if (!cost_) return Matrix::Zero(0, values.cols());
    if (accelerator_) return accelerated(true, by_source).template cast<Scalar>();
    // Each block of rows sums on its own; a few columns at a time keep those sums small.
    constexpr Eigen::Index batch = 16;
    Matrix product(cols(), values.cols());
    detail::RowPasses passes;
    passes.bind(*cost_, factors_.threads);
    for (Eigen::Index first = 0; first < values.cols(); first += batch) {
      const Eigen::Index count = std::min(batch, values.cols() - first);
      Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(cols(), count * (passes.blocks() + 1));
      each_row(passes, [&](int i, const RowView& row, int block) {
        for (Eigen::Index k = 0; k < count; ++k)
          sums.col((block + 1) * count + k) += by_source(i, first + k) * row;
      });
      for (int block = 1; block <= passes.blocks(); ++block)
        sums.leftCols(count) += sums.middleCols(block * count, count);
      product.middleCols(first, count) = sums.leftCols(count).template cast<Scalar>();
    }
    return product;
  }

  /// The same as `apply`.
  template <class Values>
  [[nodiscard]] Matrix operator*(const Eigen::MatrixBase<Values>& values) const {
    return apply(values);
  }

  /// Lets `plan.transpose() * values` stand for `apply_transpose`, as with a plan that is a matrix.
  /// It refers to the plan.
  class Transpose {
   public:
    explicit Transpose(const LazyPlan& plan) : plan_(&plan) {}
    template <class Values>
    [[nodiscard]] Matrix operator*(const Eigen::MatrixBase<Values>& values) const {
      return plan_->apply_transpose(values);
    }

   private:
    const LazyPlan* plan_;
  };
  [[nodiscard]] Transpose transpose() const { return Transpose(*this); }

  /// What source i sends to each target.
  [[nodiscard]] Vector row(Eigen::Index i) const {
    if (i < 0 || i >= rows())
      detail::reject("LazyPlan::row: i is ", i, ", but there are ", rows(), " rows");
    detail::Worker worker;
    detail::Row costs;
    cost_->read(static_cast<int>(i), 1, &costs, worker.tile);
    return compute(static_cast<int>(i), costs, worker).template cast<Scalar>();
  }

  /// The whole n x m matrix.
  ///
  /// @throws InvalidInput if that would not fit in memory.
  [[nodiscard]] Matrix to_dense() const {
    detail::require_memory("LazyPlan::to_dense: a plan", rows(), cols(), sizeof(Scalar),
                           "use apply, apply_transpose or row, which need no matrix");
    Matrix dense(rows(), cols());
    if (dense.size() == 0) return dense;
    detail::RowPasses passes;
    each_row(passes, [&](int i, const RowView& row, int /*block*/) {
      dense.row(i) = row.transpose().template cast<Scalar>();
    });
    return dense;
  }

 private:
  friend struct detail::PlanAccess;
  using RowView = Eigen::Map<Eigen::VectorXd>;

  static Vector vector_of(const detail::Array<double>& values) {
    return Eigen::Map<const Eigen::VectorXd>(values.data(), values.size()).template cast<Scalar>();
  }

  static void check_rows(const char* function, Eigen::Index found, Eigen::Index needed) {
    if (found != needed)
      detail::reject("LazyPlan::", function, ": values has ", found, " rows, but needs ", needed);
  }

  RowView compute(int i, const detail::Row& costs, detail::Worker& worker) const {
    worker.make_room(costs.size);
    RowView row(worker.values.data(), costs.size);
    const detail::GibbsRow gibbs = detail::gibbs_row(costs, factors_.beta.data(), factors_.epsilon,
                                                     detail::PlanFactors::floor, row.data());
    row *= factors_.row_factor(i, gibbs);
    return row;
  }

  [[nodiscard]] Eigen::MatrixXd accelerated(bool transposed, const Eigen::MatrixXd& values) const {
    if (!factors_.row_factors.empty()) return accelerator_->apply(factors_, transposed, values);
    detail::PlanFactors whole = factors_;
    whole.row_factors.assign(rows(), 1);
    const Eigen::MatrixXd sums =
        accelerator_->apply(whole, false, Eigen::MatrixXd::Ones(cols(), 1));
    for (int i = 0; i < rows(); ++i) whole.row_factors[i] = factors_.row_factor(i, {0, sums(i)});
    return accelerator_->apply(whole, transposed, values);
  }

  template <class Visit>
  void each_row(detail::RowPasses& passes, const Visit& visit) const {
    if (!cost_) return;
    passes.bind(*cost_, factors_.threads);
    passes.each_row([&](int i, const detail::Row& costs, int block, detail::Worker& worker) {
      visit(i, compute(i, costs, worker), block);
    });
  }

  std::shared_ptr<const detail::CostRows> cost_;
  /// Null for most costs.
  std::shared_ptr<const detail::Accelerator> accelerator_;
  detail::PlanFactors factors_;
};

namespace detail {

struct PlanAccess {
  /// Only for a plan that came from a solve.
  template <class Real>
  static const CostRows& cost(const LazyPlan<Real>& plan) {
    return *plan.cost_;
  }
  template <class Real>
  static const PlanFactors& factors(const LazyPlan<Real>& plan) {
    return plan.factors_;
  }
};

}  // namespace detail
}  // namespace kantor
