#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail::dense {

/// `size` entries of `value`, padded to whole panels with `padding`.
inline void fill_padded(Array<double>& values, int size, double value, double padding) {
  values.resize(whole_panels(size));
  std::fill_n(values.data(), size, value);
  std::fill(values.begin() + size, values.end(), padding);
}

/// A `Frontier` with its memory.
class Search {
 public:
  /// No column is preferred.
  void open(int size) {
    const std::ptrdiff_t padded = whole_panels(size);
    double* const room = memory_.reserve(3 * padded);
    preferred_.assign(size / word_bits + 1, 0);
    frontier_ = {.size = size,
                 .distances = room,
                 .origins = room + padded,
                 .preferred = preferred_.data(),
                 .minima = room + 2 * padded};
    std::fill_n(frontier_.origins, padded, 0.0);
  }

  void prefer_all() { std::fill(preferred_.begin(), preferred_.end(), ~std::uint64_t{0}); }
  void prefer(int j) { preferred_[j / word_bits] |= std::uint64_t{1} << j % word_bits; }
  void stop_preferring(int j) { preferred_[j / word_bits] &= ~(std::uint64_t{1} << j % word_bits); }

  /// Puts all columns out of reach.
  void clear() { std::fill_n(frontier_.distances, whole_panels(frontier_.size), infinity); }
  void close(int j) { frontier_.distances[j] = infinity; }
  [[nodiscard]] const double* distances() const { return frontier_.distances; }
  [[nodiscard]] int origin(int j) const { return static_cast<int>(frontier_.origins[j]); }

  /// See `DenseKernels`.
  Nearest two_nearest(const double* c, const double* g) {
    return kernels_->two_nearest(c, g, frontier_);
  }
  Nearest relax(const double* c, const double* g, double base, int origin) {
    return kernels_->relax(c, g, base, origin, frontier_);
  }

 private:
  static constexpr int word_bits = 64;

  const DenseKernels* kernels_ = &dense_kernels();
  Frontier frontier_;
  Buffer memory_;
  Array<std::uint64_t> preferred_;
};

}  // namespace kantor::detail::dense
