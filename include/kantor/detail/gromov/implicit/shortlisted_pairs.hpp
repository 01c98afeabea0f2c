#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/detail/cost/listed.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gromov/plans.hpp"
#include "kantor/detail/pricing/row_search.hpp"

namespace kantor::detail {

/// The pairs that the next few vertices are likely to use, as a sparse cost. They include those of
/// a plan, which is then feasible on them.
class ShortlistedPairs final : public ListedRows {
 public:
  /// Takes each source's pairs of least reduced cost under the potentials g, in one pass.
  ShortlistedPairs(const CostRows& gradient, const Array<double>& g, const PlanEntries& plan,
                   int threads)
      : ListedRows(gradient.rows(), gradient.cols()) {
    constexpr int pairs_per_point = 8;
    const int wanted = std::min(pairs_per_point * (1 + cols() / rows()), cols());
    const std::int64_t stride = RowSearch::capacity(wanted);
    Array<int> best;
    paced_resize(best, rows() * stride, -1);
    RowPasses(gradient, threads)
        .each_best_of_row(
            g.data(), wanted, [](int /*i*/) { return infinity; },
            [&](int i, const Row& row, int /*block*/, Worker& worker) {
              int* place = best.data() + i * stride;
              RowSearch(row, g.data(), wanted, worker)
                  .take_best(infinity, i, nullptr, [&](int j, double /*cost*/) { *place++ = j; });
            });

    auto& [starts, columns, values] = lists();
    columns.reserve(best.size() + plan.size());
    starts.push_back(0);
    const PlanEntry* entry = plan.begin();
    Pace pace;
    for (int i = 0; i < rows(); ++i) {
      pace.add(stride);
      for (std::int64_t k = i * stride; k < (i + 1) * stride && best[k] >= 0; ++k)
        columns.push_back(best[k]);
      for (; entry != plan.end() && entry->source == i; ++entry) columns.push_back(entry->target);
      int* const first = columns.begin() + starts[i];
      std::sort(first, columns.end());
      columns.resize(std::unique(first, columns.end()) - columns.begin());
      starts.push_back(columns.size());
    }
    values.resize(columns.size());
  }

  /// Reads the pairs' costs from another gradient.
  void price(const CostRows& gradient, int threads) {
    constexpr int steps_per_pair = 64;
    Lists& own = lists();
    RowPasses passes(*this, threads);
    passes.each_block(steps_per_pair * entries(), [&](int block, Worker& /*worker*/) {
      Array<Entry> pairs;
      for (int i = passes.first_row(block); i < passes.first_row(block + 1); ++i) {
        for (std::int64_t k = own.starts[i]; k < own.starts[i + 1]; ++k)
          pairs.push_back({i, own.columns[k]});
      }
      gradient.look_up(pairs);
      double* value = own.values.data() + own.starts[passes.first_row(block)];
      for (const Entry& pair : pairs) *value++ = pair.cost;
    });
  }
};

}  // namespace kantor::detail
