// A gradient flow on release 1.0's Sinkhorn divergence, whose own bridges have no gradients.
// release.py compiles this against that release's headers.
#include <kantor/kantor.hpp>

#include <chrono>
#include <limits>

/// Takes one step and then `steps` more between two row-major clouds. Returns the mean seconds of
/// the latter, and sets `value` to the last divergence, or to NaN if one did not converge.
extern "C" double kantor_flow(const double* from, const double* to, int size, int dimension,
                              double epsilon, double tau, double rate, int steps, int threads,
                              double* value) {
  using Points = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Clock = std::chrono::steady_clock;
  Eigen::MatrixXd x = Eigen::Map<const Points>(from, size, dimension);
  const Eigen::MatrixXd y = Eigen::Map<const Points>(to, size, dimension);
  const Eigen::VectorXd weights = Eigen::VectorXd::Constant(size, 1.0 / size);
  Clock::time_point start;
  for (int step = 0; step <= steps; ++step) {
    if (step == 1) start = Clock::now();
    const auto divergence = kantor::sinkhorn_divergence(
        x, y, weights, weights, kantor::Sinkhorn{.epsilon = epsilon, .threads = threads},
        kantor::Unbalanced{tau, tau});
    if (divergence.status != kantor::Status::converged)
      return *value = std::numeric_limits<double>::quiet_NaN();
    *value = divergence.value;
    x -= rate * divergence.gradients().x;
  }
  return std::chrono::duration<double>(Clock::now() - start).count() / steps;
}
