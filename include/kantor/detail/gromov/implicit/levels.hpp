#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "kantor/detail/gromov/implicit/bisection.hpp"
#include "kantor/detail/gromov/implicit/embedding.hpp"
#include "kantor/detail/gromov/implicit/model.hpp"

namespace kantor::detail {

/// What the search knows of one side.
struct Outline {
  /// The model's own structure if that has a low rank, and otherwise one near it.
  const LowRankStructure& structure;
  /// Its axes are coordinates of the points, which for a cloud are the cloud's own.
  const LowRankStructure& frame;
};

/// A feature cost between some points, in which no pair is forbidden: whether representatives may
/// be paired says little about their clusters. The arguments must outlive it.
class CoarseFeatures final : public CostRows {
 public:
  CoarseFeatures(const CostRows& whole, const Array<int>& sources, const Array<int>& targets,
                 double cap)
      : CostRows(static_cast<int>(sources.size()), static_cast<int>(targets.size())),
        whole_(&whole),
        sources_(&sources),
        targets_(&targets),
        cap_(cap) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    read_filled(first, count, out, buffer, [&](int i, double* values) {
      whole_->gather((*sources_)[i], *targets_, values);
      for (int j = 0; j < cols(); ++j) values[j] = std::min(values[j], cap_);
    });
  }
  [[nodiscard]] double at(int i, int j) const override {
    return std::min(whole_->at((*sources_)[i], (*targets_)[j]), cap_);
  }

 private:
  const CostRows* whole_;
  const Array<int>* sources_;
  const Array<int>* targets_;
  double cap_;
};

/// A model's problem between representatives of its points.
struct CoarseLevel {
  Representatives sources, targets;
  LowRankStructure first, second;
  Problem problem;
  ImplicitModel model;

  /// No feature costs more than `cap`.
  CoarseLevel(const ImplicitModel& whole, const Outline& c1, const Outline& c2,
              std::pair<Representatives, Representatives> chosen, double cap)
      : sources(std::move(chosen.first)),
        targets(std::move(chosen.second)),
        first(c1.structure, sources.points),
        second(c2.structure, targets.points),
        problem(whole.problem),
        model{{problem, whole.alpha, std::max(whole.tolerance, tuning::coarse_tolerance)},
              first,
              second,
              whole.sources_thin() ? &first : &second,
              {}} {
    problem.source.merge_into(sources.weights);
    problem.target.merge_into(targets.weights);
    problem.rounding = whole.problem.allowance() / (sources.size() + targets.size());
    for (const int i : sources.points) model.diagonals.source.push_back(whole.diagonals.source[i]);
    for (const int j : targets.points) model.diagonals.target.push_back(whole.diagonals.target[j]);
    if (!whole.features.present() || whole.alpha == 1) return;
    const CostRows& features = *whole.features.rows();
    std::shared_ptr<const CostRows> rows = features.subset(sources.points, targets.points);
    if (!rows)
      rows = std::make_shared<CoarseFeatures>(features, sources.points, targets.points, cap);
    model.features = {rows, 1};
  }
  CoarseLevel(const CoarseLevel&) = delete;
  CoarseLevel& operator=(const CoarseLevel&) = delete;
};

/// Ever finer problems that lead up to a model with a thin side, both of whose sides have weight.
class CoarseLevels {
 public:
  /// The arguments must outlive this.
  CoarseLevels(const ImplicitModel& whole, const Outline& c1, const Outline& c2) : whole_(&whole) {
    const ThinMatrix x = describe(Side::sources, c1.frame);
    const ThinMatrix y = describe(Side::targets, c2.frame);
    Bisection sources(x, whole.problem.source.weights);
    Bisection targets(y, whole.problem.target.weights);
    // A forbidden pair costs about as much as pairing points that have nothing in common.
    const double unit = std::max(c1.structure.unit(), c2.structure.unit());
    const double cap =
        dearest_ + (dearest_ - whole.features.least()) +
        4 * whole.alpha / (1 - whole.alpha) * unit * unit * whole.problem.larger_total();
    constexpr int least_saving = 3;
    const int last =
        std::max(std::max(whole.n(), whole.m()) / least_saving, tuning::coarsest_level());
    for (int size = tuning::coarsest_level(); size <= last; size *= tuning::finer_by) {
      levels_.push_back(std::make_unique<CoarseLevel>(
          whole, c1, c2, std::pair{sources.refine_to(size), targets.refine_to(size)}, cap));
    }
  }

  /// Level 0 is the coarsest.
  [[nodiscard]] int size() const { return static_cast<int>(levels_.size()); }
  [[nodiscard]] CoarseLevel& operator[](int level) { return *levels_[level]; }

  /// Spreads a plan of one level over the points of the next, or of the whole after the last.
  [[nodiscard]] Projection refine(int level, const Projection& coarse) const {
    const CoarseLevel& from = *levels_[level];
    const CoarseLevel* const to = level + 1 < size() ? levels_[level + 1].get() : nullptr;
    const Problem& problem = to != nullptr ? to->problem : whole_->problem;
    Projection fine;
    const auto spread = [&](const Representatives CoarseLevel::*chosen,
                            const Array<double>& weights, Array<double> Marginals::*marginal,
                            bool wide) {
      if (wide) fine.sums = {static_cast<int>(weights.size()), coarse.sums.cols()};
      for (int k = 0; k < weights.size(); ++k) {
        const int cluster = (from.*chosen).cluster_of[to != nullptr ? (to->*chosen).points[k] : k];
        const double share = weights[k] / (from.*chosen).weights[cluster];
        (fine.marginals.*marginal).push_back(share * (coarse.marginals.*marginal)[cluster]);
        if (wide) fine.sums.add_to_row(k, share, coarse.sums.row(cluster));
      }
    };
    spread(&CoarseLevel::sources, problem.source.weights, &Marginals::source,
           !whole_->sources_thin());
    spread(&CoarseLevel::targets, problem.target.weights, &Marginals::target,
           whole_->sources_thin());
    return fine;
  }

 private:
  /// Points are alike if their coordinates are, and their costs to a few of the others. The two
  /// parts get the same variance.
  ThinMatrix describe(Side which, const LowRankStructure& frame) {
    const bool of_targets = which == Side::targets;
    const int probes = whole_->features.present() && whole_->alpha < 1 ? 8 : 0;
    Random random;
    Array<int> partners;
    for (int k = 0; k < probes; ++k)
      partners.push_back(random.below(of_targets ? whole_->n() : whole_->m()));
    ThinMatrix costs(frame.size(), probes, [&](int i, int k) {
      const double cost =
          of_targets ? whole_->features.at(partners[k], i) : whole_->features.at(i, partners[k]);
      if (cost < infinity) dearest_ = std::max(dearest_, cost);
      return cost;
    });
    const double least = whole_->features.least();
    costs = {frame.size(), probes, [&](int i, int k) {
               return costs(i, k) == infinity ? 2
                      : dearest_ > least      ? (costs(i, k) - least) / (dearest_ - least)
                                              : 0;
             }};
    const ThinMatrix axes(frame.size(), frame.axes(), [&](int i, int d) {
      return frame.factor()(i, LowRankStructure::first_axis + d);
    });
    const Array<double> shares =
        shares_of(of_targets ? whole_->problem.target : whole_->problem.source);
    const double own = variance_of(costs, shares);
    const double scale = own > machine_epsilon
                             ? std::sqrt(std::max(variance_of(axes, shares), machine_epsilon) / own)
                             : 0;
    return {frame.size(), axes.cols() + probes, [&](int i, int d) {
              return d < axes.cols() ? axes(i, d) : scale * costs(i, d - axes.cols());
            }};
  }

  static double variance_of(const ThinMatrix& points, const Array<double>& shares) {
    const ThinMatrix centred = points.centred(points.weighted_sum(shares));
    double sum = 0;
    for (int i = 0; i < points.rows(); ++i)
      sum += shares[i] * dot(centred.row(i), centred.row(i), points.cols());
    return sum;
  }

  const ImplicitModel* whole_;
  /// The highest finite feature cost that has been seen.
  double dearest_ = whole_->features.least();
  Array<std::unique_ptr<CoarseLevel>> levels_;
};

}  // namespace kantor::detail
