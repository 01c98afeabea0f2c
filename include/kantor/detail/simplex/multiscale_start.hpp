#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/problem/sample.hpp"
#include "kantor/detail/simplex/marginal_search.hpp"

namespace kantor::detail {

/// Guesses the targets' potentials: solves a sample of the problem, itself from such a start, and
/// extends the sample's potentials to all targets by a c-transform. The sampling is ours.
class MultiscaleStart {
 public:
  /// Must precede `make`, unless that is to go on from where a stop ended a solve of the same
  /// shape. A guess changes only the time, so this is safe even if the problem has changed since.
  void forget() { stage_ = Stage::nothing; }

  /// Null if the problem is too small to gain from a guess. Valid until the next call.
  const Guess* make(const CostRows& cost, const Problem& problem, int threads) {
    if (std::min(cost.rows(), cost.cols()) < tuning::fewest_points_for_multiscale()) return nullptr;
    if (tuning::sparsest_sampled * cost.entries() < std::int64_t{cost.rows()} * cost.cols() ||
        cost.defies_sampling())
      return nullptr;
    // The entropic warm start on all pairs needs no guess, but it cannot find the price of mass.
    if (!Pricing::uses_shortlists(cost) && !problem.mass && !problem.smooth()) return nullptr;
    if (stage_ == Stage::nothing) draw_sample(cost, problem);
    if (stage_ == Stage::drawn) solve_sample(cost, threads);
    if (stage_ == Stage::solved) extend(cost, threads);
    return stage_ == Stage::extended ? &guess_ : nullptr;
  }

 private:
  enum class Stage { nothing, drawn, solved, extended, failed };

  void draw_sample(const CostRows& cost, const Problem& problem) {
    sample_.draw(cost, problem,
                 {.widest = 0, .widest_quartiles = tuning::widest_quartiles, .empty_points = true});
    if (!coarser_) coarser_ = std::make_unique<MultiscaleStart>();
    coarser_->forget();
    search_.forget();
    state_.forget();
    stage_ = Stage::drawn;
  }

  void solve_sample(const CostRows& cost, int threads) {
    try {
      with_subset(cost, sample_.rows, sample_.cols, [&](const CostRows& part) {
        if (part.entries() > tuning::most_stored_sample() ||
            MarginalSearch::suits(part, sample_.problem))
          return solve(part, threads);
        solve(StoredRows(part, threads, stored_), threads);
      });
      stage_ = Stage::solved;
    } catch (const InvalidInput&) {
      stage_ = Stage::failed;  // A sample can overflow where the whole does not.
    }
  }

  void extend(const CostRows& cost, int threads) {
    Potentials& guess = guess_.potentials;
    guess.f.assign(cost.rows(), -infinity);
    for (int k = 0; k < sample_.rows.size(); ++k)
      guess.f[sample_.rows[k]] = solution_.potentials.f[k];
    RowPasses(cost, threads, &state_.passes).column_minima(guess.f, guess.g);
    guess.mass = solution_.potentials.mass;
    for (double& g : guess.g) g = std::abs(g) < far_away ? g - guess.mass : 0;
    if (sample_.problem.smooth()) extend_marginals();
    stage_ = Stage::extended;
  }

  void extend_marginals() {
    const auto n = static_cast<int>(sample_.rows.size());
    guess_.representative = sample_.row_of;
    for (const int j : sample_.col_of) guess_.representative.push_back(j < 0 ? j : n + j);
    guess_.marginals.assign(n + sample_.cols.size(), 0);
    for (const PlanEntry& entry : solution_.entries) {
      guess_.marginals[entry.source] += entry.mass;
      guess_.marginals[n + entry.target] += entry.mass;
    }
    const SpanningTree& tree = state_.tree;
    double squares = 0;
    double joined = 1;
    for (int top = tree.next(tree.root()); top != tree.root(); top = tree.after(top)) {
      if (tree.size(top) == 1) continue;
      squares += 1.0 * tree.size(top) * tree.size(top);
      joined += tree.size(top);
    }
    guess_.component_size = 1 + SimilarityOrder::run * squares / joined;
  }

  void solve(const CostRows& cost, int threads) {
    const NetworkSimplex options{.threads = threads};
    Simplex simplex(cost, sample_.problem, options, state_);
    if (state_.basis == SimplexState::Basis::whole && !search_.unfinished()) {
      InitialBasis(simplex).from_last_basis();
    } else {
      const Guess* guess = coarser_->make(cost, sample_.problem, threads);
      search_.start(guess, simplex, threads);
    }
    optimise(simplex, Goal::start);
    simplex.read_basis(solution_);
  }

  Stage stage_ = Stage::nothing;
  Sample sample_;
  CostStore stored_;
  SimplexState state_;
  MarginalSearch search_;
  ExactSolution solution_;
  Guess guess_;
  std::unique_ptr<MultiscaleStart> coarser_;
};

}  // namespace kantor::detail
