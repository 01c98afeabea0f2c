#pragma once

#include <cstdint>
#include <numeric>

#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/listed.hpp"

namespace kantor::detail {

/// A copy of a dense or sparse cost, with a row for each source whatever its storage order.
class OwnedRows final : public ListedRows {
 public:
  /// Each cost c becomes `map(c)`.
  template <class Map>
  OwnedRows(const CostRows& cost, Orientation orientation, const Map& map)
      : ListedRows(orientation == Orientation::given ? cost.rows() : cost.cols(),
                   orientation == Orientation::given ? cost.cols() : cost.rows()) {
    const auto each_entry = [&](const auto& visit) {
      read_in_order(cost, [&](int r, const Row& row) {
        for (int k = 0; k < row.size; ++k) {
          orientation == Orientation::given ? visit(r, row.column(k), row.values[k])
                                            : visit(row.column(k), r, row.values[k]);
        }
      });
    };
    Lists& own = lists();
    own.starts.assign(rows() + 1, cost.sparse() ? 0 : cols());
    own.starts[0] = 0;
    if (cost.sparse()) each_entry([&](int i, int /*j*/, double /*c*/) { ++own.starts[i + 1]; });
    std::partial_sum(own.starts.begin(), own.starts.end(), own.starts.begin());
    paced_resize(own.values, cost.entries());
    // Never null, which would mean a full row.
    if (cost.sparse()) paced_resize(own.columns, cost.entries() + 1);
    Array<std::int64_t> next = own.starts;
    each_entry([&](int i, int j, double c) {
      if (!own.columns.empty()) own.columns[next[i]] = j;
      own.values[next[i]++] = map(c);
    });
  }
};

}  // namespace kantor::detail
