#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"

namespace kantor::detail {

/// Directed edges with lengths, listed by their tails.
class EdgeLists {
 public:
  struct Edge {
    int head = 0;
    double length = 0;
  };
  /// One thread's scratch space.
  struct Frontier {
    Array<std::pair<double, int>> heap;
    Array<int> queue;
    /// For a caller whose own lengths are not contiguous.
    Array<double> row;
  };

  EdgeLists() { starts_.push_back(0); }

  /// Adds an edge from the node that is being listed.
  void add_edge(int head, double length) {
    if (!edges_.empty() && length != edges_[0].length) equal_lengths_ = false;
    edges_.push_back({head, length});
  }
  void finish_node() { starts_.push_back(edges_.size()); }

  [[nodiscard]] int nodes() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] std::int64_t edges() const { return edges_.size(); }
  [[nodiscard]] bool is_dead_end(int node) const { return starts_[node] == starts_[node + 1]; }

  /// About the nanoseconds that `measure_from` takes.
  [[nodiscard]] double search_work() const {
    constexpr double per_edge = 2;
    constexpr double per_node = 8;
    constexpr double per_node_in_a_heap = 70;
    return per_edge * static_cast<double>(edges()) +
           (equal_lengths_ ? per_node : per_node_in_a_heap) * nodes();
  }

  /// Whether both have the same lists, up to the rounding of lengths that were computed twice.
  [[nodiscard]] bool matches(const EdgeLists& other) const {
    const auto same = [](const Edge& a, const Edge& b) {
      return a.head == b.head && std::abs(a.length - b.length) <= 2 * weight_rounding * a.length;
    };
    return std::equal(starts_.begin(), starts_.end(), other.starts_.begin(), other.starts_.end()) &&
           std::equal(edges_.begin(), edges_.end(), other.edges_.begin(), same);
  }

  /// The same graph with every edge turned round.
  [[nodiscard]] EdgeLists reversed() const {
    EdgeLists turned;
    turned.equal_lengths_ = equal_lengths_;
    turned.edges_.resize(edges());
    // A counting sort by head. Entry k + 1 goes from the start of node k's list to its end.
    Array<std::int64_t>& next = turned.starts_;
    next.assign(starts_.size() + 1, 0);
    Pace pace;
    for (const Edge& edge : edges_) {
      pace.add(1);
      ++next[std::int64_t{edge.head} + 2];
    }
    for (std::int64_t k = 1; k < next.size(); ++k) next[k] += next[k - 1];
    for (int tail = 0; tail < nodes(); ++tail) {
      pace.add(steps_at(tail));
      for (std::int64_t e = starts_[tail]; e < starts_[tail + 1]; ++e)
        turned.edges_[next[edges_[e].head + 1]++] = {tail, edges_[e].length};
    }
    next.pop_back();
    return turned;
  }

  /// The same graph with its nodes in breadth-first order, in which a search misses the cache less
  /// often. Node k becomes node `places[k]`.
  [[nodiscard]] EdgeLists in_local_order(Array<int>& places) const {
    EdgeLists ordered;
    ordered.edges_.reserve(edges());
    places.assign(nodes(), -1);
    Array<int> order;
    const auto place_of = [&](int node) {
      if (places[node] < 0) {
        places[node] = static_cast<int>(order.size());
        order.push_back(node);
      }
      return places[node];
    };
    Pace pace;
    for (int next = 0, root = 0; next < nodes(); ++next) {
      while (next == order.size()) place_of(root++);
      const int node = order[next];
      pace.add(steps_at(node));
      for (std::int64_t e = starts_[node]; e < starts_[node + 1]; ++e)
        ordered.add_edge(place_of(edges_[e].head), edges_[e].length);
      ordered.finish_node();
    }
    return ordered;
  }

  /// The length of the shortest path from `origin` to each node; infinite where there is none. Each
  /// is the least of the paths' rounded sums, so the numbering of the nodes changes no bit of it.
  /// A stop throws `Interrupted`.
  void measure_from(int origin, double* lengths, Frontier& frontier) const {
    std::fill_n(lengths, nodes(), infinity);
    lengths[origin] = 0;
    equal_lengths_ ? breadth_first(origin, lengths, frontier.queue)
                   : dijkstra(origin, lengths, frontier.heap);
  }

 private:
  [[nodiscard]] std::int64_t steps_at(int node) const {
    return 1 + starts_[node + 1] - starts_[node];
  }

  template <class Reached>
  void relax(int node, double* lengths, const Reached& reached) const {
    for (std::int64_t e = starts_[node]; e < starts_[node + 1]; ++e) {
      const auto [head, length] = edges_[e];
      if (lengths[node] + length < lengths[head]) {
        lengths[head] = lengths[node] + length;
        reached(head);
      }
    }
  }

  void breadth_first(int origin, double* lengths, Array<int>& queue) const {
    queue.assign(1, origin);
    Pace pace;
    for (int next = 0; next < queue.size() && queue.size() < nodes(); ++next) {
      pace.add(steps_at(queue[next]));
      relax(queue[next], lengths, [&](int head) { queue.push_back(head); });
    }
  }

  void dijkstra(int origin, double* lengths, Array<std::pair<double, int>>& heap) const {
    heap.assign(1, {0, origin});
    Pace pace;
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), std::greater{});
      const auto [length, node] = heap.pop_back();
      if (length > lengths[node]) continue;
      pace.add(steps_at(node));
      relax(node, lengths, [&](int head) {
        heap.push_back({lengths[head], head});
        std::push_heap(heap.begin(), heap.end(), std::greater{});
      });
    }
  }

  Array<Edge> edges_;
  Array<std::int64_t> starts_;
  bool equal_lengths_ = true;
};

}  // namespace kantor::detail
