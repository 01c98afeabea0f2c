#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "kantor/adapt/domains.hpp"
#include "kantor/adapt/matching.hpp"
#include "kantor/detail/adapt/batches.hpp"
#include "kantor/detail/adapt/distance_lines.hpp"
#include "kantor/detail/adapt/training_log.hpp"
#include "kantor/gromov.hpp"
#include "kantor/structures.hpp"

namespace kantor::detail {

/// Samples the two sides, and keeps the latest (fused) Gromov-Wasserstein plan between the samples:
/// the matching step in sections 3.1 and 3.2 of Malka, "Gromov-Wasserstein optimal transport for
/// heterogeneous domain adaptation". The sampling, the guidance and the class weights are ours.
class Matcher {
 public:
  adapt::Scaler target_scaler;
  /// The sampled targets, scaled.
  adapt::Matrix targets;
  /// The sampled sources' classes.
  adapt::Classes source_classes;
  GromovResult<Eigen::SparseMatrix<double>> result;

  Matcher(const adapt::Domains& domains, const adapt::Matching& options)
      : target_scaler(domains.target(), options.scaling), domains_(&domains), options_(&options) {
    check(options);
    Random random(options.seed);
    source_rows_ = sample(domains.source_classes(), 0, random);
    target_rows_ = sample(domains.target_classes(), options.max_points / points_per_known, random);
    source_classes = domains.source_classes()(source_rows_);
    target_classes_ = domains.target_classes()(target_rows_);
    targets = target_scaler(domains.target()(target_rows_, Eigen::indexing::all));
    const adapt::Matrix sources = adapt::Scaler(
        domains.source(), options.scaling)(domains.source()(source_rows_, Eigen::indexing::all));
    if (matches_without_matrices(options.loss, sources.rows(), targets.rows())) {
      unstored_.emplace(DistanceLines(sources, options.normalise, threads()).structure(),
                        DistanceLines(targets, options.normalise, threads()).structure());
    } else {
      c1_ = structure_of(sources);
      c2_ = structure_of(targets);
    }
    a_ = uniform(sources.rows());
    b_ = uniform(targets.rows());
    guided_ =
        options.learns_known_labels && ClassDeck(domains.target_classes(), classes()).size() >= 2;
    rule_ = options.rule.value_or(guided_ ? AnyRule(Partial{guided_mass}) : Balanced{});
    if (options.estimates_proportions) make_room_for_known();
  }

  [[nodiscard]] bool guided() const { return guided_; }

  /// Plain Gromov-Wasserstein, from the solver's own start.
  void match(TrainingLog& log) {
    if (!unstored_) return descend(forbidden_pairs(), c1_, c2_, 1, nullptr, log);
    const auto& [c1, c2] = *unstored_;
    if (!knows_targets()) return descend(NoFeatures{}, c1, c2, 1, nullptr, log);
    descend(class_cost(adapt::Matrix::Zero(classes(), b_.size())), c1, c2, 1, nullptr, log);
  }

  /// Fused Gromov-Wasserstein, where `scores` are the classifier's of `targets`. If guided it
  /// starts at the empty plan or, where the rule forbids that, at the plan of the label cost, which
  /// is the gradient there. Otherwise it starts at the last plan.
  void match_with(const adapt::Matrix& scores, TrainingLog& log) {
    if (guided_ && options_->estimates_proportions) weigh_classes(scores);
    const Eigen::SparseMatrix<double> start =
        guided_ ? Eigen::SparseMatrix<double>(a_.size(), b_.size()) : result.plan;
    const double alpha = options_->alpha;
    if (!unstored_) return descend(label_cost(scores), c1_, c2_, alpha, &start, log);
    const auto& [c1, c2] = *unstored_;
    if (knows_targets())
      return descend(class_cost(cost_by_class(scores)), c1, c2, alpha, &start, log);
    // As a cloud, the label cost joins the gradient's own, which the simplex searches faster.
    const PointCloud<double> cloud(one_hot(source_classes, classes()), scores,
                                   Metric::squared_euclidean, options_->offset);
    descend(cloud, c1, c2, alpha, &start, log);
  }

  /// The plan between all the rows of the two sides.
  [[nodiscard]] Eigen::SparseMatrix<double> whole_plan() const {
    std::vector<Eigen::Triplet<double>> entries;
    for (int j = 0; j < result.plan.cols(); ++j) {
      for (Eigen::SparseMatrix<double>::InnerIterator entry(result.plan, j); entry; ++entry) {
        entries.emplace_back(source_rows_.data()[entry.index()], target_rows_.data()[j],
                             entry.value());
      }
    }
    Eigen::SparseMatrix<double> plan(domains_->source().rows(), domains_->target().rows());
    plan.setFromTriplets(entries.begin(), entries.end());
    return plan;
  }

 private:
  // Tuning, chosen on the tasks of docs/adaptation.md among others.
  static constexpr double guided_mass = 0.7;
  static constexpr int guided_steps = 3;
  static constexpr int unguided_steps = 100;
  /// One in so many of the sampled targets is sought among the known ones.
  static constexpr int points_per_known = 4;

  static void check(const adapt::Matching& options) {
    if (options.loss != Loss::squared && options.loss != Loss::absolute)
      reject("Matching::loss must be squared or absolute");
    if (!std::isfinite(options.offset))
      reject("Matching::offset is ", options.offset, ", but must be finite");
    check_at_least("Matching::rounds", options.rounds, 1);
    check_at_least("Matching::steps", options.steps.value_or(0), 0);
    check_at_least("Matching::max_points", options.max_points, 2);
  }

  [[nodiscard]] int classes() const { return domains_->labels().size(); }
  [[nodiscard]] int threads() const { return thread_count("Matching::threads", options_->threads); }
  [[nodiscard]] bool knows_targets() const { return target_classes_.maxCoeff() >= 0; }

  /// Random rows, in order. They include every known class, and about `labelled` known points.
  [[nodiscard]] std::vector<int> sample(const adapt::Classes& of_rows, int labelled,
                                        Random& random) const {
    adapt::Classes taken = adapt::Classes::Zero(of_rows.size());
    ClassDeck known(of_rows, classes());
    const int deals = std::max(known.size(), std::min(labelled, static_cast<int>(of_rows.size())));
    for (int k = 0; k < deals && known.size() > 0; ++k) {
      taken[known.deal(random)] = 1;
    }
    Deck others(rows_where(taken.array() == 0));
    for (int left = std::min(options_->max_points - taken.sum(), others.size()); left > 0; --left) {
      taken[others.deal(random)] = 1;
    }
    return rows_where(taken.array() != 0);
  }

  [[nodiscard]] Eigen::MatrixXd structure_of(const adapt::Matrix& points) const {
    Eigen::MatrixXd distances = pairwise_distances(points);
    const double mean = distances.mean();
    if (options_->normalise && mean > 0) distances /= mean;
    return distances;
  }

  /// A cost of 0, or +inf where a known label forbids the pair.
  [[nodiscard]] adapt::Matrix forbidden_pairs() const {
    adapt::Matrix cost = adapt::Matrix::Zero(a_.size(), b_.size());
    forbid_other_classes(source_classes, target_classes_, cost);
    return cost;
  }

  /// The label cost, with a row for each class.
  [[nodiscard]] adapt::Matrix cost_by_class(const adapt::Matrix& scores) const {
    const Eigen::ArrayXd shared = scores.rowwise().squaredNorm().array() + (1 + options_->offset);
    return ((-2 * scores.array()).colwise() + shared).transpose();
  }

  [[nodiscard]] adapt::Matrix label_cost(const adapt::Matrix& scores) const {
    return forbidden_pairs() + cost_by_class(scores)(source_classes, Eigen::indexing::all);
  }

  [[nodiscard]] ClassCost class_cost(adapt::Matrix by_class) const {
    return {std::move(by_class), source_classes, target_classes_};
  }

  /// Among the sampled sources, which include every class.
  [[nodiscard]] Eigen::ArrayXd class_sizes() const {
    return one_hot(source_classes, classes()).colwise().sum();
  }

  /// Divides each class's share equally among its sources.
  void spread_over_sources(const Eigen::ArrayXd& shares) {
    a_ = (shares / class_sizes())(source_classes);
  }

  /// Shifts weight to the classes of which more targets are known than the sources could serve.
  void make_room_for_known() {
    const Eigen::ArrayXd sizes = class_sizes();
    const Eigen::ArrayXd needed = one_hot(target_classes_, classes()).transpose() * b_;
    const Eigen::ArrayXd shares = sizes / sizes.sum();
    if ((needed <= shares).all()) return;
    spread_over_sources(needed + std::max(1 - needed.sum(), 0.0) * shares);
  }

  /// A known target gives all its weight to its class, so that there is always a plan.
  void weigh_classes(const adapt::Matrix& scores) {
    Eigen::ArrayXd shares = Eigen::ArrayXd::Zero(classes());
    for (Eigen::Index j = 0; j < b_.size(); ++j) {
      if (target_classes_[j] >= 0) {
        shares[target_classes_[j]] += b_[j];
      } else {
        Eigen::Index predicted = 0;
        scores.row(j).maxCoeff(&predicted);
        shares[predicted] += b_[j] / 2;
        shares += b_[j] / 2 / classes();
      }
    }
    spread_over_sources(shares);
  }

  /// A stop waits for the first plan, since the classifier needs one to learn from. Without a
  /// `start`, the solver searches.
  template <class C, class Structure>
  void descend(const C& cost, const Structure& c1, const Structure& c2, double alpha,
               const Eigen::SparseMatrix<double>* start, TrainingLog& log) {
    GromovOptions descent{
        .loss = options_->loss,
        .max_iterations = options_->steps.value_or(guided_ ? guided_steps : unguided_steps)};
    if (options_->on_progress) {
      descent.on_progress = [&](const GromovProgress& progress) {
        log.remind();
        return !log.stopped() || progress.objective == infinity;
      };
    }
    if (start != nullptr) descent.sparse_start = *start;
    GromovCaller<NetworkSimplex>().solve(cost, c1, c2, a_, b_, alpha, descent, rule_,
                                         {.threads = options_->threads}, result);
    require_plan(result.status);
  }

  const adapt::Domains* domains_;
  const adapt::Matching* options_;
  std::vector<int> source_rows_, target_rows_;
  adapt::Classes target_classes_;
  /// The structures are stored in the first two, or else are the third.
  Eigen::MatrixXd c1_, c2_;
  std::optional<std::pair<Distances<double>, Distances<double>>> unstored_;
  Eigen::VectorXd a_, b_;
  bool guided_ = false;
  AnyRule rule_;
};

}  // namespace kantor::detail
