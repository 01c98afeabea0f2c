#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/front/feasibility.hpp"
#include "kantor/gromov/entropy.hpp"
#include "kantor/gromov/gradient.hpp"
#include "kantor/sinkhorn/engine.hpp"
#include "kantor/sinkhorn/row_operator.hpp"

namespace kantor::detail {

/// The steps of a descent whose linear problems go to Sinkhorn, and whose plans are dense. Its
/// members mean what those of `ExactPath` do.
class EntropicPath {
 public:
  template <class Scalar>
  using Plan = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  int configure(const Sinkhorn& options, bool single_precision) {
    options_ = &options;
    accuracy_ = checked_tolerance(options, single_precision);
    threads_ = thread_count("Sinkhorn::threads", options.threads);
    return threads_;
  }
  void bind(GromovModel& model) { model_ = &model; }

  [[nodiscard]] double epsilon() const { return options_->epsilon; }

  bool admits(const CostRows& features) {
    return feasibility_.check(features, model_->problem, *options_, false);
  }

  [[nodiscard]] double accuracy() const { return accuracy_; }
  [[nodiscard]] bool empty_points_carry() const { return options_->entropy == Entropy::plain; }
  [[nodiscard]] bool has_positive_terms() const { return options_->entropy == Entropy::relative; }
  [[nodiscard]] double entropy_of_nothing(const Marginals& zeros) const {
    return entropy_of(model_->problem, *options_, nullptr, nullptr, 0, zeros).value;
  }
  [[nodiscard]] Field& field() { return here_.field; }

  Beginning begin() {
    engine_.reset();
    Probe probe = find_answer(0, accuracy_);
    probe.doubt += accuracy_ * leverage_;
    const double guessed = here_.field.inner(answer_.plan);
    measure(answer_);
    std::swap(here_, answer_);
    return model_->beginning(probe, here_.tally, guessed);
  }

  void begin_at(const double* plan) {
    engine_.reset();
    const std::int64_t entries = std::int64_t{model_->n()} * model_->m();
    here_.plan = here_.storage.reserve(entries);
    std::copy_n(plan, entries, here_.plan);
    here_.marginals.read(here_.plan, model_->n(), model_->m());
    model_->penalty.read_loads(here_.marginals, nullptr, here_.loads);
    measure(here_);
    leverage_ = 2 * model_->size(here_.tally);
  }

  void save() {
    saved_.plan = saved_.storage.reserve(here_.field.entries());
    for (std::int64_t first = 0; first < here_.field.entries(); first += model_->m()) {
      checkpoint();
      std::copy_n(here_.plan + first, model_->m(), saved_.plan + first);
    }
    saved_.marginals = here_.marginals;
    saved_.loads = here_.loads;
  }
  void resume() {
    engine_.reset();
    std::swap(saved_.field, answer_.field);
    measure(saved_);
    std::swap(here_, saved_);
    std::swap(saved_.field, answer_.field);
    leverage_ = 2 * model_->size(here_.tally);
  }

  [[nodiscard]] const Tally& tally() const { return here_.tally; }
  [[nodiscard]] const Marginals& marginals() const { return here_.marginals; }

  Probe probe() {
    const GromovModel& model = *model_;
    const double threshold = model.tolerance * model.size(here_.tally) + here_.entropy_rounding +
                             model.rounding(here_.tally, here_.marginals, here_.field);
    // A marginal error shifts the gap by the potentials that it goes with.
    const double needed = leverage_ > 0 ? threshold / (10 * leverage_) : accuracy_;
    const double tolerance = std::min(std::max(needed, finest), accuracy_);
    Probe probe = find_answer(here_.marginals.mass(), tolerance);
    if (probe.status != Status::converged) return probe;
    measure_convex_part(answer_);
    overlap_ = here_.field.inner(answer_.plan);
    probe.gap = model.gap(here_.tally, answer_.tally, overlap_);
    probe.threshold = threshold + finest * leverage_;
    return probe;
  }

  void step(const Probe& probe) {
    measure_structure(answer_);
    const double curvature = model_->curvature(here_.tally, answer_.tally, overlap_);
    const double safe = best_step(probe.gap, curvature);
    if (safe == 1) return std::swap(here_, answer_);
    // Were the convex part quadratic, it would curve by the gap and this would be the best step.
    // `safe` is the best were that part linear, and is sure of a known gain.
    double step = probe.gap / (probe.gap + curvature);
    const double sure = model_->objective(here_.tally) - safe * probe.gap / 2;
    if (model_->objective(try_step(step)) > sure) try_step(step = safe);
    here_.field.move_towards(answer_.field, step);
    blend(here_.plan, answer_.plan, here_.field.entries(), step);
    here_.tally = trial_tally_;
    std::swap(here_.marginals, trial_marginals_);
    std::swap(here_.loads, trial_loads_);
  }

  template <class Scalar>
  void write(Plan<Scalar>& plan) {
    // A band of rows at a time, so that each line of the cache is read and written once.
    constexpr int band = 32;
    const std::int64_t m = model_->m();
    const Numbering& numbering = model_->numbering;
    rows_.resize(model_->n());
    for (int i = 0; i < model_->n(); ++i)
      rows_[numbering.sources.empty() ? i : numbering.sources[i]] = i;
    for (int first = 0; first < model_->n(); first += band) {
      for (int j = 0; j < m; ++j) {
        for (int k = first; k < std::min(first + band, model_->n()); ++k) {
          const auto [row, column] = numbering.entry(rows_[k], j);
          plan(row, column) = static_cast<Scalar>(here_.plan[rows_[k] * m + j]);
        }
      }
    }
  }

 private:
  /// The least marginal error to ask of Sinkhorn.
  static constexpr double finest = 1e-12;

  struct Point {
    Buffer storage;
    /// Row-major.
    double* plan = nullptr;
    Marginals marginals, loads;
    Field field;
    Tally tally;
    double entropy_rounding = 0;
  };

  Probe find_answer(double plan_mass, double tolerance) {
    const std::int64_t entries = here_.field.entries();
    Gradient gradient(*model_, here_.field, options_->epsilon, answer_.field.borrow(entries));
    answer_.plan = answer_.storage.reserve(entries);
    Probe probe;
    probe.exact = gradient.solve_lifted(plan_mass, [&] {
      kernel_.bind(gradient.rows(), threads_,
                   {.doubles = {answer_.plan, static_cast<std::size_t>(entries)}});
      const Summary summary =
          engine_.solve(gradient.rows(), kernel_, model_->problem, *options_, tolerance, nullptr);
      unwind_if_stopped(summary.status);
      // An answer that misses the tightened tolerance is still a plan, and `doubt` says how good.
      probe.status = summary.marginal_error <= accuracy_ ? Status::converged : summary.status;
      probe.doubt = summary.duality_gap;
      return probe.status == Status::converged ? summary.mass : infinity;
    });
    const EntropicSolution& solution = engine_.solution();
    answer_.marginals.source = solution.factors.row_sums;
    answer_.marginals.target = solution.factors.column_sums;
    model_->penalty.read_loads(answer_.marginals, &solution.potentials, answer_.loads);
    leverage_ = leverage(solution.potentials.f, answer_.marginals.source) +
                leverage(solution.potentials.g, answer_.marginals.target);
    return probe;
  }

  /// The sum over points of marginal times potential, less the shift that Balanced leaves free.
  [[nodiscard]] double leverage(const Array<double>& u, const Array<double>& marginal) const {
    const auto sum_over_points = [&](const auto& term) {
      double sum = 0;
      for (int i = 0; i < u.size(); ++i) sum += marginal[i] > 0 ? marginal[i] * term(u[i]) : 0;
      return sum;
    };
    const double mass = sum_of(marginal);
    const double centre = model_->problem.balanced() && mass > 0
                              ? sum_over_points([](double f) { return f; }) / mass
                              : 0;
    return sum_over_points([&](double f) { return std::abs(f - centre); });
  }

  void measure(Point& point) {
    measure_convex_part(point);
    measure_structure(point);
  }

  void measure_convex_part(Point& point) const {
    const GromovModel& model = *model_;
    const EntropyTerm entropy =
        entropy_of(model.problem, *options_, point.plan, point.plan, 0, point.marginals);
    point.tally = {.penalty = model.penalty.value(point.loads), .entropy = entropy.value};
    point.entropy_rounding = entropy.rounding;
    for (int i = 0; i < model.n() && model.features.present(); ++i) {
      checkpoint();
      const double* masses = point.plan + std::int64_t{i} * model.m();
      const double* costs = model.features.row(i);
      Tally row;
      for (int j = 0; j < model.m(); ++j) {
        if (masses[j] > 0) row.add_feature(masses[j], costs[j]);
      }
      point.tally.features += row.features;
      point.tally.feature_size += row.feature_size;
    }
  }

  void measure_structure(Point& point) {
    point.field.clear(model_->n(), model_->m());
    model_->tensor.add(point.plan, point.field);
    point.tally.structure = point.field.inner(point.plan) / 2;
  }

  const Tally& try_step(double step) {
    trial_marginals_ = here_.marginals;
    trial_marginals_.move_towards(answer_.marginals, step);
    trial_loads_ = here_.loads;
    trial_loads_.move_towards(answer_.loads, step);
    trial_tally_ = mix_tallies(here_.tally, answer_.tally, overlap_, step);
    trial_tally_.penalty = model_->penalty.value(trial_loads_);
    trial_tally_.entropy =
        entropy_of(model_->problem, *options_, here_.plan, answer_.plan, step, trial_marginals_)
            .value;
    return trial_tally_;
  }

  GromovModel* model_ = nullptr;
  const Sinkhorn* options_ = nullptr;
  double accuracy_ = 0;
  int threads_ = 1;
  EntropicFeasibility feasibility_;
  RowOperator kernel_;
  SinkhornEngine engine_;

  /// The current plan, and Sinkhorn's answer to its gradient, whose field holds that gradient
  /// first.
  Point here_, answer_;
  /// Borrows its field from the answer.
  Point saved_;
  /// The rows of the plan in the caller's order.
  Array<int> rows_;
  /// <answer, field here>.
  double overlap_ = 0;
  /// How far the objective moves for a marginal error of 1.
  double leverage_ = 0;
  Tally trial_tally_;
  Marginals trial_marginals_, trial_loads_;
};

}  // namespace kantor::detail
