#pragma once

#include <Eigen/SparseCore>
#include <type_traits>

#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/cost/listed.hpp"

namespace kantor::detail {

/// A sparse matrix whose entries can be read where they are, such as a `Map` or a `Ref`.
template <class Matrix>
concept StoredSparse = requires(const Matrix& matrix) {
  matrix.innerIndexPtr();
  typename Matrix::InnerIterator;
};

/// Such a matrix itself, or else the matrix that an expression is evaluated into.
template <class Matrix>
using StoredForm =
    std::conditional_t<StoredSparse<Matrix>, Matrix,
                       Eigen::SparseMatrix<typename Matrix::Scalar,
                                           Matrix::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor,
                                           typename Matrix::StorageIndex>>;

/// Refuses a sparse matrix, or an expression of one, whose indices are not as Eigen takes for
/// granted. Eigen would assert on it, or silently skip entries. Dense operands pass.
template <class Matrix>
void check_indices(const Matrix& matrix) {
  if constexpr (StoredSparse<Matrix>) {
    const char* const line = Matrix::IsRowMajor ? " in row " : " in column ";
    for (Eigen::Index i = 0; i < matrix.outerSize(); ++i) {
      Eigen::Index last = -1;
      for (typename Matrix::InnerIterator entry(matrix, i); entry; last = entry.index(), ++entry) {
        if (entry.index() < 0 || entry.index() >= matrix.innerSize()) {
          reject("the sparse matrix has the index ", entry.index(), line, i,
                 ", but its indices must be from 0 to ", matrix.innerSize() - 1);
        }
        if (entry.index() <= last) {
          reject("the sparse matrix has the index ", entry.index(), " after ", last, line, i,
                 ", but its indices must be sorted and distinct");
        }
      }
    }
  } else if constexpr (requires { matrix.nestedExpression(); }) {
    check_indices(matrix.nestedExpression());
  } else if constexpr (requires { matrix.lhs(), matrix.rhs(); }) {
    check_indices(matrix.lhs());
    check_indices(matrix.rhs());
  }
}

}  // namespace kantor::detail
