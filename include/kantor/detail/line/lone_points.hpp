#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/line/transform.hpp"

namespace kantor::detail {

/// Under KL or L2, takes the points off a line that are too far from all partners to carry mass.
/// Their `lone_potential` is feasible whatever the others' are. A staircase through them would be
/// long, and its potentials so large that the others would lose digits.
class LonePoints {
 public:
  /// The sources must have a smooth penalty.
  void remove(Line& line) {
    LineSide& sources = line.sources;
    LineSide& targets = line.targets;
    if (targets.rule.smooth()) {
      set_highest(targets);
      remove_from(sources, line.cost, targets);
      set_highest(sources);
      remove_from(targets, line.cost, sources);
      return;
    }
    // No source sends more than all that the targets take, which bounds its potential from below,
    // and so theirs from above.
    const MarginalConstraint& rule = sources.rule;
    each_index(sources.size(), [&](int i) {
      const double w = rule.weights[i];
      const double relief = rule.kind == MarginalConstraint::Kind::kl
                                ? std::log(w) - std::log(targets.rule.total)
                                : w - targets.rule.total;
      sources.potential[i] = std::min(rule.tau * relief - rule.origin, rule.lone_potential(i));
    });
    targets.potential.assign(targets.size(), infinity);
    transform_.lower(line.cost, targets, sources, targets.potential);
    remove_from(sources, line.cost, targets);
  }

 private:
  static void set_highest(LineSide& side) {
    each_index(side.size(), [&](int k) { side.potential[k] = side.rule.lone_potential(k); });
  }

  /// The potentials of `partners` are the highest that they can have.
  void remove_from(LineSide& side, const LineCost& cost, const LineSide& partners) {
    side.potential.assign(side.size(), infinity);
    transform_.lower(cost, side, partners, side.potential);
    int kept = 0;
    each_index(side.size(), [&](int k) {
      if (side.potential[k] > side.rule.lone_potential(k)) return;
      side.position[kept] = side.position[k];
      side.index[kept] = side.index[k];
      side.rule.weights[kept++] = side.rule.weights[k];
    });
    side.resize(kept);
  }

  LineTransform transform_;
};

}  // namespace kantor::detail
