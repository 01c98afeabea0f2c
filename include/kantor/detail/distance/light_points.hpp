#pragma once

// Transport of the mass that is too light for a solve of the whole clouds to see. Beside it the
// heavy points are inexhaustible, so each light point deals either with another or with the nearest
// heavy one. That is a transport problem with one more point on each side for the heavy ones.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/distance/measure.hpp"
#include "kantor/detail/distance/peeled_plan.hpp"
#include "kantor/detail/distance/unit_search.hpp"
#include "kantor/solve.hpp"

namespace kantor::detail {

/// From source i to target j. A length too short to square is only roughly right.
template <class Clouds>
double length_between(const Clouds& clouds, int i, int j) {
  const auto step = clouds.x.points.row(i) - clouds.y.points.row(j);
  if (clouds.metric == Metric::manhattan) return step.template lpNorm<1>();
  const double length = step.norm();
  return length >= shortest_square ? length : step.template lpNorm<1>();
}

/// A template, so that it is compiled only where it is used.
template <class Clouds = CloudPair>
class LightPoints {
 public:
  /// Takes the mass that `plan` left unplaced. From each move of a light point it also takes back
  /// as much as a solve for this `total` cannot tell from rounding error, which is as much as the
  /// best plan can differ by.
  LightPoints(const Clouds& clouds, double total, PeeledPlan& plan)
      : clouds_(clouds), least_heavy_(PeeledPlan::heavy * total) {
    const int n = clouds.x.size();
    Array<Sum> masses;
    for (const Cloud* cloud : {&clouds.x, &clouds.y}) {
      for (const double weight : cloud->weights.values()) masses.push_back(Sum(weight));
    }
    const double slice = std::max(PeeledPlan::rounding * total, plan.unplaced);
    for (PlanEntry& move : plan.moves) {
      if (is_heavy(clouds.x, move.source) && is_heavy(clouds.y, move.target)) continue;
      move.mass = std::max(move.mass - slice, 0.0);
      masses[move.source] += -move.mass;
      masses[n + move.target] += -move.mass;
    }
    gather(clouds.x, masses.data(), clouds.y, sources_,
           [&](int i, int j) { return length_between(clouds, i, j); });
    gather(clouds.y, masses.data() + n, clouds.x, targets_,
           [&](int j, int i) { return length_between(clouds, i, j); });
    const double sent = sum_of(sources_.masses);
    const double received = sum_of(targets_.masses);
    sources_.masses.push_back(received);
    targets_.masses.push_back(sent);
    total_ = sent + received;
    if (total_ == 0) return;
    // Solves are for a total of 1.
    for (Group* group : {&sources_, &targets_}) {
      const Cloud& cloud = group == &sources_ ? clouds.x : clouds.y;
      for (double& mass : group->masses) mass /= total_;
      for (const int i : group->points) origins_.push_back(cloud.weights.values()[i] / total_);
      origins_.push_back(1);
    }
  }

  [[nodiscard]] double total() const { return total_; }

  /// Adds their moves to `plan`, with what is lighter still as its doubtful mass.
  Status place(double p, double diameter, Solver<>& solver, PeeledPlan& plan) const {
    plan.doubtful = 0;
    if (total_ == 0) return Status::converged;
    Status status = Status::converged;
    PeeledPlan own;
    search_unit(diameter, p, [&](double unit) -> std::optional<PowerSum> {
      status = solve_at(unit, p, solver, own);
      if (status != Status::converged) return std::nullopt;
      PowerSum sum(p);
      for (const auto& [s, t, mass] : own.moves) sum.add(mass, length(s, t));
      return sum;
    });
    for (const auto& [s, t, mass] : own.moves) {
      if (s < sources_.count() || t < targets_.count())
        plan.moves.push_back(move(s, t, mass * total_));
    }
    plan.unplaced = total_ * own.unplaced;
    plan.doubtful = total_ * own.doubtful;
    return status;
  }

 private:
  /// The light points of one cloud, each with the nearest heavy point of the other. There is one
  /// more mass, which stands for this cloud's heavy points.
  struct Group {
    Array<int> points, nearest;
    Array<double> masses;

    [[nodiscard]] int count() const { return static_cast<int>(points.size()); }
  };

  [[nodiscard]] bool is_heavy(const Cloud& cloud, int i) const {
    const double weight = cloud.weights.values()[i];
    return weight > 0 && weight >= least_heavy_;
  }

  void gather(const Cloud& cloud, const Sum* masses, const Cloud& other, Group& group,
              FunctionView<double(int, int)> between) const {
    for (int i = 0; i < cloud.size(); ++i) {
      const double mass = masses[i].value();
      if (is_heavy(cloud, i) || mass <= PeeledPlan::rounding * cloud.weights.values()[i]) continue;
      checkpoint();
      std::pair nearest(infinity, 0);
      for (int j = 0; j < other.size(); ++j) {
        if (is_heavy(other, j)) nearest = std::min(nearest, std::pair(between(i, j), j));
      }
      group.points.push_back(i);
      group.nearest.push_back(nearest.second);
      group.masses.push_back(mass);
    }
  }

  /// The move between the clouds that an entry stands for. One of its ends must be light.
  [[nodiscard]] PlanEntry move(int s, int t, double mass) const {
    return {s < sources_.count() ? sources_.points[s] : targets_.nearest[t],
            t < targets_.count() ? targets_.points[t] : sources_.nearest[s], mass};
  }

  [[nodiscard]] double length(int s, int t) const {
    if (s == sources_.count() && t == targets_.count()) return 0;
    const PlanEntry between = move(s, t, 0);
    return length_between(clouds_, between.source, between.target);
  }

  Status solve_at(double unit, double p, Solver<>& solver, PeeledPlan& plan) const {
    const double ceiling = std::exp(PoweredRows::ceiling);
    const auto entry = [&](int s, int t) {
      return std::min(power(length(s, t) / unit, p), ceiling);
    };
    const CallableRows<decltype(entry)> rows(entry, sources_.count() + 1, targets_.count() + 1);
    const Array<double>& a = sources_.masses;
    const Array<double>& b = targets_.masses;
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    solver.reset();
    const auto& result =
        solver.solve(RowsCost{&rows}, Vector(a.data(), a.size()), Vector(b.data(), b.size()));
    plan = {.moves = entries_of(result.plan)};
    if (result.status == Status::converged) plan = peel(std::move(plan.moves), a, b, origins_);
    return result.status;
  }

  const Clouds& clouds_;
  double least_heavy_;
  double total_ = 0;
  Group sources_, targets_;
  /// The weights that the masses are left of.
  Array<double> origins_;
};

}  // namespace kantor::detail
