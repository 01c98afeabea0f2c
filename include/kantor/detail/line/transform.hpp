#pragma once

#include <algorithm>

#include "kantor/detail/line/sorted.hpp"

namespace kantor::detail {

/// The c-transform on a line, in O(n log n) time. The best partner moves right as the point does,
/// so that of the middle point divides the search for the others.
class LineTransform {
 public:
  struct Offer {
    double position = 0;
    double potential = 0;
    int index = 0;
  };

  /// The partners, from left to right.
  Array<Offer> offers;

  /// Calls `found(k, offer)` with the offer of least cost less potential, for `count` points whose
  /// `position(k)` increases.
  template <class Position, class Found>
  void each_best(const LineCost& cost, int count, const Position& position, const Found& found) {
    const auto search = [&](const auto& self, int first, int end, const Offer* leftmost,
                            const Offer* rightmost) -> void {
      if (first == end) return;
      const int middle = first + (end - first) / 2;
      const double x = position(middle);
      const Offer* best = leftmost;
      pace_.add(rightmost - leftmost + 1);
      // Differences are compared, or the rounding of a far point's costs would mislead the others.
      for (const Offer* offer = leftmost + 1; offer <= rightmost; ++offer) {
        if (cost.rise(x, best->position, offer->position) < offer->potential - best->potential)
          best = offer;
      }
      found(middle, *best);
      self(self, first, middle, leftmost, best);
      self(self, middle + 1, end, best, rightmost);
    };
    if (!offers.empty()) search(search, 0, count, offers.begin(), offers.end() - 1);
  }

  /// Lowers `most[k]` to the least over the `partners` of their cost from point k less their
  /// potential.
  void lower(const LineCost& cost, const LineSide& side, const LineSide& partners,
             Array<double>& most) {
    offers.clear();
    offers.reserve(partners.size());
    each_index(partners.size(), [&](int k) {
      if (partners.potential[k] > -infinity)
        offers.push_back({partners.position[k], partners.potential[k], k});
    });
    each_best(
        cost, side.size(), [&](int k) { return side.position[k]; },
        [&](int k, const Offer& best) {
          most[k] = std::min(most[k], cost(side.position[k], best.position) - best.potential);
        });
  }

 private:
  Pace pace_;
};

}  // namespace kantor::detail
