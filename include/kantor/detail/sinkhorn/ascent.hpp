#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/backends.hpp"
#include "kantor/detail/sinkhorn/anderson.hpp"
#include "kantor/detail/sinkhorn/dual.hpp"
#include "kantor/detail/sinkhorn/headway.hpp"
#include "kantor/detail/sinkhorn/newton.hpp"
#include "kantor/detail/sinkhorn/outliers.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"

namespace kantor::detail {

/// When an ascent ends.
struct Aim {
  /// What an ascent does when Newton's method gets nowhere: end as lost, end as stalled, or go on
  /// for as long as the dual rises.
  enum class Patience { lose, stall, full };

  /// Of the marginals, as in `Iterate`.
  double error = 0;
  /// Of the kernel's entries.
  Precision precision = Precision::floats;
  /// If set, the ascent goes on for a while to bring the `ValueError` within this tolerance.
  std::optional<double> value = {};
  Patience patience = Patience::lose;
  /// If set, `check(x, rate)` may be offered the next point in place of a sweep, when the errors
  /// there should be `rate` times the present ones and so within the aim. True ends the ascent.
  std::optional<FunctionView<bool(const Array<double>&, double)>> check = {};
};

/// The scaling loop: maximises the dual at one epsilon.
///
/// Sinkhorn's own step is `SemiDual::plain_step`. At first each step is Anderson's extrapolation of
/// it. If that converges too slowly, Newton steps alternate with plain ones, which mend the
/// marginals that a quadratic model of an exponential misses. A proposal stands only if the dual
/// rises. This combination, and the test for the Newton phase, are ours.
class Ascent {
 public:
  enum class Outcome {
    reached,
    /// Nothing makes the error fall any more.
    stalled,
    /// The start was too far off, and more stages of epsilon-scaling would do better.
    lost,
    out_of_sweeps,
    stopped,
  };

  /// A kernel that was built for one error serves for one this many times smaller.
  static constexpr double most_overshoot = 100;

  /// The point reached. A stop in mid-step leaves it whole.
  Iterate here;
  /// Each plain step also moves these.
  Outliers outliers;

  void forget_point() { here.epsilon = 0; }
  /// Forgets that an earlier ascent needed Newton's method.
  void reset() { newton_phase_ = false; }

  void move_to(SemiDual& dual, const Array<double>& x) {
    trial_.x = x;
    dual.evaluate(trial_);
    std::swap(here, trial_);
  }

  /// `here` must be the last point evaluated.
  Outcome ascend(SemiDual& dual, const Aim& aim, const Sinkhorn& options) {
    restart_anderson(dual.rule().epsilon());
    radius_ = tuning::first_radius;
    double goal = aim.error;
    double window_error = here.error;
    Headway headway(here.error);
    double slowest_rate = 0;
    for (std::int64_t step = 1;; ++step) {
      const Progress progress{dual.sweeps(), std::min(here.error, nearly_infinite),
                              dual.rule().epsilon()};
      if (options.on_progress && !options.on_progress(progress)) return Outcome::stopped;
      if (here.error <= aim.error) {
        const double excess = aim.value ? dual.value_error(here, *aim.value).excess() : 0;
        if (excess <= 1 || here.error <= aim.error / most_overshoot) return Outcome::reached;
        goal = std::max(here.error / excess, aim.error / most_overshoot);
      }
      const bool lost = headway.lost() && aim.patience != Aim::Patience::full;
      if (lost || headway.stalled()) {
        if (here.error <= aim.error) return Outcome::reached;
        return lost && aim.patience == Aim::Patience::lose ? Outcome::lost : Outcome::stalled;
      }
      sweep_limit_ = options.max_iterations;
      const double rate = tuning::rate_margin * slowest_rate;
      const bool promising = aim.check && step > 1 && !newton_phase_ &&
                             slowest_rate <= tuning::fast_rate && rate * here.error <= goal;
      if (!promising && dual.sweeps() >= sweep_limit_) return Outcome::out_of_sweeps;

      const double value_before = here.value;
      const double error_before = here.error;
      if (!newton_phase_) {
        const Proposal proposal = propose(dual);
        if (promising && (*aim.check)(trial_.x, rate)) return Outcome::reached;
        if (dual.sweeps() >= sweep_limit_) return Outcome::out_of_sweeps;
        take(dual, proposal);
      } else if (step % 2 == 1 || !newton_step(dual)) {
        plain_step(dual);
      }

      slowest_rate = std::max(slowest_rate, promising ? 1 : here.error / error_before);
      headway.note(here.error, here.value > value_before + clear_rise * here.rounding_bound,
                   newton_phase_);
      if (!newton_phase_ && step % window == 0) {
        const double best_error = headway.best_error();
        // At the rate of the last window, would the rest take longer than Newton's method?
        const double gained = std::log(std::exchange(window_error, best_error) / best_error);
        newton_phase_ =
            window * std::log(best_error / goal) > gained * dual.kernel().newton_sweeps();
      }
    }
  }

 private:
  static constexpr int window = tuning::rate_window;
  /// The dual has surely risen if it has by this many times its rounding bound.
  static constexpr double clear_rise = 1000;

  void restart_anderson(double epsilon) {
    // Each potential counts by the mass that it governs.
    scales_.resize(here.x.size());
    const double total = std::max(here.mass(), here.negligible);
    for (std::ptrdiff_t k = 0; k < here.x.size(); ++k) {
      const double mass = std::max(here.actual[k], std::min(here.required[k], total));
      scales_[k] = std::sqrt(mass / total) / epsilon;
    }
    anderson_.restart(scales_);
  }

  void plain_step(SemiDual& dual) {
    if (dual.sweeps() >= sweep_limit_) return;
    dual.plain_step(here, plain_);
    outliers.improve(dual, here, plain_);
    move_to(dual, plain_);
  }

  enum class Proposal { plain, extrapolated, after_jump };

  /// Leaves the next point in `trial_.x`, and the plain step in `plain_`.
  Proposal propose(SemiDual& dual) {
    dual.plain_step(here, plain_);
    const bool jumped = outliers.improve(dual, here, plain_) > tuning::outlier_jump;
    direction_ = plain_;
    const bool extrapolates = !jumped && anderson_.extrapolate(here.x, direction_, dual.threads());
    if (extrapolates) {
      for (std::ptrdiff_t k = 0; k < plain_.size(); ++k) direction_[k] -= plain_[k];
      // A wild guess would have the kernel built twice, there and back.
      const double reach = dual.max_drift() * dual.rule().epsilon() / 2;
      if (place_trial(dual, plain_, std::min(1.0, reach / length_of(direction_))))
        return Proposal::extrapolated;
      restart_anderson(dual.rule().epsilon());
    }
    trial_.x = plain_;
    return jumped ? Proposal::after_jump : Proposal::plain;
  }

  void take(SemiDual& dual, Proposal proposal) {
    if (proposal == Proposal::extrapolated) {
      if (try_trial(dual) || dual.sweeps() >= sweep_limit_) return;
      restart_anderson(dual.rule().epsilon());
    }
    move_to(dual, plain_);
    if (proposal == Proposal::after_jump) restart_anderson(dual.rule().epsilon());
  }

  bool newton_step(SemiDual& dual) {
    newton_.direction(dual, here, radius_, sweep_limit_ - dual.sweeps() - 1, direction_);
    const double length = length_of(direction_) / dual.rule().epsilon();
    for (double fraction = 1;
         fraction > tuning::least_step_fraction && length > 0 && dual.sweeps() < sweep_limit_;
         fraction /= tuning::backtracking) {
      if (!place_trial(dual, here.x, fraction) || !try_trial(dual)) continue;
      radius_ = fraction == 1 ? std::max(radius_, tuning::radius_growth * length)
                              : std::max(2 * fraction * length, 1.0);
      return true;
    }
    // A potential may be a hair from its bound, which only a step that short can reach.
    radius_ = std::max(radius_ / tuning::radius_fall,
                       radius_ > tuning::small_radius ? tuning::small_radius : 0);
    if (radius_ < tuning::least_radius) radius_ = tuning::first_radius;
    return false;
  }

  /// Sets the trial to `from + fraction * direction`, within the rule's bounds. False if it
  /// overflows.
  bool place_trial(const SemiDual& dual, const Array<double>& from, double fraction) {
    trial_.x.resize(from.size());
    for (std::ptrdiff_t k = 0; k < from.size(); ++k)
      trial_.x[k] = from[k] + fraction * direction_[k];
    for (int j = 0; j < trial_.targets(); ++j) trial_.x[j] = dual.rule().target.clamp(trial_.x[j]);
    return std::all_of(trial_.x.begin(), trial_.x.end(), [](double x) { return std::isfinite(x); });
  }

  /// Moves to the trial if the dual is higher there.
  bool try_trial(SemiDual& dual) {
    dual.evaluate(trial_);
    if (!trial_.improves_on(here)) return false;
    std::swap(here, trial_);
    return true;
  }

  static double length_of(const Array<double>& step) {
    return largest_magnitude(step.data(), step.size());
  }

  Anderson anderson_;
  Newton newton_;
  bool newton_phase_ = false;
  /// How many epsilons a Newton step may cover.
  double radius_ = tuning::first_radius;
  std::int64_t sweep_limit_ = 0;
  Iterate trial_;
  Array<double> plain_, direction_, scales_;
};

}  // namespace kantor::detail
