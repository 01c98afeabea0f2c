// Counts calls to the C allocator, through which both Eigen and operator new go.
#pragma once

#include <cstdint>
#include <cstdlib>

// Sanitizers bring their own allocator, and only glibc offers a way back to the real one.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define KANTOR_COUNTS_ALLOCATIONS
#endif
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || \
    __has_feature(memory_sanitizer)
#undef KANTOR_COUNTS_ALLOCATIONS
#endif
#endif

namespace testing {

/// The calls so far, on all threads. Defined only with KANTOR_COUNTS_ALLOCATIONS.
std::int64_t allocations();

}  // namespace testing
