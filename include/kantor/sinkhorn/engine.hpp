#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kantor/cost/rows.hpp"
#include "kantor/kernels/parallel.hpp"
#include "kantor/sinkhorn/imbalance.hpp"
#include "kantor/sinkhorn/options.hpp"
#include "kantor/sinkhorn/scaling.hpp"
#include "kantor/sinkhorn/solution.hpp"
#include "kantor/sinkhorn/survey.hpp"

namespace kantor::detail {

/// Checks the options and returns the tolerance, whose default follows the caller's scalar.
inline double checked_tolerance(const Sinkhorn& options, bool single_precision) {
  if (!(options.epsilon >= 1e-300 && options.epsilon <= 1e300)) {
    reject("Sinkhorn::epsilon is ", options.epsilon,
           ", but must be set, and positive (from 1e-300 to 1e300)");
  }
  if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < infinity)) {
    reject("Sinkhorn::tolerance is ", *options.tolerance, ", but must be positive and finite");
  }
  if (options.max_iterations < 0) {
    reject("Sinkhorn::max_iterations is ", options.max_iterations, ", but must not be negative");
  }
  if (options.entropy != Entropy::relative && options.entropy != Entropy::plain) {
    reject("Sinkhorn::entropy is ", static_cast<int>(options.entropy), ", not an Entropy");
  }
  return options.tolerance.value_or(single_precision ? 1e-4 : 1e-6);
}

/// The entropic back end: has the dual climbed until the plan's marginals and its value are both
/// within the tolerance, and checks the plan.
class SinkhornEngine {
 public:
  /// The next solve starts from nothing.
  void reset() { has_potentials_ = false; }

  /// The problem must be feasible. Starts from `start` if given, or else from the last potentials
  /// if they have the right shape. `kernel` makes every pass over the cost, of which only a few
  /// rows are read here. A stop under any watch ends in a result, not in `Interrupted`.
  Summary solve(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
                const Sinkhorn& options, double tolerance, const Potentials* start) {
    const Potentials& last = solution_.potentials;
    if (std::exchange(has_potentials_, false) && start == nullptr && last.f.size() == cost.rows() &&
        last.g.size() == cost.cols()) {
      start = &last;
    }
    bind(cost, kernel, problem, options, tolerance);
    Summary summary;
    if (!completes([&] { summary = nothing_can_move() ? empty_plan() : converge(start); }))
      summary = unfinished(Status::stopped);
    summary.iterations = dual_.sweeps();
    // A dual that overflows also stalls the climb.
    const bool at_rest = summary.status == Status::converged || summary.status == Status::stalled;
    if (at_rest && !std::isfinite(summary.objective + summary.cost)) reject_overflow();
    // A solve that was stopped before its first sweep has nothing better than its start.
    has_potentials_ = summary.status != Status::stopped || scaling_.evaluated() || start != nullptr;
    return summary;
  }

  [[nodiscard]] const EntropicSolution& solution() const { return solution_; }

  /// Potentials whose marginals are within the tolerance, as a start for a larger problem; null if
  /// there are none. A stop throws `Interrupted`.
  const Iterate* solve_roughly(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
                               const Sinkhorn& options, double tolerance) {
    bind(cost, kernel, problem, options, tolerance);
    if (nothing_can_move()) return nullptr;
    const Aim aim{.error = aimed_share * tolerance, .precise = small()};
    return scaling_.descend_quickly(aim) == Outcome::reached ? &scaling_.here() : nullptr;
  }

 private:
  using Outcome = Ascent::Outcome;

  /// The final check sees neither the kernel's dropped entries nor its floats, which need room.
  static constexpr double aimed_share = 0.8;
  /// Below this error the kernel must be in doubles, and below that one all is rounding.
  static constexpr double finest_in_floats = 4e-7;
  static constexpr double finest_error = 1e-14;
  /// Cut-off parts are sought if the marginals' error, moved over the whole range of the costs or
  /// over a gap in it, would cost this many times the error allowed. Ordinary problems stay below.
  static constexpr double suspicious_over_range = 100;
  static constexpr double suspicious_over_gap = 2;
  /// No pass over more points than this ends within a brief grace.
  static constexpr int most_points_in_grace = 1 << 19;

  void bind(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
            const Sinkhorn& options, double tolerance) {
    options_ = &options;
    cost_ = &cost;
    tolerance_ = tolerance;
    rule_.bind(problem, options.entropy);
    rule_.set_epsilon(options.epsilon);
    dual_.bind(kernel, rule_, thread_count("Sinkhorn::threads", options.threads));
    scaling_.bind(cost, dual_, rule_, options);
  }

  [[nodiscard]] bool small() const { return cost_->entries() <= most_entries_in_doubles(); }

  Summary converge(const Potentials* start) {
    Aim aim = first_aim();
    Outcome outcome = start != nullptr ? scaling_.resume(*start, aim) : Outcome::lost;
    if (outcome == Outcome::lost || outcome == Outcome::stalled)
      outcome = scaling_.descend_quickly(aim);
    if (const std::optional<Summary> summary = conclude(outcome, aim)) return *summary;
    aim.patience = Aim::Patience::full;
    return conclude(scaling_.descend_carefully(farthest_potential(), aim), aim).value_or(Summary{});
  }

  /// Mass that no usable pair can take drives its potential to the bound of the rule, if any.
  [[nodiscard]] double farthest_potential() const {
    double farthest = range_.usable;
    for (const Side* side : {&rule_.problem().source, &rule_.problem().target}) {
      const double width = side->upper - side->lower;
      if (width < CostSurvey::widest_span * options_->epsilon) farthest = std::max(farthest, width);
    }
    return farthest;
  }

  Aim first_aim() {
    range_ = survey_.range(*cost_, rule_.problem(), options_->epsilon);
    double error = std::clamp(aimed_share * tolerance_, 1e-16, 0.1);
    // An error in a marginal is one of as many epsilons in its potential. Under an epsilon above
    // all the costs, the potentials are held to the scale of the costs instead.
    const double flatness = 10 * range_.whole / options_->epsilon;
    if (flatness > 0 && flatness < 1)
      error = std::max(error * flatness, std::min(error, 10 * finest_error));
    return {.error = error,
            .precise = error < finest_in_floats || small(),
            .value = aimed_share * tolerance_};
  }

  /// Checks the point that a climb reached, and lowers the aim until its value passes too. Nothing,
  /// if a more careful descent might do better.
  std::optional<Summary> conclude(Outcome outcome, Aim& aim) {
    constexpr int most_misses = 2;
    constexpr int most_bridges = 8;
    const bool last_try = aim.patience == Aim::Patience::full;
    int misses = 0;
    for (int bridges = 0;; outcome = scaling_.refine(next_, aim)) {
      if (outcome == Outcome::stopped) return unfinished(Status::stopped);
      if (outcome == Outcome::out_of_sweeps) return unfinished(Status::iteration_limit);
      Iterate& here = scaling_.here();
      const bool near = here.epsilon == options_->epsilon && here.error <= 10 * tolerance_;
      if (!near && !last_try && here.error > finest_error) return std::nullopt;

      const bool can_refine = outcome == Outcome::reached && aim.error > finest_error;
      const double error = here.error;
      double excess = near ? hidden_excess() : 0;
      const bool bridged =
          excess > 1 && ++bridges <= most_bridges && imbalance_.bridge(dual_, here, next_);
      if (!bridged && (excess <= 1 || !can_refine)) {
        if (near) dual_.settle_dormant(here);
        Summary summary = measure(scaling_.potentials());
        if (!(summary.mass < 1e250)) reject_overflow();
        const bool marginals_pass = summary.marginal_error <= tolerance_;
        excess = std::max(excess, can_refine ? solution_.excess() : solution_.cost_excess());
        summary.status = marginals_pass && excess <= 1 ? Status::converged : Status::stalled;
        if (summary.status == Status::converged) {
          solution_.silence_empty_points(dual_.kernel(), rule_);
          return summary;
        }
        // Only rounding keeps the marginals from a tolerance that the kernel has met three times.
        if (!marginals_pass && (error <= finest_error || ++misses > most_misses)) return summary;
        if (!can_refine) return last_try ? std::optional(summary) : std::nullopt;
      }
      if (!bridged) next_ = here.x;
      aim.error = std::min(aim.error, std::max(error, aim.error / 100));
      aim.error = std::max(aim.error / std::clamp(4 * excess, 8.0, 1e3), finest_error);
      aim.precise = true;
    }
  }

  /// What may yet have to cross between parts of the plan, over the error allowed in the value.
  double hidden_excess() {
    const Iterate& here = scaling_.here();
    const Problem& problem = rule_.problem();
    // No mass moves at more than the price of dropping it at one end and creating it at the other.
    const double price = std::min({range_.whole, problem.source.upper - problem.source.lower,
                                   problem.target.upper - problem.target.lower});
    const double allowed = dual_.value_error(here, tolerance_).allowed();
    const double suspicion =
        std::max(price / suspicious_over_range, std::min(price, range_.gap) / suspicious_over_gap);
    if (here.violation * suspicion <= allowed) return 0;
    return (imbalance_.cost(dual_, here, price) + overload() * std::min(price, range_.usable)) /
           allowed;
  }

  /// The surplus of the targets that hold over twice what they call for. Their potentials may have
  /// any distance to fall, so that the first order says nothing about them.
  [[nodiscard]] double overload() {
    const Iterate& here = scaling_.here();
    double surplus = 0;
    for (int j = 0; j < here.targets(); ++j) {
      const double p = here.actual[j];
      const bool free = !dual_.dormant(here, j) && !rule_.target.held(j, here.x[j], p);
      if (free && here.called_for[j] > 0 && p > 2 * here.called_for[j])
        surplus += p - here.called_for[j];
    }
    return surplus;
  }

  /// A stop lets a plan that is stored be written to its end, since nothing else can fill it.
  Summary measure(const Array<double>& x) {
    const Grace grace(dual_.kernel().plan_is_lazy() ? Grace::brief : infinity);
    rule_.set_epsilon(options_->epsilon);
    dual_.column_potentials(x, solution_.factors.beta);
    return solution_.read(dual_.kernel(), rule_, x, tolerance_);
  }

  /// The plan of the best potentials so far or, if a stop leaves no time for a pass, of the last
  /// sweep.
  Summary unfinished(Status status) {
    Summary summary;
    const bool hopeless = status == Status::stopped && dual_.kernel().plan_is_lazy() &&
                          std::int64_t{cost_->rows()} + cost_->cols() > most_points_in_grace;
    if (hopeless || !completes([&] { summary = measure(scaling_.potentials()); })) {
      status = Status::stopped;
      if (scaling_.evaluated()) {
        const Iterate& here = scaling_.here();
        rule_.set_epsilon(here.epsilon);
        dual_.column_potentials(here.x, solution_.factors.beta);
        summary = solution_.read_sweep(*cost_, rule_, here);
        if (here.epsilon != options_->epsilon) summary.duality_gap = infinity;
      } else {
        summary = solution_.read_nothing(rule_, scaling_.potentials());
      }
    }
    summary.status = status;
    return summary;
  }

  [[nodiscard]] bool nothing_can_move() const {
    const auto any_active = [](const EntropicSide& side) {
      for (int i = 0; i < side.side().size(); ++i) {
        if (side.active(i)) return true;
      }
      return false;
    };
    return rule_.problem().mass == 0 || !any_active(rule_.source) || !any_active(rule_.target);
  }

  Summary empty_plan() {
    const int m = cost_->cols();
    Array<double>& x = scaling_.potentials();
    for (int j = 0; j < m; ++j) x[j] = rule_.target.respond(j, infinity).potential;
    // The mass potential at which nothing moves is infinite; these are as good.
    x[m] = rule_.problem().mass ? -1e300
                                : (rule_.regularised_slack() ? underflow * rule_.epsilon() : 0);
    solution_.factors.beta.assign(m, -infinity);
    Summary summary = solution_.read(dual_.kernel(), rule_, x, tolerance_);
    solution_.silence_empty_points(dual_.kernel(), rule_);
    summary.status = Status::converged;
    return summary;
  }

  const Sinkhorn* options_ = nullptr;
  const CostRows* cost_ = nullptr;
  double tolerance_ = 0;
  EntropicRule rule_;
  SemiDual dual_;
  EpsilonScaling<SinkhornEngine> scaling_;
  CostSurvey survey_;
  CostSurvey::Range range_;
  HiddenImbalance imbalance_;
  EntropicSolution solution_;
  Array<double> next_;
  bool has_potentials_ = false;
};

}  // namespace kantor::detail
