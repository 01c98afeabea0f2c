#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/base/watch.hpp"
#include "kantor/detail/gromov/model.hpp"

namespace kantor::detail {

/// Where a descent stands.
struct Standing {
  Status status = Status::infeasible;
  double objective = infinity;
  ObjectiveTerms terms = {.features = infinity, .structure = infinity};
  double mass = 0;
  double gap = infinity;
  double marginal_error = infinity;
  /// A gap this small is closed. It allows for rounding, and is 0 before the first linearisation.
  double gap_tolerance = 0;
  std::int64_t steps = 0;
};

/// The Frank-Wolfe (conditional gradient) method, from one start at a time, as Vayer and others use
/// it for fused problems ("Optimal transport for structured data with application on graphs",
/// 2019).
///
/// Each step linearises the structure cost at the plan P, has a back end solve that linear problem,
/// and moves P towards the answer R. The *gap* is how far the linearised objective falls from P to
/// R. It is 0 only at a stationary plan. A stop throws `Interrupted`.
template <class Method, class Model>
class FrankWolfe {
 public:
  using Steps = FrankWolfeSteps<Method, Model>;

  struct Memory {
    typename Steps::Memory steps;
    Buffer start;
    Marginals marginals;
  };

  Steps steps;
  GromovProgress progress;

  FrankWolfe(Model& model, const Method& options, Watch<GromovProgress>& watch, Memory& memory)
      : steps(model, options, memory.steps), model_(&model), watch_(&watch), memory_(memory) {}

  /// Starts at the back end's answer to `steps.product()`.
  Beginning begin() {
    ++progress.iterations;
    const Beginning beginning = steps.begin();
    note_beginning(beginning.status, 0);
    return beginning;
  }

  /// Starts at a plan or, if it breaks the rule, at the answer to its gradient.
  template <class Entries>
  Beginning begin_at(const Entries& plan) {
    const int n = model_->n();
    const int m = model_->m();
    double* const by_rows = memory_.start.reserve(std::int64_t{n} * m);
    bool allowed = true;
    for (int i = 0; i < n; ++i) {
      checkpoint();
      for (int j = 0; j < m; ++j) {
        by_rows[std::int64_t{i} * m + j] = plan(i, j);
        allowed = allowed && (plan(i, j) == 0 || may_carry(i, j));
      }
    }
    memory_.marginals.read(by_rows, n, m);
    if (allowed && fits_marginals()) return adopt(by_rows);
    steps.product().clear(n, m);
    if (memory_.marginals.mass() > 0) model_->tensor.add(by_rows, steps.product());
    return begin();
  }

  /// The same for an implicit model. Sinkhorn can hold no such plan, and only uses its gradient.
  Beginning begin_at_entries(const PlanEntries& plan) {
    if constexpr (requires { steps.begin_at(plan); }) {
      memory_.marginals.read(plan, model_->n(), model_->m());
      const auto allowed = [&](const PlanEntry& e) { return may_carry(e.source, e.target); };
      if (std::all_of(plan.begin(), plan.end(), allowed) && fits_marginals()) return adopt(plan);
    }
    steps.product().assign(plan);
    return begin();
  }

  /// Goes back to the plan that `steps` has saved, which stood thus.
  void resume(const Standing& saved) {
    steps.resume();
    note_beginning(Status::converged, saved.steps);
  }

  /// Steps until the gap closes or the start has had `most_steps`.
  Standing descend(std::int64_t most_steps) {
    // Rounding may keep a gap open that no step can use.
    constexpr int patience = 20;
    for (int idle = 0;; ++taken_) {
      ++progress.iterations;
      const Linearisation linearisation = steps.linearise();
      if (linearisation.status != Status::converged) return standing(linearisation.status);
      if (!std::isfinite(linearisation.gap)) reject_overflow();
      gap_tolerance_ = linearisation.gap_tolerance;
      progress.objective = objective();
      progress.gap = gap_ = linearisation.unaltered
                                ? std::max(linearisation.gap + linearisation.oracle_gap, 0.0)
                                : infinity;
      if (!watch_->report(progress)) unwind();
      const bool closed = gap_ <= linearisation.gap_tolerance;
      const bool ends = taken_ >= most_steps || idle == patience;
      if (closed && (ends || !linearisation.leads_lower)) return standing(Status::converged);
      if (ends) return standing(idle == patience ? Status::stalled : Status::iteration_limit);
      gap_ = infinity;
      steps.step(linearisation);
      idle = objective() < progress.objective ? 0 : idle + 1;
    }
  }

  /// Whether the plan obeys the rule.
  [[nodiscard]] bool has_plan() const { return has_plan_; }

  [[nodiscard]] Standing standing(Status status) const {
    return {.status = status,
            .objective = objective(),
            .terms = steps.terms(),
            .mass = steps.marginals().mass(),
            .gap = gap_,
            .marginal_error = model_->penalty.marginal_error(steps.marginals()),
            .gap_tolerance = gap_tolerance_,
            .steps = taken_};
  }

 private:
  [[nodiscard]] double objective() const { return model_->objective(steps.terms()); }

  [[nodiscard]] bool may_carry(int i, int j) const {
    const auto open = [&](const MarginalConstraint& side, int point) {
      return side.weights[point] > 0 || (side.creates_mass() && steps.empty_points_carry());
    };
    return model_->features.at(i, j) < infinity && open(model_->problem.source, i) &&
           open(model_->problem.target, j);
  }
  [[nodiscard]] bool fits_marginals() const {
    return model_->penalty.marginal_error(memory_.marginals) <= steps.accuracy();
  }
  Beginning adopt(const auto& plan) {
    steps.begin_at(plan);
    note_beginning(Status::converged, 0);
    return {};
  }

  void note_beginning(Status status, std::int64_t taken) {
    has_plan_ = status == Status::converged;
    gap_ = infinity;
    gap_tolerance_ = 0;
    taken_ = taken;
  }

  Model* model_;
  Watch<GromovProgress>* watch_;
  Memory& memory_;
  bool has_plan_ = false;
  /// Infinite until it has been measured at the plan.
  double gap_ = infinity;
  double gap_tolerance_ = 0;
  std::int64_t taken_ = 0;
};

}  // namespace kantor::detail
