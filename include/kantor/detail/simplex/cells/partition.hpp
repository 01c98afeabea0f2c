#pragma once

#include <algorithm>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/simplex/cells/flow_lists.hpp"

namespace kantor::detail {

/// Divides the points of a network into cells of about one size, in many different ways.
///
/// Cells grow from seeds along the listed arcs of the next coarser network. So they take whatever
/// shape the problem has: patches under squared distances, but bundles of rays under the Euclidean.
class Partition {
 public:
  /// Coarse point k stands for the points from `first_child[k]` up to `first_child[k + 1]`.
  void connect(const FlowLists& coarse, const Array<int>& first_child) {
    first_child_ = first_child;
    sources_ = coarse.sources();
    neighbours_.fill(coarse.points(), [&](const auto& put) {
      coarse.each_pair([&](const Arc& pair) {
        put(pair.tail, pair.head);
        put(pair.head, pair.tail);
      });
    });
  }

  /// The points of each cell, in order. Each `seed` gives other borders.
  const Buckets<int>& draw(int cells, int seed) {
    cell_of_.assign(neighbours_.keys(), cells > 1 ? unreached : 0);
    if (cells > 1) grow(cells, Random(static_cast<std::uint64_t>(seed)).unit());
    cells_.fill(cells, [&](const auto& put) {
      for (int k = 0, cell = 0; k < cell_of_.size(); ++k) {
        // A point that no cell has reached joins its neighbour in the order.
        if (cell_of_[k] != unreached) cell = cell_of_[k];
        for (int v = first_child_[k]; v < first_child_[k + 1]; ++v) put(cell, v);
      }
    });
    return cells_;
  }

 private:
  static constexpr int unreached = -1;

  /// The ends of a cell's queue, which is linked through `next_`.
  struct Front {
    int first = unreached;
    int last = unreached;
  };

  /// Breadth first from seeds that are spread evenly over the sources, whose order follows space.
  /// The cells take turns, a point each.
  void grow(int cells, double phase) {
    next_.assign(cell_of_.size(), unreached);
    fronts_.clear();
    for (int cell = 0; cell < cells; ++cell) {
      const int seed = std::min(static_cast<int>((cell + phase) * sources_ / cells), sources_ - 1);
      if (cell_of_[seed] != unreached) continue;
      cell_of_[seed] = cell;
      fronts_.push_back({seed, seed});
    }
    Pace pace;
    while (!fronts_.empty()) {
      int open = 0;
      for (Front front : fronts_) {
        for (const int k : neighbours_[front.first]) {
          pace.add(1);
          if (cell_of_[k] != unreached) continue;
          cell_of_[k] = cell_of_[front.first];
          next_[std::exchange(front.last, k)] = k;
        }
        front.first = next_[front.first];
        if (front.first != unreached) fronts_[open++] = front;
      }
      fronts_.resize(open);
    }
  }

  Buckets<int> neighbours_, cells_;
  Array<int> first_child_, cell_of_, next_;
  Array<Front> fronts_;
  int sources_ = 0;
};

}  // namespace kantor::detail
