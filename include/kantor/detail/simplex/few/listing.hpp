#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kantor/detail/simplex/few/sides.hpp"
#include "kantor/detail/simplex/few/tuning.hpp"

namespace kantor::detail::few {

/// What is believed of the nodes' potentials.
struct Estimate {
  /// These are the two parts of a `Price`.
  Array<double> potentials, tiny_parts;
  /// By how much each is expected to move, at most.
  Array<double> margins;
  /// The typical size of the terms of a price, which sets its rounding error.
  double scale = 0;
};

/// The pass that fills a `Market`. It lists the options that could be the cheapest while every
/// potential stays within its margin, and contracts each member that has just one into its node.
class Listing {
 public:
  /// The arguments must outlive this.
  Listing(Sides& sides, const Estimate& estimate)
      : sides_(sides), estimate_(estimate), f_(estimate.potentials) {
    blocks_.resize(Costs::most_blocks);
  }

  /// Sets the owners of the contracted members. An item keeps no more than `most_options`.
  void fill(Market& market, Array<Member>& members, int most_options) {
    most_options_ = most_options;
    lowest_ = highest_ = f_;
    for (int v = 0; v < f_.size(); ++v) {
      lowest_[v] -= estimate_.margins[v];
      highest_[v] += estimate_.margins[v];
    }
    for (Block& block : blocks_) {
      block.demands.assign(f_.size(), {});
      block.options.clear();
      block.nodes.resize(whole_panels(sides_.few()) + panel_width);
    }
    sides_.costs().each(members, [&](int k, const double* costs, int block) {
      list(k, members[k], costs, blocks_[block]);
    });
    collect(market);
    add_slack_arcs(market);
  }

 private:
  /// What the pass finds in a stretch of members. No two threads write to one cache line.
  struct alignas(cache_line) Block {
    Array<LoadSum> demands;
    /// In place of its item, each has the index of its member.
    Array<Option> options;
    Array<int> nodes;
  };

  void list(int k, Member& member, const double* costs, Block& block) const {
    const int hub = sides_.many_hub();
    const double hub_cost = sides_.hub_cost(member);
    const double bound = std::min(kernels_.least_difference(costs, lowest_.data(), sides_.few()),
                                  hub_cost - lowest_[hub]);
    member.owner = -1;
    if (bound == infinity) return;
    int* const nodes = block.nodes.data();
    int count =
        kernels_.select_at_most(costs, highest_.data(), sides_.few(), bound, nodes, nullptr);
    if (hub_cost - highest_[hub] <= bound) nodes[count++] = hub;
    const auto price = [&](int v) { return (v == hub ? hub_cost : costs[v]) - f_[v]; };
    if (count == 1) {
      member.owner = nodes[0];
      return block.demands[nodes[0]].add(sides_.demand(member, nodes[0], price(nodes[0])));
    }
    double least = infinity;
    for (int s = 0; s < count; ++s) least = std::min(least, price(nodes[s]));
    const auto first = block.options.size();
    append_cheapest(block.options, count, [&](int s) {
      return Option{nodes[s], k, {rounded(price(nodes[s]) - least), tiny_price(k, nodes[s])}, {}};
    });
    for (auto s = first; s < block.options.size(); ++s) {
      Option& option = block.options[s];
      option.demand = sides_.demand(member, option.node, price(option.node));
    }
  }

  /// Rounds to a coarser grid, so that most gaps that differ only by rounding error become equal.
  [[nodiscard]] double rounded(double gap) const {
    const double large = 2 * estimate_.scale * (sum_rounding / machine_epsilon);
    return (gap + large) - large;
  }

  [[nodiscard]] double tiny_price(int k, int node) const {
    return Random(static_cast<std::uint64_t>(k * f_.size() + node)).unit() -
           estimate_.tiny_parts[node];
  }

  /// Appends the cheapest of `option(0)` to `option(count - 1)`, with the very cheapest first. The
  /// last gives way to a random one, since they may all be in a cluster that needs a way out.
  template <class Make>
  void append_cheapest(Array<Option>& options, int count, const Make& option) const {
    const auto cheaper = [](const Option& a, const Option& b) { return a.price < b.price; };
    const int kept = std::min(count, most_options_);
    for (int s = 0; s < kept; ++s) options.push_back(option(s));
    Option* const end = options.end();
    Option* const first = end - kept;
    if (count > kept) {
      std::make_heap(first, end, cheaper);
      for (int s = kept; s < count; ++s) {
        const Option next = option(s);
        if (!cheaper(next, *first)) continue;
        std::pop_heap(first, end, cheaper);
        end[-1] = next;
        std::push_heap(first, end, cheaper);
      }
      const Option drawn = option(Random(static_cast<std::uint64_t>(first->item)).below(count));
      if (cheaper(*first, drawn)) *first = drawn;
    }
    std::swap(*first, *std::min_element(first, end, cheaper));
  }

  void collect(Market& market) const {
    constexpr int slack_options_per_node = 8;
    std::int64_t total = slack_options_per_node * f_.size();
    for (const Block& block : blocks_) total += block.options.size();
    market.reset(sides_.anchor() + 1, total);
    for (const Block& block : blocks_) {
      for (int v = 0; v < f_.size(); ++v) market.add_demand(v, block.demands[v]);
      for (const Option* first = block.options.begin(); first != block.options.end();) {
        const Option* const end = std::find_if(first, block.options.end(), [&](const Option& next) {
          return next.item != first->item;
        });
        market.add_item(first->item, first, static_cast<int>(end - first));
        first = end;
      }
    }
  }

  /// Besides the bounds of the rule, these keep each potential near the anchor's. Without that
  /// trust region a node that has run out of options would move without limit (Marsten, Hogan and
  /// Blankenship, "The Boxstep method for large-scale optimization", 1975).
  void add_slack_arcs(Market& market) const {
    Random random;
    const auto limit_rise = [&](Sides::Slack kind, int node, int over, double room) {
      const std::array<Option, 2> ends{{{over, 0, {}, {}}, {node, 0, {room, random.unit()}, {}}}};
      if (room < infinity) market.add_item(kind, ends.data(), 2);
    };
    for (int v = 0; v < f_.size(); ++v) {
      if (!sides_.moves(v)) continue;
      const double trusted = tuning::trusted_margins * estimate_.margins[v];
      limit_rise(Sides::to_trust_region, v, sides_.anchor(), trusted);
      limit_rise(Sides::to_trust_region, sides_.anchor(), v, trusted);
      if (v >= sides_.few()) continue;
      const int hub = sides_.few_hub();
      limit_rise(Sides::to_ceiling, v, hub, sides_.ceiling(v).potential - f_[v]);
      limit_rise(Sides::to_floor, hub, v, f_[v] - sides_.few_side().lower);
    }
  }

  Sides& sides_;
  const Estimate& estimate_;
  const Array<double>& f_;
  const Kernels& kernels_ = kernels();
  Array<double> lowest_, highest_;
  int most_options_ = 0;
  Array<Block> blocks_;
};

}  // namespace kantor::detail::few
