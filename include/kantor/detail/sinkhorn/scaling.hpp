#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "kantor/detail/sinkhorn/ascent.hpp"
#include "kantor/detail/sinkhorn/cost_scale.hpp"
#include "kantor/detail/sinkhorn/multiscale_start.hpp"

namespace kantor::detail {

/// Epsilon-scaling: brings the potentials to the requested epsilon through a series of ascents,
/// each at a quarter of the last one's (Schmitzer, 2019). `Engine` solves the samples.
template <class Engine>
class EpsilonScaling {
 public:
  using Outcome = Ascent::Outcome;

  struct Memory {
    Ascent ascent;
    EntropicMultiscaleStart<Engine> multiscale;
    CostScale scale;
    /// Where the next stage starts.
    Array<double> x;
    Array<double> previous, zeros, minima;
  };

  /// The arguments must outlive the solve.
  EpsilonScaling(const CostRows& cost, SemiDual& dual, EntropicRule& rule, const Sinkhorn& options,
                 Memory& memory)
      : cost_(cost), dual_(dual), rule_(rule), options_(options), memory_(memory) {
    ascent_.forget_point();
    ascent_.outliers.clear();
    x_.assign(cost.cols() + 1, rule.target.clamp(0));
    x_[cost.cols()] = 0;
  }

  /// The last point accepted, if `evaluated()`.
  [[nodiscard]] Iterate& here() { return ascent_.here; }
  [[nodiscard]] bool evaluated() const { return ascent_.here.epsilon > 0; }
  /// The best potentials so far, as in `Iterate`.
  [[nodiscard]] Array<double>& potentials() { return evaluated() ? ascent_.here.x : x_; }

  void find_outliers(const CostScale::Range& range) { ascent_.outliers.find(cost_, rule_, range); }

  /// Ascends from given potentials, unless they turn out to be no help.
  Outcome resume(const Potentials& start, const Aim& aim) {
    const int m = cost_.cols();
    for (int j = 0; j < m; ++j) x_[j] = rule_.target.clamp(start.g[j]);
    x_[m] = rule_.problem().mass ? start.mass : 0;
    if (rule_.regularised_slack()) unfold_corner();
    ascent_.reset();
    if (!begin(options_.epsilon, aim)) return Outcome::out_of_sweeps;
    const double error = here().error;
    const bool helps = error < tuning::doubtful_error ||
                       (error < tuning::hopeless_error && stages_to_span(cost_spread()) == 0);
    return helps ? ascent_.ascend(dual_, aim, options_) : Outcome::lost;
  }

  /// The `range` of a cloud's costs if that is far beyond most of them, and otherwise 0.
  double tail(double range) {
    if (dual_.kernel().local_dimension() == 0 || rule_.problem().smooth()) return 0;
    const double spread = std::max(cost_spread(), options_.epsilon * tuning::easy_spread);
    return range > tuning::long_tail * spread ? range : 0;
  }

  /// Starts from a sample, or at an epsilon that suits most costs, and solves the early stages
  /// roughly. Far points may be left too far from their potentials, and then the ascent is lost.
  ///
  /// With a `tail`, the stages span that, and they and the samples are all solved well. That takes
  /// little time, since most stages are those of the smallest sample.
  Outcome scale_quickly(const Aim& aim, double tail) {
    const double spread = start_afresh();
    // A sample takes the place of the first stages. At smaller epsilons its noise would do harm.
    const double skipped =
        std::log(memory_.multiscale.head_start(cost_, dual_.kernel())) / std::log(ratio);
    const int after_guess =
        std::max(stages_to_span(spread) - static_cast<int>(std::lround(skipped)), 0);
    rule_.set_epsilon(options_.epsilon * std::pow(ratio, after_guess));
    const bool guessed =
        options_.max_iterations > 0 &&
        memory_.multiscale.make(cost_, dual_.kernel(), rule_, tail, dual_.threads(), x_);
    return run_stages(
        guessed ? after_guess : stages_to_span(std::max(tail, spread)), aim, [&](double above) {
          // An imbalance that a stage leaves takes more steps to mend, the further epsilon then
          // falls.
          const double rough = std::min(tuning::roughest_stage, 1 / (above * above));
          return Aim{.error = std::max(aim.error, tail > 0 ? tuning::settled_tail : rough),
                     .precision = aim.precision};
        });
  }

  /// Starts at an epsilon that suits the whole `range` of the costs, and solves each stage in full.
  /// No potential then starts a stage more than a few epsilons off.
  Outcome scale_carefully(double range, const Aim& aim) {
    const double spread = start_afresh();
    return run_stages(stages_to_span(std::max(range, spread)), aim, [&](double /*above*/) {
      return Aim{.error = aim.error, .precision = aim.precision, .patience = Patience::stall};
    });
  }

  /// Ascends from `x` at the requested epsilon.
  Outcome refine(const Array<double>& x, const Aim& aim) {
    x_ = x;
    return stage(options_.epsilon, aim);
  }

 private:
  using Patience = Aim::Patience;

  static constexpr double ratio = tuning::epsilon_ratio;
  /// A least cost of more epsilons than this may be a stand-in for infinity.
  static constexpr double suspiciously_large = 1e6;

  [[nodiscard]] int stages_to_span(double spread) const {
    int stages = 0;
    while (options_.epsilon * std::pow(ratio, stages) * tuning::easy_spread < spread) ++stages;
    return stages;
  }

  /// Evaluates `x_`, unless the sweeps have run out.
  bool begin(double epsilon, const Aim& aim) {
    rule_.set_epsilon(epsilon);
    if (dual_.sweeps() >= options_.max_iterations) return false;
    dual_.restart(aim.error, aim.precision);
    ascent_.move_to(dual_, x_);
    return true;
  }

  Outcome stage(double epsilon, const Aim& aim) {
    return begin(epsilon, aim) ? ascent_.ascend(dual_, aim, options_) : Outcome::out_of_sweeps;
  }

  /// `aim_above(factor)` is the aim of the stage at that many times the requested epsilon.
  Outcome run_stages(int stages, const Aim& aim, FunctionView<Aim(double)> aim_above) {
    const int m = cost_.cols();
    ascent_.reset();
    for (int left = stages; left > 0; --left) {
      const double above = std::pow(ratio, left);
      const Outcome outcome = stage(options_.epsilon * above, aim_above(above));
      if (outcome != Outcome::reached && outcome != Outcome::stalled) return outcome;
      // For small epsilon the potentials are nearly linear in it.
      x_ = here().x;
      if (left == stages) memory_.previous = x_;
      for (int k = 0; k <= m; ++k)
        x_[k] += (x_[k] - std::exchange(memory_.previous[k], x_[k])) / ratio;
      for (int j = 0; j < m; ++j) x_[j] = rule_.target.clamp(x_[j]);
    }
    return stage(options_.epsilon, aim);
  }

  double cost_spread() {
    using Among = CostScale::Among;
    return memory_.scale.spread(cost_, options_.epsilon,
                                rule_.problem().balanced() ? Among::one_row : Among::all_rows);
  }

  /// Sets `x_` to a start from nothing, and returns how far most costs differ.
  double start_afresh() {
    const Problem& problem = rule_.problem();
    const double spread = cost_spread();
    double least_cost = memory_.scale.least();
    if (problem.mass && least_cost > suspiciously_large * options_.epsilon) {
      // The rows sampled may have had nothing but huge costs.
      memory_.zeros.assign(cost_.cols(), 0);
      dual_.kernel().row_minima(memory_.zeros, memory_.minima);
      least_cost = *std::min_element(memory_.minima.begin(), memory_.minima.end());
    }
    x_.assign(cost_.cols() + 1, rule_.target.clamp(0));
    x_[cost_.cols()] = problem.mass ? least_cost : 0;
    return spread;
  }

  /// Results hold g = v + w / 2. With z = exp(-w / 2 eps), the corner's mass z^2 and the targets'
  /// slacks z sigma exp(g / eps) must add up to the targets' total, which gives w.
  void unfold_corner() {
    const int m = cost_.cols();
    double slack = 0;
    for (int j = 0; j < m; ++j) slack += rule_.target.slack(j, x_[j]);
    const double total = rule_.problem().target.total;
    const double z = 2 * total / (slack + std::hypot(slack, 2 * std::sqrt(total)));
    x_[m] = -2 * rule_.epsilon() * std::log(std::max(z, least_factor));
    for (int j = 0; j < m; ++j) x_[j] -= x_[m] / 2;
  }

  const CostRows& cost_;
  SemiDual& dual_;
  EntropicRule& rule_;
  const Sinkhorn& options_;
  Memory& memory_;
  Ascent& ascent_ = memory_.ascent;
  Array<double>& x_ = memory_.x;
};

}  // namespace kantor::detail
