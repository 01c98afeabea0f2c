#include "align/structure.hpp"

#include <kantor/gromov/distances.hpp>

#include <limits>
#include <ostream>

#include "io/error.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;
using Graph = Eigen::SparseMatrix<double>;

/// The solver squares a structure's entries.
constexpr double largest_entry = 1e150;

void check_size(double largest) {
  if (largest > largest_entry) {
    throw UserError("values as large as {:g} overflow; use a larger unit", largest);
  }
}

void check_directions(const Matrix& points) {
  for (Index i = 0; i < points.rows(); ++i) {
    if (points.row(i).isZero(0)) {
      throw UserError("point {}, counting from 0, is all zeros, which --metric cosine cannot use",
                      i);
    }
  }
}

void check_variation(const Matrix& points) {
  for (Index i = 0; i < points.rows(); ++i) {
    if (points.row(i).minCoeff() == points.row(i).maxCoeff()) {
      throw UserError(
          "point {}, counting from 0, is {} in every column, which --metric correlation cannot use",
          i, points(i, 0));
    }
  }
}

Graph graph_of_nearest(const Matrix& distances, int neighbours) {
  if (distances.minCoeff() < 0) {
    throw UserError("holds {}, but --neighbours needs distances of 0 or more",
                    distances.minCoeff());
  }
  return neighbour_graph_of_distances(distances, neighbours);
}

Eigen::MatrixXd path_lengths(const Graph& graph, const std::string& path,
                             const StructureOptions& options, int threads, std::ostream& messages) {
  if (*options.neighbours >= graph.rows() - 1) {
    messages << fmt::format("{}: --neighbours {} joins every pair of its points\n", path,
                            *options.neighbours);
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Eigen::MatrixXd lengths =
      shortest_paths(graph, {.hops = options.hops, .unreachable = infinity, .threads = threads});
  if (lengths.allFinite()) return lengths;
  messages << fmt::format(
      "{}: the graph of --neighbours {} is in separate parts, which are put twice the longest path "
      "apart; more neighbours would join them\n",
      path, *options.neighbours);
  return shortest_paths(graph, {.hops = options.hops, .threads = threads});
}

Eigen::MatrixXd distances_in(const Matrix& table, const std::string& path,
                             const StructureOptions& options, int threads, std::ostream& messages) {
  check_size(table.cwiseAbs().maxCoeff());
  const Metric metric = options.metric.value_or(Metric::euclidean);
  if (metric == Metric::cosine) check_directions(table);
  if (metric == Metric::correlation) check_variation(table);
  if (options.neighbours) {
    const Graph graph = options.distances ? graph_of_nearest(table, *options.neighbours)
                                          : neighbour_graph(table, *options.neighbours, metric);
    return path_lengths(graph, path, options, threads, messages);
  }
  if (options.distances) return table;
  return pairwise_distances(table, metric);
}

}  // namespace

Eigen::MatrixXd structure_of(const Matrix& table, const std::string& path,
                             const StructureOptions& options, int threads, std::ostream& messages) {
  if (!options.distances && resembles_distances(table)) {
    messages << path << ": read as points; if it holds distances, add --distances\n";
  }
  try {
    Eigen::MatrixXd structure = distances_in(table, path, options, threads, messages);
    const double largest = structure.cwiseAbs().maxCoeff();
    if (options.normalise && largest > 0) structure /= largest;
    structure.array() += options.offset;
    check_size(structure.cwiseAbs().maxCoeff());
    return structure;
  } catch (const UserError& error) {
    throw UserError("{}: {}", path, error.what());
  }
}

}  // namespace kantor::programs
