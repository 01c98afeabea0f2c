#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kantor/detail/base/digest.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/interop/mpi/lockstep.hpp"

namespace kantor::detail {

/// How a list is divided among the ranks: each has a stretch, in the order of the ranks.
struct Shares {
  Array<int> counts, starts;
  /// This rank's stretch.
  int first = 0;
  int count = 0;
  int total = 0;

  [[nodiscard]] bool owns(int i) const { return i >= first && i < first + count; }
};

/// The ranks of a communicator. Every member that does more than return a field is collective.
class Ranks {
 public:
  explicit Ranks(MPI_Comm communicator)
      : communicator_(usable(communicator)),
        rank_(ask(MPI_Comm_rank)),
        size_(ask(MPI_Comm_size)),
        lockstep_(communicator, rank_, size_) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Lockstep& lockstep() const { return lockstep_; }

  /// Runs this rank's own work, which has no collective call and must be followed by one. If it
  /// throws on any rank, all throw.
  template <class Work>
  void together(const Work& work) const {
    lockstep_.apart_until([&](const auto& join) {
      work();
      join();
    });
  }

  [[nodiscard]] bool agree_on(Digest digest) const {
    std::array extremes{digest.value(), ~digest.value()};
    reduce_in_place(extremes.data(), 2, MPI_UINT64_T, MPI_MAX);
    return extremes[0] == ~extremes[1];
  }
  void require_same(Digest digest, const char* what) const {
    if (!agree_on(digest)) reject("mpi::solve: ", what, " must be the same on all ranks");
  }

  [[nodiscard]] bool any(bool condition) const {
    int flag = condition ? 1 : 0;
    reduce_in_place(&flag, 1, MPI_INT, MPI_MAX);
    return flag != 0;
  }

  void reduce(Array<double>& values, MPI_Op operation) const {
    reduce_in_place(values.data(), values.size(), MPI_DOUBLE, operation);
  }

  /// The layout of MPI_DOUBLE_INT.
  struct Located {
    double value = infinity;
    int index = 0;
  };
  /// Keeps the least value at each position, with the lowest index among ties.
  void least(Array<Located>& values) const {
    reduce_in_place(values.data(), values.size(), MPI_DOUBLE_INT, MPI_MINLOC);
  }

  [[nodiscard]] Shares share(std::int64_t count) const {
    Array<std::int64_t> counts;
    counts.resize(size_);
    lockstep_.before_message();
    check_mpi(MPI_Allgather(&count, 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, communicator_));
    Shares shares;
    for (const std::int64_t its : counts) {
      shares.starts.push_back(shares.total);
      shares.total = counted(shares.total + its);
      shares.counts.push_back(static_cast<int>(its));
    }
    shares.first = shares.starts[rank_];
    shares.count = shares.counts[rank_];
    return shares;
  }

  /// Gives `all` every rank's items, in order. An item is `width` values.
  template <class T>
  void gather(const Shares& shares, const T* own, T* all, int width = 1) const {
    static_assert(std::is_trivially_copyable_v<T>);
    lockstep_.before_message();
    MPI_Datatype item{};
    check_mpi(MPI_Type_contiguous(counted(width * std::int64_t{sizeof(T)}), MPI_BYTE, &item));
    check_mpi(MPI_Type_commit(&item));
    const int status = MPI_Allgatherv(own, shares.count, item, all, shares.counts.data(),
                                      shares.starts.data(), item, communicator_);
    MPI_Type_free(&item);
    check_mpi(status);
  }
  template <class T>
  void gather(const Shares& shares, const Array<T>& own, Array<T>& all) const {
    all.resize(shares.total);
    gather(shares, own.data(), all.data());
  }

 private:
  static MPI_Comm usable(MPI_Comm communicator) {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started == 0 || finished != 0)
      reject("mpi::solve must be called between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) reject("mpi::solve: communicator is MPI_COMM_NULL");
    int two_groups = 0;
    check_mpi(MPI_Comm_test_inter(communicator, &two_groups));
    if (two_groups != 0) reject("mpi::solve: communicator is an intercommunicator; merge it first");
    return communicator;
  }

  template <class Question>
  int ask(const Question& question) const {
    int answer = 0;
    check_mpi(question(communicator_, &answer));
    return answer;
  }

  void reduce_in_place(void* values, std::int64_t count, MPI_Datatype type,
                       MPI_Op operation) const {
    const int items = counted(count);
    lockstep_.before_message();
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, items, type, operation, communicator_));
  }

  static int counted(std::int64_t count) {
    if (count > std::numeric_limits<int>::max())
      reject("mpi::solve: the problem needs a message of ", count,
             " items, which is more than MPI can count");
    return static_cast<int>(count);
  }

  MPI_Comm communicator_;
  int rank_;
  int size_;
  mutable Lockstep lockstep_;
};

}  // namespace kantor::detail
