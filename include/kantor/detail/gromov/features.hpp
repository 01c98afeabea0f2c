#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/dense.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// The feature cost M of a fused problem, copied in the order in which every iteration reads it.
class FeatureCost {
 public:
  void clear() {
    values_ = nullptr;
    least_ = 0;
  }

  void read(const CostRows& cost, Orientation orientation) {
    const bool transposed = orientation == Orientation::transposed;
    const std::int64_t entries = std::int64_t{cost.rows()} * cost.cols();
    make_room(transposed ? cost.cols() : cost.rows(), transposed ? cost.rows() : cost.cols());
    if (cost.sparse()) paced_fill(values_, entries, infinity);
    least_ = infinity;
    for (std::int64_t r = 0; r < cost.rows(); ++r) {
      checkpoint();
      Row row;
      cost.read(static_cast<int>(r), 1, &row, buffer_);
      for (int k = 0; k < row.size; ++k) {
        values_[transposed ? row.column(k) * m_ + r : r * m_ + row.column(k)] = row.values[k];
        least_ = std::min(least_, row.values[k]);
      }
    }
  }

  /// `fill(i, values)` writes row i.
  void write(int n, int m, FunctionView<void(int, double*)> fill) {
    make_room(n, m);
    least_ = infinity;
    for (int i = 0; i < n; ++i) {
      checkpoint();
      fill(i, values_ + i * m_);
      least_ = std::min(least_, *std::min_element(row(i), row(i) + m));
    }
  }

  [[nodiscard]] bool present() const { return values_ != nullptr; }
  [[nodiscard]] double least() const { return least_; }
  /// Null unless `present`.
  [[nodiscard]] const CostRows* rows() const { return present() ? &*rows_ : nullptr; }
  /// Only if `present`.
  [[nodiscard]] const double* row(int i) const { return values_ + i * m_; }
  [[nodiscard]] double at(int i, int j) const { return present() ? row(i)[j] : 0; }

  /// Adds row i of (1 - alpha) M. A forbidden pair stays so at alpha = 1.
  void add_row(int i, double alpha, double* costs) const {
    if (!present() || alpha == 1) return forbid(i, costs);
    kernels().add_scaled(row(i), 1 - alpha, static_cast<int>(m_), costs);
  }

  /// Makes the costs of the forbidden pairs in row i infinite.
  void forbid(int i, double* costs) const {
    for (int j = 0; j < m_ && present(); ++j) {
      if (row(i)[j] == infinity) costs[j] = infinity;
    }
  }

 private:
  void make_room(int n, int m) {
    m_ = m;
    values_ = storage_.reserve(n * m_);
    rows_.emplace(values_, n, m, m, 1);
  }

  std::optional<DenseRows<double>> rows_;
  Buffer storage_;
  Array<double> buffer_;
  double* values_ = nullptr;
  std::int64_t m_ = 0;
  double least_ = 0;
};

}  // namespace kantor::detail
