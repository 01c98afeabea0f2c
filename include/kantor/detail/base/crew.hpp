#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kantor/detail/base/array.hpp"
#include "kantor/detail/base/function_view.hpp"

namespace kantor::detail {

/// The indices from `first` up to `end`.
struct Stretch {
  int first = 0;
  int end = 0;

  [[nodiscard]] int size() const { return end - first; }
};

/// Processes that run one solve on the same numbers, each on one thread, and divide some of its
/// steps. All must call `apart` and `pool` at the same places.
class Crew {
 public:
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  /// This process's part of `count` items. The parts follow one another as the processes do.
  [[nodiscard]] Stretch share_of(int count) const {
    const auto start = [&](std::int64_t place) { return static_cast<int>(count * place / size_); };
    return {start(place_), start(place_ + 1)};
  }

  /// Runs `work(threads)`, which differs among the processes. A `pool` must follow, by which all
  /// have thrown if one has.
  virtual void apart(FunctionView<void(int)> work) const = 0;

  /// Replaces this process's items by those of all, in order.
  template <class T>
  void pool(Array<T>& items) const {
    static_assert(std::is_trivially_copyable_v<T>);
    Array<T> all;
    gather(items.data(), items.size(), sizeof(T), [&](std::int64_t total) -> void* {
      all.resize(total);
      return all.data();
    });
    items = std::move(all);
  }

 protected:
  using Room = FunctionView<void*(std::int64_t)>;

  Crew(int place, int size) : place_(place), size_(size) {}

 private:
  /// Writes the items of all the processes to `room(how many they are)`.
  virtual void gather(const void* own, std::int64_t count, std::size_t item_bytes,
                      Room room) const = 0;

  int place_;
  int size_;
};

}  // namespace kantor::detail
