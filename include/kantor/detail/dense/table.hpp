#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail::dense {

/// A cost whose rows can be read up to whole panels. What lies beyond a row's end is another cost
/// or +inf, and so becomes +inf once a price of -inf is taken from it.
class Table {
 public:
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  [[nodiscard]] const double* row(int i) const {
    return i < in_place_ ? given_ + std::ptrdiff_t{i} * cols_ : own_row(i);
  }
  /// From one row to the next, in a copy.
  [[nodiscard]] std::ptrdiff_t stride() const { return stride_; }

  /// Whether no entry is NaN or -inf.
  [[nodiscard]] bool is_valid() const {
    const auto are_valid = dense_kernels().are_valid;
    bool valid = are_valid(given_, std::ptrdiff_t{in_place_} * cols_);
    for (int i = in_place_; i < rows_; ++i) valid &= are_valid(own_row(i), whole_panels(cols_));
    return valid;
  }

  /// Of the entries that are finite and not 0; 1 if there are none.
  [[nodiscard]] double least_magnitude() const {
    double least = infinity;
    for (int i = 0; i < rows_; ++i) {
      for (const double cost : std::span(row(i), row(i) + cols_))
        least = std::min(least, cost != 0 ? std::abs(cost) : infinity);
    }
    return least < infinity ? least : 1;
  }

  /// The doubles that a copy of this shape takes.
  static std::int64_t room_for(int rows, int cols) { return rows * stride_for(cols); }
  /// The next copy goes there, and not in the table's own memory.
  void lend(double* room) { lent_ = room; }

  /// Adds to each entry of a copy a different amount, from 0 to `size`.
  void perturb(double size) {
    Random random;
    tile_.resize(2 * std::int64_t{cols_});
    for (double& noise : tile_) noise = random.unit();
    // Each row takes a stretch of the noise, at a strength of its own.
    for (int i = 0; i < rows_; ++i) {
      const double strength = size * (1 + random.unit()) / 2;
      kernels().add_scaled(tile_.data() + random.below(cols_), strength, cols_, own_row(i));
    }
  }

  /// Reads the cost in place if its layout allows, and then the cost must outlive the table.
  void view(const CostRows& cost) {
    if (cost.contiguous() == nullptr || cost.cols() == 0) return copy(cost);
    const int overrun = whole_panels(cost.cols()) - cost.cols();
    const int near_end = std::min((overrun + cost.cols() - 1) / cost.cols(), cost.rows());
    open(cost.rows(), cost.cols(), cost.rows() - near_end);
    given_ = cost.contiguous();
    for (int i = in_place_; i < rows_; ++i)
      std::copy_n(given_ + std::ptrdiff_t{i} * cols_, cols_, own_row(i));
  }

  /// An absent pair becomes +inf.
  void copy(const CostRows& cost) {
    open(cost.rows(), cost.cols());
    each_row(cost, [&](int i, const Row& row) {
      double* const out = own_row(i);
      if (row.columns == nullptr) {
        std::copy_n(row.values, row.size, out);
      } else {
        std::fill_n(out, cols_, infinity);
        for (int k = 0; k < row.size; ++k) out[row.columns[k]] = row.values[k];
      }
    });
  }

  /// Some rows and columns of a cost with full rows.
  void gather(const CostRows& cost, const Array<int>& rows, const Array<int>& cols) {
    open(static_cast<int>(rows.size()), static_cast<int>(cols.size()));
    for (int i = 0; i < rows_; ++i) cost.gather(rows[i], cols, own_row(i));
  }

  void transpose(const Table& other) {
    // A band of rows fills whole cache lines of the copy.
    constexpr int band = 8;
    open(other.cols(), other.rows());
    Pace pace;
    int first = 0;
    for (; first + band <= cols_; first += band) {
      pace.add(rows_);
      std::array<const double*, band> in{};
      for (std::size_t k = 0; k < band; ++k) in[k] = other.row(first + static_cast<int>(k));
      double* out = own_ + first;
      for (int i = 0; i < rows_; ++i, out += stride_) {
        for (std::size_t k = 0; k < band; ++k) out[k] = in[k][i];
      }
    }
    for (; first < cols_; ++first) {
      const double* const in = other.row(first);
      for (int i = 0; i < rows_; ++i) own_[i * stride_ + first] = in[i];
    }
  }

 private:
  /// An odd number of cache lines, so that the entries of a column spread over the whole cache.
  static std::int64_t stride_for(int cols) {
    constexpr int line = cache_line / sizeof(double);
    return whole_panels(cols) + (cols > 2 * panel_width ? line : 0);
  }

  [[nodiscard]] double* own_row(int i) const { return own_ + (i - in_place_) * stride_; }

  void open(int rows, int cols, int in_place = 0) {
    rows_ = rows;
    cols_ = cols;
    in_place_ = in_place;
    stride_ = stride_for(cols);
    own_ = lent_ != nullptr ? std::exchange(lent_, nullptr)
                            : memory_.reserve((rows - in_place) * stride_);
    if (whole_panels(cols) == cols) return;
    for (int i = in_place; i < rows; ++i)
      std::fill_n(own_row(i) + whole_panels(cols) - panel_width, panel_width, infinity);
  }

  template <class Visit>
  void each_row(const CostRows& cost, const Visit& visit) {
    constexpr int tile_rows = 8;
    std::array<Row, tile_rows> tile{};
    Pace pace;
    for (int first = 0; first < rows_; first += tile_rows) {
      const int count = std::min(tile_rows, rows_ - first);
      pace.add(std::int64_t{count} * cols_);
      cost.read(first, count, tile.data(), tile_);
      for (int r = 0; r < count; ++r) visit(first + r, tile.data()[r]);
    }
  }

  int rows_ = 0;
  int cols_ = 0;
  /// So many of the first rows are the caller's.
  int in_place_ = 0;
  std::ptrdiff_t stride_ = 0;
  const double* given_ = nullptr;
  double* own_ = nullptr;
  double* lent_ = nullptr;
  Buffer memory_;
  Array<double> tile_;
};

/// The median of a sample of the positive, finite reduced costs; 0 if there are none.
inline double typical_gap(const Table& table, const double* f, const double* g) {
  constexpr int samples = 32;
  std::array<double, samples> gaps{};
  Random random;
  int count = 0;
  for (int draw = 0; draw < samples; ++draw) {
    const int i = random.below(table.rows());
    const int j = random.below(table.cols());
    const double gap = table.row(i)[j] - g[j] - f[i];
    gaps.data()[count] = gap;
    count += gap > 0 && gap < far_away ? 1 : 0;
  }
  return count == 0 ? 0 : kernels().kth_least(gaps.data(), count, 1 + count / 2);
}

}  // namespace kantor::detail::dense
