#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/problem/problem.hpp"

namespace kantor::detail {

/// An arc of unlimited capacity. Its reduced cost is cost - potential[tail] + potential[head].
struct Arc {
  int tail = 0;
  int head = 0;
  double cost = 0;
};

/// An arc, with what it carries.
struct Flow : Arc {
  double flow = 0;
};

/// A problem as a flow network: a node for each source and each target, two hubs, and the root.
///
/// A bound on a potential is a slack arc between the point and its side's hub, which takes the
/// weight that stays behind or supplies the mass that is created. Under Partial the hubs take fixed
/// amounts; under the other rules the root stands in for them, and takes any amount. In terms of
/// the nodes' potentials,
///
///   f[i] = potential(i) - potential(source_hub),  g[j] = potential(target_hub) - potential(n + j),
///
/// and the mass potential is the difference between the hubs.
class Network {
 public:
  static constexpr int hubs = 2;

  struct Memory {
    Array<double> supply;
    Array<std::uint8_t> active;
  };

  /// `passes` read the cost. The arguments must outlive the network.
  Network(RowPasses& passes, const Problem& problem, Memory& memory)
      : passes_(&passes),
        problem_(&problem),
        memory_(&memory),
        n_(cost().rows()),
        points_(n_ + cost().cols()) {
    memory_->supply.assign(node_count(), 0);
    memory_->active.assign(node_count(), 0);

    // Weights that together are lost in the rounding of the total cannot steer the flow.
    const double negligible = problem.balanced() && !problem.keeps_light_points
                                  ? machine_epsilon * problem.source.total / node_count()
                                  : 0;
    // Under Partial a weight above the mass never binds, and would only add rounding error.
    const double most = problem.mass ? 2 * *problem.mass : infinity;
    // Against a zero tau each point with a smooth penalty simply takes its cheapest partner.
    const bool separable = problem.smooth() && (problem.source.pinned() || problem.target.pinned());
    Sum offered;
    Sum wanted;
    for (int v = 0; v < points_; ++v) {
      const double weight = std::min(side(v).weights[index(v)], most);
      if (separable ? !side(v).pinned() : weight <= negligible && !side(v).creates_mass()) continue;
      memory_->active[v] = 1;
      memory_->supply[v] = sign(v) * weight;
      (is_source(v) ? offered : wanted) += weight;
    }
    if (problem.mass) {
      memory_->supply[source_hub()] = -(offered += -*problem.mass).value();
      memory_->supply[target_hub()] = (wanted += -*problem.mass).value();
    }
  }

  [[nodiscard]] RowPasses& passes() const { return *passes_; }
  [[nodiscard]] const CostRows& cost() const { return passes_->cost(); }
  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] int sources() const { return n_; }
  [[nodiscard]] int targets() const { return points_ - n_; }
  [[nodiscard]] int points() const { return points_; }
  [[nodiscard]] int node_count() const { return points_ + hubs + 1; }
  [[nodiscard]] int source_hub() const { return problem_->mass ? points_ : points_ + 2; }
  [[nodiscard]] int target_hub() const { return problem_->mass ? points_ + 1 : points_ + 2; }

  // The following take the node of a source or a target.
  [[nodiscard]] bool is_source(int v) const { return v < n_; }
  [[nodiscard]] double sign(int v) const { return v < n_ ? 1 : -1; }
  [[nodiscard]] int index(int v) const { return v < n_ ? v : v - n_; }
  [[nodiscard]] const MarginalConstraint& side(int v) const {
    return v < n_ ? problem_->source : problem_->target;
  }
  [[nodiscard]] int hub(int v) const { return v < n_ ? source_hub() : target_hub(); }
  /// An inactive point takes no part in the pivots, and joins its cheapest partner afterwards.
  [[nodiscard]] bool active(int v) const { return memory_->active[v] != 0; }

  [[nodiscard]] const Array<double>& supply() const { return memory_->supply; }
  [[nodiscard]] bool is_pair(const Arc& arc) const {
    return std::max(arc.tail, arc.head) < points_;
  }
  /// Pairs that cost this much or more never carry mass.
  [[nodiscard]] double cost_limit() const { return problem_->elastic ? 0 : infinity; }

  template <class Visit>
  void each_slack_arc(const Visit& visit) const {
    for (int v = 0; v < points_; ++v) {
      if (!active(v)) continue;
      for (Arc arc : {Arc{v, hub(v)}, Arc{hub(v), v}}) {
        arc.cost = cost_of(arc);
        if (arc.cost < infinity) visit(arc);
      }
    }
  }

  /// What an arc with these ends costs in this network; infinity if there is none.
  [[nodiscard]] double cost_of(const Arc& arc) const {
    const auto [v, other] = std::minmax(arc.tail, arc.head);
    if (v >= points_ || !active(v)) return infinity;
    if (other < points_) {
      const double value = active(other) ? cost().at(v, other - n_) : infinity;
      return value < cost_limit() ? value : infinity;
    }
    if (other != hub(v)) return infinity;
    const bool leaves_weight = is_source(v) == (arc.tail == v);
    return leaves_weight ? side(v).upper : -side(v).lower;
  }

 private:
  RowPasses* passes_;
  const Problem* problem_;
  Memory* memory_;
  int n_;
  int points_;
};

}  // namespace kantor::detail
