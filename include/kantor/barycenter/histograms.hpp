#pragma once

#include <Eigen/Core>
#include <cmath>
#include <concepts>
#include <memory>

#include "kantor/barycenter/certified.hpp"
#include "kantor/barycenter/exact.hpp"
#include "kantor/barycenter/shares.hpp"
#include "kantor/core/checks.hpp"
#include "kantor/cost/symmetry.hpp"
#include "kantor/distance/histograms.hpp"

namespace kantor {
namespace detail {

inline double checked_entry(int i, int j, double cost) {
  if (!std::isfinite(cost))
    reject("cost(", i, ", ", j, ") is ", cost, ", but a barycenter needs finite costs");
  return cost;
}

inline void refuse_forbidden_pairs(const CostRows& cost, int threads, bool transposed) {
  if (!Inspector().validate(cost, {}, {threads, transposed, /*regularised=*/true})) return;
  for (int i = 0; i < cost.rows(); ++i) {
    for (int j = 0; j < cost.cols(); ++j)
      checked_entry(transposed ? j : i, transposed ? i : j, cost.at(i, j));
  }
}

/// The columns of a cost, one after another.
inline void copy_transposed(const CostRows& cost, int threads, double* copy) {
  RowPasses passes;
  passes.bind(cost, threads);
  passes.each_row([&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
    for (int j = 0; j < row.size; ++j) copy[std::int64_t{j} * cost.rows() + i] = row.values[j];
  });
}

/// For a call that was stopped before its first guess: the mean of the histograms if it has their
/// bins, and otherwise equal weights.
inline BarycenterSummary unsolved(const BarycenterProblem& problem, int bins,
                                  FunctionView<double(int, int)> cost, Array<double>& weights) {
  const bool same_bins = problem.histogram(0).size() == bins;
  weights.assign(bins, same_bins ? 0 : 1.0 / bins);
  for (int k = 0; k < problem.count() && same_bins; ++k)
    kernels().add_scaled(problem.histogram(k).data(), problem.shares[k], bins, weights.data());
  // On a large problem, each cost that is read stands for a run of entries.
  constexpr std::int64_t most_reads = 200'000;
  const std::int64_t run = 1 + (problem.histogram(0).size() + bins) * problem.count() / most_reads;
  std::int64_t entries = 0;
  double last = 0;
  const auto entry = [&](int i, int j) {
    if (entries++ % run == 0) last = checked_entry(i, j, cost(i, j));
    return last;
  };
  return {.status = Status::stopped,
          .objective = problem.mass * problem.cost_in_order(weights, entry),
          .duality_gap = infinity};
}

/// Calls `use(rows, symmetric)` with a checked cost whose rows are the caller's, whatever its
/// storage order.
template <class C, class Use>
void with_finite_rows(const C& cost, int n, int m, int threads, Slack slack, const Use& use) {
  CostStore store;
  with_rows(cost, n, m, threads, store, [&](const CostRows& rows) {
    refuse_forbidden_pairs(rows, threads, is_transposed<C>);
    const bool symmetric = is_symmetric(rows, slack);
    if constexpr (is_transposed<C>) {
      if (!symmetric) {
        Buffer memory;
        double* const copy = room_for_matrix(memory, rows.entries(), threads);
        copy_transposed(rows, threads, copy);
        return use(DenseRows<double>(copy, n, m, m, 1), false);
      }
    }
    use(rows, symmetric);
  });
}

/// Checks the arguments, and calls `solve_problem(problem, weights)`, which returns the summary and
/// sets weights that sum to 1, or none if it was stopped too soon.
template <class C, class Histograms, class Shares, class SolveProblem>
Barycenter<ScalarOf<C>> find_barycenter(const C& cost, const Histograms& histograms,
                                        const Shares& shares, int threads, Slack slack,
                                        const SolveProblem& solve_problem) {
  static_assert(!SparseCost<C>, "a barycenter needs every cost: pass a dense matrix");
  const int m = checked_columns(cost, histograms.rows(), false);
  BarycenterProblem problem{
      .histograms = read_histograms(histograms, true), .shares = {}, .threads = threads};
  problem.shares = read_shares(shares, problem.histograms.size(), "histograms (a column is one)");
  check_has_mass(problem.histograms[0]);
  if (m == 0) reject("cost has no columns, but a barycenter needs a bin");
  problem.mass = problem.histograms[0].total();
  drop_unshared(problem.histograms, problem.shares);
  for (Weights& histogram : problem.histograms) histogram.rescale(1);
  problem.accelerator = own_accelerator(cost);
  // Every `Metric` has a positive semidefinite kernel on one set of points.
  if constexpr (CloudCost<C>) problem.definite = is_symmetric(*CloudAccess::rows(cost));

  Barycenter<ScalarOf<C>> result;
  Array<double> weights;
  const auto n = static_cast<int>(histograms.rows());
  BarycenterSummary& summary = result;
  const auto solve_on = [&](const CostRows& rows, bool symmetric) {
    problem.cost = &rows;
    problem.symmetric = symmetric;
    CostSurvey survey;
    survey.spread(rows, infinity, true);
    problem.base = survey.least();
    summary = solve_problem(problem, weights);
  };
  if (!completes([&] { with_finite_rows(cost, n, m, threads, slack, solve_on); }) ||
      weights.empty()) {
    if constexpr (DenseCost<C>) {
      CostStore unused;
      with_rows(cost, n, m, threads, unused, [&](const CostRows& rows) {
        const auto entry = [&](int i, int j) {
          return is_transposed<C> ? rows.at(j, i) : rows.at(i, j);
        };
        summary = unsolved(problem, m, entry, weights);
      });
    } else if constexpr (!SparseCost<C>) {
      const auto entry = [&](int i, int j) { return static_cast<double>(cost(i, j)); };
      summary = unsolved(problem, m, entry, weights);
    }
  }
  result.weights =
      (problem.mass * Eigen::Map<Eigen::VectorXd>(weights.data(), m)).cast<ScalarOf<C>>();
  if (!std::isfinite(result.objective) || !result.weights.allFinite()) reject_overflow();
  return result;
}

}  // namespace detail

/// The histogram b with the least mean, by `shares`, of the costs of moving each column of
/// `histograms` onto b. The cost has a row for each of their bins, and a column for each of b's.
///
/// @throws InvalidInput for a cost that is not finite, a negative weight or share, shapes that
///     disagree, unequal or zero totals, or an option out of range.
template <Cost C, class Histograms, class Shares>
[[nodiscard]] Barycenter<ScalarOf<C>> barycenter(const C& cost,
                                                 const Eigen::DenseBase<Histograms>& histograms,
                                                 const Eigen::DenseBase<Shares>& shares,
                                                 const BarycenterOptions& options = {}) {
  detail::check_not_negative("BarycenterOptions::tolerance", options.tolerance);
  detail::check_at_least("BarycenterOptions::max_iterations", options.max_iterations, 0);
  detail::Watch<BarycenterSummary> watch(
      "BarycenterOptions::time_limit", options.time_limit, options.on_progress,
      {.objective = detail::infinity, .duality_gap = detail::infinity});
  return detail::find_barycenter(
      cost, histograms, shares, detail::thread_count("BarycenterOptions::threads", options.threads),
      {}, [&](const detail::BarycenterProblem& problem, detail::Array<double>& weights) {
        detail::ExactBarycenter<> solver(problem, options, watch);
        const BarycenterSummary summary = solver.solve();
        weights = solver.weights();
        return summary;
      });
}

/// The same with epsilon sum P (log P - 1) added to each cost.
///
/// @throws InvalidInput also if `method.entropy` is set to `Entropy::relative`.
template <Cost C, class Histograms, class Shares, std::same_as<Sinkhorn> Method>
[[nodiscard]] Barycenter<ScalarOf<C>> barycenter(const C& cost,
                                                 const Eigen::DenseBase<Histograms>& histograms,
                                                 const Eigen::DenseBase<Shares>& shares,
                                                 const Method& method,
                                                 const EntropicBarycenterOptions& options = {}) {
  const double tolerance = detail::checked_tolerance(method, std::same_as<ScalarOf<C>, float>);
  if (method.entropy.is_set() && method.entropy == Entropy::relative) {
    detail::reject(
        "Sinkhorn::entropy is relative, but a barycenter has the plain entropy: leave it unset. "
        "To remove the blur, set EntropicBarycenterOptions::debiased");
  }
  detail::Watch<Progress> watch = detail::watch_over(method);
  Sinkhorn settings = detail::reporting_to(watch, method);
  settings.tolerance = tolerance;
  return detail::find_barycenter(
      cost, histograms, shares, detail::thread_count("Sinkhorn::threads", method.threads),
      {.absolute = 1e-3 * tolerance * method.epsilon},
      [&](const detail::BarycenterProblem& problem, detail::Array<double>& weights) {
        if (options.debiased && !problem.symmetric &&
            !detail::is_symmetric(*problem.cost, {.absolute = 1e-3 * method.epsilon}))
          detail::reject("cost is not symmetric, but a debiased barycenter needs that");
        detail::CertifiedBarycenter<> solver(problem, settings, options.debiased);
        const BarycenterSummary summary = solver.solve();
        weights = solver.weights();
        return summary;
      });
}

}  // namespace kantor
