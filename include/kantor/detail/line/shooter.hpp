#pragma once

// One component of an optimal plan on a line under a KL or L2 penalty, by shooting.
//
// The potential t of a component's first source fixes all that follows: each potential requires a
// marginal, the staircase moves on from whichever point runs out first, and tightness gives the
// next potential. A higher t only lowers the sources' marginals and raises the targets', so a
// *shot* tells on which side of t the optimum lies. Where the answer changes, some sources and
// targets balance exactly. They are the component, and the search starts again behind them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kantor/detail/line/requirement.hpp"
#include "kantor/detail/line/sorted.hpp"

namespace kantor::detail {

/// The partner at which the solved part of the staircase reaches each source, and each target.
struct Staircase {
  static constexpr int unsolved = -1;

  Array<int> first_target, first_source;

  [[nodiscard]] bool starts_component(int i, int j) const {
    return j != unsolved && first_target[i] == j && first_source[j] == i;
  }
};

/// Adds components to a `Staircase`, and writes their potentials.
class Shooter {
 public:
  /// A pair on the staircase with its potentials, and the sums over its component so far.
  struct Cell {
    int i = 0;
    int j = 0;
    double f = 0;
    double g = 0;
    /// The sources' marginals less the targets'.
    Sum surplus = {};
    /// How fast the surplus falls as t rises.
    double rate = 0;
    /// The marginals of both sides.
    double mass = 0;

    /// The change in t that would balance the component, to first order.
    [[nodiscard]] double to_tie() const {
      return surplus.value() == 0 ? 0 : std::abs(surplus.value()) / rate;
    }
  };

  /// Where a component starts: at `next`, and behind the last cell of another unless it is first.
  struct Start {
    Corner next;
    bool first = true;
    Cell last = {};
    /// The mass by which the rounding of its t leaves that component uncertain.
    double dust = 0;
    /// Between these values of t, the pair `next` is tight. Beyond them, points whose marginals are
    /// lost in rounding stay with the last component, as its *stragglers*.
    double least = -infinity;
    double most = infinity;
  };

  /// The arguments must outlive this. It takes little more than `most_steps` steps from pair to
  /// pair.
  Shooter(Line& line, Staircase& staircase, std::int64_t most_steps)
      : line_(line),
        sources_(line.sources.rule),
        targets_(line.targets.rule),
        stairs_(staircase),
        end_(line.end()),
        steps_left_(most_steps) {}

  /// Finds the component at `start`, and moves `start` behind it. Returns false if it gives up.
  [[nodiscard]] bool add_component(Start& start) {
    const Shot shot = search(start);
    return steps_left_ >= 0 && follow(shot, start);
  }

  /// Whether the line ends here, or the solution on the right can follow. If so, it does.
  bool joins(const Start& start) {
    const auto [i, j] = start.next;
    if (i == end_.source || j == end_.target) {
      write_stragglers(start, end_);
      return true;
    }
    const double t = line_.sources.potential[i];
    return stairs_.starts_component(i, j) && start.least <= t && t <= start.most;
  }

 private:
  /// The factor by which the search for a bracket lengthens its steps.
  static constexpr double widening = 8;
  /// One shot in this many halves the bracket, whatever the ties suggest.
  static constexpr int shots_per_halving = 5;
  /// Two shots point at the same tie if they agree within this share of the bracket.
  static constexpr double same_tie = 1.0 / 16;
  /// A tie explains a change of verdict if it is within this many times the rounding of t.
  static constexpr double sharp_tie = 1024;

  struct Shot {
    double t = 0;
    bool too_low = false;
    /// How far t can move towards the optimum before the staircase changes. It is infinite for a t
    /// that no staircase has, or that was not tried.
    double to_tie = infinity;
    /// A change in t below this is lost in rounding.
    double resolution = 0;
    /// Its first pair, and the least that the two sides differ by at any pair.
    Corner first = {};
    double imbalance = infinity;
    /// i + j at its last pair.
    int extent = 0;

    /// Whether a tie explains why the verdict changes here.
    [[nodiscard]] bool sharp() const { return to_tie <= sharp_tie * resolution; }
    [[nodiscard]] double reach() const { return to_tie + resolution; }
  };

  static void add(Requirement::Value required, double sign, Cell& cell) {
    cell.surplus += sign * required.mass;
    cell.mass += required.mass;
    cell.rate += required.rate;
  }

  void count_step() {
    --steps_left_;
    pace_.add(2);
  }

  void next_source(Cell& cell) {
    count_step();
    cell.f = line_.at(++cell.i, cell.j) - cell.g;
    add(sources_.at(cell.i, cell.f), 1, cell);
  }

  void next_target(Cell& cell) {
    count_step();
    cell.g = line_.at(cell.i, ++cell.j) - cell.f;
    add(targets_.at(cell.j, cell.g), -1, cell);
  }

  [[nodiscard]] Start after(const Cell& last, double dust) const {
    Start start{{last.i + 1, last.j + 1}, false, last, dust};
    const auto [i, j] = start.next;
    if (i == end_.source || j == end_.target) return start;
    start.most = line_.at(i, last.j) - last.g;
    start.least = std::min(line_.at(i, j) - (line_.at(last.i, j) - last.f), start.most);
    return start;
  }

  [[nodiscard]] bool source_may_straggle(const Start& start) const {
    return sources_.mass(start.next.source, start.most) <= start.dust;
  }

  [[nodiscard]] bool target_may_straggle(const Start& start) const {
    const int j = start.next.target;
    return targets_.mass(j, line_.at(start.last.i, j) - start.last.f) <= start.dust;
  }

  /// Whether the potentials after a tie are the same whichever side moves on first, as they are
  /// between duplicates. The verdict then changes at some later tie.
  [[nodiscard]] bool leaves_no_choice(const Start& start) const {
    const double size = std::abs(start.last.f) + std::abs(start.last.g) + std::abs(start.most);
    return start.most < infinity && start.most - start.least <= weight_rounding * size &&
           !source_may_straggle(start) && !target_may_straggle(start);
  }

  /// The first cell of the component at t. If no component can start so, its mass is infinite and
  /// its surplus has the sign of the verdict.
  Cell first_cell(const Start& start, double t) {
    Cell cell{start.next.source, start.next.target, t};
    cell.g = line_.at(cell.i, cell.j) - t;
    Cell behind{start.last.i, start.last.j, start.last.f, start.last.g};
    for (bool more = t < start.least; more;) {
      next_target(behind);
      if (behind.mass > start.dust || ++cell.j == end_.target)
        return {.surplus = Sum(1), .mass = infinity};
      cell.g = line_.at(cell.i, cell.j) - t;
      more = cell.g > line_.at(behind.i, cell.j) - behind.f;
    }
    for (bool more = t > start.most; more;) {
      next_source(behind);
      if (behind.mass > start.dust || ++cell.i == end_.source)
        return {.surplus = Sum(-1), .mass = infinity};
      cell.f = line_.at(cell.i, cell.j) - cell.g;
      more = cell.f > line_.at(cell.i, behind.j) - behind.g;
    }
    add(sources_.at(cell.i, cell.f), 1, cell);
    add(targets_.at(cell.j, cell.g), -1, cell);
    return cell;
  }

  /// A shot that has just reached a source, sooner than the solution on the right and at no lower
  /// potential, has less mass for more targets from there on. So its t is too high.
  [[nodiscard]] bool is_above_solution(const Cell& cell) const {
    return cell.j < stairs_.first_target[cell.i] && cell.f >= line_.sources.potential[cell.i];
  }

  /// The same at a target, for a t that is too low.
  [[nodiscard]] bool is_below_solution(const Cell& cell) const {
    return cell.i < stairs_.first_source[cell.j] && cell.g >= line_.targets.potential[cell.j];
  }

  Shot shoot(const Start& start, double t) {
    Cell cell = first_cell(start, t);
    Shot rising{.t = t, .too_low = true, .first = {cell.i, cell.j}};
    Shot falling{.t = t, .too_low = false, .first = {cell.i, cell.j}};
    double largest = 0;
    while (cell.mass < largest_factor) {
      largest = std::max(largest, std::abs(cell.f) + std::abs(cell.g));
      rising.imbalance = falling.imbalance =
          std::min(rising.imbalance, std::abs(cell.surplus.value()));
      const bool surplus = cell.surplus.value() > 0;
      Shot& shot = surplus ? rising : falling;
      shot.extent = cell.i + cell.j;
      if (const double to_tie = cell.to_tie(); to_tie < shot.to_tie) {
        shot.to_tie = to_tie;
        shot.resolution = machine_epsilon * (largest + (cell.rate > 0 ? cell.mass / cell.rate : 0));
      }
      if (!advance(cell) || (surplus ? is_below_solution(cell) : is_above_solution(cell)))
        return shot;
    }
    // An infinite marginal leaves no number in the surplus.
    const bool sources_overflow = sources_.mass(cell.i, cell.f) == infinity;
    return sources_overflow || cell.surplus.value() > 0 ? rising : falling;
  }

  /// The next t to try in a bracket that has both ends: halfway between the ties that they point
  /// at or, if those are one, a Newton step to it. A shot with no mass is on a tie, and says
  /// nothing.
  static double aim(const Shot& low, const Shot& high, double resolution) {
    const double width = high.t - low.t;
    const double from = low.t + (low.to_tie < width ? low.to_tie : 0);
    const double to = high.t - (high.to_tie < width ? high.to_tie : 0);
    const bool agree = to - from <= same_tie * width;
    if (!agree && high.to_tie > 0) return from + (to - from) / 2;
    if (high.to_tie > 0 && high.to_tie < low.to_tie)
      return high.t - std::max(high.to_tie, resolution);
    return low.t + std::max(low.to_tie, resolution);
  }

  /// Narrows a bracket of the optimal t as far as rounding allows, and returns one of its ends.
  Shot search(const Start& start) {
    const auto [i, j] = start.next;
    Shot low{-infinity, true};
    Shot high{infinity, false};
    double t = line_.at(i, j) / 2;
    if (!start.first) {
      t = start.least + (start.most - start.least) / 2;
      if (!target_may_straggle(start)) low.t = start.least;
      if (!source_may_straggle(start)) high.t = start.most;
    }
    double stride = 0;
    for (int shots = 1; --steps_left_ >= 0 && std::isfinite(t); ++shots) {
      const Shot shot = shoot(start, t);
      (shot.too_low ? low : high) = shot;
      // A tie outside the bracket says nothing about the rounding within it.
      const Shot& nearer = low.to_tie < high.to_tie ? low : high;
      const bool within = nearer.to_tie <= high.t - low.t && high.t - low.t < infinity;
      const double resolution =
          std::max({within ? nearer.resolution : 0, machine_epsilon * std::abs(t), nearly_zero});
      if (high.t - low.t <= 2 * resolution) break;
      if (high.t - low.t == infinity) {
        const double hint = shot.to_tie > 0 ? shot.reach() : infinity;
        const double scale =
            std::max(std::abs(t), std::abs(line_.sources.rule.lone_potential(i) - t));
        stride = std::max({widening * stride, std::min(2 * hint, scale), resolution});
        t += shot.too_low ? stride : -stride;
        continue;
      }
      t = aim(low, high, resolution);
      if (shots % shots_per_halving == 0 || !(low.t < t && t < high.t))
        t = low.t + (high.t - low.t) / 2;
    }
    return choose(low, high, start.dust);
  }

  /// The end of a closed bracket that the component is to follow.
  static Shot choose(Shot low, Shot high, double dust) {
    for (Shot* shot : {&low, &high}) shot->resolution = std::max(shot->resolution, high.t - low.t);
    const Shot& nearer = low.to_tie < high.to_tie ? low : high;
    if (std::max(low.imbalance, high.imbalance) == infinity || low.first == high.first)
      return nearer.sharp() ? nearer : low.imbalance < high.imbalance ? low : high;
    // A point of dust passes to the last component here, and its pair is as good as a tie.
    const bool low_is_earlier = low.first.source < high.first.source;
    Shot shot = low_is_earlier ? low : high;
    shot.to_tie = infinity;
    shot.imbalance = std::max(shot.imbalance, dust);
    return shot;
  }

  void write_source(const Cell& cell) {
    line_.sources.potential[cell.i] = cell.f;
    stairs_.first_target[cell.i] = cell.j;
  }

  void write_target(const Cell& cell) {
    line_.targets.potential[cell.j] = cell.g;
    stairs_.first_source[cell.j] = cell.i;
  }

  /// Joins the points up to `end`, all of one side, to the last component.
  void write_stragglers(const Start& start, Corner end) {
    for (Cell cell = start.last; cell.i + 1 < end.source; write_source(cell)) next_source(cell);
    for (Cell cell = start.last; cell.j + 1 < end.target; write_target(cell)) next_target(cell);
  }

  static double dust_of(const Cell& cell, const Shot& shot, const Start& start) {
    return weight_rounding * cell.mass + (shot.sharp() ? 2 * cell.rate * shot.reach() : start.dust);
  }

  /// Takes one step along the staircase, or returns false at its end.
  bool advance(Cell& cell) {
    const bool surplus = cell.surplus.value() > 0;
    if (surplus ? cell.j + 1 == end_.target : cell.i + 1 == end_.source) return false;
    surplus ? next_target(cell) : next_source(cell);
    return true;
  }

  /// The last cell of a shot's component: its first tie that leaves a choice, or else its last tie.
  /// Among points as light as dust there may be no tie, and then the least imbalance has to do.
  std::optional<Cell> last_cell(const Shot& shot, const Start& start) {
    std::optional<Cell> last;
    Cell cell = first_cell(start, shot.t);
    do {
      if (!shot.sharp() && std::abs(cell.surplus.value()) <= shot.imbalance) return cell;
      if (!shot.sharp() || cell.to_tie() > shot.reach()) continue;
      last = cell;
      if (!leaves_no_choice(after(cell, dust_of(cell, shot, start)))) break;
    } while (cell.i + cell.j < shot.extent && advance(cell));
    return last;
  }

  /// Writes the component of a shot, and moves `start` behind it.
  bool follow(const Shot& shot, Start& start) {
    if (shot.imbalance == infinity || shot.resolution == infinity) return false;
    const std::optional<Cell> last = last_cell(shot, start);
    if (!last) return false;
    Cell cell = first_cell(start, shot.t);
    const Corner first{cell.i, cell.j};
    if (!start.first) write_stragglers(start, first);
    write_source(cell);
    write_target(cell);
    for (int i = cell.i; cell.i + cell.j < last->i + last->j && advance(cell); i = cell.i)
      cell.i > i ? write_source(cell) : write_target(cell);
    const bool sharp = shot.sharp();
    const double dust = dust_of(cell, shot, start);
    // A Newton step gives back the digits that t lacks if the first potential is the largest.
    double shift = sharp ? std::copysign(cell.to_tie(), cell.surplus.value()) : 0;
    if (start.least <= shot.t && shot.t <= start.most)
      shift = std::clamp(shift, start.least - shot.t, start.most - shot.t);
    for (int i = first.source; i <= cell.i; ++i) line_.sources.potential[i] += shift;
    for (int j = first.target; j <= cell.j; ++j) line_.targets.potential[j] -= shift;
    cell.f += shift;
    cell.g -= shift;
    start = after(cell, cell.mass <= start.dust ? std::max(dust, start.dust) : dust);
    return true;
  }

  Line& line_;
  Requirement sources_, targets_;
  Staircase& stairs_;
  Corner end_;
  std::int64_t steps_left_;
  Pace pace_;
};

}  // namespace kantor::detail
