#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/pricing/pooled_pairs.hpp"

namespace kantor::detail {

/// A cloud that every process of a crew holds whole. They divide the searches for its best pairs,
/// so all must make the same searches, from one thread.
class DividedCloud final : public CostRows, private PairFinder {
 public:
  /// The arguments must outlive this.
  DividedCloud(const CloudRows& cloud, const Crew& crew)
      : CostRows(cloud.rows(), cloud.cols()), cloud_(cloud), crew_(crew) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    cloud_.read(first, count, out, buffer);
  }
  [[nodiscard]] double at(int i, int j) const override { return cloud_.at(i, j); }

  [[nodiscard]] std::unique_ptr<CostRows> subset(const Array<int>& rows,
                                                 const Array<int>& cols) const override {
    std::unique_ptr<CostRows> part = cloud_.subset(rows, cols);
    auto divided = std::make_unique<DividedCloud>(*part->cloud(), crew_);
    divided->part_ = std::move(part);
    return divided;
  }

  [[nodiscard]] const PairFinder* finder() const override {
    return cloud_.finder() != nullptr ? this : nullptr;
  }
  [[nodiscard]] const CloudRows* cloud() const override { return &cloud_; }
  [[nodiscard]] const Crew* crew() const override { return &crew_; }
  [[nodiscard]] int dimension() const override { return cloud_.dimension(); }
  [[nodiscard]] std::optional<double> known_floor() const override { return cloud_.known_floor(); }

 private:
  void find(const Query& query, Array<Worker>& workers, int /*threads*/,
            Visit visit) const override {
    const int points = query.by_column ? cols() : rows();
    if (std::all_of(query.gates, query.gates + points,
                    [](double gate) { return gate == -infinity; }))
      return;
    const Stretch own = crew_.share_of(points);
    Array<double> gates;
    gates.assign(points, -infinity);
    std::copy_n(query.gates + own.first, own.size(), gates.data() + own.first);
    Query own_query = query;
    own_query.gates = gates.data();
    PooledPairs best(query, own);
    crew_.apart([&](int threads) {
      if (workers.size() < threads) workers.resize(threads);
      cloud_.index().find(
          own_query, workers, threads,
          [&](int point, const Row& pairs, Worker& worker) { best.keep(point, pairs, worker); });
    });
    best.visit_all(crew_, workers[0], visit);
  }

  const CloudRows& cloud_;
  const Crew& crew_;
  /// Owns `cloud_`, in a subset.
  std::unique_ptr<CostRows> part_;
};

}  // namespace kantor::detail
