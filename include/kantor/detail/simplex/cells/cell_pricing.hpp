#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/pricing/row_search.hpp"
#include "kantor/detail/simplex/cells/cell.hpp"

namespace kantor::detail {

/// Renews a cell's candidates from all pairs between its sources and its targets.
class CellPricing {
 public:
  enum class Renew { violated_rows, all_rows };

  /// `cost` is that of the whole network. The cell must stay open while this is used.
  CellPricing(Cell& cell, const CostRows& cost, int threads)
      : cell_(cell), tree_(cell.tree()), cost_(part_of(cost)), passes_(*cost_, threads) {}

  /// Returns the share of the sources that have a pair of negative reduced cost.
  double price(Renew which) {
    tree_.update();
    make_room();
    find_best_pairs(which);
    const auto violated = std::count_if(found_.begin(), found_.end(),
                                        [](const Found& found) { return found.least < 0; });
    if (violated == 0 && which == Renew::violated_rows) return 0;
    cell_.renew_candidates(taken_, [&](int i) {
      const Found& found = found_[i];
      const double spreads = which == Renew::all_rows ? 0 : tuning::kept_spreads;
      const double bound = found.count == 0
                               ? infinity
                               : std::max(found.most, 0.0) + spreads * (found.most - found.least);
      cell_.keep_pairs(i, [&](const Arc& pair) { return tree_.reduced_cost(pair) <= bound; });
      for (const Arc& pair : std::span(found.pairs, found.pairs + found.count)) {
        if (!cell_.is_kept(pair)) cell_.offer(pair);
      }
    });
    return static_cast<double>(violated) / std::max(1.0 * cell_.sources(), 1.0);
  }

 private:
  /// A source's best pairs.
  struct Found {
    Arc* pairs = nullptr;
    int count = 0;
    /// The range of their reduced costs.
    double least = infinity;
    double most = -infinity;
  };

  std::unique_ptr<CostRows> part_of(const CostRows& cost) {
    Array<int> rows;
    Array<int> cols;
    for (int v = 0; v < cell_.size(); ++v) {
      if (v < cell_.sources()) {
        rows.push_back(cell_.global(v));
      } else if (!cell_.is_hub(v)) {
        cols.push_back(cell_.column(v));
        targets_.push_back(v);
      }
    }
    return cost.subset(rows, cols);
  }

  /// A source that serves many targets needs many pairs.
  void make_room() {
    found_.assign(cell_.sources(), {});
    wanted_.assign(cell_.sources(), tuning::pairs_from_cost());
    each_index(tree_.root(), [&](int v) {
      const int tail = tree_.arc(v).tail;
      if (tail < cell_.sources()) wanted_[tail] += tuning::pairs_for_partner;
    });
    std::int64_t room = 0;
    for (const int wanted : wanted_) room += RowSearch::capacity(wanted);
    pairs_ = room_.reserve_for<Arc>(room);
    taken_ = 0;
  }

  /// With half the margins that `Pricing` allows, so that the proof holds from any root.
  void find_best_pairs(Renew which) {
    prices_.clear();
    for (const int v : targets_) prices_.push_back(-tree_.potential(v) - tree_.margin(v));
    const double* const g = prices_.data();
    const auto f = [&](int i) { return tree_.potential(i) - tree_.margin(i); };
    const auto gate = [&](int i) { return which == Renew::all_rows ? infinity : f(i); };
    const auto take = [&](int i, const Row& row, int /*block*/, Worker& worker) {
      RowSearch search(row, g, wanted_[i], worker);
      if (!(search.least() < gate(i))) return;
      Found& found = found_[i];
      found.pairs = pairs_ + taken_.fetch_add(RowSearch::capacity(wanted_[i]));
      found.least = search.least() - f(i);
      search.take_best(infinity, i, nullptr, [&](int j, double cost) {
        found.pairs[found.count++] = {i, targets_[j], cost};
        found.most = std::max(found.most, cost - g[j] - f(i));
      });
    };
    passes_.each_best_of_row(
        {.prices = g, .wanted_by_point = wanted_.data(), .ties = tuning::tie_share}, gate, take);
  }

  Cell& cell_;
  SpanningTree& tree_;
  /// The cell's node for each column of `cost_`.
  Array<int> targets_;
  std::unique_ptr<CostRows> cost_;
  RowPasses passes_;
  Array<int> wanted_;
  Array<double> prices_;
  /// Only sources that have pairs to offer take room, so few violations touch few pages.
  Buffer room_;
  Arc* pairs_ = nullptr;
  std::atomic<std::int64_t> taken_ = 0;
  Array<Found> found_;
};

}  // namespace kantor::detail
