#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/pricing/candidates.hpp"
#include "kantor/detail/simplex/cells/tuning.hpp"

namespace kantor::detail {

/// The arcs that a cell's pivots choose from, in the order of the members that own them.
///
/// That order follows space, and violations come in patches. So a search begins beside the last
/// pivot, and a block that keeps having none *rests* for ever more passes.
class CellCandidates {
 public:
  /// The members' arcs must then be appended, and each member's ended, before any is selected.
  void clear(std::int64_t expected) {
    arcs_.clear();
    arcs_.reserve(expected);
    starts_.assign(1, 0);
    blocks_.clear();
  }
  void append(const Arc& arc) { arcs_.push_back(arc); }
  void end_member() { starts_.push_back(size()); }

  [[nodiscard]] std::int64_t size() const { return arcs_.size(); }
  [[nodiscard]] std::span<const Arc> of(int member) const {
    return between(starts_[member], starts_[member + 1]);
  }

  /// The arcs that `select` has read since the last call.
  std::int64_t take_steps() { return std::exchange(steps_, 0); }

  /// Each search from now on also reads the arcs around this member's.
  void look_near(int member) {
    near_ = between(starts_[member] - reach_, starts_[member] + reach_);
  }

  /// As `Candidates::select`.
  template <class ReducedCost>
  const Arc* select(const NodePotentials& duals, const ReducedCost& reduced_cost) {
    if (blocks_.empty()) divide();
    BestArc best(duals, reduced_cost);
    best.read(near_);
    // The second pass proves that the resting blocks have nothing either.
    for (const bool may_rest : {true, false}) {
      for (std::int64_t left = blocks_.size(); left > 0; --left) {
        const std::int64_t k =
            std::exchange(cursor_, cursor_ + 1 < blocks_.size() ? cursor_ + 1 : 0);
        Block& block = blocks_[k];
        if (may_rest && block.passes_left > 0) {
          --block.passes_left;
          continue;
        }
        if (best.read(between(k * block_size_, (k + 1) * block_size_))) {
          block = {};
        } else if (best.arc() == nullptr) {
          block.passes_left = block.rest = std::min(2 * block.rest + 1, tuning::longest_rest);
        }
        steps_ += block_size_;
        if (best.arc() != nullptr) return best.arc();
        pace_.add(block_size_);
      }
    }
    return nullptr;
  }

 private:
  struct Block {
    int rest = 0;
    int passes_left = 0;
  };

  [[nodiscard]] std::span<const Arc> between(std::int64_t first, std::int64_t end) const {
    return {arcs_.data() + std::max<std::int64_t>(first, 0), arcs_.data() + std::min(end, size())};
  }

  void divide() {
    const double root = std::sqrt(static_cast<double>(size()));
    block_size_ = static_cast<std::int64_t>(tuning::cell_block_factor * root) + tuning::least_block;
    reach_ =
        static_cast<std::int64_t>(std::min(tuning::window_factor * root, tuning::widest_window));
    blocks_.assign((size() + block_size_ - 1) / block_size_, {});
    cursor_ = 0;
    near_ = {};
  }

  Array<Arc> arcs_;
  Array<std::int64_t> starts_;
  Array<Block> blocks_;
  std::int64_t block_size_ = 0;
  std::int64_t reach_ = 0;
  std::int64_t cursor_ = 0;
  std::span<const Arc> near_;
  std::int64_t steps_ = 0;
  Pace pace_;
};

}  // namespace kantor::detail
