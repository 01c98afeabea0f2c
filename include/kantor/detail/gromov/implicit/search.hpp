#pragma once

#include <algorithm>
#include <optional>

#include "kantor/detail/gromov/descents.hpp"
#include "kantor/detail/gromov/implicit/multiscale.hpp"
#include "kantor/detail/gromov/percolation/start.hpp"

namespace kantor::detail {

/// The starts of an implicit model. A step on it is dear, so each start gets one linear problem,
/// and only the best descends.
template <class Method>
class ImplicitSearch {
 public:
  using Runs = Descents<Method, ImplicitModel>;

  struct Memory {
    typename Runs::Memory runs;
    typename Multiscale<Method>::Memory multiscale;
  };

  /// `outline(side)` is called only for a model with a thin side, and only if it is searched.
  ImplicitSearch(ImplicitModel& model, FunctionView<Outline(Side)> outline,
                 const GromovSettings& settings, const Method& method, Watch<GromovProgress>& watch,
                 typename Runs::Output& plan, Memory& memory)
      : model_(&model),
        outline_(outline),
        options_(&settings),
        method_(&method),
        memory_(memory),
        runs_(model, settings, method, watch, plan, memory.runs) {}

  /// As `Descents::run`.
  bool run(GromovSummary& summary) {
    return runs_.run([&] { try_starts(); }, summary);
  }

 private:
  [[nodiscard]] bool worth_searching() const {
    return model_->has_choice() && model_->has_weight();
  }

  void try_starts() {
    if (options_->has_start()) {
      PlanEntries start;
      options_->each_of_start([&](int i, int j, double mass) { start.push_back({i, j, mass}); });
      put_in_order(start);
      runs_.descend_and_keep_best(runs_.descent().begin_at_entries(start));
    } else {
      runs_.put_on_trial(0);
      // Negative features may make the problem unbounded, which only the whole of it can tell.
      if (model_->features.least() < 0 ||
          (model_->features.present() && options_->search == Search::thorough))
        try_features();
      if (worth_searching() && runs_.may_improve())
        model_->thin != nullptr ? search_shapes() : try_percolation(0);
      if (!runs_.found()) try_features();
      runs_.finish_trials();
    }
    Random random(options_->seed);
    for (int k = 0; k < options_->restarts && worth_searching() && runs_.may_improve(); ++k) {
      if (model_->thin != nullptr) {
        try_plan(multiscale().at_random(random).plan);
      } else {
        try_percolation(random.next() | 1U);
      }
    }
  }

  double try_plan(const PlanEntries& plan) {
    return runs_.try_guess([&](ImplicitProduct& product) { product.assign(plan); });
  }
  void try_plan(const Projection& plan) {
    runs_.try_guess([&](ImplicitProduct& product) { product.guess(plan); });
  }

  /// The gradient at the empty plan is the feature cost, whose optimum bounds the objective.
  void try_features() { runs_.raise_bound(try_plan(PlanEntries())); }

  /// The representatives of a copy are not the same points, so coarse levels cannot see what only
  /// the accidents of its sample decide. The axes of all the points can.
  void search_shapes() {
    const AxisStarts axes(*model_, outline_(Side::sources).frame, outline_(Side::targets).frame,
                          runs_.expected_mass());
    if (axes.alike()) {
      const auto [plan, sure] = axes.by_skewness();
      if (sure || options_->search == Search::thorough) try_plan(plan);
      if (sure && model_->problem.balanced() && !model_->features.present()) return;
    }
    if (!runs_.may_improve()) return;
    // Representatives alone add to the objective, but seldom this much.
    constexpr double far_below = 0.25;
    const auto coarse = multiscale().best(options_->search);
    const double found = runs_.best().objective;
    if (!(found >= 0 && found < far_below * coarse.objective)) try_plan(coarse.plan);
  }

  Multiscale<Method>& multiscale() {
    if (multiscale_) return *multiscale_;
    return multiscale_.emplace(*model_, outline_(Side::sources), outline_(Side::targets),
                               runs_.expected_mass(), *method_, memory_.multiscale);
  }

  void try_percolation(std::uint64_t seed) {
    const auto side = [&](Side which, const MarginalConstraint& constraint) {
      const StoredStructure& graph = model_->graph(which);
      return GraphSide{graph.lines(0), graph.lines(1), constraint.weights};
    };
    try_plan(plan_by_percolation(side(Side::sources, model_->problem.source),
                                 side(Side::targets, model_->problem.target),
                                 model_->features.rows().get(), seed));
  }

  ImplicitModel* model_;
  FunctionView<Outline(Side)> outline_;
  const GromovSettings* options_;
  const Method* method_;
  Memory& memory_;
  Runs runs_;
  std::optional<Multiscale<Method>> multiscale_;
};

}  // namespace kantor::detail
