#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/simplex/simplex.hpp"
#include "kantor/simplex/solution.hpp"

namespace kantor::detail {

/// Starts KL or L2 penalties on a large cloud from a basis that ordinary pivots have found. A
/// relaxed pivot takes a pass over its component, which under a stiff penalty is most of the cloud.
///
/// The optimum is the balanced transport between the marginals that its own potentials call for.
/// So this transports between guessed marginals, moves them towards those called for, and repeats.
class MarginalSearch {
 public:
  /// The next start does not resume one that a stop ended.
  void forget() { round_ = not_begun; }
  /// Whether a stop has left the simplex with the basis of one of the transports.
  [[nodiscard]] bool unfinished() const { return round_ >= 0; }

  /// Gives `simplex`, which is bound to this cost and problem, its first basis.
  void start(const CostRows& cost, const Problem& problem, const Potentials* guess,
             Simplex& simplex) {
    const bool suits = guess != nullptr && problem.smooth() && !problem.source.pinned() &&
                       !problem.target.pinned() && cost.cloud() != nullptr &&
                       cost.finder() != nullptr;
    const bool found = suits && round_ != failed && search(cost, problem, *guess, simplex);
    if (suits) simplex.restate(cost, problem);
    round_ = found ? not_begun : failed;
    found ? simplex.reuse_basis() : simplex.plant_basis(guess);
  }

 private:
  static constexpr int most_rounds = 16;
  // Values of `round_` outside a search.
  static constexpr int not_begun = -1;
  static constexpr int failed = -2;
  /// Marginals that miss by more than this share of the mass show a penalty so soft that they
  /// would swing. Its components are small.
  static constexpr double largest_error = 0.04;

  bool search(const CostRows& cost, const Problem& problem, const Potentials& guess,
              Simplex& simplex) {
    if (round_ == not_begun) {
      solution_.potentials = guess;
      simplex.passes().row_minima(guess.g, solution_.potentials.f);
      if (!call_for(problem, transport_)) return false;
      last_error_ = infinity;
      round_ = 0;
    }
    for (; round_ < most_rounds; ++round_) {
      simplex.restate(cost, transport_);
      simplex.has_basis() ? simplex.reuse_basis() : simplex.plant_basis(&guess);
      const Status status = simplex.optimise(Simplex::Goal::optimum);
      unwind_if_stopped(status);
      if (status != Status::converged) return false;
      solution_.read(simplex.network(), simplex.tree());
      solution_.attach_loose_points(simplex.network(), simplex.passes());
      if (!call_for(problem, wanted_)) return false;
      const double error = approach_wanted(round_ == 0);
      if (!(error < largest_error)) return false;
      if (error > 0.8 * std::exchange(last_error_, error)) break;
    }
    return true;
  }

  /// Moves the marginals by Barzilai and Borwein's step, and returns how far off they were.
  double approach_wanted(bool first) {
    const int n = transport_.source.size();
    const auto marginal = [&](Problem& of, int v) -> double& {
      return v < n ? of.source.weights[v] : of.target.weights[v - n];
    };
    const double mass = transport_.source.total;
    double along = 0;
    double change = 0;
    double error = 0;
    misses_.resize(std::int64_t{n} + transport_.target.size());
    for (int v = 0; v < misses_.size(); ++v) {
      const double miss = (marginal(wanted_, v) - marginal(transport_, v)) / mass;
      along += misses_[v] * (misses_[v] - miss);
      change += (misses_[v] - miss) * (misses_[v] - miss);
      error += std::abs(miss);
      misses_[v] = miss;
    }
    share_ = first || !(along > 0) ? 0.5 : std::min(share_ * along / change, 1.0);
    for (int v = 0; v < misses_.size(); ++v)
      marginal(transport_, v) =
          (1 - share_) * marginal(transport_, v) + share_ * marginal(wanted_, v);
    return equalise(transport_) ? error : infinity;
  }

  /// The marginals that the potentials call for, at the common shift that makes the totals equal.
  bool call_for(const Problem& problem, Problem& marginals) const {
    const Potentials& at = solution_.potentials;
    const auto fill = [](const Side& side, const Array<double>& u, double shift, Side& out) {
      out.weights.resize(side.size());
      for (int i = 0; i < side.size(); ++i)
        out.weights[i] = std::max(side.slope(i, u[i] + shift), 0.0);
      return sum_of(out.weights);
    };
    double high = 0;
    for (const double f : at.f) high = std::max(high, 4 * std::abs(f));
    for (const double g : at.g) high = std::max(high, 4 * std::abs(g));
    double low = -high;
    for (int halving = 0; halving < 44; ++halving) {
      checkpoint();
      const double shift = (low + high) / 2;
      const double offered = fill(problem.source, at.f, shift, marginals.source);
      (offered < fill(problem.target, at.g, -shift, marginals.target) ? high : low) = shift;
    }
    return equalise(marginals);
  }

  /// False unless the totals are usable and differ by little more than rounding.
  static bool equalise(Problem& marginals) {
    const double offered = marginals.source.total = sum_of(marginals.source.weights);
    const double wanted = marginals.target.total = sum_of(marginals.target.weights);
    if (!(offered > 1e-150 && offered < 1e150 && std::abs(offered - wanted) < 1e-7 * offered))
      return false;
    apply_rule(Balanced{}, marginals);
    return true;
  }

  Problem transport_, wanted_;
  ExactSolution solution_;
  Array<double> misses_;
  double share_ = 1;
  double last_error_ = infinity;
  int round_ = not_begun;
};

}  // namespace kantor::detail
