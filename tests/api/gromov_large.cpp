// Matchings that the search must find in graphs, and at sizes where no structure is stored.

#include <Eigen/Geometry>
#include <cmath>
#include <vector>

#include "support/implicit.hpp"

namespace testing {
namespace {
namespace large_matchings {

using Sparse = Eigen::SparseMatrix<double>;
using Triplets = std::vector<Eigen::Triplet<double>>;

constexpr int size = 1500;

/// The share of the sources `order[k]` that go to target k.
double share_right(const Eigen::VectorXi& targets, const Eigen::VectorXi& order) {
  const Eigen::VectorXi all = Eigen::VectorXi::LinSpaced(size, 0, size - 1);
  return (targets(order).array() == all.array()).cast<double>().mean();
}

/// Has each edge both ways, with node `order[k]` renamed k.
Sparse renamed(const Triplets& edges, const Eigen::VectorXi& order) {
  Sparse graph(size, size);
  graph.setFromTriplets(edges.begin(), edges.end(), [](double a, double /*b*/) { return a; });
  const Eigen::PermutationMatrix<Eigen::Dynamic> names(order);
  return names.transpose() * Sparse(graph + Sparse(graph.transpose())) * names;
}

TEST_CASE("a turned, noisy, shuffled copy of a cloud is recovered point by point", "[gromov]") {
  const Metric metric = GENERATE(Metric::squared_euclidean, Metric::euclidean, Metric::cosine);
  CAPTURE(metric);
  Generator generator(1);
  // A box, so that only the accidents of the sample tell its reflections apart.
  const MatrixXd x =
      (generator.matrix(size, 3).array() - 0.5).matrix() * Eigen::Vector3d(3, 2, 1).asDiagonal();
  const Eigen::Matrix3d turn(Eigen::AngleAxisd(2, Eigen::Vector3d(1, 2, 2) / 3));
  const Eigen::VectorXi order = draw_order(generator, size);
  const MatrixXd y = x(order, Eigen::indexing::all) * turn + 1e-4 * generator.matrix(size, 3);
  const auto solve_on = [&](int threads) {
    return kantor::gromov_wasserstein(kantor::Distances(x, metric), kantor::Distances(y, metric),
                                      kantor::NetworkSimplex{.threads = threads});
  };

  const auto result = solve_on(1);

  CHECK(result.status == Status::converged);
  CHECK(share_right(kantor::best_targets(result.plan), order) == 1);
  const MatrixXd difference =
      kantor::pairwise_distances(x, metric)(order, order) - kantor::pairwise_distances(y, metric);
  CHECK_THAT(result.objective, WithinRel(difference.array().square().mean(), 1e-8));
  CHECK(solve_on(2).objective == result.objective);
}

TEST_CASE("a sparse graph is matched with a shuffled copy that lost edges", "[gromov]") {
  Generator generator(2);
  Triplets all;
  Triplets kept;
  for (int k = 0; k < 5 * size; ++k) {
    all.emplace_back(generator.integer(0, size - 1), generator.integer(0, size - 1), 1);
    if (generator.chance(0.98)) kept.push_back(all.back());
  }
  const Eigen::VectorXi order = draw_order(generator, size);

  const auto result = kantor::gromov_wasserstein(
      renamed(all, Eigen::VectorXi::LinSpaced(size, 0, size - 1)), renamed(kept, order));

  CHECK(result.status == Status::converged);
  CHECK(share_right(kantor::best_targets(result.plan), order) > 0.99);
}

TEST_CASE("the dense search matches a small-world graph with a copy that lost edges", "[gromov]") {
  constexpr int nodes = 200;
  Generator generator(4);
  MatrixXd whole = MatrixXd::Zero(nodes, nodes);
  MatrixXd kept = whole;
  for (int k = 0; k < 3 * nodes; ++k) {
    const int i = k / 3;
    const int j = generator.chance(0.1) ? generator.integer(0, nodes - 1) : (i + 1 + k % 3) % nodes;
    whole(i, j) = whole(j, i) = 1;
    if (generator.chance(0.98)) kept(i, j) = kept(j, i) = 1;
  }
  const double planted = (whole - kept).array().square().mean();

  const GromovAnswer answer = solve(with_second_shuffled(generator, whole, kept));

  CHECK(answer.objective < 1.01 * planted);
}

TEST_CASE("geodesics match a flat sheet with another sample of it that is rolled up", "[gromov]") {
  Generator generator(3);
  // A triangle with unequal sides, which has no symmetry.
  const auto draw_sheet = [&] {
    MatrixXd points = generator.matrix(size, 2);
    for (auto point : points.rowwise()) {
      if (point.sum() > 1) point = 1 - point.array();
    }
    return MatrixXd(points * Eigen::Vector2d(4, 2).asDiagonal());
  };
  const MatrixXd flat = draw_sheet();
  const MatrixXd other = draw_sheet();
  MatrixXd rolled(size, 3);
  rolled << other.col(0).array().cos(), other.col(0).array().sin(), other.col(1);

  const auto result =
      kantor::gromov_wasserstein(kantor::Geodesics(kantor::neighbour_graph(flat, 10)),
                                 kantor::Geodesics(kantor::neighbour_graph(rolled, 10)));

  CHECK(result.status == Status::converged);
  const MatrixXd matched = other(kantor::best_targets(result.plan), Eigen::indexing::all);
  CHECK((matched - flat).rowwise().norm().mean() < 0.03 * std::hypot(4, 2));
}

}  // namespace large_matchings
}  // namespace
}  // namespace testing
