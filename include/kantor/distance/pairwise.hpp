#pragma once

// Matrices of distances. Threads take whole pairs, and no pair's result depends on another's.

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "kantor/cost/symmetry.hpp"
#include "kantor/distance/divergence.hpp"
#include "kantor/distance/histograms.hpp"
#include "kantor/distance/sliced.hpp"
#include "kantor/distance/wasserstein.hpp"

namespace kantor {

struct Pairwise {
  /// `converged` if every pair did.
  Status status = Status::converged;
  /// Entry (k, l) is the distance between the measures k and l.
  Eigen::MatrixXd values;
};

struct PairwiseTransport {
  /// `converged` if every pair did.
  Status status = Status::converged;
  /// Entry (k, l) is that member of the result of moving histogram k onto histogram l.
  Eigen::MatrixXd cost, objective;
};

namespace detail {

/// The back end for one thread's pairs.
template <class Method>
Method single_threaded(Method method) {
  if (method.on_progress)
    reject("on_progress is set, but the pairs are solved on several threads: leave it empty");
  method.threads = 1;
  return method;
}

/// Calls `solve_pair(k, l, worker)`, which returns a status, for each pair with l >= first(k).
template <class First, class SolvePair>
Status each_pair(std::size_t size, int threads, const First& first, const SolvePair& solve_pair) {
  const auto count = static_cast<int>(size);
  Array<Status> statuses;
  statuses.assign(threads, Status::converged);
  // Rows are taken several at a time, so that threads seldom wait and pairs number less than 2^31.
  constexpr int band = 64;
  for (int top = 0; top < count; top += band) {
    parallel_for(std::min(band, count - top) * count, threads, [&](int pair, int worker) {
      const int k = top + pair / count;
      if (const int l = pair % count; l >= first(k))
        statuses[worker] = std::max(statuses[worker], solve_pair(k, l, worker));
    });
  }
  return *std::max_element(statuses.begin(), statuses.end());
}

inline Eigen::MatrixXd pair_table(std::size_t size) {
  const auto count = static_cast<Eigen::Index>(size);
  require_memory("a table of pairs", count, count, 2 * sizeof(double), "split the set");
  return Eigen::MatrixXd::Zero(count, count);
}

/// `measure(clouds, k, l, worker)` returns the status and the value of a symmetric distance.
template <class MeasurePair>
Pairwise tabulate(const std::vector<Cloud>& clouds, int threads, const MeasurePair& measure) {
  Pairwise table{.values = pair_table(clouds.size())};
  const auto above_diagonal = [](int k) { return k + 1; };
  table.status = each_pair(clouds.size(), threads, above_diagonal, [&](int k, int l, int worker) {
    const auto [status, value] =
        measure(CloudPair{clouds.data()[k], clouds.data()[l]}, k, l, worker);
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
/// @throws InvalidInput for all that `solve` refuses, and if `method.on_progress` is set.
template <Cost C, class Histograms, MassRule Rule = Balanced, Backend Method = NetworkSimplex>
[[nodiscard]] PairwiseTransport pairwise_transport(const C& cost,
                                                   const Eigen::DenseBase<Histograms>& histograms,
                                                   const Rule& rule = {},
                                                   const Method& method = {}) {
  constexpr bool balanced = std::same_as<Rule, Balanced>;
  const int bins = detail::checked_columns(cost, histograms.rows(), true);
  const std::vector<detail::Weights> columns = detail::read_histograms(histograms, balanced);
  const int threads = detail::thread_count("threads", method.threads);
  Method alone = detail::single_threaded(method);
  if constexpr (std::same_as<Method, Sinkhorn>)
    alone.tolerance = detail::checked_tolerance(method, std::same_as<ScalarOf<C>, float>);
  std::vector<detail::HistogramSolver<Method>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) worker.solver.method() = alone;

  PairwiseTransport table{.cost = detail::pair_table(columns.size()), .objective = {}};
  table.objective = table.cost;
  detail::CostStore store;
  detail::with_rows(cost, bins, bins, threads, store, [&](const detail::CostRows& rows) {
    constexpr bool turned = detail::is_transposed<C>;
    detail::Inspector().validate(rows, {}, {threads, turned, /*regularised=*/true});
    bool mirrored = detail::is_symmetric(rows, {.relative = 1e-11});
    if constexpr (std::same_as<Rule, Unbalanced>) mirrored &= rule.tau_source == rule.tau_target;
    const bool separable = std::same_as<Method, Sinkhorn> && detail::own_accelerator(cost);
    const bool gathers = balanced && !separable && rows.resident() && !rows.sparse();
    const auto first = [&](int k) { return mirrored ? k : 0; };
    table.status = detail::each_pair(columns.size(), threads, first, [&](int k, int l, int w) {
      auto& worker = workers.data()[w];
      worker.solver.reset();
      const Summary summary =
          gathers ? worker.solve_occupied(rows, columns.data()[turned ? l : k],
                                          columns.data()[turned ? k : l])
                  : Summary(worker.solver.solve(cost, histograms.col(k), histograms.col(l), rule));
      table.cost(k, l) = summary.cost;
      table.objective(k, l) = summary.objective;
      if (mirrored) table.cost(l, k) = summary.cost;
      if (mirrored) table.objective(l, k) = summary.objective;
      return summary.status;
    });
  });
  return table;
}

/// `wasserstein` between every two measures, on `method.threads` threads.
template <class Real>
[[nodiscard]] Pairwise pairwise_wasserstein(const std::vector<Measure<Real>>& measures,
                                            double p = 2, const NetworkSimplex& method = {}) {
  detail::check_exponent("p", p);
  const int threads = detail::checked_threads(method);
  std::vector<Solver<>> solvers(static_cast<std::size_t>(threads));
  for (Solver<>& solver : solvers) solver.method() = detail::single_threaded(method);
  const auto measure = [&](detail::CloudPair clouds, int /*k*/, int /*l*/, int worker) {
    const auto distance =
        detail::wasserstein_distance<Real>(std::move(clouds), p, solvers.data()[worker]);
    return std::pair{distance.status, distance.value};
  };
  return detail::tabulate(detail::read_measures(measures), threads, measure);
}

/// `sliced_wasserstein` between every two measures, all along the same directions.
template <class Real>
[[nodiscard]] Pairwise pairwise_sliced_wasserstein(const std::vector<Measure<Real>>& measures,
                                                   SlicedOptions options = {}) {
  const int threads = detail::checked_threads(options);
  options.threads = 1;
  const auto measure = [&](detail::CloudPair clouds, int /*k*/, int /*l*/, int /*worker*/) {
    return std::pair{Status::converged, detail::Slices<>(std::move(clouds), options).distance()};
  };
  return detail::tabulate(detail::read_measures(measures), threads, measure);
}

/// `sinkhorn_divergence` between every two measures. Each is solved against itself only once.
template <class Real, MassRule Rule = Balanced>
[[nodiscard]] Pairwise pairwise_sinkhorn_divergence(const std::vector<Measure<Real>>& measures,
                                                    const Sinkhorn& method, const Rule& rule = {}) {
  const int threads = detail::thread_count("Sinkhorn::threads", method.threads);
  const detail::DivergenceSettings settings(detail::single_threaded(method), rule,
                                            std::same_as<Real, float>);
  const std::vector<detail::Cloud> clouds = detail::read_measures(measures, settings.balanced());
  detail::Array<detail::DivergenceTerm<>> own;
  own.resize(std::ssize(clouds));
  detail::parallel_for(static_cast<int>(own.size()), threads, [&](int k, int /*worker*/) {
    own[k] = {clouds.data()[k], clouds.data()[k], settings};
  });
  const auto measure = [&](detail::CloudPair pair, int k, int l, int /*worker*/) {
    const detail::DivergenceSum<> sum(std::move(pair), own[k], own[l], settings);
    return std::pair{sum.status(), sum.value()};
  };
  return detail::tabulate(clouds, threads, measure);
}

}  // namespace kantor
