#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/cost/intrinsic_dimension.hpp"
#include "kantor/detail/simplex/cells/decomposition.hpp"
#include "kantor/detail/simplex/cells/refinement.hpp"

namespace kantor::detail {

/// Finds the optimal basis between two clouds in few dimensions, under a linear rule.
///
/// It solves the problem between ever finer clusters (Schmitzer, "A sparse multiscale algorithm for
/// dense optimal transport", 2016). Each level's optimum is refined into a feasible flow on the
/// next, which a `Decomposition` then mends. Mass is conserved exactly from level to level, so
/// errors stay local however the points are spread. Nothing here is trusted: the basis is only a
/// start for the simplex, which proves it.
class CoarseToFine {
 public:
  /// Whether this is quicker than a start from a sample, going by the points.
  static bool pays(const CostRows& cost, const Problem& problem) {
    if (cost.cloud() == nullptr) return false;
    const bool easy = cost.cloud()->geometry().form == Geometry::Form::squares && !problem.smooth();
    if (cost.entries() < tuning::fewest_flat_pairs() * (easy ? tuning::more_pairs_if_easy : 1))
      return false;
    if (cost.dimension() <= tuning::flat_dimension) return true;
    const bool large = cost.entries() >= tuning::fewest_solid_pairs();
    const double most = large ? tuning::solid_dimension : tuning::flat_dimension;
    return cost.dimension() <= most || intrinsic_dimension(*cost.cloud()) <= most;
  }

  /// For a network on a cloud. The arcs have only their ends. If a stop ended the last
  /// call, and the problem is the same, this goes on from its last sweep.
  ListedBasis solve(const Network& network, int threads) {
    const std::uint64_t problem = fingerprint(network);
    if (!work_ || work_->problem != problem) {
      work_.reset();
      work_ = begin(network, threads);
      if (!work_) {
        ListedBasis empty;
        empty.potentials.assign(network.node_count(), 0);
        return empty;
      }
      work_->problem = problem;
    }
    Work& work = *work_;
    const Geometry& geometry = network.cost().cloud()->geometry();
    while (true) {
      const CloudRows cost(work.clusters(0).centres, work.clusters(1).centres, geometry, true);
      work.decomposition.run(cost, work.coming.empty(), threads, network.cost().crew());
      if (work.coming.empty()) break;
      Refinement refinement(work.hierarchies, network.problem(), geometry);
      refinement.read(work.level, work.decomposition.lists());
      const Array<int> first_child = refinement.descend_to(work.coming.end()[-1]);
      work.decomposition.refine(first_child, refinement.write());
      work.level = work.coming.pop_back();
      for (Hierarchy& side : work.hierarchies) side.forget_before(work.level);
    }
    ListedBasis basis = read_basis(network, work);
    work_.reset();
    return basis;
  }

 private:
  struct Work {
    std::uint64_t problem = 0;
    /// Whether the mass that both sides have at one place was left out of the hierarchies.
    bool leaves_common_mass = false;
    /// Their points are the network's nodes.
    Refinement::Hierarchies hierarchies;
    int level = 0;
    /// The levels yet to be solved, from the finest.
    Array<int> coming;
    Decomposition decomposition;

    [[nodiscard]] const Hierarchy::Level& clusters(std::size_t side) const {
      return hierarchies[side].level(level);
    }
  };

  static double coordinate(const Network& network, int v, int d) {
    const CloudRows& cloud = *network.cost().cloud();
    return network.is_source(v) ? cloud.source(v, d) : cloud.target(network.index(v), d);
  }

  static std::uint64_t fingerprint(const Network& network) {
    const Problem& problem = network.problem();
    Digest digest = digest_of(network.cost().cloud()->geometry());
    digest.add_all(std::array{1.0 * network.sources(), problem.mass.value_or(-1),
                              problem.source.lower, problem.source.upper, problem.target.lower,
                              problem.target.upper});
    each_index(network.points(), [&](int v) {
      digest.add(network.supply()[v]);
      for (int d = 0; d < network.cost().dimension(); ++d) digest.add(coordinate(network, v, d));
    });
    return digest.value();
  }

  /// Under a distance, mass that both sides have at one place stays there, by the triangle
  /// inequality. This looks for it where source i is target i, as on a grid.
  static bool can_leave_common_mass(const Network& network) {
    const Geometry& geometry = network.cost().cloud()->geometry();
    const int n = network.sources();
    if (geometry.form == Geometry::Form::squares || !network.problem().balanced() ||
        n != network.targets())
      return false;
    bool any_moves = false;
    for (int i = 0; i < n; ++i) {
      for (int d = 0; d < geometry.dimension; ++d) {
        if (coordinate(network, i, d) != coordinate(network, n + i, d)) return false;
      }
      any_moves = any_moves || network.supply()[i] + network.supply()[n + i] < 0;
    }
    return any_moves;
  }

  /// What is left at a node once the common mass is taken out. A place with nothing left keeps a
  /// trace at its source, so that it joins the tree and gets a potential.
  static double excess(const Network& network, int v) {
    constexpr double trace_share = 1e-13;
    const int i = network.index(v);
    const double offered = network.supply()[i];
    const double net = offered + network.supply()[network.sources() + i];
    if (net == 0) return network.is_source(v) ? trace_share * offered : 0;
    return std::max(network.sign(v) * net, 0.0);
  }

  /// Null if a side has no weight.
  static std::unique_ptr<Work> begin(const Network& network, int threads) {
    auto work = std::make_unique<Work>();
    work->leaves_common_mass = can_leave_common_mass(network);
    const auto weight = [&](int v) {
      return work->leaves_common_mass ? excess(network, v) : std::abs(network.supply()[v]);
    };
    std::array<Array<int>, 2> points;
    each_index(network.points(), [&](int v) {
      if (weight(v) > 0) points[network.is_source(v) ? 0 : 1].push_back(v);
    });
    if (points[0].empty() || points[1].empty()) return nullptr;
    parallel_for(2, threads, [&](int block, int /*worker*/) {
      const auto side = static_cast<std::size_t>(block);
      work->hierarchies[side].build(
          std::move(points[side]), network.cost().dimension(),
          [&](int v, int d) { return coordinate(network, v, d); }, weight);
    });
    work->coming = choose_levels(work->hierarchies);
    work->decomposition.assume(
        Refinement(work->hierarchies, network.problem(), network.cost().cloud()->geometry())
            .write());
    return work;
  }

  static Array<int> choose_levels(const Refinement::Hierarchies& sides) {
    const auto points = [&](int level) {
      return 1.0 * sides[0].level(level).size() + sides[1].level(level).size();
    };
    Array<int> levels;
    levels.push_back(std::max(sides[0].levels(), sides[1].levels()) - 1);
    for (int level = levels[0]; level > 0; --level) {
      if (tuning::level_growth * points(level) <= points(levels.end()[-1])) levels.push_back(level);
    }
    return levels;
  }

  static ListedBasis read_basis(const Network& network, const Work& work) {
    const FlowLists& lists = work.decomposition.lists();
    const auto node = [&](int v) {
      if (v >= lists.points())
        return v == lists.points() ? network.source_hub() : network.target_hub();
      return v < lists.sources() ? work.hierarchies[0].point(v)
                                 : work.hierarchies[1].point(v - lists.sources());
    };
    ListedBasis basis;
    basis.arcs.reserve(network.node_count());
    lists.each([&](const Flow& flow) {
      if (flow.flow > 0) basis.arcs.push_back({{node(flow.tail), node(flow.head)}});
    });
    basis.potentials.assign(network.node_count(), 0);
    each_index(lists.points() + (network.problem().mass ? 2 : 1),
               [&](int v) { basis.potentials[node(v)] = work.decomposition.potentials()[v]; });
    if (work.leaves_common_mass) add_common_mass(network, basis);
    return basis;
  }

  static void add_common_mass(const Network& network, ListedBasis& basis) {
    const double cost = network.cost().cloud()->geometry().offset;
    each_index(network.sources(), [&](int i) {
      const int twin = network.sources() + i;
      basis.arcs.push_back({{i, twin}});
      if (excess(network, twin) > 0) {
        basis.potentials[i] = basis.potentials[twin] + cost;
      } else {
        basis.potentials[twin] = basis.potentials[i] - cost;
      }
    });
  }

  /// Kept only after a stop.
  std::unique_ptr<Work> work_;
};

}  // namespace kantor::detail
