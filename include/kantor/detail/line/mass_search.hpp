#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "kantor/detail/line/levels.hpp"

namespace kantor::detail {

/// Partial on a line: a search for the *reward* for each unit moved, which is the mass potential,
/// at which the optimal levels move the given mass.
///
/// Marginals only grow with the reward. So a point that keeps weight at the bracket's high end does
/// so throughout, and parts the line into *pieces* that are solved apart. A piece that moves as
/// much at both ends is settled, and the levels of any other differ by at most the difference in
/// mass.
class MassSearch {
 public:
  /// Finds marginals that leave `spare` of the smaller total behind, give or take `dust`, and
  /// returns their reward.
  double solve(Levels& levels, const LineCost& cost, Units spare, Units dust, Amounts& marginals) {
    const int gaps = levels.gaps();
    double narrowest = infinity;
    paced_resize(low_, gaps);
    paced_resize(trial_, gaps);
    each_index(gaps, [&](int k) {
      low_[k] = levels.idle(k);
      narrowest = std::min(narrowest, levels.position(k + 1) - levels.position(k));
    });
    high_ = low_;
    has_high_ = false;
    pieces_.assign(1, {levels.whole(), 0});
    Bracket bracket{.low = std::max(cost.of_length(narrowest) / 2, nearly_zero),
                    .high = 2 * cost.of_length(levels.position(gaps) - levels.position(0)),
                    .lacking = shortfall(pieces_[0], low_) - spare,
                    .spare = spare};
    if (bracket.lacking <= dust) {
      // The mass that is already in place is enough.
      levels.read_marginals(low_, {}, marginals);
      least_.sources.assign(marginals.sources.size(), 0);
      least_.targets.assign(marginals.targets.size(), 0);
      withdraw(-bracket.lacking, marginals);
      return 0;
    }
    const bool met = narrow(levels, bracket, dust);
    levels.read_marginals(high_, {}, marginals);
    if (met) return bracket.high;
    // The mass jumps at this reward. The low end is solved again, to break ties as the high one
    // has.
    try_reward(levels, bracket.low * (1 - resolution));
    for (const Piece& piece : pieces_) copy(piece.run, trial_, high_);
    levels.read_marginals(high_, {}, least_);
    withdraw(bracket.spare, marginals);
    return bracket.high;
  }

 private:
  /// Rewards that are relatively this close count as equal.
  static constexpr double resolution = sum_rounding;
  /// The mass is interpolated only between rewards that are within this factor.
  static constexpr double widest_interpolation = 4;
  /// An interpolated step is lengthened by this factor, so that both ends of the bracket move.
  static constexpr double overshoot = 1.1;

  /// Two rewards, the mass that is lacking at the lower, and that to spare at the higher.
  struct Bracket {
    double low = 0;
    double high = 0;
    Units lacking = 0;
    Units spare = 0;

    [[nodiscard]] double middle() const { return std::sqrt(low) * std::sqrt(high); }

    [[nodiscard]] double interpolate(bool from_low) const {
      const double share =
          static_cast<double>(from_low ? lacking : spare) / static_cast<double>(lacking + spare);
      const double step = (high - low) * std::min(overshoot * share, (1 + share) / 2);
      return from_low ? low + step : high - step;
    }
  };

  struct Piece {
    Levels::Run run;
    /// That of all its gaps at the high end.
    Units level = 0;
  };

  static void copy(const Levels::Run& run, const Array<Units>& from, Array<Units>& to) {
    std::copy(from.begin() + run.first, from.begin() + run.end, to.begin() + run.first);
  }

  /// The changes of level from `left` through a run to `right`, which is the weight left behind.
  static Units variation(const Levels::Run& run, const Array<Units>& levels, Units left,
                         Units right) {
    Units sum = 0;
    for (int k = run.first; k < run.end; left = levels[k++]) sum += std::abs(levels[k] - left);
    return sum + std::abs(right - left);
  }

  /// How much less a piece moves at these levels than at the high end.
  static Units shortfall(const Piece& piece, const Array<Units>& levels) {
    const Levels::Run& run = piece.run;
    const Units at_high = std::abs(piece.level - run.left) + std::abs(run.right - piece.level);
    return (variation(run, levels, run.left, run.right) - at_high) / 2;
  }

  /// Solves the pieces into `trial_`, and returns their shortfall.
  Units try_reward(Levels& levels, double reward) {
    Units missing = 0;
    for (const Piece& piece : pieces_) {
      levels.solve(piece.run, {.ceiling = reward}, trial_);
      missing += shortfall(piece, trial_);
    }
    return missing;
  }

  /// Returns true once the high end moves the right mass, and false if the bracket closes first.
  bool narrow(Levels& levels, Bracket& bracket, Units dust) {
    double reward = bracket.middle();
    while (bracket.high - bracket.low > resolution * bracket.high) {
      const Units lacking = try_reward(levels, reward) - bracket.spare;
      const bool too_low = lacking > dust;
      (too_low ? bracket.low : bracket.high) = reward;
      const Units before =
          std::exchange(too_low ? bracket.lacking : bracket.spare, too_low ? lacking : -lacking);
      too_low ? accept_low() : accept_high();
      if (std::abs(lacking) <= dust) return true;
      // Interpolation goes on for as long as it halves the error.
      const bool smooth =
          std::abs(lacking) < before / 2 && bracket.high < widest_interpolation * bracket.low;
      reward = smooth ? bracket.interpolate(too_low) : bracket.middle();
    }
    return false;
  }

  /// Keeps a piece for the next trial, unless it is settled.
  void keep(Piece piece) {
    pace_.add(piece.run.end - piece.run.first);
    const Units reach = (variation(piece.run, low_, piece.level, piece.level) + 1) / 2;
    piece.run.least = std::max(piece.run.least, piece.level - reach);
    piece.run.most = std::min(piece.run.most, piece.level + reach);
    if (reach > 0) next_.push_back(piece);
  }

  void accept_low() {
    next_.clear();
    for (const Piece& piece : pieces_) {
      copy(piece.run, trial_, low_);
      has_high_ ? keep(piece) : next_.push_back(piece);
    }
    std::swap(pieces_, next_);
  }

  void accept_high() {
    has_high_ = true;
    next_.clear();
    for (const Piece& piece : pieces_) {
      const Levels::Run& run = piece.run;
      copy(run, trial_, high_);
      for (Levels::Run part = run; part.first < run.end; part.first = part.end) {
        const Units level = high_[part.first];
        for (part.end = part.first; part.end < run.end && high_[part.end] == level;) ++part.end;
        part.right = part.end < run.end ? high_[part.end] : run.right;
        keep({part, level});
        part.left = level;
      }
    }
    std::swap(pieces_, next_);
  }

  /// Takes `mass` off each side's marginals, down to `least_`. The two differ by augmenting paths
  /// of one cost, which do not nest, so going from the left takes off both ends of the same paths.
  void withdraw(Units mass, Amounts& marginals) const {
    const auto from_side = [&](Array<Units>& amounts, const Array<Units>& least) {
      Units left = mass;
      for (int k = 0; k < amounts.size() && left > 0; ++k) {
        const Units part = std::min(left, amounts[k] - least[k]);
        amounts[k] -= part;
        left -= part;
      }
    };
    from_side(marginals.sources, least_.sources);
    from_side(marginals.targets, least_.targets);
  }

  /// The levels at the ends of the bracket, and at a reward between them.
  Array<Units> low_, high_, trial_;
  Array<Piece> pieces_, next_;
  /// Until some trial moves enough, the one piece is the whole line, and its level is nominal.
  bool has_high_ = false;
  Amounts least_;
  Pace pace_;
};

}  // namespace kantor::detail
