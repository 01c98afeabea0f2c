#pragma once

#include <Eigen/Core>
#include <memory>
#include <type_traits>
#include <utility>

#include "kantor/core/capacity.hpp"
#include "kantor/cost/cloud_rows.hpp"
#include "kantor/cost/passes.hpp"

namespace kantor {

namespace detail {

/// `float` stays `float`; every other type of number is solved as `double`.
template <class Number>
using RealOf = std::conditional_t<std::is_same_v<Number, float>, float, double>;

class Accelerator;
struct CloudAccess;

}  // namespace detail

/// The cost `metric(x.row(i), y.row(j)) + offset`, computed when needed instead of being stored.
///
/// The points are copied, and copies of the cloud share them. Distances are always computed in
/// `double`; `Real` is the scalar type of the plan and the potentials.
template <class Real = double>
class PointCloud {
 public:
  using Scalar = Real;

  /// @throws InvalidInput if the dimensions differ or a coordinate is not finite, for a row of
  /// zeros under `Metric::cosine`, and for a constant row under `Metric::correlation`.
  template <class X, class Y>
  PointCloud(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
             Metric metric = Metric::squared_euclidean, double offset = 0)
      : rows_(std::make_shared<const detail::CloudRows>(detail::PointTable(x),
                                                        detail::PointTable(y), metric, offset)) {}

  [[nodiscard]] Eigen::Index rows() const { return rows_->rows(); }
  [[nodiscard]] Eigen::Index cols() const { return rows_->cols(); }

  [[nodiscard]] Scalar operator()(Eigen::Index i, Eigen::Index j) const {
    eigen_assert(i >= 0 && i < rows() && j >= 0 && j < cols());
    return static_cast<Scalar>(rows_->at(static_cast<int>(i), static_cast<int>(j)));
  }

  /// All the costs as a matrix, computed on `threads` threads; 0 takes OpenMP's default.
  ///
  /// @throws OutOfMemory if that would not fit in memory.
  [[nodiscard]] Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic> to_dense(
      int threads = 0) const {
    threads = detail::thread_count("PointCloud::to_dense: threads", threads);
    detail::require_memory("PointCloud::to_dense: a cost", rows(), cols(), sizeof(Scalar),
                           "pass the PointCloud itself to solve");
    Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic> matrix(rows(), cols());
    detail::RowPasses passes;
    passes.bind(*rows_, threads);
    passes.each_row([&](int i, const detail::Row& row, int /*block*/, detail::Worker& /*worker*/) {
      for (int j = 0; j < row.size; ++j) matrix(i, j) = static_cast<Scalar>(row.values[j]);
    });
    return matrix;
  }

 private:
  friend struct detail::CloudAccess;
  std::shared_ptr<const detail::CloudRows> rows_;
  /// Set by a `Grid` or a `CudaPointCloud`, and held here so that it survives their conversion to
  /// this class.
  std::shared_ptr<const detail::Accelerator> accelerator_;
};

template <class X, class Y, class... Options>
PointCloud(const X&, const Y&, Options...)
    -> PointCloud<detail::RealOf<std::common_type_t<typename X::Scalar, typename Y::Scalar>>>;

namespace detail {

struct CloudAccess {
  template <class Real>
  static const std::shared_ptr<const CloudRows>& rows(const PointCloud<Real>& cloud) {
    return cloud.rows_;
  }
  template <class Real>
  static const std::shared_ptr<const Accelerator>& accelerator(const PointCloud<Real>& cloud) {
    return cloud.accelerator_;
  }
  template <class Real>
  static void accelerate(PointCloud<Real>& cloud, std::shared_ptr<const Accelerator> accelerator) {
    cloud.accelerator_ = std::move(accelerator);
  }
};

}  // namespace detail
}  // namespace kantor
