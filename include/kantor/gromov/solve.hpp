#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "kantor/gromov/driver.hpp"
#include "kantor/solve.hpp"

namespace kantor {

/// What a Gromov solve returns. The plan is an `Eigen::SparseMatrix` from the simplex and a dense
/// matrix from Sinkhorn. It holds `float` if both structures do, and otherwise `double`.
template <class First, class Second, Backend Method = NetworkSimplex>
using GromovResultOf = GromovResult<typename detail::PathOf<Method>::template Plan<
    std::common_type_t<ScalarOf<First>, ScalarOf<Second>>>>;

/// Searches for the minimum, over the plans P that `rule` allows, of
///
///   sum over i, j, k, l of L(c1(i, k), c2(j, l)) P(i, j) P(k, l),
///
/// where c1 (n x n) relates the sources to each other and c2 (m x m) the targets. They need not be
/// symmetric. The result is a local minimum, and a global one if it meets its `lower_bound`.
///
/// @throws InvalidInput for an entry that is not finite or is outside the loss's domain, and for
///     all that `solve` refuses.
template <class First, class Second, class Source, class Target, MassRule Rule = Balanced,
          Backend Method = NetworkSimplex>
[[nodiscard]] GromovResultOf<First, Second, Method> gromov_wasserstein(
    const Eigen::DenseBase<First>& c1, const Eigen::DenseBase<Second>& c2,
    const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target,
    const GromovOptions& options = {}, const Rule& rule = {}, const Method& method = {}) {
  detail::GromovDriver<Method> driver;
  GromovResultOf<First, Second, Method> result;
  driver.read_rule(source, target, rule);
  driver.solve(detail::NoFeatures{}, c1.derived(), c2.derived(), 1, options, method, result);
  return result;
}

/// The same under `Balanced`.
template <class First, class Second, class Source, class Target, Backend Method>
[[nodiscard]] GromovResultOf<First, Second, Method> gromov_wasserstein(
    const Eigen::DenseBase<First>& c1, const Eigen::DenseBase<Second>& c2,
    const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target,
    const GromovOptions& options, const Method& method) {
  return kantor::gromov_wasserstein(c1, c2, source, target, options, Balanced{}, method);
}

/// The same with the default options, and a rule, a back end or both.
template <class First, class Second, class Source, class Target, class... Choices>
requires(sizeof...(Choices) > 0 && ((MassRule<Choices> || Backend<Choices>)&&...))
    [[nodiscard]] auto gromov_wasserstein(const Eigen::DenseBase<First>& c1,
                                          const Eigen::DenseBase<Second>& c2,
                                          const Eigen::DenseBase<Source>& source,
                                          const Eigen::DenseBase<Target>& target,
                                          const Choices&... choices) {
  return kantor::gromov_wasserstein(c1, c2, source, target, GromovOptions{}, choices...);
}

/// As `gromov_wasserstein`, for (1 - alpha) <P, cost> + alpha times its sum. A cost of +inf forbids
/// the pair at any alpha in [0, 1].
template <Cost C, class First, class Second, class Source, class Target, MassRule Rule = Balanced,
          Backend Method = NetworkSimplex>
[[nodiscard]] GromovResultOf<First, Second, Method> fused_gromov_wasserstein(
    const C& cost, const Eigen::DenseBase<First>& c1, const Eigen::DenseBase<Second>& c2,
    const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target,
    double alpha = 0.5, const GromovOptions& options = {}, const Rule& rule = {},
    const Method& method = {}) {
  detail::GromovDriver<Method> driver;
  GromovResultOf<First, Second, Method> result;
  driver.read_rule(source, target, rule);
  driver.solve(cost, c1.derived(), c2.derived(), alpha, options, method, result);
  return result;
}

/// The same under `Balanced`.
template <Cost C, class First, class Second, class Source, class Target, Backend Method>
[[nodiscard]] GromovResultOf<First, Second, Method> fused_gromov_wasserstein(
    const C& cost, const Eigen::DenseBase<First>& c1, const Eigen::DenseBase<Second>& c2,
    const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target, double alpha,
    const GromovOptions& options, const Method& method) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, source, target, alpha, options, Balanced{},
                                          method);
}

/// The same with the default options, and a rule, a back end or both.
template <Cost C, class First, class Second, class Source, class Target, class... Choices>
requires(sizeof...(Choices) > 0 && ((MassRule<Choices> || Backend<Choices>)&&...))
    [[nodiscard]] auto fused_gromov_wasserstein(const C& cost, const Eigen::DenseBase<First>& c1,
                                                const Eigen::DenseBase<Second>& c2,
                                                const Eigen::DenseBase<Source>& source,
                                                const Eigen::DenseBase<Target>& target,
                                                double alpha, const Choices&... choices) {
  return kantor::fused_gromov_wasserstein(cost, c1, c2, source, target, alpha, GromovOptions{},
                                          choices...);
}

namespace detail {
struct GromovAccess;
}  // namespace detail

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
  template <class First, class Second, class Source, class Target, MassRule Rule = Balanced>
  const GromovResultOf<First, Second, Method>& solve(const Eigen::DenseBase<First>& c1,
                                                     const Eigen::DenseBase<Second>& c2,
                                                     const Eigen::DenseBase<Source>& source,
                                                     const Eigen::DenseBase<Target>& target,
                                                     const Rule& rule = {}) {
    driver_.read_rule(source, target, rule);
    return run(detail::NoFeatures{}, c1.derived(), c2.derived(), 1);
  }

  /// As `fused_gromov_wasserstein`.
  template <Cost C, class First, class Second, class Source, class Target, MassRule Rule = Balanced>
  const GromovResultOf<First, Second, Method>& solve_fused(
      const C& cost, const Eigen::DenseBase<First>& c1, const Eigen::DenseBase<Second>& c2,
      const Eigen::DenseBase<Source>& source, const Eigen::DenseBase<Target>& target,
      double alpha = 0.5, const Rule& rule = {}) {
    driver_.read_rule(source, target, rule);
    return run(cost, c1.derived(), c2.derived(), alpha);
  }

 private:
  friend struct detail::GromovAccess;

  template <class C, class First, class Second>
  const auto& run(const C& cost, const First& c1, const Second& c2, double alpha) {
    auto& result = std::get<GromovResultOf<First, Second, Method>>(results_);
    driver_.solve(cost, c1, c2, alpha, options_, method_, result);
    return result;
  }

  GromovOptions options_;
  Method method_;
  detail::GromovDriver<Method> driver_;
  std::tuple<GromovResultOf<Eigen::MatrixXf, Eigen::MatrixXf, Method>,
             GromovResultOf<Eigen::MatrixXd, Eigen::MatrixXd, Method>>
      results_;
};

namespace detail {

struct GromovAccess {
  template <class Method>
  static void set_deadline(GromovSolver<Method>& solver, double deadline) {
    solver.driver_.deadline = deadline;
  }
};

}  // namespace detail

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
  const int threads = detail::thread_count("threads", std::exchange(method.threads, 1));
  std::vector<GromovSolver<Method>> solvers(static_cast<std::size_t>(std::min(threads, count)));
  if (options.time_limit || method.time_limit) {
    const double deadline =
        detail::seconds_now() + std::min(options.time_limit.value_or(detail::infinity),
                                         method.time_limit.value_or(detail::infinity));
    for (GromovSolver<Method>& solver : solvers)
      detail::GromovAccess::set_deadline(solver, deadline);
  }
  detail::parallel_for(count, threads, [&](int k, int worker) {
    GromovSolver<Method>& solver = solvers[static_cast<std::size_t>(worker)];
    solver.options() = options;
    solver.method() = method;
    body(solver, k);
  });
}

}  // namespace kantor
