// Sinkhorn where a point has so many partners that the kernel goes through a lattice of midpoints.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kantor/detail/gibbs/cloud_accelerator.hpp"
#include "kantor/detail/sinkhorn/term_engine.hpp"
#include "support/clouds.hpp"
#include "support/thresholds.hpp"

namespace testing::crowds {
namespace {

/// Within its scope, clouds of a few hundred points take the lattice at any epsilon.
class ByMidpoints {
  Lowered<std::int64_t> stored_{kantor::detail::most_stored_entries, 0};
  Lowered<std::int64_t> per_coordinate_{kantor::detail::stored_entries_per_coordinate, 0};
  Lowered<std::int64_t> terms_{kantor::detail::TermEngine::most_kernel_words, 0};
  Lowered<double> preference_{kantor::detail::midpoint::Kernel::preference, 1e6};
};

/// In the plane, with a density that falls as the fifth power of the radius.
MatrixXd draw_long_tailed(Generator& generator, int size) {
  MatrixXd points(size, 2);
  for (int i = 0; i < size; ++i) {
    const double radius = std::sqrt(std::pow(1 - generator.uniform(), -2.0 / 3) - 1);
    const double angle = generator.uniform(0, 2 * std::numbers::pi);
    points.row(i) << radius * std::cos(angle), radius * std::sin(angle);
  }
  return points;
}

/// The largest relative error in the marginals of some of the points, by the potentials.
double worst_of_some(const MatrixXd& x, const VectorXd& f, const MatrixXd& y, const VectorXd& g,
                     const VectorXd& b, double epsilon) {
  double worst = 0;
  for (Eigen::Index i = 0; i < x.rows(); i += x.rows() / 16) {
    const VectorXd reduced = (y.rowwise() - x.row(i)).rowwise().squaredNorm() - g;
    worst =
        std::max(worst, std::abs(b.dot(((f[i] - reduced.array()) / epsilon).exp().matrix()) - 1));
  }
  return worst;
}

}  // namespace

TEST_CASE("the marginal error covers that of the lattice, whatever the epsilon", "[sinkhorn]") {
  const auto [dimension, kind, epsilon] = GENERATE(table<int, RuleKind, double>({
      {1, RuleKind::balanced, 1e-4},
      {2, RuleKind::partial, 0.003},
      {2, RuleKind::balanced, 100},
      {2, RuleKind::kl, 1e9},
      {3, RuleKind::tv, 0.1},
  }));
  CAPTURE(dimension, kind, epsilon);
  Generator generator(dimension);
  const Clouds clouds = draw_clouds(generator, Layout::blob, 300, 280, dimension);
  const kantor::PointCloud cloud(clouds.x, clouds.y);
  const Instance instance = instance_on(generator, cloud.to_dense(), kind);
  const kantor::Sinkhorn method{.epsilon = epsilon};
  const Answer dense = solve(instance, kantor::Sinkhorn{.epsilon = epsilon, .tolerance = 1e-10});
  const ByMidpoints lattice;

  const auto result = kantor::solve(cloud, instance.a, instance.b, instance.rule, method);

  const MatrixXd plan = result.plan.to_dense();
  CHECK(faults(instance, method, answer_of(result)) == no_faults);
  CHECK_THAT(result.cost, WithinRel(dense.cost, 1e-6));
  CHECK(distance(result.plan.target_marginal(), plan.colwise().sum().transpose()) <=
        result.marginal_error);
  CHECK(distance(result.plan.apply(clouds.y), plan * clouds.y) < 1e-11);
  CHECK(distance(result.plan.apply_transpose(clouds.x), plan.transpose() * clouds.x) < 1e-11);
}

TEST_CASE("far points leave the value of the lattice's check within the tolerance", "[sinkhorn]") {
  const double away = GENERATE(30.0, 1e3, 1e5);
  const bool paired = GENERATE(false, true);
  CAPTURE(away, paired);
  Generator generator(4);
  Clouds clouds = draw_clouds(generator, Layout::blob, 260, 260, 2);
  clouds.y(0, 0) += away;
  clouds.x(0, 0) += paired ? away : 0;
  const kantor::PointCloud cloud(clouds.x, clouds.y);
  const kantor::Sinkhorn method{.epsilon = 0.1};
  const auto dense = kantor::solve(cloud.to_dense(), method);
  const ByMidpoints lattice;
  const Lowered<std::int64_t> large(kantor::detail::midpoint::Operator::most_pairs_for_digits, 0);

  const auto result = kantor::solve(cloud, method);

  REQUIRE(result.status == dense.status);
  const MatrixXd plan = result.plan.to_dense();
  CHECK_THAT(result.cost, WithinRel(plan.cwiseProduct(cloud.to_dense()).sum(), 1e-7));
  CHECK_THAT(result.cost, WithinRel(dense.cost, 1e-5));
  CHECK((plan.colwise().sum().array() - 1.0 / 260).abs().sum() <= result.marginal_error + 1e-15);
}

TEST_CASE("the lattice reports a plan without mass", "[sinkhorn]") {
  Generator generator(6);
  const Clouds clouds = draw_clouds(generator, Layout::blob, 260, 260, 2);
  const ByMidpoints lattice;

  const auto result = kantor::solve(kantor::PointCloud(clouds.x, clouds.y.array() + 1000),
                                    kantor::Unbalanced{1}, kantor::Sinkhorn{.epsilon = 1});

  CHECK(result.status == Status::converged);
  CHECK((result.mass == 0 && result.cost == 0));
}

TEST_CASE("the lattice's operator truncates a plan point by point too, as MPI asks", "[sinkhorn]") {
  namespace detail = kantor::detail;
  constexpr int size = 260;
  Generator generator(7);
  const Clouds clouds = draw_clouds(generator, Layout::blob, size, size, 2);
  const detail::CloudRows cost(detail::table_of(clouds.x), detail::table_of(clouds.y),
                               Metric::squared_euclidean, 0);
  const ByMidpoints lattice;
  const auto kernel = detail::CloudAccelerator::operator_for(cost, 1);
  detail::Array<double> zeros;
  zeros.resize(size);
  detail::Array<double> u = zeros;
  kernel->build(zeros, {.epsilon = 0.01, .floor = -40, .tolerance = 1e-6}, u);
  REQUIRE(kernel->sweeping_error() > 0);
  detail::Array<double> ones;
  ones.assign(size, 1);
  const auto normalise = [&](int first, int count, double* dots) {
    for (int r = 0; r < count; ++r) u[first + r] = dots[r] = 1 / dots[r];
  };
  kernel->sweep(ones, normalise, zeros);
  detail::TruncatedPlan plan;
  plan.clear(size, 4);

  kernel->truncate(u, ones, plan);

  for (int i = 0; i < size; ++i) {
    double sum = 0;
    for (const auto& entry : plan.row(i)) sum += entry.mass;
    CHECK_THAT(sum, WithinAbs(1, 1e-6));
  }
}

TEST_CASE("a long-tailed cloud of billions of pairs takes few sweeps, on any number of threads",
          "[large]") {
  constexpr int size = 33000;
  Generator generator(5);
  const MatrixXd x = draw_long_tailed(generator, size);
  const MatrixXd y = draw_long_tailed(generator, 2 * size).array() + 1;
  const VectorXd a = generator.weights(x.rows());
  const VectorXd b = generator.weights(y.rows());
  const kantor::PointCloud cloud(x, y);
  const double epsilon = 1;

  const auto result =
      kantor::solve(cloud, a, b, kantor::Sinkhorn{.epsilon = epsilon, .threads = 1});

  CHECK(result.status == Status::converged);
  CHECK(result.iterations < 100);
  CHECK(worst_of_some(x, result.f, y, result.g, b, epsilon) < 1e-8);
  CHECK(worst_of_some(y, result.g, x, result.f, a, epsilon) < 1e-5);
  CHECK(kantor::solve(cloud, a, b, kantor::Sinkhorn{.epsilon = epsilon, .threads = 3}).g ==
        result.g);
}

TEST_CASE("the divergence and its gradients are the same through the lattice", "[distance]") {
  Generator generator(2);
  const Clouds clouds = draw_clouds(generator, Layout::blob, 300, 280, 2);
  const auto divergence = [&] {
    return kantor::sinkhorn_divergence(clouds.x, clouds.y,
                                       kantor::Sinkhorn{.epsilon = 0.01, .tolerance = 1e-8});
  };
  const auto stored = divergence();
  const ByMidpoints lattice;

  const auto computed = divergence();

  CHECK(computed.status == Status::converged);
  CHECK_THAT(computed.value, WithinAbs(stored.value, 1e-8));
  CHECK(distance(computed.gradients().x, stored.gradients().x) < 1e-6);
  CHECK(distance(computed.gradients().y, stored.gradients().y) < 1e-6);
}

TEST_CASE("a barycenter through the lattice is within its gap of that on the matrix",
          "[barycenter]") {
  const bool debiased = GENERATE(false, true);
  Generator generator(3);
  const MatrixXd points = generator.matrix(260, 2);
  MatrixXd histograms(260, 2);
  histograms << (-8 * points.col(0)).array().exp(), (8 * points.col(1)).array().exp();
  histograms.array().rowwise() /= histograms.colwise().sum().array();
  const VectorXd shares = generator.weights(2);
  const kantor::PointCloud cloud(points, points);
  const kantor::Sinkhorn method{.epsilon = 0.1, .tolerance = debiased ? 1e-4 : 1e-6};
  const auto dense = kantor::barycenter(cloud.to_dense(), histograms, shares, method, {debiased});
  const ByMidpoints lattice;

  const auto mean = kantor::barycenter(cloud, histograms, shares, method, {debiased});

  CHECK(mean.status == Status::converged);
  CHECK_THAT(mean.objective, WithinAbs(dense.objective, mean.duality_gap + dense.duality_gap));
  CHECK(distance(mean.weights, dense.weights) < 100 * *method.tolerance);
}

}  // namespace testing::crowds
