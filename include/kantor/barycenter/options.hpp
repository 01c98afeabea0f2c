#pragma once

// The options and the result of a barycenter of histograms.

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <optional>

#include "kantor/core/status.hpp"

namespace kantor {

struct BarycenterSummary {
  Status status = Status::iteration_limit;
  /// The mean, by shares, of the costs of moving each histogram onto the barycenter. With
  /// `Sinkhorn` they include the entropy term.
  double objective = 0;
  /// The optimum and the true objective of the weights are both within this of `objective`, and of
  /// each other. It is infinite where no bound is known.
  double duality_gap = 0;
  /// The mean, by shares, of the L1 distance between the barycenter and where a histogram's plan
  /// puts its mass, as a fraction of the total.
  double marginal_error = 0;
  std::int64_t iterations = 0;
};

template <class Real = double>
struct Barycenter : BarycenterSummary {
  /// The mean histogram. Its total is that of each input.
  Eigen::Matrix<Real, Eigen::Dynamic, 1> weights;
};

/// For the barycenter without entropy.
struct BarycenterOptions {
  /// Accepted duality gap, as a fraction of the optimum.
  double tolerance = 1e-3;
  std::int64_t max_iterations = 1000000;
  /// 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s, with the best bounds so far, which may be
  /// infinite at first. Return false to stop.
  std::function<bool(const BarycenterSummary&)> on_progress = {};
  /// Seconds after which the call ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

/// For the barycenter with `Sinkhorn`.
struct EntropicBarycenterOptions {
  /// Removes the blur of the entropy, by averaging Sinkhorn divergences (Janati et al., ICML 2020).
  /// The cost must be symmetric. Undoing a blur is ill posed, so the solve ends as
  /// `Status::stalled` if the objective is proven but does not determine the weights.
  bool debiased = false;
};

}  // namespace kantor
