#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/hierarchy.hpp"

namespace kantor::detail {

/// A plan between the clusters of two hierarchies, which stays feasible as they are split.
///
/// When a cluster is split, its first half takes the shipments that favour it most, until it has
/// its weight. That is the best that two halves can do, and it divides just one shipment, so a
/// spanning tree stays one. Side 0 is the sources and side 1 the targets.
class Refinement {
 public:
  /// In place of a partner, for weight that stays behind.
  static constexpr int hub = -1;

  struct Shipment {
    std::array<int, 2> ends{};
    /// With a hub, a negative mass is one that is created.
    double mass = 0;
  };

  Array<Shipment> shipments;

  /// Goes from `level` to the next on one side, while the other is at `other`.
  void split(std::size_t side, const Hierarchy& hierarchy, int level, const Hierarchy::Level& other,
             const Geometry& geometry) {
    const Hierarchy::Level& coarse = hierarchy.level(level);
    const Hierarchy::Level& fine = hierarchy.level(level + 1);
    if (fine.size() == coarse.size()) return;
    group_by(side, coarse.size());
    shipments.clear();
    for (const Shipment& shipment : grouped_[coarse.size()]) shipments.push_back(shipment);
    for (int k = 0; k < coarse.size(); ++k) {
      const int child = coarse.first_child[k];
      const bool halves = coarse.first_child[k + 1] > child + 1;
      ranked_.clear();
      for (Shipment shipment : grouped_[k]) {
        pace_.add(geometry.dimension);
        shipment.ends[side] = child;
        const int partner = shipment.ends[1 - side];
        double extra = shipment.mass < 0 ? -infinity : 0;
        if (halves && partner != hub) {
          const double* const there = other.centres.row(partner);
          extra = cost_between(geometry, fine.centres.row(child), there) -
                  cost_between(geometry, fine.centres.row(child + 1), there);
        }
        halves ? ranked_.push_back({extra, shipment}) : shipments.push_back(shipment);
      }
      if (halves) deal(side, fine.weights[child]);
    }
  }

  /// The last bucket has the shipments whose end on this side is the hub.
  const Buckets<Shipment>& group_by(std::size_t side, int clusters) {
    grouped_.fill(clusters + 1, [&](const auto& put) {
      for (const Shipment& shipment : shipments)
        put(shipment.ends[side] == hub ? clusters : shipment.ends[side], shipment);
    });
    return grouped_;
  }

 private:
  struct Ranked {
    /// What the shipment costs more at the first half than at the second.
    double extra = 0;
    Shipment shipment;
  };

  void deal(std::size_t side, double first_weight) {
    std::sort(ranked_.begin(), ranked_.end(),
              [](const Ranked& a, const Ranked& b) { return a.extra < b.extra; });
    Ranked* next = ranked_.begin();
    for (; next != ranked_.end() && next + 1 != ranked_.end() && next->shipment.mass < first_weight;
         ++next) {
      shipments.push_back(next->shipment);
      first_weight -= next->shipment.mass;
    }
    if (next == ranked_.end()) return;
    shipments.push_back({next->shipment.ends, first_weight});
    next->shipment.mass = std::max(next->shipment.mass - first_weight, 0.0);
    for (; next != ranked_.end(); ++next) {
      ++next->shipment.ends[side];
      shipments.push_back(next->shipment);
    }
  }

  Pace pace_;
  Buckets<Shipment> grouped_;
  Array<Ranked> ranked_;
};

}  // namespace kantor::detail
