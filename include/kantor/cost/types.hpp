#pragma once

// The types that a caller may pass as a cost, and how each becomes `CostRows`.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <memory>
#include <type_traits>

#include "kantor/cost/callable.hpp"
#include "kantor/cost/dense.hpp"
#include "kantor/cost/point_cloud.hpp"
#include "kantor/cost/sparse.hpp"
#include "kantor/cost/stored.hpp"

namespace kantor {
namespace detail {

// Segments and the like derive from the base of another type than their own, so deduction is the
// test.
template <class Derived>
void as_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void as_sparse(const Eigen::SparseMatrixBase<Derived>&);

template <class C>
concept DenseCost = requires(const C& cost) {
  detail::as_dense(cost);
};
template <class C>
concept SparseCost = requires(const C& cost) {
  detail::as_sparse(cost);
};
template <class C>
concept CloudCost =
    std::derived_from<C, PointCloud<float>> || std::derived_from<C, PointCloud<double>>;
template <class C>
concept MatrixCost = DenseCost<C> || SparseCost<C>;
template <class C>
concept CallableCost =
    !MatrixCost<C> && !CloudCost<C> &&
    std::is_arithmetic_v<std::remove_cvref_t<std::invoke_result_t<const C&, int, int>>>;

/// Passes the library's own rows wherever a caller's cost can go. They must outlive the result.
struct RowsCost {
  const CostRows* rows;

  double operator()(int i, int j) const { return rows->at(i, j); }
};

template <class C>
struct NumberOf {
  using Type = typename C::Scalar;
};
template <CallableCost C>
struct NumberOf<C> {
  using Type = std::remove_cvref_t<std::invoke_result_t<const C&, int, int>>;
};

}  // namespace detail

/// A dense or sparse Eigen matrix, a `PointCloud`, or a function (i, j) -> cost. A function is
/// called on several threads at once unless the back end's `threads` is 1.
template <class C>
concept Cost = detail::MatrixCost<C> || detail::CloudCost<C> || detail::CallableCost<C>;

/// The scalar type of the plan and the potentials: `float` for a `float` cost, otherwise `double`.
template <Cost C>
using ScalarOf = detail::RealOf<typename detail::NumberOf<C>::Type>;

namespace detail {

/// Back ends read along the storage, so they solve a column-major problem transposed.
template <class C>
inline constexpr bool is_transposed = false;
template <MatrixCost C>
inline constexpr bool is_transposed<C> = !C::IsRowMajor;

/// Eigen 3.4 sets the flag on strided slices that have no `data()`.
template <class C>
concept ReadableInPlace = (C::Flags & Eigen::DirectAccessBit) != 0 && requires(const C& cost) {
  { cost.data() } -> std::convertible_to<const ScalarOf<C>*>;
};

template <class C>
using DenseLike = Eigen::Matrix<ScalarOf<C>, Eigen::Dynamic, Eigen::Dynamic,
                                is_transposed<C> ? Eigen::ColMajor : Eigen::RowMajor>;

/// The likely reason why a cost does not fit n and m weights, as the end of a message.
template <class C>
const char* shape_hint(const C& cost, int n, int m) {
  if constexpr (CloudCost<C>) {
    const int dimension = CloudAccess::rows(cost)->dimension();
    if (dimension == n || dimension == m) return transpose_points;
  }
  if (cost.rows() != m || cost.cols() != n) return "";
  return ": a row is a source, so transpose the cost or exchange the weights";
}

template <class C>
void check_shape(const C& cost, int n, int m) {
  if constexpr (!CallableCost<C>) {
    if (cost.rows() != n || cost.cols() != m) {
      reject("cost is ", cost.rows(), " x ", cost.cols(), ", but source has ", n,
             " weights and target has ", m, shape_hint(cost, n, m));
    }
  }
}

inline constexpr const char* pass_a_computed_cost =
    "an Eigen expression has to be evaluated; pass a PointCloud, a Grid or a function (i, j) -> "
    "cost";

/// Calls `use(rows)` with an n x m cost. `store` holds a computed cost that is worth storing.
template <Cost C, class Use>
void with_rows(const C& cost, int n, int m, int threads, CostStore& store, const Use& use) {
  const auto use_computed = [&](const CostRows& rows, int dimension) {
    if (!worth_storing(rows, dimension)) return use(rows);
    use(StoredRows(rows, threads, store));
  };
  if constexpr (std::same_as<C, RowsCost>) {
    cost.rows->resident() ? use(*cost.rows) : use_computed(*cost.rows, 0);
  } else if constexpr (CallableCost<C>) {
    use_computed(CallableRows<const C&>(cost, n, m), 0);
  } else if constexpr (CloudCost<C>) {
    const CloudRows& rows = *CloudAccess::rows(cost);
    use_computed(rows, rows.dimension());
  } else if constexpr (SparseCost<C>) {
    check_indices(cost);
    using Evaluated = Eigen::SparseMatrix<typename C::Scalar,
                                          is_transposed<C> ? Eigen::ColMajor : Eigen::RowMajor,
                                          typename C::StorageIndex>;
    const std::conditional_t<StoredSparse<C>, C, Evaluated>& stored = cost;
    use(SparseRows(stored));
  } else if constexpr (ReadableInPlace<C>) {
    const bool turned = is_transposed<C>;
    use(DenseRows<ScalarOf<C>>(cost.data(), turned ? m : n, turned ? n : m,
                               turned ? cost.colStride() : cost.rowStride(),
                               turned ? cost.rowStride() : cost.colStride()));
  } else {
    // An expression has no storage to read, and would be evaluated again on every pass.
    require_memory("a cost", n, m, sizeof(ScalarOf<C>), pass_a_computed_cost);
    const DenseLike<C> evaluated = cost.template cast<ScalarOf<C>>().matrix();
    with_rows(evaluated, n, m, threads, store, use);
  }
}

/// What a `Grid` or a `CudaPointCloud` brings for Sinkhorn. Null for any other cost.
template <class C>
const Accelerator* own_accelerator([[maybe_unused]] const C& cost) {
  if constexpr (CloudCost<C>) return CloudAccess::accelerator(cost).get();
  return nullptr;
}

/// A copy of a computed cost, for a plan that outlives the caller's.
template <class C>
std::shared_ptr<const CostRows> owned_rows(const C& cost, int n, int m) {
  if constexpr (CloudCost<C>) {
    return CloudAccess::rows(cost);
  } else {
    return std::make_shared<const CallableRows<std::decay_t<C>>>(cost, n, m);
  }
}

}  // namespace detail
}  // namespace kantor
