#pragma once

// The passes through a caller's network that the trainers share.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/adapt/batches.hpp"
#include "kantor/adapt/journal.hpp"
#include "kantor/adapt/schedule.hpp"

namespace kantor::detail {

inline void check_outputs(const adapt::Outputs& outputs, const adapt::FloatMatrix& points) {
  if (outputs.embeddings.rows() != points.rows() || outputs.probabilities.rows() != points.rows()) {
    reject("the network must give a row of each output for each of the ", points.rows(), " points");
  }
  if (!std::isfinite(outputs.embeddings.sum() + outputs.probabilities.sum())) {
    reject("the network's outputs are no longer finite: lower its rate, or scale the features");
  }
}

template <adapt::Network Model>
const adapt::Outputs& checked_forward(Model& model, const adapt::FloatMatrix& points) {
  const adapt::Outputs& outputs = model.forward(points);
  check_outputs(outputs, points);
  return outputs;
}

template <adapt::Network Model>
bool augments(Model& model) {
  if constexpr (adapt::AugmentingNetwork<Model>) {
    return model.augments();
  } else {
    return false;
  }
}

/// The outputs of the undistorted points, or null if `forward` gives just those.
template <adapt::Network Model>
const adapt::Outputs* checked_preview(Model& model, const adapt::FloatMatrix& points) {
  if constexpr (adapt::AugmentingNetwork<Model>) {
    if (model.augments()) {
      const adapt::Outputs& outputs = model.preview(points);
      check_outputs(outputs, points);
      return &outputs;
    }
  }
  return nullptr;
}

/// Takes at least `least` of the schedule's steps on the cross-entropy of class-balanced batches,
/// as `Training::warm_up` describes, and returns how many.
template <adapt::Network Model>
int learn_labels(Model& model, const adapt::FloatMatrix& points, const adapt::Classes& classes,
                 int class_count, const Schedule& schedule, int least, Random& random,
                 Journal& journal) {
  ClassDeck deck(classes, class_count);
  Batch batch;
  batch.resize(schedule.batch, points.cols());
  adapt::Outputs gradient;
  const std::int64_t most = std::clamp(std::int64_t{schedule.steps} * 3 / 4, std::int64_t{least},
                                       3 * std::int64_t{least});
  const auto unlearnt = [&] { return journal.report().loss > std::log(class_count) / 4; };
  int step = 0;
  for (; (step < least || (step < most && unlearnt())) && !journal.stopped(); ++step) {
    batch.deal(0, schedule.batch, points, classes, deck, random);
    const adapt::Outputs& outputs = checked_forward(model, batch.points);
    zero_like(outputs, gradient);
    const double loss =
        adapt::cross_entropy(outputs.probabilities, batch.classes, gradient.probabilities);
    model.descend(gradient, schedule.pace(step));
    journal.record(loss);
  }
  return step;
}

inline void copy_rows(const adapt::Outputs& from, int first, int count, adapt::Outputs& to) {
  to.embeddings = from.embeddings.middleRows(first, count);
  to.probabilities = from.probabilities.middleRows(first, count);
}

inline void add_to_rows(const adapt::Outputs& from, int first, adapt::Outputs& to) {
  to.embeddings.middleRows(first, from.embeddings.rows()) += from.embeddings;
  to.probabilities.middleRows(first, from.probabilities.rows()) += from.probabilities;
}

}  // namespace kantor::detail
