// The exact methods that only large inputs reach, driven with small ones; and stops within them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/solve.hpp"
#include "support/checks.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"
#include "support/stops.hpp"

namespace testing {
namespace {

using kantor::NetworkSimplex;

RoughClouds draw_small_clouds(Generator& generator, RuleKind kind) {
  const bool lopsided = generator.chance(0.25);
  int rows = lopsided ? generator.integer(1, 12) : generator.integer(8, 120);
  int cols = lopsided ? generator.integer(100, 600) : generator.integer(8, 120);
  if (generator.chance(0.5)) std::swap(rows, cols);
  return draw_rough_clouds(generator, rows, generator.chance(0.2) ? rows : cols,
                           generator.integer(1, 4), kind);
}

/// The dual value of an answer's potentials, from the definitions.
double dual_value_of(const Instance& instance, const Answer& answer) {
  const auto* partial = std::get_if<kantor::Partial>(&instance.rule);
  const auto* soft = std::get_if<kantor::Unbalanced>(&instance.rule);
  const auto of_side = [&](const Eigen::ArrayXd& f, const Eigen::ArrayXd& w, double tau) {
    if (soft == nullptr || soft->divergence == kantor::Divergence::tv) return (f * w).sum();
    if (soft->divergence == kantor::Divergence::kl) return tau * (w * (1 - (-f / tau).exp())).sum();
    const Eigen::ArrayXd marginal = (w - f / tau).max(0.0);
    return (tau * (marginal - w).square() / 2 + f * marginal).sum();
  };
  return of_side(answer.f, instance.a, soft != nullptr ? soft->tau_source : 0) +
         of_side(answer.g, instance.b, soft != nullptr ? soft->tau_target : 0) +
         (partial != nullptr ? partial->mass * answer.mass_potential : 0);
}

/// For costs and weights of order 1.
void check_stopped_answer(const Instance& instance, const Answer& answer, double optimum) {
  REQUIRE(answer.status == Status::stopped);
  REQUIRE((well_formed(answer) && answer.f.allFinite() && answer.g.allFinite()));
  CHECK(answer.marginal_error < 3 + 1e-9);
  CHECK(std::abs(answer.objective) < 100);
  CHECK_THAT(answer.mass, WithinAbs(answer.plan.sum(), 1e-12));
  CHECK_THAT(answer.cost, WithinAbs(answer.plan.cwiseProduct(instance.cost).sum(), 1e-12));
  if (answer.duality_gap == inf) return;
  const Eigen::MatrixXd reduced =
      (instance.cost.colwise() - answer.f).rowwise() - answer.g.transpose();
  const double dual = dual_value_of(instance, answer);
  CHECK(reduced.minCoeff() - answer.mass_potential > -1e-12);
  CHECK(dual < optimum + 1e-12);
  CHECK_THAT(answer.duality_gap, WithinAbs(std::abs(answer.objective - dual), 1e-10));
  CHECK(answer.duality_gap < 100);
}

RoughClouds draw_mild_clouds(int size, int dimension, RuleKind kind) {
  Generator generator(size);
  RoughClouds problem{.points = draw_clouds(generator, Layout::blob, size, size + 3, dimension),
                      .metric = Metric::squared_euclidean,
                      .offset = kind == RuleKind::elastic ? -0.1 : 0,
                      .instance = {}};
  problem.instance = instance_on(generator, problem.cloud().to_dense(), kind);
  if (auto* rule = std::get_if<kantor::Unbalanced>(&problem.instance.rule); kind == RuleKind::kl)
    rule->tau_source = rule->tau_target = 5;  // stiff enough for a search for marginals
  return problem;
}

/// Calls `test(cost)` with the problem as a cloud or as a matrix. Each call of `cost()` gives a new
/// one, whose trees are yet to be built.
template <class Test>
void with_form(const RoughClouds& problem, bool as_cloud, const Test& test) {
  if (as_cloud) return test([&] { return problem.cloud(); });
  test([&] { return problem.instance.cost; });
}

}  // namespace

TEST_CASE("the methods for large costs give the answer of the small ones", "[exact][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  for (const int seed : fuzz_seeds(0, 60)) {
    Generator generator(seed * rule_kinds + static_cast<int>(kind));
    const RoughClouds problem = draw_small_clouds(generator, kind);
    const Instance& instance = problem.instance;
    const Form form = generator.one_of(all_forms);
    CAPTURE(seed, kind, form, problem.metric, instance.a.size(), instance.b.size());
    const Answer usual = solve(instance);
    CHECK(faults(instance, {}, usual) == no_faults);

    const AsIfLarge large;
    kantor::Solver solver;
    check_exact_answer(instance, resume_as(solver, problem.cloud(), instance), usual);
    check_exact_answer(instance, solve(instance, {}, form), usual);
  }
}

TEST_CASE("the methods for large costs cope with forbidden pairs and extreme rules",
          "[exact][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const AsIfLarge large;
  for (const int seed : fuzz_seeds(0, 60)) {
    Generator generator(seed);
    const int rows = generator.integer(1, 60);
    const Instance instance = generator.awkward(rows, generator.integer(1, 60), kind);
    const Form form = generator.one_of(all_forms);
    CAPTURE(seed, kind, form);
    CHECK(faults(instance, {}, solve(instance, {}, form)) == no_faults);
  }
}

TEST_CASE("a warm start from any other problem reaches the optimum", "[exact][fuzz]") {
  for (const int seed : fuzz_seeds(0, 60)) {
    Generator generator(seed);
    const int rows = generator.integer(8, 80);
    const int cols = generator.integer(8, 80);
    kantor::Solver solver;
    for (int step = 0; step < 4; ++step) {
      const RuleKind kind = generator.one_of(all_rules);
      const RoughClouds problem =
          draw_rough_clouds(generator, rows, cols, generator.integer(1, 3), kind);
      const Instance& instance = problem.instance;
      CAPTURE(seed, step, kind);
      const Answer usual = solve(instance);

      const AsIfLarge large;
      if (generator.chance(0.3)) solver.start_from(usual.f, usual.g, usual.mass_potential);
      if (generator.chance(0.4)) {
        const StopAtCheckpoint stop(generator.integer(1, 150), true);
        CHECK(well_formed(resume_as(solver, problem.cloud(), instance)));
      } else {
        check_exact_answer(instance, resume_as(solver, problem.cloud(), instance), usual);
      }
    }
  }
}

TEST_CASE("the multiscale start and its entropic warm starts leave few pivots on a large cloud",
          "[exact]") {
  const auto [kind, pivots_per_point] = GENERATE(table<RuleKind, double>(
      {{RuleKind::balanced, 2.5}, {RuleKind::partial, 2.5}, {RuleKind::kl, 4}}));
  CAPTURE(kind);
  constexpr int size = 600;
  const RoughClouds problem = draw_mild_clouds(size, 2, kind);
  const Lowered never_stored(kantor::detail::most_stored_entries, 0);
  const Lowered searched(kantor::detail::pairs_per_search, 0);
  const Lowered no_cells(kantor::detail::tuning::fewest_flat_pairs, 2 * size * size);
  const auto pivots = [&] {
    kantor::Solver solver;
    const Answer answer = resume_as(solver, problem.cloud(), problem.instance);
    CHECK(answer.status == Status::converged);
    return static_cast<double>(answer.iterations);
  };
  const double usual = pivots();

  CHECK(usual < pivots_per_point * 2 * size);
  if (kind != RuleKind::balanced) return;
  {
    const Lowered no_multiscale(kantor::detail::tuning::fewest_points_for_multiscale, 2 * size);
    CHECK(pivots() > 1.5 * usual);
  }
  const Lowered no_warm_start(kantor::detail::tuning::most_pairs_without_warm_start,
                              2 * size * size);
  CHECK(pivots() > 1.5 * usual);
}

TEST_CASE("a light outlier does not spoil the plan of the other points", "[exact]") {
  const double far = GENERATE(1e3, 1e6, 1e9);
  const bool pair = GENERATE(false, true);
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(far, pair, seed);
    Generator generator(seed);
    Clouds points{generator.matrix(30, 2), generator.matrix(30, 2)};
    Instance instance{{}, generator.weights(30), generator.weights(30)};
    const int outlier = generator.integer(0, 29);
    points.y.row(outlier).array() += far;
    if (pair) points.x.row(outlier).array() += far;
    instance.cost = pairwise(points.x, points.y, Metric::squared_euclidean);
    instance.b[outlier] = 1e-12;
    instance.a[outlier] = 3e-13;
    instance.a /= instance.a.sum();
    instance.b /= instance.b.sum();

    for (const Form form : {Form::row_major, Form::column_major})
      CHECK(faults(instance, {}, solve(instance, {}, form)) == no_faults);
  }
}

TEST_CASE("a weight that is lost in rounding still moves where that pays", "[exact]") {
  const AsIfLarge large;
  Generator generator(1264);  // only a target of weight 9e-45 has a negative cost
  const int rows = generator.integer(1, 60);
  const Instance instance = generator.awkward(rows, generator.integer(1, 60), RuleKind::elastic);
  const Answer answer = solve(instance, {}, Form::row_major);

  CHECK(faults(instance, {}, answer) == no_faults);
  CHECK(answer.objective < 0);
}

TEST_CASE("points on a line are matched without a pivot", "[exact]") {
  const AsIfLarge large;
  const RoughClouds problem = draw_mild_clouds(GENERATE(1, 2, 300), 1, RuleKind::balanced);
  kantor::Solver solver;
  const Answer answer = resume_as(solver, problem.cloud(), problem.instance);

  CHECK(faults(problem.instance, {}, answer) == no_faults);
  CHECK(answer.iterations == 0);
}

TEST_CASE("an exact solve that is stopped at any checkpoint is sane, and its solver recovers",
          "[exact][control]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const bool as_cloud = GENERATE(false, true);
  const int dimension = GENERATE(1, 2);
  if (dimension == 1 && !(as_cloud && kind == RuleKind::balanced)) return;  // nothing new
  const RoughClouds problem = draw_mild_clouds(24, dimension, kind);
  const Instance& instance = problem.instance;
  const double optimum = solve(instance).objective;
  const AsIfLarge large;
  const Lowered often(kantor::detail::steps_between_checkpoints, 50);

  with_form(problem, as_cloud, [&](const auto& new_cost) {
    // Every checkpoint at first, where each is in a new phase, and then ever fewer of the pivots'.
    for (std::int64_t last = 1;; last += 1 + last / 128) {
      CAPTURE(kind, as_cloud, dimension, last);
      const auto cost = new_cost();
      kantor::Solver solver;
      {
        const StopAtCheckpoint stop(last, true);
        const Answer answer = resume_as(solver, cost, instance);
        if (stop.checkpoints() < last) return;
        check_stopped_answer(instance, answer, optimum);
        if (as_cloud) CHECK(answer.duality_gap < inf);
      }
      REQUIRE(faults(instance, {}, resume_as(solver, cost, instance)) == no_faults);
    }
  });
}

TEST_CASE("a stopped exact solve with time for a pass gives a lower bound", "[exact][control]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const std::int64_t pivots = GENERATE(0, 10, 40);
  CAPTURE(kind, pivots);
  const Instance instance = Generator(1).plain(60, 70, kind);
  const WithoutTables lowered;
  // The same code ends a solve that runs out of pivots, and then no clock can cut it short.
  Answer answer = solve(instance, NetworkSimplex{.max_iterations = pivots});

  REQUIRE(std::exchange(answer.status, Status::stopped) == Status::iteration_limit);
  CHECK(answer.duality_gap < inf);
  check_stopped_answer(instance, answer, solve(instance).objective);
}

TEST_CASE("solves that are each stopped early add up to a whole one", "[exact][control]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const bool as_cloud = GENERATE(false, true);
  CAPTURE(kind, as_cloud);
  const RoughClouds problem = draw_mild_clouds(150, 2, kind);
  const AsIfLarge large;
  const Lowered often(kantor::detail::steps_between_checkpoints, 500);

  with_form(problem, as_cloud, [&](const auto& new_cost) {
    const auto cost = new_cost();
    // A thread that waits for another passes as many checkpoints as the wait has room for.
    kantor::Solver solver(NetworkSimplex{.threads = 1});
    const auto checkpoints_of_a_solve = [&] {
      const StopAtCheckpoint never;
      resume_as(solver, cost, problem.instance);
      return never.checkpoints();
    };
    constexpr int slices = 4;
    const std::int64_t allowed = checkpoints_of_a_solve() / slices;
    solver.reset();
    Answer answer;
    int calls = 0;
    for (; calls < 4 * slices && answer.status != Status::converged; ++calls) {
      const StopAtCheckpoint stop(allowed, true);
      answer = resume_as(solver, cost, problem.instance);
    }
    CHECK(calls > 1);
    CHECK(faults(problem.instance, {}, answer) == no_faults);
  });
}

TEST_CASE("an exact solve heeds its time limit, and refuses a bad one", "[exact][control]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const Form form = GENERATE(from_range(all_forms));
  CAPTURE(kind, form);
  const Instance instance = Generator(1).plain(30, 20, kind);
  const Answer unlimited = solve(instance, {}, form);

  check_stopped_answer(instance, solve(instance, NetworkSimplex{.time_limit = 0}, form),
                       unlimited.objective);
  CHECK(identical(solve(instance, NetworkSimplex{.time_limit = inf}, form), unlimited));
  CHECK_REFUSED("NetworkSimplex::time_limit is -1",
                solve(instance, NetworkSimplex{.time_limit = -1}, form));
}

TEST_CASE("a cost function has checkpoints between its calls, and none within",
          "[exact][control]") {
  constexpr int cols = 20000;
  const Instance instance{
      {}, Eigen::VectorXd::Constant(2, cols / 2.0), Eigen::VectorXd::Ones(cols)};
  const StopAtCheckpoint never;
  std::int64_t seen = 0;
  int calls_since = 0;
  int most_calls = 0;
  bool watched = false;
  const auto cost = [&](int i, int j) {
    calls_since = std::exchange(seen, never.checkpoints()) == never.checkpoints() ? calls_since : 0;
    most_calls = std::max(most_calls, ++calls_since);
    watched = watched || kantor::detail::WatchScope::innermost() != nullptr;
    return 1.0 * ((i + j) % 2);
  };

  CHECK(solve_as(cost, instance, NetworkSimplex{.threads = 1}).objective == 0);
  CHECK(most_calls <= 1024);
  CHECK(!watched);
}

}  // namespace testing
