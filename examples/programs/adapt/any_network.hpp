#pragma once

// From a perceptron to a `Learner`, and from a `Learner` to what the library's trainers take.

#include <kantor/adapt/perceptron.hpp>
#include <memory>
#include <utility>

#include "adapt/learner.hpp"

namespace kantor::programs {

class PerceptronLearner final : public Learner {
 public:
  explicit PerceptronLearner(adapt::Perceptron model) : model_(std::move(model)) {}

  void initialise(int features, int classes, std::uint64_t seed) override {
    model_.initialise(features, classes, seed);
  }
  const adapt::Outputs& forward(const adapt::FloatMatrix& points) override {
    return model_.forward(points);
  }
  void descend(const adapt::Outputs& gradient, double pace) override {
    model_.descend(gradient, pace);
  }
  [[nodiscard]] bool augments() const override { return model_.augments(); }
  const adapt::Outputs& preview(const adapt::FloatMatrix& points) override {
    return model_.preview(points);
  }
  adapt::Matrix scores(const adapt::Matrix& points) override { return model_.scores(points); }
  adapt::Matrix embeddings(const adapt::Matrix& points) override {
    return model_.embeddings(points);
  }

  [[nodiscard]] const adapt::Perceptron& model() const { return model_; }

 private:
  adapt::Perceptron model_;
};

/// Its copies share one learner.
class AnyNetwork {
 public:
  explicit AnyNetwork(std::shared_ptr<Learner> learner) : learner_(std::move(learner)) {}

  void initialise(int features, int classes, std::uint64_t seed) {
    learner_->initialise(features, classes, seed);
  }
  const adapt::Outputs& forward(const adapt::FloatMatrix& points) {
    return learner_->forward(points);
  }
  void descend(const adapt::Outputs& gradient, double pace) { learner_->descend(gradient, pace); }
  [[nodiscard]] bool augments() const { return learner_->augments(); }
  const adapt::Outputs& preview(const adapt::FloatMatrix& points) {
    return learner_->preview(points);
  }
  [[nodiscard]] adapt::Matrix scores(const adapt::Matrix& points) const {
    return learner_->scores(points);
  }
  [[nodiscard]] adapt::Matrix embeddings(const adapt::Matrix& points) const {
    return learner_->embeddings(points);
  }

  /// Null for any other learner.
  [[nodiscard]] const adapt::Perceptron* perceptron() const {
    const auto* const learner = dynamic_cast<const PerceptronLearner*>(learner_.get());
    return learner != nullptr ? &learner->model() : nullptr;
  }

 private:
  std::shared_ptr<Learner> learner_;
};

}  // namespace kantor::programs
