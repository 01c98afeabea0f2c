#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/cost/symmetry.hpp"
#include "kantor/detail/distance/divergence.hpp"
#include "kantor/detail/distance/histograms.hpp"
#include "kantor/detail/distance/sliced.hpp"
#include "kantor/detail/distance/wasserstein.hpp"
#include "kantor/detail/problem/inspect.hpp"

namespace kantor::detail {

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

/// `measure(k, l, worker)` returns the status and the value of a symmetric distance.
template <class MeasurePair>
Pairwise tabulate(std::size_t size, int threads, Watch<Progress>& watch,
                  const MeasurePair& measure) {
  Pairwise table{.values = pair_table(size)};
  const auto above_diagonal = [](int k) { return k + 1; };
  table.status = each_pair(size, threads, watch, above_diagonal, [&](int k, int l, int worker) {
    const auto [status, value] = measure(k, l, worker);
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

template <class C, class Histograms, class Method>
PairwiseTransport transport_table(const C& cost, const Eigen::DenseBase<Histograms>& histograms,
                                  const AnyRule& rule, const Method& method) {
  const bool balanced = std::holds_alternative<Balanced>(rule);
  const int bins = checked_columns(cost, histograms.rows(), Shape::square);
  const std::vector<Weights> columns =
      read_histograms(histograms, balanced ? Totals::equal : Totals::any);
  const CostAdapter<C> given(cost, bins, bins);
  WatchedBackend<Method> watched(method, given.precision);
  Watch<Progress>& watch = watched.watch;
  const int threads = watched.options.threads;
  const Method alone = on_one_thread(watched.options);
  std::vector<HistogramSolver<Method>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) worker.solver.method() = alone;

  PairwiseTransport table{.cost = pair_table(columns.size()), .objective = {}};
  table.objective = table.cost;
  CostStore store;
  const auto fill = [&](const CostRows& rows) {
    constexpr double symmetry_rounding = 1e-11;
    constexpr bool turned = is_transposed<C>;
    Inspector().validate(rows, {},
                         {.threads = threads, .orientation = given.orientation, .bounded = true});
    bool mirrored = is_symmetric(rows, {.relative = symmetry_rounding});
    if (const auto* penalty = std::get_if<Unbalanced>(&rule))
      mirrored &= penalty->tau_source == penalty->tau_target;
    // An accelerator serves only the back ends that leave a Gibbs plan, and needs the whole cost.
    const bool separable = given.accelerator() != nullptr &&
                           std::same_as<typename BackendTraits<Method>::Output, GibbsOutput>;
    const bool gathers = balanced && !separable && rows.resident() && !rows.sparse();
    const auto first = [&](int k) { return mirrored ? k : 0; };
    table.status = each_pair(columns.size(), threads, watch, first, [&](int k, int l, int w) {
      auto& worker = workers.data()[w];
      worker.solver.reset();
      const Summary summary =
          gathers ? worker.solve_occupied(rows, columns.data()[turned ? l : k],
                                          columns.data()[turned ? k : l])
                  : Summary(worker.solver.solve(cost, histograms.col(k), histograms.col(l), rule));
      unwind_if_stopped(summary.status);
      table.cost(k, l) = summary.cost;
      table.objective(k, l) = summary.objective;
      if (mirrored) table.cost(l, k) = summary.cost;
      if (mirrored) table.objective(l, k) = summary.objective;
      return summary.status;
    });
  };
  if (!completes([&] { with_rows(given, threads, store, fill); })) table.status = Status::stopped;
  return table;
}

template <class Real>
Pairwise wasserstein_table(const std::vector<Measure<Real>>& measures, double p,
                           const NetworkSimplex& method) {
  check_exponent("p", p);
  WatchedBackend<NetworkSimplex> watched(method, precision_of<Real>);
  const int threads = watched.options.threads;
  std::vector<Solver<>> solvers(static_cast<std::size_t>(threads));
  for (Solver<>& solver : solvers) solver.method() = on_one_thread(method);
  const std::vector<Cloud> clouds = read_measures(measures);
  const auto measure = [&](int k, int l, int worker) {
    Solver<>& solver = solvers.data()[worker];
    solver.reset();
    const auto distance =
        wasserstein_distance<Real>(CloudPair{clouds.data()[k], clouds.data()[l]}, p, solver);
    return std::pair{distance.status, distance.value};
  };
  return tabulate(clouds.size(), threads, watched.watch, measure);
}

template <class Real>
Pairwise sliced_table(const std::vector<Measure<Real>>& measures, const SlicedOptions& options) {
  const int threads = checked_threads(options);
  Watch<Progress> watch = watch_over(options);
  const SlicedOptions alone = on_one_thread(options);
  const std::vector<Cloud> clouds = read_measures(measures);
  const auto measure = [&](int k, int l, int /*worker*/) {
    const Slices<> slices(CloudPair{clouds.data()[k], clouds.data()[l]}, alone, nullptr);
    return std::pair{slices.status(), slices.distance()};
  };
  return tabulate(clouds.size(), threads, watch, measure);
}

template <class Real>
Pairwise divergence_table(const std::vector<Measure<Real>>& measures, const AnyRule& rule,
                          const Sinkhorn& method) {
  WatchedBackend<Sinkhorn> watched(method, precision_of<Real>);
  const int threads = watched.options.threads;
  DivergenceSettings settings(on_one_thread(watched.options), rule);
  const std::vector<Cloud> clouds = read_measures(measures, settings.totals());
  std::vector<DivergenceSolver<>> solvers(static_cast<std::size_t>(threads));
  Array<TermPointer> own;
  own.resize(std::ssize(clouds));
  const auto solve_own = [&](int k, int worker) {
    own[k] =
        solvers.data()[worker].own_term(std::make_shared<const Cloud>(clouds.data()[k]), settings);
  };
  const bool prepared = completes([&] {
    BoundingBox box;
    for (const Cloud& cloud : clouds) box.include(cloud);
    settings.cap_epsilon(box);
    parallel_for(static_cast<int>(own.size()), threads, solve_own);
  });
  if (!prepared) return {.status = Status::stopped, .values = pair_table(clouds.size())};
  const auto measure = [&](int k, int l, int worker) {
    const DivergenceSum<> sum = solvers.data()[worker].between(own[k], own[l], settings);
    return std::pair{sum.status, sum.value()};
  };
  return tabulate(clouds.size(), threads, watched.watch, measure);
}

}  // namespace kantor::detail
