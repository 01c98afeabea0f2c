#pragma once

// The trainers that match the two sides whole, by Gromov-Wasserstein, and fit a classifier.

#include <Eigen/SparseCore>
#include <utility>
#include <vector>

#include "kantor/adapt/matching.hpp"
#include "kantor/adapt/plans.hpp"
#include "kantor/adapt/ridge.hpp"

namespace kantor::adapt {

template <Classifier Model>
struct Matched : Trained<Model> {
  /// The last plan, between all the sources and all the targets. Rows that were not sampled are
  /// empty.
  Eigen::SparseMatrix<double> plan;
};

}  // namespace kantor::adapt

namespace kantor::detail {

/// Fits a classifier to the known targets and to points that a plan has labelled.
template <adapt::Classifier Model>
class Fitter {
 public:
  Fitter(const adapt::Domains& domains, const adapt::Matching& options, const Matcher& matcher,
         Model model)
      : model_(std::move(model)), domains_(&domains), matcher_(&matcher) {
    const std::vector<int> known =
        options.learns_known_labels ? known_rows(domains.target_classes()) : std::vector<int>();
    known_points_ = matcher.target_scaler(domains.target()(known, Eigen::indexing::all));
    known_shares_ = one_hot(domains.target_classes()(known), domains.labels().size());
    if (matcher.guided())
      model_.fit(known_points_, known_shares_, Eigen::VectorXd::Ones(known_points_.rows()));
  }

  /// A point counts by its mass, where that of a whole target is as much as a known label.
  void fit(const adapt::Matrix& points, const adapt::Matrix& shares,
           const Eigen::VectorXd& masses) {
    const std::vector<int> moving = rows_where(masses.array() > 0);
    const Eigen::Index count = std::ssize(moving) + known_points_.rows();
    if (count == 0)
      reject("no mass moved and no target label is known, so there is nothing to learn from");
    adapt::Matrix all_points(count, points.cols());
    adapt::Matrix all_shares(count, shares.cols());
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(count);
    all_points << points(moving, Eigen::indexing::all), known_points_;
    all_shares << shares(moving, Eigen::indexing::all), known_shares_;
    weights.head(std::ssize(moving)) =
        masses(moving) * static_cast<double>(matcher_->targets.rows());
    if (matcher_->guided()) even_out(all_shares, weights);
    model_.fit(all_points, all_shares, weights);
  }

  /// Of the sampled targets.
  [[nodiscard]] adapt::Matrix scores() const {
    return checked_scores(model_, matcher_->targets, domains_->labels().size());
  }

  adapt::Matched<Model> finish(const Journal& journal) {
    return {{std::move(model_), matcher_->target_scaler, domains_->labels(), journal.report()},
            matcher_->whole_plan()};
  }

 private:
  /// Gives all classes one total weight. A partial plan favours the classes that are easiest to
  /// match, and a fit that followed it would favour them more in the next round.
  static void even_out(const adapt::Matrix& shares, Eigen::VectorXd& weights) {
    const double total = weights.sum();
    const Eigen::VectorXd by_class = (shares.transpose() * weights).cwiseMax(1);
    weights.array() *= (shares * by_class.cwiseInverse()).array();
    weights *= total / weights.sum();
  }

  Model model_;
  const adapt::Domains* domains_;
  const Matcher* matcher_;
  adapt::Matrix known_points_, known_shares_;
};

}  // namespace kantor::detail

namespace kantor::adapt {

/// GW-OTDA: finds a Gromov-Wasserstein plan, maps the sources into the target's space with their
/// labels, and fits the classifier there. If guided, the plan also heeds the label cost of a
/// classifier fitted to the known labels. With no known label, classes of like shape may be
/// swapped.
///
/// @throws InvalidInput if an option is out of range, or the rule leaves no plan.
template <Classifier Model = Ridge>
[[nodiscard]] Matched<Model> train_gw_otda(const Domains& domains, const Matching& options = {},
                                           Model model = Model()) {
  detail::Matcher matcher(domains, options);
  detail::Fitter fitter(domains, options, matcher, std::move(model));
  detail::Journal journal(1, options.on_progress);
  matcher.guided() ? matcher.match_with(fitter.scores(), journal) : matcher.match(journal);
  const Eigen::SparseMatrix<double>& plan = matcher.result.plan;
  fitter.fit(barycentric_map(plan, matcher.targets),
             detail::one_hot(matcher.source_classes, domains.labels().size()),
             detail::mass_sent(plan));
  journal.record(matcher.result.objective, matcher.result.mass);
  return fitter.finish(journal);
}

/// FGW-JDOT: alternates a fused plan, whose feature cost compares the sources' labels with the
/// classifier's predictions, and a fit of the classifier to the labels that the plan brings.
///
/// @throws InvalidInput as `train_gw_otda` does.
template <Classifier Model = Ridge>
[[nodiscard]] Matched<Model> train_fgw_jdot(const Domains& domains, const Matching& options = {},
                                            Model model = Model()) {
  detail::Matcher matcher(domains, options);
  detail::Fitter fitter(domains, options, matcher, std::move(model));
  detail::Journal journal(options.rounds, options.on_progress);
  for (int round = 0; round < options.rounds && !journal.stopped(); ++round) {
    matcher.guided() || round > 0 ? matcher.match_with(fitter.scores(), journal)
                                  : matcher.match(journal);
    const Eigen::SparseMatrix<double>& plan = matcher.result.plan;
    fitter.fit(matcher.targets, transfer_labels(plan, matcher.source_classes).shares,
               detail::mass_received(plan));
    journal.record(matcher.result.objective, matcher.result.mass);
  }
  return fitter.finish(journal);
}

}  // namespace kantor::adapt
