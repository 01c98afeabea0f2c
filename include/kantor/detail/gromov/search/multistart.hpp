#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kantor/detail/gromov/descents.hpp"
#include "kantor/detail/gromov/percolation/start.hpp"
#include "kantor/detail/gromov/search/congruent_sets.hpp"
#include "kantor/detail/gromov/search/profiles.hpp"
#include "kantor/detail/gromov/search/race.hpp"
#include "kantor/detail/gromov/starts.hpp"

namespace kantor::detail {

/// The starts of a problem between dense structures. The choice of starts is ours; each cites its
/// own paper.
template <class Method>
class Multistart {
 public:
  using Runs = Descents<Method, GromovModel>;

  struct Memory {
    typename Runs::Memory runs;
    Starts::Memory starts;
    Profiles profiles;
    CongruentSets congruent;
    Race race;
    PlanEntries entries;
  };

  Multistart(GromovModel& model, const GromovSettings& settings, const Method& method,
             Watch<GromovProgress>& watch, typename Runs::Output& plan, Memory& memory)
      : model_(&model),
        options_(&settings),
        threads_(method.threads),
        memory_(memory),
        runs_(model, settings, method, watch, plan, memory.runs) {}

  /// As `Descents::run`. If the sides are `alike`, their points k are likely to match.
  bool run(bool alike, GromovSummary& summary) {
    return runs_.run([&] { try_starts(alike); }, summary);
  }

 private:
  void try_starts(bool alike) {
    const Problem& problem = model_->problem;
    if (options_->searches() && model_->has_choice() && model_->has_weight()) {
      search(alike);
    } else if (const CostRows* const start = options_->sparse_start) {
      runs_.descend_and_keep_best(runs_.descent().begin_at([&](int i, int j) {
        const double mass = start->at(j, i);
        return mass < infinity ? mass : 0;
      }));
    } else if (options_->start.size() > 0) {
      runs_.descend_and_keep_best(runs_.descent().begin_at(options_->start));
    } else {
      if (model_->has_choice() && model_->has_weight() && problem.closed() &&
          std::min(model_->n(), model_->m()) >= tuning::fewest_points_to_anneal())
        try_finalists(Search::quick);
      if (!runs_.found()) runs_.try_guess([&](TensorProduct& guess) { starts().by_means(guess); });
    }
    for (int k = 0; k < options_->restarts && model_->has_choice(); ++k)
      runs_.try_guess([&](TensorProduct& guess) { starts().at_random(guess); });
  }

  /// Gives each start a few steps, and then lets the best go on.
  void search(bool alike) {
    if (alike) try_identity();
    runs_.put_on_trial(trial_steps());
    try_bounds();
    // These two are poor until they have had some steps.
    if (trial_steps() > 1) {
      runs_.try_guess([&](TensorProduct& guess) { starts().by_means(guess); });
      runs_.try_guess([&](TensorProduct& guess) { starts().by_anchors(guess); });
    }
    if (!model_->problem.balanced()) try_congruent_sets();
    try_percolation();
    try_finalists(Search::thorough);
    runs_.finish_trials();
  }

  /// Starts from the linear problems that bound the objective from below.
  void try_bounds() {
    const double least_by_profiles = runs_.try_guess([&](TensorProduct& guess) {
      memory_.profiles.write_guess(*model_, runs_.expected_mass(), guess);
    });
    if (Profiles::bounds(*model_)) {
      runs_.raise_bound(least_by_profiles);
    } else if (model_->features.present() && model_->alpha < 1) {
      runs_.raise_bound(
          runs_.try_guess([&](TensorProduct& guess) { guess.clear(model_->n(), model_->m()); }));
    }
  }

  void try_identity() {
    const MarginalConstraint& source = model_->problem.source;
    runs_.put_on_trial(std::max<std::int64_t>(trial_steps(), 1));
    if (model_->problem.balanced() && runs_.steps().epsilon() == 0) {
      // The plan itself, since beside a huge entry its gradient would be mostly rounding.
      runs_.descend_and_keep_best(
          runs_.descent().begin_at([&](int i, int j) { return i == j ? source.weights[i] : 0; }));
      return runs_.settle_at_bound();
    }
    memory_.entries.clear();
    for (int i = 0; i < source.size(); ++i)
      memory_.entries.push_back({i, i, source.weights[i] / source.total * runs_.expected_mass()});
    try_entries();
  }

  void try_congruent_sets() {
    if (!runs_.may_improve()) return;
    memory_.congruent.find(model_->structures,
                           runs_.expected_mass() / model_->problem.source.total);
    for (int k = 0; k < memory_.congruent.size(); ++k) {
      memory_.congruent.write(k, runs_.expected_mass(), memory_.entries);
      try_entries();
    }
  }

  void try_percolation() {
    const StructurePair& pair = model_->structures;
    if (!runs_.may_improve() || !DenseGraph::suits(pair.first) || !DenseGraph::suits(pair.second))
      return;
    memory_.entries = plan_by_percolation(
        DenseGraph(pair.first).side(model_->problem.source.weights),
        DenseGraph(pair.second).side(model_->problem.target.weights), model_->features.rows(), 0);
    try_entries();
  }

  void try_entries() {
    runs_.try_guess([&](TensorProduct& guess) {
      guess.clear(model_->n(), model_->m());
      model_->tensor.add(memory_.entries, guess);
    });
  }

  void try_finalists(Search search) {
    if (!runs_.may_improve()) return;
    memory_.race.run(*model_, {runs_.expected_mass(), runs_.steps().epsilon(), threads_, search});
    for (int k = 0; k < memory_.race.finalists() && runs_.may_improve(); ++k) {
      if (memory_.race.write_guess(k, runs_.guess()))
        runs_.descend_and_keep_best(runs_.descent().begin());
    }
  }

  Starts& starts() {
    return starts_ ? *starts_ : starts_.emplace(*model_, options_->seed, memory_.starts);
  }

  [[nodiscard]] std::int64_t trial_steps() {
    const double n = model_->n();
    const double m = model_->m();
    const double step = n * m * (n + m) * (runs_.steps().epsilon() > 0 ? tuning::slow_step : 1) *
                        (model_->structures.loss.custom != nullptr ? tuning::slow_step : 1);
    return static_cast<std::int64_t>(
        std::min(tuning::work_of_a_trial() / step, tuning::longest_trial));
  }

  GromovModel* model_;
  const GromovSettings* options_;
  int threads_;
  Memory& memory_;
  Runs runs_;
  std::optional<Starts> starts_;
};

}  // namespace kantor::detail
