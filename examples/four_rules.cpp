// The same problem under each rule. The last source is an outlier, far from every target.
#include <kantor/kantor.hpp>

#include <iostream>

int main() {
  using namespace kantor;
  const Eigen::MatrixXd x{{0}, {1}, {2}, {13}};
  const Eigen::MatrixXd y{{0}, {1}, {2}, {3}};
  const Eigen::VectorXd w = uniform(4);
  const PointCloud cost(x, y);

  const auto show = [](const char* rule, const auto& result) {
    std::cout << rule << " moves " << result.mass << " with objective " << result.objective << '\n';
  };
  show("balanced", solve(cost, w, w));
  show("partial", solve(cost, w, w, Partial{.mass = 0.5}));
  // Mass left behind costs 2 on each side.
  show("unbalanced",
       solve(cost, w, w,
             Unbalanced{.tau_source = 2, .tau_target = 2, .divergence = Divergence::tv}));
  // Only negative costs attract mass, so with this offset only pairs less than 2 apart do.
  show("elastic", solve(PointCloud(x, y, Metric::squared_euclidean, -4), w, w, Elastic{}));
}
