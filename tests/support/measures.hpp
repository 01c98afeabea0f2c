// What the tests of distances and barycenters share.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>

#include "support/checks.hpp"
#include "support/stops.hpp"

namespace testing {

/// Two weighted clouds.
struct CloudProblem {
  Eigen::MatrixXd x, y;
  Eigen::VectorXd a, b;

  CloudProblem(Generator& generator, int n, int m, int dimension)
      : x(generator.matrix(n, dimension)),
        y(generator.matrix(m, dimension).array() + 0.3),
        a(generator.weights(n)),
        b(generator.weights(m)) {}
};

inline Eigen::MatrixXd distance_powers(const Eigen::MatrixXd& x, const Eigen::MatrixXd& y,
                                       double p = 2) {
  Eigen::MatrixXd cost(x.rows(), y.rows());
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    for (Eigen::Index j = 0; j < y.rows(); ++j)
      cost(i, j) = std::pow((x.row(i) - y.row(j)).norm(), p);
  }
  return cost;
}

/// Draws from outliers, heavy tails, far clusters and duplicates.
inline Eigen::MatrixXd awkward_points(Generator& generator, int count, int dimension) {
  Eigen::MatrixXd points = generator.matrix(count, dimension);
  if (generator.chance(0.3)) points = (3.14 * (points.array() - 0.5)).tan();
  if (generator.chance(0.3)) points = (3 * points).array().floor();
  if (generator.chance(0.3))
    points.topRows(count / 2).array() += std::pow(10, generator.uniform(1, 4));
  if (generator.chance(0.3)) points.row(0).array() -= std::pow(10, generator.uniform(1, 6));
  return points;
}

/// Stops `call` at checkpoints from its first to its middle. `check(result)` returns the status.
template <class Call, class Check>
void stop_everywhere(const Call& call, const Check& check) {
  const std::int64_t all = [&] {
    const StopAtCheckpoint never;
    (void)call();
    return never.checkpoints();
  }();
  REQUIRE(all > 1);
  for (std::int64_t last = 1; last <= all / 2; last += 1 + last / 2) {
    CAPTURE(last, all);
    std::int64_t later = 0;
    const auto result = [&] {
      const StopAtCheckpoint stop(last, /*abrupt=*/true);
      auto found = call();
      later = stop.checkpoints() - last;
      return found;
    }();
    CHECK(check(result) == Status::stopped);
    CHECK(later <= 20);
  }
}

}  // namespace testing
