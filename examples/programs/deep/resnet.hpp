#pragma once

#include <torch/nn/module.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace kantor::programs {

struct ResNetShape {
  struct Stage {
    int blocks = 0;
    /// The channels within a block, and those that leave it.
    std::int64_t inner = 0;
    std::int64_t outer = 0;
  };

  std::int64_t stem = 0;
  /// Whether a block has three convolutions, as in ResNet-50, or two.
  bool bottleneck = false;
  std::vector<Stage> stages = {};
};

/// He et al., "Deep residual learning for image recognition", without the classifier. The stride is
/// on the 3 x 3 convolutions and the tensors are named as in torchvision and timm.
class ResNet : public torch::nn::Module {
 public:
  static constexpr int stage_count = 4;

  explicit ResNet(const ResNetShape& shape);

  /// Runs the stages from `first` to before `last`. The first includes the stem, and the last the
  /// mean over the image.
  [[nodiscard]] torch::Tensor run(torch::Tensor x, int first, int last);

  /// The first `count` stages keep their weights and statistics from now on.
  void freeze(int count);
  [[nodiscard]] int frozen() const { return frozen_; }
  void train(bool on = true) override;

  /// A hash of all that the frozen stages' outputs depend on, the same in every run and build.
  [[nodiscard]] std::uint64_t frozen_fingerprint() const;

  /// From a folder with a `.npy` file for each tensor.
  ///
  /// @throws UserError if one is missing, left over or of another shape.
  void read_weights(const std::filesystem::path& folder);

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Module>> frozen_parts() const;

  torch::nn::Conv2d stem_;
  torch::nn::BatchNorm2d stem_norm_;
  std::vector<torch::nn::Sequential> stages_;
  int frozen_ = 0;
};

/// That of the weights in such a folder.
[[nodiscard]] ResNetShape read_resnet_shape(const std::filesystem::path& folder);

}  // namespace kantor::programs
