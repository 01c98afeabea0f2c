#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/line/transform.hpp"

namespace kantor::detail {

/// Finds the potentials of an optimal monotone plan under a linear rule, and checks any potentials.
///
/// The entries that share points form a *component*, whose potentials are fixed but for a shift t:
/// f + t and g - t. The rule bounds each shift, and the two pairs that join consecutive components
/// bound the difference of theirs. That is a chain of intervals, which two sweeps solve.
class LinePotentials {
 public:
  /// Marks a potential that may be anywhere within the bounds of the rule.
  static constexpr double free = infinity;

  /// Where a marginal differs from the weight, the potential must be on that bound of the rule.
  /// The line's potentials say so on entry: they are `upper` if weight stays behind, `lower` if
  /// mass is created, and otherwise `free`. A point that has no entry gets the least that it may
  /// have.
  void fit(Line& line) {
    read_bounds(line.sources, sources_);
    read_bounds(line.targets, targets_);
    transform_.lower(line.cost, line.sources, line.targets, sources_.most);
    transform_.lower(line.cost, line.targets, line.sources, targets_.most);
    components_.clear();
    for (int first = 0; first < line.plan.size();) first = add_component(line, first);
    if (components_.empty()) return;
    // The sweeps run to the middle and back, for the same reason as in `tighten`.
    Component* const middle = components_.begin() + components_.size() / 2;
    for (Component* c = components_.begin(); c < middle; ++c)
      c[1].shift.narrow(c[1].after(c->shift));
    for (Component* c = components_.end() - 1; c > middle; --c)
      c[-1].shift.narrow(c->before(c->shift));
    settle(line, *middle, {});
    for (Component* c = middle; c > components_.begin(); --c)
      settle(line, c[-1], c->before(c->shift));
    for (Component* c = middle + 1; c < components_.end(); ++c)
      settle(line, *c, c->after(c[-1].shift));
  }

  /// Lowers the targets' potentials wherever f[i] + g[j] > C[i, j].
  void make_feasible(Line& line) {
    transform_.lower(line.cost, line.targets, line.sources, line.targets.potential);
  }

  /// Whether f[i] + g[j] <= C[i, j] for all pairs, within `accuracy` times the size of the terms
  /// that the dual objective adds up.
  [[nodiscard]] bool feasible(const Line& line, double accuracy) {
    const Array<double>& f = line.sources.potential;
    const Array<double>& g = line.targets.potential;
    double mass = 0;
    double terms = 0;
    for (const PlanEntry& entry : line.plan) {
      mass += entry.mass;
      terms += entry.mass * (std::abs(f[entry.source]) + std::abs(g[entry.target]));
    }
    const double typical = std::abs(line.cost.offset) + (mass > 0 ? terms / mass : 0);
    Array<double>& most = sources_.most;
    most.assign(f.size(), infinity);
    transform_.lower(line.cost, line.sources, line.targets, most);
    for (int i = 0; i < f.size(); ++i) {
      if (!(f[i] <= most[i] + accuracy * (std::abs(f[i]) + typical))) return false;
    }
    return std::all_of(g.begin(), g.end(), [](double u) { return u < infinity; });
  }

 private:
  struct Range {
    double least = -infinity;
    double most = infinity;

    void narrow(Range to) { *this = {std::max(least, to.least), std::min(most, to.most)}; }
    /// Rounding may have crossed the ends.
    [[nodiscard]] double nearest(double t) const { return std::max(least, std::min(t, most)); }
  };

  struct Bounds {
    Array<double> least, most;
  };

  struct Component {
    /// Its entries in the plan.
    int first = 0;
    int end = 0;
    /// The shifts that it may still have.
    Range shift = {};
    /// Its shift less that of the one before.
    Range step = {};

    /// Its shifts that go with some of the component before, and the other way round.
    [[nodiscard]] Range after(Range its) const {
      return {its.least + step.least, its.most + step.most};
    }
    [[nodiscard]] Range before(Range own) const {
      return {own.least - step.most, own.most - step.least};
    }
  };

  static void read_bounds(LineSide& side, Bounds& bounds) {
    paced_resize(bounds.most, side.size());
    each_index(side.size(), [&](int k) {
      double& u = side.potential[k];
      bounds.most[k] = u == free ? side.rule.upper : u;
      if (u == free) u = side.rule.lower;
    });
    bounds.least = side.potential;
  }

  /// Makes a component's entries tight, from the middle outwards, so that a far point at either end
  /// costs the others no digits.
  void tighten(Line& line, int first, int end) {
    Array<double>& f = line.sources.potential;
    Array<double>& g = line.targets.potential;
    const auto extend = [&](const PlanEntry& known, const PlanEntry& next) {
      pace_.add(1);
      const double cost = line.at(next.source, next.target);
      if (next.source == known.source) {
        g[next.target] = cost - f[next.source];
      } else {
        f[next.source] = cost - g[next.target];
      }
    };
    const int middle = first + (end - first) / 2;
    f[line.plan[middle].source] = 0;
    extend(line.plan[middle], line.plan[middle]);
    for (int e = middle + 1; e < end; ++e) extend(line.plan[e - 1], line.plan[e]);
    for (int e = middle; e > first; --e) extend(line.plan[e], line.plan[e - 1]);
  }

  /// Returns where the next component starts.
  int add_component(Line& line, int first) {
    const Array<PlanEntry>& plan = line.plan;
    const Array<double>& f = line.sources.potential;
    const Array<double>& g = line.targets.potential;
    int end = first + 1;
    while (end < plan.size() &&
           (plan[end].source == plan[end - 1].source || plan[end].target == plan[end - 1].target))
      ++end;
    tighten(line, first, end);
    Component component{first, end};
    if (first > 0) {
      const auto slack = [&](int i, int j) { return line.at(i, j) - f[i] - g[j]; };
      component.step = {-slack(plan[first - 1].source, plan[first].target),
                        slack(plan[first].source, plan[first - 1].target)};
    }
    for (int e = first; e < end; ++e) {
      const int i = plan[e].source;
      const int j = plan[e].target;
      component.shift.narrow({sources_.least[i] - f[i], sources_.most[i] - f[i]});
      component.shift.narrow({g[j] - targets_.most[j], g[j] - targets_.least[j]});
    }
    components_.push_back(component);
    return end;
  }

  /// Applies the least shift that is `allowed`, which is then the component's only one.
  void settle(Line& line, Component& component, Range allowed) {
    const double shift = allowed.nearest(component.shift.nearest(0));
    component.shift = {shift, shift};
    const auto move = [](LineSide& side, const Bounds& bounds, int k, double by) {
      side.potential[k] = Range{bounds.least[k], bounds.most[k]}.nearest(side.potential[k] + by);
    };
    PlanEntry last{-1, -1};
    for (int e = component.first; e < component.end; last = line.plan[e++]) {
      pace_.add(1);
      const PlanEntry& entry = line.plan[e];
      if (entry.source != last.source) move(line.sources, sources_, entry.source, shift);
      if (entry.target != last.target) move(line.targets, targets_, entry.target, -shift);
    }
  }

  Bounds sources_, targets_;
  Array<Component> components_;
  LineTransform transform_;
  Pace pace_;
};

}  // namespace kantor::detail
