// Two ways to give a cost without a dense matrix. In both, i may go only to i or i + 1.
#include <kantor/kantor.hpp>

#include <iostream>
#include <limits>

int main() {
  const Eigen::Vector3d source(2, 1, 1);
  const Eigen::Vector3d target(1, 1, 2);

  // An absent entry is a forbidden pair, so a cost of zero must be stored.
  Eigen::SparseMatrix<double> sparse(3, 3);
  for (int i = 0; i < 3; ++i) {
    sparse.insert(i, i) = 0;
    if (i + 1 < 3) sparse.insert(i, i + 1) = 5;
  }
  std::cout << "sparse: " << kantor::solve(sparse, source, target).cost << '\n';

  // The weights give a callable its shape, and infinity forbids a pair.
  const auto callable = [](Eigen::Index i, Eigen::Index j) {
    if (j == i) return 0.0;
    return j == i + 1 ? 5.0 : std::numeric_limits<double>::infinity();
  };
  std::cout << "callable: " << kantor::solve(callable, source, target).cost << '\n';

  // A problem with no plan is an outcome, not an exception.
  std::cout << "backwards: " << to_string(kantor::solve(sparse, target, source).status) << '\n';
}
