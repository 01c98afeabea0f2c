#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "kantor/detail/graph/diameter.hpp"
#include "kantor/detail/graph/edge_lists.hpp"

namespace kantor::detail {

/// The lengths of a graph's shortest paths. Each row is one search.
class PathRows final : public CostRows {
 public:
  /// `unreachable` is as in `PathOptions`.
  PathRows(const EdgeLists& edges, bool undirected, std::optional<double> unreachable)
      : CostRows(edges.nodes(), edges.nodes()),
        edges_(edges.in_local_order(places_)),
        undirected_(undirected),
        unreachable_(unreachable.value_or(unknown)) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    EdgeLists::Frontier frontier;
    frontier.row.resize(cols());
    read_filled(first, count, out, buffer, [&](int i, double* lengths) {
      edges_.measure_from(places_[i], frontier.row.data(), frontier);
      for (int k = 0; k < cols(); ++k) lengths[k] = frontier.row[places_[k]];
      double* const missing = std::find(lengths, lengths + cols(), infinity);
      if (missing != lengths + cols())
        std::replace(missing, lengths + cols(), infinity, unreachable());
    });
  }

  [[nodiscard]] double at(int i, int j) const override { return at_from_row(i, j); }

  /// The greatest entry.
  [[nodiscard]] double largest() const {
    const Diameter found = diameter();
    if (unreachable_ == unknown) unreachable_ = default_unreachable(found.longest);
    return found.connected ? found.longest : std::max(found.longest, unreachable());
  }

  [[nodiscard]] double search_work() const { return edges_.search_work(); }

 private:
  static constexpr double unknown = -1;

  [[nodiscard]] Diameter diameter() const {
    EdgeLists::Frontier frontier;
    return find_diameter(
        rows(), undirected_,
        [&](int i, double* lengths) { edges_.measure_from(i, lengths, frontier); },
        [&](int i) { return edges_.is_dead_end(i); });
  }

  /// The default is found when it is first needed, which can be stopped. Threads that need it at
  /// once each find it.
  [[nodiscard]] double unreachable() const {
    if (unreachable_ == unknown) unreachable_ = default_unreachable(diameter().longest);
    return unreachable_;
  }

  /// Of each node in `edges_`.
  Array<int> places_;
  EdgeLists edges_;
  bool undirected_;
  mutable std::atomic<double> unreachable_;
};

}  // namespace kantor::detail
