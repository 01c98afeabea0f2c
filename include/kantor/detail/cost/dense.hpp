#pragma once

#include <cstddef>
#include <type_traits>

#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// A matrix in the caller's memory. Contiguous rows of `double` are handed out in place.
template <class Scalar>
class DenseRows : public CostRows {
 public:
  DenseRows(const Scalar* data, int rows, int cols, std::ptrdiff_t row_stride,
            std::ptrdiff_t col_stride)
      : CostRows(rows, cols), data_(data), row_stride_(row_stride), col_stride_(col_stride) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    if (col_stride_ != 1) {
      // Down the tile first, since the rows of a column-major matrix share their cache lines.
      read_filled(first, count, out, buffer, [](int /*i*/, double* /*values*/) {});
      for (int j = 0; j < cols(); ++j) {
        for (int r = 0; r < count; ++r) buffer[std::int64_t{r} * cols() + j] = at(first + r, j);
      }
    } else if constexpr (std::is_same_v<Scalar, float>) {
      read_filled(first, count, out, buffer, [&](int i, double* values) {
        kernels().widen(data_ + i * row_stride_, cols(), values);
      });
    } else {
      for (int r = 0; r < count; ++r) {
        out[r] = {.values = data_ + (first + r) * row_stride_, .size = cols()};
      }
    }
  }

  [[nodiscard]] double at(int i, int j) const final {
    return data_[i * row_stride_ + j * col_stride_];
  }

  void gather(int i, const Array<int>& columns, double* out) const override {
    for (const int j : columns) *out++ = at(i, j);
  }
  [[nodiscard]] const double* contiguous() const override {
    if constexpr (std::is_same_v<Scalar, double>) {
      if (col_stride_ == 1 && row_stride_ == cols()) return data_;
    }
    return nullptr;
  }
  [[nodiscard]] bool resident() const override { return true; }

 private:
  const Scalar* data_;
  std::ptrdiff_t row_stride_;
  std::ptrdiff_t col_stride_;
};

#ifdef KANTOR_COMPILED
// Or a user's file that is not optimised would lend the engines its own slow copy.
extern template class DenseRows<float>;
extern template class DenseRows<double>;
#endif

}  // namespace kantor::detail
