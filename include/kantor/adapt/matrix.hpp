#pragma once

#include <Eigen/Core>
#include <cmath>

#include "kantor/core/error.hpp"
#include "kantor/kernels/outer_sum.hpp"

namespace kantor::adapt {

/// One point to a row. Any Eigen matrix of `double` converts to it.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
/// The form in which a network gets its batches.
using FloatMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace kantor::adapt

namespace kantor::detail {

template <class Values>
void check_finite(const char* name, const Eigen::DenseBase<Values>& values) {
  if (std::isfinite(values.sum())) return;
  for (Eigen::Index i = 0; i < values.rows(); ++i) {
    for (Eigen::Index j = 0; j < values.cols(); ++j) {
      if (std::isfinite(values(i, j))) continue;
      reject(name, "(", i, ", ", j, ") is ", values(i, j), ", but must be finite");
    }
  }
}

inline void check_not_negative(const char* name, double value) {
  if (!(value >= 0 && value < infinity))
    reject(name, " is ", value, ", but must be finite and not negative");
}

inline void check_at_least(const char* name, Eigen::Index value, Eigen::Index least) {
  if (value < least) reject(name, " is ", value, ", but must be at least ", least);
}

/// Matrix products on the dispatched kernels, which keep their memory. Eigen's own are several
/// times slower unless the program is compiled for one processor.
class Products {
 public:
  /// out += scale * left * right.
  template <class Left, class Right>
  void add(adapt::Matrix& out, double scale, const Left& left, const Right& right) {
    x_.resize(out.rows());
    y_.resize(out.cols());
    outer_.begin(kernels().add_products, scale,
                 {out.data(), static_cast<int>(out.rows()), static_cast<int>(out.cols())}, 1);
    for (Eigen::Index k = 0; k < left.cols(); ++k) {
      Eigen::Map<Eigen::VectorXd>(x_.data(), out.rows()) = left.col(k);
      Eigen::Map<Eigen::RowVectorXd>(y_.data(), out.cols()) = right.row(k);
      outer_.add(x_.data(), y_.data());
    }
    outer_.finish();
  }

  template <class Left, class Right>
  adapt::Matrix of(const Left& left, const Right& right) {
    adapt::Matrix out = adapt::Matrix::Zero(left.rows(), right.cols());
    add(out, 1, left, right);
    return out;
  }

 private:
  OuterSum outer_;
  Array<double> x_, y_;
};

}  // namespace kantor::detail
