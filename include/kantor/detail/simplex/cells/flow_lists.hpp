#pragma once

#include <span>

#include "kantor/detail/problem/network.hpp"

namespace kantor::detail {

/// A feasible flow on a network, with the arcs that seem likeliest to improve it, which carry 0.
///
/// Each arc is listed by its *owner*: its tail, or its head if the tail is a hub. The lists lie in
/// parts, which different threads may write.
class FlowLists {
 public:
  /// The hubs are the nodes from `points` on.
  void reset(int points, int parts) {
    places_.assign(points, {});
    parts_.clear();
    parts_.resize(parts);
  }

  [[nodiscard]] int points() const { return static_cast<int>(places_.size()); }
  [[nodiscard]] int owner(const Arc& arc) const {
    return arc.tail < points() ? arc.tail : arc.head;
  }

  [[nodiscard]] std::span<const Flow> of(int v) const {
    const Place& place = places_[v];
    return {parts_[place.part].data() + place.first, static_cast<std::size_t>(place.count)};
  }

  /// Sets a part, in which the arcs of each owner must follow one another.
  void set_part(int part, Array<Flow> flows) {
    for (std::int64_t k = flows.size() - 1; k >= 0; --k) {
      Place& place = places_[owner(flows[k])];
      place = {.first = k, .part = part, .count = place.count + 1};
    }
    parts_[part] = std::move(flows);
  }
  [[nodiscard]] const Array<Array<Flow>>& parts() const { return parts_; }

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

 private:
  struct Place {
    std::int64_t first = 0;
    int part = 0;
    int count = 0;
  };

  Array<Place> places_;
  Array<Array<Flow>> parts_;
};

}  // namespace kantor::detail
