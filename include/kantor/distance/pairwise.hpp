#pragma once

// Matrices of distances. Threads take whole pairs, and no pair's result depends on another's.

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kantor/cost/symmetry.hpp"
#include "kantor/distance/divergence.hpp"
#include "kantor/distance/histograms.hpp"
#include "kantor/distance/sliced.hpp"
#include "kantor/distance/wasserstein.hpp"

namespace kantor {

struct Pairwise {
  /// `converged` if every pair did. If `stopped`, the pairs that were not finished hold 0.
  Status status = Status::converged;
  /// Entry (k, l) is the distance between the measures k and l.
  Eigen::MatrixXd values;
};

struct PairwiseTransport {
  /// `converged` if every pair did. If `stopped`, the pairs that were not finished hold 0.
  Status status = Status::converged;
  /// Entry (k, l) is that member of the result of moving histogram k onto histogram l.
  Eigen::MatrixXd cost, objective;
};

namespace detail {

/// The options for one thread's pairs. The table's watch has the time limit and the callback.
template <class Options>
Options for_one_pair(Options options) {
  options.threads = 1;
  options.on_progress = nullptr;
  options.time_limit = std::nullopt;
  return options;
}

/// Calls `solve_pair(k, l, worker)`, which returns a status, for each pair with l >= first(k).
/// `watch` hears how many are done.
template <class First, class SolvePair>
Status each_pair(std::size_t size, int threads, Watch<Progress>& watch, const First& first,
                 const SolvePair& solve_pair) {
  const auto count = static_cast<int>(size);
  Array<Status> statuses;
  statuses.assign(threads, Status::converged);
  std::atomic<std::int64_t> done = 0;
  // Rows are taken several at a time, so that threads seldom wait and pairs number less than 2^31.
  constexpr int band = 64;
  const bool finished = completes([&] {
    for (int top = 0; top < count; top += band) {
      parallel_for(std::min(band, count - top) * count, threads, [&](int pair, int worker) {
        const int k = top + pair / count;
        const int l = pair % count;
        if (l < first(k)) return;
        statuses[worker] = worse(statuses[worker], solve_pair(k, l, worker));
        const std::int64_t so_far = ++done;
        if (worker == 0) watch.report({.iterations = so_far});
      });
    }
  });
  Status status = finished ? Status::converged : Status::stopped;
  for (const Status other : statuses) status = worse(status, other);
  return status;
}

inline Eigen::MatrixXd pair_table(std::size_t size) {
  const auto count = static_cast<Eigen::Index>(size);
  require_memory("a table of pairs", count, count, 2 * sizeof(double), "split the set");
  return Eigen::MatrixXd::Zero(count, count);
}

/// `measure(clouds, k, l, worker)` returns the status and the value of a symmetric distance.
template <class MeasurePair>
Pairwise tabulate(const std::vector<Cloud>& clouds, int threads, Watch<Progress>& watch,
                  const MeasurePair& measure) {
  Pairwise table{.values = pair_table(clouds.size())};
  const auto above_diagonal = [](int k) { return k + 1; };
  table.status =
      each_pair(clouds.size(), threads, watch, above_diagonal, [&](int k, int l, int worker) {
        const auto [status, value] =
            measure(CloudPair{clouds.data()[k], clouds.data()[l]}, k, l, worker);
        unwind_if_stopped(status);
        table.values(k, l) = table.values(l, k) = value;
        return status;
      });
  return table;
}

/// One thread's solves between histograms.
template <class Method>
struct HistogramSolver {
  Solver<Method> solver;

  /// A balanced solve on the bins that are not empty.
  Summary solve_occupied(const CostRows& cost, const Weights& source, const Weights& target) {
    occupy(source, rows_, a_);
    occupy(target, columns_, b_);
    costs_.resize(rows_.size() * columns_.size());
    for (int r = 0; r < rows_.size(); ++r)
      cost.gather(rows_[r], columns_, costs_.data() + r * columns_.size());
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    return solver.solve(Eigen::Map<const RowMajorMatrix>(costs_.data(), a_.size(), b_.size()),
                        Vector(a_.data(), a_.size()), Vector(b_.data(), b_.size()));
  }

 private:
  static void occupy(const Weights& histogram, Array<int>& bins, Array<double>& weights) {
    bins.clear();
    weights.clear();
    for (int i = 0; i < histogram.size(); ++i) {
      if (histogram.values()[i] == 0) continue;
      bins.push_back(i);
      weights.push_back(histogram.values()[i]);
    }
  }

  Array<int> rows_, columns_;
  Array<double> costs_, a_, b_;
};

}  // namespace detail

/// `solve(cost, histograms.col(k), histograms.col(l), rule, method)` for every k and l, on
/// `method.threads` threads. A symmetric problem is solved once for both orders.
///
/// @throws InvalidInput for all that `solve` refuses.
template <Cost C, class Histograms, MassRule Rule = Balanced, Backend Method = NetworkSimplex>
[[nodiscard]] PairwiseTransport pairwise_transport(const C& cost,
                                                   const Eigen::DenseBase<Histograms>& histograms,
                                                   const Rule& rule = {},
                                                   const Method& method = {}) {
  constexpr bool balanced = std::same_as<Rule, Balanced>;
  const int bins = detail::checked_columns(cost, histograms.rows(), true);
  const std::vector<detail::Weights> columns = detail::read_histograms(histograms, balanced);
  const int threads = detail::thread_count("threads", method.threads);
  detail::Watch<Progress> watch = detail::watch_over(method);
  Method alone = detail::for_one_pair(method);
  if constexpr (std::same_as<Method, Sinkhorn>)
    alone.tolerance = detail::checked_tolerance(method, std::same_as<ScalarOf<C>, float>);
  std::vector<detail::HistogramSolver<Method>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) worker.solver.method() = alone;

  PairwiseTransport table{.cost = detail::pair_table(columns.size()), .objective = {}};
  table.objective = table.cost;
  detail::CostStore store;
  const auto fill = [&](const detail::CostRows& rows) {
    constexpr bool turned = detail::is_transposed<C>;
    detail::Inspector().validate(rows, {}, {threads, turned, /*regularised=*/true});
    bool mirrored = detail::is_symmetric(rows, {.relative = 1e-11});
    if constexpr (std::same_as<Rule, Unbalanced>) mirrored &= rule.tau_source == rule.tau_target;
    const bool separable = std::same_as<Method, Sinkhorn> && detail::own_accelerator(cost);
    const bool gathers = balanced && !separable && rows.resident() && !rows.sparse();
    const auto first = [&](int k) { return mirrored ? k : 0; };
    table.status =
        detail::each_pair(columns.size(), threads, watch, first, [&](int k, int l, int w) {
          auto& worker = workers.data()[w];
          worker.solver.reset();
          const Summary summary =
              gathers
                  ? worker.solve_occupied(rows, columns.data()[turned ? l : k],
                                          columns.data()[turned ? k : l])
                  : Summary(worker.solver.solve(cost, histograms.col(k), histograms.col(l), rule));
          detail::unwind_if_stopped(summary.status);
          table.cost(k, l) = summary.cost;
          table.objective(k, l) = summary.objective;
          if (mirrored) table.cost(l, k) = summary.cost;
          if (mirrored) table.objective(l, k) = summary.objective;
          return summary.status;
        });
  };
  if (!detail::completes([&] { detail::with_rows(cost, bins, bins, threads, store, fill); }))
    table.status = Status::stopped;
  return table;
}

/// `wasserstein` between every two measures, on `method.threads` threads.
template <class Real>
[[nodiscard]] Pairwise pairwise_wasserstein(const std::vector<Measure<Real>>& measures,
                                            double p = 2, const NetworkSimplex& method = {}) {
  detail::check_exponent("p", p);
  const int threads = detail::checked_threads(method);
  detail::Watch<Progress> watch = detail::watch_over(method);
  std::vector<Solver<>> solvers(static_cast<std::size_t>(threads));
  for (Solver<>& solver : solvers) solver.method() = detail::for_one_pair(method);
  const auto measure = [&](detail::CloudPair clouds, int /*k*/, int /*l*/, int worker) {
    const auto distance =
        detail::wasserstein_distance<Real>(std::move(clouds), p, solvers.data()[worker]);
    return std::pair{distance.status, distance.value};
  };
  return detail::tabulate(detail::read_measures(measures), threads, watch, measure);
}

/// `sliced_wasserstein` between every two measures, all along the same directions.
template <class Real>
[[nodiscard]] Pairwise pairwise_sliced_wasserstein(const std::vector<Measure<Real>>& measures,
                                                   const SlicedOptions& options = {}) {
  const int threads = detail::checked_threads(options);
  detail::Watch<Progress> watch = detail::watch_over(options);
  const SlicedOptions alone = detail::for_one_pair(options);
  const auto measure = [&](detail::CloudPair clouds, int /*k*/, int /*l*/, int /*worker*/) {
    const detail::Slices<> slices(std::move(clouds), alone, nullptr);
    return std::pair{slices.status(), slices.distance()};
  };
  return detail::tabulate(detail::read_measures(measures), threads, watch, measure);
}

/// `sinkhorn_divergence` between every two measures. Each is solved against itself only once.
template <class Real, MassRule Rule = Balanced>
[[nodiscard]] Pairwise pairwise_sinkhorn_divergence(const std::vector<Measure<Real>>& measures,
                                                    const Sinkhorn& method, const Rule& rule = {}) {
  const int threads = detail::thread_count("Sinkhorn::threads", method.threads);
  detail::Watch<Progress> watch = detail::watch_over(method);
  detail::DivergenceSettings settings(detail::for_one_pair(method), rule,
                                      std::same_as<Real, float>);
  const std::vector<detail::Cloud> clouds = detail::read_measures(measures, settings.balanced());
  detail::Array<detail::DivergenceTerm<>> own;
  own.resize(std::ssize(clouds));
  const auto solve_own = [&](int k, int /*worker*/) {
    own[k] = {clouds.data()[k], clouds.data()[k], settings};
  };
  const bool prepared = detail::completes([&] {
    detail::BoundingBox box;
    for (const detail::Cloud& cloud : clouds) box.include(cloud);
    settings.cap_epsilon(box);
    detail::parallel_for(static_cast<int>(own.size()), threads, solve_own);
  });
  if (!prepared) return {.status = Status::stopped, .values = detail::pair_table(clouds.size())};
  const auto measure = [&](detail::CloudPair pair, int k, int l, int /*worker*/) {
    const detail::DivergenceSum<> sum(std::move(pair), own[k], own[l], settings);
    return std::pair{sum.status(), sum.value()};
  };
  return detail::tabulate(clouds, threads, watch, measure);
}

}  // namespace kantor
