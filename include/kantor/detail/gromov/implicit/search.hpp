#pragma once

#include <algorithm>
#include <optional>

#include "kantor/detail/gromov/descents.hpp"
#include "kantor/detail/gromov/implicit/multiscale.hpp"
#include "kantor/detail/gromov/implicit/percolation.hpp"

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
    if (const CostRows* const start = options_->sparse_start) {
      runs_.descend_and_keep_best(runs_.descent().begin_at_entries(entries_of(*start)));
    } else if (options_->start.size() > 0) {
      runs_.descend_and_keep_best(runs_.descent().begin_at_entries(entries_of(options_->start)));
    } else {
      runs_.put_on_trial(0);
      if (worth_searching()) model_->thin != nullptr ? search_shapes() : try_percolation(0);
      const bool fused = model_->features.present() && options_->search == Search::thorough;
      if (fused || !runs_.found()) try_features();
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

  static PlanEntries entries_of(const MatrixView<const double>& plan) {
    PlanEntries entries;
    for (int j = 0; j < plan.cols; ++j) {
      checkpoint();
      for (int i = 0; i < plan.rows; ++i) {
        if (plan(i, j) > 0) entries.push_back({i, j, plan(i, j)});
      }
    }
    put_in_order(entries);
    return entries;
  }

  static PlanEntries entries_of(const CostRows& plan) {
    PlanEntries entries;
    Array<double> unused;
    for (int i = 0; i < plan.rows(); ++i) {
      checkpoint();
      Row row;
      plan.read(i, 1, &row, unused);
      for (int k = 0; k < row.size; ++k) {
        if (row.values[k] > 0) entries.push_back({i, row.column(k), row.values[k]});
      }
    }
    return entries;
  }

  double try_plan(const auto& plan) {
    return runs_.try_guess([&](ImplicitProduct& guess) { guess.assign(plan); });
  }

  /// The gradient at the empty plan is the feature cost, whose optimum bounds the objective.
  void try_features() { runs_.raise_bound(try_plan(PlanEntries())); }

  /// The representatives of a copy are not the same points, so coarse levels cannot see what only
  /// the accidents of its sample decide. A plan far below their objective has found such a copy.
  void search_shapes() {
    constexpr double far_below = 0.25;
    const auto coarse = multiscale().best(options_->search);
    if (options_->search == Search::thorough) {
      const AxisStarts axes(*model_, outline_(Side::sources).frame, outline_(Side::targets).frame,
                            runs_.expected_mass());
      if (axes.alike()) try_plan(axes.by_skewness());
    }
    const bool copy = runs_.found() && runs_.best().objective >= 0 &&
                      runs_.best().objective < far_below * coarse.objective;
    if (!copy) try_plan(coarse.plan);
  }

  Multiscale<Method>& multiscale() {
    if (multiscale_) return *multiscale_;
    return multiscale_.emplace(*model_, outline_(Side::sources), outline_(Side::targets),
                               runs_.expected_mass(), *method_, memory_.multiscale);
  }

  void try_percolation(std::uint64_t seed) {
    const auto side = [](const StructureOperator& structure, const MarginalConstraint& constraint) {
      const auto& graph = dynamic_cast<const StoredStructure&>(structure);
      return GraphSide{graph.lines(0), graph.lines(1), constraint.weights};
    };
    const auto& [source, target] = std::tie(model_->problem.source, model_->problem.target);
    const Array<int> partners =
        match_by_percolation(side(model_->first, source), side(model_->second, target),
                             model_->features.rows().get(), seed);
    PlanEntries entries;
    for (int i = 0; i < partners.size(); ++i) {
      const int j = partners[i];
      if (j >= 0) entries.push_back({i, j, std::min(source.weights[i], target.weights[j])});
    }
    try_plan(entries);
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
