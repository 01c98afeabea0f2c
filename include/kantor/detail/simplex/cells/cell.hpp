#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/simplex/cells/flow_lists.hpp"
#include "kantor/detail/simplex/cells/tuning.hpp"
#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// Improves the flow out of some points, its *members*, while all other flow stays as it is.
///
/// The cell is a small network of its own: the arcs that its members own, between the nodes that
/// their flow touches. A target that other cells supply too keeps the share that it has from this
/// one. The sources among the members are the cell's first nodes, in order.
class Cell {
 public:
  static constexpr int absent = -1;

  /// Takes a basis from the lists. The members must be increasing, and the arguments must stay as
  /// they are until `close`.
  void open(const FlowLists& lists, std::span<const int> members) {
    lists_ = &lists;
    members_ = members;
    number_nodes();
    list_candidates();
    forest_.span(size(), support_, sources_ / 2);
    tree_.reset(size() + 1);
    tree_.plant(forest_, support_);
    tree_.refresh();
    // Cells that met in several targets have closed cycles.
    for (const int k : forest_.left_out()) pace_.add(tree_.absorb(support_[k]));
  }

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int sources() const { return sources_; }
  [[nodiscard]] const FlowLists& lists() const { return *lists_; }
  /// The network's node for one of the cell's, and the reverse, which may be `absent`.
  [[nodiscard]] int global(int v) const { return nodes_[v]; }
  [[nodiscard]] int local(int v) const { return local_[v]; }
  [[nodiscard]] bool is_hub(int v) const { return global(v) >= lists_->points(); }
  [[nodiscard]] SpanningTree& tree() { return tree_; }

  /// Pivots until no candidate has a negative reduced cost. False if there was nothing to do.
  bool optimise() {
    const std::int64_t between_refreshes = tree_.node_count() + tuning::pivots_between_refreshes;
    std::span<const Arc> window;
    for (std::int64_t pivots = 0; pivots < most_refreshes * between_refreshes;) {
      const Arc* const entering = tree_.select(candidates_, window);
      if (entering == nullptr) return pivots > 0;
      tree_.prepare_pivot();
      pace_.add(tree_.pivot(*entering) + candidates_.take_steps());
      // New violations straddle the cut that the leaving arc opens, and some are beside that arc.
      if (const int tail = tree_.last_to_leave().tail; tail < sources_) window = around(tail);
      if (++pivots % between_refreshes == 0) tree_.refresh();
    }
    return false;
  }

  /// Calls `renew(i)` for each source, which must call `keep_pairs` and may then `offer` others.
  /// The tree must be updated. A stop leaves the candidates as they were.
  template <class Renew>
  void renew_candidates(const Renew& renew) {
    renewed_.clear();
    renewed_starts_.assign(1, 0);
    listed_by_.assign(size(), absent);
    for (int k = 0; k < std::ssize(members_); ++k) {
      if (k < sources_) {
        renew(k);
      } else {
        for (const Arc& arc : candidates_of(k)) renewed_.append(arc);
      }
      pace_.add(1 + renewed_.size() - renewed_starts_[k]);
      renewed_starts_.push_back(renewed_.size());
    }
    std::swap(candidates_, renewed_);
    std::swap(starts_, renewed_starts_);
  }

  /// The basis and the slack arcs stay without being asked about.
  template <class Keep>
  void keep_pairs(int i, const Keep& keep) {
    for (const Arc& arc : candidates_of(i)) {
      if (tree_.holder(arc) < 0 && arc.tail == i && !is_hub(arc.head) && !keep(arc)) continue;
      renewed_.append(arc);
      listed_by_[arc.head] = i;
    }
  }
  [[nodiscard]] bool is_kept(const Arc& pair) const { return listed_by_[pair.head] == pair.tail; }
  /// The pair must not have been kept.
  void offer(const Arc& pair) { renewed_.append(pair); }

  /// The new lists of the members.
  Array<Flow> close() {
    tree_.make_static();
    Array<Flow> flows;
    flows.reserve(candidates_.size() + leading_out_);
    for (int k = 0; k < std::ssize(members_); ++k) {
      for (const Arc& arc : candidates_of(k)) {
        const int v = tree_.holder(arc);
        flows.push_back({{global(arc.tail), global(arc.head), arc.cost},
                         v < 0 ? 0 : std::max(tree_.flow(v), FlowLists::trace)});
      }
      for (const Flow& flow : lists_->of(members_[static_cast<std::size_t>(k)])) {
        pace_.add(1);
        if (!inside(flow)) flows.push_back(flow);
      }
    }
    return flows;
  }

 private:
  /// The tree is not strongly feasible, so pivots could in principle cycle.
  static constexpr int most_refreshes = 1000;

  [[nodiscard]] bool inside(const Arc& arc) const {
    return local(arc.tail) != absent && local(arc.head) != absent;
  }
  [[nodiscard]] std::span<const Arc> between(std::int64_t first, std::int64_t end) const {
    return {candidates_.arcs().data() + first, candidates_.arcs().data() + end};
  }
  [[nodiscard]] std::span<const Arc> candidates_of(int member) const {
    return between(starts_[member], starts_[member + 1]);
  }
  /// Near members are near in space.
  [[nodiscard]] std::span<const Arc> around(int member) const {
    const auto reach = static_cast<std::int64_t>(
        std::min(tuning::window_factor * std::sqrt(static_cast<double>(candidates_.size())),
                 tuning::widest_window));
    return between(std::max<std::int64_t>(starts_[member] - reach, 0),
                   std::min<std::int64_t>(starts_[member] + reach, candidates_.size()));
  }

  int number(int v) {
    if (local(v) == absent) {
      nodes_.push_back(v);
      local_[v] = size() - 1;
    }
    return local(v);
  }

  void number_nodes() {
    while (!nodes_.empty()) local_[nodes_.pop_back()] = absent;
    paced_resize(local_, lists_->points() + Network::hubs, absent);
    for (const int v : members_) {
      if (v < lists_->sources()) number(v);
    }
    sources_ = size();
    support_.clear();
    for (const int v : members_) {
      for (const Flow& flow : lists_->of(v)) {
        pace_.add(1);
        if (flow.flow > 0)
          support_.push_back({{number(flow.tail), number(flow.head), flow.cost}, flow.flow});
      }
    }
  }

  void list_candidates() {
    candidates_.clear();
    starts_.assign(1, 0);
    leading_out_ = 0;
    for (const int v : members_) {
      for (const Arc& arc : lists_->of(v)) {
        pace_.add(1);
        if (inside(arc)) {
          candidates_.append({local(arc.tail), local(arc.head), arc.cost});
        } else {
          ++leading_out_;
        }
      }
      starts_.push_back(candidates_.size());
    }
  }

  const FlowLists* lists_ = nullptr;
  std::span<const int> members_;
  int sources_ = 0;
  Pace pace_;

  Array<int> nodes_, local_;
  Array<Flow> support_;
  Forest forest_;
  SpanningTree tree_;

  /// In the order of their owners, whose lists begin at `starts_`.
  Candidates candidates_{tuning::cell_block_factor};
  Candidates renewed_{tuning::cell_block_factor};
  Array<std::int64_t> starts_, renewed_starts_;
  /// For each target, the last source that kept its pair with it.
  Array<int> listed_by_;
  /// How many of the members' arcs have an end outside the cell.
  std::int64_t leading_out_ = 0;
};

}  // namespace kantor::detail
