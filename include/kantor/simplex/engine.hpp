#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "kantor/core/pace.hpp"
#include "kantor/kernels/parallel.hpp"
#include "kantor/simplex/guess.hpp"
#include "kantor/simplex/line.hpp"
#include "kantor/simplex/marginal_search.hpp"
#include "kantor/simplex/options.hpp"
#include "kantor/simplex/simplex.hpp"
#include "kantor/simplex/solution.hpp"

namespace kantor::detail {

/// Checks the options and returns the number of threads.
inline int checked_threads(const NetworkSimplex& options) {
  if (options.max_iterations.value_or(0) < 0) {
    reject("NetworkSimplex::max_iterations is ", *options.max_iterations,
           ", but must not be negative");
  }
  return thread_count("NetworkSimplex::threads", options.threads);
}

/// Seconds for which passes over the cost may go on after a stop, for the sake of a lower bound.
/// The more points there are, the more of the time is needed to write the result.
inline double grace_for(const Problem& problem) {
  constexpr double many_points = 2e5;
  return Grace::brief / 2 /
         (1 + (1.0 * problem.source.size() + problem.target.size()) / many_points);
}

/// The exact back end: chooses a start, pivots to the optimum, and checks it.
///
/// It opens no watch, and so does not read `time_limit`. Under a watch that stops, it returns
/// `Status::stopped`.
class SimplexEngine {
 public:
  /// The next solve starts from nothing.
  void reset() { resumable_ = false; }

  /// Starts from `start` if given, or else from where the last solve ended, if that had the same
  /// shape and is of use.
  Summary solve(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
                const Potentials* start) {
    const Network& network = simplex_.network();
    // An exception from a cost or a callback leaves nothing to resume from.
    const bool may_resume = std::exchange(resumable_, false) && start == nullptr &&
                            network.sources() == cost.rows() && network.targets() == cost.cols();
    const int threads = checked_threads(options);
    simplex_.bind(cost, problem, options, threads);
    if (!may_resume) forget();
    Status status = Status::stopped;
    static_cast<void>(completes([&] {
      if (may_resume && finished_ && !problem.smooth() && last_plan_is_outdated(cost)) forget();
      find_basis(cost, problem, start, threads);
      status = simplex_.optimise(Simplex::Goal::optimum);
    }));
    // A search for marginals may have stated a problem of its own.
    if (search_.unfinished()) simplex_.restate(cost, problem);
    Summary summary = status == Status::infeasible ? Summary{.status = status} : conclude(status);
    summary.iterations = simplex_.pivots();
    resumable_ = status != Status::infeasible;
    finished_ = summary.status == Status::converged;
    return summary;
  }

  /// Takes the place of `solve` when a stop comes before the cost can be used. No cost is below
  /// `floor`, if that is given.
  Summary give_up(const Problem& problem, std::optional<double> floor) {
    solution_.clear(problem);
    const bool bounded = floor && bound_by_floor(problem, *floor, solution_.potentials);
    return certify_unfinished(problem, Status::stopped, bounded);
  }

  [[nodiscard]] const ExactSolution& solution() const { return solution_; }

 private:
  void forget() {
    guess_.forget();
    search_.forget();
    simplex_.forget();
  }

  void find_basis(const CostRows& cost, const Problem& problem, const Potentials* start,
                  int threads) {
    if (simplex_.has_basis() && !search_.unfinished()) {
      simplex_.reuse_basis();
    } else if (start != nullptr) {
      simplex_.plant_given_basis(*start);
    } else if (is_on_a_line(cost, problem)) {
      search_.forget();
      simplex_.plant_path(match_in_order(*cost.cloud(), simplex_.network()));
    } else {
      search_.start(cost, problem, guess_.make(cost, problem, threads), simplex_);
    }
  }

  Summary conclude(Status status) {
    const Network& network = simplex_.network();
    const Grace grace(grace_for(network.problem()));
    if (status == Status::converged) {
      Summary summary;
      const bool in_time = completes([&] {
        summary = certify_optimum();
        if (!solution_.blurred() || network.problem().smooth()) return;
        simplex_.polish();
        summary = certify_optimum();
      });
      if (in_time) return summary;
      status = Status::stopped;
    }
    if (simplex_.has_plan()) {
      simplex_.settle();
      solution_.read(network, simplex_.tree());
    } else {
      solution_.clear(network.problem());
    }
    const bool bounded = solution_.bound_below(network, simplex_.passes());
    return certify_unfinished(network.problem(), status, bounded);
  }

  Summary certify_optimum() {
    const Network& network = simplex_.network();
    solution_.read(network, simplex_.tree());
    solution_.attach_loose_points(network, simplex_.passes());
    return solution_.certify(network.problem(), Status::converged);
  }

  Summary certify_unfinished(const Problem& problem, Status status, bool bounded) {
    Summary summary = solution_.certify(problem, status);
    if (!bounded) summary.duality_gap = infinity;
    return summary;
  }

  /// Whether swapping partners would improve the last plan in so many ways that a fresh start, with
  /// its auction, is quicker than pivots from there. Each shipment tries one other.
  [[nodiscard]] bool last_plan_is_outdated(const CostRows& cost) const {
    const Array<Shipment>& shipments = solution_.shipments;
    if (cost.entries() <= few_pairs()) return false;
    Random random;
    int improvements = 0;
    Pace pace;
    for (const Shipment& a : shipments) {
      pace.add(4);
      const Shipment& b = shipments[random.below(shipments.size())];
      const double now = cost.at(a.source, a.target) + cost.at(b.source, b.target);
      const double swapped = cost.at(a.source, b.target) + cost.at(b.source, a.target);
      if (swapped < now - 1e-9 * std::abs(swapped) && ++improvements > 5) return true;
    }
    return false;
  }

  Guess guess_;
  MarginalSearch search_;
  Simplex simplex_;
  ExactSolution solution_;
  bool resumable_ = false;
  /// An unfinished solve is always resumed, or else it might never finish.
  bool finished_ = false;
};

}  // namespace kantor::detail
