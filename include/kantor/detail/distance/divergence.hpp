#pragma once

// The Sinkhorn divergence of Feydy et al. (AISTATS 2019), and its unbalanced form by Sejourne et
// al. (arXiv:1910.12958).

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/distance/divergence_term.hpp"
#include "kantor/solve.hpp"

namespace kantor::detail {

/// The three terms of a divergence. A template, so that it is compiled only where it is used.
template <class Vector = Eigen::VectorXd>
struct DivergenceSum {
  /// Between equal clouds `xy` is `xx`.
  TermPointer xx, yy, xy;
  /// Whether the sources of `xy` are the caller's second cloud.
  bool exchanged = false;
  Status status = Status::converged;

  /// Rounding error alone could make the difference negative.
  [[nodiscard]] double value() const {
    return xy == xx ? 0 : std::max(xy->value - xx->value / 2 - yy->value / 2, 0.0);
  }

  [[nodiscard]] Gradients<double> gradients(const DivergenceSettings& settings) const {
    if (xy == xx) return zero_gradients(xx->x->size(), xx->x->size(), xx->x->dimension());
    const DivergenceTerm& of_sources = exchanged ? *yy : *xx;
    const DivergenceTerm& of_targets = exchanged ? *xx : *yy;
    Gradients<double> slopes{2 * (xy->pull(Side::sources) - of_sources.pull(Side::sources)),
                             2 * (xy->pull(Side::targets) - of_targets.pull(Side::sources)),
                             weight_slopes(xy->solution.f, of_sources, settings),
                             weight_slopes(xy->solution.g, of_targets, settings)};
    if (settings.balanced()) share_constant(xy->x->weights, xy->y->weights, slopes);
    if (exchanged) {
      slopes.x.swap(slopes.y);
      slopes.a.swap(slopes.b);
    }
    return slopes;
  }

 private:
  static Vector weight_slopes(const Array<double>& potentials, const DivergenceTerm& own,
                              const DivergenceSettings& settings) {
    const double factor = 1 + settings.method.epsilon / settings.tau;
    Vector slopes(potentials.size());
    for (Eigen::Index i = 0; i < slopes.size(); ++i) {
      const double symmetric = (own.solution.f[i] + own.solution.g[i]) / 2;
      slopes[i] = factor * (settings.gain(potentials[i]) - settings.gain(symmetric));
    }
    return slopes;
  }
};

/// Finds one divergence after another. A stop unwinds, and leaves it fit for the next call.
template <class Terms = DivergenceSum<>>
class DivergenceSolver {
 public:
  /// The next call starts from nothing.
  void reset() {
    of_x_ = of_y_ = between_ = {};
    exchanged_ = false;
    needed_ = infinity;
  }

  /// A cloud's term with itself, from nothing.
  TermPointer own_term(const CloudPointer& cloud, const DivergenceSettings& settings) {
    return solve(cloud, cloud, settings, {});
  }

  /// The divergence between the clouds of two such terms. Neither call leaves a history.
  Terms between(TermPointer xx, TermPointer yy, const DivergenceSettings& settings) {
    Terms sum{std::move(xx), std::move(yy), nullptr};
    const CloudPointer x = sum.xx->x;
    const CloudPointer y = sum.yy->x;
    complete(sum, x, y, settings);
    return sum;
  }

  /// The divergence, from what the earlier calls left.
  Terms resume(CloudPair clouds, const DivergenceSettings& settings) {
    checkpoint();
    const auto x = std::make_shared<const Cloud>(std::move(clouds.x));
    const auto y = std::make_shared<const Cloud>(std::move(clouds.y));
    // The potentials that carry over best are those of a cloud that stays, so it is the target.
    const bool x_stays = stays(*x, of_x_);
    if (x_stays != stays(*y, of_y_)) exchanged_ = x_stays;
    Terms sum{own_term(x, settings, of_x_), nullptr, nullptr, exchanged_};
    sum.yy = same_cloud(*x, *y) ? sum.xx : own_term(y, settings, of_y_);
    complete(sum, x, y, settings);
    of_x_.record(sum.xx);
    of_y_.record(sum.yy);
    if (sum.xy != sum.xx) between_.record(sum.xy);
    exchanged_ = sum.exchanged;
    needed_ = sum.xy != sum.xx ? needed_error(sum, settings) : infinity;
    return sum;
  }

 private:
  static constexpr double relative_accuracy = 1e-2;
  static constexpr double finest_tolerance = 1e-12;
  /// The divergence is expected to fall by no more than this factor from one call to the next.
  static constexpr double expected_fall = 4;
  /// A solve beyond the tolerance may take this many sweeps, and this many for each of the last.
  static constexpr std::int64_t extra_sweeps = 200;
  static constexpr std::int64_t sweeps_per_sweep = 10;

  static bool stays(const Cloud& cloud, const TermHistory& history) {
    // Matching one total to the other rounds the weights anew.
    return history.last() && same_cloud(cloud, *history.last()->x, weight_rounding);
  }

  /// Between close clouds the terms nearly cancel, so they need more digits than the divergence. A
  /// term is taken to be off by epsilon for each unit of mass that is out of place.
  static double needed_error(const Terms& sum, const DivergenceSettings& settings) {
    const double mass = std::max(sum.xx->x->weights.total(), sum.yy->x->weights.total());
    return std::max(relative_accuracy * sum.value() / (settings.method.epsilon * mass),
                    finest_tolerance);
  }

  static DivergenceSettings finer(DivergenceSettings settings, double tolerance,
                                  const DivergenceTerm& last) {
    settings.method.tolerance = tolerance;
    settings.method.max_iterations =
        std::min(settings.method.max_iterations,
                 extra_sweeps + sweeps_per_sweep * last.solution.summary.iterations);
    return settings;
  }

  TermPointer solve(const CloudPointer& x, const CloudPointer& y,
                    const DivergenceSettings& settings, const Array<double>& start) {
    if (!solver_) solver_ = make_term_solver();
    return std::make_shared<const DivergenceTerm>(*solver_, x, y, settings, start);
  }

  /// Aims at once at the error that the last divergence suggests, to spare `refine` a solve.
  TermPointer solve_after(const TermHistory& history, const CloudPointer& x, const CloudPointer& y,
                          const DivergenceSettings& settings) {
    const Array<double> start = history.start(*x, *y, settings);
    const double aim = std::max(needed_ / expected_fall, finest_tolerance);
    if (start.empty() || !(needed_ < *settings.method.tolerance))
      return solve(x, y, settings, start);
    TermPointer term = solve(x, y, finer(settings, aim, *history.last()), start);
    if (term->status() == Status::converged) return term;
    needed_ = infinity;
    return solve(x, y, settings, term->solution.g);
  }

  TermPointer own_term(const CloudPointer& cloud, const DivergenceSettings& settings,
                       const TermHistory& history) {
    const TermPointer& last = history.last();
    const bool holds = stays(*cloud, history) && last->status() == Status::converged &&
                       last->epsilon == settings.method.epsilon && last->tau == settings.tau &&
                       last->tolerance <= *settings.method.tolerance;
    return holds ? last : solve_after(history, cloud, cloud, settings);
  }

  /// Adds the term between the clouds to their own two.
  void complete(Terms& sum, const CloudPointer& x, const CloudPointer& y,
                const DivergenceSettings& settings) {
    sum.status = worse(sum.xx->status(), sum.yy->status());
    sum.xy = sum.xx;
    if (same_cloud(*x, *y)) return;
    sum.xy = solve_after(between_, sum.exchanged ? y : x, sum.exchanged ? x : y, settings);
    if (sum.xy->status() == Status::stalled) try_exchanged(sum, settings);
    sum.status = worse(sum.status, sum.xy->status());
    if (sum.status == Status::converged && !completes([&] { refine(sum, settings); }))
      sum.status = Status::stopped;
  }

  /// Sinkhorn has a source's marginal right however far away it is, and a target's only to the
  /// rounding of its potential. The divergence is symmetric, so far points can be made the sources.
  void try_exchanged(Terms& sum, const DivergenceSettings& settings) {
    TermPointer other = solve(sum.xy->y, sum.xy->x, settings, {});
    if (other->status() != Status::converged) return;
    sum.xy = std::move(other);
    sum.exchanged = !sum.exchanged;
  }

  void refine(Terms& sum, const DivergenceSettings& settings) {
    const double needed = needed_error(sum, settings);
    for (TermPointer* kept : {&sum.xx, &sum.yy, &sum.xy}) {
      const DivergenceTerm& term = **kept;
      if (!(term.error() > needed)) continue;
      TermPointer better = solve(term.x, term.y, finer(settings, needed, term), term.solution.g);
      if (better->error() < term.error()) *kept = std::move(better);
    }
  }

  /// Null until it is first needed.
  std::unique_ptr<TermSolver> solver_;
  TermHistory of_x_, of_y_, between_;
  bool exchanged_ = false;
  /// The last divergence's `needed_error`.
  double needed_ = infinity;
};

template <class Real, class X, class Y, class A, class B>
Distance<Real> divergence_of(const X& x, const Y& y, const A& a, const B& b, const AnyRule& rule,
                             const Sinkhorn& method, DivergenceSolver<>& solver) {
  const WatchedBackend<Sinkhorn> watched(method, precision_of<Real>);
  DivergenceSettings settings(watched.options, rule);
  return unless_stopped<Real>(read_clouds(x, y, a, b, settings.totals()), [&](CloudPair clouds) {
    settings.cap_epsilon(BoundingBox(clouds));
    const DivergenceSum<> sum = solver.resume(std::move(clouds), settings);
    settings.method.on_progress = nullptr;
    return Distance<Real>(sum.status, sum.value(),
                          [sum, settings] { return sum.gradients(settings); });
  });
}

}  // namespace kantor::detail
