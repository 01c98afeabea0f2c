#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/simplex/few/market.hpp"

namespace kantor::detail::few {

/// A basis of the transport in a `Market`, without its leaves.
///
/// A *tie* is an option that supplies a part of an item which it does not own. The nodes and the
/// items with ties form a forest, whose edges are those ties and the items' owners. It has fewer
/// items than nodes, so it is simply grown again after each change.
class Forest {
 public:
  /// The nodes come first. The first four members are sums over the vertex's subtree.
  struct Vertex {
    /// Supply less demand.
    double excess = 0;
    /// The size of the terms of `excess`, which bounds its rounding error.
    double gross = 0;
    int nodes = 0;
    int size = 1;
    int parent = -1;
    /// The option that joins it to its parent.
    int edge = -1;
    /// In `order`; negative until it is reached.
    int place = -1;
    int first_link = -1;
  };

  /// Removes all ties. Each tree will hang from the first of its nodes in `roots`.
  void reset(const Array<int>& roots, std::int64_t items) {
    roots_ = roots;
    ties_.clear();
    vertex_of_.assign(items, -1);
  }

  void tie(int option) { ties_.push_back(option); }

  /// A tie that was made since the last `grow` does not count.
  [[nodiscard]] bool has_tie(int item) const { return vertex_of_[item] >= 0; }

  /// Removes the ties of an item.
  void untie(const Market& market, int item) {
    if (std::exchange(vertex_of_[item], -1) < 0) return;
    const auto is_its = [&](int tie) { return market.option(tie).item == item; };
    ties_.resize(std::remove_if(ties_.begin(), ties_.end(), is_its) - ties_.begin());
  }

  /// Removes an edge. If that is an owner, one of the item's ties becomes the owner.
  void cut(Market& market, int edge) {
    const int item = market.option(edge).item;
    const auto is_its = [&](int tie) { return market.option(tie).item == item; };
    if (market.item_of(edge).owner == edge) {
      edge = *std::find_if(ties_.begin(), ties_.end(), is_its);
      market.hand_over(edge);
    }
    ties_.resize(std::remove(ties_.begin(), ties_.end(), edge) - ties_.begin());
    if (std::none_of(ties_.begin(), ties_.end(), is_its)) vertex_of_[item] = -1;
  }

  /// `of_node(v)` is the vertex of a node that supplies all that it owns, and `demand(option)` is
  /// the mass of an item.
  template <class OfNode, class Demand>
  void grow(const Market& market, const OfNode& of_node, const Demand& demand) {
    vertices_.resize(roots_.size());
    for (int v = 0; v < roots_.size(); ++v) vertices_[v] = of_node(v);
    links_.clear();
    for (const int tie : ties_) vertex_of_[market.option(tie).item] = -1;
    for (const int tie : ties_) {
      const int item = market.option(tie).item;
      if (vertex_of_[item] < 0) {
        const Option& owner = market.owner(item);
        const double mass = demand(owner);
        vertex_of_[item] = static_cast<int>(vertices_.size());
        vertices_.push_back({-mass, std::abs(mass)});
        vertices_[owner.node].excess += mass;
        link(vertex_of_[item], owner.node, market.item_of(tie).owner);
      }
      link(vertex_of_[item], market.option(tie).node, tie);
    }
    order_.clear();
    for (const int root : roots_) {
      if (vertices_[root].place < 0) walk_tree(root);
    }
    add_up_subtrees();
  }

  /// The vertices in preorder, so that each subtree is a range.
  [[nodiscard]] const Array<int>& order() const { return order_; }
  [[nodiscard]] const Vertex& operator[](int v) const { return vertices_[v]; }
  [[nodiscard]] bool is_node(int v) const { return v < roots_.size(); }
  /// What the edge above a vertex carries from its node to its item.
  [[nodiscard]] double flow(int v) const {
    return is_node(v) ? vertices_[v].excess : -vertices_[v].excess;
  }

 private:
  struct Link {
    int to = 0;
    int edge = 0;
    int next = -1;
  };

  void link(int u, int v, int edge) {
    const int count = static_cast<int>(links_.size());
    links_.push_back({v, edge, std::exchange(vertices_[u].first_link, count)});
    links_.push_back({u, edge, std::exchange(vertices_[v].first_link, count + 1)});
  }

  void walk_tree(int root) {
    pending_.push_back(root);
    while (!pending_.empty()) {
      const int v = pending_.pop_back();
      vertices_[v].place = static_cast<int>(order_.size());
      order_.push_back(v);
      for (int k = vertices_[v].first_link; k >= 0; k = links_[k].next) {
        const Link& link = links_[k];
        if (link.to == vertices_[v].parent) continue;
        vertices_[link.to].parent = v;
        vertices_[link.to].edge = link.edge;
        pending_.push_back(link.to);
      }
    }
  }

  void add_up_subtrees() {
    for (auto k = order_.size() - 1; k >= 0; --k) {
      const Vertex& child = vertices_[order_[k]];
      if (child.parent < 0) continue;
      Vertex& parent = vertices_[child.parent];
      parent.excess += child.excess;
      parent.gross += child.gross;
      parent.nodes += child.nodes;
      parent.size += child.size;
    }
  }

  Array<int> ties_, roots_, order_, pending_;
  /// By item; negative if it has no tie.
  Array<int> vertex_of_;
  Array<Vertex> vertices_;
  Array<Link> links_;
};

}  // namespace kantor::detail::few
