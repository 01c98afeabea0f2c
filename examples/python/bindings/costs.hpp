#pragma once

// Every kind of cost that Python can pass, as one variant.

#include <Eigen/SparseCore>
#include <type_traits>
#include <variant>

#include "arrays.hpp"
#include "kantor/costs.hpp"

namespace kantor::python {

template <class Real, int Order>
using SparseMap = Eigen::Map<const Eigen::SparseMatrix<Real, Order>>;

/// A `PointCloud` or a `Grid`, which keeps its speed as one.
struct Cloud {
  std::variant<PointCloud<double>, PointCloud<float>> cost;
};

struct CostFunction {
  nb::handle function;

  double operator()(int i, int j) const { return BinaryFunction{"cost", function}(i, j); }
};

/// What `costs.native_cost` returns. It borrows that object.
class GivenCost {
 public:
  explicit GivenCost(nb::handle given) : cost_(read(given)) {}
  explicit GivenCost(const PlainArray& matrix) : cost_(read_dense(matrix)) {}

  /// Returns `use(cost)`.
  template <class Use>
  auto visit(const Use& use) const {
    return std::visit(use, cost_);
  }

  [[nodiscard]] Calls calls() const {
    return std::holds_alternative<CostFunction>(cost_) ? Calls::python : Calls::no_python;
  }

  /// The weights of the rows (axis 0) or of the columns (axis 1).
  [[nodiscard]] Weights weights(const WeightsArgument& given, int axis) const;

 private:
  using Any = std::variant<MatrixMap<double, Eigen::RowMajor>, MatrixMap<double, Eigen::ColMajor>,
                           MatrixMap<float, Eigen::RowMajor>, MatrixMap<float, Eigen::ColMajor>,
                           SparseMap<double, Eigen::RowMajor>, SparseMap<double, Eigen::ColMajor>,
                           SparseMap<float, Eigen::RowMajor>, SparseMap<float, Eigen::ColMajor>,
                           PointCloud<double>, PointCloud<float>, CostFunction>;

  static Any read(nb::handle given);
  static Any read_dense(const PlainArray& array);
  static Any read_sparse(nb::handle compressed);

  Any cost_;
};

}  // namespace kantor::python
