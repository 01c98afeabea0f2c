#pragma once

#include <Eigen/Core>

#include <functional>

namespace kantor::programs {

/// The fraction of samples closer than the true match, where row i of `x` and of `y` is the same
/// sample, as a mean over the rows of both. It is 0 at best and 0.5 by chance. A row of NaN, which
/// was matched to nothing, counts as chance.
///
/// It takes time for every pair, but no memory. `on_row` hears how many rows are done.
[[nodiscard]] inline double foscttm(const Eigen::ArrayXXd& x, const Eigen::ArrayXXd& y,
                                    const std::function<void(Eigen::Index)>& on_row = {}) {
  const Eigen::Index n = x.rows();
  Eigen::ArrayXd own = Eigen::ArrayXd::Zero(n);
  for (Eigen::Index d = 0; d < x.cols(); ++d) own += (y.col(d) - x.col(d)).square();
  Eigen::ArrayXd distances(n);
  Eigen::Index closer = 0;
  for (Eigen::Index i = 0; i < n; ++i) {
    if (on_row) on_row(i);
    if (x.row(i).hasNaN()) {
      closer += n - 1;
      continue;
    }
    distances.setZero();
    for (Eigen::Index d = 0; d < x.cols(); ++d) distances += (y.col(d) - x(i, d)).square();
    distances[i] = own[i];
    closer += (distances < own[i]).count() + (distances < own).count();
  }
  return static_cast<double>(closer) / static_cast<double>(2 * n * (n - 1));
}

}  // namespace kantor::programs
