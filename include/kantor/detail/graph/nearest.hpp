#pragma once

// The graph that joins each point to its nearest neighbours.

#include <Eigen/SparseCore>
#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/detail/cost/passes.hpp"

namespace kantor::detail {

inline void check_distances(const CostRows& distances) {
  if (distances.known_floor() >= 0) return;
  Array<double> buffer;
  for (int i = 0; i < distances.rows(); ++i) {
    heartbeat();
    Row row;
    distances.read(i, 1, &row, buffer);
    for (int k = 0; k < row.size; ++k) {
      if (row.values[k] >= 0) continue;
      reject("distances(", i, ", ", k, ") is ", row.values[k], ", but must not be negative or NaN");
    }
  }
}

/// Writes the `count` points of `row` that are nearest to point i, apart from itself. Ties go to
/// the lower index. `zeros` is as long as the row.
///
/// The row is read in stretches that double in length. The farthest neighbour so far bounds those
/// of the next stretch, so that few of its entries are looked at twice.
inline void choose_nearest(int i, const Row& row, int count, const double* zeros, Worker& worker,
                           int* nearest) {
  constexpr int first_stretch = 64;
  Array<std::pair<double, int>> kept;
  worker.make_room(row.size);
  double bound = infinity;
  for (int first = 0; first < row.size;) {
    const int length = std::min(std::max(first, first_stretch), row.size - first);
    const int selected = kernels().select_at_most(row.values + first, zeros, length, bound,
                                                  worker.indices.data(), nullptr);
    for (int s = 0; s < selected; ++s) {
      const int k = first + worker.indices[s];
      if (row.column(k) != i) kept.push_back({row.values[k], row.column(k)});
    }
    first += length;
    if (kept.size() < count) continue;
    std::nth_element(kept.begin(), kept.begin() + count - 1, kept.end());
    kept.resize(count);
    bound = kept[count - 1].first;
  }
  for (int k = 0; k < count; ++k) nearest[k] = kept[k].second;
}

/// A cloud in few dimensions is searched by tree. `threads` is 0 for OpenMP's maximum, and does not
/// change the result. It is a template so that it is compiled only where it is used.
template <class Graph = Eigen::SparseMatrix<double>>
Graph neighbour_graph(const CostRows& distances, int neighbours, int threads) {
  if (neighbours < 1) reject("neighbours is ", neighbours, ", but must be at least 1");
  threads = thread_count("neighbour_graph: threads", threads);
  check_distances(distances);
  const int n = distances.rows();
  const int count = std::clamp(n - 1, 0, neighbours);
  Graph graph(n, n);
  if (count == 0) return graph;

  Array<double> zeros;
  zeros.resize(n);
  Array<int> nearest;
  nearest.resize(std::int64_t{n} * count);
  const auto nearest_to = [&](int i) { return nearest.data() + std::int64_t{i} * count; };
  RowPasses(distances, threads)
      .each_best_of_row(
          zeros.data(), count + 1, [](int /*i*/) { return infinity; },
          [&](int i, const Row& row, int /*block*/, Worker& worker) {
            choose_nearest(i, row, count, zeros.data(), worker, nearest_to(i));
          });

  Array<Array<int>> joined;
  joined.resize(n);
  for (int i = 0; i < n; ++i) {
    heartbeat();
    for (int k = 0; k < count; ++k) {
      joined[i].push_back(nearest_to(i)[k]);
      joined[nearest_to(i)[k]].push_back(i);
    }
  }
  graph.reserve(2 * Eigen::Index{n} * count);
  for (int i = 0; i < n; ++i) {
    heartbeat();
    Array<int>& ends = joined[i];
    std::sort(ends.begin(), ends.end());
    ends.resize(std::unique(ends.begin(), ends.end()) - ends.begin());
    graph.startVec(i);
    for (const int k : ends) graph.insertBack(k, i) = distances.at(k, i);
  }
  graph.finalize();
  return graph;
}

}  // namespace kantor::detail
