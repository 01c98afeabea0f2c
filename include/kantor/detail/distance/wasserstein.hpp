#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/distance/light_points.hpp"
#include "kantor/detail/distance/line.hpp"
#include "kantor/detail/distance/measure.hpp"
#include "kantor/solve.hpp"

namespace kantor::detail {

/// W_p in one dimension.
template <class Real>
Distance<Real> line_distance(CloudPair clouds, double p) {
  const auto sorted = [](const CloudPair& pair) {
    LinePair lines;
    lines.x.assign(pair.x.points.data(), pair.x.weights.values());
    lines.y.assign(pair.y.points.data(), pair.y.weights.values());
    return lines;
  };
  const double total = clouds.x.weights.total();
  const double value = checked_distance(sorted(clouds).cost(p, total).root());
  auto differentiate = [=, pair = std::make_shared<CloudPair>(std::move(clouds))] {
    Gradients<double> slopes = zero_gradients(*pair);
    if (value == 0) return slopes;
    sorted(*pair).add_slopes({p, value}, total, 1, {slopes.x.data(), slopes.a.data()},
                             {slopes.y.data(), slopes.b.data()});
    share_constant(pair->x.weights, pair->y.weights, slopes);
    return slopes;
  };
  return Distance<Real>(Status::converged, value, std::move(differentiate));
}

/// An optimal plan for the cost distance^p, in any dimension. A template, so that it is compiled
/// only where it is used.
template <class Vector = Eigen::VectorXd>
class PowerPlan {
 public:
  /// The first solve resumes from whatever `solver` holds.
  PowerPlan(CloudPair clouds, double p, Solver<>& solver)
      : clouds_(std::move(clouds)), p_(p), scale_(normalise(clouds_)) {
    const bool squared = !manhattan() && p != 1;
    const PointCloud<double> cloud(clouds_.x.points, clouds_.y.points,
                                   squared ? Metric::squared_euclidean : clouds_.metric);
    if (p == (squared ? 2 : 1)) {
      solve_on(cloud, solver);
    } else {
      bool first = true;
      search_unit(diameter(), p, [&](double unit) -> std::optional<PowerSum> {
        // The potentials of one unit would drown the costs of the next.
        if (!std::exchange(first, false)) solver.reset();
        unit_ = unit;
        // `PoweredRows` reads squares, and a length is the square of its root.
        const PoweredRows powers(*CloudAccess::rows(cloud), squared ? unit : std::sqrt(unit),
                                 squared ? p : 2 * p);
        solve_on(RowsCost{&powers}, solver);
        if (status_ != Status::converged) return std::nullopt;
        return sum_of_moves(clouds_.x.weights.total());
      });
    }
    sum_ = sum_of_moves(1);
    place_light_points(solver);
    if (sum_.longest() > 0 && sum_.longest() < shortest_square) {
      reject(
          "the points range over too many orders of magnitude: the plan moves none by more "
          "than ",
          scale_ * sum_.longest(), ", which is lost beside the farthest");
    }
  }

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] double distance() const { return checked_distance(scale_ * sum_.root()); }

  [[nodiscard]] Gradients<double> gradients() const {
    Gradients<double> slopes = zero_gradients(clouds_);
    if (sum_.longest() == 0) return slopes;
    const Increment increment{p_, sum_.root()};
    for (const auto& [i, j, mass] : plan_.moves) {
      const double length = length_between(clouds_, i, j);
      if (mass == 0 || length == 0) continue;
      const double pull = mass * increment.by_length(length);
      for (int d = 0; d < clouds_.x.dimension(); ++d) {
        const double apart = clouds_.x.points(i, d) - clouds_.y.points(j, d);
        if (apart == 0) continue;
        const double step = pull * (apart / (manhattan() ? std::abs(apart) : length));
        slopes.x(i, d) += step;
        slopes.y(j, d) -= step;
      }
    }
    // The potentials are the derivatives of (W / unit)^p.
    const double cost = std::max(power(increment.distance / unit_, p_), 1 / far_away);
    const double rate = scale_ * increment.distance / (p_ * cost);
    slopes.a = rate * f_;
    slopes.b = rate * g_;
    share_constant(clouds_.x.weights, clouds_.y.weights, slopes);
    return slopes;
  }

 private:
  [[nodiscard]] bool manhattan() const { return clouds_.metric == Metric::manhattan; }

  /// No two points are further apart.
  [[nodiscard]] double diameter() const {
    const double dimension = clouds_.x.dimension();
    return 2 * (manhattan() ? dimension : std::sqrt(dimension)) *
           std::max(largest_coordinate(clouds_.x), largest_coordinate(clouds_.y));
  }

  template <class C>
  void solve_on(const C& cost, Solver<>& solver) {
    const Weights& a = clouds_.x.weights;
    const Weights& b = clouds_.y.weights;
    const auto& solution = solver.solve(cost, a.vector(), b.vector());
    status_ = solution.status;
    f_ = solution.f;
    g_ = solution.g;
    plan_ = {.moves = entries_of(solution.plan)};
    if (status_ == Status::converged) plan_ = peel(std::move(plan_.moves), a.values(), b.values());
  }

  /// With the masses as fractions of `total`.
  [[nodiscard]] PowerSum sum_of_moves(double total) const {
    PowerSum sum(p_);
    for (const auto& [i, j, mass] : plan_.moves)
      sum.add(mass / total, length_between(clouds_, i, j));
    return sum;
  }

  /// Solves for ever lighter mass, until the rest could not show in the distance.
  void place_light_points(Solver<>& solver) {
    constexpr double unseen = 1e-9;
    double total = clouds_.x.weights.total();
    while (status_ == Status::converged && plan_.doubtful > 0) {
      PowerSum at_worst(p_);
      at_worst.add(plan_.doubtful, diameter());
      if (at_worst.root() <= std::pow(unseen, 1 / p_) * sum_.root()) return;
      const LightPoints<> light(clouds_, total, plan_);
      status_ = light.place(p_, diameter(), solver, plan_);
      total = light.total();
      sum_ = sum_of_moves(1);
    }
  }

  CloudPair clouds_;
  double p_;
  /// The caller's coordinates over those of `clouds_`.
  double scale_;
  /// The length whose cost is 1.
  double unit_ = 1;
  Status status_ = Status::converged;
  PeeledPlan plan_;
  Vector f_, g_;
  PowerSum sum_;
};

template <class Real>
Distance<Real> wasserstein_distance(CloudPair clouds, double p, Solver<>& solver) {
  if (clouds.x.dimension() == 1) return line_distance<Real>(std::move(clouds), p);
  const auto plan = std::make_shared<const PowerPlan<>>(std::move(clouds), p, solver);
  return Distance<Real>(plan->status(), plan->distance(), [plan] { return plan->gradients(); });
}

/// W_p is a distance only if the cost between points obeys the triangle inequality.
inline void check_ground_metric(Metric metric) {
  switch (metric) {
    case Metric::euclidean:
    case Metric::manhattan:
      return;
    case Metric::squared_euclidean:
      reject(
          "metric is squared_euclidean, but must be euclidean or manhattan, since W_p takes the "
          "power itself: for squared distances use euclidean with p = 2");
    case Metric::cosine:
    case Metric::correlation:
      reject("metric is ", metric == Metric::cosine ? "cosine" : "correlation",
             ", but must be euclidean or manhattan, which obey the triangle inequality: for the "
             "least cost under another metric, solve on a PointCloud");
  }
  reject("metric is ", static_cast<int>(metric), ", not a Metric");
}

template <class Real, class X, class Y, class A, class B>
Distance<Real> wasserstein_of(const X& x, const Y& y, const A& a, const B& b, double p,
                              Metric metric, const NetworkSimplex& method, Solver<>& solver) {
  check_exponent("p", p);
  check_ground_metric(metric);
  const WatchedBackend<NetworkSimplex> watched(method, precision_of<Real>);
  // Its callback refers to the watch, but is replaced before any later solve.
  solver.method() = watched.options;
  return unless_stopped<Real>(read_clouds(x, y, a, b), [&](CloudPair clouds) {
    clouds.metric = metric;
    return wasserstein_distance<Real>(std::move(clouds), p, solver);
  });
}

}  // namespace kantor::detail
