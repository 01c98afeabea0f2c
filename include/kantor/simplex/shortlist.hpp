#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/cost/rows.hpp"
#include "kantor/simplex/row_search.hpp"

namespace kantor::detail {

/// A few pairs of each row, copied out of the cost.
class Shortlist {
 public:
  /// Empties all rows, and makes room in each for a search for `wanted` pairs.
  void reset(int rows, int cols, int wanted) {
    wanted_ = wanted;
    stride_ = std::min(RowSearch::capacity(wanted), cols);
    sizes_.assign(rows, 0);
    columns_.resize(rows * stride_);
    costs_.resize(rows * stride_);
  }

  [[nodiscard]] int wanted() const { return wanted_; }
  [[nodiscard]] std::int64_t capacity() const { return costs_.size(); }
  [[nodiscard]] Row row(int i) const {
    return {costs_.data() + i * stride_, columns_.data() + i * stride_, sizes_[i]};
  }

  /// Replaces row i by what the search finds below `limit`, less any pair that costs `cost_limit`
  /// or more. Different rows may be filled at the same time.
  void fill(int i, RowSearch& search, double limit, double cost_limit) {
    int size = 0;
    search.take_best(limit, i, [&](int column, double cost) {
      columns_[i * stride_ + size] = column;
      costs_[i * stride_ + size] = cost;
      size += cost < cost_limit ? 1 : 0;
    });
    sizes_[i] = size;
  }

 private:
  int wanted_ = 0;
  std::int64_t stride_ = 0;
  Array<int> sizes_, columns_;
  Array<double> costs_;
};

}  // namespace kantor::detail
