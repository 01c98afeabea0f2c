#pragma once

// Structure matrices from points and from graphs.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "kantor/core/status.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/cost/types.hpp"
#include "kantor/gromov/edge_lists.hpp"

namespace kantor {

struct PathOptions {
  /// Counts edges instead of adding their lengths.
  bool hops = false;
  /// The distance between nodes that no path joins. When unset, twice the longest of the other
  /// distances, or 1 if they are all 0.
  std::optional<double> unreachable = {};
  /// 0 is OpenMP's maximum.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s; return false to stop. `iterations` counts
  /// the nodes that have all their distances, and `marginal_error` is the share of the others.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the call stops. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

namespace detail {

template <class Matrix>
void check_square(const char* name, const Matrix& matrix) {
  if (matrix.rows() != matrix.cols()) {
    reject(name, " is ", matrix.rows(), " x ", matrix.cols(), ", but must be square");
  }
}

/// A template, so that it is compiled only where it is used.
template <class Graph = Eigen::SparseMatrix<double>>
Graph neighbour_graph(const CostRows& distances, int neighbours) {
  if (neighbours < 1) reject("neighbours is ", neighbours, ", but must be at least 1");
  const int n = distances.rows();
  const int count = std::clamp(n - 1, 0, neighbours);
  Array<Array<int>> joined;
  joined.resize(n);
  Array<double> buffer;
  Array<std::pair<double, int>> others;
  for (int i = 0; i < n; ++i) {
    Row row;
    distances.read(i, 1, &row, buffer);
    others.clear();
    for (int k = 0; k < n; ++k) {
      if (!(row.values[k] >= 0)) {
        reject("distances(", i, ", ", k, ") is ", row.values[k],
               ", but must not be negative or NaN");
      }
      if (k != i) others.push_back({row.values[k], k});
    }
    std::nth_element(others.begin(), others.begin() + count, others.end());
    for (int k = 0; k < count; ++k) {
      joined[i].push_back(others[k].second);
      joined[others[k].second].push_back(i);
    }
  }
  Graph graph(n, n);
  graph.reserve(2 * Eigen::Index{n} * count);
  for (int i = 0; i < n; ++i) {
    Array<int>& ends = joined[i];
    std::sort(ends.begin(), ends.end());
    ends.resize(std::unique(ends.begin(), ends.end()) - ends.begin());
    graph.startVec(i);
    for (const int k : ends) graph.insertBack(k, i) = distances.at(k, i);
  }
  graph.finalize();
  return graph;
}

/// Reads the edges backwards, so that a search from j fills column j. `columns` are the matrix's.
inline EdgeLists reversed_graph(const CostRows& columns, bool hops) {
  EdgeLists graph;
  Array<double> buffer;
  for (int j = 0; j < columns.rows(); ++j) {
    checkpoint();
    Row row;
    columns.read(j, 1, &row, buffer);
    for (int k = 0; k < row.size; ++k) {
      const double length = row.values[k];
      if (!(length >= 0 && (length < far_away || length == infinity))) {
        reject("graph(", row.column(k), ", ", j, ") is ", length,
               ", but an edge's length must be a number that is not negative and cannot overflow");
      }
      if (length == infinity || (length == 0 && row.columns == nullptr)) continue;
      graph.add_edge(row.column(k), hops ? 1 : length);
    }
    graph.finish_node();
  }
  return graph;
}

/// The same edges, added in the opposite order, may round differently. Makes such pairs of lengths
/// equal, and returns the longest finite length.
inline double even_out_rounding(Eigen::MatrixXd& lengths) {
  const Eigen::Index n = lengths.rows();
  const double rounding = static_cast<double>(n) * machine_epsilon;
  double longest = 0;
  for (Eigen::Index j = 0; j < n; ++j) {
    checkpoint();
    for (Eigen::Index i = 0; i < n; ++i) {
      double& length = lengths(i, j);
      if (i < j && std::abs(length - lengths(j, i)) <= rounding * std::min(length, lengths(j, i)))
        length = lengths(j, i);
      if (length < infinity) longest = std::max(longest, length);
    }
  }
  return longest;
}

/// A stop throws `Interrupted`.
inline Eigen::MatrixXd shortest_paths(const EdgeLists& graph, std::optional<double> unreachable,
                                      int threads, Watch<Progress>& watch) {
  const int n = graph.nodes();
  threads = threads_for(graph.edges() * n, threads);
  Eigen::MatrixXd lengths(n, n);
  const auto column = [&](int j) { return lengths.data() + std::int64_t{j} * n; };
  Array<EdgeLists::Frontier> frontiers;
  frontiers.resize(threads);
  std::atomic<int> finished = 0;
  parallel_for(n, threads, [&](int j, int worker) {
    graph.measure_from(j, column(j), frontiers[worker]);
    const int done = ++finished;
    if (worker == 0) watch.note({.iterations = done, .marginal_error = 1 - 1.0 * done / n});
  });
  watch.note({.iterations = n});
  const double longest = even_out_rounding(lengths);
  const double far = unreachable.value_or(longest > 0 ? 2 * longest : 1);
  for (int j = 0; j < n; ++j) {
    checkpoint();
    std::replace(column(j), column(j + 1), infinity, far);
  }
  return lengths;
}

}  // namespace detail

/// The distances between the rows of `points`: exactly symmetric, with 0 on the diagonal. `threads`
/// is 0 for OpenMP's maximum, and does not change the result.
///
/// @throws InvalidInput as `PointCloud` does.
template <class Points>
[[nodiscard]] Eigen::Matrix<ScalarOf<Points>, Eigen::Dynamic, Eigen::Dynamic> pairwise_distances(
    const Eigen::DenseBase<Points>& points, Metric metric = Metric::euclidean, int threads = 0) {
  threads = detail::thread_count("pairwise_distances: threads", threads);
  detail::require_memory("pairwise_distances: a result", points.rows(), points.rows(),
                         sizeof(ScalarOf<Points>), detail::use_a_sample);
  auto distances = PointCloud<ScalarOf<Points>>(points, points, metric).to_dense(threads);
  for (Eigen::Index j = 0; j < distances.cols(); ++j) {
    distances(j, j) = 0;
    for (Eigen::Index i = 0; i < j; ++i) distances(j, i) = distances(i, j);
  }
  return distances;
}

/// Joins two rows of `points` if either is among the other's nearest `neighbours`, not counting
/// itself. Ties go to the lower index. An entry is the edge's length, which may be a stored 0.
///
/// @throws InvalidInput as `PointCloud` does, and if `neighbours` is below 1.
template <class Points>
[[nodiscard]] Eigen::SparseMatrix<double> neighbour_graph(const Eigen::DenseBase<Points>& points,
                                                          int neighbours,
                                                          Metric metric = Metric::euclidean) {
  const PointCloud<double> cloud(points, points, metric);
  return detail::neighbour_graph(*detail::CloudAccess::rows(cloud), neighbours);
}

/// As `neighbour_graph`, where row i of a square matrix holds the distances from point i.
///
/// @throws InvalidInput for another shape, and for an entry that is negative or NaN.
template <class Distances>
[[nodiscard]] Eigen::SparseMatrix<double> neighbour_graph_of_distances(
    const Eigen::DenseBase<Distances>& distances, int neighbours) {
  detail::check_square("distances", distances);
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows =
      distances.derived().template cast<double>();
  const auto n = static_cast<int>(rows.rows());
  return detail::neighbour_graph(detail::DenseRows<double>(rows.data(), n, n, n, 1), neighbours);
}

/// The length of the shortest path from each node to each other, where `graph(i, j)` is the length
/// of an edge from i to j. +inf is no edge, nor is an absent entry of a sparse matrix or a 0 of a
/// dense one. A call that is stopped, by `on_progress` or `time_limit`, returns a 0 x 0 matrix.
///
/// @throws InvalidInput if the matrix is not square, or a length is negative or NaN.
template <detail::MatrixCost Adjacency>
[[nodiscard]] Eigen::MatrixXd shortest_paths(const Adjacency& graph,
                                             const PathOptions& options = {}) {
  detail::check_square("graph", graph);
  detail::check_indices(graph);
  if (!(options.unreachable.value_or(0) >= 0)) {
    detail::reject("PathOptions::unreachable is ", *options.unreachable,
                   ", but must not be negative or NaN");
  }
  const int threads = detail::thread_count("PathOptions::threads", options.threads);
  const auto n = static_cast<int>(graph.rows());
  detail::require_memory("shortest_paths: a result", n, n, sizeof(double), detail::use_a_sample);
  detail::Watch<Progress> watch("PathOptions::time_limit", options.time_limit, options.on_progress);
  Eigen::MatrixXd lengths;
  const auto measure = [&] {
    using Columns = std::conditional_t<detail::SparseCost<Adjacency>, Eigen::SparseMatrix<double>,
                                       Eigen::MatrixXd>;
    const Columns& columns = graph.template cast<double>();
    detail::CostStore unused;
    detail::EdgeLists edges;
    detail::with_rows(columns, n, n, 1, unused, [&](const detail::CostRows& rows) {
      edges = detail::reversed_graph(rows, options.hops);
    });
    lengths = detail::shortest_paths(edges, options.unreachable, threads, watch);
  };
  if (!watch.report({.marginal_error = 1}) || !detail::completes(measure)) return {};
  return lengths;
}

}  // namespace kantor
