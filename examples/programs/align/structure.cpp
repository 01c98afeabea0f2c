// From points, distances or a graph to a structure.
#include "align/problem.hpp"

#include <kantor/structures.hpp>

#include <limits>
#include <ostream>
#include <utility>

#include "io/error.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

/// The solver squares a structure's entries.
constexpr double largest_entry = 1e150;

void check_size(double largest) {
  if (largest > largest_entry) {
    throw UserError("values as large as {:g} overflow; use a larger unit", largest);
  }
}

void check_points(const Matrix& points, Metric metric) {
  check_size(points.cwiseAbs().maxCoeff());
  for (Index i = 0; i < points.rows(); ++i) {
    if (metric == Metric::cosine && points.row(i).isZero(0)) {
      throw UserError("point {}, counting from 0, is all zeros, which --metric cosine cannot use",
                      i);
    }
    if (metric == Metric::correlation && points.row(i).minCoeff() == points.row(i).maxCoeff()) {
      throw UserError(
          "point {}, counting from 0, is {} in every column, which --metric correlation cannot use",
          i, points(i, 0));
    }
  }
  check_size(PointCloud<double>(points.topRows(1), points, metric).to_dense(1).maxCoeff());
}

/// Whether a path leads from node 0 to every other.
bool reaches_all(const SparseMatrix& graph) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return shortest_paths(graph, {0}, {.hops = true, .unreachable = infinity}).allFinite();
}

/// Builds one side's structure.
struct StructureBuilder {
  const StructureOptions& options;
  /// Whether the structure must be a dense matrix.
  bool dense;
  int threads;
  const std::string& path;
  Monitor& monitor;
  std::ostream& messages;

  void build(Shape& shape) const {
    auto& given = std::get<Eigen::MatrixXd>(shape.structure);
    if (shape.points) check_points(*shape.points, metric());
    if (given.size() > 0) check_size(given.cwiseAbs().maxCoeff());
    if (options.neighbours) shape.graph = graph_of_nearest(shape.points, given);
    if (shape.graph.nonZeros() > 0) check_size(shape.graph.coeffs().maxCoeff());
    if (options.adjacency) {
      shape.structure = edges_of(shape.graph);
    } else if (options.graphs || options.neighbours) {
      shape.structure = paths_in(shape.graph);
    } else if (shape.points) {
      shape.structure = distances_between(*shape.points);
    } else {
      shape.structure = finished(std::move(given));
    }
  }

  [[nodiscard]] Metric metric() const { return options.metric.value_or(Metric::euclidean); }

  [[nodiscard]] Eigen::MatrixXd finished(Eigen::MatrixXd structure) const {
    const double largest = structure.cwiseAbs().maxCoeff();
    if (options.normalise && largest > 0) structure /= largest;
    structure.array() += options.offset;
    check_size(structure.cwiseAbs().maxCoeff());
    return structure;
  }

  [[nodiscard]] Structure distances_between(const Matrix& points) const {
    if (dense) return finished(pairwise_distances(points, metric(), threads));
    const Distances distances(points, metric());
    return options.normalise ? distances.normalised() : distances;
  }

  [[nodiscard]] Structure edges_of(SparseMatrix graph) const {
    if (dense) return finished(graph);
    if (options.normalise && graph.nonZeros() > 0) graph /= graph.coeffs().maxCoeff();
    return graph;
  }

  [[nodiscard]] Structure paths_in(const SparseMatrix& graph) const {
    if (!reaches_all(graph) || !reaches_all(graph.transpose())) note_separate_parts();
    if (dense) return finished(path_lengths(graph));
    const Geodesics geodesics(graph, {.hops = options.hops});
    return options.normalise ? geodesics.normalised() : geodesics;
  }

  void note_separate_parts() const {
    if (interrupted()) throw Interrupted();
    messages << fmt::format(
        "{}: the graph{} is in separate parts, which are put twice the longest path apart{}\n",
        path, options.graphs ? "" : fmt::format(" of --neighbours {}", *options.neighbours),
        options.graphs ? "" : "; more neighbours would join them");
  }

  [[nodiscard]] SparseMatrix graph_of_nearest(const std::optional<Matrix>& points,
                                              const Eigen::MatrixXd& distances) const {
    if (!points && distances.minCoeff() < 0)
      throw UserError("holds {}, but --neighbours needs distances of 0 or more",
                      distances.minCoeff());
    const int neighbours = *options.neighbours;
    if (neighbours >= (points ? points->rows() : distances.rows()) - 1)
      messages << fmt::format("{}: --neighbours {} joins every pair of its points\n", path,
                              neighbours);
    return points ? neighbour_graph(*points, neighbours, metric(), threads)
                  : neighbour_graph_of_distances(distances, neighbours, threads);
  }

  [[nodiscard]] Eigen::MatrixXd path_lengths(const SparseMatrix& graph) const {
    const std::string things = "nodes of " + path + " have their paths";
    Eigen::MatrixXd lengths = shortest_paths(
        graph,
        {.hops = options.hops, .threads = threads, .on_progress = [&](const Progress& progress) {
           return monitor.note(things, progress.iterations, graph.rows());
         }});
    if (lengths.size() == 0) throw Interrupted();
    return lengths;
  }
};

void check_kl_domain(const AlignProblem& problem, const AlignArguments& arguments) {
  const double source = std::get<Eigen::MatrixXd>(problem.source.structure).minCoeff();
  const double target = std::get<Eigen::MatrixXd>(problem.target.structure).minCoeff();
  if (source >= 0 && target > 0) return;
  throw UserError(
      "{}: --loss kl needs distances {}, even from a point to itself, but the least is {:g}; add a "
      "constant to both structures with --structure-offset C, for any C above {:g}",
      source < 0 ? arguments.source : arguments.target, source < 0 ? "of 0 or more" : "above 0",
      source < 0 ? source : target, arguments.structure.offset - std::min(source, target));
}

}  // namespace

void build_structures(AlignProblem& problem, const AlignArguments& arguments, Monitor& monitor,
                      std::ostream& messages) {
  // No other kind of structure can have a constant added.
  const bool takes_offset = arguments.loss == Loss::kl;
  const auto build = [&](Shape& shape, const std::string& path) {
    const StructureBuilder builder{
        arguments.structure, takes_offset, arguments.common.threads, path, monitor, messages};
    naming_file(path, [&] { run_interruptibly([&] { builder.build(shape); }); });
  };
  build(problem.source, arguments.source);
  build(problem.target, arguments.target);
  if (arguments.loss == Loss::kl) check_kl_domain(problem, arguments);
}

}  // namespace kantor::programs
