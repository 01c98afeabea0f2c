#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/interop/mpi/rank_crew.hpp"
#include "kantor/detail/pricing/pooled_pairs.hpp"

namespace kantor::detail {

/// Each rank searches its own rows, and all receive what was found.
class SharedFinder final : public PairFinder {
 public:
  /// The arguments must outlive the finder.
  SharedFinder(const Ranks& ranks, const Shares& rows, const CostRows& own, int threads)
      : ranks_(ranks), rows_(rows), own_(own), threads_(threads) {}

  void find(const Query& query, Array<Worker>& workers, int /*threads*/,
            Visit visit) const override {
    const int points = query.by_column ? own_.cols() : rows_.total;
    if (std::all_of(query.gates, query.gates + points,
                    [](double gate) { return gate == -infinity; }))
      return;
    query.by_column ? find_in_columns(query, workers[0], visit)
                    : find_in_rows(query, workers[0], visit);
  }

 private:
  struct Pair {
    double value = infinity;
    double cost = 0;
    int row = -1;
  };

  void find_in_rows(const Query& query, Worker& worker, Visit visit) const {
    PooledPairs best(query, {rows_.first, rows_.first + rows_.count});
    Query own_query = query;
    if (query.wanted_by_point != nullptr) own_query.wanted_by_point += rows_.first;
    const RankCrew crew(ranks_, threads_);
    crew.apart([&](int threads) {
      RowPasses(own_, threads)
          .each_best_of_row(
              own_query, [&](int i) { return query.gates[rows_.first + i]; },
              [&](int i, const Row& row, int /*block*/, Worker& its_worker) {
                best.keep(rows_.first + i, row, its_worker);
              });
    });
    best.visit_all(crew, worker, visit);
  }

  /// The ranks play off their best remaining pair of each column, once for each that is wanted. So
  /// the messages do not grow with the number of ranks.
  void find_in_columns(const Query& query, Worker& worker, Visit visit) const {
    const int m = own_.cols();
    const std::int64_t wanted = query.wanted;
    Array<Pair> own_best;
    ranks_.together([&] { search_columns(query, own_best); });
    Array<int> taken;
    Array<int> sizes;
    Array<int> rows;
    Array<double> costs;
    Array<Ranks::Located> winners;
    taken.assign(m, 0);
    sizes.assign(m, 0);
    rows.resize(m * wanted);
    costs.assign(m * wanted, 0);
    winners.resize(m);
    const auto next = [&](int j) -> const Pair& { return own_best[j * wanted + taken[j]]; };
    for (int round = 0; round < wanted; ++round) {
      for (int j = 0; j < m; ++j) winners[j] = {next(j).value, next(j).row};
      ranks_.least(winners);
      for (int j = 0; j < m; ++j) {
        if (winners[j].value == infinity) continue;
        rows[j * wanted + sizes[j]++] = winners[j].index;
        if (!rows_.owns(winners[j].index)) continue;
        costs[j * wanted + round] = next(j).cost;
        ++taken[j];
      }
    }
    ranks_.reduce(costs, MPI_SUM);
    for (int j = 0; j < m; ++j) {
      if (sizes[j] > 0)
        visit(j, {costs.data() + j * wanted, rows.data() + j * wanted, sizes[j]}, worker);
    }
  }

  /// Lists each column's best pairs below its gate, in order.
  void search_columns(const Query& query, Array<Pair>& best) const {
    const double* const f = query.prices + rows_.first;
    const std::int64_t wanted = query.wanted;
    best.assign(own_.cols() * wanted, {});
    Array<double> bars;
    bars.resize(own_.cols());
    std::copy_n(query.gates, own_.cols(), bars.data());
    const auto offer = [&](int i, int j, double cost) {
      Pair pair{cost - f[i], cost, rows_.first + i};
      if (!(pair.value < bars[j])) return;
      for (std::int64_t k = j * wanted; k < (j + 1) * wanted; ++k) {
        if (pair.value < best[k].value) std::swap(pair, best[k]);
      }
      bars[j] = std::min(bars[j], best[(j + 1) * wanted - 1].value);
    };
    RowPasses passes(own_, own_.finder() != nullptr ? threads_ : 1);
    if (own_.finder() != nullptr) {
      const auto gate = [&](int j) { return query.gates[j]; };
      return passes.each_best_of_column(f, query.wanted, gate,
                                        [&](int j, const Row& column, Worker& /*worker*/) {
                                          for (int k = 0; k < column.size; ++k)
                                            offer(column.columns[k], j, column.values[k]);
                                        });
    }

    const auto takes_part = [&](int i) { return f[i] > -infinity; };
    passes.each_row_if(takes_part, [&](int i, const Row& row, int /*block*/, Worker& worker) {
      worker.make_room(row.size);
      int* const selected = worker.indices.data();
      const int count = kernels().select_at_most(row.values, row.align(bars.data(), worker.aligned),
                                                 row.size, f[i], selected, nullptr);
      for (int s = 0; s < count; ++s) offer(i, row.column(selected[s]), row.values[selected[s]]);
    });
  }

  const Ranks& ranks_;
  const Shares& rows_;
  const CostRows& own_;
  int threads_;
};

}  // namespace kantor::detail
