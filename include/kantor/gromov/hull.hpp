#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "kantor/core/invariant.hpp"
#include "kantor/gromov/model.hpp"

namespace kantor::detail {

/// A plan that the simplex gave, or a mixture of such plans.
struct Atom {
  Links links;
  Marginals loads;
  Tally tally;
};

/// The current plan as a mixture of atoms, with all that its objective needs.
///
/// Where the optimum lies inside a face, Frank-Wolfe steps zigzag between that face's vertices and
/// close the gap only as 1 / steps. Keeping the vertices turns the objective into a small function
/// of their weights w, whose structure cost is w' B w / 2 with B(k, l) = <atom k, field of atom l>.
class Hull {
 public:
  static constexpr int capacity = 128;

  /// Sum to 1. `prune` removes the atoms whose weight is 0.
  Array<double> weights;

  void clear(const GromovModel& model) {
    model_ = &model;
    weights.clear();
    overlaps_.resize(capacity * capacity);
  }

  [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }
  [[nodiscard]] const Atom& atom(int k) const { return atoms_[static_cast<std::size_t>(k)]; }
  /// B(k, l).
  [[nodiscard]] double overlap(int k, int l) const { return overlaps_[k * capacity + l]; }

  [[nodiscard]] int heaviest() const {
    return static_cast<int>(std::max_element(weights.begin(), weights.end()) - weights.begin());
  }

  [[nodiscard]] std::int64_t links() const {
    std::int64_t count = 0;
    for (int k = 0; k < size(); ++k) count += atom(k).links.size();
    return count;
  }

  /// Moves the plan by `step` towards `added`, which is left holding spare memory. `overlaps` has
  /// its entries of B with the atoms that are here.
  void add(Atom& added, const Array<double>& overlaps, double step) {
    const int last = size();
    if (std::ssize(atoms_) == last) atoms_.emplace_back();
    std::swap(slot(last), added);
    for (int k = 0; k < last; ++k) {
      set_overlap(k, last, overlaps[k]);
      weights[k] *= 1 - step;
    }
    set_overlap(last, last, 2 * atom(last).tally.structure);
    weights.push_back(step);
    prune();
  }

  void prune() {
    for (int k = size() - 1; k >= 0; --k) {
      if (weights[k] <= 0) remove(k);
    }
    const double total = sum_of(weights);
    for (double& weight : weights) weight /= total;
  }

  /// Merges atoms, without moving the plan, until another fits and memory is in proportion.
  void make_room() {
    const std::int64_t n = model_->n();
    const std::int64_t m = model_->m();
    while (size() == capacity || (size() > 1 && links() > 2 * (n * m + capacity * (n + m)))) {
      merge_heaviest();
    }
  }

  /// Makes the plan the only atom.
  void collapse() {
    while (size() > 1) merge_heaviest();
  }

  /// The mixture of the atoms' penalties, which is at least the mixture's penalty.
  [[nodiscard]] double mixed_penalty() const {
    double sum = 0;
    for (int k = 0; k < size(); ++k) sum += weights[k] * atom(k).tally.penalty;
    return sum;
  }

  void mix_loads(const Array<double>& shares, Marginals& loads) const {
    loads.clear(model_->n(), model_->m());
    for (int k = 0; k < size(); ++k) loads.add(shares[k], atom(k).loads);
  }

  [[nodiscard]] Tally tally() {
    if (size() == 1) return atom(0).tally;
    Tally tally;
    for (int k = 0; k < size(); ++k) {
      tally.features += weights[k] * atom(k).tally.features;
      tally.feature_size += weights[k] * atom(k).tally.feature_size;
      tally.structure += weights[k] * dot(&overlaps_[k * capacity], weights.data(), size()) / 2;
    }
    mix_loads(weights, loads_);
    tally.penalty = model_->penalty.value(loads_);
    return tally;
  }

  /// A stop leaves `plan` as it was.
  void write(Links& plan) {
    if constexpr (checks_invariants) check();
    written_.clear();
    for (int k = 0; k < size(); ++k) {
      combine(1, written_, weights[k], atom(k).links, merged_);
      std::swap(written_, merged_);
    }
    std::swap(plan, written_);
  }

  /// Checks that this is a mixture of plans, with room for another.
  void check() const {
    invariant(size() < capacity, "the hull has room for the next atom");
    invariant(std::abs(sum_of(weights) - 1) <= capacity * machine_epsilon, "the weights sum to 1");
    for (int k = 0; k < size(); ++k) {
      const Links& links = atom(k).links;
      const auto disordered = [](const Link& a, const Link& b) { return !precedes(a, b); };
      invariant(weights[k] > 0, "every atom has weight");
      invariant(std::adjacent_find(links.begin(), links.end(), disordered) == links.end(),
                "an atom lists each of its pairs once, in order");
      // An overflow makes NaNs, and is reported to the caller later.
      invariant(!std::islessgreater(overlap(k, k), 2 * atom(k).tally.structure),
                "an atom's overlap with itself is twice its structure cost");
      for (int l = 0; l < k; ++l)
        invariant(!std::islessgreater(overlap(k, l), overlap(l, k)), "overlaps are symmetric");
    }
  }

 private:
  Atom& slot(int k) { return atoms_[static_cast<std::size_t>(k)]; }
  void set_overlap(int k, int l, double value) {
    overlaps_[k * capacity + l] = overlaps_[l * capacity + k] = value;
  }

  void remove(int k) {
    const int last = size() - 1;
    if (k != last) {
      std::swap(slot(k), slot(last));
      for (int l = 0; l < last; ++l) set_overlap(k, l, overlap(last, l == k ? last : l));
      weights[k] = weights[last];
    }
    weights.pop_back();
  }

  /// Light atoms are the ones that may yet be dropped, which a merged one seldom is.
  void merge_heaviest() {
    const int gone = heaviest();
    const double weight = std::exchange(weights[gone], 0);
    const int kept = heaviest();
    weights[kept] += weight;
    const double t = weight / weights[kept];

    Atom& to = slot(kept);
    const Atom& from = atom(gone);
    combine(1 - t, to.links, t, from.links, merged_);
    std::swap(to.links, merged_);
    to.loads.move_towards(from.loads, t);
    to.tally = mix_tallies(to.tally, from.tally, overlap(kept, gone), t);
    to.tally.penalty = model_->penalty.value(to.loads);
    for (int l = 0; l < size(); ++l)
      set_overlap(kept, l, mix(overlap(kept, l), overlap(gone, l), t));
    set_overlap(kept, kept, 2 * to.tally.structure);
    remove(gone);
  }

  const GromovModel* model_ = nullptr;
  /// Those beyond `size()` only keep their memory.
  std::vector<Atom> atoms_;
  Array<double> overlaps_;
  Links merged_, written_;
  Marginals loads_;
};

}  // namespace kantor::detail
