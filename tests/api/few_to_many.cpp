// The exact method for few points and many, driven mostly with small problems.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "kantor/detail/simplex/few/tuning.hpp"
#include "kantor/solve.hpp"
#include "support/checks.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"
#include "support/stops.hpp"

namespace testing {
namespace {

namespace tuning = kantor::detail::few::tuning;
using kantor::NetworkSimplex;

/// While this lives, every problem counts as lopsided, has samples, and has short lists of options.
class AsIfLopsided {
  Lowered<int> few_{tuning::fewest_of_few, 1};
  Lowered<int> many_{tuning::fewest_of_many, 1};
  Lowered<int> ratio_{tuning::many_for_each_few, 1};
  Lowered<int> pairs_{tuning::few_pairs_for_each_many, 100};
  Lowered<int> balanced_pairs_{tuning::few_pairs_for_each_many_if_balanced, 100};
  Lowered<int> sample_{tuning::smallest_sample, 1};
  Lowered<int> options_{tuning::spare_options, 2};
  Lowered<std::int64_t> stored_{kantor::detail::most_stored_entries, 0};
  Lowered<std::int64_t> stored_by_points_{kantor::detail::stored_entries_per_coordinate, 0};
};

Answer by_plain_simplex(const Instance& instance) {
  const Lowered never(tuning::fewest_of_many, std::numeric_limits<int>::max());
  return solve(instance);
}

std::pair<int, int> draw_lopsided_shape(Generator& generator) {
  const int few = generator.integer(1, 12);
  const int many = generator.integer(12, 400);
  return generator.chance(0.5) ? std::pair{few, many} : std::pair{many, few};
}

void check_awkward_costs(RuleKind kind, int seed) {
  Generator generator(seed * rule_kinds + static_cast<int>(kind));
  const auto [rows, cols] = draw_lopsided_shape(generator);
  const Instance instance = generator.awkward(rows, cols, kind);
  const Form form = generator.one_of(all_forms);
  CAPTURE(seed, kind, form, rows, cols);
  const Answer plain = by_plain_simplex(instance);

  const AsIfLopsided lopsided;
  check_exact_answer(instance, solve(instance, {}, form), plain);
}

void check_rough_clouds(RuleKind kind, int seed) {
  Generator generator(seed * rule_kinds + static_cast<int>(kind));
  const auto [rows, cols] = draw_lopsided_shape(generator);
  const RoughClouds problem =
      draw_rough_clouds(generator, rows, cols, generator.integer(1, 4), kind);
  CAPTURE(seed, kind, problem.metric, rows, cols);
  const Answer plain = by_plain_simplex(problem.instance);

  const AsIfLopsided lopsided;
  kantor::Solver solver;
  check_exact_answer(problem.instance, resume_as(solver, problem.cloud(), problem.instance), plain);
}

enum class Costs { generic, integers, manhattan, duplicates, forbidden };

/// Eight points and 3000, either way round.
Instance draw_lopsided(Generator& generator, RuleKind kind, Costs costs) {
  constexpr int few = 8;
  constexpr int many = 3000;
  Instance instance = generator.plain(few, many, kind);
  const auto on_grid = [&](int count) -> MatrixXd {
    return (5 * generator.matrix(count, 2)).array().floor() / 5;
  };
  if (costs == Costs::integers) instance.cost = (4 * instance.cost).array().floor();
  if (costs == Costs::manhattan)
    instance.cost =
        pairwise(generator.matrix(few, 2), generator.matrix(many, 2), Metric::manhattan);
  if (costs == Costs::duplicates)
    instance.cost = pairwise(on_grid(few), on_grid(many), Metric::squared_euclidean);
  if (costs == Costs::manhattan || costs == Costs::duplicates) instance.cost.array() -= 0.3;
  if (costs == Costs::forbidden) {
    for (double& cost : instance.cost.bottomRows(few - 1).reshaped())
      cost = generator.chance(0.3) ? inf : cost;
  }
  if (auto* rule = std::get_if<kantor::Unbalanced>(&instance.rule); kind == RuleKind::tv)
    rule->tau_target = std::max(rule->tau_target, -instance.cost.minCoeff());  // or it is unbounded
  return generator.chance(0.5) ? instance : transposed(instance);
}

/// The simplex makes a pivot for each of the many that it moves, and the method far fewer steps.
bool took_few_steps(const Answer& answer) { return answer.iterations < 1000; }

}  // namespace

TEST_CASE("few points and many get the simplex's optimum on awkward costs", "[exact][few][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  for (const int seed : fuzz_seeds(0, 60)) check_awkward_costs(kind, seed);
}

TEST_CASE("few points and many get the simplex's optimum on rough clouds", "[exact][few][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  for (const int seed : fuzz_seeds(0, 40)) check_rough_clouds(kind, seed);
}

TEST_CASE("the potentials of few points and many hold where the prices differ widely in size",
          "[exact][few]") {
  for (const int seed : {9087, 9268}) check_awkward_costs(RuleKind::l2, seed);
  for (const int seed : {9213, 9367}) check_rough_clouds(RuleKind::l2, seed);
}

TEST_CASE("few points and many are solved in few steps, with ties too", "[exact][few]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const Costs costs = GENERATE(Costs::generic, Costs::integers, Costs::manhattan, Costs::duplicates,
                               Costs::forbidden);
  Generator generator(static_cast<int>(costs) * rule_kinds + static_cast<int>(kind));
  const Instance instance = draw_lopsided(generator, kind, costs);
  const Form form = generator.one_of(all_forms);
  CAPTURE(kind, costs, form);
  const Answer answer = solve(instance, {}, form);

  CHECK(answer.status == Status::converged);
  CHECK(faults(instance, {}, answer) == no_faults);
  CHECK(took_few_steps(answer));
}

TEST_CASE("under TV the few or the many create mass where that pays", "[exact][few]") {
  const auto [tau_source, tau_target] =
      GENERATE(table<double, double>({{0.01, 0.5}, {0.5, 0.01}, {0, inf}, {inf, 0.02}}));
  CAPTURE(tau_source, tau_target);
  Generator generator(1);
  const Instance instance{generator.matrix(8, 3000), generator.weights(8), generator.weights(3000),
                          kantor::Unbalanced{tau_source, tau_target, kantor::Divergence::tv}};
  for (const double scale : {0.5, 2.0}) {
    Instance scaled = instance;
    scaled.a *= scale;
    const Answer answer = solve(scaled);

    CHECK(faults(scaled, {}, answer) == no_faults);
    CHECK(took_few_steps(answer));
  }
}

TEST_CASE("few points and many whose optimum costs nothing are solved in few steps",
          "[exact][few]") {
  const RuleKind kind = GENERATE(RuleKind::balanced, RuleKind::partial, RuleKind::kl, RuleKind::l2);
  CAPTURE(kind);
  Generator generator(7);
  Instance instance = generator.plain(30, 3000, kind);
  instance.cost = (2 * generator.matrix(30, 3000)).array().floor();
  instance.a = generator.weights(30);
  instance.b = generator.weights(3000);
  const Answer answer = solve(instance);

  CHECK(faults(instance, {}, answer) == no_faults);
  CHECK(answer.cost == 0);
  CHECK(took_few_steps(answer));
}

TEST_CASE("few rows of floats are read as the doubles that they equal", "[exact][few]") {
  Generator generator(2);
  const RowMajorMatrix<float> floats = generator.matrix(8, 3000).cast<float>();
  const Instance instance{floats.cast<double>(), generator.weights(8), generator.weights(3000)};

  CHECK_THAT(solve_as(floats, instance).objective, WithinRel(solve(instance).objective, 1e-12));
}

TEST_CASE("few points and many give the same bits on any number of threads", "[exact][few]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  CAPTURE(kind);
  const Instance instance = Generator(3).plain(6, 13000, kind);

  CHECK(identical(solve(instance, NetworkSimplex{.threads = 1}),
                  solve(instance, NetworkSimplex{.threads = 3})));
}

TEST_CASE("few points and many keep to the limit on iterations, and can be resumed",
          "[exact][few][control]") {
  const AsIfLopsided lopsided;
  const Instance instance = Generator(4).plain(6, 200, GENERATE(from_range(all_rules)));
  kantor::Solver solver(NetworkSimplex{.max_iterations = 4});
  Answer answer = resume_as(solver, instance.cost, instance);
  CHECK(answer.status == Status::iteration_limit);
  for (int call = 0; call < 500 && answer.status != Status::converged; ++call) {
    REQUIRE(answer.iterations <= 4);
    answer = resume_as(solver, instance.cost, instance);
  }

  CHECK(faults(instance, {}, answer) == no_faults);
}

TEST_CASE("few points and many can be stopped at any checkpoint, and their solver recovers",
          "[exact][few][control]") {
  const AsIfLopsided lopsided;
  const Instance instance = Generator(5).plain(5, 150, GENERATE(from_range(all_rules)));
  const Answer cold = solve(instance);
  for (std::int64_t last = 1;; ++last) {
    CAPTURE(last);
    kantor::Solver solver;
    {
      const StopAtCheckpoint stop(last, true);
      const Answer answer = resume_as(solver, instance.cost, instance);
      REQUIRE(well_formed(answer));
      if (answer.status == Status::converged) break;
      REQUIRE(answer.status == Status::stopped);
    }
    REQUIRE(identical(resume_as(solver, instance.cost, instance), cold));
  }
}

TEST_CASE("few points and many are finished by a solver whose every call is cut short",
          "[exact][few][control]") {
  const AsIfLopsided lopsided;
  const Instance instance = Generator(6).plain(5, 150, RuleKind::partial);
  int reports = 0;
  kantor::Solver solver(NetworkSimplex{.on_progress = [&](const kantor::Progress& progress) {
    return ++reports == 1 || progress.iterations == 0;
  }});
  int calls = 0;
  Answer answer;
  do {
    reports = 0;
    answer = resume_as(solver, instance.cost, instance);
  } while (answer.status == Status::stopped && ++calls < 100);

  CHECK(calls > 1);
  CHECK(faults(instance, {}, answer) == no_faults);
}

}  // namespace testing
