#pragma once

// Shortest paths by breadth-first search or by Dijkstra's method.

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "kantor/detail/eigen/given_cost.hpp"
#include "kantor/detail/graph/diameter.hpp"
#include "kantor/detail/graph/edge_lists.hpp"
#include "kantor/detail/graph/nearest.hpp"

namespace kantor::detail {

template <class Matrix>
void check_square(const char* name, const Matrix& matrix) {
  if (matrix.rows() != matrix.cols()) {
    reject(name, " is ", matrix.rows(), " x ", matrix.cols(), ", but must be square");
  }
}

/// Reads the edges backwards, so that a search from j fills column j. `columns` are the matrix's.
/// With a `common_length`, all edges get that.
inline EdgeLists reversed_graph(const CostRows& columns, std::optional<double> common_length) {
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
      graph.add_edge(row.column(k), common_length.value_or(length));
    }
    graph.finish_node();
  }
  return graph;
}

/// The same for a caller's square matrix, whose indices have been checked.
template <class Adjacency>
EdgeLists reversed_edges_of(const Adjacency& graph, bool hops) {
  using Columns =
      std::conditional_t<SparseCost<Adjacency>, Eigen::SparseMatrix<double>, Eigen::MatrixXd>;
  const Columns& columns = graph.template cast<double>();
  const auto n = static_cast<int>(graph.rows());
  EdgeLists edges;
  CostAdapter(columns, n, n).read([&](const CostRows& lines) {
    edges = reversed_graph(lines, hops ? std::optional(1.0) : std::nullopt);
  });
  return edges;
}

inline void check_unreachable(const char* name, std::optional<double> unreachable) {
  if (!(unreachable.value_or(0) >= 0))
    reject(name, " is ", *unreachable, ", but must not be negative or NaN");
}

/// The same edges, added in the opposite order, may round differently. Returns the smaller of
/// `length` and that of the way `back` if rounding can explain their difference, and else `length`.
inline double evened_out(double length, double back, int nodes) {
  return back < length && length - back <= nodes * machine_epsilon * back ? back : length;
}

inline double longer_if_finite(double longest, double length) {
  return length < infinity ? std::max(longest, length) : longest;
}

/// Evens out the lengths between all nodes, and returns the longest finite one.
inline double even_out_rounding(Eigen::MatrixXd& lengths) {
  const auto n = static_cast<int>(lengths.rows());
  double longest = 0;
  for (int j = 0; j < n; ++j) {
    checkpoint();
    for (int i = 0; i < j; ++i) {
      const double there = lengths(i, j);
      const double back = lengths(j, i);
      lengths(i, j) = evened_out(there, back, n);
      lengths(j, i) = evened_out(back, there, n);
      longest = longer_if_finite(longer_if_finite(longest, lengths(i, j)), lengths(j, i));
    }
  }
  return longest;
}

/// The same with a row for each of `sources`. Only between two of them is the way back known.
inline double even_out_rounding(Eigen::MatrixXd& lengths, const Array<int>& sources) {
  const auto n = static_cast<int>(lengths.cols());
  Array<int> row_of;
  row_of.assign(n, -1);
  for (int s = 0; s < sources.size(); ++s) row_of[sources[s]] = s;
  double longest = 0;
  for (int j = 0; j < n; ++j) {
    checkpoint();
    for (int s = 0; s < sources.size(); ++s) {
      double& length = lengths(s, j);
      if (row_of[j] >= 0) length = evened_out(length, lengths(row_of[j], sources[s]), n);
      longest = longer_if_finite(longest, length);
    }
  }
  return longest;
}

inline void fill_unreachable(Eigen::MatrixXd& lengths, std::optional<double> unreachable,
                             double longest) {
  const double far = unreachable.value_or(default_unreachable(longest));
  for (Eigen::Index j = 0; j < lengths.cols(); ++j) {
    checkpoint();
    double* const column = lengths.data() + j * lengths.rows();
    std::replace(column, column + lengths.rows(), infinity, far);
  }
}

/// Calls `search(k, frontier)` for each k below `count`, and tells `watch` how many are done.
inline void run_searches(const EdgeLists& graph, int count, int threads, Watch<Progress>& watch,
                         FunctionView<void(int, EdgeLists::Frontier&)> search) {
  threads = threads_for(graph.edges() * count, threads);
  Array<EdgeLists::Frontier> frontiers;
  frontiers.resize(threads);
  std::atomic<int> finished = 0;
  parallel_for(count, threads, [&](int k, int worker) {
    search(k, frontiers[worker]);
    const int done = ++finished;
    if (worker == 0) watch.note({.iterations = done, .marginal_error = 1 - 1.0 * done / count});
  });
  watch.note({.iterations = count});
}

/// Column j holds the lengths from node j along the edges of `graph`. A stop throws `Interrupted`.
inline Eigen::MatrixXd shortest_paths(const EdgeLists& graph, std::optional<double> unreachable,
                                      int threads, Watch<Progress>& watch) {
  const int n = graph.nodes();
  Eigen::MatrixXd lengths(n, n);
  run_searches(graph, n, threads, watch, [&](int j, EdgeLists::Frontier& frontier) {
    graph.measure_from(j, lengths.data() + std::int64_t{j} * n, frontier);
  });
  fill_unreachable(lengths, unreachable, even_out_rounding(lengths));
  return lengths;
}

/// Row s holds the lengths from `sources[s]` along the edges of `graph`. A stop throws
/// `Interrupted`.
inline Eigen::MatrixXd paths_from(const EdgeLists& graph, const Array<int>& sources,
                                  std::optional<double> unreachable, int threads,
                                  Watch<Progress>& watch) {
  const int n = graph.nodes();
  const auto count = static_cast<int>(sources.size());
  Eigen::MatrixXd lengths(count, n);
  run_searches(graph, count, threads, watch, [&](int s, EdgeLists::Frontier& frontier) {
    frontier.row.resize(n);
    graph.measure_from(sources[s], frontier.row.data(), frontier);
    for (int j = 0; j < n; ++j) lengths(s, j) = frontier.row[j];
  });
  fill_unreachable(lengths, unreachable, even_out_rounding(lengths, sources));
  return lengths;
}

/// What both forms of `shortest_paths` share. Checks the arguments, and returns the `rows` x n
/// matrix `measure(reversed edges, threads, watch)`, or a 0 x 0 one after a stop.
template <class Adjacency, class Options, class Measure>
Eigen::MatrixXd watched_paths(const Adjacency& graph, std::int64_t rows, const char* alternative,
                              const Options& options, const Measure& measure) {
  check_indices(graph);
  check_unreachable("PathOptions::unreachable", options.unreachable);
  const int threads = thread_count("PathOptions::threads", options.threads);
  const auto n = static_cast<int>(graph.rows());
  require_memory("shortest_paths: a result", rows, n, sizeof(double), alternative);
  Watch<Progress> watch("PathOptions::time_limit", options.time_limit, options.on_progress);
  Eigen::MatrixXd lengths;
  const auto work = [&] {
    EdgeLists edges = reversed_edges_of(graph, options.hops);
    lengths = measure(edges, threads, watch);
  };
  if (!watch.report({.marginal_error = 1}) || !completes(work)) return {};
  return lengths;
}

template <class Number>
concept NodeNumber = std::integral<Number> && !std::same_as<Number, bool>;

template <class List>
concept NodeList = requires(const List& list) {
  requires NodeNumber<std::remove_cvref_t<decltype(*list.begin())>>;
};

/// An entry of a braced list of nodes. It takes integers of any type, so `{0, graph.rows() - 1}` is
/// such a list, but no `bool`, so `{true, 9}` is a `PathOptions`.
class ListedNode {
 public:
  template <NodeNumber Number>
  ListedNode(Number node) : node_(static_cast<std::int64_t>(node)) {}
  explicit operator std::int64_t() const { return node_; }

 private:
  std::int64_t node_;
};

template <class Adjacency, class List, class Options>
Eigen::MatrixXd paths_from_list(const Adjacency& graph, const List& list, const Options& options) {
  check_square("graph", graph);
  Array<int> sources;
  for (const auto& entry : list) {
    const auto node = static_cast<std::int64_t>(entry);
    if (node < 0 || node >= graph.rows()) {
      reject("sources[", sources.size(), "] is ", node, ", but graph has ", graph.rows(),
             " nodes, numbered from 0");
    }
    sources.push_back(static_cast<int>(node));
  }
  return watched_paths(graph, sources.size(), "use fewer sources", options,
                       [&](EdgeLists& edges, int threads, Watch<Progress>& watch) {
                         edges = edges.reversed();
                         return paths_from(edges, sources, options.unreachable, threads, watch);
                       });
}

}  // namespace kantor::detail
