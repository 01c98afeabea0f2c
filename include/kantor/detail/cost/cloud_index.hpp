#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/cost/cluster_bounds.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// Finds the best partners of one point after another.
class NearestPartners {
 public:
  explicit NearestPartners(const ClusterBounds& bounds) : bounds_(bounds) {}

  /// Whether some C(x, y) - g(y) is below `gate`.
  [[nodiscard]] bool any_below(const double* x, double gate) {
    double bound = std::nextafter(gate, -infinity);
    bounds_.each_panel(x, bound, [&](int p) {
      if (scan(x, p, bound).chosen != 0) bound = -infinity;
    });
    return bound == -infinity;
  }

  /// The `wanted` partners of least C(x, y) - g(y), all that tie with them, and maybe a few more.
  /// Valid until the next call. `ties` and `gate` are as in a `PairFinder::Query`.
  Row best(const double* x, int wanted, double ties = 0, double gate = infinity) {
    size_ = 0;
    double bound = std::numeric_limits<double>::max();
    int full = wanted;
    bounds_.each_panel(x, bound, [&](int p) {
      const Scan found = scan(x, p, bound);
      if (costs_.size() < size_ + panel_width) make_room(2 * std::int64_t{size_} + panel_width);
      for (unsigned chosen = found.chosen; chosen != 0; chosen &= chosen - 1) {
        const int lane = std::countr_zero(chosen);
        places_[size_] = p * panel_width + lane;
        costs_[size_] = found.costs.data()[lane];
        values_[size_] = costs_[size_] - bounds_.prices()[places_[size_]];
        ++size_;
      }
      if (size_ < full) return;
      bound = keep_best(wanted);
      const bool passed_gate = *std::min_element(values_.begin(), values_.begin() + size_) < gate;
      const double tolerant = bound - ties * (std::abs(bound) + std::abs(costs_[0]));
      bound = passed_gate ? tolerant : std::max(tolerant, std::min(gate, bound));
      full = size_ + size_ / 2 + 1;
    });
    for (int k = 0; k < size_; ++k) places_[k] = bounds_.tree().index(places_[k]);
    return {costs_.data(), places_.data(), size_};
  }

 private:
  struct Scan {
    std::array<double, panel_width> costs;
    unsigned chosen;
  };

  [[nodiscard]] Scan scan(const double* x, int p, double bound) {
    pace_.add(panel_width);  // Where costs tie, one search reads most of the cloud.
    Scan found;              // NOLINT(*-member-init)
    found.chosen = distance_kernels().scan_panel(bounds_.geometry(), x, bounds_.tree().panel(p),
                                                 bounds_.prices() + std::int64_t{p} * panel_width,
                                                 bound, found.costs.data());
    return found;
  }

  void make_room(std::int64_t count) {
    for (Array<double>* list : {&costs_, &values_, &ranked_}) list->resize(count);
    places_.resize(count);
  }

  /// Returns the value of the last that is kept.
  double keep_best(int wanted) {
    std::copy_n(values_.data(), size_, ranked_.data());
    const double bound = kernels().kth_least(ranked_.data(), size_, wanted);
    int kept = 0;
    for (int k = 0; k < size_; ++k) {
      places_[kept] = places_[k];
      costs_[kept] = costs_[k];
      values_[kept] = values_[k];
      kept += values_[k] <= bound ? 1 : 0;
    }
    size_ = kept;
    return bound;
  }

  const ClusterBounds& bounds_;
  Pace pace_;
  int size_ = 0;
  Array<int> places_;
  Array<double> costs_, values_, ranked_;
};

/// Both clouds of a cost as trees. In few dimensions they find a point's best pairs in a time that
/// grows as the logarithm of the other cloud's size.
class CloudIndex final : public PairFinder {
 public:
  CloudIndex(ClusterTree sources, ClusterTree targets, const Geometry& geometry)
      : sources_(std::move(sources)), targets_(std::move(targets)), geometry_(geometry) {}

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const ClusterTree& sources() const { return sources_; }
  [[nodiscard]] const ClusterTree& targets() const { return targets_; }

  void find(const Query& query, Array<Worker>& workers, int threads, Visit visit) const override {
    const ClusterTree& asking = query.by_column ? targets_ : sources_;
    const auto asks = [](double gate) { return gate > -infinity; };
    if (std::none_of(query.gates, query.gates + asking.size(), asks)) return;
    ClusterBounds bounds;
    bounds.fit(query.by_column ? sources_ : targets_, geometry_, query.prices, threads);
    // Neighbours in the tree's order visit the same clusters, which are then in the cache.
    constexpr int batch = 1024;
    parallel_for((asking.size() + batch - 1) / batch, threads, [&](int block, int worker) {
      NearestPartners nearest(bounds);
      for (int place = block * batch; place < std::min((block + 1) * batch, asking.size());
           ++place) {
        const int point = asking.index(place);
        const double gate = query.gates[point];
        if (!asks(gate) || (gate < infinity && !nearest.any_below(asking.point(place), gate)))
          continue;
        visit(point, nearest.best(asking.point(place), query.wanted_of(point), query.ties, gate),
              workers[worker]);
      }
    });
  }

 private:
  ClusterTree sources_, targets_;
  Geometry geometry_;
};

}  // namespace kantor::detail
