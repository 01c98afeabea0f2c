#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "kantor/backends.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simplex/cells/coarse_to_fine.hpp"
#include "kantor/detail/simplex/direct.hpp"
#include "kantor/detail/simplex/multiscale_start.hpp"

namespace kantor::detail {

/// Seconds for which passes over the cost may go on after a stop, for the sake of a lower bound.
/// The more points there are, the more of the time is needed to write the result.
inline double grace_for(const Problem& problem) {
  constexpr double many_points = 2e5;
  return Grace::brief / 2 /
         (1 + (1.0 * problem.source.size() + problem.target.size()) / many_points);
}

/// The exact back end. Unless a direct method solves the problem, it chooses a start, pivots to the
/// optimum, and checks it.
///
/// A *stop* is a time limit or a callback's refusal, and comes from the caller's `Watch`
/// (base/watch.hpp). The engine then returns `Status::stopped`.
class SimplexEngine {
 public:
  /// Whether the engine does better with a cloud's points than with its stored costs.
  static bool prefers_points(const CostRows& cloud, const Problem& problem) {
    return DirectMethods::prefer_points(cloud, problem) ||
           (cloud.dimension() <= tuning::solid_dimension && CoarseToFine::pays(cloud, problem));
  }

  /// The next solve starts from nothing.
  void reset() { shape_.reset(); }

  /// Starts from `start` if given, or else from where the last solve ended, if that had the same
  /// shape and is of use. The options must be checked.
  Summary solve(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
                const Potentials* start) {
    const std::pair shape{cost.rows(), cost.cols()};
    const bool follows = std::exchange(shape_, shape) == shape && start == nullptr;
    // An exception from a cost or a callback leaves nothing to resume from.
    const bool may_resume = std::exchange(resumable_, false) && follows;
    Simplex simplex(cost, problem, options, state_);
    if (!may_resume) forget();
    if (!may_resume || finished_) direct_.forget_stops();
    if (!follows) direct_.forget_answer();
    if (const auto proven = direct_.try_solve(simplex.network(), options, start, solution_))
      return *proven;
    if (direct_.left_guess()) {
      forget();
      start = &solution_.potentials;
    }
    return pivot(simplex, start, may_resume && start == nullptr && finished_, options.threads);
  }

  /// The same from nothing and without the direct methods, so that the plan is a basic one.
  Summary solve_by_pivots(const CostRows& cost, const Problem& problem,
                          const NetworkSimplex& options) {
    reset();
    forget();
    Simplex simplex(cost, problem, options, state_);
    return pivot(simplex, nullptr, false, options.threads);
  }

  /// Takes the place of `solve` when a stop comes before the cost can be used. No cost is below
  /// `floor`, if that is given.
  Summary give_up(const Problem& problem, std::optional<double> floor) {
    solution_.clear(problem);
    const bool bounded = floor && bound_by_floor(problem, *floor, solution_.potentials);
    Summary summary = solution_.certify(problem, Status::stopped);
    if (!bounded) summary.duality_gap = infinity;
    return summary;
  }

  [[nodiscard]] const ExactSolution& solution() const { return solution_; }

 private:
  void forget() {
    multiscale_.forget();

    search_.forget();
    state_.forget();
  }

  /// `has_optimum` says that the basis is the optimum of the last problem.
  Summary pivot(Simplex& simplex, const Potentials* start, bool has_optimum, int threads) {
    const Problem& problem = simplex.network().problem();
    Status status = Status::stopped;
    static_cast<void>(completes([&] {
      if (!has_optimum || !resume(simplex)) find_basis(simplex, start, threads);
      status = optimise(simplex, Goal::optimum);
    }));
    // A search for marginals may have stated a problem of its own.
    if (search_.unfinished()) simplex.restate(problem);
    Summary summary =
        status == Status::infeasible ? Summary{.status = status} : conclude(simplex, status);
    summary.iterations = simplex.pivots();
    resumable_ = status != Status::infeasible;
    finished_ = summary.status == Status::converged;
    return summary;
  }

  /// False if the last optimum is of no use, and then forgets it.
  bool resume(Simplex& simplex) {
    if (InitialBasis(simplex).from_last_optimum()) return true;
    simplex.has_plan = false;
    forget();
    return false;
  }

  void find_basis(Simplex& simplex, const Potentials* start, int threads) {
    const Network& network = simplex.network();
    if (state_.basis == SimplexState::Basis::whole && !search_.unfinished()) {
      InitialBasis(simplex).from_last_basis();
    } else if (start != nullptr) {
      InitialBasis(simplex).from_potentials(*start);
    } else if (!network.problem().smooth() &&
               CoarseToFine::pays(network.cost(), network.problem())) {
      search_.forget();
      InitialBasis(simplex).from_list(coarse_to_fine_.solve(network, threads));
    } else {
      const Guess* guess = multiscale_.make(network.cost(), network.problem(), threads);
      search_.start(guess, simplex, threads);
    }
  }

  /// Proves an optimum or, for a solve that ended early, bounds it from below.
  Summary conclude(Simplex& simplex, Status status) {
    const Network& network = simplex.network();
    const Grace grace(grace_for(network.problem()));
    Summary summary;
    if (status == Status::converged) {
      if (completes([&] { summary = prove_optimum(simplex); })) return summary;
      status = Status::stopped;
    }
    if (simplex.has_plan) {
      // The potentials are brought up to date as far as time allows.
      state_.tree.make_static();
      static_cast<void>(completes([&] { state_.tree.refresh(); }));
      simplex.read_basis(solution_);
    } else {
      solution_.clear(network.problem());
    }
    const bool bounded = solution_.bound_below(network);
    summary = solution_.certify(network.problem(), status);
    if (!bounded) summary.duality_gap = infinity;
    return summary;
  }

  Summary prove_optimum(Simplex& simplex) {
    const Network& network = simplex.network();
    const auto certify = [&] {
      simplex.read_basis(solution_);
      solution_.attach_loose_points(network);
      return solution_.certify(network.problem(), Status::converged);
    };
    const Summary summary = certify();
    if (!solution_.lost_digits() || network.problem().smooth()) return summary;
    // The flows change within their rounding, for a more accurate objective.
    SpanningTree& tree = state_.tree;
    tree.cut_all([&](int v) { return tree.artificial(v) || tree.flow(v) == 0; });
    make_heaviest_tops(tree, network.supply());
    tree.compute_flows(network.supply(), weight_rounding);
    return certify();
  }

  DirectMethods direct_;
  MultiscaleStart multiscale_;
  CoarseToFine coarse_to_fine_;
  MarginalSearch search_;
  SimplexState state_;
  ExactSolution solution_;
  /// That of the last solve, unless there has been a reset.
  std::optional<std::pair<int, int>> shape_;
  bool resumable_ = false;
  /// An unfinished solve is always resumed, or else it might never finish.
  bool finished_ = false;
};

}  // namespace kantor::detail
