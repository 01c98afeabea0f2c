// Slides one cloud onto another. The solver resumes each step from the one before.
#include <kantor/kantor.hpp>

#include <chrono>
#include <iomanip>
#include <iostream>

int main() {
  using namespace kantor;
  const Eigen::Index n = 200;
  const Eigen::MatrixXd y = Eigen::MatrixXd::Random(n, 2);
  Eigen::MatrixXd x = y.rowwise() + Eigen::RowVector2d(4, 0);
  const Eigen::VectorXd weights = uniform(n);

  // The callback sees the progress of each solve, and stops it by returning false.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
  Solver solver(NetworkSimplex{.on_progress = [&](const Progress& progress) {
    std::cerr << "  " << progress.iterations << " pivots so far\n";
    return std::chrono::steady_clock::now() < deadline;
  }});

  for (int step = 0; step < 4; ++step) {
    const auto& result = solver.solve(PointCloud(x, y), weights, weights);  // Until the next call.
    if (result.status != Status::converged) return 1;
    std::cout << "step " << step << ": cost " << std::setprecision(4) << result.cost << '\n';
    x += 0.5 * (weights.cwiseInverse().asDiagonal() * (result.plan * y) - x);  // Half-way there.
  }
}
