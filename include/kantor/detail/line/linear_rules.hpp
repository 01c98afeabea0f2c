#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "kantor/detail/line/mass_search.hpp"
#include "kantor/detail/line/potentials.hpp"

namespace kantor::detail {

/// Finds the plan on a line under Partial, Elastic and TV, and says which bounds of the rule hold
/// with equality, in the form that `LinePotentials::fit` reads.
class LinearRules {
 public:
  /// Whether it can pay for a source to send more than its weight, which `Levels` leaves out.
  static bool sources_create(const MarginalConstraint& sources, const MarginalConstraint& targets,
                             double offset) {
    return sources.lower + targets.upper > offset;
  }

  /// Under Elastic or TV. The sources must not create mass. No pair that costs `limit` is used.
  void solve_priced(Line& line, double limit) {
    read(line);
    const MarginalConstraint& targets = line.targets.rule;
    // A source that keeps weight holds the potential of a target at its site up to this.
    const double floor = line.cost.offset - line.sources.rule.upper;
    const double origin = floor > -infinity ? floor : targets.lower;
    const Levels::Prices prices{targets.upper - origin, floor - origin, targets.lower - origin};
    if (prices.ceiling >= 0) {
      paced_resize(optimal_, levels_.gaps());
      levels_.solve(levels_.whole(), prices, optimal_);
      levels_.read_marginals(optimal_, prices, marginals_);
    } else {
      marginals_.sources.assign(line.sources.size(), 0);
      marginals_.targets.assign(line.targets.size(), 0);
    }
    write(line, limit);
  }

  /// Under Partial. Returns the mass potential less the cost's offset.
  double solve_partial(Line& line, double mass) {
    read(line);
    const auto total = [](const Array<Units>& weights) {
      return std::accumulate(weights.begin(), weights.end(), Units{0});
    };
    const Units most = std::min(total(weights_.sources), total(weights_.targets));
    const Units spare = std::max<Units>(most - in_units(mass), 0);
    const double reward = search_.solve(levels_, line.cost, spare, dust_in(mass), marginals_);
    write(line, infinity);
    return reward;
  }

 private:
  /// Less than one part in this many of a weight may be dust.
  static constexpr Units parts_for_dust = 1 << 20;

  [[nodiscard]] Units in_units(double mass) const {
    return std::llround(std::ldexp(mass, exponent_));
  }

  /// What rounding can add to a sum of weights: in `double`, and a unit for each in `Units`.
  [[nodiscard]] Units dust_in(double mass) const {
    return in_units(weight_rounding * mass) + weights_.sources.size() + weights_.targets.size();
  }

  [[nodiscard]] bool is_dust(Units mass, Units weight) const {
    return mass <= dust_ && mass < weight / parts_for_dust;
  }

  void read(const Line& line) {
    const double total = std::max(
        {sum_of(line.sources.rule.weights), sum_of(line.targets.rule.weights), nearly_zero});
    exponent_ = Levels::total_bits - 2 - std::ilogb(total);
    const auto convert = [&](const LineSide& side, Array<Units>& weights) {
      paced_resize(weights, side.size());
      // Rounding up keeps even the lightest point in the problem.
      each_index(side.size(), [&](int k) {
        const double weight = side.rule.weights[k];
        weights[k] = std::max<Units>(in_units(weight), weight > 0 ? 1 : 0);
      });
    };
    convert(line.sources, weights_.sources);
    convert(line.targets, weights_.targets);
    dust_ = dust_in(total);
    levels_.read(line, weights_);
  }

  /// Dust is left out, since it may cross a gap, or stay behind, at a price far above all others.
  void write(Line& line, double limit) {
    const auto sent = [&](int i) { return marginals_.sources[i]; };
    const auto received = [&](int j) { return marginals_.targets[j]; };
    const auto ship = [&](int i, int j, Units mass) {
      if (line.at(i, j) >= limit) {
        marginals_.sources[i] -= mass;
        marginals_.targets[j] -= mass;
        return;
      }
      if (is_dust(mass, std::min(std::max(weights_.sources[i], sent(i)),
                                 std::max(weights_.targets[j], received(j)))))
        return;
      // A weight that moves whole keeps all its digits.
      const double whole =
          std::min(mass == weights_.sources[i] ? line.sources.rule.weights[i] : infinity,
                   mass == weights_.targets[j] ? line.targets.rule.weights[j] : infinity);
      line.plan.push_back(
          {i, j, whole < infinity ? whole : std::ldexp(static_cast<double>(mass), -exponent_)});
    };
    match_in_order({}, line.end(), sent, received, 0, ship);
    mark_bounds(weights_.sources, marginals_.sources, line.sources);
    mark_bounds(weights_.targets, marginals_.targets, line.targets);
  }

  void mark_bounds(const Array<Units>& weights, const Array<Units>& marginals,
                   LineSide& side) const {
    each_index(side.size(), [&](int k) {
      const Units kept = weights[k] - marginals[k];
      const double bound = kept > 0 ? side.rule.upper : side.rule.lower;
      const bool differs = kept != 0 && !is_dust(std::abs(kept), weights[k]);
      side.potential[k] = differs && std::isfinite(bound) ? bound : LinePotentials::free;
    });
  }

  /// A mass of 1 is 2 to this power in `Units`.
  int exponent_ = 0;
  Units dust_ = 0;
  Amounts weights_, marginals_;
  Array<Units> optimal_;
  Levels levels_;
  MassSearch search_;
};

}  // namespace kantor::detail
