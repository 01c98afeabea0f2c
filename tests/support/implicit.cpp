#include "support/implicit.hpp"

#include <optional>

namespace testing {
namespace {

EitherStructure distances_between(const MatrixXd& points, Metric metric) {
  MatrixXd entries = pairwise(points, points, metric);
  entries.diagonal().setZero();
  return {{}, kantor::Distances(points, metric), entries};
}

/// Has weights of both signs, and a diagonal.
MatrixXd draw_edges(Generator& generator, int size) {
  const MatrixXd weights = generator.matrix(size, size).array() - 0.2;
  return (generator.matrix(size, size).array() < 0.25).select(weights, 0);
}

}  // namespace

EitherStructure draw_structure_of(Generator& generator, StructureKind kind, int size) {
  const MatrixXd points = generator.matrix(size, generator.integer(2, 3));
  MatrixXd entries;
  switch (kind) {
    case StructureKind::squares:
      return distances_between(points, Metric::squared_euclidean);
    case StructureKind::cosine:
      return distances_between(points.array() - 0.4, Metric::cosine);
    case StructureKind::euclidean:
      return distances_between(points, Metric::euclidean);
    case StructureKind::manhattan:
      return distances_between(points, Metric::manhattan);
    case StructureKind::geodesics: {
      const auto graph = kantor::neighbour_graph(points, generator.integer(1, 4));
      return {{}, kantor::Geodesics(graph), kantor::shortest_paths(graph)};
    }
    case StructureKind::graph:
      entries = draw_edges(generator, size).selfadjointView<Eigen::Lower>();
      return {{}, Eigen::SparseMatrix<double>(entries.sparseView()), entries};
    case StructureKind::directed_graph:
      entries = draw_edges(generator, size);
      return {{}, Eigen::SparseMatrix<double>(entries.sparseView()), entries};
    default:
      entries = draw_structure(generator, size, kind == StructureKind::dense);
      return {{}, entries, entries};
  }
}

GromovAnswer solve_between(const GromovInstance& instance, const EitherStructure& c1,
                           const EitherStructure& c2, const AnyBackend& method,
                           const GromovOptions& options, Form form) {
  // Two small graphs would otherwise be factorised, and so would not take the path of large ones.
  std::optional<Lowered<int>> as_graphs;
  if (c1.is_sparse() && c2.is_sparse())
    as_graphs.emplace(kantor::detail::tuning::most_exact_axes, 0);
  const auto answer = [](const auto& result) -> GromovAnswer {
    const kantor::detail::UnderWatch past_any_stop(nullptr);
    const kantor::GromovSummary& summary = result;
    return {summary, dense_of(result.plan)};
  };
  const auto fused = [&](const auto& cost) {
    return answer(kantor::fused_gromov_wasserstein(cost, c1, c2, instance.a, instance.b,
                                                   instance.alpha, options, instance.rule, method));
  };
  const MatrixXd& cost = instance.cost;
  if (cost.size() == 0) {
    return answer(
        kantor::gromov_wasserstein(c1, c2, instance.a, instance.b, options, instance.rule, method));
  }
  switch (form) {
    case Form::row_major:
      return fused(RowMajorMatrix<double>(cost));
    case Form::sparse_columns:
      return fused(allowed_pairs(cost));
    case Form::sparse_rows:
      return fused(Eigen::SparseMatrix<double, Eigen::RowMajor>(allowed_pairs(cost)));
    case Form::callable:
      return fused([&](int i, int j) { return cost(i, j); });
    default:
      return fused(cost);
  }
}

}  // namespace testing
