#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/simplex/cells/cell_candidates.hpp"
#include "kantor/detail/simplex/cells/flow_lists.hpp"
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

  /// Takes a basis from the lists. The members must be increasing, and must outlive the cell's use.
  void open(const FlowLists& lists, std::span<const int> members) {
    members_ = members;
    network_sources_ = lists.sources();
    network_points_ = lists.points();
    const Array<Flow> support = number_nodes(lists);
    list_candidates(lists);
    Forest forest;
    forest.span(size(), support, sources_ / 2);
    tree_.reset(size() + 1);
    tree_.plant(forest, support);
    tree_.refresh();
    // Cells that met in several targets have closed cycles.
    for (const int k : forest.left_out()) pace_.add(tree_.absorb(support[k]));
  }

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int sources() const { return sources_; }
  /// The network's node for one of the cell's, and the reverse, which may be `absent`.
  [[nodiscard]] int global(int v) const { return nodes_[v]; }
  [[nodiscard]] int local(int v) const { return local_[v]; }
  [[nodiscard]] bool is_hub(int v) const { return global(v) >= network_points_; }
  /// The column of the cost that a target is.
  [[nodiscard]] int column(int v) const { return global(v) - network_sources_; }
  [[nodiscard]] SpanningTree& tree() { return tree_; }

  /// Pivots until no candidate has a negative reduced cost. False if there was nothing to do.
  bool optimise() {
    const std::int64_t between_refreshes = tree_.node_count() + tuning::pivots_between_refreshes;
    for (std::int64_t pivots = 0; pivots < most_refreshes * between_refreshes;) {
      const Arc* const entering = tree_.select(candidates_);
      if (entering == nullptr) return pivots > 0;
      tree_.prepare_pivot();
      pace_.add(tree_.pivot(*entering) + candidates_.take_steps());
      // New violations straddle the cut that the leaving arc opens, and some are beside that arc.
      if (const int tail = tree_.last_to_leave().tail; tail < sources_) candidates_.look_near(tail);
      if (++pivots % between_refreshes == 0) tree_.refresh();
    }
    return false;
  }

  /// Calls `renew(i)` for each source, which must call `keep_pairs` and may then `offer` others, of
  /// which about `offers` are expected in all. The tree must be updated. A stop leaves the
  /// candidates as they were.
  template <class Renew>
  void renew_candidates(std::int64_t offers, const Renew& renew) {
    renewed_.clear(candidates_.size() + offers);
    listed_by_.assign(size(), absent);
    for (int k = 0; k < std::ssize(members_); ++k) {
      if (k < sources_) {
        renew(k);
      } else {
        for (const Arc& arc : candidates_.of(k)) renewed_.append(arc);
      }
      renewed_.end_member();
      pace_.add(1 + std::ssize(renewed_.of(k)));
    }
    std::swap(candidates_, renewed_);
  }

  /// The basis and the slack arcs stay without being asked about.
  template <class Keep>
  void keep_pairs(int i, const Keep& keep) {
    for (const Arc& arc : candidates_.of(i)) {
      if (tree_.holder(arc) < 0 && arc.tail == i && !is_hub(arc.head) && !keep(arc)) continue;
      renewed_.append(arc);
      listed_by_[arc.head] = i;
    }
  }
  [[nodiscard]] bool is_kept(const Arc& pair) const { return listed_by_[pair.head] == pair.tail; }
  /// The pair must not have been kept.
  void offer(const Arc& pair) { renewed_.append(pair); }

  /// The new lists of the members. They keep the arcs of `lists` that have an end outside the cell.
  Array<Flow> close(const FlowLists& lists) {
    return write(candidates_.size() + leading_out_, true, [&](int member, Array<Flow>& flows) {
      for (const Flow& flow : lists.of(member)) {
        pace_.add(1);
        if (!inside(flow)) flows.push_back(flow);
      }
    });
  }

  /// The same for a cell of all the points, whose candidates need not be listed.
  Array<Flow> close_whole(bool with_candidates) {
    return write(with_candidates ? candidates_.size() : size(), with_candidates,
                 [](int /*member*/, Array<Flow>& /*flows*/) {});
  }

 private:
  /// The tree is not strongly feasible, so pivots could in principle cycle.
  static constexpr int most_refreshes = 1000;

  [[nodiscard]] bool inside(const Arc& arc) const {
    return local(arc.tail) != absent && local(arc.head) != absent;
  }

  template <class AddOthers>
  Array<Flow> write(std::int64_t count, bool with_candidates, const AddOthers& add_others) {
    tree_.make_static();
    Array<Flow> flows;
    flows.reserve(count);
    for (int k = 0; k < std::ssize(members_); ++k) {
      for (const Arc& arc : candidates_.of(k)) {
        pace_.add(1);
        const int v = tree_.holder(arc);
        if (v < 0 && !with_candidates) continue;
        flows.push_back({{global(arc.tail), global(arc.head), arc.cost},
                         v < 0 ? 0 : std::max(tree_.flow(v), FlowLists::trace)});
      }
      add_others(members_[static_cast<std::size_t>(k)], flows);
    }
    return flows;
  }

  int number(int v) {
    if (local(v) == absent) {
      nodes_.push_back(v);
      local_[v] = size() - 1;
    }
    return local(v);
  }

  /// Returns the arcs that carry flow.
  Array<Flow> number_nodes(const FlowLists& lists) {
    while (!nodes_.empty()) local_[nodes_.pop_back()] = absent;
    paced_resize(local_, lists.points() + Network::hubs, absent);
    for (const int v : members_) {
      if (v < lists.sources()) number(v);
    }
    sources_ = size();
    Array<Flow> support;
    support.reserve(2 * std::ssize(members_));
    for (const int v : members_) {
      for (const Flow& flow : lists.of(v)) {
        pace_.add(1);
        if (flow.flow > 0)
          support.push_back({{number(flow.tail), number(flow.head), flow.cost}, flow.flow});
      }
    }
    return support;
  }

  void list_candidates(const FlowLists& lists) {
    std::int64_t listed = 0;
    for (const int v : members_) listed += std::ssize(lists.of(v));
    candidates_.clear(listed);
    for (const int v : members_) {
      for (const Arc& arc : lists.of(v)) {
        pace_.add(1);
        if (inside(arc)) candidates_.append({local(arc.tail), local(arc.head), arc.cost});
      }
      candidates_.end_member();
    }
    leading_out_ = listed - candidates_.size();
  }

  std::span<const int> members_;
  int network_sources_ = 0;
  int network_points_ = 0;
  int sources_ = 0;
  Pace pace_;

  Array<int> nodes_, local_;
  SpanningTree tree_;
  CellCandidates candidates_, renewed_;
  /// For each target, the last source that kept its pair with it.
  Array<int> listed_by_;
  /// How many of the members' arcs have an end outside the cell.
  std::int64_t leading_out_ = 0;
};

}  // namespace kantor::detail
