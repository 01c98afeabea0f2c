#pragma once

// The transport from a few *nodes* to many points, as it looks near given potentials of the nodes.
// Most points then have one node that is clearly the best, and only add to its demand. The others
// are *items*, each with a short list of options.

#include <algorithm>
#include <cstdint>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"

namespace kantor::detail::few {

/// A mass that depends on a potential: its value at the given potential and, under L2, the
/// magnitude of its derivative.
struct Load {
  double mass = 0;
  double slope = 0;
};

/// A sum of loads, from which they can be taken again without loss.
struct LoadSum {
  Sum mass;
  Sum slope;

  void add(const Load& load, double sign = 1) {
    mass += sign * load.mass;
    if (load.slope != 0) slope += sign * load.slope;
  }
  void add(const LoadSum& other) {
    mass += other.mass;
    slope += other.slope;
  }
  [[nodiscard]] Load value() const { return {mass.value(), slope.value()}; }
};

/// A cost less a potential. Equal prices would let the steps stall or cycle, so each cost and each
/// potential has an infinitesimal part as well, which is random for a cost. This is the
/// lexicographic rule.
struct Price {
  double real = 0;
  double tiny = 0;

  Price operator+(const Price& other) const { return {real + other.real, tiny + other.tiny}; }
  Price operator-(const Price& other) const { return {real - other.real, tiny - other.tiny}; }
  bool operator<(const Price& other) const {
    return real < other.real || (real == other.real && tiny < other.tiny);
  }
};

/// A node that may supply an item.
struct Option {
  int node = 0;
  int item = 0;
  Price price;
  Load demand;
};

/// Knows who owns each item and, for each two nodes, which item would be the first to pass from one
/// to the other. That order does not depend on the potentials, so a heap can keep it.
class Market {
 public:
  struct Item {
    /// The index of its point, or else negative: the item then stands for a slack arc. It has two
    /// options and no demand, the first always owns it, and the second may take any amount of it.
    int member = -1;
    /// Its options are from `first` up to `end`, and `owner` is one of them.
    int first = 0;
    int end = 0;
    int owner = 0;

    [[nodiscard]] bool is_slack() const { return member < 0; }
  };
  /// An option, and by how much its price is above that of the option `owner`.
  struct Offer {
    Price gap{infinity};
    int option = -1;
    int owner = -1;
  };
  /// The offers that one node makes for the items of another.
  struct Border {
    int neighbour = 0;
    int heap = 0;
  };

  /// Empties the market, and makes room for this many options.
  void reset(int nodes, std::int64_t options) {
    items_.clear();
    items_.reserve(options / 2);
    options_.clear();
    options_.reserve(options);
    demands_.assign(nodes, {});
    heap_of_.assign(std::int64_t{nodes} * nodes, -1);
    tops_.clear();
    for (Array<Array<Border>>* borders : {&gains_, &losses_}) {
      borders->resize(nodes);
      for (Array<Border>& list : *borders) list.clear();
    }
  }

  void add_demand(int node, const LoadSum& demand) { demands_[node].add(demand); }

  /// The first option becomes the owner.
  void add_item(int member, const Option* options, int count) {
    const int first = static_cast<int>(options_.size());
    for (int k = 0; k < count; ++k) {
      options_.push_back(options[k]);
      options_[first + k].item = static_cast<int>(items_.size());
    }
    items_.push_back({member, first, first + count});
    take(first);
  }

  /// Makes this option the owner of its item.
  void hand_over(int option) {
    const Option& last = owner(options_[option].item);
    demands_[last.node].add(last.demand, -1);
    take(option);
  }

  [[nodiscard]] const Array<Item>& items() const { return items_; }
  [[nodiscard]] const Option& option(int index) const { return options_[index]; }
  [[nodiscard]] const Item& item_of(int option) const { return items_[options_[option].item]; }
  [[nodiscard]] const Option& owner(int item) const { return options_[items_[item].owner]; }
  /// The demand of all that a node owns.
  [[nodiscard]] Load demand(int node) const { return demands_[node].value(); }

  /// Where a node would gain items by rising, or else lose them by falling.
  [[nodiscard]] const Array<Border>& borders(int node, bool rising) const {
    return rising ? gains_[node] : losses_[node];
  }
  /// The least offer of a heap, which may be for an item that has changed owner since.
  [[nodiscard]] const Offer& top(int heap) const { return tops_[heap]; }

  /// Drops such offers from the top of a heap, and returns whether there were any.
  bool drop_outdated(int heap) {
    Array<Offer>& offers = heaps_[heap];
    const auto size = offers.size();
    while (!offers.empty() && item_of(offers[0].option).owner != offers[0].owner) {
      std::pop_heap(offers.begin(), offers.end(), later);
      offers.pop_back();
      pace_.add(steps_per_offer);
    }
    tops_[heap] = offers.empty() ? Offer{} : offers[0];
    return offers.size() < size;
  }

 private:
  static constexpr int steps_per_offer = 8;
  static constexpr auto later = [](const Offer& a, const Offer& b) { return b.gap < a.gap; };

  void take(int owner) {
    const Option& own = options_[owner];
    Item& item = items_[own.item];
    item.owner = owner;
    demands_[own.node].add(own.demand);
    pace_.add(steps_per_offer * (item.end - item.first));
    for (int other = item.first; other < item.end; ++other) {
      if (other == owner) continue;
      const int heap = heap_between(own.node, options_[other].node);
      Array<Offer>& offers = heaps_[heap];
      offers.push_back({options_[other].price - own.price, other, owner});
      std::push_heap(offers.begin(), offers.end(), later);
      tops_[heap] = offers[0];
    }
  }

  int heap_between(int owner, int bidder) {
    int& heap = heap_of_[owner * demands_.size() + bidder];
    if (heap >= 0) return heap;
    heap = static_cast<int>(tops_.size());
    tops_.push_back({});
    if (heap == heaps_.size()) heaps_.push_back({});
    heaps_[heap].clear();
    gains_[bidder].push_back({owner, heap});
    losses_[owner].push_back({bidder, heap});
    return heap;
  }

  Array<Item> items_;
  Array<Option> options_;
  Array<LoadSum> demands_;
  Array<Array<Border>> gains_, losses_;
  Array<int> heap_of_;
  Array<Array<Offer>> heaps_;
  Array<Offer> tops_;
  Pace pace_;
};

}  // namespace kantor::detail::few
