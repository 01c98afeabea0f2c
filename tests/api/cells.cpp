// The coarse-to-fine start. The simplex would mend a poor one, so these tests also count its
// pivots.

#include <cmath>
#include <cstdint>

#include "kantor/detail/cost/hierarchy.hpp"
#include "kantor/detail/cost/intrinsic_dimension.hpp"
#include "kantor/grid.hpp"
#include "kantor/solve.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"
#include "support/stops.hpp"

namespace testing {
namespace {

void check_optimal_start(const Instance& instance, const Answer& answer) {
  CHECK(faults(instance, {}, answer) == no_faults);
  const double optimum = solve(instance).objective;
  CHECK_THAT(answer.objective, WithinAbs(optimum, 1e-10 * (1 + std::abs(optimum))));
  // The simplex reads the costs anew, and their last bits may break a tie.
  CHECK(answer.iterations <= 2);
}

Instance with_equal_weights(Instance instance) {
  instance.a.setConstant(instance.a.mean());
  instance.b.setConstant(instance.b.mean());
  return instance;
}

}  // namespace

TEST_CASE("cells leave the simplex nothing to do", "[exact][large][fuzz]") {
  const RuleKind kind =
      GENERATE(RuleKind::balanced, RuleKind::partial, RuleKind::elastic, RuleKind::tv);
  for (const int seed : fuzz_seeds(0, 25)) {
    Generator generator(seed);
    const Layout layout = generator.one_of(all_layouts);
    const Metric metric = generator.one_of(all_metrics);
    const int rows = generator.integer(10, 150);
    const int cols = generator.chance(0.3) ? rows : generator.integer(10, 150);
    const Clouds points = draw_clouds(generator, layout, rows, cols, generator.integer(2, 3));
    const kantor::PointCloud cloud(points.x, points.y, metric,
                                   kind == RuleKind::elastic ? -0.123 : 0);
    Instance instance = instance_on(generator, cloud.to_dense(), kind);
    if (generator.chance(0.4)) instance = with_equal_weights(instance);
    CAPTURE(kind, seed, layout, metric, rows, cols);

    const Answer answer = [&] {
      const AsIfLarge large;
      return solve_as(cloud, instance);
    }();
    check_optimal_start(instance, answer);
  }
}

TEST_CASE("cells are right at their usual sizes, with the same bits on any number of threads",
          "[exact][large]") {
  const Metric metric = GENERATE(Metric::squared_euclidean, Metric::euclidean, Metric::manhattan);
  const RuleKind kind = GENERATE(RuleKind::balanced, RuleKind::partial);
  CAPTURE(metric, kind);
  Generator generator(1);
  const Clouds points = draw_clouds(generator, Layout::blob, 1100, 1200, 2);
  const kantor::PointCloud cloud(points.x, points.y, metric);
  const Instance instance = instance_on(generator, cloud.to_dense(), kind);
  const Answer answer = solve_as(cloud, instance, kantor::NetworkSimplex{.threads = 1});

  CHECK(faults(instance, {}, answer) == no_faults);
  CHECK(answer.iterations == 0);
  CHECK(identical(solve_as(cloud, instance, kantor::NetworkSimplex{.threads = 3}), answer));
}

TEST_CASE("mass that two images share stays in place under a distance", "[exact][large][fuzz]") {
  const Metric metric = GENERATE(Metric::euclidean, Metric::manhattan);
  for (const int seed : fuzz_seeds(0, 12)) {
    CAPTURE(metric, seed);
    Generator generator(seed);
    const kantor::Grid<> grid({generator.integer(4, 12), generator.integer(4, 12)}, 0.1, metric);
    // Few grey levels, so that many pixels are black or equal in both.
    Instance instance{grid.to_dense(),
                      (4 * generator.matrix(static_cast<int>(grid.rows()), 1)).array().floor(),
                      {}};
    instance.a[0] = 5;
    instance.b = instance.a.reverse();

    const Answer answer = [&] {
      const AsIfLarge large;
      return solve_as(grid, instance);
    }();
    CHECK(faults(instance, {}, answer) == no_faults);
    CHECK_THAT(answer.objective, WithinRel(solve(instance).objective, 1e-10));
    CHECK((answer.plan.diagonal() - instance.a.cwiseMin(instance.b)).cwiseAbs().maxCoeff() < 1e-12);
    CHECK(answer.iterations == 0);
  }
}

TEST_CASE("cells that were stopped begin again when the problem has changed", "[exact][control]") {
  Generator generator(1);
  const Clouds first = draw_clouds(generator, Layout::blob, 90, 80, 3);
  const Clouds second = draw_clouds(generator, Layout::far_clusters, 90, 80, 2);
  const kantor::PointCloud stopped(first.x, first.y);
  const kantor::PointCloud cloud(second.x, second.y, Metric::euclidean);
  const Instance before = instance_on(generator, stopped.to_dense(), RuleKind::partial);
  const Instance instance = instance_on(generator, cloud.to_dense(), RuleKind::balanced);

  const Answer answer = [&] {
    const AsIfLarge large;
    kantor::Solver solver;
    {
      const StopAtCheckpoint stop(GENERATE(10, 30, 60), true);
      REQUIRE(resume_as(solver, stopped, before).status == Status::stopped);
    }
    return resume_as(solver, cloud, instance);
  }();
  check_optimal_start(instance, answer);
}

TEST_CASE("KL and L2 take few active-set steps however unevenly the mass is spread",
          "[exact][large]") {
  enum Input { translated, far_pair, mostly_empty };
  const Input input = GENERATE(translated, far_pair, mostly_empty);
  CAPTURE(input);
  constexpr int size = 1100;
  Generator generator(1);
  Clouds points{generator.matrix(size, 2), generator.matrix(size, 2)};
  Instance instance{{},
                    VectorXd::Constant(size, 1.0 / size),
                    VectorXd::Constant(size, 1.0 / size),
                    kantor::Unbalanced{30, 30}};
  if (input == translated) {
    points.y.rowwise() += Eigen::RowVector2d(3, 4);
    instance.rule = kantor::Unbalanced{0.1, 0.1};
  } else if (input == far_pair) {
    points.x.row(0).setConstant(1e9);
    points.y.row(0).setConstant(1e9);
  } else {
    instance.a.tail(size - size / 10).setZero();
    instance.b.tail(size - size / 10).setZero();
    instance.rule = kantor::Unbalanced{size, size, kantor::Divergence::l2};
  }
  const kantor::PointCloud cloud(points.x, points.y);
  instance.cost = cloud.to_dense();
  const Answer answer = solve_as(cloud, instance);

  CHECK(faults(instance, {}, answer) == no_faults);
  CHECK(answer.iterations < 3 * size);
}

TEST_CASE("each level of a hierarchy has the mass and the centre of the points", "[large]") {
  const Layout layout = GENERATE(from_range(all_layouts));
  CAPTURE(layout);
  Generator generator(1);
  constexpr int size = 300;
  const MatrixXd x = draw_clouds(generator, layout, size, 1, 3).x;
  const VectorXd weights = generator.weights(size);
  kantor::detail::Array<int> points;
  for (int i = 0; i < size; ++i) points.push_back(i);
  kantor::detail::Hierarchy hierarchy;
  hierarchy.build(
      points, 3, [&](int i, int d) { return x(i, d); }, [&](int i) { return weights[i]; });

  REQUIRE(hierarchy.level(0).size() == 1);
  REQUIRE(hierarchy.finest().size() == size);
  CHECK(hierarchy.levels() < 20);
  double error = 0;
  for (int k = 0; k < size; ++k) {
    error += std::abs(hierarchy.finest().centres.row(k)[2] - x(hierarchy.point(k), 2)) +
             std::abs(hierarchy.finest().weights[k] - weights[hierarchy.point(k)]);
  }
  CHECK(error == 0);
  for (int level = 0; level + 1 < hierarchy.levels(); ++level) {
    const auto& [centres, masses, first_child] = hierarchy.level(level);
    const auto& finer = hierarchy.level(level + 1);
    for (int k = 0; k < masses.size(); ++k) {
      double mass = masses[k];
      double moment = masses[k] * centres.row(k)[1];
      for (int child = first_child[k]; child < first_child[k + 1]; ++child) {
        mass -= finer.weights[child];
        moment -= finer.weights[child] * finer.centres.row(child)[1];
      }
      error += std::abs(mass) + std::abs(moment);
    }
  }
  CHECK(error < 1e-11 * weights.sum());
}

TEST_CASE("the intrinsic dimension is that of the flat which the points fill", "[large]") {
  const int dimension = GENERATE(1, 2, 3, 6);
  Generator generator(dimension);
  const MatrixXd x = generator.matrix(5000, dimension) * generator.matrix(dimension, 12);
  const double found =
      kantor::detail::intrinsic_dimension(5000, 12, [&](int i, int d) { return x(i, d); });
  CHECK_THAT(found, WithinRel(1.0 * dimension, 0.3));
}

}  // namespace testing
