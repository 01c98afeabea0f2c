#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kantor/cost/rows.hpp"
#include "kantor/simplex/candidates.hpp"
#include "kantor/simplex/network.hpp"

namespace kantor::detail {

/// Passes over the whole cost that find, for each source, its few best targets.
class Pricing {
 public:
  /// What to look for in a row: the least values of C[i, j] - g[j] that are below `limit`.
  /// A column with g = -inf takes no part, nor does a row with limit = -inf.
  struct Query {
    const double* g;
    double limit;
  };

  /// Adds up to `per_row` pairs of each row to `candidates`, and returns how many that made.
  /// `query(i)` gives the row's Query.
  template <class QueryOfRow>
  std::int64_t extend(RowPasses& passes, const Network& network, int per_row,
                      const QueryOfRow& query, Candidates& candidates) {
    const int n = network.sources();
    per_row = std::min(per_row, network.targets());
    found_.resize(std::int64_t{n} * per_row);
    counts_.assign(n, 0);
    least_.assign(n, infinity);
    passes.each_row([&](int i, const Row& row, int /*block*/, Worker& worker) {
      if (network.active(i)) search_row(i, row, query(i), network, per_row, worker);
    });
    const std::int64_t before = candidates.size();
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < counts_[i]; ++k) candidates.add(found_[std::int64_t{i} * per_row + k]);
    }
    return candidates.size() - before;
  }

  /// min_j C[i, j] - g[j] in the last pass; infinity for a row that took no part.
  [[nodiscard]] double least(int i) const { return least_[i]; }

 private:
  void search_row(int i, const Row& row, const Query& query, const Network& network, int per_row,
                  Worker& worker) {
    if (query.limit == -infinity) return;
    const double* c = row.values;
    const double* g = row.align(query.g, worker.aligned);

    // The k-th least of the buckets' minima is a bound that at least k entries meet, and not many
    // more. An odd multiple of 8 keeps the buckets out of step with the width of an image.
    const int buckets = (per_row / 4 | 1) * 8;
    worker.make_room(std::max(buckets, row.size));
    double* minima = worker.values.data();
    least_[i] = kernels().bucket_minima(c, g, row.size, minima, buckets);
    if (!(least_[i] < query.limit)) return;
    const double bound = kth_least_below(minima, buckets, per_row, query.limit);
    int* selected = worker.indices.data();
    const int count = kernels().select_at_most(c, g, row.size, bound, selected);

    double* values = worker.values.data();
    for (int s = 0; s < count; ++s) values[s] = c[selected[s]] - g[selected[s]];
    const double cutoff = kth_least_below(values, count, per_row, query.limit);
    Arc* const found = found_.data() + std::int64_t{i} * per_row;
    int& taken = counts_[i];
    const auto take = [&](int k) {
      if (c[k] < network.cost_limit())
        found[taken++] = {i, network.sources() + row.column(k), c[k]};
    };
    int ties = 0;
    for (int s = 0; s < count; ++s) {
      const int k = selected[s];
      if (c[k] - g[k] < cutoff) take(k);
      if (c[k] - g[k] == cutoff) selected[ties++] = k;
    }
    // Rows with the same ties must not all choose the same columns.
    Random random(static_cast<std::uint64_t>(i));
    for (; ties > 0 && taken < per_row; --ties) {
      int& choice = selected[random.below(ties)];
      take(std::exchange(choice, selected[ties - 1]));
    }
  }

  /// The k-th least of `values`, which it reorders, or the number just below `limit` if less.
  static double kth_least_below(double* values, int count, int k, double limit) {
    int below = 0;
    for (int s = 0; s < count; ++s) {
      values[below] = values[s];
      below += values[s] < limit ? 1 : 0;
    }
    if (below < k) return std::nextafter(limit, -infinity);
    std::nth_element(values, values + k - 1, values + below);
    return values[k - 1];
  }

  Array<Arc> found_;
  Array<int> counts_;
  Array<double> least_;
};

}  // namespace kantor::detail
