// Small balanced problems, which have methods of their own, against the oracle and the simplex.

#include <array>

#include "kantor/detail/dense/method.hpp"
#include "support/checks.hpp"
#include "support/fuzz.hpp"
#include "support/thresholds.hpp"

namespace testing::dense_tables {
namespace {

Answer by_simplex(const Instance& instance) {
  const WithoutTables lowered;
  return solve(instance);
}

/// Random, geometric or heavily tied costs, with random or equal weights.
Instance ordinary(Generator& generator, int n, int m) {
  Instance instance{generator.matrix(n, m), generator.weights(n), generator.weights(m)};
  if (generator.chance(0.5))
    instance.cost =
        kantor::PointCloud(generator.matrix(n, 2), MatrixXd(generator.matrix(m, 2).array() + 1))
            .to_dense();
  if (generator.chance(0.4)) instance.cost = 0.1 * (4 * instance.cost).array().floor();
  if (generator.chance(0.4)) {
    instance.a = kantor::uniform(n);
    instance.b = kantor::uniform(m);
  }
  return instance;
}

int draw_size(Generator& generator) {
  return generator.integer(1, generator.one_of(std::array{8, 40, 140}));
}

}  // namespace

TEST_CASE("small tables have the simplex's optimum, cold and resumed", "[exact][fuzz]") {
  for (const int seed : fuzz_seeds(0, 80)) {
    CAPTURE(seed);
    Generator generator(seed);
    const int n = draw_size(generator);
    const int m = generator.chance(0.5) ? n : draw_size(generator);
    Instance instance = generator.chance(0.4) ? generator.awkward(n, m, RuleKind::balanced)
                                              : ordinary(generator, n, m);
    kantor::Solver solver;
    for (const double change : {0.0, 1e-3, 0.3}) {
      instance.cost.array() *= 1 + change * generator.matrix(n, m).array();
      check_exact_answer(instance, resume_as(solver, instance.cost, instance),
                         by_simplex(instance));
    }
  }
}

TEST_CASE("ordinary small tables never need the simplex", "[exact]") {
  using namespace kantor::detail;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Generator generator(seed);
    const int n = generator.integer(20, 140);
    const int m = generator.chance(0.5) ? n : generator.integer(20, 140);
    Instance instance = ordinary(generator, n, m);
    if (seed % 4 == 3) instance.cost.array() *= 1 + 2e-14 * generator.matrix(n, m).array();
    if (seed < 4) instance.cost = (generator.matrix(n, m).array() < 0.002 * seed).cast<double>();
    const RowMajorMatrix<double> values = instance.cost;
    const DenseRows<double> cost(values.data(), n, m, m, 1);
    Problem problem;
    read_weights(instance.a, instance.b, problem);
    RowPasses passes(cost, 1);
    Network::Memory memory;
    ExactSolution solution;

    CHECK(DenseMethod().solve(Network(passes, problem, memory), {}, nullptr, false, solution));
  }
}

TEST_CASE("a small table keeps to the limit on pivots", "[exact][control]") {
  const Instance instance = Generator(1).plain(60, 70, RuleKind::balanced);
  const Answer whole = solve(instance);
  REQUIRE(whole.iterations > 0);

  CHECK(identical(solve(instance, kantor::NetworkSimplex{.max_iterations = whole.iterations}),
                  whole));
  CHECK(solve(instance, kantor::NetworkSimplex{.max_iterations = whole.iterations - 1}).status ==
        Status::iteration_limit);
}

TEST_CASE("a solver resumes a slight change, and gives up an outdated basis", "[solver]") {
  const RuleKind kind = GENERATE(RuleKind::balanced, RuleKind::partial, RuleKind::kl);
  const bool sparse = GENERATE(false, true);
  CAPTURE(kind, sparse);
  Generator generator(5);
  Instance instance = generator.plain(400, 400, kind);
  if (sparse) instance.cost = (generator.matrix(400, 400).array() < 0.1).select(instance.cost, inf);
  const auto on = [&](kantor::Solver<>& solver) {
    return sparse ? resume_as(solver, allowed_pairs(instance.cost), instance)
                  : resume_as(solver, instance.cost, instance);
  };
  kantor::Solver solver;
  on(solver);

  for (const double change : {1e-4, 1e-4, 1.0}) {
    instance.cost += change * generator.matrix(400, 400);
    kantor::Solver fresh;
    const Answer warm = on(solver);
    const Answer cold = on(fresh);
    check_exact_answer(instance, warm, cold);
    CHECK((change < 1 ? 10 * warm.iterations < cold.iterations : identical(warm, cold)));
  }
}

}  // namespace testing::dense_tables
