#pragma once

// The trainers that take a transport step and a gradient step on each mini-batch.

#include <algorithm>
#include <utility>

#include "kantor/adapt/class_weights.hpp"
#include "kantor/adapt/gromov_step.hpp"
#include "kantor/adapt/joint_step.hpp"
#include "kantor/adapt/neighbours.hpp"
#include "kantor/adapt/network_passes.hpp"
#include "kantor/adapt/perceptron.hpp"

namespace kantor::detail {

/// The known targets to add to each batch, so that few labels are seen often.
inline int known_per_batch(const adapt::Domains& domains, int batch) {
  return static_cast<int>(std::min<Eigen::Index>(domains.known_count(), (batch + 2) / 3));
}

}  // namespace kantor::detail

namespace kantor::adapt {

/// ELOT's Algorithm 1, or DeepJDOT, JUMBOT or m-POT, as `transport` says: one network serves both
/// sides, and minimises the transport term plus the cross-entropy of all known labels. Source
/// batches are class-balanced. The target may lack some of the source's classes.
///
/// @throws InvalidInput if the sides differ in dimension, or an option is out of range.
template <Network Model = Perceptron>
[[nodiscard]] Trained<Model> train_joint(const Domains& domains,
                                         const JointTransport& transport = elot(),
                                         const Training& training = {}, Model model = Model()) {
  detail::require_one_space("joint transport", domains);
  const detail::Schedule schedule(training, domains);
  const int classes = domains.labels().size();
  Scaler scaler(domains.source(), training.scaling, domains.target());
  const FloatMatrix source = scaler(domains.source()).cast<float>();
  const FloatMatrix target = scaler(domains.target()).cast<float>();
  detail::Random random(training.seed);
  detail::Journal journal(schedule.steps, training.on_progress);
  model.initialise(static_cast<int>(source.cols()), classes, random.next());
  const int warm_up = detail::learn_labels(model, source, domains.source_classes(), classes,
                                           schedule, schedule.warm_up, random, journal);

  // A batch is sources, then targets, then known targets.
  const int size = schedule.batch;
  const int extra = detail::known_per_batch(domains, size);
  detail::ClassDeck sources(domains.source_classes(), classes);
  detail::Deck targets(target.rows());
  detail::ClassDeck known_targets(domains.target_classes(), classes);
  detail::Batch batch;
  batch.resize(2 * size + extra, source.cols());
  const bool searches =
      training.clean_plans && detail::augments(model) && detail::is_wide(target.cols());
  const detail::MutualNeighbours neighbours(target, searches ? training.neighbours : 0, random,
                                            journal);
  detail::ClassWeights weights(domains.target_classes(), classes);
  JointStep transport_step(transport);
  Outputs from;
  Outputs to;
  Outputs gradient;
  Classes source_classes;
  Classes known;
  const auto split = [&](const Outputs& outputs) {
    detail::copy_rows(outputs, 0, size, from);
    detail::copy_rows(outputs, size, size, to);
  };
  const auto solve_plan = [&]() -> const StepResult& {
    if (training.weighs_classes) weights.observe(to.probabilities);
    return transport_step(from, source_classes, to, known, weights.of(source_classes));
  };
  for (int step = warm_up; step < schedule.steps && !journal.stopped(); ++step) {
    batch.deal(0, size, source, domains.source_classes(), sources, random);
    batch.deal(size, size, target, domains.target_classes(), targets, random);
    batch.deal(2 * size, extra, target, domains.target_classes(), known_targets, random);
    source_classes = batch.classes.head(size);
    known = batch.classes.segment(size, size);
    detail::keep_feasible(source_classes, known);

    const Outputs* const clean =
        training.clean_plans ? detail::checked_preview(model, batch.points) : nullptr;
    if (clean != nullptr) {
      split(*clean);
      solve_plan();
      for (int row = size; row < 2 * size; ++row) {
        if (batch.classes[row] < 0)
          batch.copy_point(row, target, neighbours.stand_in(batch.origins[row], random));
      }
    }
    const Outputs& outputs = detail::checked_forward(model, batch.points);
    split(outputs);
    const StepResult& moved =
        clean != nullptr ? transport_step.with_last_plan(from, source_classes, to) : solve_plan();
    detail::require_plan(moved.status);
    detail::zero_like(outputs, gradient);
    detail::add_to_rows(moved.source, 0, gradient);
    detail::add_to_rows(moved.target, size, gradient);
    const double loss = cross_entropy(outputs.probabilities, batch.classes, gradient.probabilities);
    model.descend(gradient, schedule.pace(step));
    journal.record(moved.loss + loss, moved.mass);
  }
  return {std::move(model), std::move(scaler), domains.labels(), journal.report()};
}

struct DeepFgwJdot {
  GromovTransport transport = {};
  /// Whether the known target labels are also learnt by cross-entropy. If not, they only forbid
  /// pairs.
  bool learns_known_labels = true;

  /// All the mass moves, and the known labels only forbid pairs.
  [[nodiscard]] static DeepFgwJdot as_published() {
    return {.transport = {.rule = Balanced{}}, .learns_known_labels = false};
  }
};

/// Deep FGW-JDOT, for sides in different spaces. `source_model` learns the source's labels and is
/// then frozen; `model` learns the target, from its known labels and from the Gromov step between
/// the two embeddings. Each takes the steps of `training`. With an `AugmentingNetwork`, the plan
/// comes from the points as they are, and the loss from distorted ones.
///
/// @throws InvalidInput if no target label is known, or an option is out of range.
template <Network Model = Perceptron, Network SourceModel = Model>
[[nodiscard]] Trained<Model> train_deep_fgw_jdot(const Domains& domains,
                                                 const DeepFgwJdot& options = {},
                                                 const Training& training = {},
                                                 Model model = Model(),
                                                 SourceModel source_model = SourceModel()) {
  detail::require_known_labels("Deep FGW-JDOT", domains);
  const detail::Schedule schedule(training, domains);
  const int classes = domains.labels().size();
  const FloatMatrix source =
      Scaler(domains.source(), training.scaling)(domains.source()).cast<float>();
  Scaler scaler(domains.target(), training.scaling);
  const FloatMatrix target = scaler(domains.target()).cast<float>();
  detail::Random random(training.seed);
  detail::Journal journal(2 * schedule.steps, training.on_progress);
  source_model.initialise(static_cast<int>(source.cols()), classes, random.next());
  model.initialise(static_cast<int>(target.cols()), classes, random.next());
  detail::learn_labels(source_model, source, domains.source_classes(), classes, schedule,
                       schedule.steps, random, journal);
  const int warm_up =
      detail::learn_labels(model, target, domains.target_classes(), classes, schedule,
                           options.learns_known_labels ? schedule.warm_up : 0, random, journal);

  // A batch of targets is random ones, then known ones.
  const int size = schedule.batch;
  const int extra = options.learns_known_labels ? detail::known_per_batch(domains, size) : 0;
  detail::ClassDeck sources(domains.source_classes(), classes);
  detail::Deck targets(target.rows());
  detail::ClassDeck known_targets(domains.target_classes(), classes);
  detail::Batch source_batch;
  detail::Batch batch;
  source_batch.resize(size, source.cols());
  batch.resize(size + extra, target.cols());
  GromovStep transport_step(options.transport);
  Outputs to;
  Outputs gradient;
  Classes known;
  for (int step = warm_up; step < schedule.steps && !journal.stopped(); ++step) {
    source_batch.deal(0, size, source, domains.source_classes(), sources, random);
    batch.deal(0, size, target, domains.target_classes(), targets, random);
    batch.deal(size, extra, target, domains.target_classes(), known_targets, random);
    known = batch.classes.head(size);
    detail::keep_feasible(source_batch.classes, known);

    const Outputs* from = detail::checked_preview(source_model, source_batch.points);
    if (from == nullptr) from = &detail::checked_forward(source_model, source_batch.points);
    const Outputs* const clean = detail::checked_preview(model, batch.points);
    if (clean != nullptr) {
      detail::copy_rows(*clean, 0, size, to);
      transport_step(*from, source_batch.classes, to, known);
    }
    const Outputs& outputs = detail::checked_forward(model, batch.points);
    detail::copy_rows(outputs, 0, size, to);
    const StepResult& moved = clean != nullptr
                                  ? transport_step.with_last_plan(*from, source_batch.classes, to)
                                  : transport_step(*from, source_batch.classes, to, known);
    detail::require_plan(moved.status);
    detail::zero_like(outputs, gradient);
    detail::add_to_rows(moved.target, 0, gradient);
    const double loss =
        extra > 0 ? cross_entropy(outputs.probabilities, batch.classes, gradient.probabilities) : 0;
    model.descend(gradient, schedule.pace(step));
    journal.record(moved.loss + loss, moved.mass);
  }
  return {std::move(model), std::move(scaler), domains.labels(), journal.report()};
}

}  // namespace kantor::adapt
