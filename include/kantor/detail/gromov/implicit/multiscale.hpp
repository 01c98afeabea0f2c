#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kantor/detail/gromov/exact_steps.hpp"
#include "kantor/detail/gromov/implicit/axis_starts.hpp"
#include "kantor/detail/gromov/implicit/held_plans.hpp"
#include "kantor/detail/gromov/implicit/lazy_steps.hpp"
#include "kantor/detail/gromov/implicit/levels.hpp"
#include "kantor/detail/gromov/implicit/running_product.hpp"
#include "kantor/detail/gromov/search/multistart.hpp"

namespace kantor::detail {

/// Finds starts for a model with a thin side, from coarse to fine. The coarsest level gets the
/// whole search of a dense problem. Its plan races others through the levels, each of which has the
/// same descent as the whole problem. A *runner* is one such plan.
template <class Method>
class Multiscale {
 public:
  struct Memory {
    typename FrankWolfe<Method, ImplicitModel>::Memory descent;
    Restatement coarsest;
    Multistart<NetworkSimplex>::Memory dense;
  };

  struct Runner {
    Projection plan;
    /// On the last level that it ran on.
    double objective = infinity;
  };

  /// The arguments must outlive this. `mass` is a guess at the plan's.
  Multiscale(const ImplicitModel& whole, const Outline& c1, const Outline& c2, double mass,
             const Method& options, Memory& memory)
      : options_(options),
        memory_(memory),
        levels_(whole, c1, c2),
        axes_(levels_[0].model, {c1.frame, levels_[0].sources.points},
              {c2.frame, levels_[0].targets.points}, mass) {
    if constexpr (std::same_as<Method, Sinkhorn>)
      options_.tolerance = std::max(*options.tolerance, tuning::coarse_tolerance);
  }

  /// A start for the whole problem.
  Runner best(Search search) {
    constexpr int flipped_axes = 3;
    constexpr int trial_steps = 3;
    Array<Runner> runners;
    if (std::optional<Projection> found = search_coarsest(search))
      runners.push_back({std::move(*found)});
    const int count = search == Search::thorough ? std::min(axes_.axes(), flipped_axes) : 0;
    // Starts from the axes reach each of the optima that a near symmetry of the shapes makes.
    for (int flips = 0; flips < 1 << count && (count > 0 || runners.empty()); ++flips)
      runners.push_back({axes_.by_flips(count, static_cast<unsigned>(flips))});
    if (runners.size() > most_finalists) {
      for (Runner& runner : runners) descend(levels_[0].model, trial_steps, runner);
      select(most_finalists, runners);
    }
    return race(std::move(runners));
  }

  Runner at_random(Random& random) {
    Array<Runner> runners;
    runners.push_back({axes_.at_random(random)});
    return race(std::move(runners));
  }

 private:
  static constexpr int most_finalists = 4;

  std::optional<Projection> search_coarsest(Search search) {
    const CoarseLevel& level = levels_[0];
    const CustomLoss no_loss;
    const GromovSettings settings{
        level.model.alpha,     Loss::squared,        no_loss, search,  0, 0,
        level.model.tolerance, tuning::coarse_steps, {},      nobody_, {}};
    const NetworkSimplex simplex{.threads = options_.threads};
    HeldPlan<SparseOutput> held(level.model.n(), level.model.m());
    GromovSummary summary;
    Multistart<NetworkSimplex> starts(store(level), settings, simplex, silence_, held,
                                      memory_.dense);
    const bool found = starts.run(false, summary);
    unwind_if_stopped(summary.status);
    if (!found) return std::nullopt;
    return Projection(level.model, held.plan());
  }

  GromovModel& store(const CoarseLevel& level) {
    Restatement& dense = memory_.coarsest;
    dense.problem = level.problem;
    dense.features.clear();
    if (level.model.features.present())
      dense.features.read(*level.model.features.rows(), Orientation::given);
    const auto entries_of = [](const LowRankStructure& structure) {
      return [&](double* values) {
        for (int i = 0; i < structure.size(); ++i) {
          checkpoint();
          for (int k = 0; k < structure.size(); ++k) *values++ = structure.at(i, k);
        }
      };
    };
    return dense.state(level.model, squared_loss(), entries_of(level.first),
                       entries_of(level.second), options_.threads);
  }

  Runner race(Array<Runner> runners) {
    for (int level = 0; level < levels_.size(); ++level) {
      for (Runner& runner : runners) descend(levels_[level].model, tuning::coarse_steps, runner);
      select(level + 1 < levels_.size() ? std::max(most_finalists >> level, 1) : 1, runners);
      for (Runner& runner : runners) runner.plan = levels_.refine(level, runner.plan);
    }
    return std::move(runners[0]);
  }

  /// If the back end fails, the runner keeps its plan and comes last.
  void descend(ImplicitModel& model, int most_steps, Runner& runner) {
    FrankWolfe<Method, ImplicitModel> descent(model, options_, silence_, memory_.descent);
    descent.steps.product().guess(runner.plan);
    runner.objective = infinity;
    if (descent.begin().status != Status::converged) return;
    runner.objective = descent.descend(most_steps).objective;
    runner.plan = descent.steps.product().projection();
  }

  /// Keeps the `most` best that differ, and that are near enough to the first to overtake it.
  static void select(int most, Array<Runner>& runners) {
    constexpr double same = 1e-3;
    constexpr double hopeless = 0.5;
    std::stable_sort(runners.begin(), runners.end(),
                     [](const Runner& a, const Runner& b) { return a.objective < b.objective; });
    const double scale = std::abs(runners[0].objective);
    int kept = 1;
    for (int k = 1; k < runners.size() && kept < most; ++k) {
      const double objective = runners[k].objective;
      if (objective > runners[kept - 1].objective + same * scale &&
          objective < runners[0].objective + hopeless * scale)
        std::swap(runners[kept++], runners[k]);
    }
    runners.resize(kept);
  }

  Method options_;
  Memory& memory_;
  CoarseLevels levels_;
  AxisStarts axes_;
  /// The caller hears only of the whole problem.
  Watch<GromovProgress>::Callback nobody_;
  Watch<GromovProgress> silence_{"", std::nullopt, nobody_};
};

}  // namespace kantor::detail
