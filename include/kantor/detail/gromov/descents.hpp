#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/gromov/call.hpp"
#include "kantor/detail/gromov/frank_wolfe.hpp"

namespace kantor::detail {

inline void summarise(const Standing& best, GromovSummary& summary) {
  summary.status = best.status;
  summary.objective = best.objective;
  summary.structure_cost = best.terms.structure;
  summary.feature_cost = best.terms.features;
  summary.mass = best.mass;
  summary.gap = best.gap;
  summary.marginal_error = best.marginal_error;
}

/// Descends from one start after another, and keeps the best plan. A search chooses the starts.
template <class Method, class Model>
class Descents {
 public:
  using Steps = FrankWolfeSteps<Method, Model>;
  using Output = typename Steps::Output;

  struct Memory {
    typename FrankWolfe<Method, Model>::Memory descent;
    /// The objective of each start.
    Array<double> reached;
  };

  Descents(Model& model, const GromovSettings& settings, const Method& method,
           Watch<GromovProgress>& watch, Output& plan, Memory& memory)
      : model_(&model),
        options_(&settings),
        plan_(plan),
        memory_(memory),
        descent_(model, method, watch, memory.descent) {
    memory_.reached.clear();
    const bool features_attract = model.alpha < 1 && model.features.least() < 0;
    if (steps().has_positive_terms() && !features_attract) bound_ = 0;
  }

  /// Writes the best plan of `try_starts`, which after a stop is the best so far. Returns false,
  /// and leaves the plan and its terms to the caller, if there is none.
  bool run(FunctionView<void()> try_starts, GromovSummary& summary) {
    const bool stopped = !completes(try_starts);
    if (stopped && descent_.has_plan()) {
      const Standing last = descent_.standing(Status::stopped);
      note_reached(last);
      if (!found() || last.objective < best_.objective) keep(last);
    }
    summarise(best_, summary);
    if (stopped) summary.status = Status::stopped;
    summary.iterations = descent_.progress.iterations;
    summary.lower_bound = bound_;
    summary.start_objectives.assign(memory_.reached.begin(), memory_.reached.end());
    return found();
  }

  [[nodiscard]] FrankWolfe<Method, Model>& descent() { return descent_; }
  [[nodiscard]] Steps& steps() { return descent_.steps; }
  [[nodiscard]] const Standing& best() const { return best_; }
  [[nodiscard]] bool found() const { return best_.status != Status::infeasible; }
  [[nodiscard]] bool may_improve() const {
    return !settled_ && !(found() && clearly_lower() <= bound_);
  }

  /// Where the rule leaves the mass open, it is that of the best plan so far.
  [[nodiscard]] double expected_mass() const {
    const Problem& problem = model_->problem;
    if (!problem.closed() && best_.mass > 0) return best_.mass;
    return problem.mass.value_or(std::min(problem.source.total, problem.target.total));
  }

  /// The starts that follow get no more than these steps, until `finish_trials`.
  void put_on_trial(std::int64_t most_steps) {
    most_steps_ = std::min(most_steps, options_->max_iterations);
  }
  /// Lets the best of them go on.
  void finish_trials() {
    most_steps_ = options_->max_iterations;
    if (suspended_) finish_best();
  }

  /// For a start to write its guess at the tensor product in.
  [[nodiscard]] auto& guess() {
    at_best_ = false;
    return steps().product();
  }

  /// Descends from the answer to the guess at the tensor product that `write_guess` writes, unless
  /// there is no point. Returns `Beginning::linear_optimum`.
  double try_guess(const auto& write_guess) {
    if (!may_improve()) return -infinity;
    write_guess(guess());
    const Beginning beginning = descent_.begin();
    descend_and_keep_best(beginning);
    return beginning.linear_optimum;
  }

  void descend_and_keep_best(const Beginning& beginning) {
    at_best_ = false;
    if (beginning.status != Status::converged) return note_failure(beginning.status);
    descent_.progress.start = static_cast<int>(memory_.reached.size());
    const bool on_trial = most_steps_ < options_->max_iterations;
    // A trial with no steps has no use for the gap.
    const Standing standing = on_trial && most_steps_ == 0
                                  ? descent_.standing(Status::iteration_limit)
                                  : descent_.descend(most_steps_);
    note_reached(standing);
    if (found() && standing.objective >= clearly_lower()) return;
    keep(standing);
    suspended_ = on_trial && standing.status == Status::iteration_limit;
    if (suspended_) steps().save();
    at_best_ = most_steps_ == 0;
  }

  void raise_bound(double bound) {
    // The back end's answer is optimal only up to rounding.
    constexpr double rounding = 1e-10;
    bound_ = std::max(bound_, bound - rounding * std::abs(bound));
  }

  /// Tries no more starts if the best plan meets the bound but for rounding.
  void settle_at_bound() {
    settled_ = settled_ || (found() && best_.objective <= bound_ + best_.gap_tolerance);
  }

 private:
  /// A back end that fails on the first linear problem will not do better on others. What it left,
  /// if anything, is then the result.
  void note_failure(Status status) {
    if (found()) return;
    settled_ = true;
    if (status == Status::infeasible) return;
    descent_.progress.start = static_cast<int>(memory_.reached.size());
    const Standing standing = descent_.standing(status);
    note_reached(standing);
    keep(standing);
  }

  void finish_best() {
    if (!at_best_) descent_.resume(best_);
    descent_.progress.start = best_start_;
    const Standing standing = descent_.descend(most_steps_);
    note_reached(standing);
    keep(standing);
  }

  void keep(const Standing& standing) {
    best_ = standing;
    best_start_ = descent_.progress.start;
    steps().write(plan_);
  }

  void note_reached(const Standing& standing) {
    const int start = descent_.progress.start;
    if (start == memory_.reached.size()) memory_.reached.push_back(0);
    memory_.reached[start] = standing.objective;
  }

  [[nodiscard]] double clearly_lower() const {
    return best_.objective - model_->tolerance * std::abs(best_.objective);
  }

  Model* model_;
  const GromovSettings* options_;
  Output& plan_;
  Memory& memory_;
  FrankWolfe<Method, Model> descent_;

  /// For the starts that are being tried.
  std::int64_t most_steps_ = options_->max_iterations;
  Standing best_;
  int best_start_ = 0;
  /// Whether the best plan's descent was cut short, and has been saved.
  bool suspended_ = false;
  /// Whether that descent has only just begun, and no other since, so that the back end is still
  /// warm.
  bool at_best_ = false;
  /// Whether further starts are of no use.
  bool settled_ = false;
  /// No plan has a lower objective.
  double bound_ = -infinity;
};

}  // namespace kantor::detail
