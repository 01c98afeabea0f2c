#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

#ifdef __linux__
#include <sys/mman.h>
#endif

#if defined(__SANITIZE_ADDRESS__)
#define KANTOR_CHECKS_ADDRESSES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define KANTOR_CHECKS_ADDRESSES
#endif
#endif

#ifdef KANTOR_CHECKS_ADDRESSES
#include <sanitizer/asan_interface.h>
#endif

namespace kantor::detail {

/// Asks Linux for huge pages under a large buffer. Faulting in small pages one by one takes longer
/// than computing what goes in them, and reads at random miss their addresses' cache.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

inline constexpr std::size_t cache_line = 64;

/// Memory that starts on a cache line, since a vector load or store that straddles two costs
/// double. Aligned `new` takes several times as long, which small problems would feel.
[[gnu::noinline]] inline void* allocate_lines(std::int64_t count, std::size_t item_bytes) {
  if (static_cast<std::uint64_t>(count) > PTRDIFF_MAX / item_bytes) throw std::bad_alloc();
  const std::size_t bytes = static_cast<std::size_t>(count) * item_bytes;
  auto* const block = static_cast<unsigned char*>(::operator new(bytes + cache_line));
  prefer_huge_pages(block, bytes);
  const std::size_t skipped = cache_line - std::bit_cast<std::uintptr_t>(block) % cache_line;
  block[skipped - 1] = static_cast<unsigned char>(skipped);
#ifdef KANTOR_CHECKS_ADDRESSES
  // The slack would otherwise hide small overruns.
  __asan_poison_memory_region(block, skipped);
  __asan_poison_memory_region(block + skipped + bytes, cache_line - skipped);
#endif
  return block + skipped;
}

/// Takes null too.
[[gnu::noinline]] inline void release_lines(void* memory) noexcept {
  if (memory == nullptr) return;
  auto* const bytes = static_cast<unsigned char*>(memory);
#ifdef KANTOR_CHECKS_ADDRESSES
  __asan_unpoison_memory_region(bytes - 1, 1);
#endif
  ::operator delete(bytes - bytes[-1]);
}

/// Uninitialised memory that starts on a cache line and only ever grows.
class Buffer {
 public:
  /// Room for `count` doubles. Growing discards the contents.
  double* reserve(std::int64_t count) {
    if (count > capacity_) {
      data_.reset();
      capacity_ = 0;
      data_.reset(static_cast<double*>(allocate_lines(count, sizeof(double))));
      capacity_ = count;
    }
    return data_.get();
  }

  /// The same for plain items that are each as large as some doubles.
  template <class Item>
  Item* reserve_for(std::int64_t count) {
    static_assert(std::is_trivially_copyable_v<Item> && sizeof(Item) % sizeof(double) == 0);
    void* const room = reserve(count * std::int64_t{sizeof(Item) / sizeof(double)});
    return static_cast<Item*>(room);
  }

 private:
  struct Release {
    void operator()(double* data) const { release_lines(data); }
  };

  std::unique_ptr<double, Release> data_;
  std::int64_t capacity_ = 0;
};

}  // namespace kantor::detail

#undef KANTOR_CHECKS_ADDRESSES
