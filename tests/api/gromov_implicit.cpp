// Structures that are not stored, against the oracle of the dense ones that they stand for.

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "support/fuzz.hpp"
#include "support/implicit.hpp"
#include "support/large_sinkhorn.hpp"
#include "support/stops.hpp"

namespace testing {
namespace {
namespace unstored {

namespace tuning = kantor::detail::tuning;
using kantor::Distances;
using kantor::Geodesics;
using Sparse = Eigen::SparseMatrix<double>;

static_assert(kantor::GromovStructure<Geodesics> && !kantor::GromovStructure<kantor::PointCloud<>>);
static_assert(
    std::is_same_v<
        decltype(kantor::GromovResultOf<Distances<float>, Eigen::MatrixXf, kantor::Sinkhorn>::plan),
        kantor::LazyPlan<float>>);
static_assert(
    std::is_same_v<decltype(kantor::GromovResultOf<Distances<float>, Sparse>::plan), Sparse>);

struct Case {
  EitherStructure c1, c2;
  GromovInstance instance;

  Case(Generator& generator, const Instance& linear, StructureKind first, StructureKind second)
      : c1(draw_structure_of(generator, first, static_cast<int>(linear.a.size()))),
        c2(draw_structure_of(generator, second, static_cast<int>(linear.b.size()))),
        instance{linear, c1.entries, c2.entries, 0.6} {}

  void drop_features() {
    instance.cost = {};
    instance.alpha = 1;
  }
  [[nodiscard]] GromovAnswer solve(const AnyBackend& method = {}, const GromovOptions& options = {},
                                   Form form = Form::column_major) const {
    return solve_between(instance, c1, c2, method, options, form);
  }
};

TEST_CASE("each pair of kinds of structure descends to the dense problem's closed gap",
          "[gromov]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const StructureKind first = GENERATE(from_range(all_structure_kinds));
  const AsIfUnstored unstored;
  int seed = 100 * static_cast<int>(first);
  for (const StructureKind second : all_structure_kinds) {
    for (const RuleKind rule : all_rules) {
      Generator generator(++seed);
      CAPTURE(back_end, first, second, rule, seed);
      const int n = generator.integer(1, 14);
      Case drawn(generator, generator.plain(n, generator.integer(1, 14), rule), first, second);
      if (generator.chance(0.4)) drawn.drop_features();
      const AnyBackend method = method_of(back_end, 0.05);
      const GromovAnswer answer =
          drawn.solve(method, {.restarts = seed % 2}, generator.one_of(all_forms));
      CHECK(faults(drawn.instance, method, answer) == no_faults);
      CHECK(answer.structure_cost_error == 0);
      CHECK(answer.lower_bound <= answer.objective);
    }
  }
}

TEST_CASE("unstored structures meet awkward features and rules at a closed gap", "[gromov][fuzz]") {
  const int seed = GENERATE(from_range(fuzz_seeds(0, 200)));
  Generator generator(seed);
  const StructureKind first = generator.one_of(all_structure_kinds);
  const StructureKind second = generator.one_of(all_structure_kinds);
  const RuleKind rule = generator.one_of(all_rules);
  CAPTURE(seed, first, second, rule);
  const int n = generator.integer(1, 24);
  const int m = generator.integer(1, 24);
  Case drawn(generator, generator.plain(n, m, rule), first, second);
  GromovInstance& instance = drawn.instance;
  instance.alpha = generator.one_of(std::array{0.0, 0.1, 0.5, 0.9, 1.0});
  if (instance.alpha < 0.5) instance.cost = instance.cost.cwiseMax(-0.1);
  if (generator.chance(0.3)) instance.cost = (3 * instance.cost).array().ceil() / 3;
  if (generator.chance(0.5))
    instance.cost = (generator.matrix(n, m).array() < 0.3).select(inf, instance.cost);
  if (n > 1 && generator.chance(0.3)) instance.a[1] += std::exchange(instance.a[0], 0);
  if (m > 1 && generator.chance(0.3)) instance.b[1] += std::exchange(instance.b[0], 0);
  if (generator.chance(0.2)) drawn.drop_features();
  AnyBackend method = method_of(generator.one_of(all_back_ends), 0.03);
  std::optional<LargeSinkhornPaths> large;
  if (auto* sinkhorn = std::get_if<kantor::Sinkhorn>(&method)) {
    sinkhorn->entropy = generator.one_of(all_entropies);
    if (generator.chance(0.5)) large.emplace(generator);
  }
  GromovOptions options{.search = generator.chance(0.3) ? kantor::Search::quick
                                                        : kantor::Search::thorough};
  if (generator.chance(0.2))
    options.start =
        instance.a * instance.b.transpose() * generator.one_of(std::array{0.0, 1.0, 3.0});

  const AsIfUnstored unstored;
  // Against squared distances, the other side is then used as it is stored.
  const bool exact = first >= StructureKind::graph && second <= StructureKind::cosine;
  const Lowered<int> axes(tuning::most_exact_axes, exact ? 3 : 256);
  CHECK(faults(instance, method, drawn.solve(method, options, generator.one_of(all_forms))) ==
        no_faults);
}

TEST_CASE("a cloud for features joins the gradient under every metric", "[gromov]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind rule = GENERATE(from_range(all_rules));
  const AsIfUnstored unstored;
  for (const Metric metric : all_metrics) {
    for (const StructureKind kind : {StructureKind::squares, StructureKind::graph}) {
      CAPTURE(back_end, rule, metric, kind);
      Generator generator(static_cast<int>(metric));
      const kantor::PointCloud features(generator.matrix(13, 2), generator.matrix(11, 2), metric,
                                        -0.1);
      const Case drawn(generator, instance_on(generator, features.to_dense(), rule), kind, kind);
      const GromovInstance& p = drawn.instance;
      const AnyBackend method = method_of(back_end, 0.05);
      const auto result = kantor::fused_gromov_wasserstein(features, drawn.c1, drawn.c2, p.a, p.b,
                                                           p.alpha, p.rule, method);
      CHECK(faults(p, method, {{result}, dense_of(result.plan)}) == no_faults);
    }
  }
}

TEST_CASE("a small problem gets the dense structures' own answer under every loss", "[gromov]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const Loss loss = GENERATE(Loss::squared, Loss::absolute);
  Generator generator(3);
  const MatrixXd x = generator.matrix(17, 3);
  const Sparse graph = kantor::neighbour_graph(generator.matrix(15, 2), 2);
  const AnyBackend method = method_of(back_end);
  const auto same = [&](const auto& c1, const MatrixXd& dense1, const auto& c2,
                        const MatrixXd& dense2) {
    const auto found = kantor::gromov_wasserstein(c1, c2, {.loss = loss}, method);
    const GromovAnswer dense = solve(between(dense1, dense2, loss), method);
    CHECK_THAT(found.objective, WithinRel(dense.objective, 1e-12));
    CHECK(distance(dense_of(found.plan), dense.plan) < same_plan);
    CHECK(kantor::best_targets(found.plan) == kantor::best_targets(dense.plan));
  };
  const MatrixXd hops = kantor::shortest_paths(graph, {.hops = true, .unreachable = 9});
  same(Distances(x), kantor::pairwise_distances(x), Geodesics(graph),
       kantor::shortest_paths(graph));
  same(graph, graph, Geodesics(graph, kantor::GeodesicOptions{.hops = true, .unreachable = 9}),
       hops);
  const Sparse directed = graph.triangularView<Eigen::Upper>();
  same(Distances(x), kantor::pairwise_distances(x), Geodesics(directed),
       kantor::shortest_paths(directed));
}

TEST_CASE("a normalised structure is divided by its largest entry", "[gromov]") {
  const int seed = GENERATE(range(0, 12));
  Generator generator(seed);
  const MatrixXd x = generator.matrix(generator.integer(1, 60), 3).array() - 0.3;
  const Metric metric = generator.one_of(all_metrics);
  Sparse graph = kantor::neighbour_graph(x, generator.integer(1, 5));
  if (generator.chance(0.3)) graph = Sparse(graph.triangularView<Eigen::Upper>());
  // The structure cost at the identity is the mean squared difference of the entries.
  const auto mismatch = [&](const auto& structure, const MatrixXd& dense) {
    const MatrixXd scaled = dense / (dense.maxCoeff() > 0 ? dense.maxCoeff() : 1);
    const MatrixXd identity = kantor::uniform(x.rows()).asDiagonal();
    return kantor::gromov_wasserstein(structure, scaled, {.max_iterations = 0, .start = identity})
        .structure_cost;
  };
  std::optional<AsIfUnstored> unstored;
  if (seed % 2 == 0) unstored.emplace();
  CHECK(mismatch(Distances(x, metric).normalised(), kantor::pairwise_distances(x, metric)) < 1e-13);
  CHECK(mismatch(Geodesics(graph).normalised(), kantor::shortest_paths(graph)) < 1e-13);
}

TEST_CASE("an embedded structure reports the true cost, or one within its stated error",
          "[gromov]") {
  const StructureKind kind =
      GENERATE(StructureKind::euclidean, StructureKind::manhattan, StructureKind::geodesics);
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind rule = GENERATE(RuleKind::balanced, RuleKind::partial);
  const bool sampled = GENERATE(false, true);
  CAPTURE(kind, back_end, rule, sampled);
  Generator generator(5);
  Case drawn(generator, generator.plain(70, 60, rule), kind, StructureKind::euclidean);
  drawn.drop_features();
  const AsIfUnstored unstored;
  const Lowered<int> axes(tuning::most_exact_axes, 3);
  const Lowered<int> landmarks(tuning::landmarks, 20);
  const Lowered<double> work(tuning::work_of_measuring, sampled ? 0 : 4e6);
  const AnyBackend method = method_of(back_end);

  const GromovAnswer answer = drawn.solve(method);

  const double truth = structure_cost(drawn.instance, answer.plan);
  CHECK(answer.status == Status::converged);
  CHECK((answer.structure_cost_error > 0) == (sampled || back_end == BackEnd::sinkhorn));
  CHECK(answer.structure_cost_error < truth / 2);
  const double allowed = answer.structure_cost_error + 1e-12 * truth;
  CHECK_THAT(answer.structure_cost, WithinAbs(truth, allowed));
  CHECK_THAT(answer.objective,
             WithinAbs(objective_of(drawn.instance, method, answer.plan), allowed + 1e-12));
}

TEST_CASE("an unstored solve that is stopped at any checkpoint reports its plan truly",
          "[gromov][control]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const StructureKind kind =
      GENERATE(StructureKind::squares, StructureKind::geodesics, StructureKind::graph);
  Generator generator(2);
  const Case drawn(generator, generator.plain(12, 11, RuleKind::partial), kind, kind);
  const AnyBackend method = method_of(back_end, 0.05);
  const AsIfUnstored unstored;
  bool had_plan = false;
  for (std::int64_t last = 1;; last += 1 + last / 16) {
    CAPTURE(back_end, kind, last);
    GromovAnswer answer;
    {
      const StopAtCheckpoint stop(last, true);
      answer = drawn.solve(method, {.restarts = 1});
      if (answer.status == Status::converged) break;
    }
    REQUIRE(answer.status == Status::stopped);
    CHECK_THAT(answer.objective,
               WithinAbs(objective_of(drawn.instance, method, answer.plan), 1e-9));
    CHECK_THAT(answer.mass, WithinAbs(answer.plan.sum(), 1e-12));
    CHECK((answer.mass > 0 ? answer.marginal_error < 1e-9 : !had_plan));
    had_plan = answer.mass > 0;
  }
  CHECK(had_plan);
}

TEST_CASE("what must be dense and cannot fit is refused with the alternative", "[gromov]") {
  const int n = 400'000;
  const Distances points(Generator(1).matrix(n, 1));
  Sparse chain(n, n);
  chain.insert(0, 1) = 1;
  CHECK_REFUSED("only Loss::squared",
                kantor::gromov_wasserstein(points, points, {.loss = Loss::absolute}));
  CHECK_REFUSED("use NetworkSimplex",
                kantor::gromov_wasserstein(chain, chain, kantor::Sinkhorn{.epsilon = 1}));
  CHECK_REFUSED("both directions", kantor::gromov_wasserstein(points, Geodesics(chain)));
}

TEST_CASE("a mistake in an unstored structure is named", "[gromov]") {
  std::optional<AsIfUnstored> unstored;
  if (GENERATE(false, true)) unstored.emplace();
  const MatrixXd x = Generator(1).matrix(4, 2);
  Sparse graph(4, 4);
  CHECK_REFUSED(
      "c1 is 4 x 4, but source has 3",
      kantor::gromov_wasserstein(Distances(x), graph, kantor::uniform(3), kantor::uniform(4)));
  CHECK_REFUSED("at most 1e150",
                kantor::gromov_wasserstein(Distances(1e100 * x, Metric::squared_euclidean), graph));
  CHECK_REFUSED("graph is 4 x 2", Geodesics(x));
  CHECK_REFUSED("GeodesicOptions::unreachable is inf", Geodesics(graph, {.unreachable = inf}));
  CHECK_REFUSED("cost(0, 0) is nan", kantor::fused_gromov_wasserstein(
                                         MatrixXd::Constant(4, 4, std::nan("")), graph, graph));
  graph.insert(2, 1) = -inf;
  CHECK_REFUSED("c2(2, 1) is -inf", kantor::gromov_wasserstein(Distances(x), graph));
  CHECK_REFUSED("graph(2, 1) is -inf", Geodesics(graph));
}

TEST_CASE("features that gain without end are refused whether the structures are stored or not",
          "[gromov]") {
  std::optional<AsIfUnstored> unstored;
  if (GENERATE(false, true)) unstored.emplace();
  Generator generator(7);
  const Distances c(generator.matrix(9, 2), GENERATE(Metric::squared_euclidean, Metric::euclidean));
  MatrixXd cost = generator.matrix(9, 9);
  cost(7, 5) = -3;
  CHECK_REFUSED(
      "unbounded: (1 - alpha) cost(7, 5)",
      kantor::fused_gromov_wasserstein(cost, c, c, 0.5, {.search = kantor::Search::quick},
                                       kantor::Unbalanced{0.1, 0.1, kantor::Divergence::tv}));
}

TEST_CASE("structures without any spread are matched at no cost", "[gromov]") {
  const AsIfUnstored unstored;
  const Lowered<int> axes(tuning::most_exact_axes, GENERATE(0, 256));
  const auto check = [](const auto& c1, const auto& c2) {
    const auto result = kantor::gromov_wasserstein(c1, c2);
    CHECK(result.status == Status::converged);
    CHECK(result.objective < 1e-20);
    CHECK(result.marginal_error < 1e-12);
  };
  const Distances same(MatrixXd::Ones(8, 2), Metric::squared_euclidean);
  const Sparse edgeless(7, 7);
  check(same, same.normalised());
  check(Distances(MatrixXd(5, 0)), edgeless);
  check(edgeless, edgeless);
  check(Geodesics(edgeless, {.unreachable = 0}).normalised(), Distances(MatrixXd::Ones(1, 3)));
  const Distances tiny(1e-160 * MatrixXd::Identity(2, 2), Metric::squared_euclidean);
  const Lowered<int> stored(tuning::most_stored_points, 2);
  check(tiny.normalised(), MatrixXd(1 - MatrixXd::Identity(2, 2).array()));
}

TEST_CASE("a sparse start is the same as a dense one", "[gromov]") {
  std::optional<AsIfUnstored> unstored;
  if (GENERATE(false, true)) unstored.emplace();
  Generator generator(6);
  const Case drawn(generator, generator.plain(9, 7, RuleKind::balanced), StructureKind::graph,
                   StructureKind::directed_graph);
  const MatrixXd start = solve(static_cast<const Instance&>(drawn.instance)).plan;
  const Sparse listed = start.sparseView();

  CHECK(drawn.solve({}, {.max_iterations = 0, .sparse_start = listed}).plan == start);
  CHECK(drawn.solve({}, {.sparse_start = listed}).plan == drawn.solve({}, {.start = start}).plan);
  CHECK_REFUSED("both set", drawn.solve({}, {.start = start, .sparse_start = listed}));
  CHECK_REFUSED("sparse_start is 7 x 9", drawn.solve({}, {.sparse_start = Sparse(7, 9)}));
  CHECK_REFUSED("not negative", drawn.solve({}, {.sparse_start = Sparse(-listed)}));
}

TEST_CASE("a solver takes dense and unstored structures in turn", "[gromov]") {
  const AsIfUnstored unstored;
  Generator generator(4);
  const MatrixXd x = generator.matrix(20, 2);
  const Distances c1(x);
  const Distances c2(generator.matrix(16, 3), Metric::squared_euclidean);
  kantor::GromovSolver<kantor::Sinkhorn> solver({}, {.epsilon = 0.05});
  const auto first = solver.solve(c1, c2);
  CHECK(solver.solve(kantor::pairwise_distances(x), kantor::pairwise_distances(x)).status ==
        Status::converged);
  CHECK(solver.solve(c2, c1, kantor::Partial{0.5}).status == Status::converged);
  CHECK(solver.solve(c1, c2).plan.to_dense() == first.plan.to_dense());
  CHECK((first.plan.transpose() * x).isApprox(first.plan.to_dense().transpose() * x));
}

}  // namespace unstored
}  // namespace
}  // namespace testing
