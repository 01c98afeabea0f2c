#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/expanded_tiles.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gibbs/cloud_kernel.hpp"
#include "kantor/detail/gibbs/row.hpp"

namespace kantor::detail {

/// The rows of exp((alpha - C + prices) / epsilon) between two clouds, each with its largest entry
/// 1, to about twelve digits or better. What is left out of a row is lost in the rounding of its
/// sum.
class CloudGibbsRows {
 public:
  using Tile = CloudTiles::Tile;
  struct Scratch {
    Array<double> costs, prices, entries, aligned, sums;
  };

  CloudTiles tiles;

  CloudGibbsRows(const ClusterTree& points, const ClusterTree& partners, const Geometry& geometry,
                 const Array<double>& prices, double epsilon, int threads)
      : tiles(select(points, partners, geometry, prices, epsilon, threads)),
        epsilon_(epsilon),
        costs_(tiles, accuracy * epsilon) {
    scratch_.resize(threads);
  }

  /// Calls `body(tile, block, scratch)`.
  template <class Body>
  void each_tile(const Body& body) {
    tiles.each_tile(
        [&](const Tile& tile, int block, int worker) { body(tile, block, scratch_[worker]); });
  }

  /// Calls `body(index, costs, row)`, with the row's entries in `scratch.entries`.
  template <class Body>
  void each_row(const Tile& tile, Scratch& scratch, const Body& body) const {
    const double* const prices = tile.align(tiles.prices().data(), scratch.prices);
    scratch.entries.resize(std::max<std::ptrdiff_t>(scratch.entries.size(), tile.width));
    costs_.each_row(tile, scratch.costs, [&](int r, const Row& costs) {
      body(tiles.points().index(tile.first + r), costs,
           gibbs_row(costs, prices, epsilon_, PlanFactors::floor, scratch.entries.data()));
    });
  }

 private:
  static constexpr double accuracy = 1e-12;

  static CloudTiles select(const ClusterTree& points, const ClusterTree& partners,
                           const Geometry& geometry, const Array<double>& prices, double epsilon,
                           int threads) {
    const double window = epsilon * std::log(2 * (partners.size() + 1.0) / machine_epsilon);
    CloudTiles selected;
    selected.select(points, partners, geometry, prices.data(), window, threads);
    return selected;
  }

  double epsilon_;
  ExpandedTiles costs_;
  Array<Scratch> scratch_;
};

/// Sinkhorn's passes for large clouds, in O(n + m) memory.
class CloudOperator final : public GibbsOperator {
 public:
  CloudOperator(const CloudRows& cost, int threads)
      : cost_(cost), index_(cost.index(threads)), threads_(threads) {}

  [[nodiscard]] int local_dimension() const override {
    return cost_.dimension() <= ClusterBounds::most_dimensions ? cost_.dimension() : 0;
  }

  [[nodiscard]] bool plan_is_lazy() const override { return true; }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    kernel_.build(index_, threads_, beta, settings, alpha);
  }
  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) override {
    kernel_.sweep(v, scale, sums);
  }
  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    kernel_.truncate(u, v, plan);
  }

  void row_minima(const Array<double>& beta, Array<double>& alpha) override {
    RowPasses passes(cost_, threads_);
    passes.row_minima(beta, alpha);
  }

  void column_softmins(const Array<double>& alpha, double epsilon,
                       Array<double>& softmins) override {
    // Often only a sample of the sources takes part.
    Array<int> chosen;
    Array<double> prices;
    for (int i = 0; i < alpha.size(); ++i) {
      if (alpha[i] == -infinity) continue;
      chosen.push_back(i);
      prices.push_back(alpha[i]);
    }
    softmins.assign(cost_.cols(), infinity);
    if (chosen.empty()) return;
    const ClusterTree sources(static_cast<int>(chosen.size()), cost_.dimension(),
                              [&](int k, int d) { return cost_.source(chosen[k], d); });
    CloudGibbsRows columns(index_.targets(), sources, index_.geometry(), prices, epsilon, threads_);
    columns.each_tile([&](const Tile& tile, int /*block*/, Scratch& scratch) {
      columns.each_row(tile, scratch, [&](int j, const Row& /*costs*/, GibbsRow column) {
        softmins[j] = column.alpha - epsilon * std::log(std::max(column.sum, 1.0));
      });
    });
  }

  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    const double allowed = std::exchange(allowed_error_, 0);
    const std::optional<double> error =
        allowed > 0 ? kernel_.measure(allowed, plan, settle, row_costs) : std::nullopt;
    measuring_error_ = error.value_or(0);
    if (error) return;
    kernel_ = {};
    CloudGibbsRows rows = rows_of(plan);
    TileSums sums;
    sums.open(rows.tiles);
    rows.each_tile([&](const Tile& tile, int block, Scratch& scratch) {
      scratch.sums.assign(tile.width, 0);
      rows.each_row(tile, scratch, [&](int i, const Row& costs, GibbsRow row) {
        settle(i, row);
        double* const entries = scratch.entries.data();
        row_costs[i] = scaling_kernels()
                           .write_doubles(entries, plan.row_factors[i], costs.values, costs.size,
                                          entries, scratch.sums.data())
                           .cost;
      });
      tile.scatter(scratch.sums.data(), sums.of(block));
    });
    sums.total(rows.tiles, plan.column_sums);
  }

  bool allow_measuring_error(double error) override {
    allowed_error_ = error;
    return true;
  }
  [[nodiscard]] double measuring_error() const override { return measuring_error_; }

  /// P * values.
  void apply(const PlanFactors& plan, MatrixView<const double> values,
             MatrixView<double> product) const {
    CloudGibbsRows rows = rows_of(plan);
    const ClusterTree& targets = rows.tiles.partners();
    const std::int64_t places = targets.places();
    Array<double> sorted;
    sorted.resize(places * values.cols);

    std::fill_n(product.data, product.size(), 0.0);
    for (std::int64_t k = 0; k < values.cols; ++k) {
      for (int place = 0; place < targets.size(); ++place)
        sorted[k * places + place] = values(targets.index(place), k);
    }
    rows.each_tile([&](const Tile& tile, int /*block*/, Scratch& scratch) {
      rows.each_row(tile, scratch, [&](int i, const Row& /*costs*/, GibbsRow row) {
        const double factor = plan.row_factor(i, row);
        tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t column, int count) {
          for (std::int64_t k = 0; k < values.cols; ++k) {
            product(i, k) +=
                factor * scaling_kernels().dot(scratch.entries.data() + column,
                                               sorted.data() + k * places + place, count);
          }
        });
      });
    });
  }

  /// P' * values.
  void apply_transpose(const PlanFactors& plan, MatrixView<const double> values,
                       MatrixView<double> product) const {
    CloudGibbsRows rows = rows_of(plan);

    // Each block of rows sums on its own; a few columns at a time keep those sums small.
    constexpr std::int64_t batch = 4;
    Array<TileSums> sums;
    Array<double> total;
    for (std::int64_t first = 0; first < values.cols; first += batch) {
      sums.resize(std::min(batch, values.cols - first));
      for (TileSums& column : sums) column.open(rows.tiles);
      rows.each_tile([&](const Tile& tile, int block, Scratch& scratch) {
        rows.each_row(tile, scratch, [&](int i, const Row& /*costs*/, GibbsRow row) {
          const double factor = plan.row_factor(i, row);
          tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t column, int count) {
            for (std::int64_t k = 0; k < sums.size(); ++k) {
              kernels().add_scaled(scratch.entries.data() + column, factor * values(i, first + k),
                                   count, sums[k].of(block) + place);
            }
          });
        });
      });
      for (std::int64_t k = 0; k < sums.size(); ++k) {
        sums[k].total(rows.tiles, total);
        for (int j = 0; j < cost_.cols(); ++j) product(j, first + k) = total[j];
      }
    }
  }

 private:
  using Tile = CloudTiles::Tile;
  using Scratch = CloudGibbsRows::Scratch;

  [[nodiscard]] CloudGibbsRows rows_of(const PlanFactors& plan) const {
    return {index_.sources(), index_.targets(), index_.geometry(),
            plan.beta,        plan.epsilon,     threads_};
  }

  const CloudRows& cost_;
  const CloudIndex& index_;
  int threads_;
  CloudKernel kernel_;
  double allowed_error_ = 0;
  double measuring_error_ = 0;
};

}  // namespace kantor::detail
