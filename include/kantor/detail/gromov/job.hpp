#pragma once

// What every Gromov solve does around its search: the checks, the watches and the summary.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kantor/detail/cost/dense.hpp"
#include "kantor/detail/gromov/descents.hpp"
#include "kantor/detail/problem/apply_rule.hpp"

namespace kantor::detail {

inline void check_start(const GromovSettings& options, int n, int m) {
  const CostRows* const sparse = options.sparse_start;
  if (sparse != nullptr && options.start.size() > 0)
    reject(
        "GromovOptions::start and GromovOptions::sparse_start are both set, but there is one "
        "start");
  const char* const name =
      sparse != nullptr ? "GromovOptions::sparse_start" : "GromovOptions::start";
  const std::int64_t rows = sparse != nullptr ? sparse->cols() : options.start.rows;
  const std::int64_t cols = sparse != nullptr ? sparse->rows() : options.start.cols;
  if (rows != n || cols != m)
    reject(name, " is ", rows, " x ", cols, ", but the problem is ", n, " x ", m);
  options.each_of_start([&](int i, int j, double mass) {
    if (!(mass > 0 && mass < infinity))
      reject(name, "(", i, ", ", j, ") is ", mass, ", but must be finite and not negative");
  });
}

inline void check_options(const GromovSettings& options, int n, int m) {
  const double alpha = options.alpha;
  if (!(alpha >= 0 && alpha <= 1)) reject("alpha is ", alpha, ", but must be from 0 to 1");
  if (options.loss < Loss::squared || options.loss > Loss::kl) {
    reject("GromovOptions::loss is ", static_cast<int>(options.loss), ", not a Loss");
  }
  if (options.custom_loss && options.loss != Loss::squared) {
    reject(
        "GromovOptions::loss and GromovOptions::custom_loss are both set, but there is one loss");
  }
  if (options.search != Search::thorough && options.search != Search::quick) {
    reject("GromovOptions::search is ", static_cast<int>(options.search), ", not a Search");
  }
  if (options.restarts < 0) {
    reject("GromovOptions::restarts is ", options.restarts, ", but must not be negative");
  }
  if (!(options.tolerance > 0 && options.tolerance < infinity)) {
    reject("GromovOptions::tolerance is ", options.tolerance, ", but must be positive and finite");
  }
  if (options.max_iterations < 0) {
    reject("GromovOptions::max_iterations is ", options.max_iterations,
           ", but must not be negative");
  }
  if (options.has_start()) check_start(options, n, m);
}

/// A call that has been checked, with its rule applied and its structures read.
template <class Method>
struct GromovJob {
  const GromovCall& call;
  const GromovObjective& objective;
  const StructureLines &c1, &c2;
  /// Those of the back end, checked.
  const Method& options;
  Watch<GromovProgress>& watch;
};

/// Applies the call's rule to its weights, in `problem`, and checks its options.
inline GromovObjective state_objective(const GromovCall& call, Problem& problem) {
  problem = call.weights;
  apply_rule(call.rule, problem);
  check_options(call.settings, problem.source.size(), problem.target.size());
  return {problem, call.settings.alpha, call.settings.tolerance};
}

/// Whether a plan can exist. `features` may be null.
template <class Steps, class Method>
bool admits_a_plan(const GromovJob<Method>& job, const CostRows* features,
                   typename Steps::Memory& memory) {
  /// A cost of 0 that takes no pass to check.
  struct Free final : DenseRows<double> {
    using DenseRows::DenseRows;
    [[nodiscard]] std::optional<double> known_floor() const override { return 0; }
  };
  static constexpr double zero = 0;
  const Free free(&zero, job.objective.n(), job.objective.m(), 0, 0);
  return Steps::admits(features != nullptr ? *features : free, job.objective.problem, job.options,
                       memory);
}

template <class Steps, class Method>
Standing stopped_at_empty_plan(const GromovObjective& objective, const Method& options) {
  Marginals zeros;
  zeros.clear(objective.n(), objective.m());
  Marginals loads;
  objective.penalty.read_loads(zeros, nullptr, loads);
  return {.status = Status::stopped,
          .objective = objective.penalty.value(loads) +
                       Steps::entropy_of_nothing(objective.problem, options, zeros),
          .terms = {},
          .marginal_error = objective.penalty.marginal_error(zeros)};
}

/// Calls `search` under the call's watches. That writes the plan and the summary, or returns false
/// if it has found no plan.
template <class Steps, class Method>
void run_job(const GromovCall& call, const GromovObjective& objective, const Method& method,
             typename Steps::Output& plan, FunctionView<bool(const GromovJob<Method>&)> search) {
  const GromovSettings& settings = call.settings;
  std::optional<double> time_left;
  if (call.deadline) time_left = std::max(0.0, *call.deadline - seconds_now());
  const Watch<Progress>::Callback nobody;
  const Watch<Progress> batch("a batch's time_limit", time_left, nobody);
  Watch<GromovProgress> watch("GromovOptions::time_limit", settings.time_limit,
                              settings.on_progress, {.objective = infinity, .gap = infinity});
  WatchedBackend<Method> watched(method, call.precision);

  GromovSummary& summary = call.summary;
  summarise(Standing{}, summary);
  summary.iterations = 0;
  summary.lower_bound = -infinity;
  summary.start_objectives.clear();
  summary.structure_cost_error = 0;
  bool found = false;
  const bool began = completes([&] {
    call.c1([&](const StructureLines& c1) {
      call.c2([&](const StructureLines& c2) {
        found = search({call, objective, c1, c2, watched.options, watch});
      });
    });
  });
  if (!began) summary.status = Status::stopped;
  const double largest_mass =
      call.precision == Precision::floats ? std::numeric_limits<float>::max() : infinity;
  if (found && (!std::isfinite(summary.objective) || summary.mass > largest_mass))
    reject_overflow();
  if (!found) Steps::write_nothing(objective.problem, plan);
  if (!found && summary.status == Status::stopped)
    summarise(stopped_at_empty_plan<Steps>(objective, watched.options), summary);
  summary.lower_bound = std::min(summary.lower_bound, summary.objective);
}

}  // namespace kantor::detail
