#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/hierarchy.hpp"
#include "kantor/detail/simplex/cells/flow_lists.hpp"

namespace kantor::detail {

/// A plan between the clusters of two hierarchies, which stays feasible as they are split.
///
/// When a cluster is split, its first half takes the shipments that favour it most, until it has
/// its weight. That is the best that two halves can do, and it divides just one shipment, so a
/// spanning tree stays one. Side 0 is the sources and side 1 the targets.
class Refinement {
 public:
  using Hierarchies = std::array<Hierarchy, 2>;

  /// Begins at level 0, with the mass that the rule asks for. The arguments must outlive this.
  Refinement(const Hierarchies& hierarchies, const Problem& problem, const Geometry& geometry)
      : hierarchies_(hierarchies), problem_(problem), geometry_(geometry) {
    const double offered = clusters(0).weights[0];
    const double wanted = clusters(1).weights[0];
    const double moved =
        problem.mass.value_or(problem.source.exact()   ? offered
                              : problem.target.exact() ? wanted
                                                       : std::min(offered, wanted));
    shipments_.push_back({{0, 0}, moved});
    if (!problem.source.exact()) shipments_.push_back({{0, hub}, offered - moved});
    if (!problem.target.exact()) shipments_.push_back({{hub, 0}, wanted - moved});
  }

  /// Takes the place of the plan so far.
  void read(int level, const FlowLists& lists) {
    levels_ = {level, level};
    const int n = lists.sources();
    const auto end = [&](int v, int first) { return v < lists.points() ? v - first : hub; };
    shipments_.clear();
    lists.each([&](const Flow& flow) {
      if (flow.flow == 0) return;
      const bool created = flow.head < n || (flow.tail >= n && flow.tail < lists.points());
      shipments_.push_back(created ? Shipment{{end(flow.head, 0), end(flow.tail, n)}, -flow.flow}
                                   : Shipment{{end(flow.tail, 0), end(flow.head, n)}, flow.flow});
    });
  }

  /// Goes to a later level, and returns the first node there of each present one, and then the end.
  Array<int> descend_to(int level) {
    Array<int> first_child;
    for (int v = 0; v <= clusters(0).size() + clusters(1).size(); ++v) first_child.push_back(v);
    while (levels_[0] < level) {
      const Hierarchy::Level& sources = clusters(0);
      const Hierarchy::Level& targets = clusters(1);
      split(0);
      split(1);
      for (int& v : first_child) {
        v = v < sources.size() ? sources.first_child[v]
                               : clusters(0).size() + targets.first_child[v - sources.size()];
      }
    }
    return first_child;
  }

  /// The plan, and all slack arcs.
  FlowLists write() {
    const int n = clusters(0).size();
    const int points = n + clusters(1).size();
    Array<Flow> flows;
    flows.reserve(shipments_.size() + (problem_.balanced() ? 0 : 2 * std::int64_t{points}));
    group_by(0);
    for (int i = 0; i < n; ++i) {
      std::optional<double> slack;
      for (const Shipment& shipment : grouped_[i]) {
        pace_.add(geometry_.dimension);
        const int j = shipment.ends[1];
        if (j == hub) {
          slack = shipment.mass;
          continue;
        }
        const double cost =
            cost_between(geometry_, clusters(0).centres.row(i), clusters(1).centres.row(j));
        const double lighter = std::min(clusters(0).weights[i], clusters(1).weights[j]);
        flows.push_back({{i, n + j, cost}, jittered(shipment.mass, lighter)});
      }
      add_slack_arcs({i, points}, problem_.source, slack, clusters(0).weights[i], flows);
    }
    Array<std::optional<double>> slacks;
    slacks.resize(points - n);
    for (const Shipment& shipment : grouped_[n]) slacks[shipment.ends[1]] = shipment.mass;
    for (int j = 0; j < points - n; ++j) {
      add_slack_arcs({problem_.mass ? points + 1 : points, n + j}, problem_.target, slacks[j],
                     clusters(1).weights[j], flows);
    }
    FlowLists lists(n, points, 1);
    lists.set_part(0, std::move(flows));
    return lists;
  }

 private:
  /// In place of a partner, for weight that stays behind.
  static constexpr int hub = -1;
  /// Equal weights would leave half the tree without flow, where pivots stall. So each flow gains
  /// a random share of a weight, up to this. It is above their rounding and below any true flow.
  static constexpr double jitter = 1e-13;

  struct Shipment {
    std::array<int, 2> ends{};
    /// With a hub, a negative mass is one that is created.
    double mass = 0;
  };
  struct Ranked {
    /// What the shipment costs more at the first half than at the second.
    double extra = 0;
    Shipment shipment;
  };

  [[nodiscard]] const Hierarchy::Level& clusters(std::size_t side) const {
    return hierarchies_[side].level(levels_[side]);
  }

  /// The last bucket has the shipments whose end on this side is the hub.
  void group_by(std::size_t side) {
    const int last = clusters(side).size();
    grouped_.fill(last + 1, [&](const auto& put) {
      for (const Shipment& shipment : shipments_)
        put(shipment.ends[side] == hub ? last : shipment.ends[side], shipment);
    });
  }

  void split(std::size_t side) {
    const Hierarchy::Level& coarse = clusters(side);
    group_by(side);
    ++levels_[side];
    const Hierarchy::Level& fine = clusters(side);
    shipments_.clear();
    for (const Shipment& shipment : grouped_[coarse.size()]) shipments_.push_back(shipment);
    for (int k = 0; k < coarse.size(); ++k) {
      const int child = coarse.first_child[k];
      const bool halves = coarse.first_child[k + 1] > child + 1;
      ranked_.clear();
      for (Shipment shipment : grouped_[k]) {
        pace_.add(geometry_.dimension);
        shipment.ends[side] = child;
        halves ? ranked_.push_back({extra_cost(side, shipment), shipment})
               : shipments_.push_back(shipment);
      }
      if (!ranked_.empty()) deal(side, fine.weights[child]);
    }
  }

  /// Created mass goes to the first half, which can then take that much more.
  [[nodiscard]] double extra_cost(std::size_t side, const Shipment& shipment) const {
    const int partner = shipment.ends[1 - side];
    if (partner == hub) return shipment.mass < 0 ? -infinity : 0;
    const double* const there = clusters(1 - side).centres.row(partner);
    const PointTable& halves = clusters(side).centres;
    return cost_between(geometry_, halves.row(shipment.ends[side]), there) -
           cost_between(geometry_, halves.row(shipment.ends[side] + 1), there);
  }

  void deal(std::size_t side, double room) {
    std::sort(ranked_.begin(), ranked_.end(),
              [](const Ranked& a, const Ranked& b) { return a.extra < b.extra; });
    Ranked* next = ranked_.begin();
    for (; next + 1 != ranked_.end() && next->shipment.mass < room; ++next) {
      shipments_.push_back(next->shipment);
      room -= next->shipment.mass;
    }
    shipments_.push_back({next->shipment.ends, room});
    next->shipment.mass = std::max(next->shipment.mass - room, 0.0);
    for (; next != ranked_.end(); ++next) {
      ++next->shipment.ends[side];
      shipments_.push_back(next->shipment);
    }
  }

  double jittered(double mass, double weight) {
    return std::max(mass + jitter * weight * random_.unit(), FlowLists::trace);
  }

  /// `leaving` is the arc for weight that stays behind, and `slack` is empty if neither arc is
  /// used.
  void add_slack_arcs(Arc leaving, const MarginalConstraint& side, std::optional<double> slack,
                      double weight, Array<Flow>& flows) {
    pace_.add(1);
    const bool created = slack.value_or(0) < 0 && side.lower > -infinity;
    if (side.upper < infinity) {
      flows.push_back({{leaving.tail, leaving.head, side.upper},
                       slack && !created ? jittered(*slack, weight) : 0});
    }
    if (side.lower > -infinity)
      flows.push_back(
          {{leaving.head, leaving.tail, -side.lower}, created ? -slack.value_or(0) : 0});
  }

  const Hierarchies& hierarchies_;
  const Problem& problem_;
  const Geometry& geometry_;
  std::array<int, 2> levels_{};
  Array<Shipment> shipments_;
  Buckets<Shipment> grouped_;
  Array<Ranked> ranked_;
  Random random_;
  Pace pace_;
};

}  // namespace kantor::detail
