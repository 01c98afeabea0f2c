// Two bakeries supply three cafes at the least total cost.
#include <kantor/kantor.hpp>

#include <iostream>

int main() {
  const Eigen::MatrixXd cost{{4, 6, 9},  // From each bakery to each cafe, per tray.
                             {5, 3, 2}};
  const Eigen::Vector2d baked(30, 20);
  const Eigen::Vector3d ordered(15, 25, 10);

  const auto result = kantor::solve(cost, baked, ordered);

  std::cout << to_string(result.status) << " at a cost of " << result.cost << '\n'
            << Eigen::MatrixXd(result.plan) << '\n';
}
