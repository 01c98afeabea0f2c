#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include "kantor/detail/simplex/cells/neighbourhoods.hpp"

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/pricing/candidates.hpp"
#include "kantor/detail/pricing/row_search.hpp"
#include "kantor/detail/simplex/cells/flow_lists.hpp"
#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// Improves the flow out of some points, while all other flow stays as it is.
///
/// The cell is a small network of its own: the arcs that its points own, between the nodes that
/// their flow touches. A target that other cells supply too keeps the share that it has from this.
class Cell {
 public:
  /// Takes a basis from the lists. `members` must be increasing, and those below `sources` are the
  /// tails of their arcs. The arguments must stay as they are until `close`.
  void open(const FlowLists& lists, std::span<const int> members, int sources) {
    lists_ = &lists;
    members_ = members;
    first_target_ = sources;
    cost_.reset();
    pivots_ = 0;
    number_nodes();
    list_arcs();
    forest_.span(static_cast<int>(nodes_.size()), support_, rows_ / 2);
    tree_.reset(static_cast<int>(nodes_.size()) + 1);
    tree_.plant(forest_, support_);
    tree_.refresh();
    for (const int k : forest_.left_out()) pace_.add(tree_.absorb(support_[k]));
  }

  [[nodiscard]] int rows() const { return rows_; }

  /// Pivots until no candidate has a negative reduced cost, and returns how often.
  std::int64_t optimise() {
    const std::int64_t between_refreshes = tree_.node_count() + tuning::pivots_between_refreshes;
    const std::int64_t before = pivots_;
    candidates_.clear();
    for (const Arc& arc : arcs_) candidates_.append(arc);
    std::span<const Arc> near;
    // The tree is not strongly feasible, so pivots could in principle cycle.
    while (pivots_ < most_refreshes * between_refreshes) {
      const Arc* const entering = tree_.select(candidates_, near);
      if (entering == nullptr) break;
      tree_.prepare_pivot();
      pace_.add(tree_.pivot(*entering) + candidates_.take_steps());
      const int tail = tree_.last_to_leave().tail;
      if (tail < rows_) {
        int w = std::min<int>(tuning::near_arcs, tuning::near_f * std::sqrt(arcs_.size()));
        near = {candidates_.arcs().data() + std::max<std::int64_t>(starts_[tail] - w, 0),
                candidates_.arcs().data() +
                    std::min<std::int64_t>(starts_[tail] + w + 4, arcs_.size())};
      }
      if (++pivots_ % between_refreshes == 0) tree_.refresh();
    }
    return pivots_ - before;
  }
  std::int64_t pivots_ = 0;

  /// Renews the sources' arcs from their neighbourhoods, and returns how many have a pair of
  /// negative reduced cost.
  int price(const Neighbourhoods& neighbourhoods, double share) {
    tree_.make_static();
    block_.end = 0;
    int violated = 0;
    merged_.clear();
    listed_by_.assign(nodes_.size(), absent);
    for (int k = 0; k < starts_.size() - 1; ++k) {
      const std::span<const Arc> old = arcs_of(k);
      starts_[k] = merged_.size();
      if (k >= rows_) {
        for (const Arc& arc : old) merged_.push_back(arc);
        continue;
      }
      const int i = nodes_[k];
      if (i < block_.first || i >= block_.end) {
        neighbourhoods.read(
            i, [&](int v) { return local_[v] != absent; }, block_);
        prices_.resize(block_.targets.size());
        selected_.resize(block_.targets.size());
        for (int j = 0; j < block_.targets.size(); ++j) {
          block_.targets[j] = local_[block_.targets[j]];
          prices_[j] = -tree_.potential(block_.targets[j]);
        }
      }
      const auto count = static_cast<int>(block_.targets.size());
      pace_.add(count + 1);
      const double* const costs = block_.row(i);
      const double f = tree_.potential(k);
      double sum = 0;
      int terms = 0;
      for (int j = 0; j < count; j += 3, ++terms) sum += std::abs(costs[j] - prices_[j] - f);
      const double mean = terms == 0 ? infinity : sum / terms;
      int spare = tuning::most_listed;
      for (const Arc& arc : old) {
        const bool slack = std::max(nodes_[arc.tail], nodes_[arc.head]) >= lists_->points();
        const double reduced = tree_.reduced_cost(arc);
        const bool tied = reduced <= tree_.margin(k) + tree_.margin(arc.head);
        if (!slack &&
            (tied ? tree_.holder(arc) < 0 && --spare < 0 : reduced > tuning::old_share * mean))
          continue;
        merged_.push_back(arc);
        listed_by_[arc.head] = k;
      }
      bool any = false;
      const int chosen =
          kernels().select_at_most(costs, prices_.data(), count, f + share * mean + tree_.margin(k),
                                   selected_.data(), nullptr);
      for (int s = 0; s < chosen; ++s) {
        const Arc arc{k, block_.targets[selected_[s]], costs[selected_[s]]};
        if (listed_by_[arc.head] == k) continue;
        const double reduced = tree_.reduced_cost(arc);
        const bool tied = std::abs(reduced) <= tree_.margin(k) + tree_.margin(arc.head);
        if (tied && --spare < 0) continue;
        any = any || (!tied && reduced < 0);
        merged_.push_back(arc);
      }
      violated += any ? 1 : 0;
    }
    starts_.end()[-1] = merged_.size();
    std::swap(arcs_, merged_);
    return violated;
  }
  Neighbourhoods::Block block_;
  Array<int> selected_;

  enum class Renew { violated_rows, all_rows };

  /// Reads the cell's part of the cost, renews the sources' candidates, and returns how many of
  /// them have a pair of negative reduced cost.
  int price(const CostRows& cost, Renew which, int threads) {
    if (!cost_) take_part(cost);
    tree_.refresh();
    find_best_pairs(which, threads);
    return merge_pairs();
  }

  /// The new lists of the members. An arc of the basis has a positive flow, however small.
  Array<Flow> close() {
    tree_.make_static();
    Array<Flow> flows;
    flows.reserve(arcs_.size() + outside_);
    for (std::size_t k = 0; k < members_.size(); ++k) {
      for (const Arc& arc : arcs_of(static_cast<int>(k))) {
        const int v = tree_.holder(arc);
        flows.push_back({{nodes_[arc.tail], nodes_[arc.head], arc.cost},
                         v < 0 ? 0 : std::max(tree_.flow(v), std::numeric_limits<double>::min())});
      }
      for (const Flow& flow : lists_->of(members_[k])) {
        pace_.add(1);
        if (!inside(flow)) flows.push_back(flow);
      }
    }
    return flows;
  }

 private:
  static constexpr int absent = -1;
  static constexpr int most_refreshes = 1000;

  struct Found {
    /// In `pairs_`.
    std::int64_t first = 0;
    int count = 0;

    /// The range of their reduced costs.
    double least = infinity;
    double most = -infinity;
  };

  [[nodiscard]] bool inside(const Arc& arc) const {
    return local_[arc.tail] != absent && local_[arc.head] != absent;
  }
  [[nodiscard]] std::span<const Arc> arcs_of(int member) const {
    return {arcs_.data() + starts_[member], arcs_.data() + starts_[member + 1]};
  }

  /// The sources come first, in the order of the members.
  void number_nodes() {
    while (!nodes_.empty()) local_[nodes_.pop_back()] = absent;
    paced_resize(local_, lists_->points() + Network::hubs, absent);
    const auto number = [&](int v) {
      if (local_[v] == absent) {
        nodes_.push_back(v);
        local_[v] = static_cast<int>(nodes_.size()) - 1;
      }
      return local_[v];
    };
    for (const int v : members_) {
      if (v < first_target_) number(v);
    }
    rows_ = static_cast<int>(nodes_.size());
    support_.clear();
    for (const int v : members_) {
      for (const Flow& flow : lists_->of(v)) {
        pace_.add(1);
        if (flow.flow > 0)
          support_.push_back({{number(flow.tail), number(flow.head), flow.cost}, flow.flow});
      }
    }
  }

  void list_arcs() {
    arcs_.clear();
    starts_.assign(1, 0);
    outside_ = 0;
    for (const int v : members_) {
      for (const Arc& arc : lists_->of(v)) {
        pace_.add(1);
        if (inside(arc)) {
          arcs_.push_back({local_[arc.tail], local_[arc.head], arc.cost});
        } else {
          ++outside_;
        }
      }
      starts_.push_back(arcs_.size());
    }
  }

  void take_part(const CostRows& cost) {
    Array<int> rows;
    Array<int> cols;
    targets_.clear();
    for (int v = 0; v < nodes_.size(); ++v) {
      if (v < rows_) {
        rows.push_back(nodes_[v]);
      } else if (nodes_[v] < lists_->points()) {
        cols.push_back(nodes_[v] - first_target_);
        targets_.push_back(v);
      }
    }
    cost_ = cost.subset(rows, cols);
  }

  /// A source that serves many targets needs many pairs.
  void make_room_for_pairs() {
    found_.assign(rows_, {});
    wanted_.assign(rows_, tuning::cell_pairs);
    for (int v = 0; v < tree_.root(); ++v) {
      const int tail = tree_.arc(v).tail;
      if (tail < rows_) wanted_[tail] += tuning::cell_pairs_per_partner;
    }
    std::int64_t room = 0;
    for (int i = 0; i < rows_; ++i)
      found_[i].first = std::exchange(room, room + RowSearch::capacity(wanted_[i]));
    paced_resize(pairs_, room);
  }

  [[nodiscard]] double limit(int i) const { return tree_.potential(i) - 2 * tree_.margin(i); }

  void find_best_pairs(Renew which, int threads) {
    make_room_for_pairs();
    prices_.clear();
    for (const int v : targets_) prices_.push_back(-tree_.potential(v) - 2 * tree_.margin(v));
    const double* const g = prices_.data();
    const auto gate = [&](int i) { return which == Renew::all_rows ? infinity : limit(i); };
    RowPasses(*cost_, threads, &passes_)
        .each_best_of_row(
            {.prices = g, .ties = tuning::tie_share, .wanted_by_point = wanted_.data()}, gate,
            [&](int i, const Row& row, int /*block*/, Worker& worker) {
              Found& found = found_[i];
              RowSearch search(row, g, wanted_[i], worker);
              if (!(search.least() < gate(i))) return;
              found.least = search.least() - limit(i);
              search.take_best(infinity, i, nullptr, [&](int j, double cost) {
                pairs_[found.first + found.count++] = {i, targets_[j], cost};
                found.most = std::max(found.most, cost - g[j] - limit(i));
              });
            });
  }

  /// Old candidates stay if they are not far behind the new ones.
  int merge_pairs() {
    int violated = 0;
    merged_.clear();
    listed_by_.assign(nodes_.size(), absent);
    for (int k = 0; k < starts_.size() - 1; ++k) {
      const std::span<const Arc> old = arcs_of(k);
      pace_.add(std::ssize(old));
      starts_[k] = merged_.size();
      double bound = infinity;
      if (k < rows_ && found_[k].count > 0) {
        const Found& found = found_[k];
        violated += found.least < 0 ? 1 : 0;
        bound = std::max(found.most, 0.0) + tuning::cell_keep * (found.most - found.least);
        for (const Arc& arc :
             std::span(pairs_.data() + found.first, static_cast<std::size_t>(found.count))) {
          merged_.push_back(arc);
          listed_by_[arc.head] = k;
        }
      }
      for (const Arc& arc : old) {
        const bool slack = std::max(nodes_[arc.tail], nodes_[arc.head]) >= lists_->points();
        if (slack || (listed_by_[arc.head] != k &&
                      (tree_.reduced_cost(arc) <= bound || tree_.holder(arc) >= 0)))
          merged_.push_back(arc);
      }
    }
    starts_.end()[-1] = merged_.size();
    std::swap(arcs_, merged_);
    return violated;
  }

  const FlowLists* lists_ = nullptr;
  std::span<const int> members_;
  int first_target_ = 0;
  int rows_ = 0;
  Pace pace_;

  /// The network's node for each of the cell's, and the reverse.
  Array<int> nodes_, local_;
  Array<Flow> support_;
  Forest forest_;
  SpanningTree tree_;
  Candidates candidates_;
  Array<Arc> arcs_, merged_;
  /// Where each member's candidates begin.
  Array<std::int64_t> starts_;
  /// The members' arcs that lead out of the cell.
  std::int64_t outside_ = 0;

  std::unique_ptr<CostRows> cost_;
  RowPasses::Memory passes_;
  /// The node of each column of `cost_`.
  Array<int> targets_;
  Array<int> listed_by_, wanted_;
  Array<double> prices_;
  Array<Found> found_;
  Array<Arc> pairs_;
};

}  // namespace kantor::detail
