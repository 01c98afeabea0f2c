#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "kantor/detail/sinkhorn/rule.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"

namespace kantor::detail {

/// The dual as a function of a few dozen potentials, with all others held still.
///
/// It is maximised by exact line searches. Each raises the targets of a group of points and lowers
/// its sources by the same amount, which changes only the mass that enters or leaves the group. The
/// groups are those that Kruskal's algorithm forms from the heaviest pairs down, so every weak link
/// is the border of one.
///
/// Under Partial no potential is above 0, but a side may fall as a whole while the mass potential
/// rises, at the price of the weight that this side leaves unmoved. So there a group may pass the
/// bound at that price.
class SmallBlock {
 public:
  /// No potential has to move much farther than `range`, that of the costs.
  void open(const Array<int>& sources, const Array<int>& targets, double range) {
    rows_ = static_cast<int>(sources.size());
    cols_ = static_cast<int>(targets.size());
    range_ = range;
    points_.clear();
    for (const int i : sources) points_.push_back({.index = i});
    for (const int j : targets) points_.push_back({.index = j});
    costs_.resize(rows_ * cols_);
  }

  /// Less the mass potential.
  double& cost(int r, int c) { return costs_[r * cols_ + c]; }
  /// `outside` is the point's softmin over the partners that are not in the block.
  void set_source(int r, double potential, double outside) {
    points_[r].potential = potential;
    points_[r].outside = outside;
  }
  void set_target(int c, double potential, double outside) {
    set_source(rows_ + c, potential, outside);
  }
  [[nodiscard]] double source_potential(int r) const { return points_[r].potential; }
  [[nodiscard]] double target_potential(int c) const { return points_[rows_ + c].potential; }

  /// Under Partial, the greatest potential outside the block on the sources' and targets' sides.
  void set_highest(double of_sources, double of_targets) {
    sources_ = {.highest = of_sources};
    targets_ = {.highest = of_targets};
  }
  /// How far `ascend` has lowered all targets, and raised the mass potential.
  [[nodiscard]] double fall_of_targets() const { return targets_.fall; }
  [[nodiscard]] double rise_of_mass() const { return sources_.fall + targets_.fall; }

  /// Stops once the moves are short enough for Sinkhorn's own steps.
  void ascend(const EntropicRule& rule) {
    for (int round = 0; round < tuning::most_block_rounds; ++round) {
      const double longest = shift_groups(rule);
      if (!(longest > rule.epsilon())) return;
      for (int k = 0; k < points_.size(); ++k) respond(rule, k);
    }
  }

 private:
  struct Point {
    int index = 0;
    int group = 0;
    double potential = 0;
    double outside = infinity;
  };
  struct Rest {
    double highest = 0;
    double fall = 0;
  };
  /// A pair that carries exp(-gap / epsilon).
  struct Pair {
    double gap = 0;
    int source = 0;
    int target = 0;
  };

  /// -epsilon log sum exp(-gap / epsilon), a term at a time.
  class Softmin {
   public:
    explicit Softmin(double epsilon) : epsilon_(epsilon) {}
    void add(double gap) {
      constexpr double negligible = 40;
      if (!(gap < least_ + negligible * epsilon_)) return;
      const double ratio = std::exp(-std::abs(gap - least_) / epsilon_);
      sum_ = gap < least_ ? 1 + sum_ * ratio : sum_ + ratio;
      least_ = std::min(least_, gap);
    }
    [[nodiscard]] double value() const { return least_ - epsilon_ * std::log(std::max(sum_, 1.0)); }

   private:
    double epsilon_;
    double least_ = infinity;
    double sum_ = 0;
  };

  [[nodiscard]] const EntropicSide& side(const EntropicRule& rule, int k) const {
    return k < rows_ ? rule.source : rule.target;
  }
  /// The point's part in the exponents of its pairs.
  [[nodiscard]] double price(const EntropicRule& rule, int k) const {
    return points_[k].potential + rule.epsilon() * side(rule, k).log_reference(points_[k].index);
  }
  [[nodiscard]] double cost_between(int k, int l) const {
    return costs_[std::min(k, l) * cols_ + std::max(k, l) - rows_];
  }

  /// Point k's softmin over all its partners but those in `group`.
  [[nodiscard]] double softmin(const EntropicRule& rule, int k, int group) const {
    Softmin softmin(rule.epsilon());
    softmin.add(points_[k].outside);
    const int first = k < rows_ ? rows_ : 0;
    for (int l = first; l < first + (k < rows_ ? cols_ : rows_); ++l) {
      if (points_[l].group != group) softmin.add(cost_between(k, l) - price(rule, l));
    }
    return softmin.value();
  }

  void respond(const EntropicRule& rule, int k) {
    points_[k].potential = side(rule, k).respond(points_[k].index, softmin(rule, k, -1)).potential;
  }

  /// Returns the longest shift.
  double shift_groups(const EntropicRule& rule) {
    double longest = 0;
    if (rule.problem().mass) {
      longest = lift_unserved(rule, 0, rows_);
      longest = std::max(longest, lift_unserved(rule, rows_, rows_ + cols_));
    }
    for (int k = 0; k < points_.size(); ++k) points_[k].group = k;
    for (int k = 0; rule.problem().mass && k < points_.size(); ++k)
      longest = std::max(longest, shift_group(rule, k));
    pairs_.clear();
    for (int k = 0; k < rows_; ++k) {
      for (int l = rows_; l < rows_ + cols_; ++l) {
        const double gap = cost_between(k, l) - price(rule, k) - price(rule, l);
        if (gap < infinity) pairs_.push_back({gap, k, l});
      }
    }
    std::sort(pairs_.begin(), pairs_.end(),
              [](const Pair& a, const Pair& b) { return a.gap < b.gap; });
    for (const Pair& pair : pairs_) {
      const int group = points_[pair.source].group;
      const int other = points_[pair.target].group;
      if (group == other) continue;
      for (Point& point : points_) point.group = point.group == other ? group : point.group;
      longest = std::max(longest, shift_group(rule, group));
    }
    return longest;
  }

  /// Shifts those points of a side that move little of their weight. Together they may have more
  /// than Partial leaves unmoved, though none has alone.
  double lift_unserved(const EntropicRule& rule, int first, int end) {
    constexpr int group = 0;
    for (Point& point : points_) point.group = group + 1;
    for (int k = first; k < end; ++k) {
      const double weight = side(rule, k).side().weights[points_[k].index];
      const double marginal = bounded_exp((price(rule, k) - softmin(rule, k, -1)) / rule.epsilon());
      if (marginal < weight / 2) points_[k].group = group;
    }
    return shift_group(rule, group);
  }

  /// Returns the length of the shift.
  double shift_group(const EntropicRule& rule, int group) {
    members_.clear();
    for (int k = 0; k < points_.size(); ++k) {
      if (points_[k].group == group) members_.push_back(k);
    }
    if (members_.empty()) return 0;
    const double shift = best_shift(rule, group);
    for (const int k : members_) points_[k].potential = shifted(rule, k, shift);
    if (rule.problem().mass) {
      restore_bound(0, rows_, sources_);
      restore_bound(rows_, rows_ + cols_, targets_);
    }
    return std::abs(shift);
  }

  [[nodiscard]] double shifted(const EntropicRule& rule, int k, double shift) const {
    const double potential = points_[k].potential + (k < rows_ ? -shift : shift);
    return rule.problem().mass ? potential : side(rule, k).clamp(potential);
  }

  /// Makes the greatest potential of a side 0, and leaves the plan as it is.
  void restore_bound(int first, int end, Rest& rest) {
    double fall = rest.highest;
    for (int k = first; k < end; ++k) fall = std::max(fall, points_[k].potential);
    for (int k = first; k < end; ++k) {
      points_[k].potential -= fall;
      points_[k].outside -= fall;
    }
    for (double& cost : costs_) cost -= fall;
    rest.highest -= fall;
    rest.fall += fall;
  }

  /// Under Partial, a side pays for its unmoved weight while the group has its greatest potential.
  [[nodiscard]] double slope_of_bounds(const EntropicRule& rule, int group, double t) const {
    const auto price_of = [&](int first, int end, const Rest& rest) {
      double inside = -infinity;
      double outside = rest.highest;
      for (int k = first; k < end; ++k) {
        if (points_[k].group == group) {
          inside = std::max(inside, shifted(rule, k, t));
        } else {
          outside = std::max(outside, points_[k].potential);
        }
      }
      return inside > outside ? side(rule, first).side().total - *rule.problem().mass : 0;
    };
    return price_of(0, rows_, sources_) - price_of(rows_, rows_ + cols_, targets_);
  }

  /// The shift t of the members at which the dual's slope is zero. That is what the targets require
  /// less what the sources do, less the mass that enters, plus the mass that leaves.
  [[nodiscard]] double best_shift(const EntropicRule& rule, int group) const {
    const double epsilon = rule.epsilon();
    Softmin entering(epsilon);
    Softmin leaving(epsilon);
    double mass = 0;
    for (const int k : members_) {
      (k < rows_ ? leaving : entering).add(softmin(rule, k, group) - price(rule, k));
      mass += std::abs(side(rule, k).slope(points_[k].index, points_[k].potential));
    }
    const auto slope = [&, in = entering.value(), out = leaving.value()](double t) {
      double sum = 0;
      for (const int k : members_) {
        const double required = side(rule, k).slope(points_[k].index, shifted(rule, k, t));
        sum += k < rows_ ? -required : required;
      }
      if (rule.problem().mass) sum += slope_of_bounds(rule, group, t);
      return sum - bounded_exp((t - in) / epsilon) + bounded_exp((-t - out) / epsilon);
    };
    // An imbalance that is only rounding must not send the potentials across a gap.
    const double rounding = (rule.problem().rounding + sum_rounding) * mass;
    const double sign = slope(0) > 0 ? 1 : -1;
    const auto rises = [&](double length) { return sign * slope(sign * length) > rounding; };
    double longest = 2 * (range_ + underflow * epsilon);
    for (const int k : members_) {
      longest =
          std::min(longest, std::abs(shifted(rule, k, sign * longest) - points_[k].potential));
    }
    return sign * last_where(rises, epsilon, longest);
  }

  /// About the greatest length up to `longest` at which `rises` holds, as it does up to a point.
  template <class Rises>
  static double last_where(const Rises& rises, double epsilon, double longest) {
    // In epsilons: a shorter move is left to Sinkhorn's steps.
    constexpr double resolution = 1e-9;
    constexpr double growth = 16;
    constexpr int halvings = 56;
    double low = 0;
    double high = std::min(resolution * epsilon, longest);
    while (low < longest && rises(high))
      low = std::exchange(high, std::min(growth * high, longest));
    for (int step = 0; step < halvings && high - low > resolution * epsilon; ++step) {
      const double middle = (low + high) / 2;
      (rises(middle) ? low : high) = middle;
    }
    return low;
  }

  int rows_ = 0;
  int cols_ = 0;
  double range_ = 0;
  /// The sources, then the targets.
  Array<Point> points_;
  Rest sources_, targets_;
  Array<double> costs_;
  Array<Pair> pairs_;
  Array<int> members_;
};

}  // namespace kantor::detail
