#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>

#include "kantor/detail/dense/annealing.hpp"
#include "kantor/detail/dense/digits.hpp"
#include "kantor/detail/dense/dual_simplex.hpp"
#include "kantor/detail/problem/exact_solution.hpp"

namespace kantor::detail::dense {

/// Solves a small balanced problem by annealing and the dual simplex, on a copy of the costs
/// between the points that have weight. It gives up wherever rounding could matter.
class Transport {
 public:
  /// Fills in the entries and the potentials, with -inf for the points without weight, or returns
  /// false. `start`, if given, has potentials for all the targets. Otherwise it `resumes` from the
  /// last solve, if asked, which must have succeeded.
  bool solve(const CostRows& cost, const Problem& problem, const double* start, bool resumes,
             std::int64_t most_pivots, ExactSolution& solution) {
    if (!sides_[0].read(problem.source) || !sides_[1].read(problem.target)) return false;
    const int n = sides_[0].size();
    const int m = sides_[1].size();
    if (n * m > tuning::most_transport_pairs()) return false;
    // One block, since an allocator returns several such to the system, and must fault them in
    // anew.
    rooms_[0] =
        memory_.reserve(Table::room_for(n, m) + Table::room_for(m, n) + Annealing::room_for(n, m));
    rooms_[1] = rooms_[0] + Table::room_for(n, m);
    rooms_[2] = rooms_[1] + Table::room_for(m, n);
    read_table(cost);
    transpose();
    simplex_.open({{&table_, &transposed_}, {sides_[0].weights.data(), sides_[1].weights.data()}});
    most_pivots = std::min<std::int64_t>(most_pivots, tuning::most_pivots_per_point * (n + m));
    const bool guessed = start != nullptr ? span_from(start) : resumes && span_from_last_tree();
    const bool optimal =
        (guessed && optimise(cost, std::min<std::int64_t>(
                                       most_pivots, tuning::most_pivots_from_guess(n + m)))) ||
        (span_afresh() && optimise(cost, most_pivots));
    return optimal && read_flows(solution) && read_potentials(cost, solution);
  }

  [[nodiscard]] std::int64_t pivots() const { return simplex_.pivots(); }

 private:
  /// The points that have weight.
  struct Side {
    Array<int> points;
    Array<double> weights;

    [[nodiscard]] int size() const { return static_cast<int>(points.size()); }

    /// False if there are too many, or if one is so light that the flows' rounding would show in
    /// it.
    bool read(const MarginalConstraint& side) {
      constexpr double least_share = 1e-10;
      if (!(side.total > least_factor && side.total < largest_factor)) return false;
      points.clear();
      weights.clear();
      points.reserve(std::min(side.size(), tuning::most_transport_points));
      weights.reserve(std::min(side.size(), tuning::most_transport_points));
      for (int k = 0; k < side.size(); ++k) {
        const double weight = side.weights[k];
        if (weight == 0) continue;
        if (weight < least_share * side.total || size() == tuning::most_transport_points)
          return false;
        points.push_back(k);
        weights.push_back(weight);
      }
      return true;
    }
  };

  struct Subtree {
    Sum excess;
    double gross = 0;
  };

  void read_table(const CostRows& cost) {
    table_.lend(rooms_[0]);
    if (sides_[0].size() == cost.rows() && sides_[1].size() == cost.cols())
      return table_.copy(cost);
    table_.gather(cost, sides_[0].points, sides_[1].points);
  }

  void transpose() {
    transposed_.lend(rooms_[1]);
    transposed_.transpose(table_);
  }

  /// Among tied pairs the pivots could wander for long. Costs that are perturbed, by far more than
  /// rounding and far less than they differ, lead to a basis that is optimal for the true ones too.
  bool optimise(const CostRows& cost, std::int64_t most_pivots) {
    using Outcome = DualSimplex::Outcome;
    constexpr double perturbation = 0x1p-32;
    const double* const f = simplex_.potentials(0).data();
    const double* const g = simplex_.potentials(1).data();
    double size = 0;
    for (int i = 0; i < sides_[0].size(); ++i) size = std::max(size, std::abs(f[i]));
    for (int j = 0; j < sides_[1].size(); ++j) size = std::max(size, std::abs(g[j]));
    Outcome outcome = simplex_.optimise(
        most_pivots, tuning::most_degenerate_pivots(simplex_.tree().nodes()), sum_rounding * size);
    if (outcome != Outcome::tied) return outcome == Outcome::optimal;
    size = std::max(size, typical_gap(table_, f, g));
    table_.perturb(perturbation * (size > 0 ? size : table_.least_magnitude()));
    transpose();
    if (simplex_.tighten(0) && simplex_.span())
      outcome = simplex_.optimise(most_pivots, INT_MAX, 0);
    read_table(cost);
    if (outcome != Outcome::optimal) transpose();
    return outcome == Outcome::optimal;
  }

  /// False if these potentials are of no use.
  bool span_from(const double* start) {
    for (int j = 0; j < sides_[1].size(); ++j)
      simplex_.potentials(1)[j] = start[sides_[1].points[j]];
    return simplex_.tighten(0) && simplex_.span();
  }

  /// The same for the last tree. Its potentials follow any change that is a sum of terms in the
  /// row and in the column alone, as the last potentials would not.
  bool span_from_last_tree() {
    const int n = sides_[0].size();
    const int m = sides_[1].size();
    return simplex_.tree().has_shape(n, m) &&
           simplex_.retake_tree() <= tuning::most_disorder(n + m) && simplex_.tighten(0) &&
           (simplex_.tree_is_tight() || simplex_.span());
  }

  bool span_afresh() {
    Array<double>& g = simplex_.potentials(1);
    std::fill_n(g.data(), sides_[1].size(), 0.0);
    if (!simplex_.tighten(0) || !simplex_.tighten(1)) return false;
    if (sides_[0].size() + sides_[1].size() >= tuning::fewest_annealed_points()) {
      Annealing(table_, sides_[0].weights.data(), sides_[1].weights.data(), rooms_[2])
          .improve(simplex_.potentials(0).data(), g.data());
      if (!simplex_.tighten(0)) return false;
    }
    return simplex_.span();
  }

  /// Computes the flows afresh from the weights. As in `SpanningTree::compute_flows`, an excess
  /// within the rounding of its subtree's weights counts as none.
  bool read_flows(ExactSolution& solution) {
    const int n = sides_[0].size();
    const Array<int>& order = simplex_.tree().order();
    subtrees_.resize(order.size());
    for (int v = 0; v < order.size(); ++v) {
      const double supply = v < n ? sides_[0].weights[v] : -sides_[1].weights[v - n];
      subtrees_[v] = {Sum(supply), std::abs(supply)};
    }
    solution.entries.clear();
    solution.entries.reserve(2 * order.size());
    double size = 0;
    double mass = 0;
    for (std::int64_t k = order.size() - 1; k > 0; --k) {
      const int v = order[k];
      const auto& [excess, gross] = subtrees_[v];
      const double flow = v < n ? excess.value() : -excess.value();
      if (flow <= weight_rounding * gross) continue;
      Subtree& above = subtrees_[simplex_.tree().parent(v)];
      above.excess += excess;
      above.gross += gross;
      const auto [i, j] = simplex_.tree().pair_above(v);
      const double cost = table_.row(i)[j];
      solution.entries.push_back({{sides_[0].points[i], sides_[1].points[j], flow}, cost});
      size += flow * std::abs(cost);
      mass += flow;
    }
    mean_cost_ = size / mass;
    return size < far_away;
  }

  /// Computes the potentials afresh from the tree, and checks all pairs against them.
  bool read_potentials(const CostRows& cost, ExactSolution& solution) {
    const Array<double>& f = simplex_.potentials(0);
    Array<double>& g = simplex_.potentials(1);
    double largest = simplex_.retrace();
    // A plan that costs nothing has no digits to spare, but may need no prices.
    if (!leave_enough_digits(largest, mean_cost_)) {
      std::fill_n(g.data(), sides_[1].size(), 0.0);
      largest = 0;
    }
    simplex_.tighten(0);
    write(sides_[0], f, cost.rows(), solution.potentials.f);
    write(sides_[1], g, cost.cols(), solution.potentials.g);
    solution.potentials.mass = 0;
    const Potentials& found = solution.potentials;
    // Costs that tie but for their own rounding add it up along the tree.
    constexpr double harmless_share = 1e-11;
    const double allowed = std::max(sum_rounding * largest, harmless_share * mean_cost_);
    return std::all_of(solution.entries.begin(), solution.entries.end(), [&](const auto& entry) {
      return entry.cost - found.g[entry.target] - found.f[entry.source] <= allowed;
    });
  }

  static void write(const Side& side, const Array<double>& own, int size, Array<double>& all) {
    all.assign(size, -infinity);
    for (int k = 0; k < side.size(); ++k) all[side.points[k]] = own[k];
  }

  std::array<Side, 2> sides_;
  Table table_, transposed_;
  Buffer memory_;
  /// For the table, its transpose and the annealing.
  std::array<double*, 3> rooms_{};
  DualSimplex simplex_;
  Array<Subtree> subtrees_;
  /// The mean magnitude of the costs that the plan uses.
  double mean_cost_ = 0;
};

}  // namespace kantor::detail::dense
