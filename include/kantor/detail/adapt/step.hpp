#pragma once

// What `JointStep` and `GromovStep` share.

#include <Eigen/Core>

#include "kantor/adapt/outputs.hpp"

namespace kantor::detail {

/// Above 1, for a softmax that was computed in low precision.
inline constexpr double largest_probability = 1.001;

inline void check_probabilities(const char* name, const adapt::Matrix& values, Eigen::Index rows,
                                Eigen::Index count) {
  if (values.rows() != rows || values.cols() != count) {
    reject(name, " is ", values.rows(), " x ", values.cols(), ", but must be ", rows, " x ", count);
  }
  for (Eigen::Index k = 0; k < values.size(); ++k) {
    if (values(k) >= 0 && values(k) <= largest_probability) continue;
    reject(name, "(", k / count, ", ", k % count, ") is ", values(k),
           ", but must be from 0 to 1: a probability, not a logit");
  }
}

/// What both steps ask of their arguments.
inline void check_batches(const adapt::Outputs& source, const adapt::Classes& source_classes,
                          const adapt::Outputs& target, const adapt::Classes& known) {
  const Eigen::Index n = source.embeddings.rows();
  const Eigen::Index m = target.embeddings.rows();
  const Eigen::Index count = target.probabilities.cols();
  if (n == 0 || m == 0)
    reject("the batches have ", n, " and ", m, " points, but neither may be empty");
  check_finite("source.embeddings", source.embeddings);
  check_finite("target.embeddings", target.embeddings);
  check_probabilities("target.probabilities", target.probabilities, m, count);
  check_classes("source_classes", source_classes, n, 0, count);
  if (known.size() > 0) check_classes("known", known, m, -1, count);
}

template <class Plan>
void check_last_plan(const Plan& plan, const adapt::Outputs& source, const adapt::Outputs& target) {
  if (plan.rows() == source.embeddings.rows() && plan.cols() == target.embeddings.rows()) return;
  reject("the last plan is ", plan.rows(), " x ", plan.cols(), ", but the batches have ",
         source.embeddings.rows(), " and ", target.embeddings.rows(), " points");
}

inline void zero_like(const adapt::Outputs& shape, adapt::Outputs& out) {
  out.embeddings.setZero(shape.embeddings.rows(), shape.embeddings.cols());
  out.probabilities.setZero(shape.probabilities.rows(), shape.probabilities.cols());
}

/// Makes a step's loss 0, and its gradients zeros in the shapes of its arguments.
inline void clear_loss(const adapt::Outputs& source, const adapt::Outputs& target,
                       adapt::StepResult& result) {
  result.loss = 0;
  zero_like(source, result.source);
  zero_like(target, result.target);
}

inline auto uniform_weights(Eigen::Index size) {
  return Eigen::VectorXd::Constant(size, 1 / static_cast<double>(size));
}

}  // namespace kantor::detail
