#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kantor/core/memory.hpp"
#include "kantor/cost/rows.hpp"
#include "kantor/sinkhorn/operator.hpp"

namespace kantor::detail {

/// Fills `out` with exp((alpha - C[j] + beta[j]) / epsilon) for one row, where alpha makes the
/// largest entry 1. A row with no allowed pair is all zeros, and its alpha is infinite.
inline GibbsRow gibbs_row(const Row& row, const double* beta, double epsilon, double floor,
                          double* out) {
  const double alpha = kernels().least_difference(row.values, beta, row.size);
  if (alpha < infinity) {
    const double sum =
        kernels().exponentiate(row.values, alpha, beta, 1 / epsilon, floor, row.size, out);
    if (sum >= 0.5 && sum <= 2.0 * row.size) return {alpha, sum};
  }
  // If epsilon is below the rounding error of the costs, the least of them take everything.
  double sum = 0;
  for (int k = 0; k < row.size; ++k)
    sum += out[k] = alpha < infinity && row.values[k] - beta[k] <= alpha ? 1 : 0;
  return {alpha, sum};
}

/// The kernel K[i, j] = exp((alpha[i] - C[i, j] + beta[j]) / epsilon), with negligible entries
/// flushed to zero.
///
/// Each tile of rows is kept in the form that is quickest to sweep and fits the memory at hand:
/// as a list of its entries, as a dense block, or not at all, to be computed from the cost again.
class GibbsKernel {
 public:
  using Settings = GibbsOperator::Settings;
  using RowScaling = GibbsOperator::RowScaling;

  /// `memory` is where the kernel may live. When it is small the kernel has its own, as it has for
  /// a sparse cost, whose tiles can only be lists and must all fit.
  void bind(RowPasses& passes, std::span<std::byte> memory) {
    passes_ = &passes;
    const CostRows& cost = passes.cost();
    memory_ = memory;
    if (memory.size() < small_memory || !full_rows(cost)) {
      const std::int64_t padding = (std::int64_t{tile_rows} * cost.cols() + 64) * passes.blocks();
      const std::int64_t points = std::int64_t{cost.rows()} + cost.cols();
      std::int64_t words = cost.entries() + padding;
      if (cost.resident() && full_rows(cost) && words > small_words)
        words = std::max(words / 2 + padding, small_words);
      if (!cost.resident()) words = std::min(words, std::max(small_words, 128 * points));
      if (!full_rows(cost)) words = 2 * (cost.entries() + cost.rows()) + 16 * passes.blocks();
      memory_ = std::as_writable_bytes(
          std::span(own_memory_.reserve(words), static_cast<std::size_t>(words)));
    }
    tiles_.resize((cost.rows() + tile_rows - 1) / tile_rows);
    listed_.resize(cost.rows());
    block_work_.resize(passes.blocks());
  }

  /// As `GibbsOperator::build`. Dense tiles hold floats, which take half the time to sweep, unless
  /// the settings ask for precision.
  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) {
    beta_ = beta;
    settings_ = settings;
    alpha_ = alpha;
    passes_->each_block(cost().entries(),
                        [&](int block, Worker& worker) { build_block(block, worker); });
    work_ = 0;
    for (const std::int64_t work : block_work_) work_ += work;
    alpha = alpha_;
  }

  /// Roughly what a sweep costs, in multiplications.
  [[nodiscard]] std::int64_t work() const { return work_; }

  /// As `GibbsOperator::sweep`, in one read of the kernel: each row is used the second time while
  /// it is still in the cache.
  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) {
    passes_->open_columns(0);
    passes_->each_block(work_, [&](int block, Worker& worker) {
      double* const block_sums = passes_->columns(block);
      each_tile(block, [&](int first, int count, const Tile& tile) {
        if (tile.form == Form::listed) {
          for (int i = first; i < first + count; ++i) sweep_listed(i, v.data(), scale, block_sums);
        } else if (tile.form == Form::floats) {
          sweep_dense(kernels().fused_float, static_cast<const float*>(tile.data), first, count,
                      v.data(), scale, block_sums);
        } else {
          sweep_dense(kernels().fused_double, doubles(tile, first, count, worker), first, count,
                      v.data(), scale, block_sums);
        }
      });
    });
    passes_->sum_columns(sums);
  }

  /// Calls `visit(i, row, worker)` on each row of K, on several threads. `worker.aligned` is free.
  template <class Visit>
  void each_row(const Visit& visit) {
    const int m = cost().cols();
    passes_->each_block(4 * work_, [&](int block, Worker& worker) {
      each_tile(block, [&](int first, int count, const Tile& tile) {
        const double* dense =
            tile.form == Form::listed ? nullptr : doubles(tile, first, count, worker);
        for (int r = 0; r < count; ++r) {
          visit(
              first + r,
              dense != nullptr ? Row{dense + std::int64_t{r} * m, nullptr, m} : listed_[first + r],
              worker);
        }
      });
    });
  }

 private:
  static constexpr int tile_rows = RowPasses::tile_rows;
  static constexpr std::size_t small_memory = 1U << 20U;
  static constexpr std::int64_t small_words = 1 << 22;
  /// What an entry costs to sweep in a list, and to compute again, against one in a dense tile.
  static constexpr int listed_work = 8;
  static constexpr int computed_work = 8;

  enum class Form { listed, floats, doubles, computed };
  struct Tile {
    Form form = Form::computed;
    const void* data = nullptr;
  };

  /// Hands out one block's share of the memory from front to back.
  struct Arena {
    void* next;
    std::size_t left;

    template <class T>
    T* take(std::int64_t count, std::size_t alignment = alignof(T)) {
      const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
      if (std::align(alignment, bytes, next, left) == nullptr) return nullptr;
      T* const taken = static_cast<T*>(next);
      next = taken + count;
      left -= bytes;
      return taken;
    }
  };

  [[nodiscard]] const CostRows& cost() const { return passes_->cost(); }
  static bool full_rows(const CostRows& cost) { return !cost.sparse(); }
  static int padded(int count) { return (count + fused_rows - 1) / fused_rows * fused_rows; }

  template <class Visit>
  void each_tile(int block, const Visit& visit) {
    const int end = passes_->first_row(block + 1);
    for (int first = passes_->first_row(block); first < end; first += tile_rows) {
      visit(first, std::min(tile_rows, end - first), tiles_[first / tile_rows]);
    }
  }

  [[nodiscard]] Arena arena_of(int block) const {
    const auto offset = [&](int row) {
      const auto before = static_cast<double>(cost().entries_before(row) + row);
      const double share = before / static_cast<double>(cost().entries() + cost().rows());
      return static_cast<std::size_t>(share * static_cast<double>(memory_.size()));
    };
    const std::size_t begin = offset(passes_->first_row(block));
    return {memory_.data() + begin, offset(passes_->first_row(block + 1)) - begin};
  }

  void build_block(int block, Worker& worker) {
    Arena arena = arena_of(block);
    std::int64_t work = 0;
    each_tile(block, [&](int first, int count, Tile& tile) {
      std::array<Row, tile_rows> rows{};
      compute(first, count, rows.data(), worker);
      const std::int64_t dense_size = std::int64_t{padded(count)} * cost().cols();
      const std::int64_t listed = try_listing(first, count, rows.data(), arena, worker);
      tile = listed >= 0 ? Tile{Form::listed}
                         : try_storing(worker.values.data(), padded(count), arena);
      work += listed >= 0 ? listed * listed_work
                          : dense_size * (tile.form == Form::computed ? computed_work : 1);
    });
    block_work_[block] = work;
  }

  /// Computes a tile into `worker.values`, row after row, with full rows padded by rows of zeros.
  void compute(int first, int count, Row* rows, Worker& worker) {
    cost().read(first, count, rows, worker.tile);
    const std::int64_t size =
        full_rows(cost()) ? std::int64_t{padded(count)} * cost().cols()
                          : cost().entries_before(first + count) - cost().entries_before(first);
    worker.make_room(size);
    double* out = worker.values.data();
    for (int r = 0; r < count; ++r) {
      Row& row = rows[r];
      if (alpha_[first + r] < infinity) {
        const double* beta = row.align(beta_.data(), worker.aligned);
        alpha_[first + r] = gibbs_row(row, beta, settings_.epsilon, settings_.floor, out).alpha;
      } else {
        std::fill_n(out, row.size, 0.0);
      }
      row.values = out;
      out += row.size;
    }
    std::fill(out, worker.values.data() + size, 0.0);
  }

  /// Stores the entries of a tile as lists and returns their number, or -1 if they are too many.
  std::int64_t try_listing(int first, int count, const Row* rows, Arena& arena, Worker& worker) {
    if (full_rows(cost())) {
      // Probing is much quicker than listing a tile only to find it dense.
      constexpr int probes = 128;
      Random random(static_cast<std::uint64_t>(first));
      int hits = 0;
      for (int probe = 0; probe < probes; ++probe)
        hits += rows[probe % count].values[random.below(cost().cols())] > 0 ? 1 : 0;
      const bool could_be_dense =
          arena.left >= sizeof(float) * tile_rows * static_cast<std::size_t>(cost().cols());
      if (hits * (could_be_dense ? listed_work : 2) > probes) return -1;
    }
    Arena trial = arena;
    std::int64_t total = 0;
    for (int r = 0; r < count; ++r) {
      const Row& row = rows[r];
      const int size = kernels().select_above(row.values, row.size, 0, worker.indices.data());
      auto* const values = trial.take<double>(size);
      int* const columns = trial.take<int>(size);
      if (values == nullptr || columns == nullptr) return -1;
      for (int k = 0; k < size; ++k) {
        values[k] = row.values[worker.indices[k]];
        columns[k] = row.column(worker.indices[k]);
      }
      listed_[first + r] = {values, columns, size};
      total += size;
    }
    arena = trial;
    return total;
  }

  Tile try_storing(const double* values, int rows, Arena& arena) const {
    const int m = cost().cols();
    const std::size_t alignment = m % 16 == 0 ? 64 : 8;
    if (settings_.precise) {
      auto* const stored = arena.take<double>(std::int64_t{rows} * m, alignment);
      if (stored == nullptr) return {};
      std::copy_n(values, std::int64_t{rows} * m, stored);
      return {Form::doubles, stored};
    }
    auto* const stored = arena.take<float>(std::int64_t{rows} * m, alignment);
    if (stored == nullptr) return {};
    for (std::int64_t r = 0; r < rows; ++r) kernels().narrow(values + r * m, m, stored + r * m);
    return {Form::floats, stored};
  }

  /// A tile that is not listed, as rows of doubles.
  const double* doubles(const Tile& tile, int first, int count, Worker& worker) {
    if (tile.form == Form::doubles) return static_cast<const double*>(tile.data);
    if (tile.form == Form::floats) {
      const int m = cost().cols();
      worker.make_room(std::int64_t{count} * m);
      for (std::int64_t r = 0; r < count; ++r) {
        kernels().widen(static_cast<const float*>(tile.data) + r * m, m,
                        worker.values.data() + r * m);
      }
    } else {
      std::array<Row, tile_rows> rows{};
      compute(first, count, rows.data(), worker);
    }
    return worker.values.data();
  }

  void sweep_listed(int i, const double* v, RowScaling scale, double* sums) const {
    const auto [values, columns, size] = listed_[i];
    std::array<double, 2> dots{};
    int k = 0;
    for (; k + 2 <= size; k += 2) {
      dots[0] += values[k] * v[columns[k]];
      dots[1] += values[k + 1] * v[columns[k + 1]];
    }
    if (k < size) dots[0] += values[k] * v[columns[k]];
    double dot = dots[0] + dots[1];
    scale(i, 1, &dot);
    const double u = dot;
    for (k = 0; k < size; ++k) sums[columns[k]] += values[k] * u;
  }

  template <class T>
  void sweep_dense(const FusedKernels<T>& fused, const T* rows, int first, int count,
                   const double* v, RowScaling scale, double* sums) const {
    const int m = cost().cols();
    const std::int64_t group_size = std::int64_t{fused_rows} * m;
    const auto* const memory_end = static_cast<const void*>(memory_.data() + memory_.size());
    for (int done = 0; done < count; done += fused_rows, rows += group_size) {
      std::array<double, fused_rows> factors{};
      double* const u = factors.data();
      fused.multiply(rows, m, v, u);
      // The rows that pad the last group are zeros, and so are their factors.
      scale(first + done, std::min(fused_rows, count - done), u);
      const bool more =
          within_memory(rows) && static_cast<const T*>(memory_end) - rows >= 2 * group_size;
      fused.accumulate(rows, m, u, sums, more ? rows + group_size : rows);
    }
  }

  [[nodiscard]] bool within_memory(const void* address) const {
    const std::less<const void*> before;
    return !before(address, memory_.data()) && before(address, memory_.data() + memory_.size());
  }

  RowPasses* passes_ = nullptr;
  Settings settings_;
  std::span<std::byte> memory_;
  Buffer own_memory_;
  Array<Tile> tiles_;
  Array<Row> listed_;
  Array<double> alpha_, beta_;
  Array<std::int64_t> block_work_;
  std::int64_t work_ = 0;
};

}  // namespace kantor::detail
