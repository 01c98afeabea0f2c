#pragma once

#include <torch/types.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdint>

#include "kantor/core/error.hpp"

namespace kantor::detail {

inline void check_tensor(const char* name, const torch::Tensor& tensor, std::int64_t fewest_axes,
                         std::int64_t most_axes) {
  if (!tensor.defined()) reject(name, " is an undefined tensor");
  if (tensor.layout() != torch::kStrided) reject(name, " is not dense; call to_dense() on it");
  if (tensor.dim() < fewest_axes || tensor.dim() > most_axes) {
    reject(name, " has ", tensor.dim(), " axes, but must have ", fewest_axes,
           fewest_axes < most_axes ? " or 2" : "");
  }
}

/// The tensor's values on the CPU and of type `Scalar`: a copy only if they were not.
template <class Scalar>
torch::Tensor readable(const char* name, const torch::Tensor& tensor, std::int64_t axes) {
  check_tensor(name, tensor, axes, axes);
  if (tensor.is_complex()) reject(name, " is complex, but must be real");
  if (tensor.is_meta()) reject(name, " is on the meta device, where it has no values");
  if (tensor._fw_grad(/*level=*/0).defined()) {
    reject(name,
           " has a forward-mode tangent, which a transport loss cannot carry: use backward()");
  }
  return tensor.detach().resolve_neg().to(torch::kCPU, c10::CppTypeToScalarType<Scalar>::value);
}

}  // namespace kantor::detail

namespace kantor::libtorch {

template <class Scalar>
using TensorView =
    Eigen::Map<const Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
               Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// A tensor's own memory as a matrix, whatever its strides. One axis gives a column. The view is
/// valid while that memory is, and autograd does not see what is done with it.
///
/// @throws InvalidInput unless the tensor is dense, on the CPU, of type `Scalar` and has one or two
///     axes.
template <class Scalar>
[[nodiscard]] TensorView<Scalar> view(const torch::Tensor& tensor) {
  constexpr torch::ScalarType type = c10::CppTypeToScalarType<Scalar>::value;
  detail::check_tensor("the tensor to view", tensor, 1, 2);
  if (!tensor.is_cpu())
    detail::reject("the tensor to view is on ", tensor.device().str(), "; call cpu() on it");
  if (tensor.scalar_type() != type) {
    detail::reject("the tensor to view is of type ", c10::toString(tensor.scalar_type()), ", not ",
                   c10::toString(type));
  }
  if (tensor.is_neg())
    detail::reject("the tensor to view stores its values negated; call resolve_neg() on it");
  const bool matrix = tensor.dim() == 2;
  return {tensor.data_ptr<Scalar>(),
          tensor.size(0),
          matrix ? tensor.size(1) : 1,
          {tensor.stride(0), matrix ? tensor.stride(1) : 1}};
}

/// A copy of a dense or sparse matrix, as a dense tensor on the CPU. A vector type gives one axis.
template <class Matrix>
[[nodiscard]] torch::Tensor to_tensor(const Eigen::EigenBase<Matrix>& matrix) {
  using Scalar = typename Matrix::Scalar;
  using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const torch::Tensor tensor =
      torch::empty({matrix.rows(), matrix.cols()}, c10::CppTypeToScalarType<Scalar>::value);
  Eigen::Map<Rows>(tensor.data_ptr<Scalar>(), matrix.rows(), matrix.cols()) = matrix.derived();
  return Matrix::IsVectorAtCompileTime ? tensor.flatten() : tensor;
}

}  // namespace kantor::libtorch
