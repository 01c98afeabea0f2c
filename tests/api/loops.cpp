// The forms of the distances that resume from one call to the next.
#include <Eigen/Core>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <utility>

#include "kantor/detail/sinkhorn/term_engine.hpp"
#include "kantor/distances.hpp"
#include "support/measures.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using kantor::detail::Moments;
using kantor::detail::TermEngine;

template <class Reusable>
kantor::Distance<> measured_by(Reusable& distance, const CloudProblem& c) {
  return distance(c.x, c.y, c.a, c.b);
}

kantor::Distance<> divergence_afresh(const kantor::SinkhornDivergence& like,
                                     const CloudProblem& c) {
  kantor::SinkhornDivergence fresh(like.method(), like.rule());
  return measured_by(fresh, c);
}

void check_same_distance(const kantor::Distance<>& found, const kantor::Distance<>& expected,
                         double accuracy) {
  REQUIRE(found.status == Status::converged);
  REQUIRE(expected.status == Status::converged);
  CHECK(std::abs(found.value - expected.value) <= accuracy * (1e-3 + expected.value));
  const kantor::Gradients<> slopes = found.gradients();
  const kantor::Gradients<> wanted = expected.gradients();
  CHECK((slopes.x - wanted.x).norm() <= 10 * accuracy);
  CHECK((slopes.y - wanted.y).norm() <= 10 * accuracy);
  CHECK((slopes.a - wanted.a).norm() <= 100 * accuracy);
  CHECK((slopes.b - wanted.b).norm() <= 100 * accuracy);
}

/// Changes one thing about the clouds, or nothing.
void change_clouds(CloudProblem& c, int kind, Generator& generator) {
  const auto n = static_cast<int>(c.x.rows());
  const auto m = static_cast<int>(c.y.rows());
  const auto dimension = static_cast<int>(c.x.cols());
  if (kind == 0) c.x += 0.02 * generator.matrix(n, dimension);
  if (kind == 1) c.y += 0.02 * generator.matrix(m, dimension);
  if (kind == 2) c.x = 2 * generator.matrix(n, dimension);
  if (kind == 3) c.y(m - 1, dimension - 1) += 0.5;
  if (kind == 4) c.a = generator.weights(n);
  if (kind == 5) c.b = generator.weights(m);
  if (kind == 6) c = CloudProblem(generator, 3 + (7 * n) % 31, m, 2 + (dimension + 3) % 8);
  if (kind == 7) {
    c.x.swap(c.y);
    c.a.swap(c.b);
  }
}

int drawn_below(Generator& generator, int count) {
  return static_cast<int>(generator.uniform(0, count));
}

TEST_CASE("a resumed divergence is the fresh one, whatever changed", "[distance][loops]") {
  Generator generator(GENERATE(1, 2));
  CloudProblem c(generator, 19, 23, 2);
  kantor::SinkhornDivergence divergence({.epsilon = 0.3, .tolerance = 1e-9});
  const kantor::Distance<> first = measured_by(divergence, c);
  const kantor::Distance<> copy = divergence_afresh(divergence, c);
  for (int step = 0; step < 60; ++step) {
    const int kind = drawn_below(generator, 14);
    CAPTURE(step, kind);
    change_clouds(c, kind, generator);
    // A smaller epsilon would cut the plan into parts, whose potentials are all but arbitrary.
    if (kind == 8) divergence.method().epsilon = generator.uniform(0.2, 1);
    if (kind == 9) divergence.rule() = kantor::Unbalanced{generator.uniform(0.1, 3)};
    if (kind == 10) divergence.rule() = kantor::Balanced{};
    if (kind == 11) {
      c.y = c.x;
      c.b = c.a;
    }
    if (kind == 12) c.a[0] += std::exchange(c.a[1], 0);
    check_same_distance(measured_by(divergence, c), divergence_afresh(divergence, c), 1e-7);
  }
  check_same_distance(first, copy, 0);
  divergence.reset();
  check_same_distance(measured_by(divergence, c), divergence_afresh(divergence, c), 0);
}

TEST_CASE("a resumed Wasserstein distance is the fresh one, whatever changed",
          "[distance][loops]") {
  Generator generator(3);
  CloudProblem c(generator, 19, 23, 2);
  kantor::Wasserstein distance;
  for (int step = 0; step < 60; ++step) {
    const int kind = drawn_below(generator, 11);
    CAPTURE(step, kind);
    change_clouds(c, kind, generator);
    if (kind == 8) distance.p() = generator.chance(0.5) ? 2 : generator.uniform(1.5, 4);
    if (kind == 9) distance.reset();
    check_same_distance(measured_by(distance, c),
                        kantor::wasserstein(c.x, c.y, c.a, c.b, distance.p()), 1e-9);
  }
  for (const double p : {1.0, 60.0, 2.0}) {
    distance.p() = p;
    distance.metric() = kantor::Metric::manhattan;
    const double fresh = kantor::wasserstein(c.x, c.y, c.a, c.b, p, distance.metric()).value;
    CHECK(std::abs(measured_by(distance, c).value - fresh) < 1e-10);
  }
}

TEST_CASE("a flow follows the true gradient, in ever fewer sweeps", "[distance][loops]") {
  Generator generator(4);
  CloudProblem c(generator, 40, 30, GENERATE(2, 9));
  int reports = 0;
  kantor::SinkhornDivergence divergence(
      {.epsilon = 0.1, .on_progress = [&](const kantor::Progress&) { return ++reports > 0; }},
      kantor::Unbalanced{GENERATE(1.0, kantor::detail::infinity)});
  // The moving cloud is either argument.
  const bool second = GENERATE(false, true);
  MatrixXd& moving = second ? c.y : c.x;
  const VectorXd inverse_weights = (second ? c.b : c.a).cwiseInverse();
  MatrixXd slope;
  int at_first = 0;
  for (int step = 0; step < 8; ++step) {
    if (step > 0) moving -= 0.005 * (inverse_weights.asDiagonal() * slope);
    reports = 0;
    const kantor::Gradients<> slopes = measured_by(divergence, c).gradients();
    slope = second ? slopes.y : slopes.x;
    if (step == 0) at_first = reports;
  }
  CHECK(2 * reports < at_first);

  const double h = 1e-4;
  moving += h * slope;
  const double above = measured_by(divergence, c).value;
  moving -= 2 * h * slope;
  const double below = measured_by(divergence, c).value;
  CHECK(std::abs((above - below) / (2 * h) / slope.squaredNorm() - 1) < 1e-4);
}

TEST_CASE("a resumed divergence keeps its digits as the clouds close in", "[distance][loops]") {
  Generator generator(5);
  const MatrixXd y = generator.matrix(40, 2);
  kantor::SinkhornDivergence divergence(kantor::Sinkhorn{.epsilon = 0.01});
  for (double shift = 0.1; shift > 1e-6; shift /= 3) {
    CAPTURE(shift);
    const kantor::Distance<> found = divergence(MatrixXd(y.array() + shift), y);
    CHECK(found.status == Status::converged);
    CHECK(std::abs(found.value / (2 * shift * shift) - 1) < 0.02);
  }
}

TEST_CASE("a divergence depends on neither its kernels' form nor the threads",
          "[distance][loops]") {
  Generator generator(6);
  const CloudProblem c(generator, 750, 400, GENERATE(2, 8));
  kantor::SinkhornDivergence divergence({.epsilon = 0.3, .threads = 1}, kantor::Unbalanced{2});
  const kantor::Distance<> stored = divergence_afresh(divergence, c);
  divergence.method().threads = 2;
  check_same_distance(divergence_afresh(divergence, c), stored, 0);
  {
    const Lowered late_pulls(Moments::most_words, 0);
    check_same_distance(divergence_afresh(divergence, c), stored, 1e-6);
  }
  const Lowered no_room(TermEngine::most_kernel_words, 0);
  const Lowered no_costs(kantor::detail::most_stored_entries, 0);
  check_same_distance(divergence_afresh(divergence, c), stored, 1e-6);
}

TEST_CASE("a loop goes on after a stop, a limit or an exception", "[distance][loops]") {
  Generator generator(7);
  CloudProblem c(generator, 30, 25, 2);
  const auto exercise = [&](auto& distance, const std::function<kantor::Distance<>()>& afresh) {
    const auto usual = distance.method();
    const auto go_on = [&] {
      distance.method() = usual;
      check_same_distance(measured_by(distance, c), afresh(), 1e-7);
      change_clouds(c, 2, generator);
    };
    go_on();
    for (int last = 1;; last *= 2) {
      const auto status = [&] {
        const StopAtCheckpoint stop(last, /*abrupt=*/true);
        return measured_by(distance, c).status;
      }();
      go_on();
      if (status == Status::converged) break;
      CHECK(status == Status::stopped);
    }
    distance.method().time_limit = 0;
    CHECK(measured_by(distance, c).status == Status::stopped);
    go_on();
    distance.method().on_progress = [](const kantor::Progress&) -> bool {
      throw std::range_error("from the callback");
    };
    CHECK_THROWS_AS(measured_by(distance, c), std::range_error);
    go_on();
    CloudProblem spoilt = c;
    spoilt.b[1] = -1;
    CHECK_REFUSED("b[1] is -1", (void)measured_by(distance, spoilt));
    go_on();
    distance.method().max_iterations = 0;
    CHECK(measured_by(distance, c).status == Status::iteration_limit);
    go_on();
  };
  kantor::SinkhornDivergence divergence({.epsilon = 0.05, .tolerance = 1e-9});
  exercise(divergence, [&] { return divergence_afresh(divergence, c); });
  kantor::Wasserstein distance;
  exercise(distance, [&] { return kantor::wasserstein(c.x, c.y, c.a, c.b); });
}

}  // namespace
}  // namespace testing
