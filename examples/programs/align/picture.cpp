#include "align/picture.hpp"

#include <fmt/format.h>

#include <random>
#include <variant>
#include <vector>

#include "io/text.hpp"
#include "picture/matching.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

/// A larger graph is placed by its paths from a few nodes, with or without `--adjacency`.
constexpr Eigen::Index most_nodes_placed_together = 2000;
constexpr std::size_t landmark_count = 64;

std::vector<Eigen::Index> random_nodes(Eigen::Index nodes) {
  std::minstd_rand random;  // The same picture each time.
  std::vector<Eigen::Index> chosen(landmark_count);
  for (Eigen::Index& node : chosen) node = static_cast<Eigen::Index>(random()) % nodes;
  return chosen;
}

Plane place_nodes(const SparseMatrix& graph, const StructureOptions& options) {
  const auto scaled = [&](Eigen::MatrixXd lengths) {
    if (const double largest = lengths.maxCoeff(); options.normalise && largest > 0)
      lengths /= largest;
    return lengths;
  };
  const PathOptions paths{.hops = options.hops || options.adjacency, .threads = 1};
  if (graph.rows() <= most_nodes_placed_together)
    return embed(scaled(options.adjacency ? Eigen::MatrixXd(graph) : shortest_paths(graph, paths)));
  const std::vector<Eigen::Index> landmarks = random_nodes(graph.rows());
  return embed_by_landmarks(scaled(shortest_paths(graph, landmarks, paths)), landmarks);
}

Plane plane_of(const Shape& shape, const StructureOptions& options) {
  if (shape.points) return project(*shape.points, shape.columns);
  const auto* const distances = std::get_if<Eigen::MatrixXd>(&shape.structure);
  return distances != nullptr ? embed(*distances) : place_nodes(shape.graph, options);
}

FlatShape flatten(const Shape& shape, const StructureOptions& options, const char* side) {
  FlatShape flat{.plane = plane_of(shape, options),
                 .weights = shape.weights,
                 .caption = fmt::format("{}: {}", side, counted(shape.weights.size(), "point")),
                 .labels = shape.labels};
  if (!shape.points) {
    flat.caption += ", placed by their distances";
  } else if (shape.points->cols() > 2) {
    flat.caption += fmt::format(" in {} dimensions", shape.points->cols());
  }
  return flat;
}

}  // namespace

Canvas draw_alignment(const AlignProblem& problem, const StructureOptions& options,
                      const AnyRule& rule, const GromovSummary& summary, const PlanRows& plan) {
  Canvas canvas(1400, 760);
  const Box box = draw_heading(
      canvas, canvas.bounds().inset(margin),
      fmt::format("{} {}Gromov-Wasserstein", title_of(rule), problem.cost ? "fused " : ""),
      fmt::format("mass {:.6g}, objective {:.6g}", summary.mass, summary.objective));
  draw_matching(canvas, box, flatten(problem.source, options, "source"),
                flatten(problem.target, options, "target"), plan);
  return canvas;
}

}  // namespace kantor::programs
