#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/cost/cluster_tree.hpp"
#include "kantor/detail/gibbs/midpoint/frame.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail::midpoint {

/// A cloud in boxes a few nodes wide. For a point x at q from its cell's centre c, with potential
/// p,
///
///   p - rate |z - x|^2 = [p - rate |q|^2] + [2 rate q] . (z - c) - rate |z - c|^2.
///
/// The brackets are its *level* and its *slope*, and the last term is common to the cell.
class Cells {
 public:
  struct Cell {
    int first = 0;
    int count = 0;
    Position centre{}, half{};
  };

  /// Across half a patch, a slope changes an exponent by at most this, which keeps all factors of a
  /// term within the range of `double`.
  static constexpr double most_tilt = 200;

  /// False if there would be more than `most_cells`, or a point is too far out.
  bool arrange(const ClusterTree& tree, const Frame& frame, double rate, double most_cells) {
    rate_ = rate;
    dimension_ = static_cast<std::size_t>(tree.dimension());
    Array<Item> items;
    paced_resize(items, tree.size());
    each_index(tree.size(), [&](int k) { items[k] = {frame.place(tree.point(k)), tree.index(k)}; });
    whole_ = box_of(items, 0, tree.size());
    for (std::size_t d = 0; d < dimension_; ++d) {
      if (!(std::abs(whole_.centre[d]) + whole_.half[d] < farthest)) return false;
    }
    if (!split(items, most_cells)) return false;
    // The kernels read a little beyond the last point.
    const int padded = tree.size() + strip_width;
    order_.resize(tree.size());
    levels_.resize(tree.size());
    for (std::size_t d = 0; d < dimension_; ++d) slopes_[d].assign(padded, 0);
    for (const Cell& cell : cells_) {
      pace_.add(cell.count);
      for (int k = cell.first; k < cell.first + cell.count; ++k) {
        order_[k] = items[k].index;
        for (std::size_t d = 0; d < dimension_; ++d)
          slopes_[d][k] = 2 * rate * (items[k].position[d] - cell.centre[d]);
      }
    }
    for (std::size_t d = 0; d < dimension_; ++d) {
      ratios_[d].assign(padded, 0);
      kernels().exponentiate(ratios_[d].data(), 0, slopes_[d].data(), 1, least_exponent, padded,
                             ratios_[d].data());
    }
    return true;
  }

  [[nodiscard]] int count() const { return static_cast<int>(cells_.size()); }
  [[nodiscard]] int points() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] const Cell& operator[](int c) const { return cells_[c]; }
  /// The box around all points.
  [[nodiscard]] const Cell& whole() const { return whole_; }
  /// The caller's index of the point at a place.
  [[nodiscard]] int index(int place) const { return order_[place]; }

  [[nodiscard]] Position position(const Cell& cell, int place) const {
    Position found = cell.centre;
    for (std::size_t d = 0; d < dimension_; ++d) found[d] += slopes_[d][place] * (0.5 / rate_);
    return found;
  }

  /// A point whose potential is -inf takes no part.
  void set_potential(int place, double potential) {
    double squares = 0;
    for (std::size_t d = 0; d < dimension_; ++d) squares += slopes_[d][place] * slopes_[d][place];
    levels_[place] = potential - squares * (0.25 / rate_);
  }

  /// An axis beyond the dimension repeats the first, and must have directions of 0.
  [[nodiscard]] Planes planes(const Cell& cell) const {
    return {cell.count, levels_.data() + cell.first, from(slopes_, cell.first)};
  }
  /// exp(slope), from a place on.
  [[nodiscard]] std::array<const double*, most_dimensions> ratios(int place) const {
    return from(ratios_, place);
  }

 private:
  using ByAxis = std::array<Array<double>, most_dimensions>;
  struct Item {
    Position position{};
    int index = 0;
  };

  /// In nodes. The rounding of a squared distance then stays well below 1.
  static constexpr double farthest = 0x1p23;
  /// Half the widest cell. A cell has more nodes to visit than a single point has.
  static constexpr double widest_half = 6;
  /// A cell is the work of one thread between two checkpoints.
  static constexpr int most_points = 4096;
  /// What a further cell costs is repaid where the points times the half-width come to this.
  static constexpr double crowded = 1000;

  [[nodiscard]] std::array<const double*, most_dimensions> from(const ByAxis& values,
                                                                int place) const {
    std::array<const double*, most_dimensions> starts{};
    for (std::size_t d = 0; d < most_dimensions; ++d)
      starts[d] = values[d < dimension_ ? d : 0].data() + place;
    return starts;
  }

  Cell box_of(const Array<Item>& items, int first, int count) {
    pace_.add(count);
    Position low = items[first].position;
    Position high = low;
    for (int k = first; k < first + count; ++k) {
      for (std::size_t d = 0; d < most_dimensions; ++d) {
        low[d] = std::min(low[d], items[k].position[d]);
        high[d] = std::max(high[d], items[k].position[d]);
      }
    }
    Cell cell{.first = first, .count = count};
    for (std::size_t d = 0; d < most_dimensions; ++d) {
      cell.centre[d] = (low[d] + high[d]) / 2;
      cell.half[d] = (high[d] - low[d]) / 2;
    }
    return cell;
  }

  /// Halves boxes across their widest side. Cells that follow one another are then near.
  bool split(Array<Item>& items, double most_cells) {
    const double most_half =
        std::min(widest_half, most_tilt / (rate_ * widest_patch * static_cast<double>(dimension_)));
    constexpr double least_half = 0.5;
    cells_.clear();
    Array<Cell> open;
    open.push_back(whole_);
    while (!open.empty() && count() < most_cells) {
      const Cell cell = open.pop_back();
      const auto axis = static_cast<std::size_t>(
          std::max_element(cell.half.begin(), cell.half.end()) - cell.half.begin());
      const bool narrow =
          cell.half[axis] <= std::clamp(crowded / cell.count, least_half, most_half);
      if (narrow && cell.count <= most_points) {
        cells_.push_back(cell);
        continue;
      }
      Item* const begin = items.data() + cell.first;
      const auto is_low = [&](const Item& item) { return item.position[axis] < cell.centre[axis]; };
      const int low =
          narrow ? cell.count / 2
                 : static_cast<int>(std::partition(begin, begin + cell.count, is_low) - begin);
      open.push_back(box_of(items, cell.first + low, cell.count - low));
      open.push_back(box_of(items, cell.first, low));
    }
    return open.empty();
  }

  double rate_ = 0;
  std::size_t dimension_ = 0;
  Pace pace_;
  Cell whole_;
  Array<Cell> cells_;
  /// By place.
  Array<int> order_;
  Array<double> levels_;
  ByAxis slopes_, ratios_;
};

}  // namespace kantor::detail::midpoint
