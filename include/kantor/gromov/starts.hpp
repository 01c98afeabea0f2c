#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/core/watch.hpp"
#include "kantor/gromov/model.hpp"

namespace kantor::detail {

/// Guesses at the field of a good plan. A descent starts from the back end's answer to one.
class Starts {
 public:
  void bind(GromovModel& model, std::uint64_t seed) {
    model_ = &model;
    random_ = Random(seed);
    first_.resize(2);
    second_.resize(2);
    const Problem& problem = model.problem;
    mass_ = problem.mass.value_or(std::min(problem.source.total, problem.target.total));
    for (int direction = 0; direction < pair().directions(); ++direction) {
      summarise(pair().first.lines(direction), problem.source, first_[direction]);
      summarise(pair().second.lines(direction), problem.target, second_[direction]);
    }
  }

  /// Matches points by their mean entries. Under the squared and KL losses this has the same
  /// balanced answer as the field of the product plan a b'.
  void by_means(Field& field) {
    clear(field);
    for (int direction = 0; direction < pair().directions(); ++direction) {
      add_losses(first_[direction].means, second_[direction].means, 1, field);
    }
  }

  /// Pairs a few far-apart sources with targets, each pair agreeing with those before it, and
  /// places all other points by their entries to these anchors. On a symmetric shape, where every
  /// plan that respects the symmetry is a saddle, this picks one of the isometries.
  void by_anchors(Field& field) { anchor(false, field); }

  /// The same from random sources, the first few of which may take random targets.
  void at_random(Field& field) { anchor(true, field); }

 private:
  static constexpr int most_anchors = 12;

  /// Of each line of a structure, under the weights.
  struct Profile {
    Array<double> means;
    /// The mean plus the standard deviation, which lies in each built-in loss's domain as the mean
    /// does.
    Array<double> reaches;
  };

  [[nodiscard]] const StructurePair& pair() const { return model_->structures; }
  void clear(Field& field) const { field.clear(model_->n(), model_->m()); }

  void summarise(const CostRows& lines, const Side& side, Profile& profile) {
    const int size = side.size();
    shares_.resize(size);
    for (int k = 0; k < size; ++k)
      shares_[k] = side.total > 0 ? side.weights[k] / side.total : 1.0 / size;
    profile.means.resize(size);
    profile.reaches.resize(size);
    for (int i = 0; i < size; ++i) {
      const double* line = line_of(lines, i, buffer_);
      const double mean = dot(line, shares_.data(), size);
      double variance = 0;
      for (int k = 0; k < size; ++k) variance += shares_[k] * (line[k] - mean) * (line[k] - mean);
      profile.means[i] = mean;
      profile.reaches[i] = mean + std::sqrt(variance);
    }
  }

  /// Adds the field of a plan that has `share` of the mass in one link with lines x and y.
  void add_losses(const Array<double>& x, const Array<double>& y, double share,
                  Field& field) const {
    const double weight = share * mass_ * pair().direction_weight();
    const auto add = [&](const auto& loss) {
      double* out = field.joint();
      for (const double first : x) {
        checkpoint();
        for (const double second : y) *out++ += weight * loss(first, second);
      }
    };
    if (pair().custom != nullptr)
      return add([&](double a, double b) { return pair().loss_near(a, b); });
    if (pair().loss == Loss::squared)
      return add([](double a, double b) { return (a - b) * (a - b); });
    if (pair().loss == Loss::kl) return add([](double a, double b) { return kl_divergence(a, b); });
    // |a - b| ties between most matchings of two sorted lists. Rounding its corner leaves one.
    const double corner = std::max(range_of(x), range_of(y)) / 4;
    add([&](double a, double b) {
      return std::sqrt((a - b) * (a - b) + corner * corner) - corner;
    });
  }

  static double range_of(const Array<double>& values) {
    double greatest = 0;
    const double least =
        kernels().extremes(values.data(), static_cast<int>(values.size()), &greatest);
    return values.empty() ? 0 : greatest - least;
  }

  void anchor(bool randomly, Field& field) {
    const int wild = randomly ? random_.below(2 + random_.below(6)) : 0;
    const bool roams = wild > 1;
    const int most = roams ? wild + random_.below(most_anchors - wild) : most_anchors;
    const int count = std::min({most, model_->n(), model_->m()});
    const double share = 1.0 / (roams ? count : count + 2);
    clear(field);
    // The profiles would pull every random start towards the default one.
    for (int direction = 0; direction < pair().directions() && !roams; ++direction) {
      add_losses(first_[direction].means, second_[direction].means, share, field);
      add_losses(first_[direction].reaches, second_[direction].reaches, share, field);
    }
    anchors_.clear();
    remoteness_ = first_[0].means;
    tilts_.clear(model_->n(), model_->m());
    for (int k = 0; k < count; ++k) {
      const int i = next_source(randomly);
      if (i < 0) break;
      move_away_from(i, k == 0);
      price_partners(i, field);
      const int j = k < wild ? any_partner() : best_partner(i);
      if (j >= 0) add_anchor({i, j, share * mass_});
    }
    std::sort(anchors_.begin(), anchors_.end(), precedes);
    model_->tensor.add(anchors_, field);
  }

  void add_anchor(const Link& link) {
    anchors_.push_back(link);
    const double weight = std::sqrt(static_cast<double>(anchors_.size()));
    const auto tilt = [&](const Structure& structure, int point, const Side& side,
                          Array<double>& tilts) {
      const double* line = line_of(structure.lines(0), point, buffer_);
      for (int k = 0; k < side.size(); ++k)
        tilts[k] += weight * line[k] * (side.weights[k] / side.total);
    };
    tilt(pair().first, link.source, model_->problem.source, tilts_.source);
    tilt(pair().second, link.target, model_->problem.target, tilts_.target);
  }

  /// The source farthest from those taken, or any other one; -1 when none with weight is left.
  int next_source(bool randomly) {
    int best = -1;
    int candidates = 0;
    for (int i = 0; i < model_->n(); ++i) {
      if (model_->problem.source.weights[i] == 0 || remoteness_[i] == -infinity) continue;
      ++candidates;
      if (randomly ? random_.below(candidates) == 0
                   : best < 0 || remoteness_[i] > remoteness_[best]) {
        best = i;
      }
    }
    return best;
  }

  void move_away_from(int source, bool is_first) {
    const double* line = line_of(pair().first.lines(0), source, buffer_);
    for (int i = 0; i < model_->n(); ++i) {
      const double distance = std::abs(line[i] - line[source]);
      remoteness_[i] = is_first ? distance : std::min(remoteness_[i], distance);
    }
    remoteness_[source] = -infinity;
  }

  /// What each target costs source i, given the anchors so far; infinite if it is not free.
  void price_partners(int i, const Field& field) {
    const int m = model_->m();
    costs_.resize(m);
    std::copy_n(field.joint() + std::int64_t{i} * m, m, costs_.begin());
    for (const Link& link : anchors_) {
      for (int direction = 0; direction < pair().directions(); ++direction) {
        const double x = pair().first.lines(direction).at(link.source, i);
        const double* y = line_of(pair().second.lines(direction), link.target, buffer_);
        const double weight = link.mass * pair().direction_weight();
        for (int j = 0; j < m; ++j) costs_[j] += weight * pair().loss_at(x, y[j]);
      }
    }
    for (int j = 0; j < m; ++j) {
      const double feature = model_->features.at(i, j);
      const bool usable = feature < infinity && model_->problem.target.weights[j] > 0;
      costs_[j] = usable ? model_->alpha * costs_[j] + (1 - model_->alpha) * feature : infinity;
    }
    for (const Link& link : anchors_) costs_[link.target] = infinity;
  }

  /// -1 if no target is free.
  int any_partner() {
    int chosen = -1;
    for (int j = 0, free = 0; j < model_->m(); ++j) {
      if (costs_[j] < infinity && random_.below(++free) == 0) chosen = j;
    }
    return chosen;
  }

  /// The cheapest free target, or -1. Two may tie although no isometry that fixes the anchors swaps
  /// them, and then their mean entries differ under weights that the anchors have tilted.
  int best_partner(int i) {
    double least = infinity;
    double greatest = -infinity;
    for (const double cost : costs_) {
      least = std::min(least, cost);
      if (cost < infinity) greatest = std::max(greatest, cost);
    }
    if (least == infinity) return -1;
    const auto tilted_mean = [&](const Structure& structure, int point,
                                 const Array<double>& tilts) {
      return dot(line_of(structure.lines(0), point, buffer_), tilts.data(), tilts.size());
    };
    const double wanted = tilted_mean(pair().first, i, tilts_.source);
    int best = -1;
    double closest = infinity;
    for (int j = 0; j < model_->m(); ++j) {
      if (costs_[j] > least + 1e-9 * (greatest - least)) continue;
      const double miss = std::abs(tilted_mean(pair().second, j, tilts_.target) - wanted);
      if (best >= 0 && !(miss < closest)) continue;
      closest = miss;
      best = j;
    }
    return best;
  }

  GromovModel* model_ = nullptr;
  Random random_;
  /// A guess at the plan's mass.
  double mass_ = 0;
  /// For each direction.
  Array<Profile> first_, second_;
  Links anchors_;
  /// Each point's share of the weight, times a sum of its entries to the anchors.
  Marginals tilts_;
  Array<double> shares_, remoteness_, costs_, buffer_;
};

}  // namespace kantor::detail
