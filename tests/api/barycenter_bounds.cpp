// What the status and the gap of a barycenter promise, on hard inputs and when it is stopped.

#include <algorithm>
#include <cmath>
#include <vector>

#include "kantor/barycenters.hpp"
#include "kantor/grid.hpp"
#include "support/fuzz.hpp"
#include "support/histograms.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

/// The objective of an entropic barycenter, by its definition.
double entropic_mean_cost(const MatrixXd& cost, const MatrixXd& histograms, const VectorXd& shares,
                          const VectorXd& weights, double epsilon, bool debiased) {
  const auto from = [&](const VectorXd& source) {
    const kantor::Sinkhorn method{
        .epsilon = epsilon, .tolerance = 1e-12, .entropy = kantor::Entropy::plain};
    return kantor::solve(cost, source, weights, method).objective;
  };
  double mean = debiased ? -from(weights) / 2 : 0;
  for (Eigen::Index k = 0; k < shares.size(); ++k) mean += shares[k] * from(histograms.col(k));
  return mean;
}

/// Weights over up to twelve orders of magnitude.
MatrixXd heavy_tailed_histograms(Generator& generator, int bins, int count) {
  const double range = generator.chance(0.5) ? 0 : generator.uniform(0, 28);
  MatrixXd histograms = draw_histograms(generator, bins, count).array() *
                        (-range * generator.matrix(bins, count)).array().exp();
  for (auto histogram : histograms.colwise()) histogram /= histogram.sum();
  return histograms;
}

TEST_CASE("an entropic barycenter's gap is a bound however soon it ends", "[barycenter][fuzz]") {
  for (const int seed : fuzz_seeds(0, 24)) {
    Generator generator(seed);
    const bool debiased = seed % 2 == 1;
    const kantor::Grid grid(
        {generator.integer(1, 3), generator.integer(2, 4)}, 0.3,
        generator.chance(0.5) ? kantor::Metric::squared_euclidean : kantor::Metric::manhattan,
        generator.uniform(-1, 1));
    const MatrixXd cost = grid.to_dense();
    const int count = generator.integer(1, 3);
    const double mass = generator.uniform(0.5, 2);
    const MatrixXd histograms =
        mass * heavy_tailed_histograms(generator, static_cast<int>(cost.rows()), count);
    const VectorXd shares = generator.weights(count);
    const double epsilon = std::pow(10, generator.uniform(-1.5, 1));
    const auto objective = [&](const VectorXd& weights) {
      return entropic_mean_cost(cost, histograms, shares, weights, epsilon, debiased);
    };
    const VectorXd reference =
        plain_projections(cost, histograms / mass, shares, epsilon, debiased);
    const double textbook = objective(mass / reference.sum() * reference);
    for (const double tolerance : {0.1, 1e-3, 1e-6}) {
      const kantor::Sinkhorn method{
          .epsilon = epsilon, .tolerance = tolerance, .max_iterations = 2000};
      const auto mean = seed % 4 < 2
                            ? kantor::barycenter(cost, histograms, shares, method, {debiased})
                            : kantor::barycenter(grid, histograms, shares, method, {debiased});
      const double truth = objective(mean.weights);
      constexpr double rounding = 1e-10;
      CAPTURE(seed, tolerance, epsilon, mean.status, mean.iterations);
      CHECK(mean.objective - textbook <= mean.duality_gap + rounding);
      CHECK(truth - textbook <= mean.duality_gap + rounding);
      CHECK(std::abs(truth - mean.objective) <= mean.duality_gap + rounding);
      CHECK(mean.duality_gap <= 1000 * tolerance * (1 + epsilon));
      if (!debiased) CHECK(mean.status == Status::converged);
    }
  }
}

TEST_CASE("the debiased mean of two points is the one between them", "[barycenter]") {
  const MatrixXd cost{{0, 1, 4}, {1, 0, 1}, {4, 1, 0}};
  const MatrixXd ends{{1, 0}, {0, 0}, {0, 1}};
  for (const double epsilon : {0.1, 1.0, 16.0, 100.0, 1e3, 1e5, 1e9}) {
    const auto mean =
        kantor::barycenter(cost, ends, kantor::uniform(2),
                           kantor::Sinkhorn{.epsilon = epsilon, .max_iterations = 30000}, {true});
    CAPTURE(epsilon, mean.iterations);
    CHECK(mean.objective - mean.duality_gap <= 1 - epsilon / 2);
    if (epsilon <= 16) CHECK(mean.status == Status::converged);
    if (mean.status == Status::converged) CHECK_THAT(mean.weights[1], WithinAbs(1, 2e-3));
  }
}

TEST_CASE("debiasing steps that are lost to rounding are not taken for rest", "[barycenter]") {
  const int bins = GENERATE(3, 5, 9);
  const double tolerance = GENERATE(1e-6, 1e-4, 3e-3);
  const VectorXd line = VectorXd::LinSpaced(bins, 0, bins - 1);
  MatrixXd ends = MatrixXd::Zero(bins, 2);
  ends(0, 0) = ends(bins - 1, 1) = 1;
  for (int quarters = 20; quarters <= 52; ++quarters) {
    const double epsilon = std::pow(10.0, quarters / 4.0);
    const auto mean = kantor::barycenter(
        distance_powers(line, line), ends, kantor::uniform(2),
        kantor::Sinkhorn{.epsilon = epsilon, .tolerance = tolerance, .max_iterations = 300},
        {true});
    CAPTURE(bins, tolerance, epsilon, mean.weights[bins / 2]);
    CHECK((mean.status != Status::converged || mean.weights[bins / 2] > 0.99));
  }
}

TEST_CASE("a debiased mean of boxes converges only where it is the box between", "[barycenter]") {
  const VectorXd line = VectorXd::LinSpaced(100, 0, 1);
  const MatrixXd cost = distance_powers(line, line);
  const auto box = [](int first) {
    VectorXd weights = VectorXd::Zero(100);
    weights.segment(first, 20).setConstant(0.05);
    return weights;
  };
  MatrixXd boxes(100, 2);
  boxes << box(10), box(60);
  const VectorXd shares = kantor::uniform(2);
  for (const double epsilon : {2e-3, 3e-4}) {
    const auto mean = kantor::barycenter(
        cost, boxes, shares, kantor::Sinkhorn{.epsilon = epsilon, .max_iterations = 3000}, {true});
    const double optimum = entropic_mean_cost(cost, boxes, shares, box(35), epsilon, true);
    CAPTURE(epsilon, mean.iterations);
    CHECK(std::abs(mean.objective - optimum) <= mean.duality_gap + 1e-12);
    CHECK(mean.duality_gap < 1e-7);
    CHECK((mean.status == Status::converged) == ((mean.weights - box(35)).lpNorm<1>() < 3e-3));
    CHECK((mean.status == Status::converged) == (epsilon < 1e-3));
  }
}

TEST_CASE("debiasing claims no bound where the kernel is indefinite", "[barycenter]") {
  // The shortest paths of the complete bipartite graph on two and three nodes.
  const MatrixXd paths{
      {0, 2, 1, 1, 1}, {2, 0, 1, 1, 1}, {1, 1, 0, 2, 2}, {1, 1, 2, 0, 2}, {1, 1, 2, 2, 0}};
  Generator generator(0);
  const MatrixXd histograms = draw_histograms(generator, 5, 3);
  for (const double epsilon : {0.5, 10.0}) {
    const auto mean = kantor::barycenter(paths, histograms, kantor::uniform(3),
                                         kantor::Sinkhorn{.epsilon = epsilon}, {true});
    CHECK(mean.status == Status::converged);
    CHECK((mean.duality_gap == inf) == (epsilon == 10));
  }
}

TEST_CASE("a converged barycenter counts light mass that is far away", "[barycenter][fuzz]") {
  for (const int seed : fuzz_seeds(0, 18)) {
    Generator generator(seed);
    const int bins = generator.integer(3, 12);
    MatrixXd points = generator.matrix(bins, 2);
    const double far = std::pow(10, generator.uniform(1, seed % 3 == 0 ? 7.5 : 3.5));
    points.row(0).setConstant(far);
    const MatrixXd cost = distance_powers(points, points);
    MatrixXd histograms = draw_histograms(generator, bins, 2).array() + 1e-3;
    histograms.row(0).setZero();
    for (auto histogram : histograms.colwise()) histogram /= histogram.sum();
    const VectorXd shares{{0.3, 0.7}};
    // The cheapest course is that the far mass of the lesser share comes home.
    const double light = std::min(10 / (far * far), 1e-4);
    const double optimum = optimum_of_two(cost, histograms, shares) + 0.3 * light * 2 * far * far;
    histograms(0, 0) = light;
    histograms.col(0) /= histograms.col(0).sum();
    constexpr double epsilon = 2e-3;
    const auto mean =
        seed % 3 == 0 ? kantor::barycenter(cost, histograms, shares)
                      : kantor::barycenter(cost, histograms, shares,
                                           kantor::Sinkhorn{.epsilon = epsilon}, {seed % 3 == 2});
    CAPTURE(seed, far, mean.iterations, mean.duality_gap);
    CHECK(mean.status == Status::converged);
    CHECK_THAT(mean.objective, WithinAbs(optimum, 6 * epsilon + optimum * (2e-3 + 3 / far)));
  }
}

TEST_CASE("nearly equal histograms converge at a tiny epsilon", "[barycenter][fuzz]") {
  for (const int seed : fuzz_seeds(0, 3)) {
    Generator generator(seed);
    const MatrixXd points = generator.matrix(50, 2);
    const VectorXd common = generator.weights(50);
    MatrixXd histograms =
        common.asDiagonal() * (1 + 1e-3 * generator.matrix(50, 3).array()).matrix();
    for (auto histogram : histograms.colwise()) histogram /= histogram.sum();
    const MatrixXd cost = distance_powers(points, points);
    const VectorXd shares = generator.weights(3);
    constexpr double epsilon = 1e-5;
    const auto mean = kantor::barycenter(
        cost, histograms, shares, kantor::Sinkhorn{.epsilon = epsilon, .max_iterations = 10000});
    const auto objective = [&](const VectorXd& weights) {
      return entropic_mean_cost(cost, histograms, shares, weights, epsilon, false);
    };
    CAPTURE(seed, mean.iterations);
    CHECK(mean.status == Status::converged);
    CHECK_THAT(mean.objective, WithinAbs(objective(mean.weights), mean.duality_gap + 1e-12));
    CHECK(mean.objective <= objective(histograms * shares));
    // Bins that are within the root of epsilon of another are blurred together.
    for (int j = 0; j < 50; ++j) {
      if ((cost.col(j).array() < 20 * epsilon).count() == 1)
        CHECK_THAT(mean.weights[j], WithinRel(histograms(j, 0), 0.01));
    }
  }
}

TEST_CASE("huge costs that no plan needs do not stall an entropic barycenter", "[barycenter]") {
  const int seed = GENERATE(range(1, 16));
  Generator generator(seed);
  const MatrixXd usual = generator.matrix(30, 30);
  const auto avoided = (generator.matrix(30, 30).array() < 0.2).eval();
  const MatrixXd histograms = draw_histograms(generator, 30, 3);
  const auto mean_with = [&](double huge) {
    return kantor::barycenter(MatrixXd(avoided.select(huge, usual)), histograms, kantor::uniform(3),
                              kantor::Sinkhorn{.epsilon = 0.05});
  };
  for (const double huge : {1e6, 1e12, 1e30}) {
    const auto mean = mean_with(huge);
    CAPTURE(seed, huge);
    CHECK(mean.status == Status::converged);
    CHECK(mean.iterations < 500);
    CHECK_THAT(mean.objective, WithinRel(mean_with(10).objective, 1e-6));
  }
}

TEST_CASE("the exact barycenter keeps its bounds on awkward clouds", "[barycenter][fuzz]") {
  for (const int seed : fuzz_seeds(0, 30)) {
    Generator generator(seed);
    const int n = generator.integer(1, 30);
    const MatrixXd points = awkward_points(generator, n, 2);
    const kantor::PointCloud cloud(
        points, seed % 3 == 0 ? awkward_points(generator, generator.integer(1, 60), 2) : points);
    const MatrixXd histograms = heavy_tailed_histograms(generator, n, 2);
    const VectorXd shares = generator.weights(2);
    const bool as_if_large = seed % 2 == 0;
    const Lowered stored(kantor::detail::most_stored_entries, as_if_large ? 0 : 1 << 20);
    const Lowered by_size(kantor::detail::stored_entries_per_coordinate, 0);
    const Lowered shared(kantor::detail::most_shared_entries, 0);
    const Lowered guess(kantor::detail::most_pairs_to_try_first_guess, as_if_large ? 0 : 1 << 20);
    const auto mean = kantor::barycenter(cloud, histograms, shares);
    const MatrixXd cost = cloud.to_dense();
    const double optimum = optimum_of_two(cost, histograms, shares);
    const double rounding = 1e-11 * optimum + 1e-15 * cost.maxCoeff();
    CAPTURE(seed, mean.iterations, optimum, mean.duality_gap);
    CHECK(mean.status == Status::converged);
    CHECK(mean.objective - mean.duality_gap <= optimum + rounding);
    CHECK_THAT(mean.objective, WithinAbs(optimum, 1e-3 * optimum + rounding));
  }
}

TEST_CASE("a barycenter refuses the entropy that it does not have", "[barycenter]") {
  const MatrixXd unit = MatrixXd::Identity(2, 2);
  const auto attempt = [&](const kantor::Sinkhorn& method) {
    (void)kantor::barycenter(unit, unit, kantor::uniform(2), method);
  };
  CHECK_REFUSED("Sinkhorn::entropy is relative",
                attempt({.epsilon = 1, .entropy = kantor::Entropy::relative}));
  CHECK_NOTHROW(attempt({.epsilon = 1, .entropy = kantor::Entropy::plain}));
  CHECK_NOTHROW(attempt({.epsilon = 1}));
  CHECK_REFUSED("time_limit is -1", attempt({.epsilon = 1, .time_limit = -1}));
}

TEST_CASE("a barycenter of histograms can be stopped anywhere", "[barycenter]") {
  Generator generator(2);
  const kantor::Grid grid({5, 6});
  const MatrixXd cost = grid.to_dense() + generator.matrix(30, 30);
  const MatrixXd histograms = 3 * draw_histograms(generator, 30, 2);
  const VectorXd shares = generator.weights(2);
  const auto check_weights = [](const kantor::Barycenter<>& mean) {
    CHECK(mean.weights.minCoeff() >= 0);
    CHECK_THAT(mean.weights.sum(), WithinRel(3, 1e-9));
    CHECK(std::abs(mean.objective) < 200);
    CHECK(mean.marginal_error <= 2);
    return mean.status;
  };
  const auto check_bounds = [&](const kantor::Barycenter<>& mean) {
    CHECK(mean.objective >= mean_cost(cost, histograms, shares, mean.weights) - 1e-12);
    CHECK(mean.objective - mean.duality_gap <= optimum_of_two(cost, histograms, shares) + 1e-12);
    return check_weights(mean);
  };
  const Lowered guess(kantor::detail::most_pairs_to_try_first_guess, 0);
  stop_everywhere([&] { return kantor::barycenter(cost, histograms, shares, {.threads = 1}); },
                  check_bounds);
  CHECK(check_bounds(kantor::barycenter(cost, histograms, shares, {.time_limit = 0})) ==
        Status::stopped);

  kantor::Sinkhorn method{.epsilon = 0.5, .threads = 1};
  stop_everywhere([&] { return kantor::barycenter(cost, histograms, shares, method); },
                  check_weights);
  stop_everywhere([&] { return kantor::barycenter(grid, histograms, shares, method, {true}); },
                  check_weights);
  method.time_limit = 0;
  CHECK(check_weights(kantor::barycenter(grid, histograms, shares, method)) == Status::stopped);
}

TEST_CASE("a free barycenter that is stopped does not understate its objective", "[barycenter]") {
  Generator generator(3);
  const std::vector<kantor::Measure<>> clouds{
      {generator.matrix(40, 2)}, {generator.matrix(33, 2)}, {generator.matrix(21, 2)}};
  const auto check = [&](const kantor::FreeSupportBarycenter<>& mean) {
    double objective = 0;
    for (const auto& [y, unused] : clouds)
      objective +=
          kantor::solve(distance_powers(mean.points, y), mean.weights, kantor::uniform(y.rows()))
              .cost /
          3;
    CHECK(mean.objective >= objective - 1e-12);
    CHECK(mean.objective <= (mean.iterations > 0 ? objective + 1e-12 : 2));
    return mean.status;
  };
  const auto mean_with = [&](const kantor::FreeSupportOptions& options) {
    return kantor::free_support_barycenter(clouds, kantor::uniform(3), options);
  };
  stop_everywhere([&] { return mean_with({.threads = 1}); }, check);
  CHECK(check(mean_with({.time_limit = 0})) == Status::stopped);
  const auto after_one =
      mean_with({.on_progress = [](const kantor::Progress& now) { return now.iterations < 1; }});
  CHECK(check(after_one) == Status::stopped);
  CHECK(after_one.iterations == 1);
}

}  // namespace
}  // namespace testing
