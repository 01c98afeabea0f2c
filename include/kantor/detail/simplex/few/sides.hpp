#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/problem/network.hpp"
#include "kantor/detail/simplex/few/costs.hpp"
#include "kantor/detail/simplex/few/market.hpp"

namespace kantor::detail::few {

/// A lopsided `Network` in which the few supply the many, whichever of them are the sources.
///
/// Its nodes are the few points, the two hubs, and an *anchor* that holds the trust region. The hub
/// of the many supplies what they leave behind, and so is an option like any other. Potentials are
/// measured from the hub of the few, and only under Partial do the two hubs differ. Under L2 the
/// hub of the many instead owns those whose price is too high for any demand.
class Sides {
 public:
  /// The `member` of the items that stand for slack arcs.
  enum Slack { to_ceiling = -1, to_floor = -2, to_trust_region = -3 };

  /// The highest potential that a node may have. Under TV it may be set by a point that would
  /// create mass for that node, at this cost.
  struct Ceiling {
    double potential = infinity;
    int point = -1;
    double cost = 0;
  };

  /// The network must outlive this.
  Sides(const Network& network, int threads)
      : network_(network),
        costs_(network.cost(), threads),
        first_few_(costs_.few_are_rows() ? 0 : network.sources()),
        first_many_(costs_.few_are_rows() ? network.sources() : 0),
        few_side_(network.side(first_few_)),
        many_side_(network.side(first_many_)) {
    everyone_.reserve(many_side_.size());
    each_index(many_side_.size(), [&](int j) {
      if (network.active(first_many_ + j)) everyone_.push_back({j});
    });
    ceilings_.assign(few(), {few_side_.upper});
    if (many_side_.lower > -infinity) lower_ceilings();
  }

  [[nodiscard]] const Network& whole() const { return network_; }
  [[nodiscard]] const Problem& problem() const { return network_.problem(); }
  [[nodiscard]] const MarginalConstraint& few_side() const { return few_side_; }
  [[nodiscard]] const MarginalConstraint& many_side() const { return many_side_; }
  [[nodiscard]] Costs& costs() { return costs_; }
  /// The active points among the many.
  [[nodiscard]] Array<Member>& everyone() { return everyone_; }
  [[nodiscard]] const Ceiling& ceiling(int i) const { return ceilings_[i]; }

  [[nodiscard]] int few() const { return costs_.few(); }
  [[nodiscard]] int many_hub() const { return few(); }
  [[nodiscard]] int few_hub() const { return problem().mass ? few() + 1 : few(); }
  [[nodiscard]] int anchor() const { return few_hub() + 1; }
  [[nodiscard]] bool has_idle_hub() const { return is_l2(many_side_); }
  /// Whether a point or a hub has a potential to be found.
  [[nodiscard]] bool moves(int v) const {
    return v < few() ? network_.active(first_few_ + v)
                     : !problem().smooth() && !problem().balanced();
  }

  /// The node whose potential stays as it is. Balanced has no hub to fix the others, and there the
  /// heaviest node keeps the most digits where they matter.
  [[nodiscard]] int origin() const {
    if (!problem().balanced()) return few_hub();
    const Array<double>& weights = few_side_.weights;
    return static_cast<int>(std::max_element(weights.begin(), weights.end()) - weights.begin());
  }

  /// Potentials that the rule allows, with -inf for the points that take no part.
  [[nodiscard]] Array<double> first_potentials(const Array<Member>& sample) {
    const double level = many_side_.kind == MarginalConstraint::Kind::kl ? kl_level(sample) : 0;
    Array<double> f;
    f.assign(anchor(), 0);
    for (int i = 0; i < few(); ++i)
      f[i] = moves(i) ? std::min(few_side_.clamp(level), ceilings_[i].potential) : -infinity;
    return f;
  }

  /// The supplies of all nodes at the potentials f.
  [[nodiscard]] Array<Load> supplies(const Array<double>& f) const {
    Array<Load> loads;
    loads.resize(anchor() + 1);
    Sum unmet(many_side_.total);
    for (int i = 0; i < few(); ++i) {
      if (!moves(i)) continue;
      loads[i] = {few_side_.smooth() ? few_side_.slope(i, f[i]) : weight(first_few_ + i),
                  is_l2(few_side_) ? 1 / few_side_.tau : 0};
      unmet += -loads[i].mass;
    }
    if (problem().mass) {
      loads[few_hub()].mass = -weight(network_.hub(first_few_));
      loads[many_hub()].mass = weight(network_.hub(first_many_));
    } else if (moves(many_hub())) {
      loads[many_hub()].mass = unmet.value();
    }
    return loads;
  }

  /// The cost at which the hub of the many supplies one of them.
  [[nodiscard]] double hub_cost(const Member& member) const {
    return has_idle_hub() ? many_side_.lone_potential(member.point) : many_side_.upper;
  }

  /// What a member would take from a node at this price.
  [[nodiscard]] Load demand(const Member& member, int node, double price) const {
    if (!many_side_.smooth()) return {member.multiple * weight(first_many_ + member.point)};
    if (node == many_hub()) return {};
    return {member.multiple * many_side_.slope(member.point, price),
            has_idle_hub() ? member.multiple / many_side_.tau : 0};
  }

  /// How likely a sample should be to draw a member. Under L2 a light point may carry as much as a
  /// heavy one.
  [[nodiscard]] double importance(const Member& member) const {
    return member.multiple * (has_idle_hub() ? 1 : weight(first_many_ + member.point));
  }

 private:
  static bool is_l2(const MarginalConstraint& side) {
    return side.kind == MarginalConstraint::Kind::l2;
  }
  [[nodiscard]] double weight(int v) const { return std::abs(network_.supply()[v]); }

  /// The two sides share the least cost as their taus do, so that neither mass vanishes before the
  /// other.
  double kl_level(const Array<Member>& sample) {
    Array<double> least;
    least.assign(Costs::most_blocks, infinity);
    costs_.each(sample, [&](int /*k*/, const double* costs, int block) {
      least[block] = std::min(least[block], *std::min_element(costs, costs + few()));
    });
    const double cost = *std::min_element(least.begin(), least.end());
    return cost < far_away ? cost / (1 + many_side_.tau / few_side_.tau) : 0;
  }

  /// No g[j] may be below its bound, so f[i] <= C[i, j] - that bound.
  void lower_ceilings() {
    Array<Array<Ceiling>> by_block;
    by_block.assign(Costs::most_blocks, ceilings_);
    costs_.each(everyone_, [&](int k, const double* costs, int block) {
      Ceiling* const ceilings = by_block[block].data();
      for (int i = 0; i < few(); ++i) {
        const double potential = costs[i] - many_side_.lower;
        if (potential < ceilings[i].potential)
          ceilings[i] = {potential, everyone_[k].point, costs[i]};
      }
    });
    for (const Array<Ceiling>& ceilings : by_block) {
      for (int i = 0; i < few(); ++i) {
        if (ceilings[i].potential < ceilings_[i].potential) ceilings_[i] = ceilings[i];
      }
    }
  }

  const Network& network_;
  Costs costs_;
  /// The first node of each side in the whole network.
  int first_few_;
  int first_many_;
  const MarginalConstraint& few_side_;
  const MarginalConstraint& many_side_;
  Array<Member> everyone_;
  Array<Ceiling> ceilings_;
};

}  // namespace kantor::detail::few
