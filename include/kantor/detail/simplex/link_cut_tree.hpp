#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/detail/base/numeric.hpp"

namespace kantor::detail {

/// The flows of a spanning tree, in a form that sends flow round a cycle in logarithmic time
/// however long it is (Sleator and Tarjan, "Self-adjusting binary search trees", 1985, section 6).
///
/// The tree is divided into paths, and each path is a splay tree with its upper end on the left.
/// The inner nodes of a splay tree are the path's nodes and its leaves are the edges between them,
/// so that a path can be reversed by a flag. The first leaf is the edge to the node that the path
/// hangs from, and the last is empty.
class LinkCutTree {
 public:
  struct Leaving {
    int edge = 0;
    /// Whether the edge was between the apex and the entering arc's tail.
    bool on_tail_side = false;
  };

  /// The last node is the root. Each of the others must then be given its edge by `hang`.
  void reset(int nodes) {
    nodes_.resize(nodes);
    nodes_[nodes - 1] = {.above = ~nodes};
    path_.resize(nodes);
  }

  /// The edge is numbered v.
  void hang(int v, int parent, bool upward, double flow) {
    nodes_[v] = {.above = ~parent};
    set(v, left, leaf(v, upward, flow));
  }

  /// As `SpanningTree::pivot`. The entering arc takes the number of the edge that leaves. Nothing
  /// changes if no edge blocks the cycle.
  std::optional<Leaving> pivot(int tail, int head) {
    const auto [tail_side, head_side] = paths_to_apex(tail, head);
    const double down = tail_side == none ? infinity : summary(tail_side).room_down;
    const double up = head_side == none ? infinity : summary(head_side).room_up;
    if (std::min(down, up) == infinity) return std::nullopt;
    const bool on_tail_side = down < up;
    const auto [v, side] = on_tail_side ? lowest_blocking(tail_side) : highest_blocking(head_side);
    const Branch emptied = get(v, side);
    const double flow = flow_of(emptied);
    if (tail_side != none) apply(tail_side, -flow, false);
    if (head_side != none) apply(head_side, flow, false);

    cut(v, side);
    const int lowest = on_tail_side ? tail : head;
    splay(lowest);
    set(lowest, right, reversed(get(lowest, left)));
    set(lowest, left, leaf(~emptied.link, on_tail_side, flow));
    nodes_[lowest].above = ~(on_tail_side ? head : tail);
    return Leaving{~emptied.link, on_tail_side};
  }

  /// Calls `take(edge, flow)` for each edge.
  template <class Take>
  void each_flow(const Take& take) {
    for (int top = 0; top < nodes_.size(); ++top) {
      if (nodes_[top].above >= 0) continue;
      int pending = 0;
      for (path_[pending++] = top; pending > 0;) {
        const int v = path_[--pending];
        for (const std::size_t side : {left, right}) {
          const Branch branch = get(v, side);
          if (branch.link >= 0) {
            path_[pending++] = descend(v, side);
          } else if (branch.link != none) {
            take(~branch.link, flow_of(branch));
          }
        }
      }
    }
  }

 private:
  static constexpr std::size_t left = 0;
  static constexpr std::size_t right = 1;
  static constexpr int none = INT32_MIN;

  /// The edges under one side of a node.
  struct Amounts {
    /// How much can be sent towards the root, and away from it, before one of them is empty.
    double room_up = infinity;
    double room_down = infinity;
    /// What was sent towards the root, and the nodes below have yet to hear of.
    double sent = 0;
  };
  struct Branch : Amounts {
    /// A node, the complement of an edge, or none.
    int link = none;
    /// Whether the nodes below have yet to be reversed, which comes before `sent`.
    bool flipped = false;
  };
  /// Two branches, packed into a cache line with the link upwards.
  struct Node {
    std::array<Amounts, 2> amounts{};
    std::array<int, 2> links{none, none};
    /// The parent in the splay tree, or the complement of the node that the path hangs from.
    int above = 0;
    std::array<bool, 2> flipped{};
  };
  struct Place {
    int node;
    std::size_t side;
  };

  static Branch leaf(int edge, bool upward, double flow) {
    return {{upward ? infinity : flow, upward ? flow : infinity}, ~edge};
  }
  static double flow_of(const Branch& edge) {
    return std::max(std::min(edge.room_up, edge.room_down), 0.0);
  }
  static Branch reversed(const Branch& branch) {
    return {{branch.room_down, branch.room_up, -branch.sent}, branch.link, !branch.flipped};
  }

  [[nodiscard]] Branch get(int v, std::size_t side) const {
    const Node& node = nodes_[v];
    return {node.amounts[side], node.links[side], node.flipped[side]};
  }
  void set(int v, std::size_t side, const Branch& branch) {
    Node& node = nodes_[v];
    node.amounts[side] = static_cast<const Amounts&>(branch);
    node.links[side] = branch.link;
    node.flipped[side] = branch.flipped;
  }
  /// As `set`, and tells the child.
  void attach(int v, std::size_t side, const Branch& branch) {
    set(v, side, branch);
    if (branch.link >= 0) nodes_[branch.link].above = v;
  }
  [[nodiscard]] Branch summary(int v) const {
    const auto& [first, second] = nodes_[v].amounts;
    return {{std::min(first.room_up, second.room_up), std::min(first.room_down, second.room_down)},
            v};
  }

  void apply(int v, double sent, bool flip) {
    if (flip) {
      const Branch first = get(v, left);
      set(v, left, reversed(get(v, right)));
      set(v, right, reversed(first));
    }
    for (Amounts& amounts : nodes_[v].amounts) {
      amounts.room_up -= sent;
      amounts.room_down += sent;
      amounts.sent += sent;
    }
  }

  /// Brings a child up to date, and returns it.
  int descend(int v, std::size_t side) {
    Node& node = nodes_[v];
    const int child = node.links[side];
    apply(child, std::exchange(node.amounts[side].sent, 0),
          std::exchange(node.flipped[side], false));
    return child;
  }

  /// Lifts v above its parent, on whose `side` it is.
  void rotate(int v, int parent, std::size_t side) {
    attach(parent, side, get(v, 1 - side));
    set(v, 1 - side, summary(parent));
    nodes_[parent].above = v;
  }

  /// Brings v and its ancestors up to date. Lists the ancestors from the lowest, each as twice its
  /// number plus the side that leads to v, and returns how many there are.
  int open(int v) {
    int depth = 0;
    for (int u = v; nodes_[u].above >= 0;) path_[depth++] = u = nodes_[u].above;
    for (int k = depth - 1; k >= 0; --k) {
      const int u = path_[k];
      const bool on_right = nodes_[u].links[right] == (k > 0 ? path_[k - 1] : v);
      descend(u, on_right ? right : left);
      path_[k] = 2 * u + (on_right ? 1 : 0);
    }
    return depth;
  }

  /// Makes v the root of its splay tree, after `open` has found its depth.
  void lift(int v, int depth) {
    if (depth == 0) return;
    const auto ancestor = [&](int k) {
      const auto entry = static_cast<std::size_t>(path_[k]);
      return Place{static_cast<int>(entry / 2), entry % 2};
    };
    const int hung_from = nodes_[ancestor(depth - 1).node].above;
    int k = 0;
    for (; k + 1 < depth; k += 2) {
      const Place parent = ancestor(k);
      const Place grandparent = ancestor(k + 1);
      if (parent.side == grandparent.side) {
        rotate(parent.node, grandparent.node, parent.side);
        rotate(v, parent.node, parent.side);
      } else {
        rotate(v, parent.node, parent.side);
        rotate(v, grandparent.node, grandparent.side);
      }
    }
    if (k < depth) rotate(v, ancestor(k).node, ancestor(k).side);
    nodes_[v].above = hung_from;
  }

  void splay(int v) { lift(v, open(v)); }

  /// Makes the nodes on one side of v a path that hangs from `hung_from`, and returns its root.
  int detach(int v, std::size_t side, int hung_from) {
    int child = none;
    if (nodes_[v].links[side] >= 0) {
      child = descend(v, side);
      nodes_[child].above = ~hung_from;
    }
    set(v, side, {});
    return child;
  }

  /// Joins the paths from v upwards into one that ends at v, until it hangs from the root's path.
  /// That one is ended there. Returns what was cut from it, and the new path.
  std::pair<int, int> expose(int v) {
    for (int below = none;; below = std::exchange(v, ~nodes_[v].above)) {
      splay(v);
      const int rest = detach(v, right, v);
      if (~nodes_[v].above == nodes_.size()) return {rest, below};
      if (below != none) attach(v, right, summary(below));
    }
  }

  /// The paths from u and from v to just below their nearest common ancestor.
  std::pair<int, int> paths_to_apex(int u, int v) {
    if (const int path = expose(u).second; path != none)
      attach(~nodes_[path].above, right, summary(path));
    return expose(v);
  }

  template <class GoRight>
  Place find_leaf(int v, const GoRight& go_right) {
    while (true) {
      const auto& [first, second] = nodes_[v].amounts;
      const std::size_t side = go_right(first, second) ? right : left;
      if (nodes_[v].links[side] < 0) return {v, side};
      v = descend(v, side);
    }
  }
  Place lowest_blocking(int path) {
    return find_leaf(path, [](const Amounts& upper, const Amounts& lower) {
      return lower.room_down <= upper.room_down;
    });
  }
  Place highest_blocking(int path) {
    return find_leaf(path, [](const Amounts& upper, const Amounts& lower) {
      return lower.room_up < upper.room_up;
    });
  }

  /// Removes the edge on one side of v. The part of the path below it hangs from no true parent.
  void cut(int v, std::size_t side) {
    const int depth = open(v);
    set(v, side, {});
    lift(v, depth);
    detach(v, side, ~nodes_[v].above);
  }

  Array<Node> nodes_;
  Array<int> path_;
};

}  // namespace kantor::detail
