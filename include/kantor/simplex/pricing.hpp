#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "kantor/cost/rows.hpp"
#include "kantor/simplex/candidates.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/shortlist.hpp"

namespace kantor::detail {

/// Keeps the candidates supplied with arcs worth pivoting on.
///
/// Reading the whole cost is bound by memory, and takes as long as thousands of pivots. So each
/// such pass leaves a reserve of every row's best pairs, which stays in the cache, and the cost is
/// read again only when the reserve has no more to give.
class Pricing {
 public:
  Candidates candidates;
  RowPasses passes;

  /// False when the cost is so small that it serves as its own reserve.
  [[nodiscard]] bool has_reserve() const { return has_reserve_; }
  /// min_j C[i, j] - g[j] in the last search; infinity for a row that took no part.
  [[nodiscard]] double least(int i) const { return least_[i]; }

  /// Replaces the candidates by each source's pairs of least reduced cost, and the slack arcs.
  void gather(const Network& network, const SpanningTree& tree) {
    const int n = network.sources();
    const int reserved = per_row(network, reserve_pairs);
    const int first = per_row(network, first_pairs);
    has_reserve_ = passes.cost().entries() > 4 * std::int64_t{reserved} * n;
    has_all_pairs_ = !has_reserve_ && passes.cost().entries() <= all_pairs_limit;
    const double* g = target_prices(network, tree, 0, 0, [](int) { return true; });
    const auto query = [&](int) { return Query{g, infinity}; };
    if (has_reserve_) {
      reserve_.reset(n, network.targets(), reserved);
      restock(network, query);
    }
    // Not every solve needs crossings, and the first that does should not have to allocate.
    drift_.reserve(network.node_count());
    prices_[1].reserve(network.targets());
    candidates.clear();
    const std::int64_t all = has_all_pairs_ ? passes.cost().entries() : 0;
    candidates.reserve(all + 3 * std::int64_t{first} * n + 2 * std::int64_t{network.points()});
    has_all_pairs_ ? add_all(network, g) : add_best(network, has_reserve_, first, query);
    if (network.problem().smooth()) return;
    network.each_slack_arc([&](const Arc& arc) { candidates.add(arc); });
  }

  /// Adds each source's worst violations, among the pairs in reserve or among all.
  void add_violations(const Network& network, SpanningTree& tree, bool whole_cost) {
    tree.refresh();
    if (has_all_pairs_) return;
    prune(network, tree);
    // Twice the margin ensures that a pivot accepts them.
    const double* g = target_prices(network, tree, 0, 2, [](int) { return true; });
    const auto query = [&](int i) { return Query{g, tree.potential(i) - 2 * tree.margin(i)}; };
    if (whole_cost && has_reserve_) restock(network, query);
    add_best(network, has_reserve_, per_row(network, added_pairs), query);
  }

  /// Adds the best of the arcs that become cheaper as stranded flow becomes dearer, and returns
  /// their least reduced cost: infinity if there is none, so that the flow has nowhere to go.
  double add_crossings(const Network& network, const SpanningTree& tree) {
    // A potential moves with the artificial arc above it: up (+1), down (-1) or not at all.
    drift_.assign(network.node_count(), 0);
    for (int v = tree.next(tree.root()); v != tree.root(); v = tree.next(v)) {
      drift_[v] = tree.artificial(v) ? (tree.upward(v) ? 1 : -1) : drift_[tree.parent(v)];
    }
    const auto slower_than = [&](int drift) {
      return target_prices(network, tree, drift, 0, [&](int v) { return drift_[v] < drift; });
    };
    const std::array prices{slower_than(0), slower_than(1)};
    prune(network, tree);
    add_best(network, false, per_row(network, kept_pairs), [&](int i) {
      return Query{prices[drift_[i] > 0 ? 1 : 0], drift_[i] < 0 ? -infinity : infinity};
    });

    double least = infinity;
    for (int i = 0; i < network.sources(); ++i) {
      least = std::min(least, least_[i] - tree.potential(i));
    }
    network.each_slack_arc([&](const Arc& arc) {
      if (drift_[arc.tail] > drift_[arc.head]) least = std::min(least, tree.reduced_cost(arc));
    });
    double margin = std::numeric_limits<double>::min();
    for (int v = 0; v < tree.root(); ++v) margin = std::max(margin, tree.margin(v));
    return std::max(least, margin);
  }

 private:
  // Pairs for each source: in reserve; candidates at first, added by a pricing, kept by a pruning.
  static constexpr int reserve_pairs = 48;
  static constexpr int first_pairs = 12;
  static constexpr int added_pairs = 4;
  static constexpr int kept_pairs = 8;
  /// Up to this many pairs, choosing the best takes longer than scanning them all.
  static constexpr int all_pairs_limit = 1024;

  /// What to look for in a row: the least values of C[i, j] - g[j] that are below `limit`.
  struct Query {
    const double* g;
    double limit;
  };

  /// A source that serves many targets needs more pairs than `base`.
  static int per_row(const Network& network, int base) {
    const int ratio = network.targets() / std::max(network.sources(), 1);
    const std::int64_t count = std::int64_t{base} * (std::max(ratio, 1) + 2) / 3;
    return static_cast<int>(std::clamp<std::int64_t>(network.targets(), 1, count));
  }

  /// The targets' potentials, lowered by `margins` times their rounding error; -inf leaves one out.
  template <class Predicate>
  const double* target_prices(const Network& network, const SpanningTree& tree, int slot,
                              double margins, const Predicate& included) {
    Array<double>& prices = prices_.data()[slot];
    prices.resize(network.targets());
    for (int v = network.sources(); v < network.points(); ++v) {
      const double g = -tree.potential(v) - margins * tree.margin(v);
      prices[network.index(v)] = network.active(v) && included(v) ? g : -infinity;
    }
    return prices.data();
  }

  void prune(const Network& network, const SpanningTree& tree) {
    if (has_all_pairs_) return;
    const auto count = std::int64_t{per_row(network, kept_pairs)} * network.sources();
    candidates.prune(tree, count, [&](const Arc& arc) { return !network.is_pair(arc); });
  }

  /// Reads the whole cost, and renews the reserve of each row that has a pair below its limit.
  template <class QueryOfRow>
  void restock(const Network& network, const QueryOfRow& query_of) {
    passes.each_row([&](int i, const Row& row, int /*block*/, Worker& worker) {
      if (!network.active(i)) return;
      const Query query = query_of(i);
      RowSearch search(row, query.g, reserve_.wanted(), worker);
      if (search.least() < query.limit) reserve_.fill(i, search, infinity, network.cost_limit());
    });
  }

  void add_all(const Network& network, const double* g) {
    const int n = network.sources();
    const double limit = network.cost_limit();
    least_.assign(n, infinity);
    passes.each_row_if([&](int i) { return network.active(i); },
                       [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
                         double least = infinity;
                         for (int k = 0; k < row.size; ++k) {
                           const int j = row.column(k);
                           least = std::min(least, row.values[k] - g[j]);
                           if (row.values[k] < limit && g[j] > -infinity)
                             candidates.append({i, n + j, row.values[k]});
                         }
                         least_[i] = least;
                       });
  }

  /// Makes candidates of about `wanted` pairs of each row.
  template <class QueryOfRow>
  void add_best(const Network& network, bool from_reserve, int wanted, const QueryOfRow& query_of) {
    const int n = network.sources();
    found_.reset(n, network.targets(), wanted);
    least_.assign(n, infinity);
    const auto search_row = [&](int i, const Row& row, int /*block*/, Worker& worker) {
      const Query query = query_of(i);
      if (!network.active(i) || query.limit == -infinity) return;
      RowSearch search(row, query.g, wanted, worker);
      least_[i] = search.least();
      found_.fill(i, search, query.limit, network.cost_limit());
    };
    if (from_reserve) {
      passes.each_block(reserve_.capacity(), [&](int block, Worker& worker) {
        for (int i = passes.first_row(block); i < passes.first_row(block + 1); ++i) {
          search_row(i, reserve_.row(i), block, worker);
        }
      });
    } else {
      passes.each_row(search_row);
    }
    for (int i = 0; i < n; ++i) {
      const Row row = found_.row(i);
      for (int k = 0; k < row.size; ++k) candidates.add({i, n + row.columns[k], row.values[k]});
    }
  }

  bool has_reserve_ = false;
  bool has_all_pairs_ = false;
  Shortlist reserve_, found_;
  std::array<Array<double>, 2> prices_;
  Array<double> least_;
  Array<int> drift_;
};

}  // namespace kantor::detail
