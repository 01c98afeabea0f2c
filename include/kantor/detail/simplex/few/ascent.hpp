#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "kantor/detail/simplex/few/forest.hpp"

namespace kantor::detail::few {

/// Maximises the dual of the transport in a `Market`, over the potentials of its nodes. This is
/// a dual simplex method with long steps, which also serves the smooth penalties.
///
/// The owner and the ties of each item always offer its least price. A step takes a tree whose
/// supply and demand differ, or a branch that hangs by a negative flow, and shifts the potentials
/// of those nodes together, to the maximum of the dual along that line. Items change owners on the
/// way, and the one at which the excess changes sign gets a tie.
class Ascent {
 public:
  struct Settings {
    /// 1 / tau for a side with a KL penalty, and otherwise 0.
    double supply_rate = 0;
    double demand_rate = 0;
    /// Under L2, the node that owns the items of no demand. It never moves, and has no ties.
    int idle_node = -1;
    /// Prices this close are equal.
    double noise = 0;
    /// The excess that a node may keep, as a share of the mass.
    double tolerance = 0;
    /// The run fails if `steps` would pass this.
    std::int64_t most_steps = 0;
  };

  /// The market must outlive this.
  explicit Ascent(Market& market) : market_(market) {}

  /// False if it runs out of steps, or a mass or a potential overflows.
  bool run(const Array<Load>& supplies, const Settings& settings) {
    settings_ = settings;
    start(supplies);
    while (grow_forest()) {
      if (!choose_moving_set()) return true;
      if (steps_ >= settings.most_steps) break;
      ++steps_;
      if (!shift_moving_set()) break;
    }
    return false;
  }

  /// The steps of all runs so far.
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] const Price& shift(int node) const { return nodes_[node].shift; }

  /// The lesser of the total supply and the total demand.
  [[nodiscard]] double mass() const { return mass_; }

  /// Calls `visit(option, flow)` for the owner and the ties of each point that has a tie.
  template <class Visit>
  void each_share(const Visit& visit) const {
    each_edge([&](int edge, double flow) {
      if (!market_.item_of(edge).is_slack()) visit(market_.option(edge), flow);
    });
  }

  /// Calls `visit(member, node, owner, flow)` for each slack arc on which a node has a tie.
  template <class Visit>
  void each_slack_arc(const Visit& visit) const {
    each_edge([&](int edge, double flow) {
      const Market::Item& item = market_.item_of(edge);
      if (item.is_slack() && edge != item.owner)
        visit(item.member, market_.option(edge).node, market_.option(item.owner).node, flow);
    });
  }

 private:
  using Vertex = Forest::Vertex;

  struct Node {
    Load supply;
    Price shift;
    /// The factors that the shift puts on the supply and on the demand, under KL.
    double decay = 1;
    double growth = 1;
    bool moves = false;
  };
  /// A shift by `step` makes the top offer of this heap as good as its owner.
  struct Breakpoint {
    Price step{infinity};
    int heap = -1;
  };

  [[nodiscard]] Load supply(int v) const {
    const Node& node = nodes_[v];
    return {node.supply.mass * node.decay - node.supply.slope * node.shift.real, node.supply.slope};
  }
  [[nodiscard]] Load shifted_demand(int v, const Load& load) const {
    return {load.mass * nodes_[v].growth + load.slope * nodes_[v].shift.real, load.slope};
  }
  [[nodiscard]] Load demand(int v) const { return shifted_demand(v, market_.demand(v)); }
  [[nodiscard]] Load demand(const Option& option) const {
    return shifted_demand(option.node, option.demand);
  }
  /// The excess that rounding can explain, in a subtree or else in the whole mass.
  [[nodiscard]] double rounding(const Vertex& vertex) const {
    return weight_rounding * (2 * vertex.gross + mass_);
  }

  template <class Visit>
  void each_edge(const Visit& visit) const {
    for (const int v : forest_.order()) {
      const double flow = forest_.flow(v);
      if (forest_[v].edge >= 0) visit(forest_[v].edge, flow > rounding(forest_[v]) ? flow : 0);
    }
  }

  void start(const Array<Load>& supplies) {
    nodes_.clear();
    for (const Load& load : supplies) nodes_.push_back({load, {}});
    // The root of a tree takes the rounding error of the others, so it should be the heaviest.
    Array<int> roots;
    roots.resize(nodes_.size());
    std::iota(roots.begin(), roots.end(), 0);
    std::sort(roots.begin(), roots.end(), [&](int u, int v) {
      return std::pair{std::abs(supplies[u].mass), v} > std::pair{std::abs(supplies[v].mass), u};
    });
    forest_.reset(roots, market_.items().size());
  }

  /// False if a mass has overflowed.
  bool grow_forest() {
    constexpr int steps_per_node = 16;
    pace_.add(steps_per_node * nodes_.size());
    double supplied = 0;
    double demanded = 0;
    const auto of_node = [&](int v) {
      const Load out = supply(v);
      const Load in = demand(v);
      supplied += std::abs(out.mass);
      demanded += std::abs(in.mass);
      const double masses = std::abs(out.mass) + std::abs(in.mass);
      const double slopes =
          out.slope + in.slope + masses * (settings_.supply_rate + settings_.demand_rate);
      return Vertex{out.mass - in.mass, masses + slopes * std::abs(nodes_[v].shift.real), 1};
    };
    forest_.grow(market_, of_node, [&](const Option& owner) { return demand(owner).mass; });
    mass_ = std::min(supplied, demanded);
    return std::isfinite(supplied + demanded);
  }

  /// Takes the steepest ascent among the trees and the branches. False if there is none.
  bool choose_moving_set() {
    double steepest = settings_.tolerance * mass_;
    const Vertex* branch = nullptr;
    const Vertex* its_tree = nullptr;
    const Vertex* tree = nullptr;
    for (const int v : forest_.order()) {
      const Vertex& vertex = forest_[v];
      const bool is_root = vertex.parent < 0;
      if (is_root) tree = &vertex;
      const double violation = is_root ? std::abs(vertex.excess) : -forest_.flow(v);
      if (violation <= std::max(steepest, rounding(vertex))) continue;
      if (!is_root && owns_slack(vertex.edge)) continue;
      const int count = is_root ? vertex.nodes : std::min(vertex.nodes, tree->nodes - vertex.nodes);
      if (const double steepness = violation / std::sqrt(count); steepness > steepest) {
        steepest = steepness;
        branch = &vertex;
        its_tree = tree;
      }
    }
    if (branch == nullptr) return false;
    list_moving_set(*branch, *its_tree);
    if (branch != its_tree) forest_.cut(market_, branch->edge);
    return true;
  }

  [[nodiscard]] bool owns_slack(int option) const {
    const Market::Item& item = market_.item_of(option);
    return item.is_slack() && item.owner == option;
  }

  /// The rest of the tree moves in place of the branch if it is smaller and has the opposite
  /// excess.
  void list_moving_set(const Vertex& branch, const Vertex& tree) {
    const bool rest = 2 * branch.nodes > tree.nodes &&
                      2 * (std::abs(tree.excess) + rounding(tree)) < std::abs(branch.excess);
    moving_.clear();
    for (int k = tree.place; k < tree.place + tree.size; ++k) {
      const int v = forest_.order()[k];
      const bool in_branch = k >= branch.place && k < branch.place + branch.size;
      if (forest_.is_node(v) && in_branch != rest) moving_.push_back(v);
    }
    direction_ = (branch.excess > 0) != rest ? 1 : -1;
    negligible_ = rounding(branch) / 2;
  }

  /// The step at which this supply and this demand of the moving set would be equal. Fixed masses
  /// give +inf while an excess remains, and -inf after that.
  [[nodiscard]] double step_to_balance(const Load& out, const Load& in) const {
    if (const double rate = settings_.supply_rate + settings_.demand_rate; rate > 0) {
      if (out.mass <= 0 && in.mass <= 0) return 0;
      return direction_ * std::log(out.mass / std::max(in.mass, 0.0)) / rate;
    }
    const double excess = direction_ * (out.mass - in.mass);
    if (const double slope = out.slope + in.slope; slope > 0) return excess / slope;
    return excess > negligible_ ? infinity : -infinity;
  }

  /// The line search, which passes the breakpoints in order. False if the dual rises without end.
  bool shift_moving_set() {
    LoadSum out;
    LoadSum in;
    noise_ = settings_.noise;
    for (const int v : moving_) {
      noise_ = std::max(noise_, sum_rounding * std::abs(nodes_[v].shift.real));
      nodes_[v].moves = true;
      out.add(supply(v));
      in.add(demand(v));
    }
    breakpoints_.clear();
    for (const int v : moving_) breakpoints_.push_back(first_breakpoint(v));
    double balance = step_to_balance(out.value(), in.value());
    Price passed;
    for (Breakpoint next = next_breakpoint(); next.step.real < balance; next = next_breakpoint()) {
      passed = next.step;
      const Market::Offer offer = market_.top(next.heap);
      const Option& bidder = market_.option(offer.option);
      const Option& owner = market_.option(offer.owner);
      in.add(demand(direction_ > 0 ? bidder : owner), direction_);
      balance = owns_slack(offer.owner) ? -infinity : step_to_balance(out.value(), in.value());
      const bool idle = bidder.node == settings_.idle_node || owner.node == settings_.idle_node;
      // To pass an item with ties would break up a tree, whose parts could then outbid each other
      // in endless small steps.
      if (!idle && (balance <= passed.real || forest_.has_tie(bidder.item))) {
        balance = -infinity;
        forest_.tie(offer.option);
        break;
      }
      forest_.untie(market_, bidder.item);
      market_.hand_over(offer.option);
    }
    move_by({std::max(balance, passed.real), passed.tiny});
    return balance < infinity;
  }

  /// Steps that differ only by rounding are ordered by their tiny parts.
  [[nodiscard]] bool precedes(const Price& a, const Price& b) const {
    const double lead = b.real - a.real;
    const double noise = noise_ + sum_rounding * a.real;
    return lead > noise || (lead >= -noise && a.tiny < b.tiny && a.real < infinity);
  }

  [[nodiscard]] Breakpoint first_breakpoint(int v) {
    const Array<Market::Border>& borders = market_.borders(v, direction_ > 0);
    pace_.add(borders.size());
    Breakpoint first;
    for (const auto& [neighbour, heap] : borders) {
      if (nodes_[neighbour].moves) continue;
      const Price lead = nodes_[v].shift - nodes_[neighbour].shift;
      Price step = market_.top(heap).gap - Price{direction_ * lead.real, direction_ * lead.tiny};
      if (step.real <= noise_) step = {0, std::max(step.tiny, 0.0)};
      if (precedes(step, first.step)) first = {step, heap};
    }
    return first;
  }

  /// The heaps that lead out of the moving set only lose offers during a step, so the breakpoints
  /// found earlier are lower bounds.
  Breakpoint next_breakpoint() {
    while (true) {
      pace_.add(breakpoints_.size());
      Breakpoint* const first = std::min_element(
          breakpoints_.begin(), breakpoints_.end(),
          [&](const Breakpoint& a, const Breakpoint& b) { return precedes(a.step, b.step); });
      if (first->heap < 0 || !market_.drop_outdated(first->heap)) return *first;
      *first = first_breakpoint(moving_[first - breakpoints_.begin()]);
    }
  }

  void move_by(const Price& step) {
    for (const int v : moving_) {
      Node& node = nodes_[v];
      node.moves = false;
      node.shift = direction_ > 0 ? node.shift + step : node.shift - step;
      const double shift = node.shift.real;
      if (settings_.supply_rate > 0) node.decay = std::exp(-shift * settings_.supply_rate);
      if (settings_.demand_rate > 0) node.growth = std::exp(shift * settings_.demand_rate);
    }
  }

  Market& market_;
  Settings settings_;
  Forest forest_;
  Array<Node> nodes_;
  double mass_ = 0;
  std::int64_t steps_ = 0;
  Pace pace_;

  Array<int> moving_;
  /// The first breakpoint of each moving node.
  Array<Breakpoint> breakpoints_;
  /// 1 if the moving set has supply to spare, and so rises; otherwise -1.
  double direction_ = 1;
  /// The excess of the moving set that counts as none.
  double negligible_ = 0;
  /// The rounding error in the breakpoints.
  double noise_ = 0;
};

}  // namespace kantor::detail::few
