#pragma once

// The products of a plan with its points, from which the gradient in the points follows.

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// The points of two clouds, from an origin at the nearest point of their bounding box, so that
/// sums over them lose no digits to a far origin.
struct CentredPoints {
  PointTable sources, targets;

  explicit CentredPoints(const CloudRows& cloud)
      : sources(cloud.sources()), targets(cloud.cols(), cloud.dimension()) {
    for (int j = 0; j < cloud.cols(); ++j) {
      for (int d = 0; d < cloud.dimension(); ++d) targets.row(j)[d] = cloud.target(j, d);
    }
    centre({&sources, &targets});
  }

  /// Moves the origin of some tables of one dimension.
  static void centre(std::initializer_list<PointTable*> tables) {
    const std::int64_t dimension = (*tables.begin())->cols();
    for (std::int64_t d = 0; d < dimension; ++d) {
      // The origin moves only if all the coordinates have one sign.
      double low = infinity;
      double high = -infinity;
      for (const PointTable* table : tables) {
        for (std::int64_t i = 0; i < table->rows() && !(low <= 0 && high >= 0); ++i) {
          low = std::min(low, table->row(i)[d]);
          high = std::max(high, table->row(i)[d]);
        }
      }
      const double origin = std::min(std::max(0.0, low), high);
      for (PointTable* table : tables) {
        for (std::int64_t i = 0; i < table->rows() && origin != 0; ++i) table->row(i)[d] -= origin;
      }
    }
  }
};

/// Takes the products M Y and M' X of a matrix M that is handed over a few rows at a time.
class Moments {
 public:
  /// Whether the blocks' sums over the columns take a modest memory.
  static bool fit(int blocks, int cols, int dimension) {
    return std::int64_t{blocks} * cols * dimension <= most_words();
  }

  /// X has a row for each row of M, and Y one for each column. X must outlive the calls of `add`.
  void open(const PointTable& x, const PointTable& y, int blocks) {
    x_ = &x;
    dimension_ = static_cast<int>(y.cols());
    width_ = whole_panels(static_cast<int>(y.rows()));
    blocks_ = blocks;
    pitch_ = by_product() ? whole_panels(dimension_) : dimension_;
    y_.assign(width_ * pitch_, 0);
    for (std::int64_t j = 0; j < y.rows(); ++j) {
      for (int d = 0; d < dimension_; ++d)
        y_[by_product() ? j * pitch_ + d : d * width_ + j] = y.row(j)[d];
    }
    of_rows_.resize((x.rows() + fused_rows) * pitch_);
    of_columns_.assign(width_ * dimension_ * blocks, 0);
  }

  /// `tile` has the first `width` entries, a whole number of panels, of `count` rows from `first`
  /// on, and room up to a multiple of `fused_rows`. Blocks may run on several threads.
  void add(const double* tile, int first, int count, int width, int block) {
    multiply_rows(tile, count, width, of_rows_.data() + first * pitch_);
    product_kernels().multiply_doubles({.rows = dimension_,
                                        .depth = count,
                                        .cols = width,
                                        .left = x_->row(first),
                                        .left_row_stride = 1,
                                        .left_depth_stride = dimension_,
                                        .right = tile,
                                        .right_stride = width,
                                        .out = of_columns_.data() + block * width_ * dimension_,
                                        .out_stride = width_,
                                        .keep = 1});
  }

  /// (M Y)(i, d).
  [[nodiscard]] double of_row(int i, int d) const { return of_rows_[i * pitch_ + d]; }
  /// (M' X)(j, d).
  [[nodiscard]] double of_column(int j, int d) const {
    double sum = 0;
    for (std::int64_t block = 0; block < blocks_; ++block)
      sum += of_columns_[(block * dimension_ + d) * width_ + j];
    return sum;
  }

  static constexpr Threshold<std::int64_t> most_words{1 << 23};

 private:
  /// A matrix product pads Y to a whole panel of columns, which pays from this many on.
  static constexpr int fewest_for_product = 7;

  [[nodiscard]] bool by_product() const { return dimension_ >= fewest_for_product; }

  void multiply_rows(const double* tile, int count, int width, double* out) const {
    if (by_product()) {
      return product_kernels().multiply_doubles({.rows = count,
                                                 .depth = width,
                                                 .cols = static_cast<int>(pitch_),
                                                 .left = tile,
                                                 .left_row_stride = width,
                                                 .left_depth_stride = 1,
                                                 .right = y_.data(),
                                                 .right_stride = pitch_,
                                                 .out = out,
                                                 .out_stride = pitch_});
    }
    std::array<double, fused_rows> dots{};
    for (std::int64_t first = 0; first < count; first += fused_rows) {
      for (int d = 0; d < dimension_; ++d) {
        scaling_kernels().fused_double.multiply(tile + first * width, width, y_.data() + d * width_,
                                                dots.data());
        for (int r = 0; r < fused_rows; ++r) out[(first + r) * pitch_ + d] = dots.data()[r];
      }
    }
  }

  const PointTable* x_ = nullptr;
  int dimension_ = 0;
  int blocks_ = 0;
  /// The columns of M and the dimension, each with its padding.
  std::int64_t width_ = 0;
  std::int64_t pitch_ = 0;
  Array<double> y_, of_rows_, of_columns_;
};

}  // namespace kantor::detail
