// The reusable solver: where it starts changes its time, and never its answer.

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using kantor::NetworkSimplex;
using kantor::Sinkhorn;
using kantor::Solver;

template <class Options>
Options tight() {
  const bool exact = std::is_same_v<Options, NetworkSimplex>;
  return std::get<Options>(method_of(exact ? BackEnd::simplex : BackEnd::sinkhorn));
}

template <class Options>
Answer resume(Solver<Options>& solver, const Instance& instance) {
  return resume_as(solver, instance.cost, instance);
}

void check_cold_optimum(const Instance& instance, const AnyBackend& method, const Answer& answer) {
  CHECK(faults(instance, method, answer) == no_faults);
  CHECK(distance(answer.plan, solve(instance, method).plan) < same_plan);
}

}  // namespace

TEMPLATE_TEST_CASE("a resumed solve finds the cold optimum after any change", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(12, 130);
  CAPTURE(kind, rows);
  Generator generator(rows);
  const int cols = rows + 5;
  Instance instance = generator.plain(rows, cols, kind);
  Solver solver(tight<TestType>());
  const auto check_after = [&](const char* change) {
    CAPTURE(change);
    check_cold_optimum(instance, solver.method(), resume(solver, instance));
  };

  check_after("nothing");
  instance.cost += 0.01 * generator.matrix(rows, cols);
  check_after("nudged costs");
  instance.cost = generator.plain(rows, cols, kind).cost;
  check_after("new costs");
  instance.a = generator.weights(rows);
  check_after("new weights");
  instance.a[0] += std::exchange(instance.a[1], 0);
  instance.b[0] += std::exchange(instance.b[1], 0);
  check_after("emptied points");
  for (double& cost : instance.cost.reshaped()) cost = generator.chance(0.2) ? inf : cost;
  check_after("forbidden pairs");
  instance = generator.plain(cols, rows, kind);
  check_after("new shape");
}

TEMPLATE_TEST_CASE("a solver goes from any rule to any other", "[solver]", NetworkSimplex,
                   Sinkhorn) {
  const RuleKind first = GENERATE(from_range(all_rules));
  const RuleKind second = GENERATE(from_range(all_rules));
  CAPTURE(first, second);
  Solver solver(tight<TestType>());
  resume(solver, Generator(1).plain(14, 11, first));
  const Instance instance = Generator(1).plain(14, 11, second);

  check_cold_optimum(instance, solver.method(), resume(solver, instance));
}

TEMPLATE_TEST_CASE("a solver survives a long run of unrelated awkward problems", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const int size = GENERATE(3, 8, 20);
  Solver<TestType> solver;
  for (int seed = 0; seed < 600; ++seed) {
    Generator generator(seed);
    const auto kind = static_cast<RuleKind>(generator.integer(0, rule_kinds - 1));
    CAPTURE(size, seed, kind);
    const Instance instance = generator.awkward(size, size + 1, kind);
    if constexpr (std::is_same_v<TestType, Sinkhorn>)
      solver.method().epsilon = used_spread(instance) * (seed % 2 == 0 ? 0.1 : 0.003);

    CHECK(faults(instance, solver.method(), resume(solver, instance)) == no_faults);
  }
}

TEMPLATE_TEST_CASE("a solver accepts another type of cost at each call", "[solver]", NetworkSimplex,
                   Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  CAPTURE(kind);
  // Square, so that the state that one storage order leaves has the shape of the other's.
  const Instance instance = Generator(2).plain(13, 13, kind);
  Solver solver(tight<TestType>());
  const auto check_with = [&](const auto& cost) {
    check_cold_optimum(instance, solver.method(), resume_as(solver, cost, instance));
  };

  check_with(instance.cost);
  check_with([&](int i, int j) { return instance.cost(i, j); });
  check_with(allowed_pairs(instance.cost));
}

TEMPLATE_TEST_CASE("resuming after a small change takes fewer iterations", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(40, 150);
  CAPTURE(kind, rows);
  Generator generator(3);
  Instance instance = generator.plain(rows, rows + 10, kind);
  Solver<TestType> solver;
  if constexpr (std::is_same_v<TestType, Sinkhorn>) solver.method().epsilon = 0.002;
  resume(solver, instance);

  CHECK(resume(solver, instance).iterations <= (std::is_same_v<TestType, Sinkhorn> ? 1 : 0));
  instance.cost += 1e-4 * generator.matrix(rows, rows + 10);
  CHECK(resume(solver, instance).iterations < solve(instance, solver.method()).iterations);
}

TEMPLATE_TEST_CASE("starting from optimal potentials takes fewer iterations", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  CAPTURE(kind);
  const Instance instance = Generator(4).plain(70, 90, kind);
  Solver solver(tight<TestType>());
  const Answer cold = solve(instance, solver.method());

  solver.start_from(cold.f, cold.g, cold.mass_potential);
  const Answer warm = resume(solver, instance);

  check_cold_optimum(instance, solver.method(), warm);
  CHECK(warm.iterations < cold.iterations);
}

TEST_CASE("exact potentials give the simplex its whole tree", "[solver]") {
  const int rows = GENERATE(30, 200);
  const Instance instance = Generator(4).plain(rows, rows + 20, RuleKind::balanced);
  const Answer cold = solve(instance);
  Solver solver;

  solver.start_from(cold.f, cold.g);

  CHECK(resume(solver, instance).iterations <= rows / 10);
}

TEST_CASE("an unrelated cost takes a simplex no more pivots than a fresh one", "[solver]") {
  const int rows = GENERATE(64, 200);
  Solver solver;
  resume(solver, Generator(1).plain(rows, rows, RuleKind::balanced));
  const Instance instance = Generator(2).plain(rows, rows, RuleKind::balanced);

  CHECK(resume(solver, instance).iterations == solve(instance).iterations);
}

TEST_CASE("a simplex that is resumed after every few pivots finishes", "[solver]") {
  const int rows = GENERATE(50, 200);
  const Instance instance = Generator(6).plain(rows, rows, RuleKind::balanced);
  const WithoutTables lowered;
  Solver solver(NetworkSimplex{.max_iterations = rows / 2});
  int calls = 1;
  while (resume(solver, instance).status != Status::converged && calls < 100) ++calls;

  CHECK(calls > 2);
  CHECK(faults(instance, solver.method(), resume(solver, instance)) == no_faults);
}

#ifdef __SSE2__
TEST_CASE("a process that flushes denormal numbers gets the same optimum", "[solver]") {
  const Instance instance = Generator(7).plain(200, 200, RuleKind::balanced);
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | 0x8040U);
  const Answer answer = solve(instance);
  _mm_setcsr(mode);

  CHECK(faults(instance, {}, answer) == no_faults);
}
#endif

TEMPLATE_TEST_CASE("starting from terrible potentials still finds the optimum", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const double size = GENERATE(1.0, 1e3, 1e12, 1e100, 1e289, 1e308);
  const bool scattered = GENERATE(false, true);
  const double sign = GENERATE(-1.0, 1.0);
  CAPTURE(kind, size, scattered, sign);
  Generator generator(5);
  const Instance instance = generator.plain(17, 22, kind);
  const auto potentials = [&](int count) -> Eigen::VectorXd {
    if (scattered) return size * (2 * generator.matrix(count, 1).array() - 1);
    return Eigen::VectorXd::Constant(count, sign * size);
  };
  const Eigen::VectorXd f = potentials(17);
  const Eigen::VectorXd g = -potentials(22);
  Solver solver(tight<TestType>());

  solver.start_from(f, g, sign * size);

  check_cold_optimum(instance, solver.method(), resume(solver, instance));
}

TEMPLATE_TEST_CASE("after a reset a solver is as good as new", "[solver]", NetworkSimplex,
                   Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(15, 130);
  CAPTURE(kind, rows);
  Generator generator(6);
  Solver solver(tight<TestType>());
  const Answer other = resume(solver, generator.plain(rows, rows + 3, kind));
  const Instance instance = generator.plain(rows, rows + 3, kind);

  solver.start_from(other.f, other.g);
  solver.reset();

  CHECK(identical(resume(solver, instance), solve(instance, solver.method())));
}

TEMPLATE_TEST_CASE("a solver is usable after a solve that did not finish", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  CAPTURE(kind);
  Generator generator(7);
  Solver solver(tight<TestType>());
  resume(solver, generator.plain(30, 36, kind));
  Instance broken = generator.plain(30, 36, kind);

  SECTION("invalid input") {
    broken.cost(29, 35) = -inf;
    CHECK_THROWS_AS(resume(solver, broken), kantor::InvalidInput);
  }
  SECTION("an exception from the callback") {
    solver.method().on_progress = [](const kantor::Progress& progress) {
      return progress.iterations < 2 ? true : throw std::runtime_error("callback");
    };
    CHECK_THROWS_WITH(resume(solver, broken), "callback");
  }
  SECTION("a stop") {
    solver.method().on_progress = [](const kantor::Progress&) { return false; };
    CHECK(resume(solver, broken).status == Status::stopped);
  }
  SECTION("the iteration limit") {
    const WithoutTables lowered;
    solver.method().max_iterations = GENERATE(0, 3);
    CHECK(resume(solver, broken).status == Status::iteration_limit);
  }
  SECTION("no feasible plan") {
    broken.rule = kantor::Partial{0.9};
    broken.cost.topRows(15).setConstant(inf);
    CHECK(resume(solver, broken).status == Status::infeasible);
  }
  solver.method() = tight<TestType>();
  const Instance instance = generator.plain(30, 36, kind);
  check_cold_optimum(instance, solver.method(), resume(solver, instance));
}

TEST_CASE("a solver whose callback threw solves its next problem", "[control]") {
  const int call = GENERATE(1, 2);
  CAPTURE(call);
  const auto check = [](const auto& method, int size, int last_call) {
    Generator generator(last_call);
    const Instance instance = generator.plain(size, size + 3, RuleKind::balanced);
    Solver solver(method);
    resume_as(solver, generator.matrix(size, size + 3), instance);
    solver.method().on_progress = [calls = 0, last_call](const kantor::Progress&) mutable {
      return ++calls < last_call ? true : throw std::range_error("");
    };
    CHECK_THROWS_AS(resume(solver, instance), std::range_error);
    solver.method() = method;
    CHECK(faults(instance, method, resume(solver, instance)) == no_faults);
  };
  check(NetworkSimplex{}, 300, call);
  check(Sinkhorn{.epsilon = 0.01}, 40, 3 * call);
}

TEST_CASE("a solver for any back end switches between solves, and can be reset", "[solver]") {
  const Instance instance = Generator(1).plain(30, 36, GENERATE(from_range(all_rules)));
  Solver<AnyBackend> solver;
  for (const BackEnd back_end : {BackEnd::simplex, BackEnd::sinkhorn, BackEnd::simplex}) {
    CAPTURE(back_end);
    solver.method() = method_of(back_end);
    const Answer cold = solve(instance, solver.method());

    check_cold_optimum(instance, solver.method(), resume(solver, instance));
    CHECK(resume(solver, instance).iterations < cold.iterations);
    solver.reset();
    CHECK(identical(resume(solver, instance), cold));
  }
}

TEST_CASE("start_from refuses bad potentials, and forgets them", "[invalid]") {
  const Instance instance = Generator(8).plain(2, 3, RuleKind::balanced);
  const Eigen::Vector2d f(0, 0);
  const Eigen::Vector3d g(0, 0, 0);
  Solver solver;

  CHECK_REFUSED("f[1] is inf", solver.start_from(Eigen::Vector2d(0, inf), g));
  CHECK_REFUSED("g[2] is -inf", solver.start_from(f, Eigen::Vector3d(0, 0, -inf)));
  CHECK_REFUSED("mass_potential is inf", solver.start_from(f, g, inf));
  solver.start_from(g, f);
  CHECK_REFUSED("f has 3 entries and g has 2, but the problem is 2 x 3", resume(solver, instance));
  CHECK(identical(resume(solver, instance), solve(instance)));
}

#ifdef KANTOR_COUNTS_ALLOCATIONS
TEMPLATE_TEST_CASE("a warmed-up loop over changing costs does not allocate", "[solver]",
                   NetworkSimplex, Sinkhorn) {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(30, 140, 200);
  const double change = GENERATE(0.01, 1.0);
  CAPTURE(kind, rows, change);
  Generator generator(9);
  Instance instance = generator.plain(rows, rows + 7, kind);
  Solver<TestType> solver(TestType{.threads = 1});
  if constexpr (std::is_same_v<TestType, Sinkhorn>) solver.method().epsilon = 0.02;
  const auto allocations_of_a_step = [&] {
    instance.cost += change * (generator.plain(rows, rows + 7, kind).cost - instance.cost);
    const std::int64_t before = allocations();
    const Status status = solver.solve(instance.cost, instance.a, instance.b, instance.rule).status;
    const std::int64_t made = allocations() - before;
    REQUIRE(status == Status::converged);
    return made;
  };

  REQUIRE(allocations_of_a_step() > 0);
  for (int step = 0; step < 3; ++step) allocations_of_a_step();
  std::int64_t made = 0;
  for (int step = 0; step < 10; ++step) made += allocations_of_a_step();
  CHECK(made == 0);
}
#endif

}  // namespace testing
