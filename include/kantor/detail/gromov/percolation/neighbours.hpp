#pragma once

// Sparse structures as the graph matcher sees them: lists of neighbours, with ranks for entries.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// One side of a matching of graphs. `rows` and `columns` are one object if it is symmetric.
struct GraphSide {
  const CostRows& rows;
  const CostRows& columns;
  const Array<double>& weights;
};

namespace percolation {

/// The rank of an entry that is 0. The others are between 0 and 1.
inline constexpr float absent = -1;

/// The entries between a node and one neighbour, in both directions.
struct Link {
  int node = 0;
  float out = absent;
  float in = absent;
};

/// The distribution of some numbers. Ranks in it depend neither on their unit nor on outliers.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(Array<double> values) : sorted_(std::move(values)) {
    paced_sort(sorted_.begin(), sorted_.end(), [](double a, double b) { return a < b; });
  }

  /// The share of the numbers that are below `value`, with half of those that equal it.
  [[nodiscard]] float operator()(double value) const {
    const auto [first, last] = std::equal_range(sorted_.begin(), sorted_.end(), value);
    const auto twice = (first - sorted_.begin()) + (last - sorted_.begin());
    return static_cast<float>(twice + 1) / static_cast<float>(2 * sorted_.size() + 2);
  }

 private:
  Array<double> sorted_;
};

/// The points of positive weight, numbered from 0, and their links in the order of those numbers.
class Graph {
 public:
  explicit Graph(const GraphSide& side) {
    nodes_.assign(side.rows.rows(), -1);
    for (int i = 0; i < side.rows.rows(); ++i) {
      if (side.weights[i] <= 0) continue;
      nodes_[i] = size();
      points_.push_back(i);
    }
    Array<double> entries, buffer;
    read_in_order(side.rows, [&](int i, const Row& row) {
      for (int k = 0; k < row.size; ++k) {
        const bool kept = nodes_[i] >= 0 && nodes_[row.column(k)] >= 0;
        if (kept && row.values[k] != 0) entries.push_back(row.values[k]);
      }
    });
    const Ranks ranks(std::move(entries));
    starts_.push_back(0);
    read_in_order(side.rows, [&](int i, const Row& row) {
      if (nodes_[i] < 0) return;
      Row column;
      side.columns.read(i, 1, &column, buffer);
      append(i, row, column, ranks);
    });
  }

  /// A copy that has lost the share `loss` of its links, and whose ranks moved by up to `jitter`.
  [[nodiscard]] Graph damaged(double loss, double jitter, std::uint64_t seed) const {
    Graph copy = *this;
    copy.links_.clear();
    Pace pace;
    for (int u = 0; u < size(); ++u) {
      pace.add(1 + degree(u));
      for (Link link : (*this)[u]) {
        const auto pair = std::int64_t{std::min(u, link.node)} * size() + std::max(u, link.node);
        Random random(seed + static_cast<std::uint64_t>(pair));  // the same at both ends
        if (random.unit() < loss) continue;
        const auto shift = static_cast<float>(jitter * (2 * random.unit() - 1));
        if (link.out != absent) link.out += shift;
        if (link.in != absent) link.in += shift;
        copy.links_.push_back(link);
      }
      copy.starts_[u + 1] = copy.links_.size();
    }
    return copy;
  }

  [[nodiscard]] int size() const { return static_cast<int>(points_.size()); }
  /// Each is counted at both its ends.
  [[nodiscard]] std::int64_t links() const { return links_.size(); }
  [[nodiscard]] int degree(int u) const { return static_cast<int>(starts_[u + 1] - starts_[u]); }
  [[nodiscard]] std::span<const Link> operator[](int u) const {
    return {links_.data() + starts_[u], links_.data() + starts_[u + 1]};
  }
  /// Null unless u and v are neighbours.
  [[nodiscard]] const Link* find(int u, int v) const {
    const Link* end = links_.data() + starts_[u + 1];
    const Link* found = std::partition_point(links_.data() + starts_[u], end,
                                             [v](const Link& link) { return link.node < v; });
    return found != end && found->node == v ? found : nullptr;
  }
  /// The rank of the entry on the diagonal.
  [[nodiscard]] float loop(int u) const { return loops_[u]; }
  [[nodiscard]] int point(int node) const { return points_[node]; }
  /// -1 for a point of weight 0.
  [[nodiscard]] int node(int point) const { return nodes_[point]; }

 private:
  /// Merges row i and column i into the links of the next node.
  void append(int i, const Row& row, const Row& column, const Ranks& ranks) {
    loops_.push_back(absent);
    const auto next = [&](const Row& line, int k) {
      return k < line.size ? line.column(k) : static_cast<int>(nodes_.size());
    };
    for (int r = 0, c = 0; r < row.size || c < column.size;) {
      const int j = std::min(next(row, r), next(column, c));
      const double out = next(row, r) == j ? row.values[r++] : 0;
      const double in = next(column, c) == j ? column.values[c++] : 0;
      if (nodes_[j] < 0 || (out == 0 && in == 0)) continue;
      Link link{.node = nodes_[j]};
      if (out != 0) link.out = ranks(out);
      if (in != 0) link.in = in == out ? link.out : ranks(in);
      if (j == i) {
        loops_[link.node] = link.out;
      } else {
        links_.push_back(link);
      }
    }
    starts_.push_back(links_.size());
  }

  Array<int> points_, nodes_;
  Array<std::int64_t> starts_;
  Array<Link> links_;
  Array<float> loops_;
};

}  // namespace percolation
}  // namespace kantor::detail
