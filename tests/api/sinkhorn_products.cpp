// Clouds in many dimensions, whose kernel and final check are products in `float`.

#include <cstdint>
#include <variant>

#include "kantor/detail/gibbs/cloud_kernel.hpp"
#include "support/clouds.hpp"
#include "support/fuzz.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

/// Within its scope, a few hundred points are too many for their kernel to be stored or listed.
class ProductPaths {
  using Kernel = kantor::detail::CloudKernel;

  Lowered<std::int64_t> stored_{kantor::detail::most_stored_entries, 1024};
  Lowered<std::int64_t> per_coordinate_{kantor::detail::stored_entries_per_coordinate, 0};
  Lowered<std::int64_t> listed_{Kernel::listed_entries, 0};
  Lowered<std::int64_t> listed_per_point_{Kernel::listed_per_point, 40};
  Lowered<int> step_{Kernel::sampling_step, 2};
};

struct Case {
  kantor::PointCloud<> cloud;
  Instance instance;
  double mean_cost = 0;
};

/// In one case of three the targets are noisy copies, so that one entry stands out in each row.
Case draw_case(int seed) {
  Generator generator(seed);
  const int dimension = generator.integer(17, 70);
  const int size = generator.integer(300, 330);
  const MatrixXd x = generator.matrix(size, dimension);
  MatrixXd y = generator.matrix(size, dimension);
  if (seed % 3 == 2) y = x + 0.3 * y;
  const double origin = generator.chance(0.3) ? 1e3 : 0;
  const kantor::PointCloud<> cloud(MatrixXd(x.array() + origin), MatrixXd(y.array() + origin));
  const VectorXd a = generator.weights(size);
  const VectorXd b = generator.weights(size);
  Instance instance{cloud.to_dense(), a / a.sum(), b / b.sum()};
  const double mean_cost = instance.cost.mean();
  if (seed % 4 == 1) instance.rule = kantor::Unbalanced{mean_cost};
  if (seed % 4 == 3) instance.rule = kantor::Partial{0.7};
  return {cloud, instance, mean_cost};
}

}  // namespace

TEST_CASE("products in float meet the tolerance at large and small epsilons", "[sinkhorn][fuzz]") {
  const int seed = GENERATE(from_range(fuzz_seeds(0, 6)));
  const double share = GENERATE(0.1, 0.025);
  CAPTURE(seed, share);
  const ProductPaths paths;
  const auto [cloud, instance, mean_cost] = draw_case(seed);
  kantor::Sinkhorn method{.epsilon = share * mean_cost};

  const Answer answer = solve_as(cloud, instance, method);

  CHECK(faults(instance, method, answer) == no_faults);
  method.threads = 2;
  CHECK(solve_as(cloud, instance, method).plan == answer.plan);
}

TEST_CASE("a check in float reports at least the error of the plan", "[sinkhorn][fuzz]") {
  const int seed = GENERATE(from_range(fuzz_seeds(0, 8)));
  CAPTURE(seed);
  const auto [cloud, instance, mean_cost] = draw_case(seed);
  const double epsilon = 0.1 * mean_cost;
  const double tolerance = seed % 8 < 4 ? 1e-4 : 1e-3;
  const Answer best = solve(instance, kantor::Sinkhorn{.epsilon = epsilon, .tolerance = 1e-9});
  const ProductPaths paths;

  const auto result = kantor::solve(cloud, instance.a, instance.b, instance.rule,
                                    kantor::Sinkhorn{.epsilon = epsilon, .tolerance = tolerance});

  const Answer answer = answer_of(result);
  REQUIRE(answer.status == Status::converged);
  CHECK(answer.marginal_error <= tolerance);
  CHECK_THAT(answer.cost, WithinRel(best.cost, tolerance));
  CHECK_THAT(answer.objective, WithinRel(best.objective, tolerance));
  CHECK_THAT(answer.cost,
             WithinRel(answer.plan.cwiseProduct(instance.cost).sum(), answer.marginal_error));
  const VectorXd rows = answer.plan.rowwise().sum();
  const VectorXd columns = answer.plan.colwise().sum();
  CHECK((result.plan * VectorXd::Ones(columns.size())).isApprox(rows, 1e-10));
  if (!std::holds_alternative<kantor::Balanced>(instance.rule)) return;
  CHECK((rows - instance.a).lpNorm<1>() + (columns - instance.b).lpNorm<1>() <=
        answer.marginal_error + 1e-12);
}

}  // namespace testing
