#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/gibbs/moments.hpp"
#include "kantor/detail/gibbs/plan.hpp"

namespace kantor::detail {

/// The kernel K = exp(-C / epsilon) of a cloud with itself, in doubles, kept as L with K = L + L'.
///
/// The rows come in strips of `panel_width`. A strip of L ends with its square on the diagonal,
/// which is half that of K. Strips are grouped into blocks that depend on the size alone, so sums
/// do not depend on the number of threads.
class SymmetricKernel {
 public:
  /// The doubles that the kernel of so many points takes.
  static std::int64_t words_for(int points) { return start_of(whole_panels(points) / height); }
  static int blocks_for(int points) {
    return static_cast<int>(
        std::clamp<std::int64_t>(words_for(points) / least_block_words, 1, most_blocks));
  }

  /// The cloud's targets must be its sources. `room` must last until the next build.
  void build(const CloudRows& cloud, double epsilon, int threads, double* room) {
    size_ = cloud.rows();
    width_ = whole_panels(size_);
    threads_ = threads_for(words_for(size_), threads);
    entries_ = room;
    panels_.assign(std::int64_t{width_} * cloud.dimension(), 0);
    fill_panels(
        size_, cloud.dimension(), [&](int i, int d) { return cloud.source(i, d); }, panels_);
    zeros_.assign(width_, 0);
    each_strip([&](double* strip, int first, int width, int /*block*/) {
      const int count = std::min(height, size_ - first);
      distance_kernels().distances(cloud.geometry(), cloud.sources().row(first), count,
                                   panels_.data(), width / height, strip, width);
      for (std::int64_t r = 0; r < count; ++r) {
        double* const row = strip + r * width;
        kernels().exponentiate(row, 0, zeros_.data(), 1 / epsilon, PlanFactors::floor, width, row);
        for (int j = first; j < width; ++j) row[j] /= 2;
      }
      std::fill(strip + std::int64_t{count} * width, strip + std::int64_t{height} * width, 0.0);
    });
  }

  /// sums = K factors.
  void sweep(const Array<double>& factors, Array<double>& sums) {
    const int blocks = blocks_for(size_);
    padded_ = factors;
    padded_.resize(width_);
    sums.resize(width_);
    columns_.assign(std::int64_t{blocks} * width_, 0);
    const FusedKernels<double>& fused = scaling_kernels().fused_double;
    each_strip([&](const double* strip, int first, int width, int block) {
      for (int i = first; i < width; i += fused_rows, strip += std::int64_t{fused_rows} * width) {
        fused.multiply(strip, width, padded_.data(), sums.data() + i);
        fused.accumulate(strip, width, padded_.data() + i, columns(block));
      }
    });
    sums.resize(size_);
    for (int block = 0; block < blocks; ++block)
      kernels().add_scaled(columns(block), 1, size_, sums.data());
  }

  /// Leaves K values as the sum of the two products of `moments`.
  void multiply(const PointTable& values, Moments& moments) {
    moments.open(values, values, blocks_for(size_));
    each_strip([&](const double* strip, int first, int width, int block) {
      moments.add(strip, first, std::min(height, size_ - first), width, block);
    });
  }

 private:
  static constexpr int height = panel_width;
  static constexpr int most_blocks = 32;
  /// A smaller block would not pay for its thread.
  static constexpr std::int64_t least_block_words = 1 << 17;

  static std::int64_t start_of(std::int64_t strip) {
    return strip * (strip + 1) / 2 * height * height;
  }
  double* columns(int block) { return columns_.data() + std::int64_t{block} * width_; }

  /// Calls `body(entries, first row, width, block)`.
  void each_strip(FunctionView<void(double*, int, int, int)> body) {
    const int blocks = blocks_for(size_);
    const int strips = width_ / height;
    // The entries before a strip grow as the square of its number.
    const auto first_strip = [&](int block) {
      return static_cast<int>(strips * std::sqrt(static_cast<double>(block) / blocks));
    };
    parallel_for(blocks, threads_, [&](int block, int /*worker*/) {
      for (int strip = first_strip(block); strip < first_strip(block + 1); ++strip) {
        checkpoint();
        body(entries_ + start_of(strip), strip * height, (strip + 1) * height, block);
      }
    });
  }

  int size_ = 0;
  int width_ = 0;
  int threads_ = 1;
  double* entries_ = nullptr;
  Array<double> panels_, zeros_, padded_, columns_;
};

}  // namespace kantor::detail
