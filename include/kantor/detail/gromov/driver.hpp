#pragma once

#include <optional>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gromov/entropic_steps.hpp"
#include "kantor/detail/gromov/exact_steps.hpp"
#include "kantor/detail/gromov/job.hpp"
#include "kantor/detail/gromov/search/canonical_form.hpp"
#include "kantor/detail/gromov/search/multistart.hpp"

namespace kantor::detail {

/// States the model of a problem between dense structures, and has `Multistart` search it.
template <class Method>
class DenseGromov final : public DenseGromovDriver<Method> {
 public:
  using Steps = FrankWolfeSteps<Method, GromovModel>;
  using Output = typename Steps::Output;

  /// The least memory for each pair of a source and a target.
  static std::size_t bytes_per_pair(const GromovSettings& settings) {
    constexpr std::size_t matrices_of_search = 4;
    return (Steps::matrices + (settings.searches() ? matrices_of_search : 0)) * sizeof(double);
  }

  void solve(const GromovCall& call, const Method& method, Output& plan) override {
    const GromovObjective objective = state_objective(call, problem_);
    require_memory("a Gromov problem", objective.n(), objective.m(), bytes_per_pair(call.settings),
                   "pass Distances, Geodesics or sparse matrices, or use a sample of the points");
    run_job<Steps, Method>(call, objective, method, plan,
                           [&](const GromovJob<Method>& job) { return search(job, plan); });
  }

  /// Returns whether it found a plan.
  bool search(const GromovJob<Method>& job, Output& plan) {
    const GromovCall& call = job.call;
    const int threads = job.options.threads;
    features_.clear();
    if (call.features != nullptr)
      with_rows(*call.features, threads, stored_cost_,
                [&](const CostRows& rows) { features_.read(rows, call.features->orientation); });
    const CustomLoss& custom = call.settings.custom_loss;
    const GromovLoss loss =
        custom ? GromovLoss{.custom = &custom.rows()} : describe(call.settings.loss);
    const Structure first("c1", job.c1.rows, job.c1.columns, job.c1.storage, first_line_);
    const Structure second("c2", job.c2.rows, job.c2.columns, job.c2.storage, second_line_);
    const Numbering as_given;
    GromovModel given(job.objective, as_given, features_, {first, second, loss}, threads, tensor_);

    if (!admits_a_plan<Steps>(job, features_.rows(), search_.runs.descent.steps)) return false;

    std::optional<CanonicalForm> canonical;
    if (call.settings.searches() && given.has_choice() && given.has_weight())
      canonical.emplace(given, GivenMasses{call.weights, call.rule}, threads, canonical_);
    Multistart<Method> starts(canonical ? canonical->model() : given, call.settings, job.options,
                              job.watch, plan, search_);
    return starts.run(canonical && canonical->sides_alike(), call.summary);
  }

 private:
  Problem problem_;
  CostStore stored_cost_;
  FeatureCost features_;
  Array<double> first_line_, second_line_;
  LossTensor::Memory tensor_;
  CanonicalForm::Memory canonical_;
  typename Multistart<Method>::Memory search_;
};

}  // namespace kantor::detail
