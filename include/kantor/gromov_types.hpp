#pragma once

// The parts of the interface of gromov.hpp that hold no matrix.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "kantor/detail/cost/loss_rows.hpp"
#include "kantor/status.hpp"

namespace kantor {

/// What it costs to pair an entry x of the first structure with an entry y of the second.
enum class Loss {
  squared,   ///< (x - y)^2
  absolute,  ///< |x - y|
  kl,        ///< x log(x / y) - x + y, which needs x >= 0 and y > 0
};

/// A Gromov loss of your own: any function L(x, y) of an entry x of c1 and an entry y of c2.
///
/// It must be finite and not negative for all x and y within the ranges of the structures, and is
/// called on several threads at once unless the back end's `threads` is 1.
class CustomLoss {
 public:
  /// No loss.
  CustomLoss() = default;

  template <class Function>
  requires std::is_invocable_r_v<double, const Function&, double, double> &&
      (!std::same_as<Function, CustomLoss>)
      // NOLINTNEXTLINE(*-explicit-constructor): a lambda is to be written where the option stands.
      CustomLoss(Function function)
      : rows_(detail::loss_rows_of(std::move(function))) {}

  /// Whether there is a loss.
  explicit operator bool() const { return static_cast<bool>(rows_); }

  /// @throws InvalidInput if the value is negative or not finite.
  double operator()(double x, double y) const {
    double value = 0;
    rows_(detail::LossOrder::given, x, &y, 1, 1, &value);
    return value;
  }

  /// @private
  [[nodiscard]] const detail::LossRows& rows() const { return rows_; }

 private:
  detail::LossRows rows_;
};

/// How hard a Gromov solve looks for the best of its many local optima.
enum class Search {
  /// Races many starts and finishes the best. Between stored structures, the result does not
  /// depend on the order of the points.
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
  /// Linear problems solved on all pairs, over all starts.
  std::int64_t iterations = 0;
  /// No plan has a lower objective, so a plan that meets this bound is a global optimum. It is -inf
  /// if none is known.
  double lower_bound = 0;
  /// The objective that each start had reached when it ended or was given up, by
  /// `GromovProgress::start`.
  std::vector<double> start_objectives = {};
  /// 0 unless `structure_cost` had to be estimated from a sample, and then three standard errors of
  /// it. It is infinite if a stop left no time for the sample.
  double structure_cost_error = 0;
};

}  // namespace kantor
