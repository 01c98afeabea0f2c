#pragma once

// The kinds of type that a caller may pass as a cost or a structure.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <memory>
#include <type_traits>
#include <variant>

#include "kantor/detail/cost/given.hpp"
#include "kantor/detail/eigen/alignment.hpp"

namespace kantor::detail {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The base of every `PointCloud`.
class CloudBase {
 protected:
  friend struct CloudAccess;
  SharedCloud cloud_;
};

struct CloudAccess {
  static const SharedCloud& shared(const CloudBase& cloud) { return cloud.cloud_; }
  static const auto& rows(const CloudBase& cloud) { return cloud.cloud_.rows; }
  static const auto& accelerator(const CloudBase& cloud) { return cloud.cloud_.accelerator; }
};

template <class Points>
PointTable table_of(const Eigen::DenseBase<Points>& points) {
  PointTable table(points.rows(), points.cols());
  Eigen::Map<RowMajorMatrix>(table.row(0), points.rows(), points.cols()) =
      points.derived().template cast<double>().matrix();
  return table;
}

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
concept CloudCost = std::derived_from<C, CloudBase>;
template <class C>
concept MatrixCost = DenseCost<C> || SparseCost<C>;
template <class C>
concept CallableCost =
    !MatrixCost<C> && !CloudCost<C> &&
    std::is_arithmetic_v<std::remove_cvref_t<std::invoke_result_t<const C&, int, int>>>;

/// The base of `Distances` and `Geodesics`.
struct StructureBase {};

template <class S>
concept ComputedStructure = std::derived_from<S, StructureBase>;
template <class S>
concept AnyStructure = MatrixCost<S> || ComputedStructure<S>;

template <class C>
struct NumberOf {
  using Type = typename C::Scalar;
};
template <CallableCost C>
struct NumberOf<C> {
  using Type = std::remove_cvref_t<std::invoke_result_t<const C&, int, int>>;
};

/// The type of a plan or, for an `AnyPlan`, the first that it can hold.
template <class Plan>
struct FirstForm {
  using Type = Plan;
};
template <class First, class... Others>
struct FirstForm<std::variant<First, Others...>> {
  using Type = First;
};

/// `float` if both matrices hold it, and otherwise `double`.
template <class X, class Y>
using CommonReal = RealOf<std::common_type_t<typename X::Scalar, typename Y::Scalar>>;

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/clouds.hpp"
#endif
