#pragma once

// Short compile errors for wrong arguments.
//
// Beside each call stands an overload whose parameters are `Misfit`s, and whose body is a failed
// assertion that shows the right order. Every argument reaches it by a conversion, so it is chosen
// only where no other function is, the caller's own included.

#include <type_traits>

#include "kantor/backends.hpp"
#include "kantor/costs.hpp"
#include "kantor/rules.hpp"
#include "kantor/status.hpp"

namespace kantor::detail {

enum class Slot { cost, c1, c2, x, y, source, target, rule, method, other };

/// Looks like a vector, but is not Eigen's.
template <class T>
concept ForeignVector = !DenseCost<T> && (SparseCost<T> || std::is_pointer_v<std::decay_t<T>> ||
                                          requires(const T& list) { list.begin(); });

/// Takes any argument, and says what is wrong with it, if that shows in the argument alone.
template <Slot slot>
struct Misfit {
  Misfit() = default;
  template <class T>
  Misfit(const T& /*argument*/) {  // NOLINT(*-explicit-constructor)
    static_assert(slot != Slot::cost || Cost<T>,
                  "cost must be an Eigen matrix, a PointCloud, a Grid, or a function (int i, int "
                  "j) -> number");
    static_assert(slot != Slot::c1 || AnyStructure<T>,
                  "c1 must be an Eigen matrix, Distances or Geodesics");
    static_assert(slot != Slot::c2 || AnyStructure<T>,
                  "c2 must be an Eigen matrix, Distances or Geodesics");
    static_assert(slot != Slot::x || DenseCost<T>,
                  "x must be a dense Eigen matrix, with a row for each point");
    static_assert(slot != Slot::y || DenseCost<T>,
                  "y must be a dense Eigen matrix, with a row for each point");
    static_assert(
        slot != Slot::source || !ForeignVector<T>,
        "the source weights must be a dense Eigen vector; Eigen::Map wraps a std::vector");
    static_assert(
        slot != Slot::target || !ForeignVector<T>,
        "the target weights must be a dense Eigen vector; Eigen::Map wraps a std::vector");
    static_assert(slot != Slot::rule || MassRule<T> || Backend<T>,
                  "rule must be Balanced, Partial, Unbalanced or Elastic; an epsilon goes in "
                  "Sinkhorn{.epsilon = ...}");
    static_assert(slot != Slot::method || Backend<T>,
                  "method must be NetworkSimplex or Sinkhorn, and comes after the rule");
  }
};

/// Has the members of any result, so that reading one adds no second error.
struct Misplaced : Summary {
  double value = 0;
  Eigen::MatrixXd plan;
  Eigen::VectorXd f, g;
};

namespace mistakes {

template <bool valid = false>
Misplaced solve(Misfit<Slot::cost>, Misfit<Slot::source> = {}, Misfit<Slot::target> = {},
                Misfit<Slot::rule> = {}, Misfit<Slot::method> = {}) {
  static_assert(valid, "the call is solve(cost, [source, target], [rule], [method])");
  return {};
}

template <bool valid = false>
Misplaced gromov_wasserstein(Misfit<Slot::c1>, Misfit<Slot::c2> = {}, Misfit<Slot::source> = {},
                             Misfit<Slot::target> = {}, Misfit<Slot::other> = {},
                             Misfit<Slot::other> = {}, Misfit<Slot::method> = {}) {
  static_assert(valid,
                "the call is gromov_wasserstein(c1, c2, [source, target], [options], [rule], "
                "[method])");
  return {};
}

template <bool valid = false>
Misplaced fused_gromov_wasserstein(Misfit<Slot::cost>, Misfit<Slot::c1> = {}, Misfit<Slot::c2> = {},
                                   Misfit<Slot::source> = {}, Misfit<Slot::target> = {},
                                   Misfit<Slot::other> = {}, Misfit<Slot::other> = {},
                                   Misfit<Slot::other> = {}, Misfit<Slot::method> = {}) {
  static_assert(valid,
                "the call is fused_gromov_wasserstein(cost, c1, c2, [source, target], "
                "[alpha, [options], [rule], [method]])");
  return {};
}

template <bool valid = false>
Misplaced wasserstein(Misfit<Slot::x>, Misfit<Slot::y> = {}, Misfit<Slot::source> = {},
                      Misfit<Slot::target> = {}, Misfit<Slot::other> = {}, Misfit<Slot::other> = {},
                      Misfit<Slot::method> = {}) {
  static_assert(valid, "the call is wasserstein(x, y, [a, b], [p, [Metric], [NetworkSimplex]])");
  return {};
}

template <bool valid = false>
Misplaced sliced_wasserstein(Misfit<Slot::x>, Misfit<Slot::y> = {}, Misfit<Slot::source> = {},
                             Misfit<Slot::target> = {}, Misfit<Slot::other> = {}) {
  static_assert(valid, "the call is sliced_wasserstein(x, y, [a, b], [SlicedOptions])");
  return {};
}

template <bool valid = false>
Misplaced sinkhorn_divergence(Misfit<Slot::x>, Misfit<Slot::y> = {}, Misfit<Slot::source> = {},
                              Misfit<Slot::target> = {}, Misfit<Slot::other> = {},
                              Misfit<Slot::other> = {}) {
  static_assert(valid, "the call is sinkhorn_divergence(x, y, [a, b], [rule], Sinkhorn)");
  return {};
}

}  // namespace mistakes
}  // namespace kantor::detail

namespace kantor {
using detail::mistakes::fused_gromov_wasserstein;
using detail::mistakes::gromov_wasserstein;
using detail::mistakes::sinkhorn_divergence;
using detail::mistakes::sliced_wasserstein;
using detail::mistakes::solve;
using detail::mistakes::wasserstein;
}  // namespace kantor
