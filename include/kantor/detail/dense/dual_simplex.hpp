#pragma once

// The dual network simplex on a dense table, with all weights positive.
//
// A basis is a spanning tree of tight pairs, at potentials that no pair violates. The tree fixes
// the flows, of which some are negative. A pivot removes such a pair, which cuts the tree in two,
// and moves the potentials of one part until a pair that crosses the cut the other way is tight.
// Unlike the primal simplex, it can start from any potentials and needs no pricing to end.

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/detail/dense/table.hpp"
#include "kantor/detail/dense/tree.hpp"
#include "kantor/detail/dense/tuning.hpp"

namespace kantor::detail::dense {

class DualSimplex {
 public:
  enum class Outcome { optimal, tied, failed };

  /// By side: the rows, then the columns.
  struct Input {
    /// The table and its transpose, both copies.
    std::array<const Table*, 2> tables;
    std::array<const double*, 2> weights;
  };

  /// Of the rows (side 0) or of the columns, padded with -inf.
  [[nodiscard]] Array<double>& potentials(int side) { return sides_.data()[side].potentials; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] std::int64_t pivots() const { return pivots_; }

  /// Sets all potentials to 0, and leaves the tree as it is. What the input points to must outlive
  /// the solve.
  void open(const Input& input) {
    for (std::size_t s = 0; s < 2; ++s) {
      Side& side = sides_[s];
      side.table = input.tables[s];
      side.weights = input.weights[s];
      side.size = side.table->rows();
      side.first = s == 0 ? 0 : sides_[0].size;
      fill_padded(side.potentials, side.size, 0, -infinity);
      side.members.resize(side.size);
      side.saved.resize(side.size);
      side.search.open(side.size);
    }
    const int nodes = sides_[0].size + sides_[1].size;
    fill_padded(zeros_, nodes, 0, -infinity);
    leaving_.open(nodes);
    pivots_ = 0;
    reads_left_ = tuning::most_reads(sides_[0].size, sides_[1].size);
  }

  /// Raises the potentials of one side as far as the other's allow. False if one has no bound.
  bool tighten(int which) {
    Side& side = sides_.data()[which];
    const Side& other = sides_.data()[1 - which];
    bool bounded = true;
    for (int k = 0; k < side.size; ++k) {
      side.potentials[k] = kernels().least_difference(side.table->row(k), other.potentials.data(),
                                                      whole_panels(other.size));
      bounded &= std::abs(side.potentials[k]) < far_away;
    }
    return bounded;
  }

  /// Computes the potentials afresh from the root's, along the tree, which must be sorted. Returns
  /// the largest magnitude; infinity if the tree has a forbidden pair.
  double retrace() {
    Array<double>& f = sides_[0].potentials;
    Array<double>& g = sides_[1].potentials;
    double largest = 0;
    for (int k = 1; k < tree_.nodes(); ++k) {
      const int v = tree_.order()[k];
      const auto [i, j] = tree_.pair_above(v);
      double& potential = v == i ? f[i] : g[j];
      potential = sides_[0].table->row(i)[j] - (v == i ? g[j] : f[i]);
      largest = std::max(largest, std::abs(potential));
    }
    return largest;
  }

  /// Takes up the last solve's tree, and returns about how many pivots for each point lead from
  /// there to the optimum. As in simplex/disorder.hpp, it counts negative flows, and violated pairs
  /// in a sample of the rows.
  double retake_tree() {
    const double largest = retrace();
    if (!(largest < far_away)) return infinity;
    tree_.weigh(sides_[0].weights, sides_[1].weights);
    const auto& [rows, columns] = sides_;
    double product = 1;
    for (int sample = 0; sample < tuning::rows_to_judge; ++sample) {
      const int i = (2 * sample + 1) * rows.size / (2 * tuning::rows_to_judge);
      const double* const row = rows.table->row(i);
      const double limit = rows.potentials[i] - sum_rounding * largest;
      int count = 1;
      for (int j = 0; j < columns.size; ++j)
        count += row[j] - columns.potentials[j] < limit ? 1 : 0;
      product *= count;
    }
    return std::pow(product, 1.0 / tuning::rows_to_judge) - 1 +
           tuning::disorder_of_negative_flow * tree_.negative_flows() / tree_.nodes();
  }

  /// Whether the tree is still a basis after `tighten`: no pair in it is off by more than rounding.
  [[nodiscard]] bool tree_is_tight() const {
    return std::all_of(tree_.order().begin() + 1, tree_.order().end(), [&](int v) {
      const auto [i, j] = tree_.pair_above(v);
      const double f = sides_[0].potentials[i];
      const double g = sides_[1].potentials[j];
      return sides_[0].table->row(i)[j] - g - f <= weight_rounding * (std::abs(f) + std::abs(g));
    });
  }

  /// Makes a basis near the potentials, which must be feasible. As in Prim's algorithm, a tree
  /// grows by the nearest point, but its own potentials move to make that pair tight. False if
  /// forbidden pairs part the points.
  bool span() {
    tree_.open(sides_[0].size, sides_[1].size);
    // The rows in the tree have the potentials `saved` + shift, and the columns `saved` - shift.
    double shift = 0;
    double surplus = 0;
    for (Side& side : sides_) side.search.clear();
    std::size_t s = 0;
    // The rounding of the weights ends at the root, where it must not swamp a light point.
    const double* const a = sides_[0].weights;
    auto k = static_cast<int>(std::max_element(a, a + sides_[0].size) - a);
    for (int parent = Tree::none, left = tree_.nodes();;) {
      Side& side = sides_[s];
      Side& other = sides_[1 - s];
      side.saved[k] = std::exchange(side.potentials[k], -infinity) + (s == 0 ? -shift : shift);
      surplus += s == 0 ? side.weights[k] : -side.weights[k];
      tree_.attach(side.first + k, parent);
      if (--left == 0) break;
      side.search.close(k);
      const Nearest across =
          other.search.relax(side.table->row(k), other.potentials.data(), -side.saved[k], k);
      const auto nearest = [&, joined = s](std::size_t of) {
        return of != joined ? across
                            : side.search.two_nearest(side.search.distances(), zeros_.data());
      };
      // Growing towards a balance is dual ascent, and gives most flows the right sign.
      s = surplus > 0 ? 1 : 0;
      Nearest next = nearest(s);
      if (next.value == infinity) next = nearest(s = 1 - s);
      if (!(std::abs(next.value) < far_away)) return false;
      shift = s == 0 ? -next.value : next.value;
      k = next.place;
      parent = sides_[1 - s].first + sides_[s].search.origin(k);
    }
    for (Side& side : sides_) std::copy_n(side.saved.data(), side.size, side.potentials.data());
    tree_.complete();
    tree_.weigh(sides_[0].weights, sides_[1].weights);
    return true;
  }

  /// Pivots until no flow is negative, and then sorts the tree. It is `tied` once so many pivots
  /// have moved the potentials by no more than `tie`. It has `failed` at `most_pivots` in all, once
  /// it has read too many pairs, or if forbidden pairs leave no way.
  Outcome optimise(std::int64_t most_pivots, int most_degenerate, double tie) {
    Pace pace;
    while (true) {
      const Nearest worst = leaving_.two_nearest(tree_.urgencies(), zeros_.data());
      if (worst.value >= 0) break;
      if (pivots_ >= most_pivots || reads_left_ < 0) return Outcome::failed;
      if (most_degenerate < 0) return Outcome::tied;
      const double step = pivot(worst.place);
      if (!(step < far_away)) return Outcome::failed;
      most_degenerate -= step <= tie ? 1 : 0;
      ++pivots_;
      pace.add(tree_.nodes());
    }
    tree_.sort();
    return Outcome::optimal;
  }

 private:
  struct Side {
    const Table* table = nullptr;
    const double* weights = nullptr;
    int size = 0;
    /// Its first node in the tree.
    int first = 0;
    Array<double> potentials, saved;
    /// Its points in the smaller part of a cut.
    Array<int> members;
    Search search;
  };

  /// Removes the pair above the node v, whose flow is negative. Returns how far the potentials
  /// move; if that is not finite, nothing else is valid.
  double pivot(int v) {
    // A subtree whose top is a row lacks mass, so its columns must take some from outside.
    const bool inside = 2 * tree_.size(v) <= tree_.nodes();
    const std::size_t s = (v < sides_[0].size) == inside ? 1 : 0;
    Side& near = sides_[s];
    Side& far = sides_[1 - s];
    const int reaching = tree_.list(v, inside, s, near.members.data());
    const int hidden = tree_.list(v, inside, 1 - s, far.members.data());
    if (reaching == 0) return infinity;
    reads_left_ -= std::int64_t{reaching} * far.size;
    for (int k = 0; k < hidden; ++k)
      far.saved[k] = std::exchange(far.potentials[far.members[k]], -infinity);
    const int from =
        kernels_->nearest_row(near.table->row(0), near.table->stride(), near.members.data(),
                              reaching, near.potentials.data(), far.potentials.data(), far.size);
    const Nearest to = far.search.two_nearest(near.table->row(from), far.potentials.data());
    const double step = to.value - near.potentials[from];
    if (!(step < far_away)) return infinity;
    for (int k = 0; k < reaching; ++k) near.potentials[near.members[k]] += step;
    for (int k = 0; k < hidden; ++k) far.potentials[far.members[k]] = far.saved[k] - step;
    const int near_end = near.first + from;
    const int far_end = far.first + to.place;
    tree_.move_subtree(v, inside ? near_end : far_end, inside ? far_end : near_end);
    return step;
  }

  const DenseKernels* kernels_ = &dense_kernels();
  std::array<Side, 2> sides_;
  Tree tree_;
  Search leaving_;
  Array<double> zeros_;
  std::int64_t pivots_ = 0;
  /// The pairs that pivots may still read.
  std::int64_t reads_left_ = 0;
};

}  // namespace kantor::detail::dense
