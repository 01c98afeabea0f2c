#pragma once

// Structures from points and from graphs: as matrices, or computed when they are needed.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>

#include "kantor/detail/graph/path_rows.hpp"
#include "kantor/detail/graph/paths.hpp"
#include "kantor/detail/gromov/call.hpp"
#include "kantor/status.hpp"

namespace kantor {

/// For `shortest_paths`.
struct PathOptions {
  /// Counts edges instead of adding their lengths.
  bool hops = false;
  /// The distance between nodes that no path joins. When unset, twice the longest of the other
  /// distances in the result, or 1 if they are all 0.
  std::optional<double> unreachable = {};
  /// 0 is OpenMP's maximum.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s; return false to stop. `iterations` counts
  /// the nodes or sources that have all their distances, and `marginal_error` is the share of the
  /// others.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the call stops. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

/// The distances between the rows of `points`: exactly symmetric, with 0 on the diagonal. `threads`
/// is 0 for OpenMP's maximum, and does not change the result.
///
/// @throws InvalidInput as `PointCloud` does.
template <class Points>
[[nodiscard]] Eigen::MatrixX<ScalarOf<Points>> pairwise_distances(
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
/// `threads` is as for `pairwise_distances`.
///
/// @throws InvalidInput as `PointCloud` does, and if `neighbours` is below 1.
template <class Points>
[[nodiscard]] Eigen::SparseMatrix<double> neighbour_graph(const Eigen::DenseBase<Points>& points,
                                                          int neighbours,
                                                          Metric metric = Metric::euclidean,
                                                          int threads = 0) {
  const PointCloud<double> cloud(points, points, metric);
  return detail::neighbour_graph(*detail::CloudAccess::rows(cloud), neighbours, threads);
}

/// As `neighbour_graph`, where row i of a square matrix holds the distances from point i.
///
/// @throws InvalidInput for another shape, and for an entry that is negative or NaN.
template <class Matrix>
[[nodiscard]] Eigen::SparseMatrix<double> neighbour_graph_of_distances(
    const Eigen::DenseBase<Matrix>& distances, int neighbours, int threads = 0) {
  detail::check_square("distances", distances);
  const detail::RowMajorMatrix rows = distances.derived().template cast<double>();
  const auto n = static_cast<int>(rows.rows());
  return detail::neighbour_graph(detail::DenseRows<double>(rows.data(), n, n, n, 1), neighbours,
                                 threads);
}

/// The length of the shortest path from each node to each other, where `graph(i, j)` is the length
/// of an edge from i to j. +inf is no edge, nor is an absent entry of a sparse matrix or a 0 of a
/// dense one. A call that is stopped, by `on_progress` or `time_limit`, returns a 0 x 0 matrix.
///
/// Where the lengths there and back differ only by rounding, both are the smaller. So an undirected
/// graph's result is exactly symmetric, and renumbering the nodes permutes any result bit for bit.
///
/// @throws InvalidInput if the matrix is not square, or a length is negative or NaN.
template <detail::MatrixCost Adjacency>
[[nodiscard]] Eigen::MatrixXd shortest_paths(const Adjacency& graph,
                                             const PathOptions& options = {}) {
  detail::check_square("graph", graph);
  return detail::watched_paths(
      graph, graph.rows(), detail::use_a_sample, options,
      [&](const detail::EdgeLists& edges, int threads, detail::Watch<Progress>& watch) {
        return detail::shortest_paths(edges, options.unreachable, threads, watch);
      });
}

/// The lengths from some nodes only: row s holds those from node `sources[s]` to each node.
/// `sources` is a `std::vector`, an Eigen vector or another range of integers, which may repeat.
/// The call makes one search for each source, and needs memory only for the edges and the result.
///
/// For an undirected graph, the columns of the sources form an exactly symmetric matrix. The rows
/// are those of the call without `sources` up to rounding, except that the default of `unreachable`
/// comes from these rows alone.
///
/// @throws InvalidInput as that call does, and for a source that is no node.
template <detail::MatrixCost Adjacency, detail::NodeList Sources>
[[nodiscard]] Eigen::MatrixXd shortest_paths(const Adjacency& graph, const Sources& sources,
                                             const PathOptions& options = {}) {
  return detail::paths_from_list(graph, sources, options);
}

/// The same for a braced list of sources, such as `{0, 5, 7}`.
template <detail::MatrixCost Adjacency>
[[nodiscard]] Eigen::MatrixXd shortest_paths(const Adjacency& graph,
                                             std::initializer_list<detail::ListedNode> sources,
                                             const PathOptions& options) {
  return detail::paths_from_list(graph, sources, options);
}

/// The same with the default options. In `shortest_paths(graph, {})` the braces stand for those
/// options, so that call gives the lengths from all nodes.
template <detail::MatrixCost Adjacency>
[[nodiscard]] Eigen::MatrixXd shortest_paths(const Adjacency& graph,
                                             std::initializer_list<detail::ListedNode> sources) {
  if (sources.size() == 0) return shortest_paths(graph, PathOptions{});
  return detail::paths_from_list(graph, sources, PathOptions{});
}

/// A structure for Gromov problems that has the entries of `pairwise_distances`, but stores only
/// the points. They are copied, and copies of the structure share them.
template <class Real = double>
class Distances : public detail::StructureBase {
 public:
  using Scalar = Real;

  /// @throws InvalidInput as `PointCloud` does.
  template <class Points>
  explicit Distances(const Eigen::DenseBase<Points>& points, Metric metric = Metric::euclidean)
      : rows_(detail::CloudAccess::rows(PointCloud<double>(points, points, metric))),
        squares_(metric != Metric::euclidean && metric != Metric::manhattan) {}

  /// The number of points.
  [[nodiscard]] Eigen::Index rows() const { return rows_->rows(); }
  [[nodiscard]] Eigen::Index cols() const { return rows(); }

  /// The same divided by its largest entry, unless that is 0.
  [[nodiscard]] Distances normalised() const {
    detail::Array<double> buffer;
    const auto measure = [&](int i, double* lengths) {
      detail::Row row;
      rows_->read(i, 1, &row, buffer);
      for (int k = 0; k < row.size; ++k)
        lengths[k] = squares_ ? std::sqrt(row.values[k]) : row.values[k];
    };
    const double longest = detail::find_diameter(rows_->rows(), true, measure, [](int /*i*/) {
                             return false;
                           }).longest;
    Distances scaled = *this;
    if (longest > 0) scaled.unit_ = squares_ ? longest * longest : longest;
    return scaled;
  }

  /// @private
  void read(detail::FunctionView<void(const detail::StructureLines&)> use) const {
    use({.rows = *rows_,
         .columns = *rows_,
         .kind = detail::StructureLines::Kind::points,
         .unit = unit_});
  }

 private:
  std::shared_ptr<const detail::CostRows> rows_;
  /// Whether it is the roots of the entries that obey the triangle inequality.
  bool squares_;
  double unit_ = 1;
};

template <class Points, class... Options>
Distances(const Eigen::DenseBase<Points>&, Options...) -> Distances<ScalarOf<Points>>;

/// For `Geodesics`. The members mean what those of `PathOptions` do.
struct GeodesicOptions {
  bool hops = false;
  std::optional<double> unreachable = {};
};

/// A structure for Gromov problems that has the entries of `shortest_paths`, but stores only the
/// edges. They are copied, and copies of the structure share them.
class Geodesics : public detail::StructureBase {
 public:
  using Scalar = double;

  /// @param graph The lengths of the edges of a mesh or a neighbour graph. Unless it is symmetric,
  ///     a problem that uses it must be dense.
  /// @param options Whether to count edges, and how far apart the graph's separate parts are.
  /// @throws InvalidInput as `shortest_paths` does, and if `unreachable` is above 1e150.
  template <detail::MatrixCost Adjacency>
  explicit Geodesics(const Adjacency& graph, const GeodesicOptions& options = {}) {
    detail::check_square("graph", graph);
    detail::check_indices(graph);
    detail::check_unreachable("GeodesicOptions::unreachable", options.unreachable);
    if (options.unreachable > detail::largest_factor)
      detail::reject("GeodesicOptions::unreachable is ", *options.unreachable,
                     ", but must be at most 1e150");
    const detail::EdgeLists backwards = detail::reversed_edges_of(graph, options.hops);
    const detail::EdgeLists forwards = backwards.reversed();
    const bool undirected = forwards.matches(backwards);
    const auto paths = [&](const detail::EdgeLists& edges) {
      return std::make_shared<const detail::PathRows>(edges, undirected, options.unreachable);
    };
    rows_ = paths(forwards);
    columns_ = undirected ? rows_ : paths(backwards);
  }

  /// The number of nodes.
  [[nodiscard]] Eigen::Index rows() const { return rows_->rows(); }
  [[nodiscard]] Eigen::Index cols() const { return rows(); }

  /// The same divided by its largest entry, unless that is 0.
  [[nodiscard]] Geodesics normalised() const {
    Geodesics scaled = *this;
    if (const double largest = rows_->largest(); largest > 0) scaled.unit_ = largest;
    return scaled;
  }

  /// @private
  void read(detail::FunctionView<void(const detail::StructureLines&)> use) const {
    use({.rows = *rows_,
         .columns = *columns_,
         .kind = detail::StructureLines::Kind::paths,
         .unit = unit_,
         .search_work = rows_->search_work()});
  }

 private:
  std::shared_ptr<const detail::PathRows> rows_, columns_;
  double unit_ = 1;
};

}  // namespace kantor
