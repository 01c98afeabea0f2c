#pragma once

#include <Eigen/SparseCore>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "kantor/interop/mpi/shared_operator.hpp"
#include "kantor/interop/mpi/shared_rows.hpp"
#include "kantor/solve.hpp"

namespace kantor::detail {

/// Takes one rank's part of a problem to its part of the result. Every rank runs the whole back end
/// on the same vectors, and only the passes over the cost are divided.
class SharedDriver {
 public:
  /// `ranks` must outlive the driver, whose calls must be within its `Lockstep::run`.
  explicit SharedDriver(const Ranks& ranks) : ranks_(ranks) {}

  template <class C, class Source, class Target, class Rule>
  void read(const C& cost, const Eigen::DenseBase<Source>& source,
            const Eigen::DenseBase<Target>& target, const Rule& rule) {
    Problem own;
    read_weights(source, target, own);
    check_shape(cost, own.source.size(), own.target.size());
    // Other vector instructions round differently, and the ranks would then part ways.
    ranks_.require_same(digest(std::string_view(kernels().name)),
                        "the processor's widest instruction set");
    ranks_.require_same(digest(own.target.weights), "target");
    ranks_.require_same(digest_of({own.rounding, sizeof(ScalarOf<C>)}), "the scalar types");
    rows_ = ranks_.share(own.source.size());
    Eigen::VectorXd whole(rows_.total);
    ranks_.gather(rows_, own.source.weights.data(), whole.data());
    const auto any_shape = [](int /*i*/, int /*j*/) { return 0.0; };
    statement_.read(any_shape, whole.cast<RealOf<typename Source::Scalar>>(), target, rule);
    const Problem& problem = statement_.problem();
    const auto kind = [](const Side& side) { return static_cast<double>(side.kind); };
    const double elastic = !problem.elastic ? 0 : problem.elastic->regularise_slack ? 1 : 2;
    ranks_.require_same(digest_of({problem.source.tau, problem.target.tau, kind(problem.source),
                                   kind(problem.target), problem.mass.value_or(-1), elastic}),
                        "rule");
  }

  template <class C>
  void solve(const C& cost, const NetworkSimplex& options, ResultOf<C>& result) {
    threads_ = permitted(checked_threads(options));
    simplex_memory.require(statement_.n(), statement_.m());
    ranks_.require_same(digest_of({static_cast<double>(options.max_iterations.value_or(-1))}),
                        "the back end and its options");
    Watch<Progress> watch("NetworkSimplex::time_limit", options.time_limit, options.on_progress,
                          {.marginal_error = 1});
    const NetworkSimplex shared{options.max_iterations, 1, shared_callback(watch)};
    CostStore store;
    Summary summary{.status = Status::infeasible};
    const bool reached_engine = completes_in_step([&](FunctionView<void()> join) {
      with_rows(cost, rows_.count, statement_.m(), threads_, store, [&](const CostRows& own) {
        join();
        const SharedRows whole(ranks_, rows_, own, threads_);
        if (!inspect(own, whole, {}).plainly_infeasible)
          summary = simplex_.solve(whole, statement_.problem(), shared, nullptr);
      });
    });
    if (!reached_engine) summary = simplex_.give_up(statement_.problem(), std::nullopt);
    result.plan.resize(rows_.count, statement_.m());
    if (summary.status == Status::infeasible) {
      statement_.report_infeasible(result);
    } else {
      statement_.report(summary, simplex_.solution().potentials, result);
      write_plan(result.plan);
    }
    keep_own(result.f);
  }

  template <class C>
  void solve(const C& cost, const Sinkhorn& options, ResultOf<C, Sinkhorn>& result) {
    const double tolerance = checked_tolerance(options, std::is_same_v<ScalarOf<C>, float>);
    threads_ = permitted(thread_count("Sinkhorn::threads", options.threads));
    sinkhorn_memory.require(statement_.n(), statement_.m());
    ranks_.require_same(
        digest_of({options.epsilon, tolerance, static_cast<double>(options.max_iterations),
                   static_cast<double>(options.entropy)}),
        "the back end and its options");
    Watch<Progress> watch("Sinkhorn::time_limit", options.time_limit, options.on_progress,
                          {.marginal_error = 1, .epsilon = infinity});
    Sinkhorn shared = options;
    shared.threads = 1;
    shared.on_progress = shared_callback(watch);
    EntropicPasses passes;
    PlanFactors own_plan;
    const bool reached_engine = completes_in_step([&](FunctionView<void()> join) {
      const auto solve_on = [&](const CostRows& own,
                                GibbsOperator& own_kernel) -> const PlanFactors* {
        join();
        const SharedRows whole(ranks_, rows_, own, threads_);
        if (!has_entropic_plan(own, whole, options)) return nullptr;
        SharedOperator kernel(ranks_, rows_, own_kernel);
        SinkhornEngine engine;
        Summary summary =
            engine.solve(whole, kernel, statement_.problem(), shared, tolerance, nullptr);
        if (ranks_.lockstep().stopped()) summary.status = Status::stopped;
        statement_.report(summary, engine.solution().potentials, result);
        return &(own_plan = kernel.own_rows_of(engine.solution().factors));
      };
      if (!passes.form_plan(cost, rows_.count, statement_.m(), threads_, solve_on, result.plan))
        statement_.report_infeasible(result);
    });
    if (!reached_engine) {
      EntropicPasses::form_empty_plan(cost, rows_.count, statement_.m(), result.plan);
      statement_.report_without_potentials(nothing_yet, result);
    }
    keep_own(result.f);
  }

 private:
  /// `MPI_THREAD_SINGLE`, which plain `MPI_Init` may give, allows a process no other thread.
  static int permitted(int threads) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_FUNNELED ? threads : 1;
  }

  template <class Numbers>
  static std::uint64_t digest(const Numbers& numbers) {
    std::uint64_t state = 0;
    for (const double number : numbers)
      state = Random(state ^ std::bit_cast<std::uint64_t>(number + 0.0)).next();
    return state;
  }
  static std::uint64_t digest_of(std::initializer_list<double> numbers) { return digest(numbers); }

  /// For the back end, which then stops when any rank's callback says so.
  Watch<Progress>::Callback shared_callback(Watch<Progress>& watch) const {
    if (!ranks_.any(watch.callback() != nullptr)) return {};
    return [this, &watch](const Progress& progress) {
      {
        const UnderWatch alone(nullptr);
        watch.report(progress);
      }
      return !ranks_.lockstep().stopped();
    };
  }

  /// Runs `work` as `Lockstep::apart_until` does, under the watches of all the ranks. Returns
  /// false, on all of them, if a stop cut it short.
  bool completes_in_step(FunctionView<void(FunctionView<void()>)> work) const {
    std::optional<Lockstep::SharedWatch> shared;
    if (ranks_.any(WatchScope::innermost() != nullptr)) shared.emplace(ranks_.lockstep());
    return completes([&] { ranks_.lockstep().apart_until(work); });
  }

  Inspector::Findings inspect(const CostRows& own, const SharedRows& whole,
                              Inspector::Settings settings) {
    Inspector inspector;
    bool forbidden = false;
    settings.threads = threads_;
    ranks_.together([&] { forbidden = inspector.validate(own, statement_.problem(), settings); });
    settings.threads = 1;
    return inspector.conclude(whole, statement_.problem(), settings, ranks_.any(forbidden));
  }

  /// As `EntropicFeasibility`.
  bool has_entropic_plan(const CostRows& own, const SharedRows& whole, const Sinkhorn& options) {
    const Inspector::Findings findings =
        inspect(own, whole, EntropicFeasibility::settings_for(options));
    const PatternRows pattern(own);
    return EntropicFeasibility().decide(findings, SharedRows(ranks_, rows_, pattern, threads_),
                                        statement_.problem(), 1);
  }

  template <class Scalar>
  void write_plan(Eigen::SparseMatrix<Scalar>& plan) const {
    std::vector<Eigen::Triplet<Scalar>> entries;
    for (const Shipment& shipment : simplex_.solution().shipments) {
      if (rows_.owns(shipment.source))
        entries.emplace_back(shipment.source - rows_.first, shipment.target,
                             static_cast<Scalar>(shipment.mass));
    }
    plan.setFromTriplets(entries.begin(), entries.end());
  }

  template <class Vector>
  void keep_own(Vector& by_row) const {
    by_row = by_row.segment(rows_.first, rows_.count).eval();
  }

  const Ranks& ranks_;
  Shares rows_;
  int threads_ = 1;
  Statement statement_;
  SimplexEngine simplex_;
};

}  // namespace kantor::detail
