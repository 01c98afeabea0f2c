#pragma once

// A problem between points on a line, with the points in order.
//
// Every metric is then a convex function of x - y, so the cost is a Monge matrix: for i < k and
// j < l, C[i, j] + C[k, l] <= C[i, l] + C[k, j]. Under any rule some optimal plan is therefore
// *monotone*: its entries lie on a staircase through the matrix. Potentials that are tight along a
// whole staircase are feasible for all pairs.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/problem/network.hpp"
#include "kantor/detail/problem/plan_entries.hpp"

namespace kantor::detail {

/// The cost between two positions.
struct LineCost {
  bool squared = false;
  double scale = 1;
  double offset = 0;

  static LineCost of(const Geometry& geometry) {
    return {geometry.form == Geometry::Form::squares, geometry.scale, geometry.offset};
  }

  [[nodiscard]] double of_length(double length) const {
    return scale * (squared ? length * length : std::abs(length));
  }
  [[nodiscard]] double operator()(double x, double y) const { return of_length(x - y) + offset; }

  /// cost(x, to) - cost(x, from) without cancellation, for from <= to.
  [[nodiscard]] double rise(double x, double from, double to) const {
    const double lengths = (from - x) + (to - x);
    return scale *
           (squared ? (to - from) * lengths : std::min(std::max(lengths, from - to), to - from));
  }
};

/// A point of one side, and its number in the cost.
struct Place {
  double position = 0;
  int index = 0;

  bool operator<(const Place& other) const {
    return position < other.position || (position == other.position && index < other.index);
  }
};

/// Lists the points below `count` that are `wanted`, from left to right.
template <class Position, class Wanted>
void sort_places(int count, const Position& position, const Wanted& wanted, Array<Place>& places) {
  places.clear();
  places.reserve(count);
  each_index(count, [&](int k) {
    if (wanted(k)) places.push_back({position(k), k});
  });
  paced_sort(places.begin(), places.end(), std::less{});
}

/// The active sources, or the active targets, from left to right.
struct LineSide {
  Array<double> position;
  /// The number of each point in the cost.
  Array<int> index;
  /// With the weights in this order.
  MarginalConstraint rule;
  Array<double> potential;

  [[nodiscard]] int size() const { return rule.size(); }

  void resize(std::int64_t count) {
    for (Array<double>* values : {&position, &rule.weights, &potential})
      paced_resize(*values, count);
    paced_resize(index, count);
  }
};

/// The sources from `source` on and the targets from `target` on, or the pair of these two.
struct Corner {
  int source = 0;
  int target = 0;

  bool operator==(const Corner&) const = default;
};

struct Line {
  LineCost cost;
  LineSide sources, targets;
  /// A monotone plan, in the order of its staircase.
  Array<PlanEntry> plan;

  [[nodiscard]] Corner end() const { return {sources.size(), targets.size()}; }
  [[nodiscard]] bool is_empty() const { return sources.size() == 0 || targets.size() == 0; }
  [[nodiscard]] double at(int i, int j) const {
    return cost(sources.position[i], targets.position[j]);
  }

  /// Sorts the points of a network whose cost is a cloud in one dimension.
  void read(const Network& network) {
    const CloudRows& cloud = *network.cost().cloud();
    cost = LineCost::of(cloud.geometry());
    sort(network, 0, network.sources(), sources, [&](int i) { return cloud.source(i, 0); });
    sort(network, network.sources(), network.targets(), targets,
         [&](int j) { return cloud.target(j, 0); });
    plan.clear();
    plan.reserve(network.points());
  }

  /// Exchanges the sources and the targets, which leaves the cost as it is.
  void transpose() {
    std::swap(sources, targets);
    for (PlanEntry& entry : plan) std::swap(entry.source, entry.target);
  }

 private:
  template <class Position>
  void sort(const Network& network, int first, int count, LineSide& side,
            const Position& position) {
    sort_places(
        count, position, [&](int k) { return network.active(first + k); }, places_);
    side.rule = network.side(first);
    side.resize(places_.size());
    each_index(side.size(), [&](int k) {
      side.position[k] = places_[k].position;
      side.index[k] = places_[k].index;
      side.rule.weights[k] = std::abs(network.supply()[first + places_[k].index]);
    });
  }

  Array<Place> places_;
};

/// The north-west corner rule: matches the masses `sent(i)` and `received(j)` in order, from `from`
/// up to `to`, and calls `ship(i, j, mass)`. What is left of a mass is dropped if it is at most
/// `rounding` times all that has moved since the two sides last came out even.
template <class Sent, class Received, class Ship>
void match_in_order(Corner from, Corner to, const Sent& sent, const Received& received,
                    double rounding, const Ship& ship) {
  decltype(sent(0)) offered = 0;
  decltype(sent(0)) wanted = 0;
  double negligible = 0;
  Pace pace;
  for (int i = from.source - 1, j = from.target - 1;;) {
    pace.add(1);
    if (offered == 0) {
      if (++i == to.source) return;
      offered = sent(i);
    } else if (wanted == 0) {
      if (++j == to.target) return;
      wanted = received(j);
    } else {
      const auto mass = std::min(offered, wanted);
      ship(i, j, mass);
      offered -= mass;
      wanted -= mass;
      negligible += rounding * static_cast<double>(mass);
      if (static_cast<double>(offered + wanted) > negligible) continue;
      offered = wanted = 0;
      negligible = 0;
    }
  }
}

}  // namespace kantor::detail
