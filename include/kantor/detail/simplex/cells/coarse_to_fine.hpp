#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "kantor/detail/simplex/cells/decomposition.hpp"
#include "kantor/detail/simplex/cells/refinement.hpp"

namespace kantor::detail {

/// Finds the optimal basis between two clouds, level by level of their hierarchies.
class CoarseToFine {
 public:
  static bool suits(const Network& network) {
    const CloudRows* const cloud = network.cost().cloud();
    return cloud != nullptr && !network.problem().smooth() && tuning::env("C2F", 1);
  }

  void forget() { level_ = not_begun; }

  /// The arcs of the basis, between the network's nodes.
  Array<Flow> solve(const Network& network, int threads) {
    double t0 = seconds_now();
    if (level_ == not_begun) begin(network, threads);
    if (tuning::V) printf("build %.3f\n", seconds_now() - t0);
    while (true) {
      t0 = seconds_now();
      decomposition_.run(cost_.get(), coming_.empty(), threads);
      if (tuning::V && size(0) > 500)
        printf("level %d x %d: %.3f s, piv/n %.2f\n", size(0), size(1), seconds_now() - t0,
               1.0 * decomposition_.pivots / size(0));
      if (coming_.empty()) break;
      t0 = seconds_now();
      refine(network);
      if (tuning::V && size(0) > tuning::V) printf("refine %.3f\n", seconds_now() - t0);
    }
    return basis(network);
  }

 private:
  static constexpr int not_begun = -1;
  static constexpr double jitter = 1e-13;
  using Shipment = Refinement::Shipment;

  [[nodiscard]] const Hierarchy::Level& clusters(std::size_t side) const {
    return hierarchies_[side].level(level_);
  }
  [[nodiscard]] int size(std::size_t side) const { return clusters(side).size(); }

  void begin(const Network& network, int threads) {
    const CloudRows& cloud = *network.cost().cloud();
    parallel_for(2, threads, [&](int side, int /*worker*/) {
      const int first = side == 0 ? 0 : network.sources();
      Array<int> points;
      for (int v = first; v < (side == 0 ? network.sources() : network.points()); ++v) {
        if (network.supply()[v] != 0) points.push_back(v);
      }
      hierarchies_[static_cast<std::size_t>(side)].build(
          std::move(points), cloud.dimension(),
          [&](int v, int d) { return side == 0 ? cloud.source(v, d) : cloud.target(v - first, d); },
          [&](int v) { return std::abs(network.supply()[v]); });
    });
    choose_levels();
    level_ = 0;
    const double offered = clusters(0).weights[0];
    const double wanted = clusters(1).weights[0];
    const Problem& problem = network.problem();
    const double moved =
        problem.mass.value_or(problem.source.exact()   ? offered
                              : problem.target.exact() ? wanted
                                                       : std::min(offered, wanted));
    refinement_.shipments.assign(1, {{0, 0}, moved});
    if (!problem.source.exact())
      refinement_.shipments.push_back({{0, Refinement::hub}, offered - moved});
    if (!problem.target.exact())
      refinement_.shipments.push_back({{Refinement::hub, 0}, wanted - moved});
    first_child_.resize(3);
    std::iota(first_child_.begin(), first_child_.end(), 0);
    decomposition_.thorough = false;
    decomposition_.lists.reset(2, 1);
    enter_level(network, 1);
  }

  void choose_levels() {
    const auto points = [&](int level) {
      return 0.0 + hierarchies_[0].level(level).size() + hierarchies_[1].level(level).size();
    };
    coming_.assign(1, std::max(hierarchies_[0].levels(), hierarchies_[1].levels()) - 1);
    for (int level = coming_[0]; level > 0; --level) {
      if (tuning::level_growth * points(level) <= points(coming_.end()[-1]))
        coming_.push_back(level);
    }
  }

  void refine(const Network& network) {
    const int n = size(0);
    const int points = n + size(1);
    const FlowLists& lists = decomposition_.lists;
    const auto end = [&](int v, int first) { return v < points ? v - first : Refinement::hub; };
    refinement_.shipments.clear();
    lists.each([&](const Flow& flow) {
      if (flow.flow == 0) return;
      const bool created = flow.head < n || (flow.tail >= n && flow.tail < points);
      const int from = created ? flow.head : flow.tail;
      const int to = created ? flow.tail : flow.head;
      refinement_.shipments.push_back(
          {{end(from, 0), end(to, n)}, created ? -flow.flow : flow.flow});
    });

    first_child_.resize(points + 1);
    std::iota(first_child_.begin(), first_child_.end(), 0);
    const Geometry& geometry = network.cost().cloud()->geometry();
    for (const int last = coming_.pop_back(); level_ < last; ++level_) {
      refinement_.split(0, hierarchies_[0], level_, clusters(1), geometry);
      refinement_.split(1, hierarchies_[1], level_, hierarchies_[0].level(level_ + 1), geometry);
      const int sources = size(0);
      const int finer = hierarchies_[0].level(level_ + 1).size();
      for (int& v : first_child_)
        v = v < sources ? clusters(0).first_child[v] : finer + clusters(1).first_child[v - sources];
    }
    enter_level(network, n);
  }

  void enter_level(const Network& network, int coarse_sources) {
    const int n = size(0);
    const int points = n + size(1);
    const Geometry& geometry = network.cost().cloud()->geometry();
    const Problem& problem = network.problem();
    cost_ = std::make_unique<CloudRows>(clusters(0).centres, clusters(1).centres, geometry);
    decomposition_.partition.connect(decomposition_.lists, first_child_, coarse_sources);

    decomposition_.neighbourhoods.inherit(decomposition_.lists, first_child_, coarse_sources,
                                          clusters(0).centres, clusters(1).centres, geometry);
    Array<Flow> flows;
    Array<double> left;
    left.assign(points, infinity);
    Random random;
    const auto weight = [&](int v) {
      return v < n ? clusters(0).weights[v] : clusters(1).weights[v - n];
    };
    const auto add_pair = [&](int i, int v, double flow) {
      flows.push_back(
          {{i, v,
            cost_between(geometry, clusters(0).centres.row(i), clusters(1).centres.row(v - n))},
           flow});
    };
    const auto jittered = [&](double mass, double scale) {
      return std::max(mass + jitter * scale * random.unit(), std::numeric_limits<double>::min());
    };
    const auto add_slack = [&](int v) {
      const MarginalConstraint& side = v < n ? problem.source : problem.target;
      const int hub = points + (problem.mass && v >= n ? 1 : 0);
      const Arc leaving = v < n ? Arc{v, hub, side.upper} : Arc{hub, v, side.upper};
      if (side.upper < infinity)
        flows.push_back(
            {leaving, left[v] >= 0 && left[v] < infinity ? jittered(left[v], weight(v)) : 0});
      if (side.lower > -infinity)
        flows.push_back({{leaving.head, leaving.tail, -side.lower}, left[v] < 0 ? -left[v] : 0});
    };
    const Buckets<Shipment>& by_source = refinement_.group_by(0, n);
    Pace pace;
    for (int parent = 0; parent < coarse_sources; ++parent) {
      for (int i = first_child_[parent]; i < first_child_[parent + 1]; ++i) {
        for (const auto& [ends, mass] : by_source[i]) {
          if (ends[1] == Refinement::hub)
            left[i] = mass;
          else
            add_pair(i, n + ends[1], jittered(mass, std::min(weight(i), weight(n + ends[1]))));
        }

        add_slack(i);
      }
    }
    for (const auto& [ends, mass] : by_source[n]) left[n + ends[1]] = mass;
    for (int v = n; v < points; ++v) add_slack(v);
    decomposition_.lists.reset(points, 1);
    decomposition_.lists.set_part(0, std::move(flows));
    decomposition_.begin(n, points - n);
  }

  [[nodiscard]] Array<Flow> basis(const Network& network) const {
    const int n = size(0);
    const int points = n + size(1);
    const auto node = [&](int v) {
      if (v >= points) return v == points ? network.source_hub() : network.target_hub();
      return v < n ? hierarchies_[0].point(v) : hierarchies_[1].point(v - n);
    };
    Array<Flow> flows;
    flows.reserve(points + 1);
    decomposition_.lists.each([&](const Flow& flow) {
      if (flow.flow > 0)
        flows.push_back({{node(flow.tail), node(flow.head), flow.cost}, flow.flow});
    });
    return flows;
  }

  std::array<Hierarchy, 2> hierarchies_;
  int level_ = not_begun;
  Array<int> coming_;
  Refinement refinement_;

  Array<int> first_child_;
  std::unique_ptr<CloudRows> cost_;
  Decomposition decomposition_;
};

}  // namespace kantor::detail
