#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// Splits the rows of a cost into blocks and runs over them on threads. The blocks depend on the
/// cost alone, so sums that are taken block by block do not depend on the number of threads.
class RowPasses {
 public:
  /// Rows are read this many at a time.
  static constexpr int tile_rows = 2 * fused_rows;
  /// Receives i, the row, its block and the thread's scratch space.
  using RowVisit = FunctionView<void(int, const Row&, int, Worker&)>;
  using Gate = FunctionView<double(int)>;

  /// What a solver keeps from one solve to the next, so that its passes allocate nothing.
  struct Memory {
    Array<Worker> workers;
    Array<double> columns, gates;
  };

  /// Without `memory`, the passes have their own. The arguments must outlive them.
  [[gnu::noinline]] RowPasses(const CostRows& cost, int threads, Memory* memory = nullptr)
      : cost_(cost),
        threads_(threads_for(cost.entries(), threads)),
        memory_(memory != nullptr ? *memory : own_) {
    const std::int64_t least_entries =
        std::max(least_block_entries, entries_per_column * cost.cols());
    const int wanted =
        static_cast<int>(std::clamp<std::int64_t>(cost.entries() / least_entries, 1, most_blocks));
    const int tiles = (cost.rows() + tile_rows - 1) / tile_rows;
    block_rows_ = std::max((tiles + wanted - 1) / wanted, 1) * tile_rows;
    blocks_ = (cost.rows() + block_rows_ - 1) / block_rows_;
    if (memory_.workers.size() < threads_) memory_.workers.resize(threads_);
  }
  [[gnu::noinline]] ~RowPasses() = default;
  RowPasses(const RowPasses&) = delete;
  RowPasses& operator=(const RowPasses&) = delete;

  [[nodiscard]] const CostRows& cost() const { return cost_; }
  [[nodiscard]] int blocks() const { return blocks_; }
  [[nodiscard]] int first_row(int block) const {
    return std::min(block * block_rows_, cost_.rows());
  }

  /// Calls `body(block, worker)`; `work` estimates the multiplications of the whole pass.
  void each_block(std::int64_t work, FunctionView<void(int, Worker&)> body) {
    parallel_for(blocks_, threads_for(work, threads_),
                 [&](int block, int worker) { body(block, memory_.workers[worker]); });
  }

  /// Visits the rows, in order within each block.
  void each_row(RowVisit body) {
    each_row_if([](int /*i*/) { return true; }, body);
  }

  /// The same for the rows that `wanted(i)` picks; the others are not read.
  void each_row_if(FunctionView<bool(int)> wanted, RowVisit body) {
    each_block(cost_.entries(), [&](int block, Worker& worker) {
      std::array<Row, tile_rows> tile{};
      const int end = first_row(block + 1);
      for (int first = first_row(block); first < end;) {
        int count = 0;
        while (count < tile_rows && first + count < end && wanted(first + count)) ++count;
        if (count > 0) {
          checkpoint();
          cost_.read(first, count, tile.data(), worker.tile);
        }
        for (int r = 0; r < count; ++r) body(first + r, tile.data()[r], block, worker);
        first += std::max(count, 1);
      }
    });
  }

  /// Calls `body` as `each_row` does, on rows that have at least their `wanted` pairs of least C[i,
  /// j] - g[j]. A row with none below `gate(i)` may be passed over; one whose gate is -inf always
  /// is. With a finder, rows come in any order and `block` means nothing.
  void each_best_of_row(const double* g, int wanted, Gate gate, RowVisit body) {
    each_best_of_row({.prices = g, .wanted = wanted}, gate, body);
  }
  void each_best_of_row(const PairFinder::Query& query, Gate gate, RowVisit body) {
    if (cost_.finder() == nullptr)
      return each_row_if([&](int i) { return gate(i) > -infinity; }, body);
    find(query, gate, [&](int i, const Row& row, Worker& worker) { body(i, row, 0, worker); });
  }

  /// The same for columns, as `body(j, column, worker)`. The cost must have a finder.
  void each_best_of_column(const double* f, int wanted, Gate gate, PairFinder::Visit body,
                           double ties = 0) {
    find({.by_column = true, .prices = f, .wanted = wanted, .ties = ties}, gate, body);
  }

  /// Gives each block a vector over the columns, filled with `value`.
  void open_columns(double value) {
    memory_.columns.assign(std::int64_t{blocks_} * cost_.cols(), value);
  }
  double* columns(int block) { return memory_.columns.data() + std::int64_t{block} * cost_.cols(); }

  /// out[j] = the sum of the blocks' vectors, taken in order.
  void sum_columns(Array<double>& out) {
    out.assign(cost_.cols(), 0);
    for (int block = 0; block < blocks_; ++block) {
      const double* part = columns(block);
      for (int j = 0; j < cost_.cols(); ++j) out[j] += part[j];
    }
  }

  /// f[i] = min_j C[i, j] - g[j]. A column with g = -inf takes no part.
  void row_minima(const Array<double>& g, Array<double>& f) {
    f.assign(cost_.rows(), infinity);
    each_best_of_row(
        g.data(), 1, no_gate, [&](int i, const Row& row, int /*block*/, Worker& worker) {
          f[i] =
              kernels().least_difference(row.values, row.align(g.data(), worker.aligned), row.size);
        });
  }

  /// g[j] = min_i C[i, j] - f[i]. A row with f = -inf takes no part.
  void column_minima(const Array<double>& f, Array<double>& g) {
    g.assign(cost_.cols(), infinity);
    if (cost_.finder() != nullptr) {
      return each_best_of_column(f.data(), 1, no_gate,
                                 [&](int j, const Row& column, Worker& /*worker*/) {
                                   g[j] = column.range(f.data()).least;
                                 });
    }
    open_columns(infinity);
    const auto takes_part = [&](int i) { return f[i] > -infinity; };
    each_row_if(takes_part, [&](int i, const Row& row, int block, Worker& /*worker*/) {
      double* least = columns(block);
      if (row.columns == nullptr) return kernels().lower_to(row.values, f[i], row.size, least);
      for (int k = 0; k < row.size; ++k) {
        least[row.columns[k]] = std::min(least[row.columns[k]], row.values[k] - f[i]);
      }
    });
    for (int block = 0; block < blocks_; ++block) {
      kernels().lower_to(columns(block), 0, cost_.cols(), g.data());
    }
  }

 private:
  static constexpr int most_blocks = 32;
  /// A smaller block would not pay for its thread.
  static constexpr std::int64_t least_block_entries = 1 << 17;
  /// A block may own a vector of all the columns, which must be small beside its entries.
  static constexpr std::int64_t entries_per_column = 16;
  static constexpr auto no_gate = [](int /*point*/) { return infinity; };

  void find(PairFinder::Query query, Gate gate, PairFinder::Visit visit) {
    memory_.gates.resize(query.by_column ? cost_.cols() : cost_.rows());
    for (int k = 0; k < memory_.gates.size(); ++k) memory_.gates[k] = gate(k);
    query.gates = memory_.gates.data();

    cost_.finder()->find(query, memory_.workers, threads_, visit);
  }

  const CostRows& cost_;
  int threads_;
  int blocks_ = 0;

  int block_rows_ = tile_rows;
  Memory own_;
  Memory& memory_;
};

}  // namespace kantor::detail
