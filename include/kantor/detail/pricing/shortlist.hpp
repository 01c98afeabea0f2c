#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/pricing/column_search.hpp"
#include "kantor/detail/pricing/row_search.hpp"
#include "kantor/detail/pricing/tuning.hpp"
#include "kantor/detail/problem/network.hpp"

namespace kantor::detail {

/// Where violated pairs are sought.
enum class Scope { shortlists, whole_cost };

/// The best pairs of each row and of each column, copied out of the cost to stay in the cache.
///
/// The idea is that of Gottschlich and Schuhmacher ("The Shortlist Method", PLoS ONE 9(10), 2014).
/// Choosing by reduced cost, the lists by column and the refills are ours.
class Shortlist {
 public:
  /// Chooses about `wanted` pairs of each row, by the least C[i, j] - g[j], and a few of each
  /// column.
  void fill(const Network& network, const double* g, int wanted) {
    RowPasses& passes = network.passes();
    const int rows = network.sources();
    wanted_ = wanted;
    stride_ = std::min(RowSearch::capacity(wanted), network.targets());
    lists_.assign(rows, {});
    paced_resize(columns_, rows * stride_);
    paced_resize(costs_, rows * stride_);
    by_column_.reserve(std::int64_t{kept_minima} * network.targets());
    entries_.reserve(std::int64_t{kept_minima} * network.targets());
    column_search_.open(passes);
    const auto gate = [&](int i) { return network.active(i) ? infinity : -infinity; };
    passes.each_best_of_row({.prices = g, .wanted = wanted_, .ties = tuning::tie_share}, gate,
                            [&](int i, const Row& row, int block, Worker& worker) {
                              RowSearch search(row, g, wanted_, worker);
                              if (search.least() < infinity)
                                renew(network, i, block, search, g, search.least());
                            });
    collect_columns(network, passes, g, infinity);
  }

  /// Reads again the rows that have gone stale, or the whole cost, and renews those that are stale
  /// or have a pair with C[i, j] - g[j] < f[i]. Columns keep only such pairs.
  void refill(const Network& network, const double* g, const Array<double>& f, Scope scope) {
    RowPasses& passes = network.passes();
    for (int i = 0; i < network.sources(); ++i) {
      pace_.add(stride_);
      List& list = lists_[i];
      const auto [least, most] = row(i).range(g);
      list.least = least;
      // Potentials have tilted the list so far that its best pairs are probably outside it.
      list.stale =
          list.spread > 0 && most - std::max(f[i], least) > tuning::stale_spread * list.spread;
    }
    column_search_.open(passes);
    const auto gate = [&](int i) {
      if (lists_[i].stale) return infinity;
      return scope == Scope::whole_cost && network.active(i) ? f[i] : -infinity;
    };
    passes.each_best_of_row({.prices = g, .wanted = wanted_, .ties = tuning::tie_share}, gate,
                            [&](int i, const Row& row, int block, Worker& worker) {
                              RowSearch search(row, g, wanted_, worker);
                              if (search.least() < gate(i))
                                renew(network, i, block, search, g, f[i]);
                            });
    collect_columns(network, passes, g, 0);
  }

  /// In no particular order of columns.
  [[nodiscard]] Row row(int i) const {
    return {costs_.data() + i * stride_, columns_.data() + i * stride_, lists_[i].size};
  }
  /// The most pairs that a row lists.
  [[nodiscard]] std::int64_t row_capacity() const { return stride_; }
  /// The least C[i, j] - g[j] known in row i, at the last g.
  [[nodiscard]] double least(int i) const { return lists_[i].least; }
  /// How far the list went above its least when it was chosen.
  [[nodiscard]] double spread(int i) const { return lists_[i].spread; }
  /// The best pairs of each column in the last pass, as far as their rows left them out.
  [[nodiscard]] const Array<Arc>& by_column() const { return by_column_; }

 private:
  struct List {
    double least = infinity;
    double spread = 0;
    /// The reduced cost up to which the list has the row's pairs.
    double listed_up_to = 0;
    int size = 0;
    bool stale = false;
  };

  void renew(const Network& network, int i, int block, RowSearch& search, const double* g,
             double f) {
    int* const columns = columns_.data() + i * stride_;
    double* const costs = costs_.data() + i * stride_;
    const double cost_limit = network.cost_limit();
    const ColumnMinima minima = column_search_.minima_for(i, block, f);
    int size = 0;
    double most = search.least();
    search.take_best(infinity, i, minima.least != nullptr ? &minima : nullptr,
                     [&](int column, double cost) {
                       columns[size] = column;
                       costs[size] = cost;
                       most = std::max(most, cost - g[column]);
                       size += cost < cost_limit ? 1 : 0;
                     });
    lists_[i] = {.least = search.least(),
                 .spread = most - search.least(),
                 .listed_up_to = most - f,
                 .size = size};
  }

  void collect_columns(const Network& network, RowPasses& passes, const double* g, double limit) {
    entries_.clear();
    column_search_.take_best(passes, g, limit, [&](int i, int j, double reduced) {
      pace_.add(1);
      if (reduced >= lists_[i].listed_up_to) entries_.push_back({i, j});
    });
    passes.cost().look_up(entries_);
    by_column_.clear();
    for (const auto [i, j, cost] : entries_) {
      if (cost < network.cost_limit()) by_column_.push_back({i, network.sources() + j, cost});
    }
  }

  Pace pace_;
  int wanted_ = 0;
  std::int64_t stride_ = 0;
  Array<List> lists_;
  Array<int> columns_;
  Array<double> costs_;
  ColumnSearch column_search_;
  Array<CostRows::Entry> entries_;
  Array<Arc> by_column_;
};

}  // namespace kantor::detail
