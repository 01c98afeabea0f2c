#pragma once

#include <Eigen/Core>
#include <cmath>

#include "kantor/detail/barycenter/certified.hpp"
#include "kantor/detail/barycenter/exact.hpp"
#include "kantor/detail/barycenter/shares.hpp"
#include "kantor/detail/base/checks.hpp"
#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/cost/symmetry.hpp"
#include "kantor/detail/distance/histograms.hpp"
#include "kantor/detail/gibbs/midpoint/frame.hpp"
#include "kantor/detail/problem/inspect.hpp"

namespace kantor::detail {

inline double checked_entry(int i, int j, double cost) {
  if (!std::isfinite(cost))
    reject("cost(", i, ", ", j, ") is ", cost, ", but a barycenter needs finite costs");
  return cost;
}

inline void refuse_forbidden_pairs(const CostRows& cost, int threads, Orientation orientation) {
  if (!Inspector().validate(cost, {},
                            {.threads = threads, .orientation = orientation, .bounded = true}))
    return;
  const bool transposed = orientation == Orientation::transposed;
  for (int i = 0; i < cost.rows(); ++i) {
    for (int j = 0; j < cost.cols(); ++j)
      checked_entry(transposed ? j : i, transposed ? i : j, cost.at(i, j));
  }
}

/// The columns of a cost, one after another.
inline void copy_transposed(const CostRows& cost, int threads, double* copy) {
  RowPasses passes(cost, threads);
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
inline void with_finite_rows(const GivenCost& cost, int threads, Slack slack,
                             FunctionView<void(const CostRows&, bool)> use) {
  CostStore store;
  with_rows(cost, threads, store, [&](const CostRows& rows) {
    refuse_forbidden_pairs(rows, threads, cost.orientation);
    const bool symmetric = is_symmetric(rows, slack);
    if (symmetric || cost.orientation == Orientation::given) return use(rows, symmetric);
    Buffer memory;
    double* const copy = room_for_matrix(memory, rows.entries(), threads);
    copy_transposed(rows, threads, copy);
    use(DenseRows<double>(copy, rows.cols(), rows.rows(), rows.rows(), 1), symmetric);
  });
}

/// Whether the lattice of midpoints is likely to beat one kernel that all the histograms share.
inline bool prefers_midpoints(const CostRows& cost) {
  return cost.cloud() != nullptr && midpoint::suits(cost.cloud()->geometry()) &&
         (cost.dimension() < midpoint::most_dimensions || cost.entries() > most_shared_entries());
}

/// Checks the arguments, and calls `solve_problem(problem, weights)`, which returns the summary and
/// sets weights that sum to 1, or none if it was stopped too soon.
template <class C, class Histograms, class Shares, class SolveProblem>
Barycenter<ScalarOf<C>> find_barycenter(const C& cost, const Histograms& histograms,
                                        const Shares& shares, int threads, Slack slack,
                                        const SolveProblem& solve_problem) {
  static_assert(!SparseCost<C>, "a barycenter needs every cost: pass a dense matrix");
  const int m = checked_columns(cost, histograms.rows(), Shape::any);
  BarycenterProblem problem{
      .histograms = read_histograms(histograms, Totals::equal), .shares = {}, .threads = threads};
  problem.shares = read_shares(shares, problem.histograms.size(), "histograms (a column is one)");
  check_has_mass(problem.histograms[0]);
  if (m == 0) reject("cost has no columns, but a barycenter needs a bin");
  problem.mass = problem.histograms[0].total();
  drop_unshared(problem.histograms, problem.shares);
  for (Weights& histogram : problem.histograms) histogram.rescale(1);
  const CostAdapter<C> given(cost, static_cast<int>(histograms.rows()), m);
  const bool accelerated = given.accelerator() != nullptr ||
                           (given.cloud != nullptr && prefers_midpoints(*given.cloud->rows));
  const std::shared_ptr<const Accelerator> accelerator =
      accelerated ? accelerator_of(given) : nullptr;
  problem.accelerator = accelerator.get();
  // Every `Metric` has a positive semidefinite kernel on one set of points.
  problem.definite = given.cloud != nullptr && is_symmetric(*given.cloud->rows);

  Barycenter<ScalarOf<C>> result;
  Array<double> weights;

  BarycenterSummary& summary = result;
  const auto solve_on = [&](const CostRows& rows, bool symmetric) {
    problem.cost = &rows;
    problem.symmetric = symmetric;
    CostScale scale;
    scale.spread(rows, infinity, CostScale::Among::one_row);
    problem.base = scale.least();
    summary = solve_problem(problem, weights);
  };
  if (!completes([&] { with_finite_rows(given, threads, slack, solve_on); }) || weights.empty()) {
    if constexpr (DenseCost<C>) {
      given.read([&](const CostRows& rows) {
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

template <class C, class Histograms, class Shares>
Barycenter<ScalarOf<C>> exact_barycenter(const C& cost, const Histograms& histograms,
                                         const Shares& shares, const BarycenterOptions& options) {
  check_not_negative("BarycenterOptions::tolerance", options.tolerance);
  check_at_least("BarycenterOptions::max_iterations", options.max_iterations, 0);
  Watch<BarycenterSummary> watch("BarycenterOptions::time_limit", options.time_limit,
                                 options.on_progress,
                                 {.objective = infinity, .duality_gap = infinity});
  return find_barycenter(cost, histograms, shares,
                         thread_count("BarycenterOptions::threads", options.threads), {},
                         [&](const BarycenterProblem& problem, Array<double>& weights) {
                           return ExactBarycenter<>(problem, options, watch).solve(weights);
                         });
}

template <class C, class Histograms, class Shares>
Barycenter<ScalarOf<C>> entropic_barycenter(const C& cost, const Histograms& histograms,
                                            const Shares& shares, const Sinkhorn& method,
                                            const EntropicBarycenterOptions& options) {
  // Costs that differ by this share of an epsilon count as equal: times the tolerance for the
  // kernels, and as it is for the demand of symmetry.
  constexpr double asymmetry = 1e-3;
  const WatchedBackend<Sinkhorn> watched(method, precision_of<ScalarOf<C>>);
  const Sinkhorn& settings = watched.options;
  if (method.entropy.is_set() && method.entropy == Entropy::relative) {
    reject(
        "Sinkhorn::entropy is relative, but a barycenter has the plain entropy: leave it unset. "
        "To remove the blur, set EntropicBarycenterOptions::debiased");
  }

  return find_barycenter(
      cost, histograms, shares, settings.threads,
      {.absolute = asymmetry * *settings.tolerance * method.epsilon},
      [&](const BarycenterProblem& problem, Array<double>& weights) {
        if (options.debiased && !problem.symmetric &&
            !is_symmetric(*problem.cost, {.absolute = asymmetry * method.epsilon}))
          reject("cost is not symmetric, but a debiased barycenter needs that");
        return CertifiedBarycenter<>(problem, settings, options.debiased).solve(weights);
      });
}

}  // namespace kantor::detail
