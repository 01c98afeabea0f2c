#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gromov/call.hpp"

namespace kantor::detail {

/// The true rows of any structure, with their zeros and in their unit. The lines must outlive this.
class WholeLines final : public CostRows {
 public:
  explicit WholeLines(const StructureLines& lines)
      : CostRows(lines.size(), lines.size()), lines_(&lines) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    if (lines_->kind != StructureLines::Kind::sparse && lines_->unit == 1)
      return lines_->rows.read(first, count, out, buffer);
    Array<double> own;
    read_filled(first, count, out, buffer, [&](int i, double* values) {
      Row row;
      lines_->rows.read(i, 1, &row, own);
      if (row.size < cols()) std::fill_n(values, cols(), 0.0);
      for (int k = 0; k < row.size; ++k) values[row.column(k)] = row.values[k] / lines_->unit;
    });
  }

  [[nodiscard]] double at(int i, int j) const override { return at_from_row(i, j); }

  /// About the nanoseconds that a row takes.
  [[nodiscard]] double work() const {
    constexpr double coordinates_per_step = 8;
    return lines_->search_work + cols() * (1 + lines_->rows.dimension() / coordinates_per_step);
  }

 private:
  const StructureLines* lines_;
};

/// Any structure as a dense one, which is the caller's own if that is dense.
class DenseForm {
 public:
  DenseForm(const StructureLines& given, int threads, CostStore& store) : lines_(&given) {
    if (given.kind == StructureLines::Kind::dense) return;
    const int n = given.size();
    const StoredRows evaluated(WholeLines(given), threads, store);
    double* const values = store.values.reserve(evaluated.entries());
    // The same edges, added in the opposite order, may round differently.
    const bool undirected =
        given.kind == StructureLines::Kind::paths && &given.rows == &given.columns;
    for (std::int64_t i = 0; i < n && undirected; ++i) {
      checkpoint();
      for (std::int64_t k = 0; k < i; ++k)
        values[i * n + k] = values[k * n + i] = std::min(values[i * n + k], values[k * n + i]);
    }
    lines_ = &own_.emplace(
        StructureLines{rows_.emplace(values, n, n, n, 1), columns_.emplace(values, n, n, 1, n)});
  }

  [[nodiscard]] const StructureLines& lines() const { return *lines_; }

 private:
  std::optional<DenseRows<double>> rows_, columns_;
  std::optional<StructureLines> own_;
  const StructureLines* lines_;
};

}  // namespace kantor::detail
