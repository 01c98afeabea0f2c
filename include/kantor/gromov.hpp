#pragma once

// Gromov-Wasserstein and its fused form: transport between spaces that share no cost.

#include <Eigen/Core>
#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "kantor/detail/eigen/gromov_solver.hpp"
#include "kantor/gromov_types.hpp"
#include "kantor/solve.hpp"
#include "kantor/structures.hpp"

namespace kantor {

/// A dense or sparse Eigen matrix, `Distances` or `Geodesics`. An absent entry of a sparse one is
/// 0.
template <class S>
concept GromovStructure = detail::AnyStructure<S>;

/// How a Gromov problem is searched, whatever the back end.
struct GromovOptions {
  /// What it costs to pair two entries.
  Loss loss = Loss::squared;
  /// Descents from random starts, after the search. The best plan is kept.
  int restarts = 0;
  /// Fixes the starts of the restarts.
  std::uint64_t seed = 0;
  /// Accepted Frank-Wolfe gap, as a fraction of the summed sizes of the objective's terms.
  double tolerance = 1e-6;
  /// The most steps to take from each start.
  std::int64_t max_iterations = 10000;
  /// An n x m plan to descend from, in place of the search. If it breaks the rule, the descent
  /// begins with the back end's answer to the gradient there.
  Eigen::MatrixXd start = {};
  /// Called on the caller's thread, at least every 0.2 s; return false to stop.
  std::function<bool(const GromovProgress&)> on_progress = {};
  /// When set, it is the loss, and `loss` must keep its default. A dense plan then costs (n m)^2
  /// calls at each step.
  CustomLoss custom_loss = {};
  /// Seconds after which the solve ends as `Status::stopped`, with the best plan so far. When
  /// unset, there is no limit.
  std::optional<double> time_limit = {};
  /// How to find a start, unless `start` gives one.
  Search search = Search::thorough;
  /// In place of `start`, for a problem that is too large for a dense matrix.
  std::optional<Eigen::SparseMatrix<double>> sparse_start = {};
};

/// A plan, with its objective and how near it is to an optimum.
template <class Plan>
struct KANTOR_PER_ALIGNMENT GromovResult : GromovSummary {
  using Scalar = typename detail::FirstForm<Plan>::Type::Scalar;

  /// Entry (i, j) is the mass that goes from source i to target j.
  Plan plan;
};

/// What a Gromov solve returns. The plan is an `Eigen::SparseMatrix` from the simplex. From
/// Sinkhorn it is a dense matrix if both structures are, and otherwise a `LazyPlan`. It holds
/// `float` if both structures do, and otherwise `double`.
template <GromovStructure First, GromovStructure Second, Backend Method = NetworkSimplex>
using GromovResultOf = GromovResult<detail::GromovPlanOf<First, Second, Method>>;

/// Searches for the minimum, over the plans P that `rule` allows, of
///
///     sum over i, j, k, l of L(c1(i, k), c2(j, l)) P(i, j) P(k, l).
///
/// A converged result is a stationary plan, and usually a local minimum. It is a global one if it
/// meets its `lower_bound`.
///
/// @param c1, c2 The *structures*: an n x n matrix that relates the sources to each other, and an m
///     x m one for the targets, such as distances. They need not be symmetric, or of one kind.
/// @param source, target, rule, method As for `solve`. The back end solves each linear step.
/// @param options The loss L, and how to search.
/// @throws InvalidInput for an entry that is not finite or is outside the loss's domain, and for
///     all that `solve` refuses.
/// @throws OutOfMemory if the problem must be dense, and that would not fit in memory.
template <GromovStructure First, GromovStructure Second, class Source, class Target,
          Backend Method = NetworkSimplex>
[[nodiscard]] GromovResultOf<First, Second, Method> gromov_wasserstein(
    const First& c1, const Second& c2, const Eigen::DenseBase<Source>& source,
    const Eigen::DenseBase<Target>& target, const GromovOptions& options = {},
    const AnyRule& rule = {}, const Method& method = {}) {
  GromovResultOf<First, Second, Method> result;
  detail::GromovCaller<Method>().solve(detail::NoFeatures{}, c1, c2, source, target, 1, options,
                                       rule, method, result);
  return result;
}

/// Without a rule.
template <GromovStructure First, GromovStructure Second, class Source, class Target, Backend Method>
[[nodiscard]] auto gromov_wasserstein(const First& c1, const Second& c2,
                                      const Eigen::DenseBase<Source>& source,
                                      const Eigen::DenseBase<Target>& target,
                                      const GromovOptions& options, const Method& method) {
  return kantor::gromov_wasserstein(c1, c2, source, target, options, Balanced{}, method);
}

/// Without options, but with a rule, a back end or both.
template <GromovStructure First, GromovStructure Second, class Source, class Target>
[[nodiscard]] auto gromov_wasserstein(const First& c1, const Second& c2,
                                      const Eigen::DenseBase<Source>& source,
                                      const Eigen::DenseBase<Target>& target,
                                      const detail::Choice auto& choice,
                                      const detail::Choice auto&... more) {
  return kantor::gromov_wasserstein(c1, c2, source, target, GromovOptions{}, choice, more...);
}

/// Without weights.
template <GromovStructure First, GromovStructure Second>
[[nodiscard]] auto gromov_wasserstein(const First& c1, const Second& c2,
                                      const GromovOptions& options = {},
                                      const detail::Choice auto&... choices) {
  return kantor::gromov_wasserstein(c1, c2, detail::equal_weights(c1.rows()),
                                    detail::equal_weights(c2.rows()), options, choices...);
}

/// Without weights or options.
template <GromovStructure First, GromovStructure Second>
[[nodiscard]] auto gromov_wasserstein(const First& c1, const Second& c2,
                                      const detail::Choice auto& choice,
                                      const detail::Choice auto&... more) {
  return kantor::gromov_wasserstein(c1, c2, GromovOptions{}, choice, more...);
}

/// As `gromov_wasserstein`, for (1 - alpha) <P, cost> + alpha times its sum.
///
/// @param cost The n x m costs between the points' features, of any type that `solve` takes. +inf
///     forbids the pair at any alpha.
/// @param c1, c2, source, target, options, rule, method As for `gromov_wasserstein`.
/// @param alpha The weight of the structures, from 0 to 1.
template <Cost C, GromovStructure First, GromovStructure Second, class Source, class Target,
          Backend Method = NetworkSimplex>
[[nodiscard]] GromovResultOf<First, Second, Method> fused_gromov_wasserstein(
    const C& cost, const First& c1, const Second& c2, const Eigen::DenseBase<Source>& source,
    const Eigen::DenseBase<Target>& target, double alpha = 0.5, const GromovOptions& options = {},
    const AnyRule& rule = {}, const Method& method = {}) {
  GromovResultOf<First, Second, Method> result;
  detail::GromovCaller<Method>().solve(cost, c1, c2, source, target, alpha, options, rule, method,
                                       result);
  return result;
}

/// Without a rule.
template <Cost C, GromovStructure First, GromovStructure Second, class Source, class Target,
          Backend Method>
[[nodiscard]] auto fused_gromov_wasserstein(const C& cost, const First& c1, const Second& c2,
                                            const Eigen::DenseBase<Source>& source,
                                            const Eigen::DenseBase<Target>& target, double alpha,
                                            const GromovOptions& options, const Method& method) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, source, target, alpha, options, Balanced{},
                                          method);
}

/// Without options, but with a rule, a back end or both.
template <Cost C, GromovStructure First, GromovStructure Second, class Source, class Target>
[[nodiscard]] auto fused_gromov_wasserstein(const C& cost, const First& c1, const Second& c2,
                                            const Eigen::DenseBase<Source>& source,
                                            const Eigen::DenseBase<Target>& target, double alpha,
                                            const detail::Choice auto& choice,
                                            const detail::Choice auto&... more) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, source, target, alpha, GromovOptions{},
                                          choice, more...);
}

/// Without weights.
template <Cost C, GromovStructure First, GromovStructure Second>
[[nodiscard]] auto fused_gromov_wasserstein(const C& cost, const First& c1, const Second& c2,
                                            double alpha = 0.5, const GromovOptions& options = {},
                                            const detail::Choice auto&... choices) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, detail::equal_weights(c1.rows()),
                                          detail::equal_weights(c2.rows()), alpha, options,
                                          choices...);
}

/// Without weights or options.
template <Cost C, GromovStructure First, GromovStructure Second>
[[nodiscard]] auto fused_gromov_wasserstein(const C& cost, const First& c1, const Second& c2,
                                            double alpha, const detail::Choice auto& choice,
                                            const detail::Choice auto&... more) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, alpha, GromovOptions{}, choice, more...);
}

/// Solves one Gromov problem after another and keeps its memory. No result depends on an earlier
/// one, and each is valid until the next call.
template <Backend Method = NetworkSimplex>
class GromovSolver {
 public:
  GromovSolver() = default;
  explicit GromovSolver(GromovOptions options, Method method = {})
      : options_(std::move(options)), method_(std::move(method)) {}

  /// Both may be changed between solves.
  [[nodiscard]] GromovOptions& options() { return options_; }
  [[nodiscard]] const GromovOptions& options() const { return options_; }
  [[nodiscard]] Method& method() { return method_; }
  [[nodiscard]] const Method& method() const { return method_; }

  /// As `gromov_wasserstein`.
  template <GromovStructure First, GromovStructure Second, class Source, class Target>
  const GromovResultOf<First, Second, Method>& solve(const First& c1, const Second& c2,
                                                     const Eigen::DenseBase<Source>& source,
                                                     const Eigen::DenseBase<Target>& target,
                                                     const AnyRule& rule = {}) {
    return run(detail::NoFeatures{}, c1, c2, source, target, 1, rule);
  }
  template <GromovStructure First, GromovStructure Second>
  const auto& solve(const First& c1, const Second& c2, const AnyRule& rule = {}) {
    return solve(c1, c2, detail::equal_weights(c1.rows()), detail::equal_weights(c2.rows()), rule);
  }

  /// As `fused_gromov_wasserstein`.
  template <Cost C, GromovStructure First, GromovStructure Second, class Source, class Target>
  const GromovResultOf<First, Second, Method>& solve_fused(
      const C& cost, const First& c1, const Second& c2, const Eigen::DenseBase<Source>& source,
      const Eigen::DenseBase<Target>& target, double alpha = 0.5, const AnyRule& rule = {}) {
    return run(cost, c1, c2, source, target, alpha, rule);
  }
  template <Cost C, GromovStructure First, GromovStructure Second>
  const auto& solve_fused(const C& cost, const First& c1, const Second& c2, double alpha = 0.5,
                          const AnyRule& rule = {}) {
    return solve_fused(cost, c1, c2, detail::equal_weights(c1.rows()),
                       detail::equal_weights(c2.rows()), alpha, rule);
  }

  /// @private
  [[nodiscard]] std::optional<double>& deadline() { return caller_.deadline; }

 private:
  template <class C, GromovStructure First, GromovStructure Second>
  const auto& run(const C& cost, const First& c1, const Second& c2, const auto& source,
                  const auto& target, double alpha, const AnyRule& rule) {
    auto& result = std::get<GromovResultOf<First, Second, Method>>(
        std::get < detail::both_dense<First, Second> ? 0 : 1 > (results_));
    caller_.solve(cost, c1, c2, source, target, alpha, options_, rule, method_, result);
    return result;
  }

  GromovOptions options_;
  Method method_;
  detail::GromovCaller<Method> caller_;
  template <class Floats, class Doubles>
  using Results =
      std::tuple<GromovResultOf<Floats, Floats, Method>, GromovResultOf<Doubles, Doubles, Method>>;
  std::pair<Results<Eigen::MatrixXf, Eigen::MatrixXd>,
            Results<Eigen::SparseMatrix<float>, Eigen::SparseMatrix<double>>>
      results_;
};

/// Calls `body(solver, k)` for each k from 0 to count - 1, on `method.threads` threads at once.
/// Each thread has one single-threaded `GromovSolver`, which has `options` and `method` at every
/// call. If calls throw, the exception of the lowest k reaches the caller.
///
/// A `time_limit` covers the whole batch: once it has passed, `body` is still called for each k,
/// and its solves return `Status::stopped` at once. An `on_progress` belongs to each solve, and is
/// called on that solve's thread.
template <Backend Method = NetworkSimplex, std::invocable<GromovSolver<Method>&, int> Body>
void gromov_batch(int count, const Body& body, const GromovOptions& options = {},
                  Method method = {}) {
  if (count < 0) detail::reject("count is ", count, ", but must not be negative");
  const auto [asked, limit] = detail::with_backend(method, [](auto& chosen) {
    return std::pair{std::exchange(chosen.threads, 1), chosen.time_limit};
  });
  const int threads = detail::thread_count("threads", asked);
  std::vector<GromovSolver<Method>> solvers(static_cast<std::size_t>(std::min(threads, count)));
  if (options.time_limit || limit) {
    const double deadline =
        detail::seconds_now() +
        std::min(options.time_limit.value_or(detail::infinity), limit.value_or(detail::infinity));
    for (GromovSolver<Method>& solver : solvers) solver.deadline() = deadline;
  }
  detail::parallel_for(count, threads, [&](int k, int worker) {
    GromovSolver<Method>& solver = solvers[static_cast<std::size_t>(worker)];
    solver.options() = options;
    solver.method() = method;
    body(solver, k);
  });
}

}  // namespace kantor
