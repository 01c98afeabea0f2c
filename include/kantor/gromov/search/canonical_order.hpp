#pragma once

// An order of a structure's points that depends on the data and not on how they were numbered, by
// colour refinement and individualisation (McKay and Piperno, "Practical graph isomorphism, II",
// 2014). Their search tree is cut to one path, which looks one step ahead. That can fail only where
// refinement cannot tell points apart even after one is singled out, as in strongly regular graphs.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>

#include "kantor/core/pace.hpp"
#include "kantor/gromov/structure.hpp"

namespace kantor::detail {

using Hash = std::uint64_t;

inline Hash hash_of(Hash first, Hash second) {
  return Random(Random(first).next() + second).next();
}

/// Numbers in a range as integers, whose sums do not depend on their order. It hides differences in
/// the last digits, and the unit and origin of the numbers.
class Quantiser {
 public:
  Quantiser() = default;
  Quantiser(double least, double greatest) : least_(least / 2) {
    const double half_range = greatest / 2 - least / 2;
    scale_ = half_range > 0 ? std::min(levels / half_range, far_away) : 0;
  }

  /// +inf is one level above the range.
  [[nodiscard]] Hash operator()(double x) const {
    const double level = x < infinity ? (x / 2 - least_) * scale_ + 0.5 : levels + 1;
    return static_cast<Hash>(static_cast<std::int64_t>(level));
  }

 private:
  static constexpr double levels = 0x1p28;

  double least_ = 0;
  double scale_ = 0;
};

class CanonicalOrder {
 public:
  /// Colours each point by its weight, its own entry and the sum of its row.
  void bind(const Structure& structure, const Array<double>& weights) {
    structure_ = &structure;
    n_ = structure.size();
    quantise_ = {structure.least(), structure.greatest()};
    has_labels_ = false;
    const Quantiser quantise_weight(0, *std::max_element(weights.begin(), weights.end()));
    total_ = 0;
    now_.clear(n_);
    for (int i = 0; i < n_; ++i) {
      const double* line = line_of(structure.lines(0), i, buffer_);
      Hash sum = 0;
      for (int k = 0; k < n_; ++k) sum += quantise_(line[k]);
      total_ += sum;
      // The sum leads, so that a change in the last digit of an entry seldom changes the order.
      constexpr unsigned low_bits = 16;
      const Hash own = hash_of(quantise_(line[i]), quantise_weight(weights[i]));
      now_.signatures[i] = (sum << low_bits) + (own >> (64 - low_bits));
    }
    refine();
  }

  [[nodiscard]] bool discrete() const { return now_.cells == n_; }
  [[nodiscard]] int cells() const { return now_.cells; }
  /// Equal for the points that nothing has told apart.
  [[nodiscard]] Hash colour(int point) const { return now_.colours[point]; }

  /// Tells points of one colour apart by these marks.
  void distinguish(const Array<Hash>& marks) {
    for (int i = 0; i < n_; ++i) now_.signatures[i] += marks[i];
    refine();
  }

  /// Breaks the remaining ties.
  void complete() {
    spent_ = 0;
    for (int first = 0; !discrete(); ++first) {
      while (now_.ends[first] - first > 1) single_out(choose_in(first));
    }
  }

  /// The point at each place.
  [[nodiscard]] const Array<int>& points() const { return now_.points; }
  /// Equal for two numberings of one structure, and as a rule different for two structures.
  [[nodiscard]] Hash fingerprint() const { return now_.trace; }
  /// Grows with the sum of the entries, on the scale of their range.
  [[nodiscard]] Hash total() const { return total_; }

 private:
  /// Points in cells of one colour, in a canonical order of the cells.
  struct Partition {
    Array<int> points;
    /// For the first place of each cell, the place after its last.
    Array<int> ends;
    Array<Hash> colours;
    /// A point's own marks, plus the sum over k of label(k, point) heard[k].
    Array<Hash> signatures;
    /// The colours that the signatures know of.
    Array<Hash> heard;
    int cells = 0;
    /// Sums up every split so far.
    Hash trace = 0;

    void clear(int n) {
      points.resize(n);
      std::iota(points.begin(), points.end(), 0);
      ends.assign(n, n);
      colours.assign(n, 1);
      heard.assign(n, 0);
      signatures.assign(n, 0);
      cells = 1;
      trace = 0;
    }
  };

  /// Splits cells until the points of each have equal entries to every cell.
  void refine() {
    split_cells();
    while (!discrete() && spread_colours()) split_cells();
  }

  /// Brings the signatures up to date, and returns whether any colour had changed.
  bool spread_colours() {
    if (!has_labels_) make_labels();
    bool changed = false;
    Hash* const signatures = now_.signatures.data();
    for (int k = 0; k < n_; ++k) {
      const Hash change = now_.colours[k] - std::exchange(now_.heard[k], now_.colours[k]);
      if (change == 0) continue;
      changed = true;
      spend(n_);
      const std::uint32_t* labels = labels_.data() + std::int64_t{k} * n_;
      for (int i = 0, n = n_; i < n; ++i) signatures[i] += labels[i] * change;
    }
    return changed;
  }

  void make_labels() {
    paced_resize(labels_, std::int64_t{n_} * n_);
    std::uint32_t* label = labels_.data();
    for (int k = 0; k < n_; ++k) {
      const double* row = line_of(structure_->lines(0), k, buffer_);
      const double* column = line_of(structure_->lines(1), k, other_buffer_);
      for (int i = 0; i < n_; ++i) {
        const Hash entries = quantise_(row[i]) << 32U | quantise_(column[i]);
        *label++ = static_cast<std::uint32_t>(Random(entries).next());
      }
    }
    has_labels_ = true;
  }

  void split_cells() {
    spend(n_);
    for (int first = 0, end = 0; first < n_; first = end) {
      end = now_.ends[first];
      const auto differ = [&](int i, int k) { return now_.signatures[i] != now_.signatures[k]; };
      int* const points = now_.points.data();
      if (std::adjacent_find(points + first, points + end, differ) != points + end)
        split(first, end);
    }
  }

  /// The largest part keeps its colour, so that no point changes colour more than log2 n times
  /// (Hopcroft's rule).
  void split(int first, int end) {
    const auto signature = [&](int place) { return now_.signatures[now_.points[place]]; };
    std::sort(now_.points.begin() + first, now_.points.begin() + end, [&](int i, int k) {
      return std::tie(now_.signatures[i], i) < std::tie(now_.signatures[k], k);
    });
    int largest = first;
    for (int part = first, next = first; part < end; part = next) {
      while (next < end && signature(next) == signature(part)) ++next;
      now_.ends[part] = next;
      now_.trace = hash_of(now_.trace + static_cast<Hash>(next), signature(part));
      if (next - part > now_.ends[largest] - largest) largest = part;
    }
    for (int part = first; part < end; part = now_.ends[part]) {
      if (part == largest) continue;
      const Hash colour = Random(static_cast<Hash>(++now_.cells)).next();
      for (int place = part; place < now_.ends[part]; ++place)
        now_.colours[now_.points[place]] = colour;
    }
  }

  void single_out(int point) {
    --now_.signatures[point];
    refine();
  }

  /// The point of a cell whose singling out leaves the least trace. A cell whose first few points
  /// leave the same one is taken for an orbit of a symmetry, once that saves noticeable time.
  int choose_in(int first) {
    constexpr std::int64_t unnoticed_work = std::int64_t{1} << 22;
    constexpr int convincing = 4;
    const std::int64_t most_work = unnoticed_work + 2 * std::int64_t{n_} * n_ * n_;
    before_ = now_;
    int best = now_.points[first];
    Hash least = 0;
    bool alike = true;
    for (int k = 0; k < before_.ends[first] - first && spent_ < most_work; ++k) {
      if (alike && k >= convincing && spent_ > unnoticed_work) break;
      const int point = before_.points[first + k];
      single_out(point);
      alike = alike && (k == 0 || now_.trace == least);
      if (k == 0 || now_.trace < least) std::tie(least, best) = std::pair{now_.trace, point};
      now_ = before_;
    }
    return best;
  }

  void spend(int steps) {
    spent_ += steps;
    pace_.add(steps);
  }

  const Structure* structure_ = nullptr;
  int n_ = 0;
  Quantiser quantise_;
  Hash total_ = 0;
  /// Hashes of the entries, made only if there are ties.
  Array<std::uint32_t> labels_;
  bool has_labels_ = false;
  Partition now_, before_;
  std::int64_t spent_ = 0;
  Pace pace_;
  Array<double> buffer_, other_buffer_;
};

}  // namespace kantor::detail
