#pragma once

// The barycenter with entropy, solved until it is proven. Plans that agree are not enough: a little
// mass may have far to go, and with debiasing the weights may have far to move.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/barycenter_types.hpp"
#include "kantor/detail/barycenter/definite.hpp"
#include "kantor/detail/barycenter/entropic.hpp"
#include "kantor/detail/barycenter/entropic_bounds.hpp"

namespace kantor::detail {

/// A template, so that it is compiled only where it is used.
template <class Iteration = EntropicBarycenter<>>
class CertifiedBarycenter {
 public:
  /// `method` has its tolerance set.
  CertifiedBarycenter(const BarycenterProblem& problem, const Sinkhorn& method, bool debiased)
      : problem_(problem),
        epsilon_(method.epsilon),
        tolerance_(method.tolerance.value_or(0)),
        debiased_(debiased),
        farthest_(Hub(problem).farthest() - problem.base),
        has_outliers_(finds_outliers()),
        iteration_(problem, method, debiased ? Debiasing::possible : Debiasing::never),
        bounds_(problem, iteration_.map()) {}

  /// Leaves `weights` empty if it is stopped before its first sweep.
  BarycenterSummary solve(Array<double>& weights) {
    Status status = Status::stopped;
    const bool finished = completes([&] {
      status = iterate();
      if (debiased_ && status != Status::stopped && gap_ < infinity) allow_for_curvature();
    });
    if (!finished || status == Status::stopped) {
      status = Status::stopped;
      gap_ = infinity;
    }
    const auto& point = iteration_.point();
    weights = point.weights;
    const double rounding = weight_rounding * std::abs(point.objective);
    return {.status = status,
            .objective = problem_.mass * point.objective,
            .duality_gap = problem_.mass * (gap_ + rounding),
            .marginal_error = point.error,
            .iterations = iteration_.iterations()};
  }

 private:
  /// The gap may be this many times the tolerance. It is linear in the plans' error, whereas the
  /// objective's true error is about the square of that.
  static constexpr double gap_leeway = 100;

  /// Whether some costs are far beyond those from which the first epsilon is chosen, or beyond most
  /// of the heaviest bin's.
  [[nodiscard]] bool finds_outliers() const {
    constexpr double beyond = 10;
    constexpr double beyond_quartile = 300;
    if (farthest_ <= beyond * Iteration::easy_spread * epsilon_) return false;
    Array<double> costs = Hub(problem_).row;
    double* const quartile = costs.begin() + (costs.size() + 2) / 4;
    std::nth_element(costs.begin(), quartile, costs.end());
    return farthest_ > beyond_quartile * (*quartile - problem_.base) ||
           farthest_ >
               beyond * CostScale().spread(*problem_.cost, epsilon_, CostScale::Among::one_row);
  }

  Status iterate() {
    const Status status = has_outliers_ ? solve_with_outliers() : solve_without_debiasing();
    if (!debiased_) return status;
    gap_ = last_gap_ = infinity;
    if (status == Status::stopped) return status;
    if (iteration_.exhausted()) return Status::iteration_limit;
    iteration_.map().debias();
    failures_ = 0;
    return prove(iteration_.stage(epsilon_, tolerance_));
  }

  /// Debiasing begins once the plans agree, since it never smooths out the kinks that it would get
  /// from them before.
  Status solve_without_debiasing() {
    constexpr double agreement = 1e-4;
    if (debiased_) return iteration_.scale_epsilon(epsilon_, std::max(tolerance_, agreement));
    return prove(iteration_.scale_epsilon(epsilon_, tolerance_));
  }

  /// The same, but proven in any case. The outliers may be unused, so the usual descent is tried.
  Status solve_with_outliers() {
    constexpr int patience = 500;
    const Status status = iteration_.scale_epsilon(epsilon_, tolerance_, patience);
    const bool slow = status == Status::iteration_limit && !iteration_.exhausted();
    return prove(slow ? begin_from_afar() : status);
  }

  /// Goes on from a stage that ended with `status`, until the result is proven or cannot be.
  Status prove(Status status) {
    const bool debiasing = iteration_.map().debiased();
    while (status != Status::stopped && iteration_.map().epsilon() == epsilon_) {
      measure_gap();
      const bool agreed = iteration_.point().error <= tolerance_;
      const bool proven = agreed && gap_ <= allowed_gap();
      if (proven && (!debiasing || weights_rest())) return Status::converged;
      if (iteration_.exhausted()) return Status::iteration_limit;
      if (status == Status::stalled && !agreed) return status;
      const std::optional<Status> next =
          proven ? await_weights(status) : (agreed ? close_gap() : iteration_.advance(tolerance_));
      if (!next) return Status::stalled;
      status = *next;
    }
    gap_ = infinity;
    return status;
  }

  /// For mass that has further to go than steps at the first epsilon can carry it.
  Status begin_from_afar() {
    begun_from_afar_ = true;
    last_gap_ = infinity;
    aim_ = std::min({aim_, tolerance_, gap_leeway * tolerance_ * epsilon_ / farthest_});
    return iteration_.scale_from_afar(epsilon_, aim_, farthest_);
  }

  void measure_gap() {
    iteration_.refresh();
    const auto& point = iteration_.point();
    // The kernel's error enters the plans, and the debiasing term once more.
    const double approximation = 2 * iteration_.map().kernel_error();
    gap_ = bounds_.above(point) + (iteration_.map().debiased() ? bounds_.below(point) : 0) +
           epsilon_ * (point.rounding_bound + iteration_.map().dropped() + approximation);
    if (std::isnan(gap_)) gap_ = infinity;
  }

  /// The scale is the objective with the relative entropy, less the least cost. It is at least the
  /// cost of transport, and unlike the plain entropy it has no terms that cancel.
  [[nodiscard]] double allowed_gap() const {
    const double scale = std::max(iteration_.map().relative_cost(iteration_.point()), 0.0);
    const double floor = iteration_.map().debiased() ? epsilon_ * contrast() : epsilon_;
    return gap_leeway * tolerance_ * (scale + floor);
  }

  /// How much the kernel varies, up to 1. If that is little, then so is what a debiased objective
  /// has to go by, however large epsilon is.
  [[nodiscard]] double contrast() const {
    return farthest_ > 0 ? std::min(farthest_ / epsilon_, 1.0) : 1;
  }

  /// Steps shrink with the square of the contrast, so under a flat kernel short ones prove less,
  /// whatever the tolerance. Those that rounding would swallow prove nothing.
  [[nodiscard]] bool weights_rest() const {
    constexpr double least = 1e-3;
    constexpr double flat = 0.1;
    const double allowed = contrast() < flat ? least * contrast() * contrast()
                                             : std::max(least, gap_leeway * tolerance_);
    return iteration_.drift() + iteration_.point().rounding_bound <= allowed;
  }

  /// Makes the plans agree better. Returns nothing if that no longer helps.
  std::optional<Status> close_gap() {
    const auto& point = iteration_.point();
    const bool gaining = gap_ < std::exchange(last_gap_, gap_) / 2;
    if (!gaining && has_outliers_ && !begun_from_afar_ && !iteration_.map().debiased())
      return begin_from_afar();
    constexpr int most_failures = 3;
    if (!gaining && point.at_rounding() && ++failures_ == most_failures) return std::nullopt;
    constexpr double least_aim = 1e-80;
    const double from = point.at_rounding() ? std::min(aim_, point.error) : point.error;
    aim_ = std::max(std::min(aim_, from * allowed_gap() / (2 * gap_)), least_aim);
    constexpr int least_steps = 100;
    const std::int64_t steps = point.at_rounding()
                                   ? least_steps
                                   : std::max<std::int64_t>(iteration_.iterations(), least_steps);
    return iteration_.stage(epsilon_, aim_, steps);
  }

  /// Goes on for as long again, to see the weights come to rest. Undoing a blur is ill posed, so
  /// they may instead wander among histograms whose objectives agree within the tolerance. Returns
  /// nothing then.
  std::optional<Status> await_weights(Status last) {
    constexpr double shrinkage = 0.75;
    constexpr std::int64_t cheap_work = 10'000'000;  // in bins visited
    const bool shrinking =
        iteration_.drift() < shrinkage * std::exchange(last_drift_, iteration_.drift());
    const bool cheap = iteration_.iterations() * problem_.count() * problem_.cols() < cheap_work;
    if (last == Status::stalled || (!shrinking && !cheap)) return std::nullopt;
    return iteration_.advance(-infinity, iteration_.steps_to_next_drift());
  }

  /// The lower bound holds for a positive semidefinite kernel. An eigenvalue of -slack could hide
  /// epsilon times that; beyond it, no bound is known.
  void allow_for_curvature() {
    if (problem_.definite) return;
    const double rounding = sum_rounding * problem_.cols();
    const double slack = std::max(std::min(tolerance_, 1.0) * contrast(), rounding);
    const bool convex = problem_.symmetric &&
                        DefinitenessTest(*problem_.cost, epsilon_).passes(slack, problem_.threads);
    gap_ = convex ? gap_ + epsilon_ * slack : infinity;
  }

  const BarycenterProblem& problem_;
  double epsilon_;
  double tolerance_;
  bool debiased_;
  /// About the greatest cost, less the least.
  double farthest_;
  bool has_outliers_;
  Iteration iteration_;
  EntropicBounds<> bounds_;
  double gap_ = infinity;
  double last_gap_ = infinity;
  double last_drift_ = infinity;
  /// The error of the plans at which the gap is expected to close.
  double aim_ = infinity;
  bool begun_from_afar_ = false;
  int failures_ = 0;
};

}  // namespace kantor::detail
