#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <functional>

#include "kantor/adapt/models.hpp"
#include "kantor/adapt/scaler.hpp"

namespace kantor::adapt {

/// What a trainer throws if its rule and the known labels leave no plan.
class NoPlan : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

}  // namespace kantor::adapt

namespace kantor::detail {

template <adapt::Scorer Model>
adapt::Matrix checked_scores(const Model& model, const adapt::Matrix& points, int classes) {
  adapt::Matrix scores = model.scores(points);
  if (scores.rows() != points.rows() || scores.cols() != classes) {
    reject("the model's scores are ", scores.rows(), " x ", scores.cols(), ", but must be ",
           points.rows(), " x ", classes);
  }
  check_finite("the model's scores", scores);
  return scores;
}

inline void require_plan(Status status) {
  if (status != Status::infeasible) return;
  throw adapt::NoPlan(
      "the rule leaves no plan: a Partial mass must be at most 1, and the known target labels must "
      "not ask for more of a class than the source has");
}

}  // namespace kantor::detail

namespace kantor::adapt {

/// What a trainer tells its callback after each step, or each round of a shallow method.
struct TrainingProgress {
  /// Counts from 1 to `steps`.
  int step = 0;
  int steps = 0;
  /// The transport term plus any cross-entropy.
  double loss = 0;
  /// Whether the step solved for a plan. The first steps of a deep method do not.
  bool transports = false;
  /// Of that plan, between totals of 1.
  double mass = 0;
};

/// Return false to stop, and get the model as it is.
using TrainingCallback = std::function<bool(const TrainingProgress&)>;

struct TrainingReport {
  /// Whether the callback ended the training.
  bool stopped = false;
  int steps = 0;
  /// The steps among those that solved for a plan.
  int transport_steps = 0;
  /// Running means over about the last twentieth of the steps.
  double loss = 0;
  double mass = 0;
  /// No plan moved any mass, so that the model has learnt nothing from unlabelled targets.
  bool moved_nothing = false;
};

/// A model of the target domain, which takes points and gives labels as the caller wrote them.
template <Scorer Model>
struct Trained {
  /// Works on `scaler(points)`, and its column k is the label `labels[k]`.
  Model model;
  Scaler scaler;
  LabelSet labels;
  TrainingReport report = {};

  template <class Points>
  [[nodiscard]] Matrix scores(const Eigen::MatrixBase<Points>& points) const {
    return detail::checked_scores(model, scaler(points.template cast<double>()), labels.size());
  }

  template <class Points>
  [[nodiscard]] Labels predict(const Eigen::MatrixBase<Points>& points) const {
    return labels.best_of(scores(points));
  }
};

}  // namespace kantor::adapt

namespace kantor::detail {

/// Keeps a trainer's report and calls its callback.
class Journal {
 public:
  Journal(int steps, const adapt::TrainingCallback& callback)
      : steps_(steps), callback_(&callback) {}

  [[nodiscard]] const adapt::TrainingReport& report() const { return report_; }
  [[nodiscard]] bool stopped() const { return report_.stopped; }

  void record(double loss) { record({.loss = loss}); }
  void record(double loss, double mass) {
    report_.moved_nothing = mass == 0 && (report_.transport_steps == 0 || report_.moved_nothing);
    report_.mass += (mass - report_.mass) * share_of(++report_.transport_steps);
    record({.loss = loss, .transports = true, .mass = mass});
  }

 private:
  /// The weight of the latest of `count` values in their running mean.
  [[nodiscard]] double share_of(int count) const {
    return std::clamp(20.0 / steps_, 1.0 / count, 1.0);
  }

  void record(adapt::TrainingProgress progress) {
    progress.step = ++report_.steps;
    progress.steps = steps_;
    report_.loss += (progress.loss - report_.loss) * share_of(report_.steps);
    if (*callback_ && !(*callback_)(progress)) report_.stopped = true;
  }

  int steps_;
  const adapt::TrainingCallback* callback_;
  adapt::TrainingReport report_;
};

}  // namespace kantor::detail
