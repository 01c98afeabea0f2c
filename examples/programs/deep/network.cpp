#include "deep/network.hpp"

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>
#include <torch/optim/sgd.h>

namespace kantor::programs {

namespace nn = torch::nn;

ImageNetwork::ImageNetwork(const Blueprint& blueprint) : blueprint_(blueprint) {
  if (blueprint.pretrained()) {
    resnet_ = register_module("resnet", std::make_shared<ResNet>(blueprint.resnet));
    if (blueprint.classes == 0) return;
    const std::int64_t width = blueprint.resnet.stages.back().outer;
    const std::int64_t neck = blueprint.neck;
    embed_ = neck > 0 ? nn::Sequential(nn::Linear(width, neck), nn::BatchNorm1d(neck), nn::ReLU())
                      : nn::Sequential(nn::Identity());
    classify_ = nn::Sequential(nn::Linear(neck > 0 ? neck : width, blueprint.classes));
  } else {
    const Framing& input = blueprint.framing;
    const std::int64_t cells = ((input.height + 3) / 4) * ((input.width + 3) / 4);
    embed_ =
        nn::Sequential(nn::Conv2d(nn::Conv2dOptions(input.channels, 32, 5).stride(2).padding(2)),
                       nn::ReLU(), nn::Conv2d(nn::Conv2dOptions(32, 64, 3).stride(2).padding(1)),
                       nn::ReLU(), nn::Flatten(), nn::Linear(64 * cells, 64), nn::ReLU());
    classify_ = nn::Sequential(nn::Linear(64, 64), nn::ReLU(), nn::Linear(64, blueprint.classes));
  }
  register_module("embed", embed_);
  register_module("classify", classify_);
}

torch::Tensor ImageNetwork::features(const torch::Tensor& x, int first_stage) {
  const torch::Tensor input = x.to(device());
  return resnet_ ? resnet_->run(input, first_stage, ResNet::stage_count) : input;
}

NetworkOutputs ImageNetwork::forward(const torch::Tensor& x, int first_stage) {
  const torch::Tensor embeddings = embed_->forward(features(x, first_stage));
  return {embeddings.to(torch::kCPU).to(torch::kDouble),
          classify_->forward(embeddings).to(torch::kCPU).softmax(1, torch::kDouble)};
}

std::unique_ptr<torch::optim::Optimizer> ImageNetwork::make_optimiser(
    std::optional<double> rate) const {
  namespace optim = torch::optim;
  if (!resnet_) return std::make_unique<optim::Adam>(parameters(), rate.value_or(3e-3));
  const auto at_rate = [&](double share) {
    return optim::SGDOptions(share * rate.value_or(0.01)).momentum(0.9).weight_decay(5e-4);
  };
  std::vector<optim::OptimizerParamGroup> groups;
  groups.emplace_back(resnet_->parameters(), std::make_unique<optim::SGDOptions>(at_rate(0.1)));
  groups.emplace_back(embed_->parameters());
  groups.emplace_back(classify_->parameters());
  return std::make_unique<optim::SGD>(std::move(groups), at_rate(1));
}

}  // namespace kantor::programs
