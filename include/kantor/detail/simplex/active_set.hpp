#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/problem/network.hpp"
#include "kantor/detail/simd/kernels.hpp"
#include "kantor/detail/simplex/tree.hpp"

namespace kantor::detail {

/// The step that makes the simplex exact for KL and L2 penalties: an active-set method on forests,
/// which is ours. The active set is the pairs that may carry mass.
///
/// The basis is a forest whose components are joined to the root by empty artificial arcs. Within a
/// component the costs fix the potentials up to a shift. The shift at which sources and targets
/// require equal totals has a closed form, and the required marginals fix the flows. Moving towards
/// those flows lowers the objective; an arc that empties on the way splits the component.
class ActiveSetStep {
 public:
  void restore_all(const Network& network, SpanningTree& tree) {
    tops_.clear();
    tops_.reserve(network.node_count());
    for (int v = tree.next(tree.root()); v != tree.root(); v = tree.after(v)) {
      if (v < network.points() && network.active(v) && !network.side(v).pinned())
        tops_.push_back(v);
    }
    for (const int v : tops_) restore(network, tree, v);
  }

  /// Makes the flows of the component under `top` optimal, and those of the pieces that it sheds.
  /// A stop leaves a valid forest whose flows have not yet got there.
  void restore(const Network& network, SpanningTree& tree, int top) {
    members_.reserve(network.node_count());
    pending_.reserve(network.node_count());
    for (Array<double>* list : {&relative_, &required_, &gross_})
      list->resize(network.node_count());
    sums_.resize(network.node_count());
    pending_.clear();
    pending_.push_back(top);
    while (!pending_.empty()) {
      top = pending_.pop_back();
      pace_.add(tree.size(top));
      if (tree.size(top) == 1) {
        const double u = network.side(top).lone_potential(network.index(top));
        tree.set_potential(top, network.sign(top) * u);
        continue;
      }
      bool overflows = find_shift(network, tree, top);
      if (const int anchor = better_top(network, top); anchor != top) {
        tree.make_top(top = anchor);
        overflows = find_shift(network, tree, top);
      }
      const int emptied = step(network, tree);
      if (emptied >= 0) {
        tree.cut(emptied);
        pending_.push_back(top);
        pending_.push_back(emptied);
      } else if (overflows) {
        reject_overflow();
      } else {
        for (const int v : members_) tree.set_potential(v, relative_[v] + shift_);
      }
    }
  }

 private:
  /// A point takes the place of the top if it has this many times the mass.
  static constexpr double heavier_top_ratio = 1024;

  bool find_shift(const Network& network, const SpanningTree& tree, int top) {
    gather(tree, top);
    return network.problem().l2() ? find_l2_shift(network) : find_kl_shift(network);
  }

  /// Potentials are measured from the top, and the rounding of the flows ends there. So it should
  /// be a point with a smooth penalty and a fair share of the mass, whose potential is moderate.
  [[nodiscard]] int better_top(const Network& network, int top) const {
    const auto share = [&](int v) {
      return network.side(v).smooth() ? network.sign(v) * required_[v] : -infinity;
    };
    const int heaviest = *std::max_element(members_.begin(), members_.end(),
                                           [&](int u, int v) { return share(u) < share(v); });
    return share(top) >= share(heaviest) / heavier_top_ratio ? top : heaviest;
  }

  /// Lists the component in preorder, with its potentials relative to the top.
  void gather(const SpanningTree& tree, int top) {
    members_.resize(tree.size(top));
    members_[0] = top;
    relative_[top] = 0;
    sums_[top] = Sum();
    for (int k = 1, v = tree.next(top); k < tree.size(top); ++k, v = tree.next(v)) {
      members_[k] = v;
      sums_[v] = sums_[tree.parent(v)];
      relative_[v] = (sums_[v] += tree.potential_above_parent(v)).value();
    }
  }

  // Both of the following find the shift and the signed marginals that it requires, and return
  // whether those had to be scaled down to stay finite. An exact side has 1 / tau = 0.

  bool find_l2_shift(const Network& network) {
    Sum surplus;
    double rate = 0;
    for (const int v : members_) {
      const double sign = network.sign(v);
      required_[v] = sign * network.side(v).slope(network.index(v), sign * relative_[v]);
      surplus += required_[v];
      rate += 1 / network.side(v).tau;
    }
    shift_ = surplus.value() / rate;
    if (!std::isfinite(shift_)) reject_overflow();
    for (const int v : members_) {
      const double change = shift_ / network.side(v).tau;
      gross_[v] =
          std::abs(required_[v]) + std::abs(change) + network.side(v).weights[network.index(v)];
      required_[v] -= change;
    }
    return false;
  }

  bool find_kl_shift(const Network& network) {
    const Problem& problem = network.problem();
    const auto side_of = [&](int v) { return network.is_source(v) ? 0U : 1U; };
    const std::array<double, 2> rate{1 / problem.source.tau, -1 / problem.target.tau};

    // Exponents are taken from the lowest on each side, so that none overflows.
    std::array<double, 2> lowest{infinity, infinity};
    exponents_.reserve(network.node_count());
    exponents_.resize(members_.size());
    for (int k = 0; k < members_.size(); ++k) {
      const auto side = side_of(members_[k]);
      exponents_[k] = rate[side] * relative_[members_[k]];
      lowest[side] = std::min(lowest[side], exponents_[k]);
    }
    offsets_.reserve(network.node_count());
    offsets_.resize(members_.size());
    for (int k = 0; k < members_.size(); ++k) offsets_[k] = lowest[side_of(members_[k])];
    kernels().exponentiate(exponents_.data(), 0, offsets_.data(), 1, least_exponent,
                           static_cast<int>(members_.size()), exponents_.data());
    std::array<Sum, 2> totals{};
    for (int k = 0; k < members_.size(); ++k) {
      const int v = members_[k];
      gross_[v] = std::abs(network.supply()[v]) * exponents_[k];
      totals[side_of(v)] += gross_[v];
    }

    const double offered = totals[0].value();
    const double wanted = totals[1].value();
    const double log_offered = std::log(offered) - lowest[0] - rate[0] * problem.source.origin;
    const double log_wanted = std::log(wanted) - lowest[1] + rate[1] * problem.target.origin;
    shift_ = (log_offered - log_wanted) / (rate[0] - rate[1]);
    if (!std::isfinite(shift_)) reject_overflow();
    double mass = rate[0] <= -rate[1] ? std::exp(log_offered - rate[0] * shift_)
                                      : std::exp(log_wanted - rate[1] * shift_);
    if (rate[0] == 0 || rate[1] == 0) mass = rate[0] == 0 ? offered : wanted;
    const bool overflows = mass > nearly_infinite;
    mass = std::min(mass, nearly_infinite);
    for (const int v : members_) {
      gross_[v] = gross_[v] / (network.is_source(v) ? offered : wanted) * mass;
      required_[v] = network.sign(v) * gross_[v];
    }
    return overflows;
  }

  /// Moves the flows towards those required. Returns the node whose arc empties first, or -1.
  int step(const Network& network, SpanningTree& tree) {
    const Problem& problem = network.problem();
    // Under KL an arc dearer than this carries less than exp(-460) of a weight.
    const double pointless =
        problem.source.kind == MarginalConstraint::Kind::kl
            ? 2 * MarginalConstraint::kl_horizon * (problem.source.tau + problem.target.tau)
            : infinity;
    double fraction = 1;
    int emptied = -1;
    for (auto k = members_.size() - 1; k > 0; --k) {
      const int v = members_[k];
      required_[tree.parent(v)] += required_[v];
      gross_[tree.parent(v)] += gross_[v];
      const double wanted = tree.upward(v) ? required_[v] : -required_[v];
      const bool negative = wanted < -2 * weight_rounding * gross_[v];
      required_[v] = negative ? wanted : std::max(wanted, 0.0);
      if (negative && tree.flow(v) <= fraction * (tree.flow(v) - wanted)) {
        fraction = tree.flow(v) / (tree.flow(v) - wanted);
        emptied = v;
      }
      if (emptied < 0 && tree.arc(v).cost > pointless) emptied = v;
    }
    for (int k = 1; k < members_.size(); ++k) {
      const int v = members_[k];
      tree.set_flow(v, std::max((1 - fraction) * tree.flow(v) + fraction * required_[v], 0.0));
    }
    return emptied;
  }

  Pace pace_;
  double shift_ = 0;
  Array<int> tops_, pending_, members_;
  // By node: potentials before the shift; marginals, then flows; the sizes that round in those.
  Array<double> relative_, required_, gross_;
  Array<Sum> sums_;
  // By member.
  Array<double> exponents_, offsets_;
};

}  // namespace kantor::detail
