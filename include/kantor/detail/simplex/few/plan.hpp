#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kantor/detail/problem/exact_solution.hpp"
#include "kantor/detail/simplex/few/ascent.hpp"
#include "kantor/detail/simplex/few/listing.hpp"

namespace kantor::detail::few {

/// Turns the optimum of a `Market` into a solution of the whole problem, and checks it against
/// the options that were not listed.
class Plan {
 public:
  /// The market must be that of all the many, and the arguments must outlive this.
  Plan(Sides& sides, const Market& market, const Ascent& ascent, ExactSolution& solution)
      : sides_(sides),
        market_(market),
        ascent_(ascent),
        members_(sides.everyone()),
        solution_(solution),
        by_rows_(sides.costs().few_are_rows()),
        f_(by_rows_ ? solution.potentials.f : solution.potentials.g),
        g_(by_rows_ ? solution.potentials.g : solution.potentials.f) {}

  /// False if some point has a cheaper node than its owner. The inactive points are left out.
  bool write(const Estimate& estimate) {
    write_few(estimate.potentials);
    note_owners();
    if (!write_many(estimate)) return false;
    ascent_.each_share([&](const Option& option, double flow) { write_share(option, flow); });
    ascent_.each_slack_arc([&](int kind, int node, int /*over*/, double flow) {
      if (kind == Sides::to_ceiling && sides_.ceiling(node).point >= 0) create_mass(node, flow);
    });
    Array<CostedEntry>& entries = solution_.entries;
    const auto idle = [limit = sides_.whole().cost_limit()](const CostedEntry& entry) {
      return !(entry.mass > 0 && entry.cost < limit);
    };
    entries.resize(std::remove_if(entries.begin(), entries.end(), idle) - entries.begin());
    return true;
  }

 private:
  [[nodiscard]] int member_of(const Option& option) const {
    return market_.items()[option.item].member;
  }
  [[nodiscard]] CostedEntry entry(int i, int j, double mass, double cost) const {
    return {by_rows_ ? PlanEntry{i, j, mass} : PlanEntry{j, i, mass}, cost};
  }

  /// The certificate needs a potential that is at its bound to be exactly there.
  void write_few(const Array<double>& potentials) {
    const MarginalConstraint& side = sides_.few_side();
    f_.resize(sides_.few());
    for (int i = 0; i < sides_.few(); ++i)
      f_[i] = sides_.moves(i) ? std::min(side.clamp(potentials[i]), sides_.ceiling(i).potential)
                              : -infinity;
    ascent_.each_slack_arc([&](int kind, int node, int over, double /*flow*/) {
      if (kind == Sides::to_ceiling) f_[node] = sides_.ceiling(node).potential;
      if (kind == Sides::to_floor) f_[over] = side.lower;
    });
    solution_.potentials.mass = sides_.problem().mass ? -potentials[sides_.many_hub()] : 0;
  }

  /// An item that the hub supplies in part counts as the hub's, since that fixes its potential.
  void note_owners() {
    for (const Market::Item& item : market_.items()) {
      if (!item.is_slack()) members_[item.member].owner = market_.option(item.owner).node;
    }
    ascent_.each_share([&](const Option& option, double /*flow*/) {
      if (option.node == sides_.many_hub()) members_[member_of(option)].owner = option.node;
    });
  }

  /// Entry k gives all of member k to its owner.
  bool write_many(const Estimate& estimate) {
    constexpr double price_rounding = 8 * sum_rounding;
    const MarginalConstraint& side = sides_.many_side();
    g_.assign(side.size(), -infinity);
    Array<CostedEntry>& entries = solution_.entries;
    entries.clear();
    // The shares and the created mass take up to three more entries for each node.
    entries.reserve(g_.size() + 3 * estimate.potentials.size());
    paced_resize(entries, members_.size());
    const Kernels& loops = kernels();
    const double mass_potential = solution_.potentials.mass;
    std::atomic<bool> outbid = false;
    sides_.costs().each(members_, [&](int k, const double* costs, int /*block*/) {
      const Member& member = members_[k];
      const int i = member.owner;
      if (i < 0) return;
      const bool by_hub = i == sides_.many_hub();
      const double hub_price = sides_.hub_cost(member) + mass_potential;
      const double least =
          std::min(loops.least_difference(costs, f_.data(), sides_.few()), hub_price);
      const double gap = (by_hub ? hub_price : costs[i] - f_[i]) - least;
      const double size = estimate.scale + std::abs(least) + std::abs(estimate.potentials[i]);
      if (gap > price_rounding * size) outbid.store(true, std::memory_order_relaxed);
      // Only a point that leaves weight behind must be exactly at its bound.
      const bool at_bound = by_hub && !sides_.has_idle_hub();
      g_[member.point] = at_bound ? side.upper : side.clamp(least - mass_potential);
      if (!by_hub)
        entries[k] = entry(i, member.point, sides_.demand(member, i, least).mass, costs[i]);
    });
    return !outbid;
  }

  /// The shares of an item with ties replace its entry.
  void write_share(const Option& option, double flow) {
    const int k = member_of(option);
    solution_.entries[k].mass = 0;
    if (option.node == sides_.many_hub()) return;
    CostedEntry share = entry(option.node, members_[k].point, flow, 0);
    share.cost = sides_.whole().cost().at(share.source, share.target);
    solution_.entries.push_back(share);
  }

  /// The point that sets the ceiling of node i takes `flow` from it beyond its own weight.
  void create_mass(int i, double flow) {
    const Sides::Ceiling& ceiling = sides_.ceiling(i);
    g_[ceiling.point] = sides_.many_side().lower;
    const CostedEntry created = entry(i, ceiling.point, flow, ceiling.cost);
    const auto adds_to = [&](CostedEntry& other) {
      const bool same =
          other.source == created.source && other.target == created.target && other.mass > 0;
      if (same) other.mass += flow;
      return same;
    };
    // Where mass can be created all points are active, so point j is member j.
    Array<CostedEntry>& entries = solution_.entries;
    if (!adds_to(entries[ceiling.point]) &&
        std::none_of(entries.begin() + members_.size(), entries.end(), adds_to))
      entries.push_back(created);
  }

  Sides& sides_;
  const Market& market_;
  const Ascent& ascent_;
  Array<Member>& members_;
  ExactSolution& solution_;
  bool by_rows_;
  /// The potentials of the few and of the many.
  Array<double>& f_;
  Array<double>& g_;
};

}  // namespace kantor::detail::few
