#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gibbs/operator.hpp"
#include "kantor/detail/gibbs/row.hpp"

namespace kantor::detail {

/// The kernel K[i, j] = exp((alpha[i] - C[i, j] + beta[j]) / epsilon), with negligible entries
/// flushed to zero.
///
/// Each tile of rows is kept in the form that is quickest to sweep and fits the memory at hand:
/// as a list of its entries, as a dense block, or not at all, to be computed from the cost again.
class GibbsKernel {
 public:
  using Settings = GibbsOperator::Settings;
  using RowScaling = GibbsOperator::RowScaling;

  /// Below this many bytes the plan's memory is not worth borrowing.
  static constexpr Threshold<std::size_t> small_memory{1U << 20U};
  /// The kernel may always take this many doubles, and this many for each point.
  static constexpr Threshold<std::int64_t> small_words{1 << 22};
  static constexpr Threshold<std::int64_t> words_per_point{128};

  struct Memory;

  /// The doubles that hold all the tiles of a cost with full rows, in either precision.
  static std::int64_t words_for(const CostRows& cost, int blocks) {
    return cost.entries() + (std::int64_t{tile_rows} * cost.cols() + line) * blocks;
  }

  /// `room` is where the kernel may live. When it is small the kernel has its own, as it has for a
  /// sparse cost, whose tiles can only be lists and must all fit.
  GibbsKernel(RowPasses& passes, std::span<std::byte> room, Memory& memory)
      : passes_(passes), room_(room), memory_(memory) {
    const CostRows& cost = passes.cost();
    if (room.size() < small_memory() || !full_rows(cost)) {
      std::int64_t words = words_for(cost, passes.blocks());
      const std::int64_t padding = words - cost.entries();
      const std::int64_t points = std::int64_t{cost.rows()} + cost.cols();
      if (cost.resident() && full_rows(cost) && words > small_words())
        words = std::max(words / 2 + padding, small_words());
      if (!cost.resident())
        words = std::min(words, std::max(small_words(), words_per_point() * points));
      if (!full_rows(cost)) words = 2 * (cost.entries() + cost.rows()) + 16 * passes.blocks();
      room_ = std::as_writable_bytes(
          std::span(memory_.own_room.reserve(words), static_cast<std::size_t>(words)));
    }
    memory_.tiles.resize((cost.rows() + tile_rows - 1) / tile_rows);
    memory_.listed.resize(cost.rows());
    memory_.block_work.resize(passes.blocks());
  }

  /// As `GibbsOperator::build`. Dense tiles hold floats, which take half the time to sweep, unless
  /// the settings ask for precision.
  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) {
    memory_.beta = beta;
    settings_ = settings;
    memory_.alpha = alpha;
    passes_.each_block(cost().entries(),
                       [&](int block, Worker& worker) { build_block(block, worker); });
    work_ = 0;
    for (const std::int64_t work : memory_.block_work) work_ += work;
    alpha = memory_.alpha;
  }

  /// As `GibbsOperator::sweep`, in one read of the kernel: each row is used the second time while
  /// it is still in the cache.
  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) {
    passes_.open_columns(0);
    passes_.each_block(work_, [&](int block, Worker& worker) {
      double* const block_sums = passes_.columns(block);
      each_tile(block, [&](int first, int count, const Tile& tile) {
        if (tile.form == Form::listed) {
          for (int i = first; i < first + count; ++i) sweep_listed(i, v.data(), scale, block_sums);
        } else if (tile.form == Form::floats) {
          sweep_dense(scaling_kernels().fused_float, static_cast<const float*>(tile.data), first,
                      count, v.data(), scale, block_sums);
        } else {
          sweep_dense(scaling_kernels().fused_double, doubles(tile, first, count, worker), first,
                      count, v.data(), scale, block_sums);
        }
      });
    });
    passes_.sum_columns(sums);
  }

  /// Calls `visit(i, row, worker)` on each row of K, on several threads. `worker.aligned` is free.
  template <class Visit>
  void each_row(const Visit& visit) {
    const int m = cost().cols();
    passes_.each_block(4 * work_, [&](int block, Worker& worker) {
      each_tile(block, [&](int first, int count, const Tile& tile) {
        const double* dense =
            tile.form == Form::listed ? nullptr : doubles(tile, first, count, worker);
        for (int r = 0; r < count; ++r) {
          visit(first + r,
                dense != nullptr ? Row{dense + std::int64_t{r} * m, nullptr, m}
                                 : memory_.listed[first + r],
                worker);
        }
      });
    });
  }

 private:
  static constexpr int tile_rows = RowPasses::tile_rows;
  static constexpr int line = cache_line;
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

  [[nodiscard]] const CostRows& cost() const { return passes_.cost(); }
  static bool full_rows(const CostRows& cost) { return !cost.sparse(); }
  static int padded(int count) { return (count + fused_rows - 1) / fused_rows * fused_rows; }

  template <class Visit>
  void each_tile(int block, const Visit& visit) {
    const int end = passes_.first_row(block + 1);
    for (int first = passes_.first_row(block); first < end; first += tile_rows) {
      checkpoint();
      visit(first, std::min(tile_rows, end - first), memory_.tiles[first / tile_rows]);
    }
  }

  [[nodiscard]] Arena arena_of(int block) const {
    // Rows count as entries only where there are too few entries to cover their padding.
    const std::int64_t per_row = full_rows(cost()) ? 0 : 1;
    const auto offset = [&](int row) {
      const auto before = static_cast<double>(cost().entries_before(row) + per_row * row);
      const auto all = static_cast<double>(cost().entries() + per_row * cost().rows());
      return static_cast<std::size_t>(before * (static_cast<double>(room_.size()) / all));
    };
    const std::size_t begin = offset(passes_.first_row(block));
    return {room_.data() + begin, offset(passes_.first_row(block + 1)) - begin};
  }

  void build_block(int block, Worker& worker) {
    Arena arena = arena_of(block);
    const int m = cost().cols();
    const int end = passes_.first_row(block + 1);
    // Starting on a cache line pays, unless it leaves the last tile without room.
    const std::int64_t entries = std::int64_t{end - passes_.first_row(block)} * m;
    if (std::cmp_greater(arena.left, entries * std::int64_t{sizeof(float)} + line))
      arena.take<char>(0, line);
    std::int64_t work = 0;
    each_tile(block, [&](int first, int count, Tile& tile) {
      std::array<Row, tile_rows> rows{};
      cost().read(first, count, rows.data(), worker.tile);
      const std::int64_t listed = try_listing(first, count, rows.data(), arena, worker);
      if (listed >= 0) {
        tile = {Form::listed};
        work += listed * listed_work;
        return;
      }
      const std::int64_t size = std::int64_t{padded(count)} * m;
      tile = settings_.precise
                 ? store(Form::doubles, arena.take<double>(size), first, count, rows.data())
                 : store(Form::floats, arena.take<float>(size), first, count, rows.data());
      work += size * (tile.form == Form::computed ? computed_work : 1);
    });
    memory_.block_work[block] = work;
  }

  /// Stores the entries of a tile as lists and returns their number, or -1 as soon as they turn out
  /// to be too many.
  std::int64_t try_listing(int first, int count, const Row* rows, Arena& arena, Worker& worker) {
    const std::int64_t m = cost().cols();
    const bool could_be_dense = std::cmp_greater_equal(arena.left / sizeof(float), tile_rows * m);
    Arena trial = arena;
    std::int64_t total = 0;
    for (int r = 0; r < count; ++r) {
      const Row& row = rows[r];
      double& alpha = memory_.alpha[first + r];
      const double* beta = row.align(memory_.beta.data(), worker.aligned);
      if (alpha < infinity) alpha = kernels().least_difference(row.values, beta, row.size);
      worker.make_room(2 * std::int64_t{row.size});
      int* const selected = worker.indices.data();
      const double bound = alpha - settings_.floor * settings_.epsilon;
      const int size = alpha < infinity ? kernels().select_at_most(row.values, beta, row.size,
                                                                   bound, selected, nullptr)
                                        : 0;
      total += size;
      if (full_rows(cost()) &&
          total * (could_be_dense ? listed_work : 2) > std::min(r + 2, count) * m)
        return -1;
      auto* const values = trial.take<double>(size);
      int* const columns = trial.take<int>(size);
      if (values == nullptr || columns == nullptr) return -1;
      for (int k = 0; k < size; ++k) {
        worker.values[k] = row.values[selected[k]];
        worker.values[size + k] = beta[selected[k]];
        columns[k] = row.column(selected[k]);
      }
      const Row kept{worker.values.data(), columns, size};
      gibbs_entries(kept, alpha, kept.values + size, settings_.epsilon, settings_.floor, values);
      memory_.listed[first + r] = {values, columns, size};
    }
    arena = trial;
    return total;
  }

  /// Fills `out`, if there is room for it, with the rows of a tile and then rows of zeros.
  template <class T>
  Tile store(Form form, T* out, int first, int count, const Row* rows) {
    const std::int64_t m = cost().cols();
    for (int r = 0; r < count; ++r) {
      double& alpha = memory_.alpha[first + r];
      if (alpha < infinity)
        alpha = kernels().least_difference(rows[r].values, memory_.beta.data(), rows[r].size);
      if (out != nullptr) exponentiate(rows[r], alpha, out + r * m);
    }
    if (out == nullptr) return {};
    std::fill(out + count * m, out + padded(count) * m, T{0});
    return {form, out};
  }

  template <class T>
  void exponentiate(const Row& row, double alpha, T* out) const {
    gibbs_entries(row, alpha, memory_.beta.data(), settings_.epsilon, settings_.floor, out);
  }

  /// A tile that is not listed, as rows of doubles.
  const double* doubles(const Tile& tile, int first, int count, Worker& worker) {
    if (tile.form == Form::doubles) return static_cast<const double*>(tile.data);
    const std::int64_t m = cost().cols();
    worker.make_room(padded(count) * m);
    double* const out = worker.values.data();
    if (tile.form == Form::floats) {
      for (std::int64_t r = 0; r < count; ++r) {
        kernels().widen(static_cast<const float*>(tile.data) + r * m, cost().cols(), out + r * m);
      }
    } else {
      std::array<Row, tile_rows> rows{};
      cost().read(first, count, rows.data(), worker.tile);
      for (std::int64_t r = 0; r < count; ++r) {
        exponentiate(rows.data()[r], memory_.alpha[first + r], out + r * m);
      }
      std::fill(out + count * m, out + padded(count) * m, 0.0);
    }
    return out;
  }

  void sweep_listed(int i, const double* v, RowScaling scale, double* sums) const {
    const auto [values, columns, size] = memory_.listed[i];
    double factor = scaling_kernels().listed_dot(values, columns, size, v);
    scale(i, 1, &factor);
    scaling_kernels().listed_add(values, columns, size, factor, sums);
  }

  template <class T>
  void sweep_dense(const FusedKernels<T>& fused, const T* rows, int first, int count,
                   const double* v, RowScaling scale, double* sums) const {
    const int m = cost().cols();
    for (int done = 0; done < count; done += fused_rows, rows += std::int64_t{fused_rows} * m) {
      std::array<double, fused_rows> factors{};
      double* const u = factors.data();
      fused.multiply(rows, m, v, u);
      // The rows that pad the last group are zeros, and so are their factors.
      scale(first + done, std::min(fused_rows, count - done), u);
      fused.accumulate(rows, m, u, sums);
    }
  }

  RowPasses& passes_;
  std::span<std::byte> room_;
  Settings settings_;

 public:
  struct Memory {
    Buffer own_room;
    Array<Tile> tiles;
    Array<Row> listed;
    Array<double> alpha, beta;
    Array<std::int64_t> block_work;
  };

 private:
  Memory& memory_;
  std::int64_t work_ = 0;
};

}  // namespace kantor::detail
