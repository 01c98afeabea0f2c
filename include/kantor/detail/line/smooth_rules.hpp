#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/detail/line/shooter.hpp"

namespace kantor::detail {

/// Transport on a line under a KL or L2 penalty.
///
/// Shots to the end of the line for each component would take quadratic time. So the line is solved
/// from the right, a *block* of points at a time. A shot ends once it has left the solution on its
/// right for good, and a block is done once its components join that solution.
class SmoothRules {
 public:
  /// The arguments must outlive this, and neither side of the line may be empty.
  SmoothRules(Line& line, Staircase& staircase)
      : line_(line),
        stairs_(staircase),
        end_(line.end()),
        shooter_(line, staircase, most_steps_per_point * points_between({}, end_)) {}

  /// Writes the plan and the potentials. Returns false if it gives up.
  [[nodiscard]] bool solve() {
    paced_resize(stairs_.first_target, end_.source);
    paced_resize(stairs_.first_source, end_.target);
    extend({}, end_, true);
    if (given_up_) return false;
    write_plan();
    return cap_potentials(line_.sources) && cap_potentials(line_.targets);
  }

 private:
  /// Blocks are sized to hold this many components.
  static constexpr int components_per_block = 4;
  /// A block with this many is tried again at a smaller size.
  static constexpr int crowd = 12;
  /// Where it is too late for that, the rest is solved from the right after this many.
  static constexpr int long_run = 384;
  static constexpr std::int64_t smallest_block = 4;
  /// Beyond this the simplex is likely to be quicker.
  static constexpr std::int64_t most_steps_per_point = 4000;

  /// The last `size` points from `goal` up to `end`, or more so that neither side is empty.
  [[nodiscard]] Corner block_before(Corner goal, Corner end, std::int64_t size) const {
    const Array<double>& x = line_.sources.position;
    const Array<double>& y = line_.targets.position;
    auto [i, j] = end;
    for (; size > 0 && Corner{i, j} != goal; --size)
      --(j == goal.target || (i > goal.source && x[i - 1] > y[j - 1]) ? i : j);
    return {std::min(i, end_.source - 1), std::min(j, end_.target - 1)};
  }

  static std::int64_t points_between(Corner from, Corner to) {
    return std::int64_t{to.source} - from.source + to.target - from.target;
  }

  /// The start of the first solved component that has no point before `from`.
  Corner component_from(Corner from) {
    for (int i = from.source; i < end_.source; ++i) {
      pace_.add(1);
      const int j = stairs_.first_target[i];
      if (j >= from.target && stairs_.starts_component(i, j)) return {i, j};
    }
    return end_;
  }

  void forget(Corner from, Corner to) {
    std::fill(stairs_.first_target.begin() + from.source, stairs_.first_target.begin() + to.source,
              Staircase::unsolved);
    std::fill(stairs_.first_source.begin() + from.target, stairs_.first_source.begin() + to.target,
              Staircase::unsolved);
  }

  /// Extends the solution of the points from `solved` on to those from `goal` on.
  void extend(Corner goal, Corner solved, bool outermost) {
    forget(goal, solved);
    for (std::int64_t size = 0; solved != goal && !given_up_;)
      size = prepend(block_before(goal, solved, std::max(size, smallest_block)), solved, outermost);
  }

  /// Finds components from `block` on until they join the solution of the points from `solved` on,
  /// and moves `solved` there. Returns a size for the next block.
  std::int64_t prepend(Corner block, Corner& solved, bool outermost) {
    Shooter::Start start{block};
    for (int components = 1; !given_up_ && shooter_.add_component(start); ++components) {
      const Corner next = start.next;
      // Where many short components take the place of a long one, it ends none of their shots
      // early. So the rest of it is solved afresh.
      if (outermost && components % long_run == 0 && !shooter_.joins(start))
        extend(next, component_from(next), false);
      if (shooter_.joins(start)) {
        solved = block;
        return points_between(block, next) * components_per_block / components;
      }
      if (components == crowd && next.source <= solved.source && next.target <= solved.target) {
        forget(block, next);
        return points_between(block, solved) / components_per_block;
      }
    }
    given_up_ = true;
    return 0;
  }

  /// Matches each component on its own, so that no rounding error is shipped between them.
  void write_plan() {
    const Requirement sources(line_.sources.rule);
    const Requirement targets(line_.targets.rule);
    const auto sent = [&](int i) { return sources.mass(i, line_.sources.potential[i]); };
    const auto received = [&](int j) { return targets.mass(j, line_.targets.potential[j]); };
    const auto ship = [&](int i, int j, double mass) { line_.plan.push_back({i, j, mass}); };
    for (Corner from; from != end_;) {
      const Corner to = component_from({from.source + 1, from.target + 1});
      match_in_order(std::exchange(from, to), to, sent, received, 0, ship);
    }
  }

  /// Lowers the potentials that are above a lone point's, and returns whether all marginals are
  /// within range.
  static bool cap_potentials(LineSide& side) {
    const Requirement required(side.rule);
    bool in_range = true;
    each_index(side.size(), [&](int k) {
      side.potential[k] = std::min(side.potential[k], side.rule.lone_potential(k));
      in_range = in_range && required.mass(k, side.potential[k]) < largest_factor;
    });
    return in_range;
  }

  Line& line_;
  Staircase& stairs_;
  Corner end_;
  Shooter shooter_;
  bool given_up_ = false;
  Pace pace_;
};

}  // namespace kantor::detail
