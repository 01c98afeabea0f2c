#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "kantor/detail/base/pace.hpp"

namespace kantor::detail {

/// Items grouped by a small whole number, by a stable counting sort.
template <class Item>
class Buckets {
 public:
  /// `each(put)` must call `put(key, item)` for all items, and is called twice.
  template <class Each>
  void fill(int keys, const Each& each) {
    Pace pace;
    starts_.assign(keys + std::int64_t{2}, 0);
    each([&](int key, const Item& /*item*/) {
      pace.add(1);
      ++starts_[key + 2];
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    paced_resize(items_, starts_.end()[-1]);
    each([&](int key, const Item& item) {
      pace.add(1);
      items_[starts_[key + 1]++] = item;
    });
  }

  [[nodiscard]] int keys() const { return static_cast<int>(starts_.size()) - 2; }

  [[nodiscard]] std::span<const Item> operator[](int key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

 private:
  Array<std::int64_t> starts_;
  Array<Item> items_;
};

}  // namespace kantor::detail
