#pragma once

#include <Eigen/SparseCore>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "kantor/cost/types.hpp"
#include "kantor/sinkhorn/cloud_operator.hpp"
#include "kantor/sinkhorn/lazy_plan.hpp"
#include "kantor/sinkhorn/ranges.hpp"
#include "kantor/sinkhorn/row_operator.hpp"

namespace kantor::detail {

template <class C>
struct EntropicPlan {
  using Type = LazyPlan<ScalarOf<C>>;
};
template <DenseCost C>
struct EntropicPlan<C> {
  using Type = DenseLike<C>;
};
template <SparseCost C>
struct EntropicPlan<C> {
  using Type = Eigen::SparseMatrix<ScalarOf<C>>;
};

/// Chooses the `GibbsOperator` for a cost, and has it leave the plan in the form that suits the
/// cost.
class EntropicPasses {
 public:
  /// `solve(rows, kernel)` returns the factors of the plan that it measured last, or null if there
  /// is no plan. Then `plan` is all zeros and this returns false.
  template <class C, class Solve>
  bool form_plan(const C& cost, int n, int m, int threads, const Solve& solve,
                 typename EntropicPlan<C>::Type& plan) {
    using Scalar = ScalarOf<C>;
    const PlanFactors* factors = nullptr;
    const auto solve_by_rows = [&](const CostRows& rows, const PlanStorage& storage) {
      row_operator_.bind(rows, threads, storage);
      factors = solve(rows, row_operator_);
    };
    if constexpr (DenseCost<C>) {
      require_memory("Sinkhorn: a cost matrix with its dense plan", n, m, 2 * sizeof(Scalar),
                     "pass a PointCloud, a Grid or a function (i, j) -> cost, whose plan is not "
                     "stored, or use NetworkSimplex");
      plan.resize(n, m);
      with_rows(cost, n, m, threads, stored_cost_, [&](const CostRows& rows) {
        solve_by_rows(rows, storage_at(plan.data(), plan.size()));
      });
    } else if constexpr (SparseCost<C>) {
      Eigen::SparseMatrix<Scalar, is_transposed<C> ? Eigen::ColMajor : Eigen::RowMajor> along(n, m);
      with_rows(cost, n, m, threads, stored_cost_, [&](const CostRows& rows) {
        copy_pattern(rows, along);
        solve_by_rows(rows, storage_at(along.valuePtr(), along.nonZeros()));
      });
      if (factors != nullptr) plan = along;
    } else {
      const std::shared_ptr<const Accelerator> accelerator = accelerator_of(cost);
      if (accelerator) {
        factors = solve(*owned_rows(cost, n, m), *accelerator->make_operator(threads));
      } else {
        with_rows(cost, n, m, threads, stored_cost_,
                  [&](const CostRows& rows) { solve_by_rows(rows, {}); });
      }
      if (factors != nullptr)
        plan = LazyPlan<Scalar>(owned_rows(cost, n, m), accelerator, *factors, threads);
    }
    if (factors == nullptr) form_empty_plan(cost, n, m, plan);
    return factors != nullptr;
  }

  template <class C>
  static void form_empty_plan(const C& cost, int n, int m, typename EntropicPlan<C>::Type& plan) {
    if constexpr (MatrixCost<C>) {
      plan.resize(n, m);
      if constexpr (DenseCost<C>)
        prefer_huge_pages(plan.data(), static_cast<std::size_t>(plan.size()) * sizeof(ScalarOf<C>));
      plan.setZero();
    } else {
      PlanFactors factors;
      factors.clear(n, m);
      plan = LazyPlan<ScalarOf<C>>(owned_rows(cost, n, m), accelerator_of(cost), factors, 1);
    }
  }

 private:
  /// Null for a cost that is best read by its rows.
  template <class C>
  static std::shared_ptr<const Accelerator> accelerator_of(const C& cost) {
    if constexpr (CloudCost<C>) {
      if (const auto& own = CloudAccess::accelerator(cost)) return own;
      const auto& rows = CloudAccess::rows(cost);
      if (CloudAccelerator::suits(*rows)) return std::make_shared<const CloudAccelerator>(rows);
    }
    return nullptr;
  }

  template <class Scalar>
  static PlanStorage storage_at(Scalar* data, Eigen::Index size) {
    const std::span<Scalar> entries(data, static_cast<std::size_t>(size));
    prefer_huge_pages(data, entries.size_bytes());
    if constexpr (std::is_same_v<Scalar, float>) {
      return {.floats = entries};
    } else {
      return {.doubles = entries};
    }
  }

  template <class Sparse>
  static void copy_pattern(const CostRows& rows, Sparse& plan) {
    plan.reserve(rows.entries());
    Array<double> unused;
    for (int i = 0; i < rows.rows(); ++i) {
      if (i % range_length == 0) checkpoint();
      Row row;
      rows.read(i, 1, &row, unused);
      plan.startVec(i);
      for (int k = 0; k < row.size; ++k) plan.insertBackByOuterInner(i, row.column(k)) = 0;
    }
    plan.finalize();
  }

  CostStore stored_cost_;
  RowOperator row_operator_;
};

}  // namespace kantor::detail
