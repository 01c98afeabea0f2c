// Sinkhorn between point clouds. The plan is applied to the points without ever being stored.
#include <kantor/kantor.hpp>

#include <iomanip>
#include <iostream>

int main() {
  using namespace kantor;
  const Eigen::Index n = 2000;
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(n, 2);
  const Eigen::MatrixXd y = x.rowwise() + Eigen::RowVector2d(3, 1);

  const auto result =
      solve(PointCloud(x, y), uniform(n), uniform(n), Balanced{}, Sinkhorn{.epsilon = 0.05});

  // Each source goes to the mean of its targets: (P y)[i] / (P 1)[i].
  const Eigen::VectorXd sent = result.plan.source_marginal();
  const Eigen::MatrixXd arrived = sent.cwiseInverse().asDiagonal() * result.plan.apply(y);
  std::cout << to_string(result.status) << "; the points moved by " << std::fixed
            << std::setprecision(2) << (arrived - x).colwise().mean() << " on average\n";
}
