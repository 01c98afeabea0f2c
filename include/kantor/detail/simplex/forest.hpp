#pragma once

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/problem/network.hpp"

namespace kantor::detail {

/// A basis as a list. The potentials, by node, tell how its components lie to each other.
struct ListedBasis {
  Array<Flow> arcs;
  Array<double> potentials;
};

/// Finds a spanning forest among some arcs, breadth first.
class Forest {
 public:
  static constexpr int no_arc = -1;

  /// Components are entered at `first` if it is in them, and otherwise at the next node after it.
  void span(int nodes, const Array<Flow>& arcs, int first) {
    constexpr int unreached = -2;
    incident_.fill(nodes, [&](const auto& put) {
      for (int k = 0; k < arcs.size(); ++k) {
        put(arcs[k].tail, k);
        put(arcs[k].head, k);
      }
    });
    arc_above_.assign(nodes, unreached);
    order_.clear();
    order_.reserve(nodes);
    left_out_.clear();
    Pace pace;
    for (int done = 0, top = first; done < nodes; ++done) {
      if (done == order_.size()) {
        while (arc_above_[top] != unreached) top = top + 1 < nodes ? top + 1 : 0;
        arc_above_[top] = no_arc;
        order_.push_back(top);
      }
      const int v = order_[done];
      for (const int k : incident_[v]) {
        pace.add(1);
        const int other = arcs[k].tail == v ? arcs[k].head : arcs[k].tail;
        if (arc_above_[other] == unreached) {
          arc_above_[other] = k;
          order_.push_back(other);
        } else if (k != arc_above_[v] && v == arcs[k].tail) {
          left_out_.push_back(k);
        }
      }
    }
  }

  /// All nodes, each after its parent.
  [[nodiscard]] const Array<int>& order() const { return order_; }
  [[nodiscard]] int arc_above(int v) const { return arc_above_[v]; }
  /// The arcs that would close cycles.
  [[nodiscard]] const Array<int>& left_out() const { return left_out_; }

 private:
  Buckets<int> incident_;
  Array<int> order_, arc_above_, left_out_;
};

}  // namespace kantor::detail
