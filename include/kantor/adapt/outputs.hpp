#pragma once

// What passes between a network and a mini-batch step.

#include <Eigen/SparseCore>
#include <cmath>

#include "kantor/detail/adapt/points.hpp"
#include "kantor/status.hpp"

namespace kantor::adapt {

/// What a network makes of a batch, a row for each point; or the gradient of a loss in it.
struct Outputs {
  /// g(x).
  Matrix embeddings;
  /// f(g(x)), with a column for each class: probabilities, not logits.
  Matrix probabilities;
};

/// What `JointStep` and `GromovStep` return for one pair of batches.
struct StepResult {
  /// The solver's. If `infeasible`, the plan, the loss and the gradients are all 0. If
  /// `iteration_limit` or `stalled`, they belong to the plan that the solver had reached. A step
  /// has no time limit, and is never `stopped`.
  Status status = Status::converged;
  /// Between weights of total 1 on each side, which are uniform unless others were given. It is
  /// empty if `sparse_plan` is set and the batches have more than 2^24 pairs.
  Matrix plan;
  double mass = 0;
  /// The cost of the plan, without the rule's penalties or the entropy term.
  double loss = 0;
  /// The gradients of `loss`, with the plan held constant.
  Outputs source, target;
  /// The same plan, if a `GromovStep` found it without matrices: under the squared loss, with more
  /// than 1200 points in a batch. Otherwise it is 0 x 0.
  Eigen::SparseMatrix<double> sparse_plan = {};
};

/// The mean of -log probabilities(i, classes[i]) over the points whose class is known, or 0 if
/// there are none.
///
/// @param probabilities A row for each point, and a column for each class.
/// @param classes The class of each point, or -1.
/// @param gradient Of the shape of `probabilities`. The loss's gradient is added to it.
inline double cross_entropy(const Matrix& probabilities, const Classes& classes, Matrix& gradient) {
  detail::check_classes("classes", classes, probabilities.rows(), -1, probabilities.cols());
  if (gradient.rows() != probabilities.rows() || gradient.cols() != probabilities.cols()) {
    detail::reject("gradient is ", gradient.rows(), " x ", gradient.cols(),
                   ", but must have the shape of the probabilities");
  }
  const auto count = static_cast<double>((classes.array() >= 0).count());
  double loss = 0;
  for (Eigen::Index i = 0; i < classes.size(); ++i) {
    if (classes[i] < 0) continue;
    const double probability = detail::floored(probabilities(i, classes[i]));
    loss -= std::log(probability) / count;
    gradient(i, classes[i]) -= 1 / (probability * count);
  }
  return loss;
}

}  // namespace kantor::adapt
