#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// A copy of a dense or sparse cost, with a row for each source whatever its storage order.
class OwnedRows final : public CostRows {
 public:
  /// Each cost c becomes `map(c)`.
  template <class Map>
  OwnedRows(const CostRows& cost, Orientation orientation, const Map& map)
      : CostRows(orientation == Orientation::given ? cost.rows() : cost.cols(),
                 orientation == Orientation::given ? cost.cols() : cost.rows()) {
    const auto each_entry = [&](const auto& visit) {
      Array<double> buffer;
      Pace pace;
      for (int r = 0; r < cost.rows(); ++r) {
        Row row;
        cost.read(r, 1, &row, buffer);
        pace.add(1 + row.size);
        for (int k = 0; k < row.size; ++k) {
          orientation == Orientation::given ? visit(r, row.column(k), row.values[k])
                                            : visit(row.column(k), r, row.values[k]);
        }
      }
    };
    starts_.assign(rows() + 1, cost.sparse() ? 0 : cols());
    starts_[0] = 0;
    if (cost.sparse()) each_entry([&](int i, int /*j*/, double /*c*/) { ++starts_[i + 1]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    paced_resize(values_, cost.entries());
    // Never null, which would mean a full row.
    if (cost.sparse()) paced_resize(columns_, cost.entries() + 1);
    Array<std::int64_t> next = starts_;
    each_entry([&](int i, int j, double c) {
      if (!columns_.empty()) columns_[next[i]] = j;
      values_[next[i]++] = map(c);
    });
  }

  void read(int first, int count, Row* out, Array<double>& /*buffer*/) const override {
    for (int r = 0; r < count; ++r) out[r] = row(first + r);
  }
  [[nodiscard]] double at(int i, int j) const override { return row(i).at(j); }
  [[nodiscard]] std::int64_t entries_before(int i) const override { return starts_[i]; }
  [[nodiscard]] bool resident() const override { return true; }

 private:
  [[nodiscard]] Row row(int i) const {
    return {.values = values_.data() + starts_[i],
            .columns = columns_.empty() ? nullptr : columns_.data() + starts_[i],
            .size = static_cast<int>(starts_[i + 1] - starts_[i])};
  }

  Array<std::int64_t> starts_;
  Array<int> columns_;
  Array<double> values_;
};

}  // namespace kantor::detail
