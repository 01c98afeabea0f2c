#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/detail/sinkhorn/imbalance.hpp"
#include "kantor/detail/sinkhorn/scaling.hpp"
#include "kantor/detail/sinkhorn/solution.hpp"

namespace kantor::detail {

class SinkhornEngine;

/// One entropic solve: has the dual maximised until the plan's marginals and its value are both
/// within the tolerance, and checks the plan from the cost itself.
///
/// The layers below it are `EpsilonScaling`, which chooses a series of epsilons; `Ascent`, the loop
/// at one epsilon; `SemiDual`, which evaluates a point by one sweep; and a `GibbsOperator`.
class SinkhornSolve {
 public:
  struct Memory {
    EntropicRule::Memory rule;
    SemiDual::Memory dual;
    EpsilonScaling<SinkhornEngine>::Memory scaling;
    CostScale scale;
    HiddenImbalance imbalance;
    EntropicSolution solution;
    /// Where the next ascent starts, after a failed check.
    Array<double> next;
  };

  /// The problem must be feasible, and the options checked. `kernel` makes every pass over the
  /// cost, of which only a few rows are read here.
  SinkhornSolve(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
                const Sinkhorn& options, Memory& memory)
      : cost_(cost),
        options_(options),
        memory_(memory),
        rule_(problem, options.entropy, memory.rule),
        dual_(kernel, rule_, options.threads, memory.dual),
        scaling_(cost, dual_, rule_, options, memory.scaling) {
    rule_.set_epsilon(options.epsilon);
  }

  /// A stop under any watch ends in a result, not in `Interrupted`.
  Summary run(const Potentials* start) {
    Summary summary;
    if (!completes([&] { summary = nothing_can_move() ? empty_plan() : converge(start); }))
      summary = unfinished(Status::stopped);
    summary.iterations = dual_.sweeps();
    // A dual that overflows also stalls the ascent.
    const bool at_rest = summary.status == Status::converged || summary.status == Status::stalled;
    if (at_rest && !std::isfinite(summary.objective + summary.cost)) reject_overflow();
    return summary;
  }

  /// Potentials whose marginals are within the tolerance, as a start for a larger problem; null if
  /// there are none. They are in the memory. A stop throws `Interrupted`.
  const Iterate* run_roughly(double tail) {
    if (nothing_can_move()) return nullptr;
    scaling_.find_outliers(memory_.scale.range(cost_, rule_.problem(), options_.epsilon));
    const Aim aim{.error = aimed_share * tolerance_, .precision = precision_for(1)};
    return scaling_.scale_quickly(aim, tail) == Outcome::reached ? &scaling_.here() : nullptr;
  }

  [[nodiscard]] bool has_swept() const { return scaling_.evaluated(); }

  /// The error of the marginals to aim at first, where the costs span this `range`.
  static double aimed_error(const Sinkhorn& options, double range) {
    const double error = std::clamp(aimed_share * *options.tolerance, least_aim, largest_aim);
    // An error in a marginal is one of as many epsilons in its potential. Under an epsilon above
    // all the costs, the potentials are held to the scale of the costs instead.
    const double flatness = leeway * range / options.epsilon;
    if (!(flatness > 0 && flatness < 1)) return error;
    return std::max(error * flatness, std::min(error, leeway * finest_error));
  }

 private:
  using Outcome = Ascent::Outcome;

  /// The aim is below the tolerance, since the final check restores the entries that the kernel
  /// dropped, and does not round to `float`.
  static constexpr double aimed_share = 0.8;
  /// Below this error the kernel must be in doubles, and below that one all is rounding.
  static constexpr double finest_in_floats = 4e-7;
  static constexpr double finest_error = 1e-14;
  static constexpr double least_aim = 1e-16;
  static constexpr double largest_aim = 0.1;
  /// Errors within this factor of each other count as near.
  static constexpr double leeway = 10;
  /// A plan with more mass would overflow its own objective.
  static constexpr double largest_mass = 1e250;
  /// A *cut-off part* is a group of points that exchanges almost no mass with the rest, and a
  /// *bridge* is the shift of potentials that joins it. Such parts are sought if the marginals'
  /// error, moved over the whole range of the costs or over a gap in it, would cost this many times
  /// the error allowed. Ordinary problems stay below.
  static constexpr double suspicious_over_range = 100;
  static constexpr double suspicious_over_gap = 2;
  /// No pass over more points than this ends within a brief grace.
  static constexpr int most_points_in_grace = 1 << 19;

  /// Of a kernel that is to reach this error.
  [[nodiscard]] Precision precision_for(double error) const {
    const bool small = cost_.entries() <= tuning::most_entries_in_doubles();
    return small || error < finest_in_floats ? Precision::doubles : Precision::floats;
  }

  /// Tries the given start, then a quick scaling, then a careful one.
  Summary converge(const Potentials* start) {
    Aim aim = first_aim();
    scaling_.find_outliers(range_);
    std::optional<Summary> early;
    const auto check = [&](const Array<double>& x, double rate) {
      early = check_early(x, rate, aim);
      return early.has_value();
    };
    // A stored plan takes the kernel's place, and its sweeps are cheap beside building it again.
    if (dual_.kernel().plan_is_lazy()) aim.check.emplace(check);
    Outcome outcome = start != nullptr ? scaling_.resume(*start, aim) : Outcome::lost;
    if (outcome == Outcome::lost || outcome == Outcome::stalled)
      outcome =
          scaling_.scale_quickly(aim, scaling_.tail(std::min(range_.usable, highest_price())));
    if (early) return *early;
    aim.check.reset();
    if (const std::optional<Summary> summary = conclude(outcome, aim)) return *summary;
    aim.patience = Aim::Patience::full;
    return conclude(scaling_.scale_carefully(farthest_potential(), aim), aim).value();
  }

  /// Mass that no usable pair can take drives its potential to the bound of the rule, if any.
  [[nodiscard]] double farthest_potential() const {
    double farthest = range_.usable;
    for (const MarginalConstraint* side : {&rule_.problem().source, &rule_.problem().target}) {
      const double width = side->upper - side->lower;
      if (width < CostScale::widest_span * options_.epsilon) farthest = std::max(farthest, width);
    }
    return farthest;
  }

  Aim first_aim() {
    range_ = memory_.scale.range(cost_, rule_.problem(), options_.epsilon);
    const double error = aimed_error(options_, range_.whole);
    return {.error = error, .precision = precision_for(error), .value = aimed_share * tolerance_};
  }

  /// Checks the point that an ascent reached, and ascends again to a tighter aim until its value
  /// passes too. Returns nothing if a careful scaling might do better, and so never after one.
  std::optional<Summary> conclude(Outcome outcome, Aim& aim) {
    constexpr int most_misses = 2;
    constexpr int most_bridges = 8;
    const bool last_try = aim.patience == Aim::Patience::full;
    int misses = 0;
    int bridges = 0;
    while (outcome != Outcome::stopped && outcome != Outcome::out_of_sweeps) {
      Iterate& here = scaling_.here();
      const double error = here.error;
      const bool near = here.epsilon == options_.epsilon && error <= leeway * tolerance_;
      if (!near && !last_try && error > finest_error) return std::nullopt;
      const bool can_refine = outcome == Outcome::reached && aim.error > finest_error;

      // An *excess* is an error of the value over the error allowed.
      double excess = near ? hidden_excess() : 0;
      const bool bridged = excess > 1 && ++bridges <= most_bridges &&
                           memory_.imbalance.bridge(dual_, here, memory_.next);
      if (!bridged && (excess <= 1 || !can_refine)) {
        if (near) dual_.settle_dormant(here);
        Summary summary = measure_quickly(scaling_.potentials(), error);
        excess = std::max(excess, can_refine ? solution_.excess() : solution_.cost_excess());
        if (accept(summary, excess)) return summary;
        // Only rounding keeps the marginals from a tolerance that the kernel has met three times.
        const bool marginals_fail = !(summary.marginal_error <= tolerance_);
        if (marginals_fail && (error <= finest_error || ++misses > most_misses)) return summary;
        if (!can_refine) return last_try ? std::optional(summary) : std::nullopt;
      }
      if (!bridged) memory_.next = here.x;
      tighten(aim, error, excess);
      outcome = scaling_.refine(memory_.next, aim);
    }
    return unfinished(outcome == Outcome::stopped ? Status::stopped : Status::iteration_limit);
  }

  /// The final check at a point that has had no sweep, and whose errors should be `rate` times
  /// those of the last. It passes only plans that need none of the further steps of `conclude`.
  std::optional<Summary> check_early(const Array<double>& x, double rate, const Aim& aim) {
    const Iterate& here = scaling_.here();
    for (int j = 0; j < here.targets(); ++j) {
      if (dual_.dormant(here, j)) return std::nullopt;
    }
    const ValueError value = dual_.value_error(here, aimed_share * tolerance_);
    // The error of the marginals below which no cut-off part is sought.
    const double unsuspicious = value.allowed() / suspicion() * (here.error / here.violation);
    if (!(rate * here.error <= unsuspicious && rate * value.excess() <= 1) || overload() > 0)
      return std::nullopt;
    Summary summary = measure_quickly(x, rate * here.error);
    if (summary.marginal_error <= unsuspicious && accept(summary, solution_.excess()))
      return summary;
    dual_.restart(aim.error, aim.precision);
    return std::nullopt;
  }

  /// The final check of a measured plan. It sets the status to `converged`, or else to `stalled`.
  bool accept(Summary& summary, double excess) {
    if (!(summary.mass < largest_mass)) reject_overflow();
    const bool passes = summary.marginal_error <= tolerance_ && excess <= 1;
    summary.status = passes ? Status::converged : Status::stalled;
    if (passes) solution_.silence_empty_points(dual_.kernel(), rule_);
    return passes;
  }

  /// Lowers the aim from the `error` that was reached, by more for a larger excess.
  static void tighten(Aim& aim, double error, double excess) {
    const double lowering = std::clamp(tuning::lowering_per_excess * excess, tuning::least_lowering,
                                       tuning::most_lowering);
    aim.error = std::min(aim.error, std::max(error, aim.error / Ascent::most_overshoot));
    aim.error = std::max(aim.error / lowering, finest_error);
    aim.precision = Precision::doubles;
  }

  /// No mass moves at more than the price of dropping it at one end and creating it at the other.
  [[nodiscard]] double highest_price() const {
    const Problem& problem = rule_.problem();
    return std::min({range_.whole, problem.source.upper - problem.source.lower,
                     problem.target.upper - problem.target.lower});
  }
  /// The price at which the marginals' error is held against the error allowed in the value.
  [[nodiscard]] double suspicion() const {
    return std::max(highest_price() / suspicious_over_range,
                    std::min(highest_price(), range_.gap) / suspicious_over_gap);
  }

  /// What may yet have to cross between parts of the plan, over the error allowed in the value.
  double hidden_excess() {
    const Iterate& here = scaling_.here();
    const double price = highest_price();
    const double allowed = dual_.value_error(here, tolerance_).allowed();
    if (here.violation * suspicion() <= allowed) return 0;
    const double of_overload = overload() * std::min(price, range_.usable);
    const double bound = HiddenImbalance::cost_bound(dual_, here, price) + of_overload;
    if (bound <= allowed) return bound / allowed;
    return (memory_.imbalance.cost(dual_, here, price) + of_overload) / allowed;
  }

  /// The surplus of the targets that hold over twice what they require. Their potentials may have
  /// any distance to fall, so that the first order says nothing about them.
  [[nodiscard]] double overload() {
    const Iterate& here = scaling_.here();
    double surplus = 0;
    for (int j = 0; j < here.targets(); ++j) {
      const double p = here.actual[j];
      const bool free = !dual_.dormant(here, j) && !rule_.target.held(j, here.x[j], p);
      if (free && here.required[j] > 0 && p > 2 * here.required[j]) surplus += p - here.required[j];
    }
    return surplus;
  }

  /// A stop lets a plan that is stored be written to its end, since nothing else can fill it.
  Summary measure(const Array<double>& x) {
    const Grace grace(dual_.kernel().plan_is_lazy() ? Grace::brief : infinity);
    rule_.set_epsilon(options_.epsilon);
    dual_.column_potentials(x, solution_.factors.beta);
    return solution_.read(dual_.kernel(), rule_, x, tolerance_);
  }

  /// The same for a point of about this error. What that leaves of the tolerance may go to the
  /// rounding of a quicker pass, which stands only if the plan passes with it.
  Summary measure_quickly(const Array<double>& x, double error) {
    if (!dual_.kernel().allow_measuring_error(tolerance_ - error)) return measure(x);
    const Summary summary = measure(x);
    const double share = dual_.kernel().measuring_error() / tolerance_;
    const bool passes = summary.marginal_error <= tolerance_ && solution_.excess() + share <= 1;
    return passes || share == 0 ? summary : measure(x);
  }

  /// The plan of the best potentials so far or, if a stop leaves no time for a pass, of the last
  /// sweep.
  Summary unfinished(Status status) {
    Summary summary;
    const bool hopeless = status == Status::stopped && dual_.kernel().plan_is_lazy() &&
                          std::int64_t{cost_.rows()} + cost_.cols() > most_points_in_grace;
    if (hopeless || !completes([&] { summary = measure(scaling_.potentials()); })) {
      status = Status::stopped;
      if (scaling_.evaluated()) {
        const Iterate& here = scaling_.here();
        rule_.set_epsilon(here.epsilon);
        dual_.column_potentials(here.x, solution_.factors.beta);
        summary = solution_.read_sweep(cost_, rule_, here);
        if (here.epsilon != options_.epsilon) summary.duality_gap = infinity;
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
    const int m = cost_.cols();
    Array<double>& x = scaling_.potentials();
    for (int j = 0; j < m; ++j) x[j] = rule_.target.respond(j, infinity).potential;
    // The mass potential at which nothing moves is infinite; these are as good.
    x[m] = rule_.problem().mass ? -nearly_infinite
                                : (rule_.regularised_slack() ? underflow * rule_.epsilon() : 0);
    solution_.factors.beta.assign(m, -infinity);
    Summary summary = solution_.read(dual_.kernel(), rule_, x, tolerance_);
    solution_.silence_empty_points(dual_.kernel(), rule_);
    summary.status = Status::converged;
    return summary;
  }

  const CostRows& cost_;
  const Sinkhorn& options_;
  Memory& memory_;
  EntropicSolution& solution_ = memory_.solution;
  double tolerance_ = *options_.tolerance;
  EntropicRule rule_;
  SemiDual dual_;
  EpsilonScaling<SinkhornEngine> scaling_;
  CostScale::Range range_;
};

/// The entropic back end. It keeps its memory and its last potentials from one `SinkhornSolve` to
/// the next.
class SinkhornEngine {
 public:
  /// The next solve starts from nothing.
  void reset() { has_potentials_ = false; }

  /// Starts from `start` if given, or else from the last potentials if they have the right shape.
  Summary solve(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
                const Sinkhorn& options, const Potentials* start) {
    const Potentials& last = solution().potentials;
    if (std::exchange(has_potentials_, false) && start == nullptr && last.f.size() == cost.rows() &&
        last.g.size() == cost.cols()) {
      start = &last;
    }
    SinkhornSolve solve(cost, kernel, problem, options, memory_);
    const Summary summary = solve.run(start);
    // The potentials are worth keeping unless the solve was stopped with neither a sweep nor a
    // start.
    has_potentials_ = summary.status != Status::stopped || solve.has_swept() || start != nullptr;
    return summary;
  }

  const Iterate* solve_roughly(const CostRows& cost, GibbsOperator& kernel, const Problem& problem,
                               const Sinkhorn& options, double tail) {
    return SinkhornSolve(cost, kernel, problem, options, memory_).run_roughly(tail);
  }

  [[nodiscard]] const EntropicSolution& solution() const { return memory_.solution; }

 private:
  SinkhornSolve::Memory memory_;
  bool has_potentials_ = false;
};

}  // namespace kantor::detail
