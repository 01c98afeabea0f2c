#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kantor/batch_types.hpp"
#include "kantor/detail/base/parallel.hpp"

namespace kantor::detail {

/// Calls `solve(k, scratch, options, answer)` for each k below `count`, on `options.threads`
/// threads, each with a `Scratch` of its own. The time limit and the callback, which hears how many
/// are done, cover the whole batch.
template <class Answer, class Scratch, class Options, class Solve>
BatchResult<Answer> run_batch(std::size_t count, const Options& options, const Solve& solve) {
  // Threads take runs of problems, since a tiny one is quicker to solve than to hand over.
  constexpr std::size_t runs_per_thread = 64;
  struct alignas(cache_line) Hand {
    Scratch scratch;
    std::vector<BatchError> errors;
  };
  const int threads = thread_count("threads", options.threads);
  Watch<Progress> watch("time_limit", options.time_limit, options.on_progress);
  const Options alone = on_one_thread(options);
  std::vector<Hand> hands(static_cast<std::size_t>(threads));
  BatchResult<Answer> batch;
  batch.results.resize(count);

  const auto attempt = [&](std::size_t k, Hand& hand) {
    Status status = Status::stopped;
    try {
      status = solve(k, hand.scratch, alone, batch.results[k].emplace());
    } catch (const InvalidInput& error) {
      hand.errors.push_back({k, error.what()});
      return batch.results[k].reset();
    }
    if (status == Status::stopped) batch.results[k].reset();
    unwind_if_stopped(status);
  };
  const std::size_t runs = std::min(count, runs_per_thread * hands.size());
  std::atomic<std::size_t> done = 0;
  batch.stopped = !completes([&] {
    parallel_for(static_cast<int>(runs), threads, [&](int run, int thread) {
      const std::size_t first = count * static_cast<std::size_t>(run) / runs;
      const std::size_t end = count * static_cast<std::size_t>(run + 1) / runs;
      for (std::size_t k = first; k < end; ++k) attempt(k, hands[static_cast<std::size_t>(thread)]);
      const std::size_t so_far = done += end - first;
      if (thread == 0) watch.report({.iterations = static_cast<std::int64_t>(so_far)});
    });
  });
  for (const Hand& hand : hands)
    batch.errors.insert(batch.errors.end(), hand.errors.begin(), hand.errors.end());
  std::sort(batch.errors.begin(), batch.errors.end(),
            [](const BatchError& a, const BatchError& b) { return a.index < b.index; });
  return batch;
}

}  // namespace kantor::detail
