#pragma once

#include "kantor/detail/line/transform.hpp"

namespace kantor::detail {

/// A cloud in one dimension, with a finder of each point's one best pair. A k-d tree would visit
/// most pairs wherever costs tie, as Euclidean ones on a line do.
class LineRows final : public CostRows, private PairFinder {
 public:
  struct Memory {
    Array<Place> points, partners;
    LineTransform transform;
  };

  /// The arguments must outlive this.
  LineRows(const CloudRows& cloud, Memory& memory)
      : CostRows(cloud.rows(), cloud.cols()), cloud_(cloud), memory_(memory) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    cloud_.read(first, count, out, buffer);
  }
  [[nodiscard]] double at(int i, int j) const override { return cloud_.at(i, j); }
  [[nodiscard]] const PairFinder* finder() const override { return this; }
  [[nodiscard]] const CloudRows* cloud() const override { return &cloud_; }

 private:
  void find(const Query& query, Array<Worker>& workers, int /*threads*/,
            Visit visit) const override {
    const auto sort = [&](bool targets, const double* values, Array<Place>& places) {
      sort_places(
          targets ? cols() : rows(),
          [&](int k) { return targets ? cloud_.target(k, 0) : cloud_.source(k, 0); },
          [&](int k) { return values == nullptr || values[k] > -infinity; }, places);
    };
    const Array<Place>& points = memory_.points;
    LineTransform& transform = memory_.transform;
    sort(query.by_column, query.gates, memory_.points);
    sort(!query.by_column, query.prices, memory_.partners);
    transform.offers.clear();
    for (const auto [position, index] : memory_.partners)
      transform.offers.push_back({position, query.prices[index], index});
    transform.each_best(
        LineCost::of(cloud_.geometry()), static_cast<int>(points.size()),
        [&](int k) { return points[k].position; },
        [&](int k, const LineTransform::Offer& best) {
          const int point = points[k].index;
          const double cost = query.by_column ? at(best.index, point) : at(point, best.index);
          visit(point, {.values = &cost, .columns = &best.index, .size = 1}, workers[0]);
        });
  }

  const CloudRows& cloud_;
  Memory& memory_;
};

}  // namespace kantor::detail
