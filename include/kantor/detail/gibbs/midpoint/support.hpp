#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "kantor/detail/gibbs/midpoint/cells.hpp"

namespace kantor::detail::midpoint {

/// The nodes are kept in *bricks*: cubes as wide as a strip, stored by slab and then by line.
struct BrickShape {
  int lines = 1;
  int slabs = 1;

  static BrickShape of(int dimension) {
    return {dimension > 1 ? strip_width : 1, dimension > 2 ? strip_width : 1};
  }
  [[nodiscard]] int start(int slab, int line) const { return (slab * lines + line) * strip_width; }
  /// The k-th node, from the brick's lowest.
  static Node node(int k) {
    return {k % strip_width, k / strip_width % strip_width, k / strip_width / strip_width};
  }
  [[nodiscard]] int nodes() const { return start(slabs, 0); }
};

/// The strips of a brick that matter to a cell: in each slab, the lines from `begin` up to `end`.
struct Contact {
  int cell = 0;
  int brick = 0;
  std::array<std::uint8_t, strip_width> begin{}, end{};

  [[nodiscard]] int strips() const {
    int count = 0;
    for (std::size_t slab = 0; slab < strip_width; ++slab) count += end[slab] - begin[slab];
    return count;
  }
};

/// The nodes that lie between a row and a column that matter to each other. Whatever has two
/// entries has the rows' first.
struct Support {
  /// The lowest node of each brick.
  Array<Node> bricks;
  /// For each node, a close upper bound on the columns' greatest exponent there.
  Array<double> heights;
  std::array<Array<Contact>, 2> contacts;
};

/// Finds the `Support` by halving boxes of nodes, each with the cells that may matter in it.
///
/// A cell's *envelope* at z is the greatest of p - rate |z - x|^2 over its points. The cell matters
/// at z if its envelope plus the greatest on the other side is above -depth. An envelope plus
/// rate |z|^2 is convex, so within a box it is below the interpolation of its corners. That proof
/// assumes nothing of the potentials: a cell that feeds two far places gets nodes at both.
class SupportSearch {
 public:
  SupportSearch(const Cells& rows, const Cells& columns, const Resolution& resolution)
      : sides_{&rows, &columns},
        resolution_(resolution),
        axes_(static_cast<std::size_t>(resolution.dimension)),
        shape_(BrickShape::of(resolution.dimension)) {
    for (std::size_t d = 0; d < axes_; ++d) probes_ *= 3;
  }

  /// False as soon as it is plain that the bricks and patches would have more than `most_nodes`.
  bool find(double most_nodes, int threads, Support& support) {
    const double most_contacts = contacts_per_brick * most_nodes / shape_.nodes();
    scratch_.resize(threads);
    Array<Box> boxes;
    Array<Halves> halves;
    for (int size = open(boxes); size > strip_width; size /= 2) {
      halves.clear();
      halves.resize(boxes.size());
      std::atomic<std::int64_t> contacts = 0;
      const auto affordable = [&] { return static_cast<double>(contacts) <= most_contacts; };
      parallel_for(static_cast<int>(boxes.size()), threads, [&](int k, int worker) {
        if (affordable()) contacts += halve(boxes[k], size, scratch_[worker], halves[k]);
      });
      if (!affordable()) return false;
      boxes.clear();
      for (Halves& found : halves) {
        for (Box& box : found.boxes) boxes.push_back(std::move(box));
      }
    }
    support = {};
    for (const Halves& found : halves) append(found.support, support);
    return true;
  }

 private:
  /// The search holds a cell in several times as many bricks as its patch would fill.
  static constexpr int contacts_per_brick = 16;
  static constexpr std::size_t most_corners = 1U << unsigned{most_dimensions};
  static constexpr int most_probes = 2 * direction_batch;
  static constexpr std::size_t largest_brick = std::size_t{strip_width} * strip_width * strip_width;
  /// The corners of a box's halves are its *probes*, numbered in base 3.
  using Probes = std::array<double, most_probes>;
  using Corners = std::array<double, most_corners>;
  using Field = std::array<double, largest_brick>;

  struct Box {
    Node origin{};
    std::array<Array<int>, 2> cells;
  };
  /// What is left of a box: smaller ones, or bricks.
  struct Halves {
    Array<Box> boxes;
    Support support;
  };
  struct Scratch {
    std::array<Array<Probes>, 2> envelopes;
    /// For the cells of one half: the convex parts of their envelopes.
    std::array<Array<Corners>, 2> corners;
  };

  [[nodiscard]] std::size_t corners() const { return std::size_t{1} << axes_; }

  /// Sets one box around all midpoints, and returns its size.
  int open(Array<Box>& boxes) const {
    Box box;
    double widest = 2 * strip_width;
    for (std::size_t d = 0; d < axes_; ++d) {
      const double centre = (sides_[0]->whole().centre[d] + sides_[1]->whole().centre[d]) / 2;
      const double half =
          (sides_[0]->whole().half[d] + sides_[1]->whole().half[d]) / 2 + 2 * resolution_.reach();
      box.origin[d] = static_cast<int>(std::floor(centre - half));
      widest = std::max(widest, 2 * half + 2);
    }
    for (std::size_t side = 0; side < 2; ++side) {
      for (int c = 0; c < sides_[side]->count(); ++c) box.cells[side].push_back(c);
    }
    boxes.push_back(std::move(box));
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(widest)));
  }

  /// The envelopes of some cells at the probes of a box, and the greatest of them.
  Probes probe(const Cells& cells, const Array<int>& chosen, const Node& origin, int size,
               Array<Probes>& envelopes) const {
    const int padded = (probes_ + direction_batch - 1) / direction_batch * direction_batch;
    std::array<double, std::size_t{most_dimensions} * most_probes> steps{};
    for (int k = 0; k < probes_; ++k) {
      for (int d = 0, digits = k; d < resolution_.dimension; ++d, digits /= 3)
        steps.data()[d * padded + k] = digits % 3 * (size / 2.0);
    }
    Probes greatest;
    greatest.fill(-infinity);
    envelopes.resize(chosen.size());
    auto directions = steps;
    Pace pace;
    for (int c = 0; c < chosen.size(); ++c) {
      const Cells::Cell& cell = cells[chosen[c]];
      pace.add(cell.count);
      Probes squares{};
      for (std::size_t d = 0; d < axes_; ++d) {
        const std::ptrdiff_t first = static_cast<std::ptrdiff_t>(d) * padded;
        for (int k = 0; k < probes_; ++k) {
          const double away = steps.data()[first + k] + (origin[d] - cell.centre[d]);
          directions.data()[first + k] = away;
          squares.data()[k] += away * away;
        }
      }
      double* const envelope = envelopes[c].data();
      power_kernels().raise_to_planes(cells.planes(cell), directions.data(), padded, envelope);
      for (int k = 0; k < probes_; ++k) {
        envelope[k] -= resolution_.rate * squares.data()[k];
        greatest.data()[k] = std::max(greatest.data()[k], envelope[k]);
      }
    }
    return greatest;
  }

  /// The probe at a corner of the lowest half. Adding those of two corners moves one to the other.
  static std::size_t probe_at(std::size_t corner) {
    return (corner & 1U) + 3 * (corner >> 1U & 1U) + 9 * (corner >> 2U);
  }

  /// Returns how many cells the halves hold, and counts a brick as `contacts_per_brick` more.
  std::int64_t halve(const Box& box, int size, Scratch& scratch, Halves& halves) const {
    std::array<Probes, 2> greatest{};
    for (std::size_t side = 0; side < 2; ++side)
      greatest[side] =
          probe(*sides_[side], box.cells[side], box.origin, size, scratch.envelopes[side]);
    // Within a half, -2 rate |z|^2 is at most this far above the interpolation of its corners.
    const double bulge = resolution_.rate * resolution_.dimension * size * size / 8;
    const double edge = resolution_.rate * size * size / 4;
    std::int64_t held = 0;
    for (std::size_t which = 0; which < corners(); ++which) {
      Box half{.origin = box.origin, .cells = {}};
      for (std::size_t d = 0; d < axes_; ++d)
        half.origin[d] += (which >> d & 1U) != 0 ? size / 2 : 0;
      for (std::size_t side = 0; side < 2; ++side) {
        scratch.corners[side].clear();
        for (int c = 0; c < box.cells[side].size(); ++c) {
          Corners convex{};
          double best = -infinity;
          for (std::size_t corner = 0; corner < corners(); ++corner) {
            const std::size_t k = probe_at(which) + probe_at(corner);
            best = std::max(best, scratch.envelopes[side][c][k] + greatest[1 - side][k]);
            convex[corner] = scratch.envelopes[side][c][k];
          }
          if (best + bulge < -resolution_.depth) continue;
          for (std::size_t corner = 1; corner < corners(); ++corner)
            convex[corner] += edge * std::popcount(corner);
          half.cells[side].push_back(box.cells[side][c]);
          scratch.corners[side].push_back(convex);
        }
      }
      if (half.cells[0].empty() || half.cells[1].empty()) continue;
      held += half.cells[0].size() + half.cells[1].size();
      if (size == 2 * strip_width) {
        held += contacts_per_brick;
        add_brick(half, scratch, halves.support);
      } else {
        halves.boxes.push_back(std::move(half));
      }
    }
    return held;
  }

  /// The interpolation of a brick's corners along one of its lines: its start, and its step.
  static std::pair<double, double> along_line(const Corners& at, int slab, int line) {
    constexpr double node = 1.0 / strip_width;
    const auto end = [&](std::size_t k) {
      const double low = at[k] + (at[k + 2] - at[k]) * (line * node);
      const double high = at[k + 4] + (at[k + 6] - at[k + 4]) * (line * node);
      return low + (high - low) * (slab * node);
    };
    const double start = end(0);
    return {start, (end(1) - start) * node};
  }

  /// The greatest of some interpolations, at each node of a brick.
  void raise(const Array<Corners>& cells, Field& field) const {
    // Most cells are below a leader at every corner, and so at every node.
    std::array<const Corners*, most_corners> leaders{};
    leaders.fill(cells.data());
    for (const Corners& cell : cells) {
      for (std::size_t k = 0; k < corners(); ++k) {
        if (cell[k] > (*leaders[k])[k]) leaders[k] = &cell;
      }
    }
    std::fill_n(field.data(), shape_.nodes(), -infinity);
    for (const Corners& cell : cells) {
      const auto is_above = [&](const Corners* leader) {
        return *leader != cell &&
               std::equal(cell.begin(), cell.end(), leader->begin(), std::less_equal<>());
      };
      if (std::any_of(leaders.data(), leaders.data() + corners(), is_above)) continue;
      for (int slab = 0; slab < shape_.slabs; ++slab) {
        for (int line = 0; line < shape_.lines; ++line) {
          const auto [start, step] = along_line(cell, slab, line);
          double* const strip = field.data() + shape_.start(slab, line);
          for (int k = 0; k < strip_width; ++k) strip[k] = std::max(strip[k], start + step * k);
        }
      }
    }
  }

  /// The strips in which a cell's interpolation plus `rest` is above -depth.
  [[nodiscard]] Contact contact_of(const Corners& cell, const Field& rest) const {
    Contact contact;
    for (int slab = 0; slab < shape_.slabs; ++slab) {
      const auto matters = [&](int line) {
        const auto [start, step] = along_line(cell, slab, line);
        const double* const strip = rest.data() + shape_.start(slab, line);
        double best = -infinity;
        for (int k = 0; k < strip_width; ++k) best = std::max(best, strip[k] + step * k);
        return start + best >= -resolution_.depth;
      };
      int begin = 0;
      int end = shape_.lines;
      while (begin < end && !matters(begin)) ++begin;
      while (begin + 1 < end && !matters(end - 1)) --end;
      contact.begin.data()[slab] = static_cast<std::uint8_t>(begin);
      contact.end.data()[slab] = static_cast<std::uint8_t>(end);
    }
    return contact;
  }

  void add_brick(const Box& box, const Scratch& scratch, Support& support) const {
    const auto brick = static_cast<int>(support.bricks.size());
    support.bricks.push_back(box.origin);
    for (std::size_t side = 0; side < 2; ++side) {
      Field rest;  // NOLINT(*-member-init)
      raise(scratch.corners[1 - side], rest);
      for (int k = 0; k < shape_.nodes(); ++k) {
        const double concave =
            -resolution_.rate * squared_distance(position_of(BrickShape::node(k)), {});
        if (side == 0) support.heights.push_back(rest.data()[k] + concave);
        rest.data()[k] += 2 * concave;
      }
      for (int c = 0; c < box.cells[side].size(); ++c) {
        Contact contact = contact_of(scratch.corners[side][c], rest);
        contact.cell = box.cells[side][c];
        contact.brick = brick;
        if (contact.strips() > 0) support.contacts[side].push_back(contact);
      }
    }
  }

  static void append(const Support& part, Support& whole) {
    checkpoint();
    for (std::size_t side = 0; side < 2; ++side) {
      for (Contact contact : part.contacts[side]) {
        contact.brick += static_cast<int>(whole.bricks.size());
        whole.contacts[side].push_back(contact);
      }
    }
    for (const Node& origin : part.bricks) whole.bricks.push_back(origin);
    for (const double height : part.heights) whole.heights.push_back(height);
  }

  std::array<const Cells*, 2> sides_;
  Resolution resolution_;
  std::size_t axes_;
  BrickShape shape_;
  int probes_ = 1;
  Array<Scratch> scratch_;
};

}  // namespace kantor::detail::midpoint
