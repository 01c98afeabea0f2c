// The functions that build structure matrices.

#include "kantor/structures.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "support/checks.hpp"
#include "support/stops.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using kantor::Metric;
using kantor::neighbour_graph;
using kantor::pairwise_distances;
using kantor::shortest_paths;

MatrixXd floyd_warshall(MatrixXd lengths) {
  lengths.diagonal().setZero();
  for (Eigen::Index k = 0; k < lengths.rows(); ++k) {
    for (Eigen::Index j = 0; j < lengths.rows(); ++j) {
      lengths.col(j) = lengths.col(j).array().min(lengths.col(k).array() + lengths(k, j));
    }
  }
  return lengths;
}

/// About three edges at each node, so that paths are long and some nodes are cut off.
MatrixXd sparse_graph(Generator& generator, int n, bool undirected) {
  const MatrixXd lengths = generator.matrix(n, n);
  const double share = (undirected ? 1.5 : 3) / n;
  const MatrixXd graph = (generator.matrix(n, n).array() < share).select(lengths, inf);
  return undirected ? MatrixXd(graph.cwiseMin(graph.transpose())) : graph;
}

/// They may repeat, and may outnumber the nodes.
std::vector<int> some_nodes(Generator& generator, int n) {
  std::vector<int> nodes(static_cast<std::size_t>(generator.integer(1, 30)));
  for (int& node : nodes) node = generator.integer(0, n - 1);
  return nodes;
}

/// Node i is joined to the next, and the last to the first, by edges of length 1 and 2 in turn.
Eigen::SparseMatrix<double> uneven_ring(int n) {
  std::vector<Eigen::Triplet<double>> edges;
  for (int i = 0; i < n; ++i) {
    edges.emplace_back(i, (i + 1) % n, 1 + i % 2);
    edges.emplace_back((i + 1) % n, i, 1 + i % 2);
  }
  Eigen::SparseMatrix<double> ring(n, n);
  ring.setFromTriplets(edges.begin(), edges.end());
  return ring;
}

}  // namespace

TEST_CASE("pairwise distances are symmetric with a zero diagonal, far from the origin too",
          "[distances]") {
  const MatrixXd points = Generator(1).matrix(37, 40).array() + 1e6;
  const MatrixXd distances = pairwise_distances(points);
  CHECK(distances == distances.transpose());
  for (int i = 0; i < 37; ++i) {
    CHECK(distances.col(i).isApprox((points.rowwise() - points.row(i)).rowwise().norm(), 1e-12));
  }
  CHECK(pairwise_distances(points, kantor::Metric::cosine).diagonal().isZero(0));
  STATIC_REQUIRE(std::is_same_v<decltype(pairwise_distances(Eigen::MatrixXf())), Eigen::MatrixXf>);
}

TEST_CASE("shortest paths agree with Floyd and Warshall", "[distances]") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Generator generator(seed);
    const int n = generator.integer(1, 60);
    const bool undirected = seed % 2 == 0;
    const MatrixXd lengths = generator.matrix(n, n);
    MatrixXd graph = (generator.matrix(n, n).array() < 2.0 / n).select(lengths, inf);
    if (undirected) graph = graph.cwiseMin(graph.transpose()).eval();
    const auto capped = [](const MatrixXd& paths) { return paths.cwiseMin(1000).eval(); };
    const MatrixXd expected = capped(floyd_warshall(graph));

    const MatrixXd paths = shortest_paths(graph, {.unreachable = 1000});
    CHECK((paths - expected).cwiseAbs().maxCoeff() <= 1e-13);
    CHECK(shortest_paths(allowed_pairs(graph), {.unreachable = 1000, .threads = 1}) == paths);
    if (undirected) CHECK(paths == paths.transpose());
    const Eigen::MatrixXi adjacency = (graph.array() < inf).cast<int>();
    const MatrixXd hops = capped(floyd_warshall(graph.array().isFinite().select(1, graph)));
    CHECK(shortest_paths(adjacency, {.unreachable = 1000}) == hops);
    CHECK(shortest_paths(graph, {.hops = true, .unreachable = 1000}) == hops);
  }
}

TEST_CASE("parts that no path joins are twice the longest path apart", "[distances]") {
  const Eigen::Matrix<double, 5, 1> points{0, 1, 3, 100, 100};
  const MatrixXd expected{
      {0, 1, 3, 6, 6}, {1, 0, 2, 6, 6}, {3, 2, 0, 6, 6}, {6, 6, 6, 0, 0}, {6, 6, 6, 0, 0}};
  CHECK(shortest_paths(neighbour_graph(points, 1)) == expected);
  CHECK(shortest_paths(MatrixXd::Zero(2, 2)) == MatrixXd{{0, 1}, {1, 0}});
  CHECK(shortest_paths(MatrixXd::Zero(2, 2), {.unreachable = inf})(0, 1) == inf);
  CHECK(shortest_paths(MatrixXd()).size() == 0);
}

TEST_CASE("ties between neighbours go to the lower index, by tree or by rows", "[distances]") {
  const Lowered by_tree(kantor::detail::pairs_per_search, GENERATE(0, 1000));
  const auto metric = GENERATE(Metric::euclidean, Metric::manhattan, Metric::cosine);
  const int dimension = GENERATE(1, 3, 20);
  const int neighbours = GENERATE(1, 7, 100);
  CAPTURE(metric, dimension, neighbours);
  // On so coarse a lattice, many distances tie and many points coincide.
  constexpr int n = 400;
  const MatrixXd points = 0.1 * (1 + 6 * Generator(3).matrix(n, dimension).array()).floor();
  const MatrixXd distances = kantor::PointCloud(points, points, metric).to_dense();
  MatrixXd expected = MatrixXd::Constant(n, n, -1);
  for (int i = 0; i < n; ++i) {
    std::vector<std::pair<double, int>> others;
    for (int k = 0; k < n; ++k) {
      if (k != i) others.emplace_back(distances(i, k), k);
    }
    std::ranges::sort(others);
    others.resize(static_cast<std::size_t>(neighbours));
    for (const auto& [length, k] : others) expected(i, k) = expected(k, i) = length;
  }

  for (const auto& graph : {neighbour_graph(points, neighbours, metric),
                            kantor::neighbour_graph_of_distances(distances, neighbours)}) {
    MatrixXd found = MatrixXd::Constant(n, n, -1);
    for (int k = 0; k < n; ++k) {
      for (Eigen::SparseMatrix<double>::InnerIterator edge(graph, k); edge; ++edge)
        found(edge.row(), k) = edge.value();
    }
    CHECK((found.array() != expected.array()).count() == 0);
  }
}

TEST_CASE("a point that is infinitely far from the others still has neighbours", "[distances]") {
  const auto graph = kantor::neighbour_graph_of_distances(MatrixXd::Constant(99, 99, inf), 1);
  CHECK(graph.nonZeros() == 2 * 98);
  CHECK(graph.col(0).nonZeros() == 98);
}

TEST_CASE("a neighbour graph joins points if either is near the other", "[distances]") {
  const MatrixXd points = Generator(2).matrix(30, 3);
  const MatrixXd distances = pairwise_distances(points);
  for (const int neighbours : {1, 4, 29, 1000}) {
    const MatrixXd graph = neighbour_graph(points, neighbours);
    CHECK(MatrixXd(kantor::neighbour_graph_of_distances(distances, neighbours))
              .isApprox(graph, 1e-14));
    const auto near = [&](int i, int k) {
      return (distances.col(i).array() < distances(k, i)).count() <= neighbours;
    };
    for (int i = 0; i < 30; ++i) {
      for (int k = 0; k < 30; ++k) {
        REQUIRE_THAT(graph(i, k), WithinRel(near(i, k) || near(k, i) ? distances(i, k) : 0, 1e-14));
      }
    }
  }
}

TEST_CASE("the builders name what they refuse", "[distances]") {
  const auto paths_of = [](const MatrixXd& graph, const kantor::PathOptions& options = {}) {
    (void)shortest_paths(graph, options);
  };
  CHECK_REFUSED("2 x 3", paths_of(MatrixXd::Ones(2, 3)));
  CHECK_REFUSED("graph(0, 1) is -1", paths_of(MatrixXd{{0, -1}, {1, 0}}));
  CHECK_REFUSED("graph(1, 0) is nan", paths_of(MatrixXd{{0, 1}, {std::nan(""), 0}}));
  CHECK_REFUSED("unreachable", paths_of(MatrixXd::Ones(2, 2), {.unreachable = -1}));
  CHECK_REFUSED("neighbours is 0", neighbour_graph(MatrixXd::Ones(3, 2), 0));
}

TEST_CASE("a stored zero is an edge, even where every entry is stored", "[distances]") {
  CHECK(shortest_paths(allowed_pairs(MatrixXd{{0, 0}, {5, 0}})) == MatrixXd{{0, 0}, {5, 0}});
}

TEST_CASE("paths from some sources are those rows of all the paths", "[distances]") {
  using Eigen::indexing::all;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Generator generator(seed);
    const int n = generator.integer(1, 60);
    const bool undirected = seed % 2 == 0;
    const MatrixXd graph = sparse_graph(generator, n, undirected);
    const std::vector<int> sources = some_nodes(generator, n);
    const MatrixXd expected = floyd_warshall(graph).cwiseMin(1000);

    const MatrixXd paths = shortest_paths(graph, sources, {.unreachable = 1000});

    REQUIRE((std::cmp_equal(paths.rows(), sources.size()) && paths.cols() == n));
    CHECK((paths - expected(sources, all)).cwiseAbs().maxCoeff() <= 1e-13);
    const Eigen::SparseMatrix<double, Eigen::RowMajor> sparse = allowed_pairs(graph);
    CHECK(shortest_paths(sparse, sources, {.unreachable = 1000}) == paths);
    const kantor::PathOptions hops{.hops = true, .unreachable = 1000};
    CHECK(shortest_paths(graph, sources, hops) == shortest_paths(graph, hops)(sources, all));
    if (undirected) {
      const MatrixXd block = paths(all, sources);
      CHECK(block == block.transpose());
      CHECK(block == shortest_paths(graph, {.unreachable = 1000})(sources, sources));
    }
  }
}

TEST_CASE("shuffling the nodes shuffles the shortest paths bit for bit", "[distances]") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Generator generator(seed);
    constexpr int n = 50;
    const MatrixXd graph = sparse_graph(generator, n, seed % 2 == 0);
    Eigen::VectorXi order = Eigen::VectorXi::LinSpaced(n, 0, n - 1);
    for (int i = 1; i < n; ++i) std::swap(order[i], order[generator.integer(0, i)]);
    const MatrixXd shuffled = graph(order, order);
    const std::vector<int> sources = some_nodes(generator, n);

    CHECK(shortest_paths(shuffled) == shortest_paths(graph)(order, order));
    CHECK(shortest_paths(shuffled, sources) ==
          shortest_paths(graph, order(sources))(Eigen::indexing::all, order));
  }
}

TEST_CASE("braces hold sources if they hold integers, and options otherwise", "[distances]") {
  const MatrixXd graph{{0, 2, 0}, {2, 0, 3}, {0, 3, 0}};
  const MatrixXd lengths{{0, 2, 5}, {2, 0, 3}, {5, 3, 0}};
  const MatrixXd hops{{0, 1, 2}, {1, 0, 1}, {2, 1, 0}};

  CHECK(shortest_paths(graph, {}) == lengths);
  CHECK(shortest_paths(graph, {.threads = 1}) == lengths);
  CHECK(shortest_paths(graph, {.hops = true}) == hops);
  CHECK(shortest_paths(graph, {true}) == hops);
  CHECK(shortest_paths(graph, {true, 9, 1}) == hops);
  CHECK(shortest_paths(graph, {0}) == lengths.row(0));
  CHECK(shortest_paths(graph, {1, graph.rows() - 1}) == lengths.bottomRows(2));
  CHECK(shortest_paths(graph, {0, 1}, {.hops = true}) == hops.topRows(2));
  CHECK(shortest_paths(graph, std::vector<std::size_t>{2}) == lengths.row(2));
  CHECK(shortest_paths(graph, Eigen::VectorXi::LinSpaced(3, 0, 2)) == lengths);
  const MatrixXd none = shortest_paths(graph, std::vector<int>{});
  CHECK((none.rows() == 0 && none.cols() == 3));
}

TEST_CASE("what no source reaches is at twice the longest path from a source", "[distances]") {
  const MatrixXd one_way{{0, 10, 0}, {0, 0, 3}, {0, 0, 0}};
  CHECK(shortest_paths(one_way, {1}) == MatrixXd{{6, 0, 3}});
  CHECK(shortest_paths(one_way, {2}) == MatrixXd{{1, 1, 0}});
}

TEST_CASE("a few sources need no matrix over all the nodes", "[distances][threads]") {
  constexpr int n = 100000;
  const Eigen::SparseMatrix<double> ring = uneven_ring(n);

  const MatrixXd paths = shortest_paths(ring, {0, 10, n - 2}, {.threads = 3});

  CHECK(paths.col(n / 2) == Eigen::Vector3d(75000, 74985, 74997));
  CHECK(paths == shortest_paths(ring, {0, 10, n - 2}, {.threads = 1}));
}

TEST_CASE("paths from sources can be stopped, even within one search", "[distances][control]") {
  const MatrixXd graph = Generator(1).matrix(12, 12);
  const auto refuse = [](const kantor::Progress& /*progress*/) { return false; };
  CHECK(shortest_paths(graph, {3, 4}, {.on_progress = refuse}).cols() == 0);
  CHECK(shortest_paths(graph, {3, 4}, {.time_limit = 0}).cols() == 0);
  for (std::int64_t last = 1;; ++last) {
    const StopAtCheckpoint stop(last);
    const MatrixXd lengths = shortest_paths(graph, {3, 4});
    REQUIRE(lengths.cols() == (stop.checkpoints() < last ? 12 : 0));
    if (lengths.cols() > 0) break;
  }

  const Eigen::SparseMatrix<double> ring = uneven_ring(30000);
  const auto checkpoints = [&](const std::vector<int>& sources, bool hops) {
    const StopAtCheckpoint never;
    (void)shortest_paths(ring, sources, {.hops = hops, .threads = 1});
    return never.checkpoints();
  };
  for (const bool hops : {false, true})
    CHECK(checkpoints({0, 1}, hops) > checkpoints({0}, hops) + 1);
}

TEST_CASE("a source that is no node is refused", "[invalid]") {
  const auto attempt = [](const MatrixXd& graph, const std::vector<std::int64_t>& sources) {
    (void)shortest_paths(graph, sources);
  };
  const MatrixXd graph = MatrixXd::Ones(3, 3);
  CHECK_REFUSED("sources[1] is 3, but graph has 3 nodes", attempt(graph, {0, 3}));
  CHECK_REFUSED("sources[0] is -1", attempt(graph, {-1}));
  CHECK_REFUSED("sources[0] is 4294967296", attempt(graph, {4294967296}));
  CHECK_REFUSED("2 x 3", attempt(MatrixXd::Ones(2, 3), {0}));
  CHECK_REFUSED("graph(0, 1) is -1", attempt(MatrixXd{{0, -1}, {1, 0}}, {0}));
}

}  // namespace testing
