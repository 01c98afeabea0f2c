#pragma once

// The library's options, from the command line's. Only training.cpp includes this, so that the
// solvers are compiled once.

#include <kantor/adapt.hpp>

#include "adapt/arguments.hpp"

namespace kantor::programs {

inline adapt::Training chosen_training(const AdaptArguments& arguments,
                                       const adapt::TrainingCallback& on_progress) {
  adapt::Training training =
      arguments.as_published ? adapt::Training::as_published() : adapt::Training{};
  training.steps = arguments.steps;
  training.batch = arguments.batch;
  training.scaling = arguments.scaling.value_or(training.scaling);
  training.seed = arguments.seed;
  training.on_progress = on_progress;
  return training;
}

inline adapt::Perceptron chosen_perceptron(const AdaptArguments& arguments) {
  adapt::PerceptronOptions options;
  options.rate = arguments.rate.value_or(options.rate);
  if (!arguments.augments.value_or(!arguments.as_published)) options.dropout = 0;
  return adapt::Perceptron(options);
}

inline adapt::JointTransport joint_preset(const AdaptArguments& arguments) {
  if (arguments.method == AdaptMethod::deepjdot) return adapt::deepjdot();
  if (arguments.method == AdaptMethod::jumbot) return adapt::jumbot();
  if (arguments.method == AdaptMethod::m_pot) return adapt::m_pot();
  return arguments.as_published ? adapt::elot_as_published() : adapt::elot();
}

inline adapt::LabelCost label_cost_named(LabelCostName name) {
  if (name == LabelCostName::agreement) return adapt::LabelCost::agreement;
  return name == LabelCostName::tanh ? adapt::LabelCost::tanh : adapt::LabelCost::cross_entropy;
}

inline adapt::JointTransport chosen_joint_transport(const AdaptArguments& arguments) {
  adapt::JointTransport transport = joint_preset(arguments);
  if (arguments.label_cost) transport.label_cost = label_cost_named(*arguments.label_cost);
  transport.alpha = arguments.alpha.value_or(transport.alpha);
  transport.beta = arguments.beta.value_or(transport.beta);
  transport.epsilon = arguments.epsilon.value_or(transport.epsilon);
  transport.rule = chosen_rule(arguments, transport.rule);
  return transport;
}

inline adapt::Matching chosen_matching(const AdaptArguments& arguments,
                                       const adapt::TrainingCallback& on_progress) {
  adapt::Matching matching =
      arguments.as_published ? adapt::Matching::as_published() : adapt::Matching{};
  if (arguments.rule || arguments.mass || arguments.tau) {
    // The default rule depends on the labels, so --mass alone selects the partial one.
    const RuleName usual = arguments.as_published ? RuleName::balanced : RuleName::partial;
    matching.rule = chosen_rule(CommonOptions{
        .rule = arguments.rule.value_or(usual), .mass = arguments.mass, .tau = arguments.tau});
  }
  matching.loss = arguments.loss.value_or(matching.loss);
  matching.alpha = arguments.alpha.value_or(matching.alpha);
  matching.offset = arguments.offset.value_or(matching.offset);
  matching.rounds = arguments.rounds.value_or(matching.rounds);
  matching.steps = arguments.steps;
  matching.max_points = arguments.max_points.value_or(matching.max_points);
  matching.scaling = arguments.scaling.value_or(matching.scaling);
  matching.seed = arguments.seed;
  matching.threads = arguments.threads;
  matching.on_progress = on_progress;
  return matching;
}

inline adapt::DeepFgwJdot chosen_deep_fgw_jdot(const AdaptArguments& arguments) {
  adapt::DeepFgwJdot options =
      arguments.as_published ? adapt::DeepFgwJdot::as_published() : adapt::DeepFgwJdot{};
  adapt::GromovTransport& transport = options.transport;
  // A convolutional embedding's distances grow until their term drowns that of the labels.
  transport.normalise = arguments.images && !arguments.as_published;
  transport.alpha = arguments.alpha.value_or(transport.alpha);
  transport.loss = arguments.loss.value_or(transport.loss);
  transport.offset = arguments.offset.value_or(transport.offset);
  transport.rule = chosen_rule(arguments, transport.rule);
  return options;
}

}  // namespace kantor::programs
