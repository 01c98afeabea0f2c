#pragma once

#include <Eigen/Core>

namespace kantor::programs {

/// The fraction of samples closer than the true match, where row i of `x` and of `y` is the same
/// sample, as a mean over the rows of both. It is 0 at best and 0.5 by chance. A row of NaN, which
/// was matched to nothing, counts as chance.
template <class Points>
[[nodiscard]] double foscttm(const Points& x, const Points& y) {
  const Eigen::Index n = x.rows();
  const Eigen::ArrayXd own = (x - y).rowwise().squaredNorm();
  Eigen::Index closer = 0;
  for (Eigen::Index i = 0; i < n; ++i) {
    if (x.row(i).hasNaN()) {
      closer += n - 1;
      continue;
    }
    Eigen::ArrayXd distances = (y.rowwise() - x.row(i)).rowwise().squaredNorm();
    distances[i] = own[i];
    closer += (distances < own[i]).count() + (distances < own).count();
  }
  return static_cast<double>(closer) / static_cast<double>(2 * n * (n - 1));
}

}  // namespace kantor::programs
