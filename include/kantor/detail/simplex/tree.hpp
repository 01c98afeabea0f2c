#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/base/invariant.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/pricing/candidates.hpp"
#include "kantor/detail/pricing/potentials.hpp"
#include "kantor/detail/simplex/euler_tour.hpp"
#include "kantor/detail/simplex/forest.hpp"
#include "kantor/detail/simplex/link_cut_tree.hpp"
#include "kantor/detail/simplex/tuning.hpp"

namespace kantor::detail {

/// A basis of the network simplex: a tree whose root is the last node, in flat arrays.
///
/// Each other node owns the arc to its parent. An arc to the root may be *artificial*: no part of
/// the network, it holds flow that has found no route yet, and its cost sets the level of the
/// potentials below it. An artificial arc that leaves the tree is gone.
///
/// The tree is kept strongly feasible (an arc without flow points towards the root), which rules
/// out cycling; see Ahuja, Magnanti and Orlin, Network Flows, section 11.6. Nodes are threaded in
/// preorder on a ring, so the subtree of v is the stretch from v to last(v).
///
/// Once pivots have long cycles or move large subtrees, `prepare_pivot` makes the tree *dynamic*:
/// it hands the flows to a `LinkCutTree` and the potentials to an `EulerTour`. Until `make_static`
/// or `refresh`, only pivots and `dynamic_reduced_cost` see the present tree.
///
/// A *component* is the subtree of a child of the root, and that child is its *top*.
///
/// Passes along the thread have checkpoints. After a stop the arcs can still be read, but the
/// sizes, the thread and the potentials are right only after `refresh` and `cut_all`.
class SpanningTree : public NodePotentials {
 public:
  /// Joins all nodes to the root by empty artificial arcs, at potential 0.
  void reset(int nodes) {
    root_ = nodes - 1;
    relative_margin_ = relative_margin(nodes);
    nodes_.assign(nodes, {.flow = 0, .parent = root_, .size = 1});
    cost_.assign(nodes, 0);
    potential_.assign(nodes, 0);
    margin_.assign(nodes, 0);
    upward_.assign(nodes, 1);
    artificial_.assign(nodes, 1);
    for (Array<int>* list : {&next_, &previous_, &last_, &tail_path_, &head_path_}) {
      list->resize(nodes);
    }
    pieces_.reserve(2 * std::int64_t{nodes});
    free_slots_.reserve(nodes);
    preorder_.reserve(nodes);
    for (int v = 0; v < nodes; ++v) link(last_[v] = v, v == root_ ? 0 : v + 1);
    last_[root_] = std::max(root_ - 1, 0);
    nodes_[root_].size = nodes;
    threaded_ = fresh_ = true;
    dynamic_ = false;
    lost_steps_ = 0;
  }

  [[nodiscard]] int node_count() const { return root_ + 1; }
  [[nodiscard]] int root() const { return root_; }
  [[nodiscard]] int parent(int v) const { return nodes_[v].parent; }
  [[nodiscard]] int size(int v) const { return nodes_[v].size; }
  [[nodiscard]] int next(int v) const { return next_[v]; }
  /// The node that follows the subtree of v.
  [[nodiscard]] int after(int v) const { return next_[last_[v]]; }
  [[nodiscard]] double flow(int v) const { return nodes_[v].flow; }
  [[nodiscard]] bool upward(int v) const { return upward_[v] != 0; }
  [[nodiscard]] bool artificial(int v) const { return artificial_[v] != 0; }
  [[nodiscard]] Arc arc(int v) const {
    return upward(v) ? Arc{v, parent(v), cost_[v]} : Arc{parent(v), v, cost_[v]};
  }

  [[nodiscard]] double potential_above_parent(int v) const {
    return upward(v) ? cost_[v] : -cost_[v];
  }

  /// The node whose arc this is, or -1 if it is not in the tree.
  [[nodiscard]] int holder(const Arc& arc) const {
    if (parent(arc.tail) == arc.head && upward(arc.tail)) return arc.tail;
    return parent(arc.head) == arc.tail && !upward(arc.head) ? arc.head : -1;
  }

  /// Calls `use` with the function that gives an arc's present reduced cost.
  template <class Use>
  auto with_reduced_costs(const Use& use) const {
    if (dynamic_) return use([&](const Arc& arc) { return dynamic_reduced_cost(arc); });
    return use([&](const Arc& arc) { return reduced_cost(arc); });
  }

  /// The entering arc; null if no candidate would improve the flow. See `Candidates::select`.
  template <class List>
  [[gnu::noinline]] const Arc* select(List& candidates) const {
    return with_reduced_costs(
        [&](const auto& reduced_cost) { return candidates.select(*this, reduced_cost); });
  }

  /// The arc that the last pivot removed.
  [[nodiscard]] const Arc& last_to_leave() const { return left_; }

  [[nodiscard]] bool dynamic() const { return dynamic_; }
  [[nodiscard]] double dynamic_reduced_cost(const Arc& arc) const {
    return arc.cost - tour_.potential(arc.tail) + tour_.potential(arc.head);
  }

  /// The child of the root that v descends from.
  [[nodiscard]] int top(int v) const {
    while (parent(v) != root_) v = parent(v);
    return v;
  }

  void set_flow(int v, double flow) { nodes_[v].flow = flow; }
  void set_cost(int v, double cost) {
    cost_[v] = cost;
    fresh_ = false;
  }
  /// The parent's must be set already. If the arc of v is artificial, its cost changes to match.
  void set_potential(int v, double potential) {
    fresh_ = false;
    potential_[v] = potential;
    margin_[v] = std::max(margin_[parent(v)], relative_margin_ * std::abs(potential));
    if (artificial(v)) cost_[v] = upward(v) ? potential : -potential;
  }

  /// No margin is below this, from the next `refresh` on.
  void set_least_margin(double margin) {
    margin_[root_] = margin;
    fresh_ = false;
  }

  /// Computes the potentials afresh from the costs, which clears the rounding of past pivots.
  void refresh() {
    make_static();
    if (fresh_) return;
    sums_.resize(node_count());
    sums_[root_] = Sum();
    potential_[root_] = 0;
    Pace pace;
    for (int v = next_[root_]; v != root_; v = next_[v]) {
      pace.add(1);
      sums_[v] = sums_[parent(v)];
      sums_[v] += potential_above_parent(v);
      set_potential(v, sums_[v].value());
      if (!std::isfinite(potential_[v])) reject_overflow();
    }
    fresh_ = true;
  }

  /// Makes the tree dynamic once that would have saved as much as it costs.
  void prepare_pivot() {
    if (!dynamic_ && lost_steps_ > tuning::steps_to_convert_node() * node_count() &&
        node_count() <= most_dynamic_nodes)
      make_dynamic();
  }

  void make_static() {
    if (!std::exchange(dynamic_, false)) return;
    lost_steps_ = 0;
    flows_.each_flow([&](int edge, double flow) { edges_[edge].flow = flow; });
    read_tour();
  }

  /// Makes the arcs and the potentials fit to be read. A dynamic tree stays so, and its flows do
  /// not.
  void update() { dynamic_ ? read_tour() : refresh(); }

  /// Sends as much flow as possible round the cycle that `entering` closes, and exchanges it for an
  /// arc that this empties. Returns roughly how many nodes it visited.
  int pivot(const Arc& entering) {
    if (dynamic_) {
      if (const int steps = pivot_dynamic(entering); steps > 0) return steps;
      make_static();
    }
    const double reduced = reduced_cost(entering);
    const auto [tail_side, head_side] = paths_to_apex(entering.tail, entering.head);

    // Flow runs from the apex down to the tail, and from the head up to the apex. Of the arcs that
    // it empties, the last in that order leaves. Both paths are stored from the bottom up, so on
    // the tail's side that is the first in the array.
    const Blocking down = first_to_empty(tail_side);
    const Blocking up = last_to_empty(head_side);
    const bool on_tail_side = down.flow < up.flow;
    const Blocking leaving = on_tail_side ? down : up;
    if (leaving.flow == infinity) {
      repair_unblocked_cycle(entering, tail_side, head_side);
      return node_count();
    }
    if (leaving.flow > 0) {
      push(tail_side, -leaving.flow);
      push(head_side, leaving.flow);
    }

    const Path& cut_side = on_tail_side ? tail_side : head_side;
    left_ = arc(cut_side.nodes[leaving.position]);
    const Path stem{cut_side.nodes, leaving.position + 1};
    const int moved = size(cut_side.nodes[leaving.position]);
    add_to_sizes({cut_side.nodes + stem.length, cut_side.length - stem.length}, -moved);
    add_to_sizes(on_tail_side ? head_side : tail_side, moved);
    const int new_parent = on_tail_side ? entering.head : entering.tail;

    reattach_subtree(stem, new_parent, {leaving.flow, entering.cost, on_tail_side});
    shift_subtree(stem.nodes[0], on_tail_side ? reduced : -reduced);
    if constexpr (checks_invariants) check_now_and_then();
    const int cycle = tail_side.length + head_side.length;
    const int shifted = std::min(moved, node_count() - moved);
    lost_steps_ +=
        tuning::steps_per_cycle_node * cycle + shifted - tuning::steps_per_dynamic_pivot();
    lost_steps_ = std::max<std::int64_t>(lost_steps_, 0);
    return cycle + shifted;
  }

  /// Replaces the arc of v by an empty artificial one. Potentials stay as they are.
  void cut(int v) {
    if (parent(v) != root_) {
      for (int above = parent(v); above != root_; above = parent(above)) {
        nodes_[above].size -= size(v);
      }
      reattach_subtree({&v, 1}, root_, {});
    }
    make_artificial(v, 0);
  }

  /// Adds an arc between two components, whose artificial arcs must be empty. False if its ends are
  /// already in one. Flows and potentials are left to `compute_flows` and `refresh`.
  bool join(const Arc& arc) {
    const int tail_top = top(arc.tail);
    const int head_top = top(arc.head);
    if (tail_top == head_top) return false;
    const bool tail_moves = size(tail_top) < size(head_top);
    const int new_parent = tail_moves ? arc.head : arc.tail;
    const int moved = size(tail_moves ? tail_top : head_top);
    for (int v = new_parent; v != root_; v = parent(v)) nodes_[v].size += moved;
    reattach_subtree(path_to_top(tail_moves ? arc.tail : arc.head), new_parent,
                     {0, arc.cost, tail_moves});
    return true;
  }

  /// Gives a tree that has just been reset the arcs of a forest, with their flows. If the forest
  /// spans the root, that must be one of its tops. Potentials are left to `refresh`.
  void plant(const Forest& forest, const Array<Flow>& arcs) {
    int latest = root_;
    Pace pace;
    for (const int v : forest.order()) {
      pace.add(1);
      if (v == root_) continue;
      link(std::exchange(latest, v), v);
      if (forest.arc_above(v) == Forest::no_arc) continue;
      const Flow& arc = arcs[forest.arc_above(v)];
      nodes_[v] = {.flow = arc.flow, .parent = arc.tail == v ? arc.head : arc.tail};
      cost_[v] = arc.cost;
      upward_[v] = arc.tail == v ? 1 : 0;
      artificial_[v] = 0;
    }
    link(latest, root_);
    threaded_ = fresh_ = false;
    rethread();
  }

  /// Takes in an arc that carries flow outside a static tree: sends flow round its cycle, in the
  /// cheaper direction, until it or another arc is empty. Returns roughly how many nodes it
  /// visited.
  int absorb(const Flow& arc) {
    const bool lowers = reduced_cost(arc) > 0;
    if (lowers) {
      const auto [tail_side, head_side] = paths_to_apex(arc.head, arc.tail);
      if (std::min(first_to_empty(tail_side).flow, last_to_empty(head_side).flow) >= arc.flow) {
        push(tail_side, -arc.flow);
        push(head_side, arc.flow);
        return tail_side.length + head_side.length;
      }
    }
    const Arc entering =
        lowers ? Arc{arc.head, arc.tail, -arc.cost} : Arc{arc.tail, arc.head, arc.cost};
    const int steps = pivot(entering);
    const int v = holder(entering);
    if (v < 0) return steps;  // Only rounding made an unblocked cycle seem to gain.
    nodes_[v].flow = arc.flow + (lowers ? -flow(v) : flow(v));
    cost_[v] = arc.cost;
    upward_[v] = arc.tail == v ? 1 : 0;
    return steps;
  }

  /// Makes v the top of its component, whose artificial arc must be empty.
  void make_top(int v) {
    reattach_subtree(path_to_top(v), root_, {});
    make_artificial(v, 0);
  }

  /// Cuts each arc for which `unwanted(v)` holds, in one pass.
  template <class Predicate>
  void cut_all(const Predicate& unwanted) {
    for (int v = 0; v < root_; ++v) {
      if (unwanted(v)) make_artificial(v, 0);
    }
    rethread();
  }

  /// Computes the flows that carry `supply`. A subtree whose arc points the wrong way for its
  /// excess is cut off, and an excess within `rounding` of the subtree's own weights counts as
  /// none.
  void compute_flows(const Array<double>& supply, double rounding) {
    sums_.resize(node_count());
    gross_.resize(node_count());
    for (int v = 0; v <= root_; ++v) {
      sums_[v] = Sum(supply[v]);
      gross_[v] = std::abs(supply[v]);
    }
    Pace pace;
    for (int v = previous_[root_]; v != root_; v = previous_[v]) {
      pace.add(1);
      double excess = sums_[v].value();
      if (std::abs(excess) <= rounding * gross_[v]) excess = 0;
      if (artificial(v) || upward(v) != (excess >= 0)) {
        make_artificial(v, excess);
        continue;
      }
      nodes_[v].flow = std::abs(excess);
      if (excess == 0) continue;
      sums_[parent(v)] += sums_[v];
      gross_[parent(v)] += gross_[v];
    }
    rethread();
  }

  /// Checks that the parents, the sizes and the thread describe one tree.
  void check() const {
    invariant(size(root_) == node_count(), "all nodes descend from the root");
    for (int v = 0; v <= root_; ++v) {
      invariant(previous_[next_[v]] == v, "the thread runs both ways");
      int count = 1;
      int end = v;
      for (int child = next_[v]; count < size(v); child = next_[end]) {
        invariant(parent(child) == v, "the subtrees of a node's children follow it in the thread");
        count += size(child);
        end = last_[child];
      }
      invariant(count == size(v) && end == last_[v], "a subtree ends with its last child's");
      if (v != root_) check_arc(v);
    }
  }

 private:
  /// A margin follows the largest potential on the way from the root, so a huge cost widens only
  /// those of the nodes below it. The costs' own rounding errors add up along that way as a random
  /// walk does. Pivots would chase them wherever the true costs tie.
  static double relative_margin(int nodes) {
    constexpr double least = 32;
    return std::max(least, 4 * std::sqrt(nodes)) * machine_epsilon;
  }

  /// The dynamic forms keep two bits beside a node's number.
  static constexpr int most_dynamic_nodes = 1 << 30;

  struct Node {
    double flow = 0;
    int parent = 0;
    int size = 0;  // of the subtree
  };
  /// Consecutive ancestors, from the lowest.
  struct Path {
    const int* nodes;
    int length;
  };
  struct Blocking {
    double flow = infinity;
    int position = 0;
  };
  struct Edge {
    double flow = 0;
    double cost = 0;
    bool upward = true;
  };

  struct DynamicEdge {
    Arc arc;
    /// Is set by `make_static`.
    double flow = 0;
    bool artificial = false;
  };

  void check_arc(int v) const {
    invariant(flow(v) >= 0, "no flow is negative");
    invariant(!artificial(v) || parent(v) == root_, "an artificial arc ends at the root");
  }

  /// After every pivot on a small tree, and on a large one so seldom that solves still end.
  void check_now_and_then() {
    constexpr int nodes_per_pivot = 64;
    if (++unchecked_pivots_ * nodes_per_pivot < node_count()) return;
    unchecked_pivots_ = 0;
    check();
  }

  void link(int first, int second) {
    next_[first] = second;
    previous_[second] = first;
  }

  void make_artificial(int v, double excess) {
    if (std::exchange(nodes_[v].parent, root_) != root_) threaded_ = fresh_ = false;
    nodes_[v].flow = std::abs(excess);
    upward_[v] = excess >= 0 ? 1 : 0;
    artificial_[v] = 1;
    cost_[v] = upward(v) ? potential_[v] : -potential_[v];
  }

  /// Rebuilds the thread after nodes were given to the root. The old one still has each parent
  /// before its children.
  void rethread() {
    if (threaded_) return;
    Pace pace;
    free_slots_.resize(node_count());
    preorder_.resize(node_count());
    for (Node& node : nodes_) node.size = 1;
    for (int v = previous_[root_]; v != root_; v = previous_[v]) {
      pace.add(1);
      nodes_[parent(v)].size += size(v);
    }
    preorder_[0] = root_;
    free_slots_[root_] = 1;
    for (int v = next_[root_]; v != root_; v = next_[v]) {
      pace.add(1);
      const int slot = std::exchange(free_slots_[parent(v)], free_slots_[parent(v)] + size(v));
      preorder_[slot] = v;
      free_slots_[v] = slot + 1;
    }
    for (int slot = 0; slot <= root_; ++slot) {
      link(preorder_[slot], preorder_[slot == root_ ? 0 : slot + 1]);
      last_[preorder_[slot]] = preorder_[slot + size(preorder_[slot]) - 1];
    }
    threaded_ = true;
  }

  Path path_to_top(int v) {
    int length = 0;
    for (; v != root_; v = parent(v)) tail_path_[length++] = v;
    return {tail_path_.data(), length};
  }

  /// The paths from u and from v to just below their nearest common ancestor.
  std::pair<Path, Path> paths_to_apex(int u, int v) {
    int u_length = 0;
    int v_length = 0;
    while (u != v) {
      if (size(u) < size(v)) {
        tail_path_[u_length++] = u;
        u = parent(u);
      } else {
        head_path_[v_length++] = v;
        v = parent(v);
      }
    }
    return {{tail_path_.data(), u_length}, {head_path_.data(), v_length}};
  }

  [[nodiscard]] Blocking first_to_empty(const Path& descended) const {
    Blocking blocking;
    for (int k = 0; k < descended.length; ++k) {
      const int v = descended.nodes[k];
      if (upward(v) && flow(v) < blocking.flow) blocking = {flow(v), k};
    }
    return blocking;
  }

  [[nodiscard]] Blocking last_to_empty(const Path& ascended) const {
    Blocking blocking;
    for (int k = 0; k < ascended.length; ++k) {
      const int v = ascended.nodes[k];
      if (!upward(v) && flow(v) <= blocking.flow) blocking = {flow(v), k};
    }
    return blocking;
  }

  /// In a bounded problem, a cycle that nothing blocks gains only because an artificial arc on it
  /// is too cheap, or because past pivots on huge costs have left errors in the potentials.
  void repair_unblocked_cycle(const Arc& entering, const Path& tail_side, const Path& head_side) {
    const double reduced = reduced_cost(entering);
    for (const Path& path : {tail_side, head_side}) {
      const int top = path.length > 0 ? path.nodes[path.length - 1] : root_;
      if (top == root_ || !artificial(top)) continue;
      cost_[top] -= reduced;
      return shift_subtree(top, upward(top) ? -reduced : reduced);
    }
    refresh();
    if (improves(entering, reduced_cost(entering))) reject("the optimum is unbounded");
  }

  void push(const Path& path, double upwards) {
    for (int k = 0; k < path.length; ++k) {
      const int v = path.nodes[k];
      nodes_[v].flow += upward(v) ? upwards : -upwards;
    }
  }

  void add_to_sizes(const Path& path, int change) {
    for (int k = 0; k < path.length; ++k) nodes_[path.nodes[k]].size += change;
  }

  /// Detaches the subtree of the stem's highest node, turns it so that the stem's lowest node is
  /// its root, and joins that to `new_parent` by `edge`.
  void reattach_subtree(const Path& stem, int new_parent, Edge edge) {
    fresh_ = false;
    const int lowest = stem.nodes[0];
    const int highest = stem.nodes[stem.length - 1];
    const int before = previous_[highest];
    const int old_end = last_[highest];
    const int moved = size(highest);

    // In the new preorder each stem node follows the one below it, with what remains of its
    // subtree: the pieces before and after that of its former child.
    pieces_.clear();
    for (int k = 1; k < stem.length; ++k) {
      const int child = stem.nodes[k - 1];
      const int v = stem.nodes[k];
      pieces_.push_back({v, previous_[child]});
      if (last_[v] != last_[child]) pieces_.push_back({after(child), last_[v]});
    }
    link(before, next_[old_end]);
    replace_last(parent(highest), old_end, before);
    int end = last_[lowest];
    for (const auto& [first, last] : pieces_) link(std::exchange(end, last), first);
    link(end, next_[new_parent]);
    link(new_parent, lowest);
    replace_last(new_parent, new_parent, end);

    // Each arc of the stem passes to the node that was its upper end.
    int above = new_parent;
    int size_above = 0;
    for (int k = 0; k < stem.length; ++k) {
      const int v = stem.nodes[k];
      const Edge handed_on{flow(v), cost_[v], !upward(v)};
      const int old_size = size(v);
      nodes_[v] = {.flow = edge.flow, .parent = above, .size = moved - size_above};
      cost_[v] = edge.cost;
      upward_[v] = edge.upward ? 1 : 0;
      last_[v] = end;
      edge = handed_on;
      above = v;
      size_above = old_size;
    }
    artificial_[highest] = 0;
  }

  /// Updates v and those of its ancestors whose subtree ended at `old_last`.
  void replace_last(int v, int old_last, int new_last) {
    for (; last_[v] == old_last; v = parent(v)) {
      last_[v] = new_last;
      if (v == root_) break;
    }
  }

  /// Only differences matter, so the smaller side of the arc is the one that moves.
  void shift_subtree(int v, double change) {
    fresh_ = false;
    const int rest = node_count() - size(v);
    if (size(v) <= rest) {
      shift_stretch(v, last_[v], size(v), change);
    } else {
      shift_stretch(after(v), previous_[v], rest, -change);
    }
  }

  /// Walks from both ends at once: two chains of loads take no longer than one.
  void shift_stretch(int first, int last, int count, double change) {
    for (; count > 1; count -= 2, first = next_[first], last = previous_[last]) {
      potential_[first] += change;
      potential_[last] += change;
    }
    if (count == 1) potential_[first] += change;
  }

  void make_dynamic() {
    flows_.reset(node_count());
    tour_.reset(node_count());
    paced_resize(edges_, root_);
    tour_.append_node(root_, potential_[root_]);
    Pace pace;
    for (int v = next_[root_]; v != root_; v = next_[v]) {
      pace.add(1);
      edges_[v] = {.arc = arc(v), .artificial = artificial(v)};
      flows_.hang(v, parent(v), upward(v), flow(v));
      tour_.append({v, upward(v) ? EulerTour::backwards : EulerTour::forwards});
      tour_.append_node(v, potential_[v]);
      for (int u = v; u != root_ && last_[u] == v; u = parent(u))
        tour_.append({u, upward(u) ? EulerTour::forwards : EulerTour::backwards});
    }
    dynamic_ = true;
  }

  /// Writes the dynamic tree into the arrays of the static one.
  void read_tour() {
    int above = root_;
    int latest = root_;
    // Until the tour leaves a node, its size is the number of nodes before it in the thread.
    int count = 0;
    tour_.each_step([&](EulerTour::Step step) {
      if (step.kind == EulerTour::node) return;
      const DynamicEdge& edge = edges_[step.index];
      const bool upward = step.kind == EulerTour::backwards;
      const int v = upward ? edge.arc.tail : edge.arc.head;
      if (above != root_ && v == parent(above)) {
        nodes_[above].size = count - size(above);
        last_[std::exchange(above, v)] = latest;
        return;
      }
      nodes_[v] = {.flow = edge.flow, .parent = std::exchange(above, v), .size = count++};
      cost_[v] = edge.arc.cost;
      upward_[v] = upward ? 1 : 0;
      artificial_[v] = edge.artificial ? 1 : 0;
      potential_[v] = tour_.potential(v);
      link(std::exchange(latest, v), v);
    });
    link(last_[root_] = latest, root_);
    potential_[root_] = tour_.potential(root_);
  }

  /// Returns 0, with nothing changed, if no arc blocks the cycle.
  int pivot_dynamic(const Arc& entering) {
    const auto leaving = flows_.pivot(entering.tail, entering.head);
    if (!leaving) return 0;
    fresh_ = false;
    left_ = std::exchange(edges_[leaving->edge], {.arc = entering}).arc;
    const double reduced = dynamic_reduced_cost(entering);
    return tuning::steps_per_cycle_node +
           (leaving->on_tail_side
                ? tour_.exchange(leaving->edge, true, entering.tail, entering.head, reduced)
                : tour_.exchange(leaving->edge, false, entering.head, entering.tail, -reduced));
  }

  int root_ = -1;
  double relative_margin_ = 0;
  /// Whether `rethread` and `refresh` would have nothing to do.
  bool threaded_ = true;
  bool fresh_ = true;
  Array<Node> nodes_;
  Array<double> cost_;
  Array<std::uint8_t> upward_, artificial_;
  Array<int> next_, previous_, last_;

  Arc left_;

  bool dynamic_ = false;
  LinkCutTree flows_;
  EulerTour tour_;
  Array<DynamicEdge> edges_;
  /// How much longer the latest pivots took than dynamic ones would have.
  std::int64_t lost_steps_ = 0;
  int unchecked_pivots_ = 0;

  Array<int> tail_path_, head_path_, free_slots_, preorder_;
  Array<std::pair<int, int>> pieces_;
  Array<Sum> sums_;
  Array<double> gross_;
};

}  // namespace kantor::detail
