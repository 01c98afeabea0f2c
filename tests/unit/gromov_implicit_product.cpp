// The implicit tensor product and gradient against the four-fold sum.

#include <algorithm>
#include <functional>
#include <vector>

#include "kantor/detail/gromov/implicit/product.hpp"
#include "kantor/detail/gromov/implicit/side.hpp"
#include "support/implicit.hpp"

namespace testing {
namespace {
namespace implicit_product {

namespace detail = kantor::detail;

/// Under Partial the gradient leaves out no term.
detail::Problem partial_problem(const VectorXd& a, const VectorXd& b) {
  detail::Problem problem;
  detail::read_weights(a, b, problem);
  problem.source.upper = problem.target.upper = 0;
  return problem;
}

/// Checks that a search by rows or by columns lists the wanted best pairs of each point.
void check_finder(Generator& generator, const detail::CostRows& cost, const MatrixXd& values) {
  constexpr int wanted = 3;
  for (const bool by_column : {false, true}) {
    const MatrixXd lines = by_column ? MatrixXd(values.transpose()) : values;
    const VectorXd prices = (4 * generator.matrix(lines.cols(), 1)).array().floor();
    const VectorXd gates = VectorXd::Constant(lines.rows(), inf);
    detail::Array<detail::Worker> workers;
    workers.resize(1);
    int visited = 0;
    cost.finder()->find(
        {.by_column = by_column, .prices = prices.data(), .wanted = wanted, .gates = gates.data()},
        workers, 1, [&](int point, const detail::Row& row, detail::Worker& /*worker*/) {
          VectorXd all = lines.row(point).transpose() - prices;
          VectorXd listed(row.size);
          for (int k = 0; k < row.size; ++k) listed[k] = row.values[k] - prices[row.columns[k]];
          std::sort(all.begin(), all.end());
          std::sort(listed.begin(), listed.end());
          REQUIRE(listed.size() >= wanted);
          CHECK((listed.head(wanted) - all.head(wanted)).norm() < 1e-10);
          ++visited;
        });
    CHECK(visited == lines.rows());
  }
}

TEST_CASE("each kind of structure gives the dense one's objective and gradient", "[gromov]") {
  const StructureKind first = GENERATE(from_range(all_structure_kinds));
  const StructureKind second = GENERATE(from_range(all_structure_kinds));
  CAPTURE(first, second);
  Generator generator(10 * static_cast<int>(first) + static_cast<int>(second));
  const int n = generator.integer(3, 20);
  const int m = generator.integer(3, 20);
  const EitherStructure x = draw_structure_of(generator, first, n);
  const EitherStructure y = draw_structure_of(generator, second, m);
  MatrixXd plan = (generator.matrix(n, m).array() < 0.2).select(generator.matrix(n, m), 0);
  plan(0, 1) = plan(1, 0) = 0.5;  // A single entry would have no structure cost.
  detail::PlanEntries entries;
  for (int k = 0; k < n * m; ++k) {
    if (plan(k / m, k % m) > 0) entries.push_back({k / m, k % m, plan(k / m, k % m)});
  }
  const GromovInstance dense = between(x.entries, y.entries);
  const MatrixXd expected = structure_gradient(dense, plan);
  const detail::Problem problem = partial_problem(generator.weights(n), generator.weights(m));

  const auto check = [&](const detail::StructureLines& first_lines,
                         const detail::StructureLines& second_lines) {
    detail::ImplicitSide c1("c1", first_lines, problem.source);
    detail::ImplicitSide c2("c2", second_lines, problem.target);
    const bool graphs = c1.sparse() && c2.sparse();
    if (!graphs) {
      c1.prepare();
      c2.prepare();
    }
    const detail::LowRankStructure* thin = c2.low_rank() != nullptr ? c2.low_rank() : c1.low_rank();
    // Two asymmetric structures have an implicit product only if both are sparse.
    if (thin == nullptr && !graphs) {
      CHECK(!(c1.symmetric() || c2.symmetric()));
      return;
    }
    const detail::ImplicitModel model{{problem}, c1.structure(), c2.structure(), thin, {}};
    detail::ImplicitProduct product(model);
    product.assign(entries);
    const auto gradient = product.gradient();
    const auto matrix_of = [&](const auto& cost) -> MatrixXd {
      return MatrixXd::NullaryExpr(n, m, [&](Eigen::Index i, Eigen::Index j) {
        return cost.at(static_cast<int>(i), static_cast<int>(j));
      });
    };
    CHECK_THAT(product.inner(entries) / 2, WithinRel(structure_cost(dense, plan), 1e-11));
    CHECK(matrix_of(product).isApprox(expected, 1e-11));
    CHECK(matrix_of(*gradient).isApprox(expected, 1e-11));
    MatrixXd rows(n, m);
    detail::write_costs(*gradient, 1, {rows.data(), rows.size()});
    CHECK(rows == matrix_of(*gradient));
    if (graphs) check_finder(generator, *gradient, expected);
  };
  x.read([&](const auto& c1) { y.read([&](const auto& c2) { check(c1, c2); }); });
}

}  // namespace implicit_product
}  // namespace
}  // namespace testing
