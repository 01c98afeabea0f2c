#include "adapt/training.hpp"

#include <type_traits>

#include "adapt/any_network.hpp"
#include "adapt/settings.hpp"

namespace kantor::programs {
namespace {

template <class Model>
Matrix embed(const adapt::Trained<Model>& trained, const Matrix& points) {
  if constexpr (std::is_same_v<Model, AnyNetwork>) {
    return trained.model.embeddings(trained.scaler(points));
  } else {
    return trained.scaler(points);
  }
}

template <class Model>
Adaptation apply_model(const adapt::Trained<Model>& trained, const AdaptProblem& problem,
                       const AdaptArguments& arguments) {
  if (trained.report.stopped) return {.status = Status::stopped, .report = trained.report};
  const adapt::Domains& domains = problem.domains;
  Adaptation result{.report = trained.report, .scores = trained.scores(domains.target())};
  result.predictions = trained.labels.best_of(result.scores);
  if constexpr (!std::is_same_v<Model, AnyNetwork>) {
    result.model = {trained.scaler, trained.model};
  } else if (const adapt::Perceptron* const perceptron = trained.model.perceptron()) {
    result.model = {trained.scaler, *perceptron};
  }
  if (!arguments.target_embeddings.empty() || !arguments.picture.empty()) {
    result.target_embeddings = embed(trained, domains.target());
  }
  if (problem.new_points.size() > 0) result.new_scores = trained.scores(problem.new_points);
  if (!arguments.source_embeddings.empty())
    result.source_embeddings = embed(trained, domains.source());
  return result;
}

template <class Model>
Adaptation run_baseline(const AdaptProblem& problem, const AdaptArguments& arguments,
                        const adapt::Training& training, const Model& model) {
  return apply_model(arguments.method == AdaptMethod::source_only
                         ? adapt::train_source_only(problem.domains, training, model)
                         : adapt::train_target_only(problem.domains, training, model),
                     problem, arguments);
}

/// Deals one more batch as the trainer does, and solves for its plan under the trained network.
void add_batch_plan(const adapt::Trained<AnyNetwork>& trained, const adapt::Domains& domains,
                    const adapt::JointTransport& transport, const adapt::Training& training,
                    Adaptation& result) {
  const int size = detail::Schedule(training, domains).batch;
  detail::Random random(training.seed);
  detail::ClassDeck sources(domains.source_classes(), domains.labels().size());
  detail::Deck targets(domains.target().rows());
  result.plan_sources.resize(size);
  result.plan_targets.resize(size);
  for (int& i : result.plan_sources) i = sources.deal(random);
  for (int& j : result.plan_targets) j = targets.deal(random);
  const adapt::Classes classes = domains.source_classes()(result.plan_sources);
  adapt::Classes known = domains.target_classes()(result.plan_targets);
  detail::keep_feasible(classes, known);

  const auto outputs_of = [&](const Matrix& points) {
    return adapt::Outputs{embed(trained, points), trained.scores(points)};
  };
  adapt::JointStep step(transport);
  const adapt::StepResult& moved =
      step(outputs_of(domains.source()(result.plan_sources, Eigen::indexing::all)), classes,
           outputs_of(domains.target()(result.plan_targets, Eigen::indexing::all)), known);
  result.plan = rows_of(moved.plan);
  result.plan_mass = moved.mass;
}

Adaptation run_joint(const AdaptProblem& problem, const AdaptArguments& arguments,
                     const adapt::Training& training, const AnyNetwork& network) {
  const adapt::JointTransport transport = chosen_joint_transport(arguments);
  const auto trained = adapt::train_joint(problem.domains, transport, training, network);
  Adaptation result = apply_model(trained, problem, arguments);
  const bool shows_plan = !(arguments.plan + arguments.batch_rows + arguments.picture).empty();
  if (shows_plan && !trained.report.stopped)
    add_batch_plan(trained, problem.domains, transport, training, result);
  return result;
}

Adaptation run_shallow(const AdaptProblem& problem, const AdaptArguments& arguments,
                       const adapt::Matching& matching) {
  const auto matched = arguments.method == AdaptMethod::gw_otda
                           ? adapt::train_gw_otda(problem.domains, matching)
                           : adapt::train_fgw_jdot(problem.domains, matching);
  Adaptation result = apply_model<adapt::Ridge>(matched, problem, arguments);
  const auto all_of = [](Eigen::Index count) {
    return Eigen::VectorXi::LinSpaced(count, 0, static_cast<int>(count) - 1);
  };
  result.plan = rows_of(matched.plan);
  result.plan_mass = matched.plan.sum();
  result.plan_sources = all_of(matched.plan.rows());
  result.plan_targets = all_of(matched.plan.cols());
  return result;
}

Adaptation run_method(const AdaptProblem& problem, const AdaptArguments& arguments,
                      const Learners& learners, const adapt::TrainingCallback& on_progress) {
  if (is_shallow(arguments.method)) {
    return run_shallow(problem, arguments, chosen_matching(arguments, on_progress));
  }
  adapt::Training training = chosen_training(arguments, on_progress);
  if (!trains_network(arguments)) return run_baseline(problem, arguments, training, adapt::Ridge());
  if (learners.target) training.scaling = adapt::Scaling::none;
  const auto network_of = [&](const std::shared_ptr<Learner>& given) {
    return AnyNetwork(given ? given
                            : std::make_shared<PerceptronLearner>(chosen_perceptron(arguments)));
  };
  const AnyNetwork network = network_of(learners.target);
  if (is_joint(arguments.method)) return run_joint(problem, arguments, training, network);
  if (is_baseline(arguments.method)) return run_baseline(problem, arguments, training, network);
  return apply_model(adapt::train_deep_fgw_jdot(problem.domains, chosen_deep_fgw_jdot(arguments),
                                                training, network, network_of(learners.source)),
                     problem, arguments);
}

}  // namespace

Adaptation train(const AdaptProblem& problem, const AdaptArguments& arguments,
                 const Learners& learners, const adapt::TrainingCallback& on_progress) {
  try {
    return run_method(problem, arguments, learners, on_progress);
  } catch (const adapt::NoPlan&) {
    return {.status = Status::infeasible};
  }
}

}  // namespace kantor::programs
