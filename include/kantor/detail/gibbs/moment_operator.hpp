#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kantor/detail/gibbs/moments.hpp"
#include "kantor/detail/gibbs/row_operator.hpp"

namespace kantor::detail {

/// A `RowOperator` for a cloud, whose `measure` also takes the plan's products with the points.
/// That spares a gradient two passes of its own.
class MomentOperator final : public RowOperator {
 public:
  /// The kernel lives in `room`. All arguments must outlive this.
  MomentOperator(const CostRows& cost, const CentredPoints& points, int threads, Reals room,
                 Memory& memory, Moments& moments)
      : RowOperator(cost, threads, room, &memory), points_(points), moments_(moments) {}

  [[nodiscard]] bool plan_is_lazy() const override { return true; }

  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    constexpr int tile_rows = RowPasses::tile_rows;
    RowPasses& all = passes();
    const int m = all.cost().cols();
    const int width = whole_panels(m);
    all.open_columns(0);
    moments_.open(points_.sources, points_.targets, all.blocks());
    all.each_row([&](int i, const Row& row, int block, Worker& worker) {
      worker.make_room(std::int64_t{tile_rows} * width);
      const int r = i % tile_rows;
      double* const entries = worker.values.data() + std::int64_t{r} * width;
      settle(i, gibbs_row(row, plan.beta.data(), plan.epsilon, PlanFactors::floor, entries));
      row_costs[i] = scaling_kernels()
                         .write_doubles(entries, plan.row_factors[i], row.values, m, entries,
                                        all.columns(block))
                         .cost;
      std::fill(entries + m, entries + width, 0.0);
      if (r + 1 == tile_rows || i + 1 == all.cost().rows())
        moments_.add(worker.values.data(), i - r, r + 1, width, block);
    });
    all.sum_columns(plan.column_sums);
  }

 private:
  const CentredPoints& points_;
  Moments& moments_;
};

}  // namespace kantor::detail
