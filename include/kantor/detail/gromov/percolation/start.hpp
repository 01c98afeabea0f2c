#pragma once

// A matching by percolation, as a start for a descent.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kantor/detail/cost/listed.hpp"
#include "kantor/detail/gromov/percolation/matcher.hpp"
#include "kantor/detail/gromov/structure.hpp"

namespace kantor::detail {

/// The pairs of `match_by_percolation`, each with as much mass as both its points have.
inline PlanEntries plan_by_percolation(const GraphSide& first, const GraphSide& second,
                                       const CostRows* features, std::uint64_t seed) {
  const Array<int> partners = match_by_percolation(first, second, features, seed);
  PlanEntries entries;
  for (int i = 0; i < partners.size(); ++i) {
    const int j = partners[i];
    if (j >= 0) entries.push_back({i, j, std::min(first.weights[i], second.weights[j])});
  }
  return entries;
}

/// A dense structure that is mostly zeros, as the graph of its other entries.
class DenseGraph {
 public:
  /// Whether the structure is such a graph, with enough nodes that other starts may miss its match.
  static bool suits(const Structure& structure) {
    constexpr int fewest_nodes = 48;
    constexpr double most_filled = 0.15;
    const int n = structure.size();
    if (n < fewest_nodes) return false;
    double room = most_filled * n * n;
    for (int i = 0; i < n && room >= 0; ++i) {
      const double* line = structure.line(0, i);
      room -= static_cast<double>(n - std::count(line, line + n, 0.0));
    }
    return room >= 0;
  }

  explicit DenseGraph(const Structure& structure) : rows_(structure, 0) {
    if (!structure.symmetric()) columns_.emplace(structure, 1);
  }

  [[nodiscard]] GraphSide side(const Array<double>& weights) const {
    return {rows_, columns_ ? *columns_ : rows_, weights};
  }

 private:
  class Lines final : public ListedRows {
   public:
    Lines(const Structure& structure, int direction)
        : ListedRows(structure.size(), structure.size()) {
      auto& [starts, columns, values] = lists();
      columns.reserve(1);
      starts.push_back(0);
      for (int i = 0; i < rows(); ++i) {
        const double* line = structure.line(direction, i);
        for (int k = 0; k < cols(); ++k) {
          if (line[k] == 0) continue;
          columns.push_back(k);
          values.push_back(line[k]);
        }
        starts.push_back(values.size());
      }
    }
  };

  Lines rows_;
  std::optional<Lines> columns_;
};

}  // namespace kantor::detail
