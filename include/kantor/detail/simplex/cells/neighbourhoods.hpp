#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/cost/given.hpp"
#include "kantor/detail/simplex/cells/flow_lists.hpp"

namespace kantor::detail {

/// The pairs that a source is likely to need: those whose clusters were listed on the coarser level.
/// Sources of one cluster are *siblings*, and have the same neighbourhood.
class Neighbourhoods {
 public:
  /// The costs from some siblings to their neighbourhood.
  struct Block {
    /// The siblings, up to but not including `end`.
    int first = 0;
    int end = 0;
    /// As nodes.
    Array<int> targets;
    Array<double> panels, costs;
    std::int64_t stride = 0;

    [[nodiscard]] const double* row(int i) const { return costs.data() + (i - first) * stride; }
  };

  /// Coarse node k stands for the nodes from `first_child[k]` up to `first_child[k + 1]`. The points
  /// are those of the fine level, and must outlive this.
  void inherit(const FlowLists& coarse, const Array<int>& first_child, int coarse_sources,
               const PointTable& x, const PointTable& y, const Geometry& geometry) {
    x_ = &x;
    y_ = &y;
    geometry_ = geometry;
    const auto children = [&](int k) { return Run{first_child[k], first_child[k + 1]}; };
    near_.fill(coarse_sources, [&](const auto& put) {
      coarse.each([&](const Arc& arc) {
        if (std::max(arc.tail, arc.head) < coarse.points()) put(arc.tail, children(arc.head));
      });
    });
    siblings_.resize(coarse_sources);
    parent_.resize(x.rows());
    for (int k = 0; k < coarse_sources; ++k) {
      siblings_[k] = children(k);
      std::fill(parent_.begin() + first_child[k], parent_.begin() + first_child[k + 1], k);
    }
  }

  /// Fills the block of source i, with the targets for which `wanted(node)` holds.
  template <class Wanted>
  void read(int i, const Wanted& wanted, Block& block) const {
    block.first = siblings_[parent_[i]].first;
    block.end = siblings_[parent_[i]].end;
    block.targets.clear();
    for (const Run& run : near_[parent_[i]]) {
      for (int v = run.first; v < run.end; ++v) {
        if (wanted(v)) block.targets.push_back(v);
      }
    }
    const std::int64_t dimension = geometry_.dimension;
    const auto panels = static_cast<int>((block.targets.size() + panel_width - 1) / panel_width);
    block.stride = std::int64_t{panels} * panel_width;
    const auto grow = [](Array<double>& array, std::int64_t size) {
      if (array.size() < size) array.resize(size);
    };
    grow(block.panels, block.stride * dimension);
    grow(block.costs, block.stride * (block.end - block.first));
    for (int j = 0; j < block.targets.size(); ++j) {
      const double* const point = y_->row(block.targets[j] - x_->rows());
      double* const lane = block.panels.data() + (j - j % panel_width) * dimension + j % panel_width;
      for (std::int64_t d = 0; d < dimension; ++d) lane[d * panel_width] = point[d];
    }
    distance_kernels().distances(geometry_, x_->row(block.first), block.end - block.first,
                                 block.panels.data(), panels, block.costs.data(), block.stride);
  }

 private:
  struct Run {
    int first = 0;
    int end = 0;
  };

  const PointTable* x_ = nullptr;
  const PointTable* y_ = nullptr;
  Geometry geometry_;
  /// By coarse source.
  Buckets<Run> near_;
  Array<Run> siblings_;
  Array<int> parent_;
};

}  // namespace kantor::detail
