#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/pricing/potentials.hpp"
#include "kantor/detail/pricing/tuning.hpp"

namespace kantor::detail {

/// Among the arcs that it reads, the one whose reduced cost is most negative beyond rounding error.
template <class ReducedCost>
class BestArc {
 public:
  /// The arguments must outlive this.
  BestArc(const NodePotentials& duals, const ReducedCost& reduced_cost)
      : duals_(duals), reduced_cost_(reduced_cost) {}

  /// Null if there is none so far.
  [[nodiscard]] const Arc* arc() const { return best_; }

  /// Returns whether it is now one of these.
  [[gnu::always_inline]] bool read(std::span<const Arc> arcs) {
    const Arc* const before = best_;
    for (const Arc& arc : arcs) {
      // The margin keeps the noise in tight arcs from making this branch unpredictable.
      const double reduced = reduced_cost_(arc);
      if (reduced < std::min(least_, -duals_.margin(arc.tail)) && duals_.improves(arc, reduced))
          [[unlikely]] {
        least_ = reduced;
        best_ = &arc;
      }
    }
    return best_ != before;
  }

 private:
  const NodePotentials& duals_;
  const ReducedCost& reduced_cost_;
  const Arc* best_ = nullptr;
  double least_ = 0;
};

/// The short list of arcs that pivots choose from. After a stop it must be cleared.
class Candidates {
 public:
  void clear() {
    arcs_.clear();
    cursor_ = steps_ = 0;
    random_ = Random();
  }
  void reserve(std::ptrdiff_t count) { arcs_.reserve(count); }
  [[nodiscard]] std::ptrdiff_t size() const { return arcs_.size(); }
  [[nodiscard]] const Array<Arc>& arcs() const { return arcs_; }

  /// The arcs that `select` has read since the last call.
  std::int64_t take_steps() { return std::exchange(steps_, 0); }

  /// For a list so short that its order does not matter.
  void append(const Arc& arc) { arcs_.push_back(arc); }

  /// At a random place.
  void add(const Arc& arc) {
    pace_.add(1);
    arcs_.push_back(arc);
    std::swap(arcs_[size() - 1], arcs_[random_.below(size())]);
  }

  /// Keeps the arcs for which `update(arc)`, which may change them, returns true.
  template <class Update>
  void revise(const Update& update) {
    std::ptrdiff_t kept = 0;
    for (Arc arc : arcs_) {
      pace_.add(1);
      if (update(arc)) arcs_[kept++] = arc;
    }
    arcs_.resize(kept);
    cursor_ = 0;
  }

  /// Keeps the `count` or so arcs of least reduced cost, and those for which `essential` holds.
  template <class Predicate>
  void prune(const NodePotentials& duals, std::ptrdiff_t count, const Predicate& essential) {
    if (size() <= count) return;
    const double bound = quantile(duals, static_cast<double>(count) / static_cast<double>(size()));
    std::ptrdiff_t kept = 0;
    const auto stale = [&](const Arc& arc) {
      pace_.add(1);
      const double reduced = duals.reduced_cost(arc);
      const bool keep = reduced < bound || (reduced == bound && kept < count) || essential(arc);
      kept += keep ? 1 : 0;
      return !keep;
    };
    arcs_.resize(std::remove_if(arcs_.begin(), arcs_.end(), stale) - arcs_.begin());
    cursor_ = 0;
  }

  /// Estimates a quantile of the positive reduced costs; 0 if there are none.
  [[nodiscard]] double quantile(const NodePotentials& duals, double fraction) {
    constexpr std::ptrdiff_t stride = 11;
    constexpr std::ptrdiff_t fewest = 16;
    constexpr std::ptrdiff_t most = 256;
    const std::ptrdiff_t wanted = std::clamp<std::ptrdiff_t>(size() / stride, fewest, most);
    sample_.clear();
    sample_.reserve(most);
    for (std::ptrdiff_t first = 0; first < stride; ++first) {
      for (std::ptrdiff_t k = first; k < size() && sample_.size() < wanted; k += stride) {
        pace_.add(1);
        const Arc& arc = arcs_[k];
        const double reduced = duals.reduced_cost(arc);
        if (reduced > duals.margin(arc.tail) + duals.margin(arc.head)) sample_.push_back(reduced);
      }
    }
    if (sample_.empty()) return 0;
    double* chosen =
        sample_.begin() + static_cast<int>(fraction * static_cast<double>(sample_.size()));
    std::nth_element(sample_.begin(), chosen, sample_.end());
    return *chosen;
  }

  /// Block search: the most negative reduced cost in the next block that has one beyond rounding
  /// error. Null when no candidate does.
  template <class ReducedCost>
  const Arc* select(const NodePotentials& duals, const ReducedCost& reduced_cost) {
    const auto block =
        static_cast<std::ptrdiff_t>(tuning::block_factor * std::sqrt(static_cast<double>(size()))) +
        tuning::least_block;
    BestArc best(duals, reduced_cost);
    for (std::ptrdiff_t left = size(); left > 0;) {
      const std::ptrdiff_t count = std::min({block, left, size() - cursor_});
      const bool found = best.read({arcs_.begin() + cursor_, arcs_.begin() + cursor_ + count});
      left -= count;
      steps_ += count;
      cursor_ = cursor_ + count == size() ? 0 : cursor_ + count;
      if (found) break;
      pace_.add(count);
    }
    return best.arc();
  }

 private:
  Array<Arc> arcs_;
  std::ptrdiff_t cursor_ = 0;
  std::int64_t steps_ = 0;
  Random random_;
  Pace pace_;
  Array<double> sample_;
};

}  // namespace kantor::detail
