#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "kantor/gaussian.hpp"
#include "kantor/pairwise.hpp"
#include "support/clouds.hpp"
#include "support/measures.hpp"

namespace testing {
namespace {

using Measured = std::function<kantor::Distance<>(const CloudProblem&)>;

Measured exact_distance(double p) {
  return [p](const CloudProblem& c) { return kantor::wasserstein(c.x, c.y, c.a, c.b, p); };
}
Measured sliced_distance(double p, int directions = 13) {
  return [=](const CloudProblem& c) {
    return kantor::sliced_wasserstein(c.x, c.y, c.a, c.b, {.p = p, .directions = directions});
  };
}
Measured divergence_at(double epsilon, double tau = inf) {
  return [=](const CloudProblem& c) {
    return kantor::sinkhorn_divergence(c.x, c.y, c.a, c.b, {.epsilon = epsilon, .tolerance = 1e-11},
                                       kantor::Unbalanced{tau, tau});
  };
}

/// Compares each gradient with a central difference along a random direction.
void check_slopes(const Measured& measure, const CloudProblem& at, Generator& generator,
                  bool balanced = true) {
  const kantor::Gradients<> slopes = measure(at).gradients();
  const auto check = [&](auto member, const MatrixXd& slope, bool keep_total) {
    MatrixXd way = generator.matrix(slope.rows(), slope.cols()).array() - 0.5;
    if (keep_total) way.array() -= way.mean();
    constexpr double step = 1e-6;
    CloudProblem ahead = at;
    CloudProblem behind = at;
    ahead.*member += step * way;
    behind.*member -= step * way;
    CHECK_THAT((measure(ahead).value - measure(behind).value) / (2 * step),
               WithinAbs(slope.cwiseProduct(way).sum(), 1e-6));
  };
  check(&CloudProblem::x, slopes.x, false);
  check(&CloudProblem::y, slopes.y, false);
  check(&CloudProblem::a, slopes.a, balanced);
  check(&CloudProblem::b, slopes.b, balanced);
}

TEST_CASE("W_p is the root of the optimum on the powers of the distances", "[distance]") {
  for (int seed = 0; seed < 60; ++seed) {
    Generator generator(seed);
    const int n = generator.integer(1, 40);
    CloudProblem c(generator, n, generator.integer(2, 40), 1 + seed % 3);
    if (seed % 2 == 0) c.x = (4 * c.x).array().floor();
    if (seed % 4 < 2) c.b[0] += std::exchange(c.b[c.b.size() - 1], 0);
    const double p = std::array{1.0, 1.5, 2.0, 3.0, 7.0}.at(static_cast<std::size_t>(seed % 5));
    CAPTURE(seed);
    const auto found = exact_distance(p)(c);
    CHECK(found.status == Status::converged);
    CHECK_THAT(
        found.value,
        WithinRel(std::pow(kantor::solve(distance_powers(c.x, c.y, p), c.a, c.b).cost, 1 / p),
                  1e-10));
  }
}

TEST_CASE("W_p takes the Manhattan metric, with its gradients", "[distance]") {
  const double p = GENERATE(1.0, 1.5, 2.0, 30.0);
  const int dimension = GENERATE(1, 2, 5);
  CAPTURE(p, dimension);
  Generator generator(dimension);
  const CloudProblem c(generator, 17, 23, dimension);
  const Measured measure = [p](const CloudProblem& at) {
    return kantor::wasserstein(at.x, at.y, at.a, at.b, p, Metric::manhattan);
  };
  const MatrixXd powers = pairwise(c.x, c.y, Metric::manhattan).array().pow(p);
  const double expected = std::pow(kantor::solve(powers, c.a, c.b).cost, 1 / p);

  CHECK_THAT(measure(c).value, WithinRel(expected, 1e-10));
  check_slopes(measure, c, generator);
  for (const double scale : {1e-200, 1e200}) {
    const auto scaled =
        kantor::wasserstein(scale * c.x, scale * c.y, c.a, c.b, p, Metric::manhattan);
    CHECK_THAT(scaled.value, WithinRel(scale * expected, 1e-10));
  }
}

TEST_CASE("a light point far away counts by its Manhattan distance", "[distance]") {
  const MatrixXd x{{0, 0}, {3e12, 4e12}};
  const MatrixXd y{{0, 0}};
  const auto found =
      kantor::wasserstein(x, y, VectorXd{{1, 1e-24}}, VectorXd{{1}}, 2, Metric::manhattan);

  CHECK_THAT(found.value, WithinRel(7.0, 1e-9));
}

TEST_CASE("the metric of W_p is Euclidean unless given, and must be a distance", "[distance]") {
  const MatrixXd x{{1, 2}};
  const MatrixXd y{{4, 6}};

  CHECK(kantor::wasserstein(x, y, 1, {}).value == 5);
  CHECK(kantor::wasserstein(x, y, 1, Metric::euclidean).value == 5);
  CHECK(kantor::wasserstein(x, y, 1, Metric::manhattan, {.threads = 1}).value == 7);
  CHECK_REFUSED("use euclidean with p = 2",
                kantor::wasserstein(x, y, 1, Metric::squared_euclidean));
  CHECK_REFUSED("metric is cosine", kantor::wasserstein(x, y, 1, Metric::cosine));
  CHECK_REFUSED("metric is correlation", kantor::wasserstein(x, y, 1, Metric::correlation));
}

TEST_CASE("W_p agrees with brute force at any p and any scale", "[distance]") {
  const double p = GENERATE(2.0, 50.0, 1000.0, 1e6);
  const double scale = GENERATE(1e-200, 1.0, 1e200);
  for (int seed = 0; seed < 8; ++seed) {
    Generator generator(seed);
    const CloudProblem c(generator, 6, 6, 1 + seed % 2);
    const MatrixXd lengths = distance_powers(c.x, c.y, 1);
    std::array<int, 6> order{0, 1, 2, 3, 4, 5};
    double least = inf;
    for (bool more = true; more; more = std::next_permutation(order.begin(), order.end())) {
      Eigen::Array<double, 6, 1> moves;
      for (int i = 0; i < 6; ++i) moves[i] = lengths(i, order.data()[i]);
      const double longest = moves.maxCoeff();
      least = std::min(least, longest * std::pow((moves / longest).pow(p).mean(), 1 / p));
    }
    CAPTURE(p, scale, seed);
    CloudProblem scaled = c;
    scaled.x *= scale;
    scaled.y *= scale;
    scaled.a = scaled.b = kantor::uniform(6);
    CHECK_THAT(exact_distance(p)(scaled).value, WithinRel(scale * least, 1e-10));
  }
}

TEST_CASE("a long line is sorted whatever its spread", "[distance]") {
  Generator generator(1);
  CloudProblem c(generator, 70000, 70000, 1);
  c.a = c.b = kantor::uniform(70000);
  const double exponent = GENERATE(1.0, 40.0, -1.0);
  c.x = c.x.array().pow(exponent);
  c.y = (50 * c.y).array().floor();
  VectorXd x = c.x;
  VectorXd y = c.y;
  std::sort(x.begin(), x.end());
  std::sort(y.begin(), y.end());
  CHECK_THAT(exact_distance(1)(c).value, WithinRel((x - y).cwiseAbs().mean(), 1e-10));
}

TEST_CASE("a translation has its closed form", "[distance]") {
  Generator generator(2);
  CloudProblem c(generator, 30, 30, 3);
  c.x.array() += GENERATE(0.0, 1e6);
  c.y = c.x.rowwise() + Eigen::RowVector3d(1, 2, 2);
  c.b = c.a;
  for (const double p : {1.0, 2.0, 4.5}) CHECK_THAT(exact_distance(p)(c).value, WithinRel(3, 1e-9));
  // The squares along an orthogonal frame add up to the squared length.
  CHECK_THAT(sliced_distance(2, 12)(c).value, WithinRel(std::sqrt(3), 1e-9));
  // The mean of |cos| over the sphere is a half.
  CHECK_THAT(sliced_distance(1, 3000)(c).value, WithinRel(1.5, 0.01));
  CHECK_THAT(divergence_at(0.05)(c).value, WithinRel(9, 1e-8));
}

TEST_CASE("the distances keep the axioms of a metric", "[distance]") {
  for (int seed = 0; seed < 24; ++seed) {
    Generator generator(seed);
    const CloudProblem first(generator, 9, 14, 1 + seed % 3);
    const CloudProblem second(generator, 11, 1, 1 + seed % 3);
    const std::vector<kantor::Measure<>> all{
        {first.x, first.a}, {first.y, first.b}, {second.x, second.a}};
    const double p = 1 + seed % 4 * 0.5;
    const Measured measure = seed % 8 < 4 ? exact_distance(p) : sliced_distance(p);
    const auto between = [&](std::size_t k, std::size_t l, bool reversed = false) {
      CloudProblem c = first;
      c.x = all[k].points;
      c.a = all[k].weights;
      c.y = reversed ? MatrixXd(all[l].points.colwise().reverse()) : all[l].points;
      c.b = reversed ? VectorXd(all[l].weights.reverse()) : all[l].weights;
      return measure(c).value;
    };
    CAPTURE(seed);
    CHECK(between(1, 1) == 0);
    CHECK(between(1, 1, true) <= 1e-14);
    CHECK(between(0, 1) > 0.01);
    CHECK_THAT(between(0, 1), WithinRel(between(1, 0), 1e-12));
    CHECK(between(0, 1) <= between(0, 2) + between(2, 1) + 1e-12);
  }
}

TEST_CASE("gradients agree with finite differences", "[distance]") {
  for (int seed = 0; seed < 6; ++seed) {
    Generator generator(seed);
    CloudProblem c(generator, 7, 9, 1 + seed % 3);
    CAPTURE(seed);
    for (const double p : {1.0, 2.0, 3.5}) {
      CAPTURE(p);
      check_slopes(exact_distance(p), c, generator);
      check_slopes(sliced_distance(p), c, generator);
    }
    check_slopes(divergence_at(0.1), c, generator);
    c.b *= 1.5;
    check_slopes(divergence_at(0.1, 0.7), c, generator, false);
  }
}

TEST_CASE("gradients vanish between equal clouds, and are finite at empty points", "[distance]") {
  Generator generator(3);
  CloudProblem c(generator, 8, 8, GENERATE(1, 2));
  c.a[0] += std::exchange(c.a[5], 0);
  CloudProblem same = c;
  same.y = c.x;
  same.b = c.a;
  for (const Measured& measure : {exact_distance(1), exact_distance(3), sliced_distance(2),
                                  divergence_at(0.01), divergence_at(0.01, 1)}) {
    const auto slopes = measure(c).gradients();
    CHECK(slopes.x.row(5).norm() == 0);
    CHECK(std::isfinite(slopes.x.sum() + slopes.y.sum() + slopes.a.sum() + slopes.b.sum()));
    CHECK(measure(same).value == 0);
    CHECK(measure(same).gradients().x.norm() < 1e-8);
  }
}

TEST_CASE("empty points and rounding dust do not drown a distance at a large p", "[distance]") {
  Generator generator(0);
  CloudProblem c(generator, 3, 2, 1);
  c.x << -1e9, 0, 1;
  c.a << 0, 0.3, 0.7;
  const auto slopes = exact_distance(10)(c).gradients();
  c.x(0, 0) = 0.5;
  const auto expected = exact_distance(10)(c).gradients();
  CHECK(slopes.a.tail(2).isApprox(expected.a.tail(2)));
  CHECK(slopes.b.isApprox(expected.b));

  c.x = MatrixXd::Zero(100, 2);
  c.x.col(0).setLinSpaced(0, 99);
  c.a = c.b = (-(c.x.col(0).array() - 30).square() / 50).exp();
  c.y = c.x;
  for (const double p : {2.0, 20.0}) CHECK(exact_distance(p)(c).value == 0);
}

TEST_CASE("the divergence is its defining sum of objectives", "[distance]") {
  const double tau = GENERATE(0.0, 0.05, 2.0, inf);
  const double epsilon = GENERATE(0.01, 0.3, 20.0);
  Generator generator(4);
  CloudProblem c(generator, 12, 17, 2);
  c.a *= 3;
  c.b *= tau == inf ? 3 : 2;
  const auto objective = [&](const MatrixXd& x, const MatrixXd& y, const VectorXd& a,
                             const VectorXd& b) {
    return kantor::solve(distance_powers(x, y), a, b, kantor::Unbalanced{tau, tau},
                         kantor::Sinkhorn{.epsilon = epsilon, .tolerance = 1e-12})
        .objective;
  };
  const double expected = objective(c.x, c.y, c.a, c.b) - objective(c.x, c.x, c.a, c.a) / 2 -
                          objective(c.y, c.y, c.b, c.b) / 2 +
                          epsilon / 2 * std::pow(c.a.sum() - c.b.sum(), 2);
  CAPTURE(tau, epsilon);
  CHECK_THAT(divergence_at(epsilon, tau)(c).value, WithinRel(expected, 1e-8));
}

TEST_CASE("the divergence is right for close clouds and single points", "[distance]") {
  Generator generator(5);
  const int size = GENERATE(1, 60);
  const double epsilon = GENERATE(1e-3, 1.0);
  const MatrixXd x = generator.matrix(size, 2);
  const VectorXd a = generator.weights(size);
  for (const double shift : {1e-2, 1e-4, 1e-6}) {
    const MatrixXd y = x.array() + shift;
    const auto found = kantor::sinkhorn_divergence(x, y, a, a, {.epsilon = epsilon});
    CAPTURE(size, epsilon, shift);
    CHECK(found.status == Status::converged);
    CHECK_THAT(found.value, WithinRel(2 * shift * shift, 0.02));
    // For small shifts the divergence is a quadratic form.
    const auto unbalanced = [&](double by) {
      return kantor::sinkhorn_divergence(x, MatrixXd(x.array() + by), a, a, {.epsilon = epsilon},
                                         kantor::Unbalanced{1, 1})
                 .value /
             (by * by);
    };
    CHECK_THAT(unbalanced(shift), WithinRel(unbalanced(1e-3), 0.05));
  }
}

TEST_CASE("floats give the distances of doubles, and gradients in floats", "[distance]") {
  Generator generator(6);
  const CloudProblem c(generator, 20, 25, 2);
  const Eigen::MatrixXf x = c.x.cast<float>();
  const Eigen::MatrixXf y = c.y.cast<float>();
  const Eigen::VectorXf a = c.a.cast<float>();
  const Eigen::VectorXf b = c.b.cast<float>();
  const auto check = [&](const kantor::Distance<float>& found, const Measured& measure) {
    CHECK_THAT(found.value, WithinRel(measure(c).value, 1e-5));
    CHECK(found.gradients().x.cast<double>().isApprox(measure(c).gradients().x, 1e-3));
  };
  check(kantor::wasserstein(x, y, a, b), exact_distance(2));
  check(kantor::sliced_wasserstein(x, y, a, b), sliced_distance(2, 120));
  check(kantor::sinkhorn_divergence(x, y, a, b, {.epsilon = 0.1}), divergence_at(0.1));
}

TEST_CASE("slices depend on the seed and not on the threads", "[distance]") {
  Generator generator(7);
  const CloudProblem c(generator, 300, 200, 5);
  const auto one = kantor::sliced_wasserstein(c.x, c.y, c.a, c.b, {.threads = 1});
  const auto three = kantor::sliced_wasserstein(c.x, c.y, c.a, c.b, {.threads = 3});
  CHECK(one.value == three.value);
  CHECK(one.gradients().y == three.gradients().y);
  CHECK(one.value != kantor::sliced_wasserstein(c.x, c.y, c.a, c.b, {.seed = 1}).value);
}

TEST_CASE("the map between Gaussians carries one onto the other at the cost W_2^2", "[distance]") {
  const int size = GENERATE(1, 3, 20);
  const int rank = GENERATE(1, 30);
  Generator generator(size);
  const MatrixXd f = generator.matrix(size, size + 2).array() - 0.5;
  const MatrixXd g = generator.matrix(size, rank).array() - 0.5;
  const MatrixXd first = f * f.transpose();
  const MatrixXd second = g * g.transpose();
  const VectorXd here = generator.matrix(size, 1);
  const VectorXd there = generator.matrix(size, 1);
  const auto map = kantor::gaussian_map(here, first, there, second);
  CAPTURE(size, rank);
  // A map that is the gradient of a convex function, and pushes forward, is the optimal one.
  CHECK(map.matrix.isApprox(map.matrix.transpose()));
  CHECK(Eigen::SelfAdjointEigenSolver<MatrixXd>(map.matrix).eigenvalues()[0] > -1e-9);
  CHECK((map.matrix * first * map.matrix).isApprox(second, 1e-9));
  CHECK(map(here.transpose()).isApprox(there.transpose()));
  const double cost = std::sqrt((here - there).squaredNorm() + (map.matrix * f - f).squaredNorm());
  CHECK_THAT(kantor::gaussian_wasserstein(here, first, there, second), WithinRel(cost, 1e-7));
  CHECK_THAT(kantor::gaussian_wasserstein(there, second, here, first), WithinRel(cost, 1e-7));
  CHECK(kantor::gaussian_wasserstein(there, second, there, second) == 0);
  // An affine image of a cloud with that covariance is as far from it.
  MatrixXd cloud(2 * f.cols(), size);
  cloud << f.transpose(), -f.transpose();
  cloud = (std::sqrt(f.cols()) * cloud).rowwise() + here.transpose();
  const VectorXd weights = kantor::uniform(cloud.rows());
  CHECK_THAT(kantor::wasserstein(cloud, map(cloud), weights, weights).value, WithinRel(cost, 1e-9));
}

TEST_CASE("tables of clouds hold each pair's own distance", "[distance]") {
  Generator generator(8);
  std::vector<kantor::Measure<>> all(4);
  for (auto& measure : all) measure.points = generator.matrix(generator.integer(1, 20), 2);
  all[1].weights = generator.weights(all[1].points.rows());
  const auto check = [&](const kantor::Pairwise& table, const Measured& measure) {
    CHECK(table.status == Status::converged);
    CloudProblem c(generator, 1, 1, 2);
    for (int pair = 0; pair < 16; ++pair) {
      const auto& [x, a] = all.data()[pair / 4];
      const auto& [y, b] = all.data()[pair % 4];
      c.x = x;
      c.y = y;
      c.a = a.size() > 0 ? a : kantor::uniform(x.rows());
      c.b = b.size() > 0 ? b : kantor::uniform(y.rows());
      CHECK_THAT(table.values(pair / 4, pair % 4), WithinAbs(measure(c).value, 1e-9));
    }
  };
  check(kantor::pairwise_wasserstein(all, 3, {.threads = 2}), exact_distance(3));
  check(kantor::pairwise_sliced_wasserstein(all), sliced_distance(2, 120));
  check(kantor::pairwise_sinkhorn_divergence(all, {.epsilon = 0.1}), divergence_at(0.1));
  CHECK(kantor::pairwise_wasserstein(all, 2, {.max_iterations = 0}).status ==
        Status::iteration_limit);
  CHECK(kantor::pairwise_wasserstein(std::vector<kantor::Measure<>>{}).values.size() == 0);
}

TEST_CASE("tables of histograms hold each pair's own solve", "[distance]") {
  Generator generator(9);
  MatrixXd cost = generator.matrix(20, 20);
  if (GENERATE(false, true)) cost += cost.transpose().eval();
  MatrixXd histograms = (generator.matrix(20, 3).array() - 0.4).max(0.0);
  for (auto histogram : histograms.colwise()) histogram /= histogram.sum();
  const auto check = [&](const auto& rule, const auto& method) {
    const auto table = kantor::pairwise_transport(cost, histograms, rule, method);
    CHECK(table.status == Status::converged);
    for (int pair = 0; pair < 9; ++pair) {
      const auto own =
          kantor::solve(cost, histograms.col(pair / 3), histograms.col(pair % 3), rule, method);
      CHECK_THAT(table.cost(pair / 3, pair % 3), WithinAbs(own.cost, 1e-8));
      CHECK_THAT(table.objective(pair / 3, pair % 3), WithinAbs(own.objective, 1e-8));
    }
  };
  const kantor::Sinkhorn sinkhorn{.epsilon = 0.05, .tolerance = 1e-10};
  check(kantor::Balanced{}, kantor::NetworkSimplex{});
  check(kantor::Balanced{}, sinkhorn);
  check(kantor::Unbalanced{0.3, 2}, sinkhorn);
}

TEST_CASE("distances name what is wrong with their input", "[distance]") {
  Generator generator(10);
  const CloudProblem good(generator, 3, 4, 2);
  for (const Measured& measure : {exact_distance(2), sliced_distance(2), divergence_at(1)}) {
    const auto attempt = [&](const std::function<void(CloudProblem&)>& spoil) {
      CloudProblem c = good;
      spoil(c);
      measure(c);
    };
    CHECK_REFUSED("y(2, 1) is inf", attempt([](CloudProblem& c) { c.y(2, 1) = inf; }));
    CHECK_REFUSED("a[1] is -1", attempt([](CloudProblem& c) { c.a[1] = -1; }));
    CHECK_REFUSED("totals must be equal", attempt([](CloudProblem& c) { c.b *= 2; }));
    CHECK_REFUSED("x is 2 x 3", attempt([](CloudProblem& c) { c.x.transposeInPlace(); }));
    CHECK_REFUSED("same dimension", attempt([](CloudProblem& c) { c.x.setZero(3, 1); }));
  }
  CHECK_REFUSED("p is 0.5", exact_distance(0.5)(good));
  CHECK_REFUSED("directions is 0", sliced_distance(2, 0)(good));
  CHECK_REFUSED("epsilon is 0", divergence_at(0)(good));
  const auto under = [&](const auto& rule) {
    (void)kantor::sinkhorn_divergence(good.x, good.y, good.a, good.b, {.epsilon = 1}, rule);
  };
  CHECK_REFUSED("is Partial", under(kantor::Partial{0.5}));
  CHECK_REFUSED("taus 1 and 2", under(kantor::Unbalanced{1, 2}));
  CHECK_REFUSED("Divergence::kl", under(kantor::Unbalanced{1, 1, kantor::Divergence::tv}));

  const VectorXd mean = VectorXd::Zero(2);
  const auto mapping = [&](const MatrixXd& covariance) {
    (void)kantor::gaussian_map(mean, covariance, mean, covariance);
  };
  CHECK_REFUSED("symmetric", mapping(MatrixXd{{1, 0.5}, {0, 1}}));
  CHECK_REFUSED("positive semidefinite", mapping(MatrixXd{{1, 2}, {2, 1}}));
  CHECK_REFUSED("singular", mapping(MatrixXd::Ones(2, 2)));
}

}  // namespace
}  // namespace testing
