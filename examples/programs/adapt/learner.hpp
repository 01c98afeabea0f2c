#pragma once

#include <cstdint>
#include <kantor/adapt/outputs.hpp>
#include <memory>

namespace kantor::programs {

/// An `adapt::AugmentingNetwork` behind virtual calls, so that the trainers are compiled once for
/// all kinds of network, and apart from LibTorch.
class Learner {
 public:
  virtual ~Learner() = default;

  virtual void initialise(int features, int classes, std::uint64_t seed) = 0;
  virtual const adapt::Outputs& forward(const adapt::FloatMatrix& points) = 0;
  virtual void descend(const adapt::Outputs& gradient, double pace) = 0;

  [[nodiscard]] virtual bool augments() const = 0;
  virtual const adapt::Outputs& preview(const adapt::FloatMatrix& points) = 0;

  [[nodiscard]] virtual adapt::Matrix scores(const adapt::Matrix& points) = 0;
  [[nodiscard]] virtual adapt::Matrix embeddings(const adapt::Matrix& points) = 0;
};

struct Learners {
  /// The network that labels the target. It also serves the source, where they share one.
  std::shared_ptr<Learner> target = {};
  /// Deep FGW-JDOT's second network.
  std::shared_ptr<Learner> source = {};
};

}  // namespace kantor::programs
