#include "support/allocations.hpp"

#ifdef KANTOR_COUNTS_ALLOCATIONS

#include <atomic>

namespace {

std::atomic<std::int64_t> calls = 0;

}  // namespace

std::int64_t testing::allocations() { return calls; }

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): glibc's spelling.
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
// NOLINTEND(readability-identifier-naming)

void* malloc(std::size_t size) noexcept {
  ++calls;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  ++calls;
  return __libc_calloc(count, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
  ++calls;
  return __libc_realloc(memory, size);
}

}  // extern "C"

#endif
