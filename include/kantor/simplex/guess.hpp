#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "kantor/core/threshold.hpp"
#include "kantor/cost/sample.hpp"
#include "kantor/cost/stored.hpp"
#include "kantor/simplex/marginal_search.hpp"
#include "kantor/simplex/simplex.hpp"
#include "kantor/simplex/solution.hpp"

namespace kantor::detail {

/// A problem with fewer points on either side gains nothing from a guess.
inline constexpr Threshold<int> fewest_points_for_guess{48};
/// A sample of up to 8 MB is copied, since reading it in place wastes most of each cache line.
inline constexpr Threshold<std::int64_t> most_stored_sample{1 << 20};

/// Guesses the targets' potentials: solves a sample of the problem, itself from a guess, and
/// extends the sample's potentials to all targets by a c-transform.
class Guess {
 public:
  /// Must precede `make`, unless that is to go on from where a stop ended a solve of the same
  /// shape. A guess changes only the time, so this is safe even if the problem has changed since.
  void forget() { stage_ = Stage::nothing; }

  /// Null if the problem is too small to gain from a guess. Valid until the next call.
  const Potentials* make(const CostRows& cost, const Problem& problem, int threads) {
    if (std::min(cost.rows(), cost.cols()) < fewest_points_for_guess()) return nullptr;
    // A sample is read as if it were dense, which must not take much longer than reading the cost.
    if (20 * cost.entries() < std::int64_t{cost.rows()} * cost.cols()) return nullptr;
    // An auction on all pairs needs no guess, but it cannot find the price of mass.
    if (!Pricing::needs_reserve(cost) && !problem.mass && !problem.smooth()) return nullptr;
    if (stage_ == Stage::nothing) draw_sample(cost, problem);
    if (stage_ == Stage::drawn) solve_sample(cost, threads);
    if (stage_ == Stage::solved) extend(cost, threads);
    return stage_ == Stage::extended ? &guess_ : nullptr;
  }

 private:
  enum class Stage { nothing, drawn, solved, extended, failed };

  void draw_sample(const CostRows& cost, const Problem& problem) {
    sample_.draw(cost, problem);
    if (!coarser_) coarser_ = std::make_unique<Guess>();
    coarser_->forget();
    search_.forget();
    simplex_.forget();
    stage_ = Stage::drawn;
  }

  void solve_sample(const CostRows& cost, int threads) {
    try {
      with_subset(cost, sample_.rows, sample_.cols, [&](const CostRows& part) {
        if (part.entries() > most_stored_sample()) return optimise(part, threads);
        optimise(StoredRows(part, threads, stored_), threads);
      });
      stage_ = Stage::solved;
    } catch (const InvalidInput&) {
      stage_ = Stage::failed;  // A sample can overflow where the whole does not.
    }
  }

  void extend(const CostRows& cost, int threads) {
    guess_.f.assign(cost.rows(), -infinity);
    for (int k = 0; k < sample_.rows.size(); ++k)
      guess_.f[sample_.rows[k]] = solution_.potentials.f[k];
    simplex_.passes().bind(cost, threads);
    simplex_.passes().column_minima(guess_.f, guess_.g);
    guess_.mass = solution_.potentials.mass;
    for (double& g : guess_.g) g = std::abs(g) < far_away ? g - guess_.mass : 0;
    stage_ = Stage::extended;
  }

  void optimise(const CostRows& cost, int threads) {
    const NetworkSimplex options;
    simplex_.bind(cost, sample_.problem, options, threads);
    if (simplex_.has_basis() && !search_.unfinished()) {
      simplex_.reuse_basis();
    } else {
      search_.start(cost, sample_.problem, coarser_->make(cost, sample_.problem, threads),
                    simplex_);
    }
    simplex_.optimise(Simplex::Goal::guess);
    solution_.read(simplex_.network(), simplex_.tree());
  }

  Stage stage_ = Stage::nothing;
  Sample sample_;
  CostStore stored_;
  Simplex simplex_;
  MarginalSearch search_;
  ExactSolution solution_;
  Potentials guess_;
  std::unique_ptr<Guess> coarser_;
};

}  // namespace kantor::detail
