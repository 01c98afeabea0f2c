#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>

#include "kantor/detail/gromov/driver.hpp"
#include "kantor/detail/gromov/implicit/distortion.hpp"
#include "kantor/detail/gromov/implicit/held_plans.hpp"
#include "kantor/detail/gromov/implicit/search.hpp"

namespace kantor::detail {

/// Solves a problem in which a structure is not a dense matrix: through an implicit model if there
/// is one and the problem is large, and otherwise by making the structures dense.
template <class Method>
class ImplicitGromov final : public ImplicitGromovDriver<Method> {
 public:
  using Steps = FrankWolfeSteps<Method, ImplicitModel>;
  using Output = typename Steps::Output;
  using Job = GromovJob<Method>;

  void solve(const GromovCall& call, const Method& method, Output& plan) override {
    const GromovObjective objective = state_objective(call, problem_);
    BackendTraits<Method>::memory.require(objective.n(), objective.m());
    run_job<Steps, Method>(call, objective, method, plan,
                           [&](const Job& job) { return choose_and_search(job, plan); });
  }

 private:
  static constexpr bool lazy = std::same_as<Output, LazyOutput>;

  bool choose_and_search(const Job& job, Output& plan) {
    const int n = job.objective.n();
    const int m = job.objective.m();
    if (std::max(n, m) <= tuning::most_stored_points()) return search_densely(job, plan);
    if (std::min(n, m) == 0) return search_densely_if_it_fits(job, "one side has no points", plan);
    ImplicitSide c1("c1", job.c1, problem_.source);
    ImplicitSide c2("c2", job.c2, problem_.target);
    const char* const obstacle = obstacle_to(job.call.settings, c1, c2);
    return obstacle == nullptr ? search_implicitly(job, c1, c2, plan)
                               : search_densely_if_it_fits(job, obstacle, plan);
  }

  bool search_densely_if_it_fits(const Job& job, const char* obstacle, Output& plan) {
    const double n = job.objective.n();
    const double m = job.objective.m();
    // The search keeps a second copy of each structure, and a lazy plan one of the dense plan.
    const double copies =
        (n * n + m * m) * (job.call.settings.searches() ? 2 : 1) + (lazy ? n * m : 0);
    const auto per_pair =
        static_cast<double>(DenseGromov<Method>::bytes_per_pair(job.call.settings));
    require_bytes("a dense Gromov problem", job.objective.n(), job.objective.m(),
                  copies * sizeof(double) + per_pair * n * m, obstacle);
    return search_densely(job, plan);
  }

  /// Why the problem must be dense, and what to do instead; null if it need not be.
  static const char* obstacle_to(const GromovSettings& settings, const ImplicitSide& c1,
                                 const ImplicitSide& c2) {
    if (settings.loss != Loss::squared || settings.custom_loss)
      return "only Loss::squared needs no matrices, so use that, or a sample of the points";
    if (c1.directed_paths() || c2.directed_paths())
      return "Geodesics need no matrices only if the graph is symmetric, so give each edge in both "
             "directions";
    if (c1.thin() || c2.thin()) return nullptr;
    if (!c1.sparse() || !c2.sparse())
      return "a dense structure against a sparse one has a dense gradient, so make both sparse, or "
             "pass Distances or Geodesics";
    if (lazy)
      return "Sinkhorn between sparse structures has a dense gradient, so use NetworkSimplex, or "
             "pass Geodesics";
    if (std::sqrt(c1.filled() * c2.filled()) > tuning::most_filled())
      return "sparse structures with so many entries have a dense gradient, so drop the small ones";
    constexpr int most_entries_per_point = 16;
    std::int64_t entries = 0;
    settings.each_of_start([&](int /*i*/, int /*j*/, double /*mass*/) { ++entries; });
    return entries > most_entries_per_point * (std::int64_t{c1.size()} + c2.size())
               ? "a start with many entries has a dense gradient, so give one with few"
               : nullptr;
  }

  bool search_densely(const Job& job, Output& plan) {
    const DenseForm c1(job.c1, job.options.threads, first_store_);
    const DenseForm c2(job.c2, job.options.threads, second_store_);
    HeldPlan<typename DenseGromov<Method>::Output> held(job.objective.n(), job.objective.m());
    const bool found = dense_.search(
        {job.call, job.objective, c1.lines(), c2.lines(), job.options, job.watch}, held);
    if (found) held.pass_to(plan);
    return found;
  }

  bool search_implicitly(const Job& job, ImplicitSide& c1, ImplicitSide& c2, Output& plan) {
    bool found = false;
    with_features(job.call.features, [&](const std::shared_ptr<const CostRows>& features) {
      if (!admits_a_plan<Steps>(job, features.get(), search_.runs.descent.steps)) return;
      c1.prepare();
      c2.prepare();
      ImplicitModel model{job.objective,
                          c1.structure(),
                          c2.structure(),
                          thinner(c1, c2),
                          {features, job.options.threads},
                          {c1.diagonal(), c2.diagonal()}};
      HeldPlan<Output> held(model.n(), model.m());
      const auto outline = [&](Side side) { return (side == Side::sources ? c1 : c2).outline(); };
      found = ImplicitSearch<Method>(model, outline, job.call.settings, job.options, job.watch,
                                     held, search_)
                  .run(job.call.summary);
      if (!found) return;
      measure(job, c1, c2, held);
      held.pass_to(plan);
    });
    return found;
  }

  static const LowRankStructure* thinner(const ImplicitSide& c1, const ImplicitSide& c2) {
    const LowRankStructure* const x = c1.low_rank();
    const LowRankStructure* const y = c2.low_rank();
    return y == nullptr || (x != nullptr && x->rank() < y->rank()) ? x : y;
  }

  /// Calls `use` with a row for each source, or with null. A lazy plan must own those rows.
  static void with_features(const GivenCost* given,
                            FunctionView<void(const std::shared_ptr<const CostRows>&)> use) {
    if (given == nullptr) return use(nullptr);
    if (const std::shared_ptr<const CostRows> shared = lazy ? given->share() : nullptr)
      return use(shared);
    given->read([&](const CostRows& rows) {
      if (!lazy && given->orientation == Orientation::given)
        return use({std::shared_ptr<void>(), &rows});
      if (!rows.resident())
        require_memory("a copy of the cost", rows.rows(), rows.cols(), sizeof(double),
                       "Sinkhorn's plan must own its cost, so pass a function that can be copied");
      use(std::make_shared<const OwnedRows>(rows, given->orientation, [](double c) { return c; }));
    });
  }

  /// Puts the true structure cost in the summary, in place of the model's.
  static void measure(const Job& job, const ImplicitSide& c1, const ImplicitSide& c2,
                      const HeldPlan<Output>& held) {
    GromovSummary& summary = job.call.summary;
    Estimate cost{summary.structure_cost, c1.embedded() || c2.embedded() ? infinity : 0};
    const Distortion distortion(c1, c2, job.options.threads);
    const bool measured = completes([&] { cost = distortion.of(held.plan(), cost.value); });
    if (!measured) summary.status = Status::stopped;
    // Subtracting first leaves exactly 0 where the structure cost is all of the objective.
    summary.objective -= job.objective.alpha * summary.structure_cost;
    summary.objective += job.objective.alpha * cost.value;
    summary.structure_cost = cost.value;
    summary.structure_cost_error = cost.error;
  }

  Problem problem_;
  DenseGromov<Method> dense_;
  CostStore first_store_, second_store_;
  typename ImplicitSearch<Method>::Memory search_;
};

}  // namespace kantor::detail
