#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kantor/detail/base/watch.hpp"
#include "kantor/detail/cost/lattice.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// What all lines along an axis share at one epsilon.
///
/// Points are taken in blocks. Write i = centre + a for a point of a block. Its row of the kernel
/// is the centre's row times exp((c(0, b) - c(a, b)) / epsilon) and a factor of its own, where b =
/// j - centre. For squares b may be counted from anywhere, which only changes that factor. So the
/// middle term stays moderate however far mass moves, and a block is a matrix product with it.
class LineTilts {
 public:
  static constexpr int block = panel_height;
  static constexpr int centre = block / 2;
  /// The largest exponent of a tilt. Three such factors are within the range of `double`.
  static constexpr double steepest = 150;

  Axis axis;
  double epsilon = 1;
  double floor = 0;

  void tabulate() {
    blocks_ = (axis.size + block - 1) / block;
    by_column_.resize(std::int64_t{2} * blocks_ * block * block);
    for (int k = -blocks_; k < blocks_; ++k) {
      if (k % blocks_between_checkpoints == 0) checkpoint();
      for (int a = 0; a < block; ++a) {
        for (int b = 0; b < block; ++b) {
          const double tilt = std::exp(std::clamp(exponent(a, k * block + b), -steepest, steepest));
          by_column_[offset(k) + b * block + a] = tilt;
        }
      }
    }
  }

  [[nodiscard]] int blocks() const { return blocks_; }
  /// For row a of block 0, and column b.
  [[nodiscard]] double exponent(int a, int b) const {
    return (axis.cost(b - centre) - axis.cost(b - a)) / epsilon;
  }
  /// The tilts of the columns from block k on, a column at a time.
  [[nodiscard]] const double* by_column(int k) const { return by_column_.data() + offset(k); }

 private:
  static constexpr int blocks_between_checkpoints = 1024;

  [[nodiscard]] std::int64_t offset(int k) const {
    return std::int64_t{k + blocks_} * block * block;
  }

  int blocks_ = 0;
  Array<double> by_column_;
};

/// The kernels K[i, j] = exp((gamma[i] - c(i, j) + beta[j]) / epsilon) of a few parallel lines,
/// where gamma makes the largest entry of each row 1. Vectors hold the lines side by side: the
/// `lanes` values at point 0, then those at point 1, and so on up to a whole number of blocks.
class LineKernel {
 public:
  static constexpr int lanes = panel_width;
  static constexpr int block = LineTilts::block;
  struct Scratch {
    Array<double> in, out, row, scaled, tilts, zeros;
    Array<int> best;
  };
  /// The columns in which some line has an entry above the floor.
  struct Band {
    int begin = 0;
    int end = 0;
  };

  /// Replaces `prices`, which are beta, by -gamma. The tilts must outlive the kernel.
  void build(const LineTilts& tilts, Array<double>& prices, Scratch& scratch) {
    tilts_ = &tilts;
    beta_ = prices;
    gamma_.assign(beta_.size(), infinity);
    bands_.assign(size(), {size(), 0});
    scratch.best.resize(size());
    for (int lane = 0; lane < lanes; ++lane) {
      checkpoint_if_long();
      find_minima(lane, {0, size()}, {0, size()}, scratch.best.data());
      if (gamma_[lane] < infinity) widen_bands(lane, scratch.best.data());
    }
    for (std::ptrdiff_t k = 0; k < prices.size(); ++k) prices[k] = -gamma_[k];
    factors_.assign(beta_.size(), 0);
    blocks_.resize(tilts.blocks());
    centre_rows_.clear();
    for (int k = 0; k < tilts.blocks(); ++k) {
      checkpoint_if_long();
      prepare_block(k, scratch);
    }
  }

  [[nodiscard]] Band band(int i) const { return bands_[i]; }

  /// Row i over some columns, with entries below exp(floor) flushed to zero.
  const double* row(int i, Band columns, double floor, Scratch& scratch) const {
    const int count = std::max(columns.end - columns.begin, 0) * lanes;
    if (scratch.row.size() < count) scratch.row.resize(count);
    if (scratch.zeros.size() < count) scratch.zeros.resize(count);
    double* excess = scratch.row.data();
    Lanes least;
    for (std::size_t lane = 0; lane < lanes; ++lane)
      least[lane] = std::min(at(gamma_, i)[lane], far_away);
    for (int j = columns.begin; j < columns.end; ++j, excess += lanes) {
      const double cost = tilts_->axis.cost(j - i);
      const Lanes beta = load(at(beta_, j));
      for (std::size_t lane = 0; lane < lanes; ++lane)
        excess[lane] = std::max((cost - beta[lane]) - least[lane], 0.0);
    }
    kernels().exponentiate(scratch.row.data(), 0, scratch.zeros.data(), 1 / tilts_->epsilon, floor,
                           count, scratch.row.data());
    return scratch.row.data();
  }

  /// out = K in, or with `costed` the same for the entries K[i, j] c(i, j).
  void multiply(bool costed, Scratch& scratch) const {
    scratch.out.assign(beta_.size(), 0);
    for (int k = 0; k < blocks_.size(); ++k) {
      checkpoint_if_long();
      if (blocks_[k].tilted) {
        multiply_block(k, costed, scratch);
        continue;
      }
      each_direct_entry(k, scratch, [&](int i, int j, const double* entries) {
        add_product(costed ? tilts_->axis.cost(j - i) : 1, entries, at(scratch.in, j),
                    at(scratch.out, i));
      });
    }
  }

  /// out = K' in.
  void multiply_transposed(Scratch& scratch) const {
    scratch.out.assign(beta_.size(), 0);
    for (int k = 0; k < blocks_.size(); ++k) {
      checkpoint_if_long();
      if (blocks_[k].tilted) {
        multiply_block_transposed(k, scratch);
        continue;
      }
      each_direct_entry(k, scratch, [&](int i, int j, const double* entries) {
        add_product(1, entries, at(scratch.in, i), at(scratch.out, j));
      });
    }
  }

 private:
  using Lanes = std::array<double, lanes>;
  /// How many numbers for each point the centres' rows may take, before they are computed again.
  static constexpr int kept_per_point = 48;
  static constexpr int short_line = 512;
  /// A block's columns are taken this many at a time, which stay in the first-level cache.
  static constexpr std::ptrdiff_t strip = 48;

  struct Block {
    /// Whether the block is a matrix product. Its entries are otherwise computed one by one.
    bool tilted = false;
    /// Whole blocks of columns, and the block from which b is counted.
    Band columns;
    int origin = 0;
    /// Where the centre's row is kept, if it is.
    std::ptrdiff_t kept = -1;

    [[nodiscard]] int width() const { return columns.end - columns.begin; }
  };

  [[nodiscard]] int size() const { return tilts_->axis.size; }
  /// A bundle of short lines takes too little time to need checkpoints of its own.
  void checkpoint_if_long() const {
    if (size() > short_line) checkpoint();
  }
  template <class Vector>
  static auto at(Vector& vector, int point) -> decltype(vector.data()) {
    return vector.data() + std::ptrdiff_t{point} * lanes;
  }
  // Copies tell the compiler that nothing overlaps.
  static Lanes load(const double* from) {
    Lanes values;
    std::copy_n(from, lanes, values.data());
    return values;
  }
  static void add_product(double factor, const double* a, const double* b, double* sum) {
    Lanes total = load(sum);
    for (std::size_t lane = 0; lane < lanes; ++lane) total[lane] += factor * a[lane] * b[lane];
    std::copy_n(total.data(), lanes, sum);
  }
  [[nodiscard]] double excess(int lane, int i, int j) const {
    return tilts_->axis.cost(j - i) - at(beta_, j)[lane];
  }

  /// The cost is convex in i - j, so the best column never moves back as the row moves on.
  void find_minima(int lane, Band rows, Band columns, int* best) {  // NOLINT(misc-no-recursion)
    if (rows.begin >= rows.end) return;
    const int i = rows.begin + (rows.end - rows.begin) / 2;
    double& least = at(gamma_, i)[lane];
    best[i] = columns.begin;
    for (int j = columns.begin; j < columns.end; ++j) {
      const double value = excess(lane, i, j);
      best[i] = value < least ? j : best[i];
      least = std::min(least, value);
    }
    find_minima(lane, {rows.begin, i}, {columns.begin, best[i] + 1}, best);
    find_minima(lane, {i + 1, rows.end}, {best[i], columns.end}, best);
  }

  /// Nor do the ends of the band.
  void widen_bands(int lane, const int* best) {
    const auto negligible = [&](int i, int j) {
      return excess(lane, i, j) - at(gamma_, i)[lane] > -tilts_->floor * tilts_->epsilon;
    };
    for (int i = 0, j = 0; i < size(); ++i) {
      while (j < best[i] && negligible(i, j)) ++j;
      bands_[i].begin = std::min(bands_[i].begin, j);
    }
    for (int i = size() - 1, j = i; i >= 0; --i) {
      while (j > best[i] && negligible(i, j)) --j;
      bands_[i].end = std::max(bands_[i].end, j + 1);
    }
  }

  void prepare_block(int k, Scratch& scratch) {
    const int first = k * block;
    const int last = std::min(first + block, size()) - 1;
    const int centre = first + LineTilts::centre;
    Block& info = blocks_[k] = {};
    if (centre > last || bands_[first].begin >= bands_[last].end) return;
    info.columns = {bands_[first].begin / block * block,
                    (bands_[last].end + block - 1) / block * block};
    info.origin = tilts_->axis.squares ? (info.columns.begin + info.width() / 2) / block : k;
    const auto tilt = [&](int a, int j) { return tilts_->exponent(a, j - info.origin * block); };
    for (const int a : {0, block - 1}) {
      for (const int j : {info.columns.begin, info.columns.end - 1}) {
        if (!(std::abs(tilt(a, j)) < LineTilts::steepest)) return;
      }
    }
    info.tilted = true;
    for (int i = first; i <= last; ++i) {
      // Any column would do; this one's tilt is zero for squares.
      const int j = info.origin * block + LineTilts::centre;
      const double common = (tilts_->axis.cost(j - centre) - tilts_->axis.cost(j - i));
      for (int lane = 0; lane < lanes; ++lane) {
        const double rise = at(gamma_, i)[lane] - at(gamma_, centre)[lane];
        if (at(gamma_, i)[lane] < infinity)
          at(factors_, i)[lane] = std::exp((rise + common) / tilts_->epsilon - tilt(i - first, j));
      }
    }
    if (info.width() > kept_per_point * block) return;
    const double* const entries = centre_row(k, scratch);
    info.kept = centre_rows_.size();
    centre_rows_.resize(info.kept + std::ptrdiff_t{info.width()} * lanes);
    std::copy_n(entries, info.width() * lanes, centre_rows_.data() + info.kept);
  }

  const double* centre_row(int k, Scratch& scratch) const {
    if (blocks_[k].kept >= 0) return centre_rows_.data() + blocks_[k].kept;
    return row(k * block + LineTilts::centre, blocks_[k].columns,
               tilts_->floor - 2 * LineTilts::steepest, scratch);
  }

  template <class Visit>
  void each_direct_entry(int k, Scratch& scratch, const Visit& visit) const {
    for (int i = k * block; i < std::min((k + 1) * block, size()); ++i) {
      const double* entries = row(i, bands_[i], tilts_->floor, scratch);
      for (int j = bands_[i].begin; j < bands_[i].end; ++j, entries += lanes) visit(i, j, entries);
    }
  }

  void multiply_block(int k, bool costed, Scratch& scratch) const {
    const Block& info = blocks_[k];
    const int width = info.width();
    const double* tilts = tilts_->by_column(info.columns.begin / block - info.origin);
    if (costed) {
      scratch.tilts.resize(std::ptrdiff_t{width} * block);
      for (int e = 0; e < width * block; ++e)
        scratch.tilts[e] =
            tilts[e] * tilts_->axis.cost(info.columns.begin + e / block - (k * block + e % block));
      tilts = scratch.tilts.data();
    }
    std::array<double, std::size_t{block} * lanes> sums{};
    const double* const centre = centre_row(k, scratch);
    scratch.scaled.resize(strip * lanes);
    for (std::ptrdiff_t j = 0; j < width; j += strip) {
      const auto count = static_cast<int>(std::min(strip, width - j));
      product_kernels().multiply_elementwise(centre + j * lanes,
                                             at(scratch.in, info.columns.begin) + j * lanes,
                                             count * lanes, scratch.scaled.data());
      product_kernels().add_products(tilts + j * block, scratch.scaled.data(), count, 1,
                                     sums.data(), lanes);
    }
    product_kernels().add_elementwise(sums.data(), at(factors_, k * block), block * lanes,
                                      at(scratch.out, k * block));
  }

  void multiply_block_transposed(int k, Scratch& scratch) const {
    const Block& info = blocks_[k];
    std::array<double, std::size_t{block} * lanes> rows{};
    product_kernels().add_elementwise(at(scratch.in, k * block), at(factors_, k * block),
                                      block * lanes, rows.data());
    const double* const tilts = tilts_->by_column(info.columns.begin / block - info.origin);
    const double* const centre = centre_row(k, scratch);
    scratch.scaled.resize(strip * lanes);
    for (std::ptrdiff_t j = 0; j < info.width(); j += strip) {
      const auto count = static_cast<int>(std::min(strip, info.width() - j));
      product_kernels().multiply_doubles({.rows = count,
                                          .depth = block,
                                          .cols = lanes,
                                          .left = tilts + j * block,
                                          .left_row_stride = block,
                                          .left_depth_stride = 1,
                                          .right = rows.data(),
                                          .right_stride = lanes,
                                          .out = scratch.scaled.data(),
                                          .out_stride = lanes});
      product_kernels().add_elementwise(centre + j * lanes, scratch.scaled.data(), count * lanes,
                                        at(scratch.out, info.columns.begin) + j * lanes);
    }
  }

  const LineTilts* tilts_ = nullptr;
  Array<double> beta_, gamma_, factors_, centre_rows_;
  Array<Band> bands_;
  Array<Block> blocks_;
};

}  // namespace kantor::detail
