#pragma once

// Linear algebra on matrices with a row for each point and few columns.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "kantor/detail/base/eigenvalues.hpp"
#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// Row-major, with each row padded with zeros to whole panels, as the product kernel wants.
class ThinMatrix {
 public:
  ThinMatrix() = default;
  /// All zeros.
  ThinMatrix(int rows, int cols) : rows_(rows), cols_(cols), stride_(whole_panels(cols)) {
    paced_resize(values_, std::int64_t{rows} * stride_);
  }
  ThinMatrix(int rows, int cols, FunctionView<double(int, int)> entry) : ThinMatrix(rows, cols) {
    Pace pace;
    for (int i = 0; i < rows; ++i) {
      pace.add(cols);
      for (int d = 0; d < cols; ++d) row(i)[d] = entry(i, d);
    }
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  [[nodiscard]] int stride() const { return stride_; }
  [[nodiscard]] double* row(int i) { return values_.data() + std::int64_t{i} * stride_; }
  [[nodiscard]] const double* row(int i) const {
    return values_.data() + std::int64_t{i} * stride_;
  }
  double& operator()(int i, int d) { return row(i)[d]; }
  double operator()(int i, int d) const { return row(i)[d]; }

  /// Row i += factor * values.
  void add_to_row(int i, double factor, const double* values) {
    kernels().add_scaled(values, factor, cols_, row(i));
  }
  /// Becomes keep * this + factor * other.
  void blend(double keep, double factor, const ThinMatrix& other) {
    for (std::int64_t k = 0; k < values_.size(); ++k)
      values_[k] = keep * values_[k] + factor * other.values_[k];
  }
  [[nodiscard]] double largest() const {
    double most = 0;
    for (const double value : values_) most = std::max(most, std::abs(value));
    return most;
  }

  [[nodiscard]] ThinMatrix transposed() const {
    return {cols_, rows_, [&](int d, int i) { return row(i)[d]; }};
  }
  /// The sum of the rows, each times its weight.
  [[nodiscard]] Array<double> weighted_sum(const Array<double>& weights) const {
    Array<double> sum;
    sum.resize(cols_);
    for (int i = 0; i < rows_; ++i) kernels().add_scaled(row(i), weights[i], cols_, sum.data());
    return sum;
  }
  /// (this - 1 mean') / unit.
  [[nodiscard]] ThinMatrix centred(const Array<double>& mean, double unit = 1) const {
    return {rows_, cols_, [&](int i, int d) { return (row(i)[d] - mean[d]) / unit; }};
  }

 private:
  int rows_ = 0;
  int cols_ = 0;
  int stride_ = 0;
  Array<double> values_;
};

/// Rows that are worked on together, in the cache.
inline constexpr int thin_block = 256;

inline ThinMatrix operator*(const ThinMatrix& left, const ThinMatrix& right) {
  ThinMatrix out(left.rows(), right.cols());
  for (int first = 0; first < left.rows() && left.cols() > 0; first += thin_block) {
    checkpoint();
    product_kernels().multiply_doubles({.rows = std::min(thin_block, left.rows() - first),
                                        .depth = left.cols(),
                                        .cols = right.stride(),
                                        .left = left.row(first),
                                        .left_row_stride = left.stride(),
                                        .left_depth_stride = 1,
                                        .right = right.row(0),
                                        .right_stride = right.stride(),
                                        .out = out.row(first),
                                        .out_stride = out.stride()});
  }
  return out;
}

/// left' diag(weights) right. Null weights are all 1.
inline ThinMatrix moments_of(const ThinMatrix& left, const Array<double>* weights,
                             const ThinMatrix& right) {
  ThinMatrix out(left.cols(), right.cols());
  ThinMatrix weighted(std::min(thin_block, left.rows()), right.cols());
  for (int first = 0; first < left.rows(); first += thin_block) {
    checkpoint();
    const int count = std::min(thin_block, left.rows() - first);
    for (int i = 0; i < count; ++i) {
      const double weight = weights != nullptr ? (*weights)[first + i] : 1;
      for (int d = 0; d < right.cols(); ++d) weighted(i, d) = weight * right(first + i, d);
    }
    product_kernels().multiply_doubles({.rows = left.cols(),
                                        .depth = count,
                                        .cols = right.stride(),
                                        .left = left.row(first),
                                        .left_row_stride = 1,
                                        .left_depth_stride = left.stride(),
                                        .right = weighted.row(0),
                                        .right_stride = weighted.stride(),
                                        .out = out.row(0),
                                        .out_stride = out.stride(),
                                        .keep = 1});
  }
  return out;
}

/// The square R of diag(sqrt(weights)) X = Q R. Unlike a root of the moments, it keeps directions
/// in which X extends by less than 1e-8. This is modified Gram-Schmidt on one block of rows after
/// another, each stacked under the R so far, which is backward stable (Bjorck and Paige, 1992).
inline ThinMatrix triangular_factor(const ThinMatrix& x, const Array<double>& weights) {
  const int rank = x.cols();
  const int height = rank + thin_block;
  ThinMatrix triangle(rank, rank);
  ThinMatrix columns(rank, height);
  for (int first = 0; first < x.rows(); first += thin_block) {
    checkpoint();
    const int count = std::min(thin_block, x.rows() - first);
    for (int i = 0; i < rank + count; ++i) {
      const double root = i < rank ? 1 : std::sqrt(weights[first + i - rank]);
      const double* row = i < rank ? triangle.row(i) : x.row(first + i - rank);
      for (int d = 0; d < rank; ++d) columns(d, i) = root * row[d];
    }
    for (int d = 0; d < rank; ++d) {
      const double* column = columns.row(d);
      const double squares = scaling_kernels().dot(column, column, rank + count);
      const double norm = squares > nearly_zero ? std::sqrt(squares) : 0;
      triangle(d, d) = norm;
      for (int e = d + 1; e < rank; ++e) {
        const double share =
            norm > 0 ? scaling_kernels().dot(column, columns.row(e), rank + count) / squares : 0;
        triangle(d, e) = share * norm;
        kernels().add_scaled(column, -share, rank + count, columns.row(e));
      }
    }
  }
  return triangle;
}

/// Of a small symmetric matrix, by falling magnitude of the eigenvalues.
struct Eigenpairs {
  Array<double> values;
  /// A column for each.
  ThinMatrix vectors;

  explicit Eigenpairs(const ThinMatrix& matrix) {
    const int size = matrix.rows();
    Array<double> entries;
    for (int i = 0; i < size; ++i) {
      for (int k = 0; k < size; ++k) entries.push_back((matrix(i, k) + matrix(k, i)) / 2);
    }
    Array<double> rising;
    rising.resize(size);
    Array<double> columns = entries;
    if (size > 0) decompose_symmetric(entries.data(), size, rising.data(), columns.data());
    Array<int> order;
    order.resize(size);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return std::abs(rising[a]) > std::abs(rising[b]); });
    for (const int k : order) values.push_back(rising[k]);
    vectors = {size, size, [&](int i, int k) { return columns[order[k] * size + i]; }};
  }

  /// How many eigenvalues exceed this share of the first.
  [[nodiscard]] int count_above(double share) const {
    const auto exceeds = [&](double x) { return std::abs(x) > share * std::abs(values[0]); };
    return static_cast<int>(std::count_if(values.begin(), values.end(), exceeds));
  }
};

}  // namespace kantor::detail
