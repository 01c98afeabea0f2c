// Exact transport between points in one dimension, against the oracle and the dense simplex.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kantor/grid.hpp"
#include "support/fuzz.hpp"
#include "support/measures.hpp"
#include "support/rough_clouds.hpp"

namespace testing {
namespace {

using kantor::Divergence;

/// A solve that may make no pivot converges only if the method for lines does.
const kantor::NetworkSimplex no_pivots{.max_iterations = 0};

void check_line(const Instance& instance, const Answer& answer) {
  CHECK(faults(instance, {}, answer) == no_faults);
  const Answer dense = solve(instance);
  // The proven errors, and what the last bits of the weights are worth.
  const auto error = [&](const Answer& of) {
    return of.duality_gap + 1e-9 * of.plan.cwiseProduct(instance.cost.cwiseAbs()).sum() +
           1e-9 * std::abs(of.objective - of.cost) +
           1e-15 * (instance.a.dot(of.f.cwiseAbs()) + instance.b.dot(of.g.cwiseAbs()) +
                    of.mass * std::abs(of.mass_potential));
  };
  CHECK_THAT(answer.objective, WithinAbs(dense.objective, error(answer) + error(dense)));
}

AnyRule draw_line_rule(Generator& generator, const Instance& instance, RuleKind kind) {
  if (kind == RuleKind::balanced) return kantor::Balanced{};
  if (kind == RuleKind::elastic) return kantor::Elastic{};
  if (kind == RuleKind::partial) {
    const double share = generator.one_of(std::array{0.25, 0.5, 1.0, generator.uniform()});
    return kantor::Partial{share * std::min(instance.a.sum(), instance.b.sum())};
  }
  const auto tau = [&] { return std::ldexp(1, generator.integer(-8, 8)); };
  const double first = tau();
  const double second = generator.one_of(std::array{first, tau(), 0.0, inf});
  const Divergence smooth = kind == RuleKind::kl ? Divergence::kl : Divergence::l2;
  const Divergence divergence = kind == RuleKind::tv ? Divergence::tv : smooth;
  return generator.chance(0.5) ? kantor::Unbalanced{first, second, divergence}
                               : kantor::Unbalanced{second, first, divergence};
}

/// Moderate numbers, with as many ties, duplicates and empty points as chance gives.
RoughClouds draw_tied_line(Generator& generator, RuleKind kind) {
  const int sites = generator.one_of(std::array{1, 4, 16, 64, 1 << 30});
  const double empty = generator.one_of(std::array{0.0, 0.0, 0.5});
  const int sizes = generator.one_of(std::array{1, 3, 1 << 30});
  const auto draw = [&](MatrixXd& points, VectorXd& weights, double shift) {
    points.resize(generator.integer(1, 48), 1);
    weights.resize(points.rows());
    for (double& x : points.reshaped()) x = shift + 4.0 * generator.integer(1, sites) / sites;
    for (double& w : weights)
      w = generator.chance(empty) ? 0 : 1.0 * generator.integer(1, sizes) / sizes;
    weights[0] = 1;
  };
  RoughClouds problem{
      .points = {}, .metric = generator.one_of(all_metrics), .offset = 0, .instance = {}};
  Instance& instance = problem.instance;
  draw(problem.points.x, instance.a, 0);
  draw(problem.points.y, instance.b, generator.one_of(std::array{0.0, 0.0, 0.125, -2.03125, 5.0}));
  if (kind == RuleKind::balanced || generator.chance(0.3))
    instance.b *= instance.a.sum() / instance.b.sum();
  instance.rule = draw_line_rule(generator, instance, kind);
  if (generator.chance(0.3)) problem.offset = 0.25;
  if (kind == RuleKind::elastic) problem.offset = -std::ldexp(1, generator.integer(-8, 5));
  instance.cost = problem.cloud().to_dense();
  return problem;
}

/// Samples that overlap in part, too many for a matrix.
struct LongLine {
  MatrixXd x, y;
  VectorXd a, b;

  LongLine(Generator generator, int size)
      : x(generator.matrix(size, 1)),
        y(generator.matrix(size + size / 3, 1).array().square() + 0.1),
        a(generator.weights(x.rows())),
        b(generator.weights(y.rows())) {}
};

std::array<AnyRule, 8> line_rules() {
  using kantor::Unbalanced;
  return {kantor::Balanced{},
          kantor::Partial{0.9},
          kantor::Elastic{},
          Unbalanced{0.02, 0.05, Divergence::tv},
          Unbalanced{0.01, 0.01},
          Unbalanced{inf, 10},
          Unbalanced{1, 1, Divergence::l2},
          Unbalanced{1e3, inf, Divergence::l2}};
}

constexpr double line_offset = -0.01;

}  // namespace

TEST_CASE("a line with ties, duplicates and empty points is solved without a pivot",
          "[exact][line][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  const std::vector<int> seeds = fuzz_seeds(0, 200);
  std::size_t pivoted = 0;
  for (const int seed : seeds) {
    CAPTURE(kind, seed);
    Generator generator(seed * rule_kinds + static_cast<int>(kind));
    const RoughClouds problem = draw_tied_line(generator, kind);
    const Answer answer = solve_as(problem.cloud(), problem.instance);

    check_line(problem.instance, answer);
    pivoted += answer.iterations > 0 ? 1 : 0;
  }
  // Under L2 a tie between points of no mass can mislead the shots, once in thousands of cases.
  CHECK(pivoted <= (kind == RuleKind::l2 ? 1 + seeds.size() / 1000 : 0));
}

TEST_CASE("a line at extreme scales gives the answer of its matrix", "[exact][line][fuzz]") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  for (const int seed : fuzz_seeds(0, 100)) {
    CAPTURE(kind, seed);
    Generator generator(seed * rule_kinds + static_cast<int>(kind));
    const int rows = generator.integer(1, 80);
    const RoughClouds problem =
        draw_rough_clouds(generator, rows, generator.integer(1, 80), 1, kind);

    check_line(problem.instance, solve_as(problem.cloud(), problem.instance));
  }
}

TEST_CASE("histograms with long tails on a line are solved without a pivot", "[exact][line]") {
  const Metric metric = GENERATE(Metric::squared_euclidean, Metric::manhattan);
  constexpr int bins = 150;
  const auto bell = [](double mean, double deviation) -> VectorXd {
    const Eigen::ArrayXd z = (Eigen::ArrayXd::LinSpaced(bins, 0, 1) - mean) / deviation;
    return (-z.square() / 2).exp() / (-z.square() / 2).exp().sum();
  };
  const kantor::Grid grid({bins}, 1.0 / bins, metric, line_offset);
  for (const AnyRule& rule : line_rules()) {
    CAPTURE(metric, rule.index());
    const Instance instance{grid.to_dense(), bell(0.4, 0.05), bell(0.55, 0.07), rule};

    check_line(instance, solve_as(grid, instance, no_pivots));
  }
}

TEST_CASE("a line on which both sides create mass is left to the simplex", "[exact][line]") {
  const LongLine line(Generator(1), 30);
  const kantor::PointCloud cloud(line.x, line.y, Metric::euclidean, -0.15);
  const Instance instance{cloud.to_dense(), line.a, line.b,
                          kantor::Unbalanced{0.1, 0.1, Divergence::tv}};

  check_line(instance, solve_as(cloud, instance));
}

TEST_CASE("equal weights on a line are moved whole, even among ties", "[exact][line]") {
  const VectorXd x = VectorXd::LinSpaced(40, 0, 39);
  const VectorXd y = x.array() + GENERATE(0.0, 0.5, 7.0);
  const VectorXd ones = VectorXd::Ones(40);
  for (int mass = 1; mass <= 40; ++mass) {
    const auto result =
        kantor::solve(kantor::PointCloud(x, y), ones, ones, kantor::Partial{1.0 * mass});

    CHECK(result.plan.nonZeros() == mass);
    CHECK((result.plan.coeffs() == 1).all());
  }
}

TEST_CASE("a used solver gives a long line the answer of a new one, without a pivot",
          "[exact][line]") {
  const Metric metric = GENERATE(Metric::squared_euclidean, Metric::euclidean);
  kantor::Solver solver(no_pivots);
  int seed = 0;
  for (const AnyRule& rule : line_rules()) {
    CAPTURE(metric, seed);
    const LongLine line(Generator(++seed), 3000);
    const kantor::PointCloud cloud(line.x, line.y, metric, line_offset);
    const auto fresh = kantor::solve(cloud, line.a, line.b, rule, no_pivots);
    const auto& reused = solver.solve(cloud, line.a, line.b, rule);

    CHECK(fresh.status == Status::converged);
    CHECK(fresh.marginal_error < 1e-12);
    CHECK((reused.objective == fresh.objective && reused.f == fresh.f && reused.g == fresh.g));
  }
}

TEST_CASE("a solve on a line can be stopped anywhere, and its solver recovers",
          "[exact][line][control]") {
  const LongLine line(Generator(1), 300);
  const kantor::PointCloud cloud(line.x, line.y, Metric::squared_euclidean, line_offset);
  const Lowered often(kantor::detail::steps_between_checkpoints, 50);
  for (const AnyRule& rule : line_rules()) {
    const double optimum = kantor::solve(cloud, line.a, line.b, rule).objective;
    kantor::Solver solver;
    stop_everywhere([&] { return kantor::Summary(solver.solve(cloud, line.a, line.b, rule)); },
                    [&](const kantor::Summary& stopped) {
                      CHECK(solver.solve(cloud, line.a, line.b, rule).objective == optimum);
                      return stopped.status;
                    });
    const kantor::NetworkSimplex refusing{
        .on_progress = [](const kantor::Progress&) { return false; }};
    CHECK(kantor::solve(cloud, line.a, line.b, rule, refusing).status == Status::stopped);
  }
}

}  // namespace testing
