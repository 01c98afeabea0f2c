#pragma once

// How each type of cost becomes `CostRows`.

#include <concepts>
#include <memory>
#include <type_traits>

#include "kantor/costs.hpp"
#include "kantor/detail/base/weights.hpp"
#include "kantor/detail/cost/callable.hpp"
#include "kantor/detail/cost/dense.hpp"
#include "kantor/detail/eigen/sparse_rows.hpp"

namespace kantor::detail {

/// Passes the library's own rows wherever a caller's cost can go. They must outlive the result.
struct RowsCost {
  const CostRows* rows;
  double operator()(int i, int j) const { return rows->at(i, j); }
};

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

/// The rows of a cloud or a callable, for a plan that outlives the caller's cost.
template <class C>
std::shared_ptr<const CostRows> shared_rows(const C& cost, [[maybe_unused]] int n,
                                            [[maybe_unused]] int m) {
  if constexpr (CloudCost<C>) {
    return CloudAccess::rows(cost);
  } else {
    return std::make_shared<const CallableRows<std::decay_t<C>>>(cost, n, m);
  }
}

/// Presents an n x m cost of any type to the engines. The cost must outlive this.
template <Cost C>
class CostAdapter final : public GivenCost {
 public:
  CostAdapter(const C& cost, int n, int m) : cost_(cost), n_(n), m_(m) {
    orientation = is_transposed<C> ? Orientation::transposed : Orientation::given;
    precision = precision_of<ScalarOf<C>>;
    if constexpr (CloudCost<C>) cloud = &CloudAccess::shared(cost);
  }

  void read(Use use) const override {
    if constexpr (std::same_as<C, RowsCost>) {
      use(*cost_.rows);
    } else if constexpr (CallableCost<C>) {
      use(CallableRows<const C&>(cost_, n_, m_));
    } else if constexpr (CloudCost<C>) {
      use(*cloud->rows);
    } else if constexpr (SparseCost<C>) {
      check_indices(cost_);
      const StoredForm<C>& stored = cost_;
      use(SparseRows(stored));
    } else if constexpr (ReadableInPlace<C>) {
      use(DenseRows<ScalarOf<C>>(cost_.data(), is_transposed<C> ? m_ : n_,
                                 is_transposed<C> ? n_ : m_,
                                 is_transposed<C> ? cost_.colStride() : cost_.rowStride(),
                                 is_transposed<C> ? cost_.rowStride() : cost_.colStride()));
    } else {
      // An expression has no storage to read, and would be evaluated again on every pass.
      require_memory("a cost", n_, m_, sizeof(ScalarOf<C>), pass_a_computed_cost);
      const DenseLike<C> evaluated = cost_.template cast<ScalarOf<C>>().matrix();
      CostAdapter<DenseLike<C>>(evaluated, n_, m_).read(use);
    }
  }

  [[nodiscard]] std::shared_ptr<const CostRows> share() const override {
    if constexpr (!MatrixCost<C> && std::copy_constructible<std::decay_t<C>> &&
                  !std::same_as<C, RowsCost>) {
      return shared_rows(cost_, n_, m_);
    } else {
      return nullptr;
    }
  }

 private:
  const C& cost_;
  int n_, m_;
};

}  // namespace kantor::detail
