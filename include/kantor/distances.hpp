#pragma once

// Distances between two weighted clouds of points, with their gradients.

#include <Eigen/Core>
#include <concepts>
#include <utility>

#include "kantor/detail/distance/divergence.hpp"
#include "kantor/detail/distance/sliced.hpp"
#include "kantor/detail/distance/wasserstein.hpp"
#include "kantor/distance_types.hpp"

namespace kantor {

/// `wasserstein` for a loop: each call resumes from the basis of the last, while the sizes stay the
/// same and that saves time. Points, weights and options may all change.
class Wasserstein {
 public:
  Wasserstein() = default;
  /// The arguments are those of `wasserstein`, and are checked at each call.
  explicit Wasserstein(double p, NetworkSimplex method = {}) : p_(p), method_(std::move(method)) {}
  /// With a metric, whose type is deduced so that `{}` in its place stands for the method.
  template <std::same_as<Metric> M>
  Wasserstein(double p, M metric, NetworkSimplex method = {})
      : p_(p), metric_(metric), method_(std::move(method)) {}

  /// The exponent, which may be changed between calls.
  [[nodiscard]] double& p() { return p_; }
  [[nodiscard]] double p() const { return p_; }
  /// The distance between two points, which may be changed between calls.
  [[nodiscard]] Metric& metric() { return metric_; }
  [[nodiscard]] Metric metric() const { return metric_; }
  /// The options of the exact solve, which may be changed between calls.
  [[nodiscard]] NetworkSimplex& method() { return method_; }
  [[nodiscard]] const NetworkSimplex& method() const { return method_; }

  /// As `wasserstein`. The result stays valid after later calls.
  template <class X, class Y, class A, class B>
  [[nodiscard]] Distance<detail::CommonReal<X, Y>> operator()(const Eigen::DenseBase<X>& x,
                                                              const Eigen::DenseBase<Y>& y,
                                                              const Eigen::DenseBase<A>& a,
                                                              const Eigen::DenseBase<B>& b) {
    return detail::wasserstein_of<detail::CommonReal<X, Y>>(x, y, a, b, p_, metric_, method_,
                                                            solver_);
  }

  /// Without weights.
  template <class X, class Y>
  [[nodiscard]] auto operator()(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y) {
    return (*this)(x, y, detail::equal_weights(x.rows()), detail::equal_weights(y.rows()));
  }

  /// Makes the next call start from nothing.
  void reset() { solver_.reset(); }

 private:
  double p_ = 2;
  Metric metric_ = Metric::euclidean;
  NetworkSimplex method_;
  Solver<> solver_;
};

/// `sinkhorn_divergence` for a loop: each call keeps the own term of a cloud that has not changed,
/// and starts the other solves from the potentials of the last few calls. Points, weights, sizes
/// and options may all change.
class SinkhornDivergence {
 public:
  SinkhornDivergence() = default;
  /// @param method, rule As for `sinkhorn_divergence`. They are checked at each call.
  explicit SinkhornDivergence(Sinkhorn method, const AnyRule& rule = {})
      : method_(std::move(method)), rule_(rule) {}
  /// With the rule first.
  template <MassRule Rule>
  SinkhornDivergence(const Rule& rule, Sinkhorn method) : method_(std::move(method)), rule_(rule) {}

  /// Epsilon and the other options of the solves, which may be changed between calls.
  [[nodiscard]] Sinkhorn& method() { return method_; }
  [[nodiscard]] const Sinkhorn& method() const { return method_; }
  /// The rule, which may be changed between calls.
  [[nodiscard]] AnyRule& rule() { return rule_; }
  [[nodiscard]] const AnyRule& rule() const { return rule_; }

  /// As `sinkhorn_divergence`. The result stays valid after later calls.
  template <class X, class Y, class A, class B>
  [[nodiscard]] Distance<detail::CommonReal<X, Y>> operator()(const Eigen::DenseBase<X>& x,
                                                              const Eigen::DenseBase<Y>& y,
                                                              const Eigen::DenseBase<A>& a,
                                                              const Eigen::DenseBase<B>& b) {
    return detail::divergence_of<detail::CommonReal<X, Y>>(x, y, a, b, rule_, method_, solver_);
  }

  /// Without weights.
  template <class X, class Y>
  [[nodiscard]] auto operator()(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y) {
    return (*this)(x, y, detail::equal_weights(x.rows()), detail::equal_weights(y.rows()));
  }

  /// Makes the next call start from nothing.
  void reset() { solver_.reset(); }

 private:
  Sinkhorn method_;
  AnyRule rule_;
  detail::DivergenceSolver<> solver_;
};

/// W_p: the p-th root of the least sum of P(i, j) |x.row(i) - y.row(j)|^p over the plans from the
/// weights a to the weights b. Points in one dimension are sorted, and need no solve.
///
/// @param x, y The two clouds, a row for each point, with as many columns.
/// @param a, b Their weights, whose totals must agree. Left out, they are `uniform`.
/// @param p The exponent, at least 1.
/// @param method The options of the exact solve.
/// @throws InvalidInput for p < 1, a coordinate that is not finite, a negative weight, shapes that
///     disagree, or unequal totals.
template <class X, class Y, class A, class B>
[[nodiscard]] Distance<detail::CommonReal<X, Y>> wasserstein(
    const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y, const Eigen::DenseBase<A>& a,
    const Eigen::DenseBase<B>& b, double p = 2, const NetworkSimplex& method = {}) {
  return Wasserstein(p, method)(x, y, a, b);
}

/// Without weights.
template <class X, class Y>
[[nodiscard]] auto wasserstein(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                               double p = 2, const NetworkSimplex& method = {}) {
  return kantor::wasserstein(x, y, detail::equal_weights(x.rows()), detail::equal_weights(y.rows()),
                             p, method);
}

/// W_p with `metric` as the distance between two points.
///
/// @param x, y, a, b, p, method As above.
/// @param metric `Metric::euclidean` or `Metric::manhattan`. Its type is deduced, so that `{}` in
///     this place still stands for the method.
/// @throws InvalidInput as above, and for any other metric, since those are not distances.
template <class X, class Y, class A, class B, std::same_as<Metric> M>
[[nodiscard]] Distance<detail::CommonReal<X, Y>> wasserstein(
    const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y, const Eigen::DenseBase<A>& a,
    const Eigen::DenseBase<B>& b, double p, M metric, const NetworkSimplex& method = {}) {
  return Wasserstein(p, metric, method)(x, y, a, b);
}

/// With a metric, and without weights.
template <class X, class Y, std::same_as<Metric> M>
[[nodiscard]] auto wasserstein(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y, double p,
                               M metric, const NetworkSimplex& method = {}) {
  return kantor::wasserstein(x, y, detail::equal_weights(x.rows()), detail::equal_weights(y.rows()),
                             p, metric, method);
}

/// The p-th root of the mean of W_p^p between the clouds' projections on random directions.
///
/// @param x, y, a, b As for `wasserstein`.
/// @param options p, and how many directions to draw.
/// @throws InvalidInput as `wasserstein` does, and for an option out of range.
template <class X, class Y, class A, class B>
[[nodiscard]] Distance<detail::CommonReal<X, Y>> sliced_wasserstein(
    const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y, const Eigen::DenseBase<A>& a,
    const Eigen::DenseBase<B>& b, const SlicedOptions& options = {}) {
  return detail::sliced_of<detail::CommonReal<X, Y>>(x, y, a, b, options);
}

/// Without weights.
template <class X, class Y>
[[nodiscard]] auto sliced_wasserstein(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                                      const SlicedOptions& options = {}) {
  return kantor::sliced_wasserstein(x, y, detail::equal_weights(x.rows()),
                                    detail::equal_weights(y.rows()), options);
}

/// OT(a, b) - OT(a, a) / 2 - OT(b, b) / 2 + epsilon (sum a - sum b)^2 / 2, where OT is the whole
/// objective of `solve` with Sinkhorn on squared distances. It is 0 for equal clouds and is never
/// negative.
///
/// @param x, y, a, b As for `wasserstein`, except that `Unbalanced` allows unequal totals.
/// @param rule `Balanced`, or `Unbalanced` with KL and equal taus.
/// @param method Epsilon, and the other options of the three solves.
/// @throws InvalidInput for another rule, and for all that `solve` refuses.
template <class X, class Y, class A, class B, MassRule Rule>
[[nodiscard]] Distance<detail::CommonReal<X, Y>> sinkhorn_divergence(
    const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y, const Eigen::DenseBase<A>& a,
    const Eigen::DenseBase<B>& b, const Rule& rule, const Sinkhorn& method) {
  return SinkhornDivergence(method, rule)(x, y, a, b);
}

/// Without a rule, or with it last.
template <class X, class Y, class A, class B>
[[nodiscard]] auto sinkhorn_divergence(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                                       const Eigen::DenseBase<A>& a, const Eigen::DenseBase<B>& b,
                                       const Sinkhorn& method, const AnyRule& rule = {}) {
  return kantor::sinkhorn_divergence(x, y, a, b, rule, method);
}

/// Without weights.
template <class X, class Y, MassRule Rule>
[[nodiscard]] auto sinkhorn_divergence(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                                       const Rule& rule, const Sinkhorn& method) {
  return kantor::sinkhorn_divergence(x, y, detail::equal_weights(x.rows()),
                                     detail::equal_weights(y.rows()), rule, method);
}

/// Without weights or a rule.
template <class X, class Y>
[[nodiscard]] auto sinkhorn_divergence(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                                       const Sinkhorn& method) {
  return kantor::sinkhorn_divergence(x, y, Balanced{}, method);
}

}  // namespace kantor
