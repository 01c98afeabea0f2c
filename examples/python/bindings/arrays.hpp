#pragma once

// NumPy's arrays as Eigen's, in place. The Python half of the package has made them aligned arrays
// of `float32` or `float64`, but their strides are the caller's: negative, zero or with gaps.

#include <nanobind/ndarray.h>

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "interpreter.hpp"
#include "kantor/detail/base/weights.hpp"
#include "numpy.hpp"

namespace kantor::python {

using VectorArgument = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;
using MatrixArgument = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
/// A vector, or None for equal weights.
using WeightsArgument = nb::handle;

template <class Real>
using VectorMap = Eigen::Map<const Eigen::VectorX<Real>, 0, Eigen::InnerStride<>>;
template <class Real, int Order = Eigen::RowMajor>
using MatrixMap = Eigen::Map<const Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Order>, 0,
                             Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

template <class Argument>
bool is_single(const Argument& array) {
  return array.dtype() == nb::dtype<float>();
}

/// Returns `use(float{})` or `use(double{})`.
template <class Use>
auto with_precision(bool single, const Use& use) {
  return single ? use(float{}) : use(double{});
}

/// An array with a stride of 0 can be this long without the memory, and would overflow an index.
inline void check_length(std::int64_t length) {
  if (length > detail::max_points)
    detail::reject("an axis has ", length, " entries, but the limit is ", detail::max_points);
}

template <class Real, class Argument>
const Real* checked_data(const Argument& array) {
  if (array.dtype() != nb::dtype<Real>()) throw nb::type_error("an array has the wrong dtype");
  for (std::size_t axis = 0; axis < array.ndim(); ++axis)
    check_length(static_cast<std::int64_t>(array.shape(axis)));
  return static_cast<const Real*>(array.data());
}

template <class Argument>
Eigen::Index extent(const Argument& array, std::size_t axis) {
  return static_cast<Eigen::Index>(array.shape(axis));
}

template <class Real>
VectorMap<Real> vector_map(const VectorArgument& array) {
  return {checked_data<Real>(array), extent(array, 0), Eigen::InnerStride<>(array.stride(0))};
}

/// Either order can map any array. The library reads fastest along the order that it is told.
template <class Real, int Order = Eigen::RowMajor>
MatrixMap<Real, Order> matrix_map(const MatrixArgument& array) {
  const std::size_t outer = Order == Eigen::RowMajor ? 0 : 1;
  return {checked_data<Real>(array),
          extent(array, 0),
          extent(array, 1),
          {array.stride(outer), array.stride(1 - outer)}};
}

/// For an array that the package has checked.
inline PlainArray required_array(nb::handle given, int axes) {
  const std::optional<PlainArray> array = plain_array(given, axes);
  if (!array) throw nb::type_error("an array has the wrong form");
  check_length(std::max(array->rows, array->cols));
  return *array;
}

/// Empty unless `given` is a plain matrix, and so small that making an engine for it would be felt.
inline std::optional<PlainArray> small_matrix(nb::handle given) {
  constexpr std::ptrdiff_t longest_side = 64;
  const std::optional<PlainArray> array = plain_array(given, 2);
  return array && std::max(array->rows, array->cols) <= longest_side ? array : std::nullopt;
}

/// Weights in their own precision, which decides how nearly two totals must agree.
class Weights {
 public:
  /// `count` is the number of equal weights, if none are given.
  Weights(const WeightsArgument& given, Eigen::Index count)
      : share_(1 / static_cast<double>(std::max<Eigen::Index>(count, 1))),
        map_(map_of(given, count)) {}
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  [[nodiscard]] const auto& map() const { return map_; }
  [[nodiscard]] Eigen::VectorXd doubles() const {
    return std::visit(
        [](const auto& own) -> Eigen::VectorXd { return own.template cast<double>(); }, map_);
  }

 private:
  using Map = std::variant<VectorMap<double>, VectorMap<float>>;

  [[nodiscard]] Map map_of(const WeightsArgument& given, Eigen::Index count) const {
    if (given.is_none()) return VectorMap<double>(&share_, count, Eigen::InnerStride<>(0));
    const PlainArray array = required_array(given, 1);
    return with_precision(array.single, [&]<class Real>(Real /*type*/) -> Map {
      return VectorMap<Real>(static_cast<const Real*>(array.data), array.rows,
                             Eigen::InnerStride<>(array.row_stride));
    });
  }

  double share_;
  Map map_;
};

/// Returns `use(a, b)` for the Eigen vectors of two weights.
template <class Use>
auto with_weights(const Weights& a, const Weights& b, const Use& use) {
  return std::visit(use, a.map(), b.map());
}

/// A copy of an array, as an Eigen matrix or vector. Integers must have the right type already.
///
/// nanobind's own conversion ends the process if memory runs out.
template <class Matrix>
Matrix copy_of(nb::handle given) {
  using Scalar = typename Matrix::Scalar;
  using Argument =
      std::conditional_t<Matrix::IsVectorAtCompileTime, VectorArgument, MatrixArgument>;
  const auto array = nb::cast<Argument>(given, false);
  const auto copy = [&]<class Stored>(Stored /*type*/) -> Matrix {
    if constexpr (Matrix::IsVectorAtCompileTime) {
      return vector_map<Stored>(array).template cast<Scalar>();
    } else {
      return matrix_map<Stored>(array).template cast<Scalar>();
    }
  };
  if constexpr (std::is_integral_v<Scalar>) {
    return copy(Scalar{});
  } else {
    return with_precision(is_single(array), copy);
  }
}

/// A NumPy array that takes over the memory of a matrix, or has a copy of a vector.
template <class Matrix>
nb::object to_numpy(Matrix matrix) {
  using Scalar = typename Matrix::Scalar;
  if constexpr (Matrix::IsVectorAtCompileTime) {
    NewVector<Scalar> copy = new_vector<Scalar>(matrix.size());
    std::copy_n(matrix.data(), matrix.size(), copy.data);
    return std::move(copy.array);
  } else {
    auto held = std::make_unique<Matrix>(std::move(matrix));
    const nb::capsule owner(held.get(),
                            [](void* own) noexcept { delete static_cast<Matrix*>(own); });
    Matrix& kept = *held.release();
    const auto length = [](Eigen::Index count) { return static_cast<std::size_t>(count); };
    return nb::ndarray<nb::numpy, Scalar>(kept.data(), {length(kept.rows()), length(kept.cols())},
                                          owner, {kept.rowStride(), kept.colStride()})
        .cast();
  }
}

}  // namespace kantor::python
