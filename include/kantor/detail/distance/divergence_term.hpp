#pragma once

// One of the three solves of a Sinkhorn divergence, and how it resumes from those before it.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>

#include "kantor/detail/distance/divergence_settings.hpp"
#include "kantor/detail/distance/forecast.hpp"
#include "kantor/detail/sinkhorn/terms.hpp"
#include "kantor/plans.hpp"

namespace kantor::detail {

using CloudPointer = std::shared_ptr<const Cloud>;

/// Whether two clouds have the same points, and weights within this relative `rounding`.
inline bool same_cloud(const Cloud& first, const Cloud& second, double rounding = 0) {
  const auto close = [&](double a, double b) { return std::abs(a - b) <= rounding * a; };
  const Array<double>& weights = first.weights.values();
  const double* const points = first.points.data();
  return first.size() == second.size() && first.dimension() == second.dimension() &&
         std::equal(points, points + first.points.size(), second.points.data()) &&
         std::equal(weights.begin(), weights.end(), second.weights.values().begin(), close);
}

/// A finished solve. It never changes, so that distances and later calls can share it.
class DivergenceTerm {
 public:
  /// The sources and the targets, which are one object in a cloud's own term.
  CloudPointer x, y;
  double epsilon, tau, tolerance;
  TermSolution solution;
  /// The dual value, whose error is the square of the objective's, less epsilon sum a sum b. Those
  /// three products cancel the divergence's last term.
  double value;

  /// `start` has the targets' potentials, or is empty. A stop unwinds.
  DivergenceTerm(TermSolver& solver, CloudPointer sources, CloudPointer targets,
                 const DivergenceSettings& settings, const Array<double>& start)
      : x(std::move(sources)),
        y(std::move(targets)),
        epsilon(settings.method.epsilon),
        tau(settings.tau),
        tolerance(*settings.method.tolerance) {
    const TermProblem problem{
        make_cloud(table_of(x->points), table_of(y->points), Metric::squared_euclidean, 0),
        x->weights.values(),
        y->weights.values(),
        tau,
        settings.method,
        start};
    solution = x == y ? solver.solve_symmetric(problem) : solver.solve(problem);
    Sum dual(-epsilon * solution.summary.mass);
    const auto add = [&](const Array<double>& weights, const Array<double>& potentials) {
      for (int i = 0; i < weights.size(); ++i)
        dual += weights[i] > 0 ? weights[i] * settings.gain(potentials[i]) : 0;
    };
    add(problem.source, solution.f);
    add(problem.target, solution.g);
    value = dual.value();
  }

  [[nodiscard]] Status status() const { return solution.summary.status; }
  [[nodiscard]] double error() const { return solution.summary.marginal_error; }

  /// See `TermSolution`. One that takes a pass is kept, for a cloud that stays. Safe on several
  /// threads.
  [[nodiscard]] Eigen::Map<const Eigen::MatrixXd> pull(Side side) const {
    const bool on_sources = side == Side::sources;
    const Array<double>* values = on_sources ? &solution.source_pull : &solution.target_pull;
    if (solution.plan.cost) values = &late_pull(side, on_sources ? late_source_ : late_target_);
    return {values->data(), (on_sources ? x : y)->size(), x->dimension()};
  }

 private:
  /// The pass runs without the lock, since waiting for that could not be stopped.
  const Array<double>& late_pull(Side side, Array<double>& kept) const {
    std::unique_lock lock(mutex_);
    if (!kept.empty()) return kept;
    lock.unlock();
    Array<double> found = pull_of(solution.plan, side);
    lock.lock();
    if (kept.empty() && !found.empty()) kept = std::move(found);
    return kept;
  }

  mutable std::mutex mutex_;
  mutable Array<double> late_source_, late_target_;
};

using TermPointer = std::shared_ptr<const DivergenceTerm>;

/// One term through the calls of a loop.
class TermHistory {
 public:
  /// Null before the first call.
  [[nodiscard]] const TermPointer& last() const { return last_; }

  /// The targets' potentials to start from, or none.
  [[nodiscard]] Array<double> start(const Cloud& x, const Cloud& y,
                                    const DivergenceSettings& settings) const {
    if (!last_) return {};
    if (continues(x, y, settings.method.epsilon, settings.tau) && !exchanged(x, y))
      return forecast_.guess(state_of(x, y, last_->epsilon));
    if (exchanged(x, y)) return last_->solution.f;
    return y.size() == last_->y->size() ? last_->solution.g : Array<double>();
  }

  void record(TermPointer term) {
    if (term == last_) return;
    const Cloud& x = *term->x;
    const Cloud& y = *term->y;
    const bool goes_on = last_ && continues(x, y, term->epsilon, term->tau) && !exchanged(x, y);
    // Should memory run out below, the history is empty.
    last_ = nullptr;
    if (!goes_on) forecast_.clear();
    Array<double> g = term->solution.g;
    if (term->tau == infinity && &x != &y && y.weights.total() > 0) {
      // Balanced leaves a constant free, which extrapolation would make grow.
      const double mean =
          scaling_kernels().dot(g.data(), y.weights.values().data(), y.size()) / y.weights.total();
      for (double& potential : g) potential -= mean;
    }
    forecast_.record(state_of(x, y, term->epsilon), std::move(g));
    last_ = std::move(term);
  }

 private:
  [[nodiscard]] bool continues(const Cloud& x, const Cloud& y, double epsilon, double tau) const {
    return x.size() == last_->x->size() && y.size() == last_->y->size() &&
           x.dimension() == last_->x->dimension() && epsilon == last_->epsilon && tau == last_->tau;
  }

  /// Whether the targets are the last term's sources, and not its targets.
  [[nodiscard]] bool exchanged(const Cloud& x, const Cloud& y) const {
    return &x != &y && !same_cloud(y, *last_->y, weight_rounding) &&
           same_cloud(y, *last_->x, weight_rounding);
  }

  /// The points and the weights. Changing a weight by its own size moves a potential by about
  /// epsilon, as does moving a point by the root of that.
  static Array<double> state_of(const Cloud& x, const Cloud& y, double epsilon) {
    Array<double> state;
    state.reserve(x.points.size() + x.size() + y.points.size() + y.size());
    for (const Cloud* cloud : {&x, &y}) {
      const std::ptrdiff_t start = state.size();
      const std::ptrdiff_t coordinates = cloud->points.size();
      state.resize(start + coordinates + cloud->size());
      double* const weights = std::copy_n(cloud->points.data(), coordinates, state.begin() + start);
      const double unit =
          std::sqrt(epsilon) * cloud->size() / std::max(cloud->weights.total(), least_factor);
      for (int i = 0; i < cloud->size(); ++i) weights[i] = unit * cloud->weights.values()[i];
      if (&x == &y) break;
    }
    return state;
  }

  TermPointer last_;
  Forecast forecast_;
};

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/terms.hpp"
#endif
