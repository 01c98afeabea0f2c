#pragma once

#include <torch/optim/optimizer.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "deep/framing.hpp"
#include "deep/resnet.hpp"

namespace kantor::programs {

/// All that is needed to build a network, apart from its weights.
struct Blueprint {
  /// 0 for a ResNet that only gives features.
  std::int64_t classes = 0;
  /// That of the images which the network is to label.
  Framing framing = {};
  /// With no stages, the network is the small one.
  ResNetShape resnet = {};
  /// The width of a layer between the ResNet and the classifier, or 0 for none. Only saved
  /// networks of format 1 have one.
  std::int64_t neck = 0;

  [[nodiscard]] bool pretrained() const { return !resnet.stages.empty(); }
};

struct NetworkOutputs {
  torch::Tensor embeddings;
  /// In `double`, where a small one does not round to 0.
  torch::Tensor probabilities;
};

/// An embedding and a classifier: two convolutions under a perceptron, or a ResNet under one layer.
class ImageNetwork : public torch::nn::Module {
 public:
  explicit ImageNetwork(const Blueprint& blueprint);

  [[nodiscard]] const Blueprint& blueprint() const { return blueprint_; }
  /// Null in the small network.
  [[nodiscard]] ResNet* resnet() const { return resnet_.get(); }
  [[nodiscard]] torch::Device device() const { return parameters().front().device(); }

  /// The ResNet's output, or else the pixels. `x` has passed the stages before `first_stage`.
  [[nodiscard]] torch::Tensor features(const torch::Tensor& x, int first_stage);
  [[nodiscard]] NetworkOutputs forward(const torch::Tensor& x, int first_stage);

  /// For a ResNet the ELOT paper's: descent with momentum, ten times slower on the pretrained
  /// weights than `rate`. For the small network, Adam.
  [[nodiscard]] std::unique_ptr<torch::optim::Optimizer> make_optimiser(
      std::optional<double> rate) const;

 private:
  Blueprint blueprint_;
  std::shared_ptr<ResNet> resnet_;
  torch::nn::Sequential embed_;
  torch::nn::Sequential classify_;
};

}  // namespace kantor::programs
