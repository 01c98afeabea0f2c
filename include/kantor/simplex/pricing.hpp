#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kantor/core/invariant.hpp"
#include "kantor/core/pace.hpp"
#include "kantor/core/threshold.hpp"
#include "kantor/cost/passes.hpp"
#include "kantor/simplex/auction.hpp"
#include "kantor/simplex/candidates.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/reserve.hpp"

namespace kantor::detail {

/// Up to this many pairs, scanning them all takes less time than choosing the best.
inline constexpr Threshold<int> few_pairs{1024};
/// Up to this many pairs, pivots on them all take less time than an auction.
inline constexpr Threshold<int> most_pairs_without_auction{128};
/// The pairs that a source has in reserve, if there are no more targets than sources.
inline constexpr Threshold<int> reserve_pairs{24};
/// A reserve pays for full rows that are more than this many times as long as its lists.
inline constexpr Threshold<int> least_reserve_saving{7};

/// Keeps the candidates supplied with arcs worth pivoting on.
///
/// Reading the whole cost is bound by memory, and takes as long as thousands of pivots. So each
/// such pass leaves a reserve of the best pairs, and the cost is read again only when the reserve
/// has no more to give.
class Pricing {
 public:
  Candidates candidates;
  RowPasses passes;

  /// False when the rows are so short, or so few, that the cost serves as its own reserve.
  static bool needs_reserve(const CostRows& cost) {
    if (cost.sparse() || cost.finder() != nullptr)
      return cost.entries() > most_pairs_without_auction();
    return cost.cols() > least_reserve_saving() * per_row(cost, reserve_pairs());
  }
  [[nodiscard]] bool has_reserve() const { return needs_reserve(passes.cost()); }
  /// min_j C[i, j] - g[j] among the pairs last gathered; infinity for a row that took no part.
  [[nodiscard]] double least(int i) const { return least_[i]; }

  /// Replaces the candidates by each source's pairs of least reduced cost, and the slack arcs.
  void gather(const Network& network, const SpanningTree& tree) {
    const double* g = all_prices(network, tree, 0).data();
    if (has_reserve()) stock(network, g);
    choose(network, g, infinity);
  }

  /// The same, once auctions have moved the potentials of the targets, which hang from the root.
  /// Until `forget_auctions`, they go on from where a stop ended them.
  void gather_after_auction(const Network& network, const Array<double>& supply,
                            SpanningTree& tree) {
    if (passes.cost().entries() <= most_pairs_without_auction()) return gather(network, tree);
    const Array<double>& opening = all_prices(network, tree, 0);
    if (auctions_held_ == 0) bids_ = opening;
    for (int j = 0; j < network.targets(); ++j) {
      if (opening[j] == -infinity || bids_[j] == -infinity) bids_[j] = opening[j];
    }
    auction_.open(network, supply, -tree.potential(network.target_hub()));
    double window = infinity;
    if (has_reserve()) {
      bid_on_reserve(network);
    } else if (bid_on_all_pairs(network)) {
      window = auction_.unit() / 10;
    }
    for (int v = network.sources(); v < network.points(); ++v) {
      if (network.active(v)) tree.set_potential(v, -bids_[network.index(v)]);
    }
    choose(network, bids_.data(), window);
  }

  void forget_auctions() { auctions_held_ = 0; }

  /// Adds each source's worst violations, among the pairs in reserve or among all.
  void add_violations(const Network& network, SpanningTree& tree, bool whole_cost) {
    tree.refresh();
    if (has_all_pairs_) return;
    prune(network, tree);
    // Twice the margin ensures that a pivot accepts them.
    const double* g = all_prices(network, tree, 2).data();
    for (int i = 0; i < network.sources(); ++i) limits_[i] = tree.potential(i) - 2 * tree.margin(i);
    if (has_reserve()) {
      reserve_.restock(network, passes, g, limits_, whole_cost);
      for (int i = 0; i < network.sources(); ++i) {
        const double least = reserve_.least(i);
        if (least < limits_[i]) add_from_reserve(network, i, g, least + (limits_[i] - least) / 2);
      }
      for (const Arc& arc : reserve_.by_column()) candidates.add(arc);
    } else {
      least_.assign(network.sources(), infinity);
      add_best(network, g, added_pairs, infinity, [&](int i) { return limits_[i]; });
    }
  }

  /// Adds the best of the arcs that become cheaper as stranded flow becomes dearer, and returns
  /// their least reduced cost: infinity if there is none, so that the flow has nowhere to go.
  double add_crossings(const Network& network, const SpanningTree& tree) {
    // A potential moves with the artificial arc above it: up (+1), down (-1) or not at all.
    drift_.assign(network.node_count(), 0);
    for (int v = tree.next(tree.root()); v != tree.root(); v = tree.next(v)) {
      pace_.add(1);
      drift_[v] = tree.artificial(v) ? (tree.upward(v) ? 1 : -1) : drift_[tree.parent(v)];
    }
    prune(network, tree);
    least_.assign(network.sources(), infinity);
    for (const int drift : {0, 1}) {
      const auto slower = [&](int v) { return drift_[v] < drift; };
      add_best(network, prices(network, tree, 0, slower).data(), kept_pairs, infinity,
               [&](int i) { return drift_[i] == drift ? infinity : -infinity; });
    }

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

  /// Checks what a pricing of the whole cost claims when it finds nothing, by reading all rows.
  /// This is left to small costs of this process, for which it takes no longer than the solve.
  void check_optimal(const Network& network, const SpanningTree& tree) {
    constexpr std::int64_t most_pairs = 1 << 20;
    const CostRows& cost = passes.cost();
    if (cost.entries() > most_pairs || !(cost.resident() || cost.cloud() != nullptr)) return;
    const auto active = [&](int i) { return network.active(i); };
    passes.each_row_if(active, [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
      for (int k = 0; k < row.size; ++k) {
        const Arc arc{i, network.sources() + row.column(k), row.values[k]};
        if (!network.active(arc.head) || !(arc.cost < network.cost_limit())) continue;
        // Pricing allows twice the margins, and its own sums round too.
        const double allowed = 3 * (tree.margin(arc.tail) + tree.margin(arc.head));
        invariant(tree.reduced_cost(arc) >= -allowed, "pricing misses no violated pair");
      }
    });
  }

 private:
  // Pairs for each source: added by a search for violations; kept as candidates.
  static constexpr int added_pairs = 4;
  static constexpr int kept_pairs = 8;

  /// A source that serves many targets needs more pairs than `base`.
  static int per_row(const CostRows& cost, int base) {
    const std::int64_t n = std::max(cost.rows(), 1);
    const std::int64_t count = base * (2 * n + std::max<std::int64_t>(cost.cols(), n)) / (3 * n);
    return static_cast<int>(std::clamp<std::int64_t>(cost.cols(), 1, count));
  }

  /// The first auction shows which pairs the second should have.
  void bid_on_reserve(const Network& network) {
    const double points = network.points();
    const int rounds = 20 + static_cast<int>(std::sqrt(points) / 4);
    stock(network, bids_.data());
    if (auctions_held_ == 0) {
      if (!auction_.on_reserve(reserve_, {0.15, 0.05, rounds, 0.04F}, bids_)) return;
      auctions_held_ = 1;
      stock(network, bids_.data());
    }
    if (auctions_held_ == 1) auction_.on_reserve(reserve_, last_auction(points, rounds), bids_);
    auctions_held_ = 2;
  }

  /// The first auction takes the place of a guess. Returns whether the second has set its unit.
  bool bid_on_all_pairs(const Network& network) {
    const double points = network.points();
    const int rounds = 4 + static_cast<int>(std::sqrt(std::min(points, 400.0)) / 1.5);
    if (auctions_held_ == 0) {
      if (!auction_.on_all_pairs(passes, 0.5, {0.5, 0.1, rounds}, bids_)) return false;
      auctions_held_ = 1;
    }
    const double close = std::min(12 * points / static_cast<double>(passes.cost().entries()), 0.5);
    const bool held =
        auctions_held_ == 1 && auction_.on_all_pairs(passes, close, {0.1, 0.01, 2 * rounds}, bids_);
    auctions_held_ = 2;
    return held;
  }

  /// In few dimensions an error in the prices spreads slowly, and mending it by pivots takes long
  /// paths through the tree. So a large cloud gains from a longer and freer auction.
  [[nodiscard]] Auction::Schedule last_auction(double points, int rounds) const {
    const bool spatial = passes.cost().cloud() != nullptr && passes.cost().finder() != nullptr;
    const double care = spatial ? std::clamp(std::sqrt(points / 24000), 1.0, 3.0) : 1;
    const double range = std::min(care, 2.0);
    return {.first_temperature = 0.05 * range,
            .last_temperature = 0.01 / range,
            .rounds = static_cast<int>(care * rounds),
            .pull = static_cast<float>(0.003 / std::pow(care, 4))};
  }

  /// The targets' potentials, lowered by `margins` times their rounding error; -inf leaves one out.
  template <class Predicate>
  Array<double>& prices(const Network& network, const SpanningTree& tree, double margins,
                        const Predicate& included) {
    Array<double>& g = prices_;
    g.resize(network.targets());
    for (int v = network.sources(); v < network.points(); ++v) {
      const double price = -tree.potential(v) - margins * tree.margin(v);
      g[network.index(v)] = network.active(v) && included(v) ? price : -infinity;
    }
    return g;
  }
  Array<double>& all_prices(const Network& network, const SpanningTree& tree, double margins) {
    return prices(network, tree, margins, [](int /*v*/) { return true; });
  }

  void stock(const Network& network, const double* g) {
    reserve_.stock(network, passes, g, per_row(passes.cost(), reserve_pairs()));
  }

  /// The first candidates. Without a reserve, a finite `window` bounds their reduced costs.
  void choose(const Network& network, const double* g, double window) {
    const int n = network.sources();
    has_all_pairs_ = !has_reserve() && window == infinity && passes.cost().entries() <= few_pairs();
    make_room(network);
    candidates.clear();
    least_.assign(n, infinity);
    if (has_all_pairs_) {
      add_all(network, g);
    } else if (has_reserve()) {
      for (int i = 0; i < n; ++i) {
        least_[i] = reserve_.row(i).range(g).least;
        add_from_reserve(network, i, g, least_[i] + 0.3 * reserve_.spread(i));
      }
      for (const Arc& arc : reserve_.by_column()) candidates.add(arc);
    } else {
      add_best(network, g, kept_pairs, window, [](int /*i*/) { return infinity; });
    }
    if (network.problem().smooth()) return;
    network.each_slack_arc([&](const Arc& arc) { candidates.add(arc); });
  }

  /// Not every solve needs all of this, and the first that does should not have to allocate.
  void make_room(const Network& network) {
    const CostRows& cost = passes.cost();
    const std::int64_t n = network.sources();
    const int listed = std::min(RowSearch::capacity(per_row(cost, reserve_pairs())), cost.cols());
    const std::int64_t found = n * RowSearch::capacity(per_row(cost, kept_pairs));
    candidates.reserve((has_reserve() ? n * listed : few_pairs()) + 2 * found +
                       5 * std::int64_t{network.points()});
    found_.reserve(found);
    found_sizes_.reserve(n);
    selected_.resize(listed);
    limits_.resize(n);
    drift_.reserve(network.node_count());
  }

  void prune(const Network& network, const SpanningTree& tree) {
    const auto count = std::int64_t{per_row(passes.cost(), kept_pairs)} * network.sources();
    if (has_all_pairs_ || candidates.size() < count + count / 3) return;
    candidates.prune(tree, count, [&](const Arc& arc) { return !network.is_pair(arc); });
  }

  void add_from_reserve(const Network& network, int i, const double* g, double bound) {
    const Row row = reserve_.row(i);
    pace_.add(row.size);
    int count = 0;
    for (int k = 0; k < row.size; ++k) {
      selected_[count] = k;
      count += row.values[k] - g[row.columns[k]] <= bound ? 1 : 0;
    }
    for (int s = 0; s < count; ++s) {
      const int k = selected_[s];
      candidates.add({i, network.sources() + row.columns[k], row.values[k]});
    }
  }

  /// A cost this small is never split between threads.
  void add_all(const Network& network, const double* g) {
    const int n = network.sources();
    const double limit = network.cost_limit();
    const auto active = [&](int i) { return network.active(i); };
    passes.each_row_if(active, [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
      double least = infinity;
      for (int k = 0; k < row.size; ++k) {
        const int j = row.column(k);
        least = std::min(least, row.values[k] - g[j]);
        if (row.values[k] < limit && g[j] > -infinity) candidates.append({i, n + j, row.values[k]});
      }
      least_[i] = least;
    });
  }

  /// Reads the cost, and adds about `pairs` of each row whose C[i, j] - g[j] are below `limit(i)`
  /// and within `window` of its least. That least is recorded, for the rows that are read.
  void add_best(const Network& network, const double* g, int pairs, double window,
                RowPasses::Gate limit) {
    const int n = network.sources();
    const int wanted = per_row(passes.cost(), pairs);
    const std::int64_t stride = RowSearch::capacity(wanted);
    paced_resize(found_, std::max(found_.size(), n * stride));
    found_sizes_.assign(n, 0);
    const auto gate = [&](int i) { return network.active(i) ? limit(i) : -infinity; };
    passes.each_best_of_row(
        g, wanted, gate, [&](int i, const Row& row, int /*block*/, Worker& worker) {
          RowSearch search(row, g, wanted, worker);
          least_[i] = search.least();
          search.take_best(std::min(limit(i), least_[i] + window), i, nullptr,
                           [&](int j, double cost) {
                             if (cost < network.cost_limit())
                               found_[i * stride + found_sizes_[i]++] = {i, n + j, cost};
                           });
        });
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < found_sizes_[i]; ++k) candidates.add(found_[i * stride + k]);
    }
  }

  bool has_all_pairs_ = false;
  Pace pace_;
  Reserve reserve_;
  Auction auction_;
  /// The targets' potentials after so many auctions.
  Array<double> bids_;
  int auctions_held_ = 0;
  Array<double> prices_, least_, limits_;
  Array<Arc> found_;
  Array<int> found_sizes_, selected_, drift_;
};

}  // namespace kantor::detail
