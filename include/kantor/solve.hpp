#pragma once

#include <Eigen/Core>
#include <any>
#include <cmath>
#include <concepts>
#include <utility>

#include "kantor/cost/types.hpp"
#include "kantor/front/best_targets.hpp"
#include "kantor/front/entropic.hpp"
#include "kantor/front/exact.hpp"
#include "kantor/version.hpp"

namespace kantor {

template <class Method>
concept Backend = std::same_as<Method, NetworkSimplex> || std::same_as<Method, Sinkhorn>;

namespace detail {

template <Backend Method>
using DriverOf = std::conditional_t<std::same_as<Method, Sinkhorn>, EntropicDriver, ExactDriver>;

}  // namespace detail

/// What `solve` returns. The plan is an `Eigen::SparseMatrix` from the simplex. From Sinkhorn it is
/// a dense matrix in the cost's storage order, sparse for a sparse cost, and otherwise a
/// `LazyPlan`.
template <Cost C, Backend Method = NetworkSimplex>
using ResultOf = Result<typename detail::DriverOf<Method>::template Plan<C>>;

/// Moves `source` (n weights) onto `target` (m weights) at the least cost that `rule` allows.
///
/// Costs may have any sign, and +inf forbids a pair. The weights are Eigen vectors of any scalar.
///
/// @throws InvalidInput for NaN, -inf, a negative weight, shapes that disagree, unequal totals
///     under Balanced, an option out of range, or an optimum that is unbounded or overflows.
/// @throws OutOfMemory if the solve cannot fit in memory.
template <Cost C, class Source, class Target, MassRule Rule = Balanced,
          Backend Method = NetworkSimplex>
[[nodiscard]] ResultOf<C, Method> solve(const C& cost, const Eigen::DenseBase<Source>& source,
                                        const Eigen::DenseBase<Target>& target,
                                        const Rule& rule = {}, const Method& method = {}) {
  detail::DriverOf<Method> driver;
  ResultOf<C, Method> result;
  driver.statement.read(cost, source, target, rule);
  driver.solve(cost, method, result);
  return result;
}

/// The same under `Balanced`.
template <Cost C, class Source, class Target, Backend Method>
[[nodiscard]] ResultOf<C, Method> solve(const C& cost, const Eigen::DenseBase<Source>& source,
                                        const Eigen::DenseBase<Target>& target,
                                        const Method& method) {
  return kantor::solve(cost, source, target, Balanced{}, method);
}

/// @cond
// Compilers quote the line of the name, and would not otherwise say what a cost is.
// clang-format off
template <class NotACost, class Source, class Target, class... Choices>
requires(!Cost<NotACost> && ((MassRule<Choices> || Backend<Choices>) && ...))
void solve(  // A cost is an Eigen matrix, a PointCloud, or a function (int i, int j) -> number.
    const NotACost&, const Eigen::DenseBase<Source>&, const Eigen::DenseBase<Target>&,
    const Choices&...) = delete;
// clang-format on
/// @endcond

/// Solves one problem after another, keeping its memory and resuming from its last basis (simplex)
/// or potentials (Sinkhorn) while the shape is unchanged and that saves time. Costs, weights and
/// rule may all change.
template <Backend Method = NetworkSimplex>
class Solver {
 public:
  Solver() = default;
  explicit Solver(Method method) : method_(std::move(method)) {}

  /// May be changed between solves.
  [[nodiscard]] Method& method() { return method_; }
  [[nodiscard]] const Method& method() const { return method_; }

  /// As `kantor::solve`. The result is valid until the next call.
  template <Cost C, class Source, class Target, MassRule Rule = Balanced>
  const ResultOf<C, Method>& solve(const C& cost, const Eigen::DenseBase<Source>& source,
                                   const Eigen::DenseBase<Target>& target, const Rule& rule = {}) {
    driver_.statement.read(cost, source, target, rule);
    auto* result = std::any_cast<ResultOf<C, Method>>(&result_);
    if (result == nullptr) result = &result_.emplace<ResultOf<C, Method>>();
    driver_.solve(cost, method_, *result);
    return *result;
  }

  /// Makes the next solve start from these potentials. They change its time, not its optimum.
  template <class F, class G>
  void start_from(const Eigen::DenseBase<F>& f, const Eigen::DenseBase<G>& g,
                  double mass_potential = 0) {
    driver_.statement.start_from(f, g, mass_potential);
  }

  /// Makes the next solve start from nothing.
  void reset() {
    driver_.statement.forget_start();
    driver_.reset();
  }

 private:
  Method method_;
  detail::DriverOf<Method> driver_;
  std::any result_;
};

}  // namespace kantor
