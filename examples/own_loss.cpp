// A Gromov loss of your own. This one is capped, so that a few wild distances cannot decide.
#include <kantor/kantor.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

int main() {
  constexpr int size = 12;
  Eigen::MatrixXd points(size, 2);
  for (int i = 0; i < size; ++i) points.row(i) << i * std::cos(i), i * std::sin(i);
  const Eigen::MatrixXd first = kantor::pairwise_distances(points);
  // The same points in the opposite order, with one distance badly measured.
  Eigen::MatrixXd second = first.reverse();
  second(8, 10) = second(10, 8) = 500;
  const Eigen::VectorXd weights = kantor::uniform(size);

  const auto report = [&](const char* name, const kantor::GromovOptions& options) {
    const Eigen::MatrixXd plan =
        kantor::gromov_wasserstein(first, second, weights, weights, options).plan;
    std::cout << name << ": " << std::lround(size * plan.rowwise().reverse().trace()) << " of "
              << size << " right\n";
  };
  report("squared", {});
  const auto capped = [](double x, double y) { return std::min((x - y) * (x - y), 25.0); };
  report("capped", {.custom_loss = capped});
}
