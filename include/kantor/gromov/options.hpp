#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kantor/core/alignment.hpp"
#include "kantor/core/status.hpp"
#include "kantor/gromov/custom_loss.hpp"

namespace kantor {

/// What it costs to pair an entry x of the first structure with an entry y of the second.
enum class Loss {
  squared,   ///< (x - y)^2
  absolute,  ///< |x - y|
  kl,        ///< x log(x / y) - x + y, which needs x >= 0 and y > 0
};

/// How hard a Gromov solve looks for the best of its many local optima.
enum class Search {
  /// Races many starts and finishes the best. The result does not depend on the order of the
  /// points.
  thorough,
  /// One descent, for inner loops and large batches.
  quick,
};

/// What a Gromov solve tells its progress callback at each linearisation, and repeats while one
/// lasts.
struct GromovProgress {
  /// Linearisations so far, over all starts.
  std::int64_t iterations = 0;
  /// At the current plan. It never rises within one start, and is infinite until there is a plan.
  double objective = 0;
  /// The Frank-Wolfe gap at the current plan.
  double gap = 0;
  /// Counts the descents from 0.
  int start = 0;
};

struct GromovOptions {
  Loss loss = Loss::squared;
  /// Descents from random starts, after the search. The best plan is kept.
  int restarts = 0;
  /// Fixes the starts of the restarts.
  std::uint64_t seed = 0;
  /// Accepted Frank-Wolfe gap, as a fraction of the summed sizes of the objective's terms.
  double tolerance = 1e-6;
  /// The most steps to take from each start.
  std::int64_t max_iterations = 10000;
  /// An n x m plan to descend from, in place of the search. If it breaks the rule, the
  /// descent begins with the back end's answer to the gradient there.
  Eigen::MatrixXd start = {};
  /// Called on the caller's thread, at least every 0.2 s; return false to stop.
  std::function<bool(const GromovProgress&)> on_progress = {};
  /// When set, it is the loss, and `loss` must keep its default. A dense plan then costs (n m)^2
  /// calls at each step.
  CustomLoss custom_loss = {};
  /// Seconds after which the solve ends as `Status::stopped`, with the best plan so far. When
  /// unset, there is no limit.
  std::optional<double> time_limit = {};
  /// How to find a start, unless `start` gives one.
  Search search = Search::thorough;
};

/// The members of a Gromov result that do not depend on the type of the plan.
struct GromovSummary {
  Status status = Status::iteration_limit;
  /// (1 - alpha) feature_cost + alpha structure_cost, plus the rule's penalties and the entropy.
  double objective = 0;
  /// sum L(c1(i, k), c2(j, l)) P(i, j) P(k, l).
  double structure_cost = 0;
  /// <P, M>; 0 for plain Gromov-Wasserstein.
  double feature_cost = 0;
  /// The sum of the plan.
  double mass = 0;
  /// How far the objective would fall if its quadratic term were linear from here on. It is 0 at a
  /// stationary plan, and infinite where that fall is unbounded or was not measured.
  double gap = 0;
  /// L1 distance by which the plan breaks the rule's constraints, as a fraction of the larger
  /// total.
  double marginal_error = 0;
  /// Linearisations, over all starts.
  std::int64_t iterations = 0;
  /// No plan has a lower objective, so a plan that meets this bound is a global optimum. It is -inf
  /// if none is known.
  double lower_bound = 0;
  /// The objective that each start had reached when it ended or was given up, by
  /// `GromovProgress::start`.
  std::vector<double> start_objectives = {};
};

template <class Plan>
struct KANTOR_PER_ALIGNMENT GromovResult : GromovSummary {
  using Scalar = typename Plan::Scalar;

  /// Entry (i, j) is the mass that goes from source i to target j.
  Plan plan;
};

}  // namespace kantor
