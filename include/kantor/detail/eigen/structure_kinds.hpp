#pragma once

// How each type of structure becomes `StructureLines`.

#include <type_traits>

#include "kantor/detail/eigen/given_cost.hpp"
#include "kantor/detail/gromov/call.hpp"

namespace kantor::detail {

/// `GivenStructure` for a caller's structure. A dense one may be an expression.
template <class Matrix>
void read_structure(const char* name, const Matrix& matrix,
                    FunctionView<void(const StructureLines&)> use) {
  const auto size = static_cast<int>(matrix.rows());
  if constexpr (ComputedStructure<Matrix>) {
    matrix.read(use);
  } else if constexpr (!std::is_base_of_v<std::remove_cvref_t<decltype(matrix.derived())>,
                                          Matrix>) {
    read_structure(name, matrix.derived(), use);
  } else if constexpr (SparseCost<Matrix>) {
    check_indices(matrix);
    const auto& entries = matrix.template cast<double>();
    use({.rows = SparseRows(Eigen::SparseMatrix<double, Eigen::RowMajor>(entries)),
         .columns = SparseRows(Eigen::SparseMatrix<double>(entries)),
         .kind = StructureLines::Kind::sparse});
  } else if constexpr (ReadableInPlace<Matrix>) {
    using Lines = DenseRows<ScalarOf<Matrix>>;
    use({Lines(matrix.data(), size, size, matrix.rowStride(), matrix.colStride()),
         Lines(matrix.data(), size, size, matrix.colStride(), matrix.rowStride()),
         Matrix::IsRowMajor ? Orientation::given : Orientation::transposed});
  } else {
    require_memory(name, size, size, sizeof(ScalarOf<Matrix>), use_a_sample);
    const DenseLike<Matrix> evaluated = matrix.template cast<ScalarOf<Matrix>>().matrix();
    read_structure(name, evaluated, use);
  }
}

}  // namespace kantor::detail
