#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "kantor/detail/cost/rows.hpp"
#include "kantor/detail/gibbs/row.hpp"
#include "kantor/detail/sinkhorn/cost_scale.hpp"
#include "kantor/detail/sinkhorn/dual.hpp"
#include "kantor/detail/sinkhorn/small_block.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"

namespace kantor::detail {

/// Block ascent on a few points that are far from all others, and on their nearest partners.
///
/// A far source and a far target that are near each other must move their potentials in opposite
/// directions, until the rule makes their masses agree or the difference crosses to the rest.
/// Sinkhorn's step covers about an epsilon of that way, which may be millions long. Here the other
/// potentials are held still, which leaves a `SmallBlock`. The method is ours.
class Outliers {
 public:
  void clear() {
    sources_.clear();
    targets_.clear();
  }

  /// Finds the points from a row and a column of the cost, or none if there would be too many.
  void find(const CostRows& cost, const EntropicRule& rule, const CostScale::Range& range) {
    clear();
    cost_ = &cost;
    const double least_gap = tuning::outlier_gap * rule.epsilon();
    const auto room = static_cast<int>(std::min<std::int64_t>(
        tuning::most_block_points,
        std::min(cost.rows(), cost.cols()) / tuning::points_per_block_point()));
    if (room < 2 || cost.sparse() || !(range.gap > std::max(least_gap, range.whole / 4))) return;
    // The median of any row or column is not a far point.
    read_row(0);
    read_column(median());
    const int central_source = median();
    list_beyond_gap(rule.source, least_gap, room / 2, sources_);
    read_row(central_source);
    list_beyond_gap(rule.target, least_gap, room / 2, targets_);
    add_partners(rule, room);
    if (sources_.empty() || targets_.empty()) return clear();
    block_.open(sources_, targets_, range.whole);
  }

  /// Improves `next`, the plain step from `at`. Returns the longest move, in epsilons.
  double improve(const SemiDual& dual, const Iterate& at, Array<double>& next) {
    if (sources_.empty()) return 0;
    const EntropicRule& rule = dual.rule();
    const int m = at.targets();
    // Far points that are out of balance mislead the common shift, so it is made again after them.
    const double first_shift = shift_of_step(rule, at, next);
    x_ = next;
    for (int j = 0; j < m; ++j) x_[j] += first_shift;
    fill_block(dual, at);
    block_.ascend(rule);
    for (int j = 0; j < m; ++j) x_[j] = rule.target.clamp(x_[j] - block_.fall_of_targets());
    for (int c = 0; c < targets_.size(); ++c) x_[targets_[c]] = block_.target_potential(c);
    x_[m] += block_.rise_of_mass();
    const double shift = common_shift(dual, at);
    for (int j = 0; j < m; ++j) x_[j] -= shift;
    double longest = 0;
    for (int k = 0; k <= m; ++k) {
      if (!std::isfinite(x_[k])) return 0;
      longest = std::max(longest, std::abs(x_[k] - next[k]));
    }
    next = x_;
    return longest / rule.epsilon();
  }

 private:
  /// With the sources' potentials of `at`, and the others of `x_`.
  void fill_block(const SemiDual& dual, const Iterate& at) {
    const double epsilon = dual.rule().epsilon();
    const double w = x_[at.targets()];
    dual.row_potentials(at, alpha_);
    dual.column_potentials(x_, beta_);
    for (double& alpha : alpha_) alpha += w;
    for (const int i : sources_) alpha_[i] = -infinity;
    for (const int j : targets_) beta_[j] = -infinity;
    for (int r = 0; r < sources_.size(); ++r) {
      read_row(sources_[r]);
      for (int c = 0; c < targets_.size(); ++c) block_.cost(r, c) = line_[targets_[c]] - w;
      block_.set_source(r, at.u[sources_[r]], softmin(beta_, epsilon));
    }
    for (int c = 0; c < targets_.size(); ++c) {
      read_column(targets_[c]);
      block_.set_target(c, x_[targets_[c]], softmin(alpha_, epsilon));
    }
    block_.set_highest(highest_outside(at.u, alpha_), highest_outside(x_, beta_));
  }

  /// `EntropicRule::common_shift` once the block has moved.
  [[nodiscard]] double common_shift(const SemiDual& dual, const Iterate& at) const {
    const EntropicRule& rule = dual.rule();
    if (!rule.problem().smooth()) return 0;
    Sum offered;
    Sum wanted;
    for (int i = 0; i < alpha_.size(); ++i) offered += alpha_[i] > -infinity ? at.row_sums[i] : 0;
    for (int r = 0; r < sources_.size(); ++r)
      offered += rule.source.slope(sources_[r], block_.source_potential(r));
    for (int j = 0; j < at.targets(); ++j)
      wanted += rule.target.active(j) ? rule.target.slope(j, x_[j]) : 0;
    return rule.common_shift(offered.value(), wanted.value());
  }

  void read_row(int i) {
    checkpoint();
    Row row;
    cost_->read(i, 1, &row, tile_);
    line_.resize(row.size);
    std::copy_n(row.values, row.size, line_.begin());
  }

  void read_column(int j) {
    checkpoint();
    column_.resize(cost_->rows());
    for (int i = 0; i < column_.size(); ++i) column_[i] = {.row = i, .column = j};
    cost_->look_up(column_);
    line_.resize(column_.size());
    for (int i = 0; i < column_.size(); ++i) line_[i] = column_[i].cost;
  }

  /// -eps log sum exp((prices - line) / eps).
  double softmin(const Array<double>& prices, double epsilon) {
    entries_.resize(line_.size());
    const GibbsRow row = gibbs_row({line_.data(), nullptr, static_cast<int>(line_.size())},
                                   prices.data(), epsilon, negligible_exponent, entries_.data());
    return row.sum > 0 ? row.alpha - epsilon * std::log(row.sum) : infinity;
  }

  /// The greatest potential among the points that have a price.
  static double highest_outside(const Array<double>& potentials, const Array<double>& prices) {
    double highest = -infinity;
    for (int k = 0; k < prices.size(); ++k) {
      if (prices[k] > -infinity) highest = std::max(highest, potentials[k]);
    }
    return highest;
  }

  /// The common shift within a plain step: what it lacks of the heaviest target's response.
  static double shift_of_step(const EntropicRule& rule, const Iterate& at,
                              const Array<double>& next) {
    const double* const actual = at.actual.begin();
    const auto j = static_cast<int>(std::max_element(actual, actual + at.targets()) - actual);
    if (!rule.problem().smooth() || !(actual[j] > at.negligible)) return 0;
    const double log_ratio = std::log(actual[j]) - rule.target.log_reference(j);
    return rule.target.respond(j, at.x[j] - rule.epsilon() * log_ratio).potential - next[j];
  }

  [[nodiscard]] auto by_cost() const {
    return [this](int a, int b) { return line_[a] < line_[b] || (line_[a] == line_[b] && a < b); };
  }

  int median() {
    order_.resize(line_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::nth_element(order_.begin(), order_.begin() + order_.size() / 2, order_.end(), by_cost());
    return order_[order_.size() / 2];
  }

  /// Lists in `order_` the points that may have mass at a finite cost in the line.
  void list_usable(const EntropicSide& side) {
    order_.clear();
    for (int k = 0; k < line_.size(); ++k) {
      if (side.active(k) && line_[k] < infinity) order_.push_back(k);
    }
  }

  /// Up to `most` points whose costs in the line are beyond a gap that is wider than all below it.
  void list_beyond_gap(const EntropicSide& side, double least_gap, int most, Array<int>& far) {
    list_usable(side);
    if (order_.size() <= most) return;
    const double least = line_[*std::min_element(order_.begin(), order_.end(), by_cost())];
    int* const top = order_.end() - most - 1;
    std::nth_element(order_.begin(), top, order_.end(), by_cost());
    std::sort(top, order_.end(), by_cost());
    const int* const last_near = std::adjacent_find(top, order_.end(), [&](int low, int high) {
      return line_[high] - line_[low] > std::max(least_gap, line_[low] - least);
    });
    for (const int* k = last_near; order_.end() - k > 1; ++k) far.push_back(k[1]);
  }

  /// Gives each far point an equal share of the room that is left, for its nearest partners.
  void add_partners(const EntropicRule& rule, int room) {
    const std::ptrdiff_t far_sources = sources_.size();
    const std::ptrdiff_t far_targets = targets_.size();
    const std::ptrdiff_t far = far_sources + far_targets;
    if (far == 0) return;
    const std::ptrdiff_t each = std::min<std::ptrdiff_t>(room / far - 1, tuning::most_partners);
    const auto add_nearest = [&](const EntropicSide& side, Array<int>& chosen) {
      for (const int k : chosen) line_[k] = infinity;
      list_usable(side);
      const std::ptrdiff_t count = std::min(each, order_.size());
      std::partial_sort(order_.begin(), order_.begin() + count, order_.end(), by_cost());
      for (std::ptrdiff_t k = 0; k < count; ++k) chosen.push_back(order_[k]);
    };
    for (std::ptrdiff_t r = 0; r < far_sources; ++r) {
      read_row(sources_[r]);
      add_nearest(rule.target, targets_);
    }
    for (std::ptrdiff_t c = 0; c < far_targets; ++c) {
      read_column(targets_[c]);
      add_nearest(rule.source, sources_);
    }
  }

  const CostRows* cost_ = nullptr;
  /// The points of the block.
  Array<int> sources_, targets_;
  SmallBlock block_;
  /// The row or column of the cost that was read last.
  Array<double> line_;
  /// As in `Iterate`.
  Array<double> x_;
  Array<double> tile_, entries_, alpha_, beta_;
  Array<CostRows::Entry> column_;
  Array<int> order_;
};

}  // namespace kantor::detail
