// The matching of sparse graphs that starts a Gromov descent.

#include "kantor/detail/gromov/percolation/matcher.hpp"

#include <Eigen/SparseCore>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "kantor/detail/eigen/sparse_rows.hpp"
#include "support/catch.hpp"

namespace testing::percolation {
namespace {

using kantor::detail::Array;
using kantor::detail::CostRows;
using kantor::detail::Random;
using kantor::detail::SparseRows;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Entries = std::vector<Eigen::Triplet<double>>;

Sparse matrix_of(int size, const Entries& entries, bool directed = false) {
  Entries all = entries;
  if (!directed) {
    for (const auto& entry : entries) all.emplace_back(entry.col(), entry.row(), entry.value());
  }
  Sparse matrix(size, size);
  matrix.setFromTriplets(all.begin(), all.end(), [](double first, double) { return first; });
  return matrix;
}

Entries random_edges(int size, int count, Random& random, bool weighted = false) {
  Entries entries;
  for (int k = 0; k < count; ++k) {
    const int i = random.below(size), j = random.below(size);
    entries.emplace_back(i, j, weighted ? random.unit() - 0.5 : 1);
  }
  return entries;
}

Array<int> shuffled(int size, Random& random) {
  Array<int> order;
  order.resize(size);
  std::iota(order.begin(), order.end(), 0);
  for (int k = size - 1; k > 0; --k) std::swap(order[k], order[random.below(k + 1)]);
  return order;
}

Entries copy_of(const Entries& entries, const Array<int>& image, double loss, Random& random) {
  Entries copy;
  for (const auto& entry : entries) {
    if (random.unit() >= loss)
      copy.emplace_back(image[entry.row()], image[entry.col()], entry.value());
  }
  return copy;
}

struct Extras {
  const CostRows* features = nullptr;
  std::uint64_t seed = 0;
  /// This point has weight 0 on both sides.
  int weightless = -1;
};

/// Also checks that the matching is one to one.
Array<int> match(const Sparse& first, const Sparse& second, const Extras& extras = {}) {
  const SparseRows first_rows(first), first_columns(Sparse(first.transpose()));
  const SparseRows second_rows(second), second_columns(Sparse(second.transpose()));
  Array<double> a, b;
  a.assign(first.rows(), 1);
  b.assign(second.rows(), 1);
  if (extras.weightless >= 0) a[extras.weightless] = b[extras.weightless] = 0;
  Array<int> targets = kantor::detail::match_by_percolation({first_rows, first_columns, a},
                                                            {second_rows, second_columns, b},
                                                            extras.features, extras.seed);
  REQUIRE(targets.size() == first.rows());
  std::set<int> taken;
  int faults = 0;
  for (int i = 0; i < targets.size(); ++i) {
    const int j = targets[i];
    if (j == -1) continue;
    if (j < 0 || j >= b.size() || a[i] == 0 || b[j] == 0 || !taken.insert(j).second) ++faults;
  }
  REQUIRE(faults == 0);
  return targets;
}

int agreements(const Array<int>& first, const Array<int>& second) {
  int count = 0;
  for (int i = 0; i < first.size(); ++i) count += first[i] == second[i] ? 1 : 0;
  return count;
}

TEST_CASE("percolation recovers a shuffled graph that lost some edges", "[percolation]") {
  const bool directed = GENERATE(false, true), weighted = GENERATE(false, true);
  const std::uint64_t seed = directed == weighted ? 0 : 7;
  CAPTURE(directed, weighted);
  constexpr int size = 600;
  Random random(1);
  const Entries edges = random_edges(size, 4 * size, random, weighted);
  const Array<int> truth = shuffled(size, random);
  const Sparse first = matrix_of(size, edges, directed);
  const Sparse second = matrix_of(size, copy_of(edges, truth, 0.05, random), directed);

  const Array<int> targets = match(first, second, {.seed = seed});

  CHECK(agreements(targets, truth) >= 0.98 * size);
  CHECK(agreements(targets, match(first, second, {.seed = seed})) == size);
}

TEST_CASE("percolation keeps every edge between copies of a symmetric graph", "[percolation]") {
  enum class Shape { grid, tree, star, ring, triangles };
  const Shape shape =
      GENERATE(Shape::grid, Shape::tree, Shape::star, Shape::ring, Shape::triangles);
  CAPTURE(shape);
  constexpr int side = 18, size = side * side;
  Entries edges;
  for (int i = 0; i < size; ++i) {
    if (shape == Shape::grid && i % side > 0) edges.emplace_back(i, i - 1, 1);
    if (shape == Shape::grid && i >= side) edges.emplace_back(i, i - side, 1);
    if (shape == Shape::tree && i > 0) edges.emplace_back(i, (i - 1) / 2, 1);
    if (shape == Shape::star && i > 0) edges.emplace_back(i, 0, 1);
    if (shape == Shape::ring) edges.emplace_back(i, (i + 1) % size, 1);
    if (shape == Shape::triangles) edges.emplace_back(i, i / 3 * 3 + (i + 1) % 3, 1);
  }
  Random random(2);
  const Sparse second = matrix_of(size, copy_of(edges, shuffled(size, random), 0, random));

  const Array<int> targets = match(matrix_of(size, edges), second);

  int lost = 0;
  for (const auto& edge : edges) {
    const int i = targets[edge.row()], j = targets[edge.col()];
    if (i < 0 || j < 0 || second.coeff(i, j) == 0) ++lost;
  }
  CHECK(lost == 0);
}

TEST_CASE("percolation follows the features where the graphs say nothing", "[percolation]") {
  constexpr int size = 100;
  const double unit = GENERATE(1e-200, 1e200);
  Random random(3);
  const Array<int> truth = shuffled(size, random);
  Entries costs;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      costs.emplace_back(i, j, j == truth[i] ? 0 : unit * (1 + random.unit()));
  }
  const SparseRows features(matrix_of(size, costs, true));
  const Sparse empty(size, size);

  CHECK(agreements(match(empty, empty, {.features = &features}), truth) == size);
}

TEST_CASE("percolation matches no forbidden pair and no point of weight 0", "[percolation]") {
  constexpr int size = 200;
  Random random(4);
  const Sparse graph = matrix_of(size, random_edges(size, 3 * size, random));
  Entries costs;
  for (int i = 0; i < size; i += 2) costs.emplace_back(i, i, kantor::detail::infinity);
  for (const auto& entry : random_edges(size, 20 * size, random)) costs.push_back(entry);
  const SparseRows features(matrix_of(size, costs, true));

  const Array<int> targets = match(graph, graph, {.features = &features, .weightless = 5});

  int matched = 0, forbidden = 0;
  for (int i = 0; i < size; ++i) {
    if (targets[i] < 0) continue;
    ++(features.at(i, targets[i]) < kantor::detail::infinity ? matched : forbidden);
  }
  CHECK(forbidden == 0);
  CHECK(matched > size / 2);
}

TEST_CASE("percolation takes graphs of any size, with any finite entries", "[percolation]") {
  Random random(5);
  const auto draw = [&](int size) {
    Entries entries;
    for (const auto& entry : random_edges(size, random.below(3 * size + 1), random)) {
      entries.emplace_back(entry.row(), entry.col(), 1e300 * (random.below(3) - 1));
    }
    return size == 0 ? Sparse() : matrix_of(size, entries, true);
  };
  for (const int rows : {0, 1, 2, 30}) {
    for (const int cols : {0, 1, 7}) {
      CAPTURE(rows, cols);
      const Sparse first = draw(rows), second = draw(cols);
      match(first, second);
    }
  }
}

}  // namespace
}  // namespace testing::percolation
