// Solves a problem with a known answer on both back ends, and says whether it was given threads.

#include <kantor/kantor.hpp>

#include <cmath>
#include <iostream>

int main() {
  Eigen::MatrixXd cost(2, 2);
  cost << 3, 1, 2, 4;
  const Eigen::VectorXd weights = kantor::uniform(2);

  const auto exact = kantor::solve(cost, weights, weights);
  const auto entropic =
      kantor::solve(cost, weights, weights, kantor::Balanced{}, kantor::Sinkhorn{.epsilon = 0.05});

#ifdef _OPENMP
  std::cout << "threads: yes\n";
#else
  std::cout << "threads: no\n";
#endif
  return std::abs(exact.cost - 1.5) < 1e-12 && std::abs(entropic.cost - 1.5) < 1e-4 ? 0 : 1;
}
