#pragma once

// How long, and in what batches, a network is trained.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kantor/adapt/domains.hpp"
#include "kantor/adapt/trained.hpp"

namespace kantor::adapt {

struct Training {
  /// When unset, enough to pass 15 times over the larger side and 45 for each class, but from 600
  /// to 1800.
  std::optional<int> steps = {};
  /// Points from each side in a step. When unset, the multiple of the number of classes that is
  /// nearest to 60, but at most 256.
  std::optional<int> batch = {};
  /// The fraction of the steps that learn from labels alone, before transport begins. That is
  /// drawn out, to three times as long at most, while the labels are far from learnt: transport
  /// would then only shrink the embedding.
  double warm_up = 0.25;
  Scaling scaling = Scaling::automatic;
  /// Fixes the first weights and the batches.
  std::uint64_t seed = 0;
  TrainingCallback on_progress = {};

  // The rest concerns only `train_joint`.

  /// Whether each plan comes from the points as they are, and only the loss from distorted ones.
  /// Otherwise the network would be taught the mistakes that a distortion causes.
  bool clean_plans = true;
  /// With clean plans, an `AugmentingNetwork` and 32 features or more, a further distortion puts a
  /// neighbour in place of a target, if each is among this many nearest of the other. So a cluster
  /// comes to share a label.
  int neighbours = 5;
  /// Whether a class that is seldom predicted in the target offers less mass to the plans.
  bool weighs_classes = true;

  /// As in the papers: transport from the first step, with plans of the outputs that are trained.
  [[nodiscard]] static Training as_published() {
    return {.warm_up = 0, .clean_plans = false, .weighs_classes = false};
  }
};

}  // namespace kantor::adapt

namespace kantor::detail {

/// `Training`, checked and with its blanks filled in.
struct Schedule {
  int batch = 0;
  int steps = 0;
  int warm_up = 0;

  Schedule(const adapt::Training& training, const adapt::Domains& domains) {
    const int classes = domains.labels().size();
    batch =
        training.batch.value_or(std::min(classes * std::max((60 + classes / 2) / classes, 1), 256));
    check_at_least("Training::batch", batch, 1);
    const Eigen::Index points = std::max(domains.source().rows(), domains.target().rows());
    const Eigen::Index wanted = std::max(15 * points / batch, 45 * Eigen::Index{classes});
    steps = training.steps.value_or(static_cast<int>(std::clamp<Eigen::Index>(wanted, 600, 1800)));
    check_at_least("Training::steps", steps, 1);
    if (steps > 1'000'000'000)
      reject("Training::steps is ", steps, ", but must be at most 1000000000");
    if (!(training.warm_up >= 0 && training.warm_up <= 1))
      reject("Training::warm_up is ", training.warm_up, ", but must be from 0 to 1");
    check_at_least("Training::neighbours", training.neighbours, 0);
    warm_up = static_cast<int>(std::lround(training.warm_up * steps));
  }

  /// The learning rate's decay, from Ganin et al., "Domain-adversarial training of neural
  /// networks".
  [[nodiscard]] double pace(int step) const { return std::pow(1 + 10.0 * step / steps, -0.75); }
};

}  // namespace kantor::detail
