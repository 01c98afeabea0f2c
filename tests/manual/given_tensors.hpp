// What the blocks of code in docs/libtorch.md take as given.
#pragma once

#include "deep/libtorch.hpp"

namespace manual {

/// Eight rows of numbers between -1 and 1, as a network might give.
inline torch::Tensor trainable(double phase) {
  return (torch::arange(16).square() + phase).sin().view({8, 2}).requires_grad_();
}

struct GivenTensors {
  torch::Tensor x = trainable(0), y = trainable(1);
  torch::Tensor a = torch::full({8}, 0.125), b = a;
  torch::Tensor source_embeddings = trainable(2), target_embeddings = trainable(3);
  torch::Tensor source_probabilities = trainable(4).softmax(1);
  torch::Tensor target_probabilities = trainable(5).softmax(1);
  torch::Tensor source_classes = torch::arange(8) % 2;
  torch::Tensor cross_entropy = torch::nll_loss(source_probabilities.log(), source_classes);
};

}  // namespace manual
