#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/gibbs/midpoint/support.hpp"

namespace kantor::detail::midpoint {

/// The matrix exp(p - rate |z - x|^2 + h(z)) between one cloud's points and the nodes.
///
/// A *patch* is a cell with some nodes near one another. With z = z0 + k for a node z0 amid them,
/// an entry is a *scale* of the point, times a *coefficient* of the node, times the powers
/// exp(slope)^k. So a product evaluates a polynomial, and computes no exponential.
class Factor {
 public:
  /// h(z) is `sign` times the support's height, plus `shift`.
  struct Heights {
    double sign = 1;
    double shift = 0;
  };

  /// `cells` must outlive the products.
  void build(const Cells& cells, const Support& support, const Array<Contact>& contacts,
             const Resolution& resolution, Heights heights, int threads) {
    cells_ = &cells;
    threads_ = threads;
    shape_ = BrickShape::of(resolution.dimension);
    scratch_.resize(threads);
    Buckets<Contact> by_cell;
    by_cell.fill(cells.count(), [&](const auto& put) {
      for (const Contact& contact : contacts) put(contact.cell, contact);
    });
    divide(by_cell);
    parallel_for(static_cast<int>(blocks_.size()), threads, [&](int b, int /*worker*/) {
      Builder(cells, support, resolution, heights, blocks_[b]).build(by_cell);
    });
  }

  /// values = `unit` times this matrix times `field`. They are by the caller's index.
  void gather(const Array<double>& field, double unit, double* values) {
    each_block([&](const Block& block, Scratch& scratch) {
      const int first = block.first_place;
      scratch.by_place.assign(block.end_place - first, 0);
      each_patch(block, scratch, [&](const Patch& patch, double* terms) {
        each_strip(block, patch,
                   [&](std::int64_t k, const double* coefficients, const Segment& segment,
                       std::int64_t along) {
                     const double* const nodes = field.data() + segment.node + along;
                     for (int e = 0; e < strip_width; ++e)
                       terms[k + e] = coefficients[e] * nodes[e];
                   });
        each_batch(block, patch, [&](const PowerPatch& batch, int place, const double* scales) {
          std::array<double, power_batch> sums;  // NOLINT(*-member-init)
          power_kernels().evaluate_powers(batch, terms, sums.data());
          for (int i = 0; i < batch.points; ++i)
            scratch.by_place[place - first + i] += scales[i] * sums.data()[i];
        });
      });
      for (int place = first; place < block.end_place; ++place)
        values[cells_->index(place)] = unit * scratch.by_place[place - first];
    });
  }

  /// field += the transpose times `values`, over `unit`.
  void spread(const double* values, double unit, Array<double>& field) {
    each_block([&](Block& block, Scratch& scratch) {
      const int first = block.first_place;
      scratch.by_place.resize(block.end_place - first);
      for (int place = first; place < block.end_place; ++place)
        scratch.by_place[place - first] = values[cells_->index(place)] * (1 / unit);
      block.field.assign(block.bricks.size() * shape_.nodes(), 0);
      each_patch(block, scratch, [&](const Patch& patch, double* moments) {
        std::fill_n(moments, patch.nodes, 0.0);
        each_batch(block, patch, [&](const PowerPatch& batch, int place, const double* scales) {
          std::array<double, power_batch> weights{};
          for (int i = 0; i < batch.points; ++i)
            weights.data()[i] = scales[i] > 0 ? scales[i] * scratch.by_place[place - first + i] : 0;
          power_kernels().accumulate_powers(batch, weights.data(), moments);
        });
        each_strip(block, patch,
                   [&](std::int64_t k, const double* coefficients, const Segment& segment,
                       std::int64_t along) {
                     double* const nodes = block.field.data() + segment.own_node + along;
                     for (int e = 0; e < strip_width; ++e)
                       nodes[e] += coefficients[e] * moments[k + e];
                   });
      });
    });
    const std::int64_t nodes = shape_.nodes();
    for (const Block& block : blocks_) {
      checkpoint();
      for (int k = 0; k < block.bricks.size(); ++k) {
        kernels().add_scaled(block.field.data() + k * nodes, 1, shape_.nodes(),
                             field.data() + block.bricks[k] * nodes);
      }
    }
  }

  /// The multiplications of a product, and what else it does in the time of those.
  static double work_of(double nodes, double points) {
    constexpr double work_per_node = 24;
    return nodes * (points + work_per_node);
  }

 private:
  /// Consecutive nodes of a brick, in the whole field and in a block's own.
  struct Segment {
    int node = 0;
    int own_node = 0;
    int nodes = 0;
  };
  /// Its runs, segments and numbers are those of its block, from these places on.
  struct Patch {
    int cell = 0;
    std::array<int, most_dimensions> extents{};
    int nodes = 0;
    std::ptrdiff_t first_run = 0, runs = 0, first_segment = 0, first_coefficient = 0,
                   first_scale = 0;
  };
  /// Consecutive cells. Each block spreads on a field of its own, so that the sum does not depend
  /// on the number of threads.
  struct Block {
    int first_cell = 0, end_cell = 0, first_place = 0, end_place = 0;
    Array<Patch> patches;
    Array<StripRun> runs;
    Array<Segment> segments;
    Array<double> coefficients, scales;
    Array<int> bricks;
    Array<double> field;
  };
  struct Scratch {
    Array<double> terms, by_place;
  };

  /// Fills in one block.
  class Builder {
   public:
    Builder(const Cells& cells, const Support& support, const Resolution& resolution,
            Heights heights, Block& block)
        : cells_(cells),
          support_(support),
          resolution_(resolution),
          heights_(heights),
          block_(block) {
      own_bricks_.assign(support.bricks.size(), -1);
    }

    void build(const Buckets<Contact>& by_cell) {
      std::int64_t strips = 0;
      for (int c = block_.first_cell; c < block_.end_cell; ++c) {
        for (const Contact& contact : by_cell[c]) strips += contact.strips();
      }
      block_.coefficients.reserve(strips * strip_width);
      for (int c = block_.first_cell; c < block_.end_cell; ++c) {
        left_.clear();
        for (const Contact& contact : by_cell[c]) left_.push_back(contact);
        while (!left_.empty()) {
          checkpoint();
          take_pieces();
          add_patch(c);
        }
      }
    }

   private:
    /// The strips of a contact in one slab, and the lowest node of them.
    struct Piece {
      Node start{};
      int lines = 0;
      int brick = 0;
      int within = 0;
    };

    /// Below these logs, a scale or a coefficient is part of no term that matters.
    [[nodiscard]] double floor(int tilts) const {
      return -resolution_.depth - tilts * Cells::most_tilt;
    }

    /// Takes contacts that fit in one patch out of those that are left.
    void take_pieces() {
      const BrickShape shape = BrickShape::of(resolution_.dimension);
      pieces_.clear();
      Node low = support_.bricks[left_[0].brick];
      Node high = low;
      const auto is_taken = [&](const Contact& contact) {
        const Node& origin = support_.bricks[contact.brick];
        for (std::size_t d = 0; d < most_dimensions; ++d) {
          if (std::max(high[d] - origin[d], origin[d] - low[d]) >= widest_patch) return false;
        }
        for (std::size_t d = 0; d < most_dimensions; ++d) {
          low[d] = std::min(low[d], origin[d]);
          high[d] = std::max(high[d], origin[d]);
        }
        for (int slab = 0; slab < shape.slabs; ++slab) {
          const int line = contact.begin.data()[slab];
          if (const int lines = contact.end.data()[slab] - line; lines > 0) {
            pieces_.push_back({{origin[0], origin[1] + line, origin[2] + slab},
                               lines,
                               contact.brick,
                               shape.start(slab, line)});
          }
        }
        return true;
      };
      std::ptrdiff_t kept = 0;
      for (const Contact& contact : left_) {
        if (!is_taken(contact)) left_[kept++] = contact;
      }
      left_.resize(kept);
      std::sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
        return std::tie(a.start[2], a.start[0], a.start[1]) <
               std::tie(b.start[2], b.start[0], b.start[1]);
      });
    }

    void add_patch(int c) {
      Node low = pieces_[0].start;
      Node high = low;
      for (const Piece& piece : pieces_) {
        for (std::size_t d = 0; d < most_dimensions; ++d) {
          low[d] = std::min(low[d], piece.start[d]);
          high[d] = std::max(high[d], piece.start[d] + (d == 1 ? piece.lines - 1 : 0));
        }
      }
      Patch patch{.cell = c,
                  .extents = {(high[0] - low[0]) / strip_width + 1, high[1] - low[1] + 1,
                              high[2] - low[2] + 1},
                  .first_run = block_.runs.size(),
                  .first_segment = block_.segments.size(),
                  .first_coefficient = block_.coefficients.size(),
                  .first_scale = block_.scales.size()};
      const Node middle{low[0] + patch.extents[0] / 2 * strip_width, low[1] + patch.extents[1] / 2,
                        low[2] + patch.extents[2] / 2};
      const double peak = add_scales(cells_[c], middle);
      for (const Piece& piece : pieces_) {
        const StripRun run{(piece.start[0] - low[0]) / strip_width, piece.start[2] - low[2],
                           piece.start[1] - low[1], piece.lines};
        StripRun* const last = patch.runs > 0 ? block_.runs.end() - 1 : nullptr;
        if (last != nullptr && last->strip == run.strip && last->slab == run.slab &&
            last->line + last->lines == run.line) {
          last->lines += run.lines;
        } else {
          block_.runs.push_back(run);
          ++patch.runs;
        }
        add_segment(piece, cells_[c], peak);
        patch.nodes += piece.lines * strip_width;
      }
      exponentiate(block_.coefficients.data() + patch.first_coefficient, patch.nodes, 0, floor(1));
      block_.patches.push_back(patch);
    }

    /// The scales are at most 1. Returns the log of what they were divided by.
    double add_scales(const Cells::Cell& cell, const Node& middle) {
      const Planes planes = cells_.planes(cell);
      block_.scales.resize(block_.scales.size() + cell.count);
      double* const scales = block_.scales.end() - cell.count;
      std::copy_n(planes.levels, cell.count, scales);
      for (std::size_t d = 0; d < most_dimensions; ++d)
        kernels().add_scaled(planes.slopes[d], middle[d] - cell.centre[d], cell.count, scales);
      const double peak = *std::max_element(scales, scales + cell.count);
      exponentiate(scales, cell.count, -peak, floor(2));
      return peak;
    }

    /// Appends the logs of the coefficients.
    void add_segment(const Piece& piece, const Cells::Cell& cell, double peak) {
      const int brick_nodes = BrickShape::of(resolution_.dimension).nodes();
      if (own_bricks_[piece.brick] < 0) {
        own_bricks_[piece.brick] = static_cast<int>(block_.bricks.size());
        block_.bricks.push_back(piece.brick);
      }
      const Segment segment{piece.brick * brick_nodes + piece.within,
                            own_bricks_[piece.brick] * brick_nodes + piece.within,
                            piece.lines * strip_width};
      block_.segments.push_back(segment);
      const auto falls = [&](std::size_t d, int k) {
        const double away = piece.start[d] + k - cell.centre[d];
        return resolution_.rate * away * away;
      };
      std::array<double, strip_width> across{};
      for (int e = 0; e < strip_width; ++e)
        across.data()[e] = peak + heights_.shift - falls(0, e) - falls(2, 0);
      block_.coefficients.resize(block_.coefficients.size() + segment.nodes);
      double* logs = block_.coefficients.end() - segment.nodes;
      const double* heights = support_.heights.data() + segment.node;
      for (int line = 0; line < piece.lines; ++line, logs += strip_width, heights += strip_width) {
        auto strip = across;
        for (int e = 0; e < strip_width; ++e)
          strip.data()[e] += heights_.sign * heights[e] - falls(1, line);
        std::copy(strip.begin(), strip.end(), logs);
      }
    }

    void exponentiate(double* values, int count, double shift, double least) {
      if (zeros_.size() < count) zeros_.resize(count);
      kernels().exponentiate(zeros_.data(), shift, values, 1, least, count, values);
    }

    const Cells& cells_;
    const Support& support_;
    Resolution resolution_;
    Heights heights_;
    Block& block_;
    Array<int> own_bricks_;
    Array<Contact> left_;
    Array<Piece> pieces_;
    Array<double> zeros_;
  };

  static constexpr int most_blocks = 32;

  /// Into empty blocks of about equal work.
  void divide(const Buckets<Contact>& by_cell) {
    const Cells& cells = *cells_;
    const auto work = [&](int c) {
      return work_of(static_cast<double>(by_cell[c].size()), cells[c].count);
    };
    double total = 0;
    for (int c = 0; c < cells.count(); ++c) total += work(c);
    blocks_.clear();
    double done = 0;
    for (int c = 0; c < cells.count(); done += work(c++)) {
      if (done * most_blocks >= total * static_cast<double>(blocks_.size())) {
        blocks_.resize(blocks_.size() + 1);
        blocks_.end()[-1].first_cell = c;
        blocks_.end()[-1].first_place = cells[c].first;
      }
      blocks_.end()[-1].end_cell = c + 1;
      blocks_.end()[-1].end_place = cells[c].first + cells[c].count;
    }
  }

  template <class Body>
  void each_block(const Body& body) {
    parallel_for(static_cast<int>(blocks_.size()), threads_,
                 [&](int b, int worker) { body(blocks_[b], scratch_[worker]); });
  }

  /// Calls `body(patch, terms)` with room for a number for each of the patch's nodes.
  template <class Body>
  static void each_patch(const Block& block, Scratch& scratch, const Body& body) {
    for (const Patch& patch : block.patches) {
      if (scratch.terms.size() < patch.nodes) scratch.terms.resize(patch.nodes);
      body(patch, scratch.terms.data());
    }
  }

  template <class Body>
  static void each_strip(const Block& block, const Patch& patch, const Body& body) {
    const double* const coefficients = block.coefficients.data() + patch.first_coefficient;
    const Segment* segment = block.segments.data() + patch.first_segment;
    for (std::int64_t k = 0; k < patch.nodes; k += segment++->nodes) {
      for (std::int64_t along = 0; along < segment->nodes; along += strip_width)
        body(k + along, coefficients + k + along, *segment, along);
    }
  }

  /// Calls `body(batch, place, scales)` for a few of the patch's points at a time.
  template <class Body>
  void each_batch(const Block& block, const Patch& patch, const Body& body) const {
    const Cells::Cell& cell = (*cells_)[patch.cell];
    const std::span runs(block.runs.data() + patch.first_run, static_cast<std::size_t>(patch.runs));
    checkpoint();
    for (int done = 0; done < cell.count; done += power_batch) {
      body({patch.extents, runs, std::min(power_batch, cell.count - done),
            cells_->ratios(cell.first + done)},
           cell.first + done, block.scales.data() + patch.first_scale + done);
    }
  }

  const Cells* cells_ = nullptr;
  int threads_ = 1;
  BrickShape shape_;
  Array<Block> blocks_;
  Array<Scratch> scratch_;
};

}  // namespace kantor::detail::midpoint
