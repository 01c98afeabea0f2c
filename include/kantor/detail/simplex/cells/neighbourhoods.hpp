#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/base/crew.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/simplex/cells/cell.hpp"

namespace kantor::detail {

/// The pairs that a source is likely to need: those whose clusters were listed on the coarser
/// level. There are a few dozen. Sources of one cluster are *siblings*, and have the same.
class Neighbourhoods {
 public:
  /// Coarse node k stands for the nodes from `first_child[k]` up to `first_child[k + 1]`.
  void inherit(const FlowLists& coarse, const Array<int>& first_child) {
    const auto children = [&](int k) { return Stretch{first_child[k], first_child[k + 1]}; };
    targets_.fill(coarse.sources(), [&](const auto& put) {
      coarse.each_pair([&](const Arc& pair) { put(pair.tail, children(pair.head)); });
    });
    siblings_.resize(coarse.sources());
    parent_.resize(first_child[coarse.sources()]);
    for (int k = 0; k < coarse.sources(); ++k) {
      siblings_[k] = children(k);
      std::fill(parent_.begin() + first_child[k], parent_.begin() + first_child[k + 1], k);
    }
  }

  [[nodiscard]] Stretch siblings(int i) const { return siblings_[parent_[i]]; }
  [[nodiscard]] std::span<const Stretch> targets(int i) const { return targets_[parent_[i]]; }

 private:
  /// By coarse source.
  Buckets<Stretch> targets_;
  Array<Stretch> siblings_;
  Array<int> parent_;
};

/// Renews a cell's candidates from the neighbourhoods of its sources.
class NeighbourhoodPricing {
 public:
  /// The arguments must outlive this, and the cell must stay open.
  NeighbourhoodPricing(Cell& cell, const Neighbourhoods& neighbourhoods, const CloudRows& cost)
      : cell_(cell), tree_(cell.tree()), neighbourhoods_(neighbourhoods), cost_(cost) {}

  /// Takes the pairs whose reduced costs are below this share of their source's mean. Returns the
  /// share of the sources that gain one whose reduced cost is negative.
  double price(double share) {
    tree_.update();
    siblings_ = {};
    int violated = 0;
    cell_.renew_candidates(0, [&](int i) {
      if (cell_.global(i) >= siblings_.end) read_costs(cell_.global(i));
      violated += renew(i, share) ? 1 : 0;
    });
    return violated / std::max(1.0 * cell_.sources(), 1.0);
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(heads_.size()); }

  /// From a source of the network and its siblings, to their targets in the cell.
  void read_costs(int source) {
    siblings_ = neighbourhoods_.siblings(source);
    heads_.clear();
    columns_.clear();
    prices_.clear();
    for (const auto& [first, end] : neighbourhoods_.targets(source)) {
      for (int v = first; v < end; ++v) {
        if (cell_.local(v) == Cell::absent) continue;
        heads_.push_back(cell_.local(v));
        columns_.push_back(v - cost_.rows());
        prices_.push_back(-tree_.potential(cell_.local(v)));
      }
    }
    if (selected_.size() < count()) selected_.resize(count());
    cost_.read_part(siblings_.first, siblings_.size(), columns_, part_);
    pace_.add(count());
  }

  /// Estimated from some of the pairs.
  [[nodiscard]] double mean_reduced_cost(const double* costs, double f) const {
    constexpr int stride = 3;
    double sum = 0;
    int terms = 0;
    for (int j = 0; j < count(); j += stride, ++terms) sum += std::abs(costs[j] - prices_[j] - f);
    return terms == 0 ? infinity : sum / terms;
  }

  bool renew(int i, double share) {
    const double* const costs = part_.row(cell_.global(i) - siblings_.first);
    const double mean = mean_reduced_cost(costs, tree_.potential(i));
    // Ties matter on a lattice, but under the Manhattan distance there is no end to them.
    int room_for_ties = tuning::most_tied_pairs;
    const auto is_tied = [&](const Arc& pair, double reduced) {
      return std::abs(reduced) <= tree_.margin(i) + tree_.margin(pair.head);
    };
    cell_.keep_pairs(i, [&](const Arc& pair) {
      const double reduced = tree_.reduced_cost(pair);
      return is_tied(pair, reduced) ? --room_for_ties >= 0 : reduced <= tuning::kept_share * mean;
    });
    const double bound = tree_.potential(i) + tree_.margin(i) + share * mean;
    const int selected =
        kernels().select_at_most(costs, prices_.data(), count(), bound, selected_.data(), nullptr);
    bool violated = false;
    for (int s = 0; s < selected; ++s) {
      const Arc pair{i, heads_[selected_[s]], costs[selected_[s]]};
      if (cell_.is_kept(pair)) continue;
      const double reduced = tree_.reduced_cost(pair);
      if (is_tied(pair, reduced) && --room_for_ties < 0) continue;
      violated = violated || tree_.improves(pair, reduced);
      cell_.offer(pair);
    }
    return violated;
  }

  Cell& cell_;
  SpanningTree& tree_;
  const Neighbourhoods& neighbourhoods_;
  const CloudRows& cost_;
  Pace pace_;
  Stretch siblings_;
  CloudRows::Part part_;
  /// By column of the part.
  Array<int> heads_, columns_;
  Array<double> prices_;
  Array<int> selected_;
};

}  // namespace kantor::detail
