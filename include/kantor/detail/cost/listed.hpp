#pragma once

#include <cstdint>

#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// A cost that owns its entries, one row after another. A derived class fills them in.
class ListedRows : public CostRows {
 public:
  using CostRows::CostRows;

  void read(int first, int count, Row* out, Array<double>& /*buffer*/) const final {
    for (int r = 0; r < count; ++r) out[r] = row(first + r);
  }
  [[nodiscard]] double at(int i, int j) const final { return row(i).at(j); }
  [[nodiscard]] std::int64_t entries_before(int i) const final { return lists_.starts[i]; }
  [[nodiscard]] bool resident() const final { return true; }

  [[nodiscard]] Row row(int i) const {
    const std::int64_t first = lists_.starts[i];
    return {.values = lists_.values.data() + first,
            .columns = lists_.columns.data() == nullptr ? nullptr : lists_.columns.data() + first,
            .size = static_cast<int>(lists_.starts[i + 1] - first)};
  }

 protected:
  struct Lists {
    Array<std::int64_t> starts;
    /// Increasing in each row. It has no memory at all if every row is full.
    Array<int> columns;
    Array<double> values;
  };

  [[nodiscard]] Lists& lists() { return lists_; }

 private:
  Lists lists_;
};

/// The stored entries of a sparse matrix, one outer vector to a row. The others are forbidden.
class SparseRows final : public ListedRows {
 public:
  /// `matrix` is one of Eigen's, with sorted indices.
  template <class Matrix>
  explicit SparseRows(const Matrix& matrix)
      : ListedRows(static_cast<int>(matrix.outerSize()), static_cast<int>(matrix.innerSize())) {
    auto& [starts, columns, values] = lists();
    starts.reserve(matrix.outerSize() + 1);
    columns.reserve(matrix.nonZeros() + 1);  // never null, which would mean a full row
    values.reserve(matrix.nonZeros());
    for (std::ptrdiff_t i = 0; i < matrix.outerSize(); ++i) {
      checkpoint();
      starts.push_back(values.size());
      for (typename Matrix::InnerIterator entry(matrix, i); entry; ++entry) {
        columns.push_back(static_cast<int>(entry.index()));
        values.push_back(static_cast<double>(entry.value()));
      }
    }
    starts.push_back(values.size());
  }
};

}  // namespace kantor::detail
