#pragma once

#include <Eigen/SparseCore>
#include <memory>
#include <optional>
#include <string_view>

#include "kantor/detail/interop/mpi/shared_operator.hpp"
#include "kantor/detail/interop/mpi/shared_rows.hpp"
#include "kantor/detail/interop/mpi/whole_cloud.hpp"
#include "kantor/detail/pricing/divided_cloud.hpp"
#include "kantor/detail/simplex/driver.hpp"
#include "kantor/detail/sinkhorn/driver.hpp"
#include "kantor/solve.hpp"

namespace kantor::detail {

/// The cost as one that is read along its rows, since ranks cannot exchange the sides.
template <Cost C>
decltype(auto) along_rows(const C& cost) {
  if constexpr (!is_transposed<C>) {
    return (cost);
  } else if constexpr (SparseCost<C>) {
    check_indices(cost);
    return Eigen::SparseMatrix<typename C::Scalar, Eigen::RowMajor, typename C::StorageIndex>(cost);
  } else {
    using Matrix = Eigen::Matrix<ScalarOf<C>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    if constexpr (ReadableInPlace<C>) {
      return Eigen::Map<const Matrix, 0, Stride>(cost.data(), cost.rows(), cost.cols(),
                                                 Stride(cost.rowStride(), cost.colStride()));
    } else {
      require_memory("a cost", cost.rows(), cost.cols(), sizeof(ScalarOf<C>), pass_a_computed_cost);
      return Matrix(cost.template cast<ScalarOf<C>>().matrix());
    }
  }
}

/// Takes one rank's part of a problem to its part of the result. Every rank runs the whole back end
/// on the same vectors, and divides only the passes over the cost and the cells of a cloud.
class SharedDriver {
 public:
  /// `ranks` must outlive the driver, whose calls must be within its `Lockstep::run`.
  template <class C, class Source, class Target>
  SharedDriver(const Ranks& ranks, const C& cost, const Eigen::DenseBase<Source>& source,
               const Eigen::DenseBase<Target>& target)
      : ranks_(ranks) {
    Problem own;
    read_weights(source, target, own);
    check_shape(cost, own.source.size(), own.target.size());
    // Other vector instructions round differently, and the ranks would then part ways.
    ranks_.require_same(Digest().add_all(std::string_view(kernels().name)),
                        "the processor's widest instruction set");
    ranks_.require_same(Digest().add_all(own.target.weights), "target");
    ranks_.require_same({own.rounding, sizeof(ScalarOf<C>)}, "the scalar types");
    rows_ = ranks_.share(own.source.size());
    Eigen::VectorXd whole(rows_.total);
    ranks_.gather(rows_, own.source.weights.data(), whole.data());
    read_weights(whole.cast<RealOf<typename Source::Scalar>>(), target, problem_);
  }

  template <class C, class Method, class Plan>
  void solve(const C& cost, const AnyRule& rule, const Method& method, Result<Plan>& result) {
    using Writer = typename PlanTypes<C, Method>::Writer;
    const int m = problem_.target.size();
    Writer plan(plan_as<typename Writer::Plan>(result.plan), rows_.count, m, &cost);
    BackendTraits<Method>::memory.require(rows_.total, m);
    result.f.resize(rows_.total);
    result.g.resize(m);
    const CostAdapter<C> own(cost, rows_.count, m);
    const LinearCall call{
        own, problem_, rule, nullptr, result, {result.f.data(), rows_.total}, {result.g.data(), m}};
    const OrientedProblem oriented(call);
    require_same_rule();
    WatchedBackend<Method> watched(method, own.precision);
    threads_ = permitted(watched.options.threads);
    ranks_.require_same(digest_of_options(watched.options), "the back end and its options");
    watched.options.threads = 1;
    watched.options.on_progress = shared_callback(watched.watch);
    run(own, oriented, watched.options, plan);
    result.f = result.f.segment(rows_.first, rows_.count).eval();
  }

 private:
  void run(const GivenCost& cost, const OrientedProblem& oriented, const NetworkSimplex& options,
           SparseOutput& plan) {
    CostStore store;
    SimplexEngine engine;
    Summary summary{.status = Status::infeasible};
    const std::unique_ptr<CloudRows> cloud = whole_cloud(ranks_, rows_, cost, problem_);
    const bool reached_engine = completes_in_step([&](FunctionView<void()> join) {
      if (cloud) {
        join();
        const RankCrew crew(ranks_, threads_);
        const DividedCloud whole(*cloud, crew);
        if (!inspect(*cost.cloud->rows, whole, {}).plainly_infeasible)
          summary = engine.solve(whole, problem_, options, nullptr);
        return;
      }
      with_rows(cost, threads_, store, [&](const CostRows& own) {
        join();
        const SharedRows whole(ranks_, rows_, own, threads_);
        if (!inspect(own, whole, {}).plainly_infeasible)
          summary = engine.solve(whole, problem_, options, nullptr);
      });
    });
    if (!reached_engine) summary = engine.give_up(problem_, std::nullopt);
    Array<PlanEntry> entries;
    if (summary.status == Status::infeasible) {
      oriented.report_infeasible();
    } else {
      oriented.report(summary, engine.solution().potentials);
      for (const PlanEntry& entry : engine.solution().entries) {
        if (rows_.owns(entry.source))
          entries.push_back({entry.source - rows_.first, entry.target, entry.mass});
      }
    }
    ColumnWriter().write(entries, rows_.count, problem_.target.size(), Orientation::given, plan);
  }

  void run(const GivenCost& cost, const OrientedProblem& oriented, const Sinkhorn& options,
           GibbsOutput& plan) {
    PlanFactors own_plan;
    const bool reached_engine = completes_in_step([&](FunctionView<void()> join) {
      const auto solve_on = [&](const CostRows& own,
                                GibbsOperator& own_kernel) -> const PlanFactors* {
        join();
        const SharedRows whole(ranks_, rows_, own, threads_);
        if (!has_entropic_plan(own, whole, options)) return nullptr;
        SharedOperator kernel(ranks_, rows_, own_kernel);
        SinkhornEngine engine;
        Summary summary = engine.solve(whole, kernel, problem_, options, nullptr);
        if (ranks_.lockstep().stopped()) summary.status = Status::stopped;
        oriented.report(summary, engine.solution().potentials);
        return &(own_plan = kernel.own_rows_of(engine.solution().factors));
      };
      if (!OperatorChoice().form_plan(cost, threads_, solve_on, plan)) oriented.report_infeasible();
    });
    if (reached_engine) return;
    plan.finish(nullptr, accelerator_of(cost), 1);
    oriented.report_without_potentials(nothing_yet);
  }

  static Digest digest_of_options(const NetworkSimplex& options) {
    return {static_cast<double>(options.max_iterations.value_or(-1))};
  }
  static Digest digest_of_options(const Sinkhorn& options) {
    return {options.epsilon, *options.tolerance, static_cast<double>(options.max_iterations),
            static_cast<double>(Entropy{options.entropy})};
  }

  void require_same_rule() const {
    const auto kind = [](const MarginalConstraint& side) { return static_cast<double>(side.kind); };
    const double elastic = !problem_.elastic ? 0 : problem_.regularised_slack() ? 1 : 2;
    ranks_.require_same({problem_.source.tau, problem_.target.tau, kind(problem_.source),
                         kind(problem_.target), problem_.mass.value_or(-1), elastic},
                        "rule");
  }

  /// `MPI_THREAD_SINGLE`, which plain `MPI_Init` may give, allows a process no other thread.
  static int permitted(int threads) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_FUNNELED ? threads : 1;
  }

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

  Inspector::Findings inspect(const CostRows& own, const CostRows& whole,
                              Inspector::Settings settings) {
    Inspector inspector;
    bool forbidden = false;
    settings.threads = threads_;
    ranks_.together([&] { forbidden = inspector.validate(own, problem_, settings); });
    settings.threads = 1;
    return inspector.conclude(whole, problem_, settings, ranks_.any(forbidden));
  }

  /// As `EntropicFeasibility`.
  bool has_entropic_plan(const CostRows& own, const SharedRows& whole, const Sinkhorn& options) {
    const Inspector::Findings findings =
        inspect(own, whole, EntropicFeasibility::settings_for(options));
    const PatternRows pattern(own);
    return EntropicFeasibility().decide(findings, SharedRows(ranks_, rows_, pattern, threads_),
                                        problem_, 1);
  }

  const Ranks& ranks_;
  Shares rows_;
  int threads_ = 1;
  Problem problem_;
};

}  // namespace kantor::detail
