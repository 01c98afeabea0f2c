#pragma once

#include <concepts>
#include <limits>

#include "kantor/adapt/gromov_step.hpp"
#include "kantor/adapt/joint_step.hpp"
#include "kantor/interop/torch/attach.hpp"

namespace kantor::libtorch {

/// As `adapt::Outputs`: what a network makes of a batch, a row for each point.
struct Outputs {
  torch::Tensor embeddings = {};
  /// Not logits. A source may leave them out, unless the label cost is `agreement`.
  torch::Tensor probabilities = {};
};

/// As `adapt::StepResult`. The tensors have the device and type of the target's embeddings.
struct StepLoss {
  Status status = Status::converged;
  double mass = 0;
  /// The cost of the plan, as a scalar that autograd can differentiate once, with the plan held
  /// constant.
  torch::Tensor value;
  torch::Tensor plan;
};

}  // namespace kantor::libtorch

namespace kantor::detail {

inline adapt::Matrix matrix_of(const char* name, const torch::Tensor& tensor) {
  if (!tensor.defined()) return {};
  return libtorch::view<double>(readable<double>(name, tensor, 2));
}

inline adapt::Classes classes_of(const char* name, const torch::Tensor& tensor) {
  if (!tensor.defined()) return {};
  if (!c10::isIntegralType(tensor.scalar_type(), /*includeBool=*/true))
    reject(name, " is of type ", c10::toString(tensor.scalar_type()), ", but must hold integers");
  // What an int cannot hold must stay out of range, for the step to refuse.
  constexpr int most = std::numeric_limits<int>::max();
  return libtorch::view<std::int64_t>(readable<std::int64_t>(name, tensor, 1).clamp(-most, most))
      .cast<int>();
}

inline void attach(torch::Tensor& value, const libtorch::Outputs& inputs,
                   const adapt::Outputs& gradient) {
  if (wants_gradient(inputs.embeddings))
    attach(value, inputs.embeddings, libtorch::to_tensor(gradient.embeddings));
  if (wants_gradient(inputs.probabilities))
    attach(value, inputs.probabilities, libtorch::to_tensor(gradient.probabilities));
}

}  // namespace kantor::detail

namespace kantor::libtorch {

/// The transport term of one mini-batch: ELOT's, DeepJDOT's, JUMBOT's or m-POT's from a
/// `JointStep`, and Deep FGW-JDOT's from a `GromovStep`. The arguments are the step's, as real
/// tensors of any type and device. Keep the step from batch to batch, and it keeps its memory.
///
/// @throws InvalidInput as the step does, and for a tensor that is sparse, complex, of another
///     rank or has a forward-mode tangent.
template <class Step>
requires std::same_as<Step, adapt::JointStep> || std::same_as<Step, adapt::GromovStep>
[[nodiscard]] StepLoss step_loss(Step& step, const Outputs& source,
                                 const torch::Tensor& source_classes, const Outputs& target,
                                 const torch::Tensor& known = {}) {
  const adapt::StepResult& result =
      step({detail::matrix_of("source.embeddings", source.embeddings),
            detail::matrix_of("source.probabilities", source.probabilities)},
           detail::classes_of("source_classes", source_classes),
           {detail::matrix_of("target.embeddings", target.embeddings),
            detail::matrix_of("target.probabilities", target.probabilities)},
           detail::classes_of("known", known));
  const torch::TensorOptions options = detail::options_like(target.embeddings);
  StepLoss loss{result.status, result.mass,
                torch::scalar_tensor(result.loss, torch::kDouble).to(options),
                to_tensor(result.plan).to(options)};
  detail::attach(loss.value, source, result.source);
  detail::attach(loss.value, target, result.target);
  return loss;
}

}  // namespace kantor::libtorch
