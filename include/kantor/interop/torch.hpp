#pragma once

// LibTorch's tensors as Eigen matrices, and transport as a loss that its autograd can train on.

#include "kantor/detail/interop/torch/step_loss.hpp"
#include "kantor/detail/interop/torch/transport_loss.hpp"
#include "kantor/interop/tensors.hpp"

namespace kantor::libtorch {

/// The tensors have the cost's device and type.
struct TransportLoss : Summary {
  /// `objective`, as a scalar that autograd can differentiate once.
  torch::Tensor value;
  /// Dense, and a constant to autograd.
  torch::Tensor plan;
};

/// `kantor::solve` on tensors: an n x m cost, and weights of n and of m entries. The loss is the
/// whole objective, whose gradient in the cost is the plan; it also has gradients in the weights.
/// If the status is `infeasible`, the loss is infinite and the gradients are 0.
///
/// A contiguous `float` or `double` cost on the CPU is read in place. Any other real tensor is
/// copied, and its gradient has its own device and type.
///
/// @throws InvalidInput as `solve` does, and for a tensor that is sparse, complex, of another rank
///     or has a forward-mode tangent.
template <Backend Method = NetworkSimplex>
[[nodiscard]] TransportLoss transport_loss(const torch::Tensor& cost, const torch::Tensor& source,
                                           const torch::Tensor& target, const AnyRule& rule = {},
                                           const Method& method = {}) {
  return detail::with_backend(method, [&](const auto& chosen) {
    return cost.defined() && cost.scalar_type() == torch::kFloat
               ? detail::transport_loss_in<TransportLoss, float>(cost, source, target, rule, chosen)
               : detail::transport_loss_in<TransportLoss, double>(cost, source, target, rule,
                                                                  chosen);
  });
}

/// Without a rule.
template <Backend Method>
[[nodiscard]] TransportLoss transport_loss(const torch::Tensor& cost, const torch::Tensor& source,
                                           const torch::Tensor& target, const Method& method) {
  return libtorch::transport_loss(cost, source, target, Balanced{}, method);
}

/// Without weights.
template <Backend Method = NetworkSimplex>
[[nodiscard]] TransportLoss transport_loss(const torch::Tensor& cost, const AnyRule& rule = {},
                                           const Method& method = {}) {
  detail::check_tensor("cost", cost, 2, 2);
  return libtorch::transport_loss(cost, to_tensor(uniform(cost.size(0))),
                                  to_tensor(uniform(cost.size(1))), rule, method);
}

/// Without weights or a rule.
template <Backend Method>
[[nodiscard]] TransportLoss transport_loss(const torch::Tensor& cost, const Method& method) {
  return libtorch::transport_loss(cost, Balanced{}, method);
}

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

/// The transport term of one mini-batch: ELOT's, DeepJDOT's, JUMBOT's or m-POT's from a
/// `JointStep`, and Deep FGW-JDOT's from a `GromovStep`. The arguments are the step's, as real
/// tensors of any type and device. Keep the step from batch to batch, and it keeps its memory.
///
/// @throws InvalidInput as the step does, and for a tensor that is sparse, complex, of another rank
///     or has a forward-mode tangent.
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
  const torch::Tensor plan =
      result.plan.size() > 0 ? to_tensor(result.plan) : to_tensor(result.sparse_plan);
  StepLoss loss{result.status, result.mass,
                torch::scalar_tensor(result.loss, torch::kDouble).to(options), plan.to(options)};
  detail::attach_outputs(loss.value, source, result.source);
  detail::attach_outputs(loss.value, target, result.target);
  return loss;
}

}  // namespace kantor::libtorch
