#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <limits>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "kantor/detail/base/fork.hpp"
#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/watch.hpp"

namespace kantor::detail {

/// The number of threads that the option `threads` stands for.
inline int thread_count(const char* name, int threads) {
  if (threads < 0) reject(name, " is ", threads, ", but must not be negative");
#ifdef _OPENMP
  constexpr int most_threads = 256;
  return std::min(threads == 0 ? omp_get_max_threads() : threads, most_threads);
#else
  return 1;
#endif
}

/// The options for one thread's share of many problems, whose own watch has the time limit and the
/// callback.
template <class Options>
Options on_one_thread(Options options) {
  options.threads = 1;
  options.on_progress = nullptr;
  options.time_limit.reset();
  return options;
}

/// How many of `threads` pay for themselves on `work` multiplications.
inline int threads_for(std::int64_t work, int threads) {
  constexpr std::int64_t work_per_thread = 1 << 16;
  return static_cast<int>(std::clamp<std::int64_t>(work / work_per_thread, 1, threads));
}

#ifdef _OPENMP
/// Keeps the callbacks of a watched thread running while it waits for the blocks of other threads.
inline void watch_until_none(const std::atomic<int>& unfinished) {
  constexpr double busy_wait = 1e-3;  // seconds; most waits are far shorter than any sleep
  const double start = seconds_now();
  while (unfinished > 0 && !stop_requested()) {
    pause_for(seconds_now() - start < busy_wait ? 0 : busy_wait / 10);
  }
}

inline void run_on_threads(int blocks, int threads, FunctionView<void(int, int)> body) {
  WatchScope* const watch = WatchScope::innermost();
  std::exception_ptr failure;
  std::atomic<int> failed_rank = std::numeric_limits<int>::max();
  std::atomic<int> unfinished = blocks;
  // A stop ranks after every real failure, which it must not hide.
  const auto attempt = [&](int rank, FunctionView<void()> work) {
    const auto fail = [&](int with_rank) {
#pragma omp critical(kantor_failure)
      if (with_rank < failed_rank) {
        failed_rank = with_rank;
        failure = std::current_exception();
      }
    };
    try {
      work();
    } catch (const Interrupted&) {
      fail(blocks + 1);
    } catch (...) {
      fail(rank);
    }
  };
#pragma omp parallel num_threads(threads)
  {
    const UnderWatch watched(watch);
#pragma omp for schedule(dynamic) nowait
    for (int block = 0; block < blocks; ++block) {
      const int failed = failed_rank;
      if (block < failed && failed != blocks + 1) {
        attempt(block, [&] {
          checkpoint();
          body(block, omp_get_thread_num());
        });
      }
      --unfinished;
    }
    if (watch != nullptr && omp_get_thread_num() == 0)
      attempt(blocks, [&] { watch_until_none(unfinished); });
  }
  if (failure) std::rethrow_exception(failure);
}
#endif

/// Calls `body(block, worker)` for each block, where `worker < threads` names the calling thread's
/// scratch space. If bodies throw, the exception of the first such block reaches the caller, as it
/// would on one thread. There is a checkpoint before each block, so this may throw `Interrupted`.
inline void parallel_for(int blocks, [[maybe_unused]] int threads,
                         FunctionView<void(int, int)> body) {
#ifdef _OPENMP
  if (std::min(threads, blocks) > 1 && can_start_threads())
    return run_on_threads(blocks, std::min(threads, blocks), body);
#endif
  for (int block = 0; block < blocks; ++block) {
    checkpoint();
    body(block, 0);
  }
}

}  // namespace kantor::detail
