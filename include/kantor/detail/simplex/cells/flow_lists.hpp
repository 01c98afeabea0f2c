#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "kantor/detail/problem/network.hpp"

namespace kantor::detail {

/// A feasible flow, and the arcs that seem likeliest to improve it, which carry 0. Nodes are
/// numbered as in a `Network`: the sources, the targets, and then the hubs.
///
/// Each arc is listed by its *owner*: its tail, or its head if the tail is a hub. The lists lie in
/// parts, which different threads may set.
class FlowLists {
 public:
  /// An arc of a basis carries at least this, which tells it from the others.
  static constexpr double trace = std::numeric_limits<double>::min();

  FlowLists() = default;
  FlowLists(int sources, int points, int parts) : sources_(sources) {
    paced_resize(places_, points);
    parts_.resize(parts);
  }

  [[nodiscard]] int sources() const { return sources_; }
  [[nodiscard]] int points() const { return static_cast<int>(places_.size()); }

  [[nodiscard]] std::span<const Flow> of(int v) const {
    const Place& place = places_[v];
    return {parts_[place.part].data() + place.first, static_cast<std::size_t>(place.count)};
  }

  /// The arcs of each owner must follow one another, and be in no other part.
  void set_part(int part, Array<Flow> flows) {
    for (std::int64_t k = flows.size() - 1; k >= 0; --k) {
      Place& place = places_[flows[k].tail < points() ? flows[k].tail : flows[k].head];
      place = {.first = k, .part = part, .count = place.count + 1};
    }
    parts_[part] = std::move(flows);
  }

  /// Returns the parts, one after another, and leaves a single empty one.
  Array<Flow> take_all() {
    std::int64_t count = 0;
    for (const Array<Flow>& part : parts_) count += part.size();
    Array<Flow> flows;
    flows.reserve(count);
    each([&](const Flow& flow) { flows.push_back(flow); });
    *this = FlowLists(sources_, points(), 1);
    return flows;
  }

  template <class Visit>
  void each(const Visit& visit) const {
    Pace pace;
    for (const Array<Flow>& part : parts_) {
      for (const Flow& flow : part) {
        pace.add(1);
        visit(flow);
      }
    }
  }

  /// Leaves out the slack arcs.
  template <class Visit>
  void each_pair(const Visit& visit) const {
    each([&](const Flow& flow) {
      if (std::max(flow.tail, flow.head) < points()) visit(flow);
    });
  }

 private:
  struct Place {
    std::int64_t first = 0;
    int part = 0;
    int count = 0;
  };

  int sources_ = 0;
  Array<Place> places_;
  Array<Array<Flow>> parts_;
};

}  // namespace kantor::detail
