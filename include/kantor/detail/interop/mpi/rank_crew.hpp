#pragma once

#include <cstddef>
#include <cstdint>

#include "kantor/detail/base/crew.hpp"
#include "kantor/detail/interop/mpi/ranks.hpp"

namespace kantor::detail {

/// The ranks as the engines, which know nothing of MPI, see them.
class RankCrew : public Crew {
 public:
  /// `ranks` must outlive this. Each has `threads` for its own work.
  RankCrew(const Ranks& ranks, int threads)
      : Crew(ranks.rank(), ranks.size()), ranks_(ranks), threads_(threads) {}

  void apart(FunctionView<void(int)> work) const override {
    ranks_.together([&] { work(threads_); });
  }

 private:
  void gather(const void* own, std::int64_t count, std::size_t item_bytes,
              Room room) const override {
    const Shares shares = ranks_.share(count);
    ranks_.gather(shares, static_cast<const std::byte*>(own),
                  static_cast<std::byte*>(room(shares.total)), static_cast<int>(item_bytes));
  }

  const Ranks& ranks_;
  int threads_;
};

}  // namespace kantor::detail
