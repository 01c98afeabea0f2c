#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "kantor/core/function_view.hpp"
#include "kantor/core/memory.hpp"
#include "kantor/gromov/descent.hpp"
#include "kantor/gromov/search/canonical_form.hpp"
#include "kantor/gromov/search/congruent_sets.hpp"
#include "kantor/gromov/search/profiles.hpp"
#include "kantor/gromov/search/race.hpp"
#include "kantor/gromov/starts.hpp"

namespace kantor::detail {

inline bool searches(const GromovOptions& options) {
  return options.search == Search::thorough && options.start.size() == 0;
}

/// The multiplications that each start of a search may spend on its trial steps.
inline constexpr Threshold<double> work_of_a_trial{1e9};

/// From this size on, a quick solve saves more steps by an annealed start than that takes.
inline constexpr Threshold<int> fewest_points_to_anneal{256};

/// Descends from each start that the options ask for, and keeps the best plan.
template <class Path>
class Multistart {
 public:
  [[nodiscard]] Path& path() { return descent_.path; }

  /// The model's structures are not needed yet.
  void open(GromovModel& model, const GromovOptions& options, Watch<GromovProgress>& watch,
            int threads) {
    options_ = &options;
    threads_ = threads;
    rows_ = model.n();
    cols_ = model.m();
    descent_.open(watch);
    bind(model);
    best_ = {};
    bound_ = -infinity;
    reached_.clear();
    has_starts_ = settled_ = suspended_ = false;
  }

  /// Leaves the best plan in `plan`. A stop throws `Interrupted`.
  template <class Plan>
  void run(const GivenMasses& masses, Plan& plan) {
    const auto write_plan = [&] { write(plan); };
    const FunctionView<void()> keep(write_plan);
    keep_ = &keep;
    try_starts(masses);
  }

  /// Completes the result whose plan `run` was given. After a stop that is the best plan so far, or
  /// the empty one.
  template <class Plan>
  void close(bool stopped, GromovResult<Plan>& result) {
    if (stopped && descent_.has_plan()) {
      const Standing last = descent_.standing(Status::stopped);
      note_reached(last);
      if (!found() || last.objective < best_.objective) {
        best_ = last;
        write(result.plan);
      }
    }
    if (!found()) {
      if (stopped) best_ = descent_.standing_of_empty_plan();
      shape(result.plan);
      result.plan.setZero();
    } else if (!std::isfinite(best_.objective) ||
               best_.mass > std::numeric_limits<typename Plan::Scalar>::max()) {
      reject_overflow();
    }
    summarise(result);
    if (stopped) result.status = Status::stopped;
  }

 private:
  void bind(GromovModel& model) {
    model_ = &model;
    descent_.bind(model);
  }

  void try_starts(const GivenMasses& masses) {
    if (!descent_.admissible()) return;
    const bool features_attract = model_->alpha < 1 && model_->features.least() < 0;
    if (path().has_positive_terms() && !features_attract) bound_ = 0;
    const Problem& problem = model_->problem;
    const bool has_choice = model_->alpha > 0 && problem.mass != 0.0 && rows_ > 0 && cols_ > 0;
    const bool has_weight = problem.source.total > 0 && problem.target.total > 0;
    const bool given = options_->start.size() > 0;
    const bool thorough = searches(*options_) && has_choice && has_weight;
    if (thorough) bind(canonical_.restate(*model_, masses, threads_));
    most_steps_ = options_->max_iterations;
    if (thorough) {
      search();
    } else if (given) {
      follow(descent_.begin_at(options_->start));
    } else {
      if (has_choice && has_weight && problem.closed() &&
          std::min(rows_, cols_) >= fewest_points_to_anneal())
        try_finalists(Search::quick);
      if (!found()) try_guess([&](Field& guess) { starts().by_means(guess); });
    }
    for (int k = 0; k < options_->restarts && has_choice; ++k)
      try_guess([&](Field& guess) { starts().at_random(guess); });
  }

  /// Gives each start a few steps, and then lets the best go on.
  void search() {
    if (canonical_.sides_alike()) try_identity();
    most_steps_ = std::min(trial_steps(), options_->max_iterations);
    try_bounds();
    // These two are poor until they have had some steps.
    if (trial_steps() > 1) {
      try_guess([&](Field& guess) { starts().by_means(guess); });
      try_guess([&](Field& guess) { starts().by_anchors(guess); });
    }
    if (!model_->problem.balanced()) try_congruent_sets();
    try_finalists(Search::thorough);
    most_steps_ = options_->max_iterations;
    if (suspended_) finish_best();
  }

  /// Starts from the linear problems that bound the objective from below.
  void try_bounds() {
    const double least_by_profiles =
        try_guess([&](Field& guess) { profiles_.write_guess(*model_, expected_mass(), guess); });
    if (Profiles::bounds(*model_)) {
      raise_bound(least_by_profiles);
    } else if (model_->features.present() && model_->alpha < 1) {
      raise_bound(try_guess([&](Field& guess) { guess.clear(model_->n(), model_->m()); }));
    }
  }

  void try_identity() {
    const Side& source = model_->problem.source;
    most_steps_ = std::min(std::max<std::int64_t>(trial_steps(), 1), options_->max_iterations);
    if (model_->problem.balanced() && path().epsilon() == 0) {
      // The plan itself, since beside a huge entry its gradient would be mostly rounding.
      follow(descent_.begin_at([&](int i, int j) { return i == j ? source.weights[i] : 0; }));
      settled_ = settled_ || (found() && best_.objective <= bound_ + best_.margin);
      return;
    }
    links_.clear();
    for (int i = 0; i < source.size(); ++i)
      links_.push_back({i, i, source.weights[i] / source.total * expected_mass()});
    try_links();
  }

  void try_congruent_sets() {
    if (!may_improve()) return;
    congruent_.find(model_->structures, expected_mass() / model_->problem.source.total);
    for (int k = 0; k < congruent_.size(); ++k) {
      congruent_.write(k, expected_mass(), links_);
      try_links();
    }
  }

  void try_links() {
    try_guess([&](Field& guess) {
      guess.clear(model_->n(), model_->m());
      model_->tensor.add(links_, guess);
    });
  }

  void try_finalists(Search search) {
    if (!may_improve()) return;
    race_.run(*model_, {expected_mass(), path().epsilon(), threads_, search});
    for (int k = 0; k < race_.finalists() && may_improve(); ++k) {
      if (race_.write_guess(k, path().field())) follow(descent_.begin());
    }
  }

  /// Where the rule leaves the mass open, it is that of the best plan so far.
  [[nodiscard]] double expected_mass() const {
    const Problem& problem = model_->problem;
    if (!problem.closed() && best_.mass > 0) return best_.mass;
    return problem.mass.value_or(std::min(problem.source.total, problem.target.total));
  }

  Starts& starts() {
    if (!std::exchange(has_starts_, true)) starts_.bind(*model_, options_->seed);
    return starts_;
  }

  [[nodiscard]] std::int64_t trial_steps() const {
    constexpr double longest_trial = 30;
    // About how many times as long a step takes with Sinkhorn, or with a loss of the caller's.
    constexpr double slowness = 8;
    const double n = model_->n();
    const double m = model_->m();
    const double step = n * m * (n + m) * (descent_.path.epsilon() > 0 ? slowness : 1) *
                        (model_->structures.custom != nullptr ? slowness : 1);
    return static_cast<std::int64_t>(std::min(work_of_a_trial() / step, longest_trial));
  }

  /// Descends from the answer to a guess at the field, unless there is no point. Returns
  /// `Beginning::least`.
  double try_guess(FunctionView<void(Field&)> write_guess) {
    if (!may_improve()) return -infinity;
    write_guess(path().field());
    const Beginning beginning = descent_.begin();
    follow(beginning);
    return beginning.least;
  }

  void follow(const Beginning& beginning) {
    const bool begun = beginning.status == Status::converged;
    // A back end that fails on the first linear problem will not do better on others.
    if (!begun && !found()) settled_ = true;
    if (!begun && (found() || beginning.status == Status::infeasible)) return;
    descent_.progress.start = static_cast<int>(reached_.size());
    const bool on_trial = most_steps_ < options_->max_iterations;
    // A trial with no steps has no use for the gap.
    const Standing standing = !begun ? descent_.standing(beginning.status)
                              : on_trial && most_steps_ == 0
                                  ? descent_.standing(Status::iteration_limit)
                                  : descent_.descend(most_steps_);
    note_reached(standing);
    if (found() && standing.objective >= clearly_lower()) return;
    keep(standing);
    suspended_ = begun && on_trial && standing.status == Status::iteration_limit;
    if (suspended_) path().save();
  }

  void finish_best() {
    descent_.resume(best_);
    descent_.progress.start = best_start_;
    const Standing standing = descent_.descend(most_steps_);
    note_reached(standing);
    keep(standing);
  }

  void keep(const Standing& standing) {
    best_ = standing;
    best_start_ = descent_.progress.start;
    (*keep_)();
  }

  void note_reached(const Standing& standing) {
    const int start = descent_.progress.start;
    if (start == reached_.size()) reached_.push_back(0);
    reached_[start] = standing.objective;
  }

  void raise_bound(double bound) {
    // The back end's answer is optimal only up to rounding.
    constexpr double rounding = 1e-10;
    bound_ = std::max(bound_, bound - rounding * std::abs(bound));
  }

  [[nodiscard]] bool found() const { return best_.status != Status::infeasible; }
  [[nodiscard]] bool may_improve() const {
    return !settled_ && !(found() && clearly_lower() <= bound_);
  }
  [[nodiscard]] double clearly_lower() const {
    return best_.objective - model_->tolerance * std::abs(best_.objective);
  }

  template <class Plan>
  void shape(Plan& plan) const {
    plan.resize(rows_, cols_);
    // Faulting in small pages would be most of the time that a stopped solve takes to return.
    if constexpr (requires { plan.array(); })
      prefer_huge_pages(plan.data(), static_cast<std::size_t>(plan.size()) * sizeof(*plan.data()));
  }

  template <class Plan>
  void write(Plan& plan) {
    shape(plan);
    path().write(plan);
  }

  void summarise(GromovSummary& summary) const {
    summary.status = best_.status;
    summary.objective = best_.objective;
    summary.structure_cost = best_.tally.structure;
    summary.feature_cost = best_.tally.features;
    summary.mass = best_.mass;
    summary.gap = best_.gap;
    summary.marginal_error = best_.marginal_error;
    summary.iterations = descent_.progress.iterations;
    summary.lower_bound = std::min(bound_, best_.objective);
    summary.start_objectives.assign(reached_.begin(), reached_.end());
  }

  GromovModel* model_ = nullptr;
  const GromovOptions* options_ = nullptr;
  int threads_ = 1;
  /// Of the caller's plan.
  int rows_ = 0;
  int cols_ = 0;
  Descent<Path> descent_;
  /// Writes the path's plan to the result.
  const FunctionView<void()>* keep_ = nullptr;

  CanonicalForm canonical_;
  Starts starts_;
  bool has_starts_ = false;
  Profiles profiles_;
  CongruentSets congruent_;
  Race race_;
  Links links_;

  /// For the starts that are being tried.
  std::int64_t most_steps_ = 0;
  Standing best_;
  int best_start_ = 0;
  /// Whether the best plan's descent was cut short, and the path has saved it.
  bool suspended_ = false;
  /// Whether further starts are of no use.
  bool settled_ = false;
  double bound_ = -infinity;
  Array<double> reached_;
};

}  // namespace kantor::detail
