#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kantor::detail {

/// Asks Linux for huge pages under a large buffer that is about to be filled. Faulting in small
/// pages one by one takes longer than computing what goes in them.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

/// Uninitialised memory that only ever grows.
class Buffer {
 public:
  /// Room for `count` doubles. Growing discards the contents.
  double* reserve(std::int64_t count) {
    if (count > capacity_) {
      data_.reset();
      capacity_ = 0;
      data_.reset(new double[static_cast<std::size_t>(count)]);
      capacity_ = count;
      prefer_huge_pages(data_.get(), static_cast<std::size_t>(count) * sizeof(double));
    }
    return data_.get();
  }

 private:
  std::unique_ptr<double[]> data_;  // NOLINT(*-avoid-c-arrays): a vector would write zeros first
  std::int64_t capacity_ = 0;
};

}  // namespace kantor::detail
