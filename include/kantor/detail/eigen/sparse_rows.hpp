#pragma once

#include <Eigen/SparseCore>
#include <cstdint>
#include <type_traits>

#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/watch.hpp"
#include "kantor/detail/cost/rows.hpp"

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

/// The stored entries of a sparse matrix, one outer vector to a row. The others are forbidden.
class SparseRows final : public CostRows {
 public:
  /// `matrix` must have passed `check_indices`.
  template <class Matrix>
  explicit SparseRows(const Matrix& matrix)
      : CostRows(static_cast<int>(matrix.outerSize()), static_cast<int>(matrix.innerSize())) {
    starts_.reserve(matrix.outerSize() + 1);
    columns_.reserve(matrix.nonZeros() + 1);  // never null, which would mean a full row
    values_.reserve(matrix.nonZeros());
    for (Eigen::Index i = 0; i < matrix.outerSize(); ++i) {
      checkpoint();
      starts_.push_back(values_.size());
      for (typename Matrix::InnerIterator entry(matrix, i); entry; ++entry) {
        columns_.push_back(static_cast<int>(entry.index()));
        values_.push_back(static_cast<double>(entry.value()));
      }
    }
    starts_.push_back(values_.size());
  }

  void read(int first, int count, Row* out, Array<double>& /*buffer*/) const override {
    for (int r = 0; r < count; ++r) out[r] = row(first + r);
  }

  [[nodiscard]] double at(int i, int j) const override { return row(i).at(j); }

  [[nodiscard]] std::int64_t entries_before(int i) const override { return starts_[i]; }
  [[nodiscard]] bool resident() const override { return true; }

  [[nodiscard]] Row row(int i) const {
    return {.values = values_.data() + starts_[i],
            .columns = columns_.data() + starts_[i],
            .size = static_cast<int>(starts_[i + 1] - starts_[i])};
  }

 private:
  Array<std::int64_t> starts_;
  Array<int> columns_;
  Array<double> values_;
};

}  // namespace kantor::detail
