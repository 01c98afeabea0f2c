#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "kantor/core/memory.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/cost/dense.hpp"
#include "kantor/gromov/model.hpp"
#include "kantor/gromov/starts.hpp"

namespace kantor::detail {

/// The conditional-gradient loop, run from each start. `Path` is `ExactPath` or `EntropicPath`.
template <class Path>
class Descent {
 public:
  Path path;

  /// `path` must be bound to the model, whose structures are not needed yet.
  void open(GromovModel& model, const GromovOptions& options, Watch<GromovProgress>& watch) {
    model_ = &model;
    options_ = &options;
    watch_ = &watch;
    progress_ = {};
    has_plan_ = false;
    best_ = {.status = Status::infeasible,
             .objective = infinity,
             .structure_cost = infinity,
             .feature_cost = infinity,
             .gap = infinity,
             .marginal_error = infinity};
  }

  /// Leaves the best plan in `plan`. A stop throws `Interrupted`.
  template <class Plan>
  void run(Plan& plan) {
    if (admissible()) search([&] { write(plan); });
  }

  /// Completes the result whose plan `run` was given. After a stop that is the best plan so far, or
  /// the empty one.
  template <class Plan>
  void close(bool stopped, GromovResult<Plan>& result) {
    bool found = best_.status != Status::infeasible;
    if (stopped && has_plan_ && (!found || objective() < best_.objective)) {
      best_ = summarise(Status::stopped, gap_);
      write(result.plan);
      found = true;
    }
    if (!found) {
      if (stopped) best_ = summarise_empty_plan();
      shape(result.plan);
      result.plan.setZero();
    } else if (!std::isfinite(best_.objective) ||
               best_.mass > std::numeric_limits<typename Plan::Scalar>::max()) {
      reject_overflow();
    }
    static_cast<GromovSummary&>(result) = best_;
    if (stopped) result.status = Status::stopped;
    result.iterations = progress_.iterations;
  }

 private:
  template <class Plan>
  void shape(Plan& plan) const {
    plan.resize(model_->n(), model_->m());
    // Faulting in small pages would be most of the time that a stopped solve takes to return.
    if constexpr (requires { plan.array(); })
      prefer_huge_pages(plan.data(), static_cast<std::size_t>(plan.size()) * sizeof(*plan.data()));
  }

  template <class Plan>
  void write(Plan& plan) {
    shape(plan);
    path.write(plan);
  }

  bool admissible() {
    const int n = model_->n();
    const int m = model_->m();
    static constexpr double zero = 0;
    return model_->features.present()
               ? path.admits(DenseRows<double>(model_->features.row(0), n, m, m, 1))
               : path.admits(DenseRows<double>(&zero, n, m, 0, 0));
  }

  /// Calls `keep()` whenever the path's plan is the best so far.
  template <class Keep>
  void search(const Keep& keep) {
    const bool given = options_->start.size() > 0;
    if (!given || options_->restarts > 0) starts_.bind(*model_, options_->seed);
    if (!given) starts_.by_means(path.field());
    const Status begun = given ? begin_at(options_->start) : begin();
    if (begun == Status::infeasible) return;
    const double first_objective = objective();
    best_ = begun == Status::converged ? descend() : summarise(begun, infinity);
    margin_ = threshold_;
    keep();
    if (begun != Status::converged) return;

    // Anchors belong to the default start. Under Balanced, where mean entries are a good guide,
    // they are followed up only if they look better, or if the first plan was stationary, as a
    // saddle is.
    const bool doubtful =
        !model_->problem.balanced() || first_objective <= best_.objective + margin_;
    for (int start = given ? 1 : 0; start <= options_->restarts && may_improve(); ++start) {
      start == 0 ? starts_.by_anchors(path.field()) : starts_.at_random(path.field());
      const Status status = begin();
      if (status != Status::converged ||
          (start == 0 && !doubtful && objective() >= best_.objective - margin_))
        continue;
      ++progress_.start;
      const GromovSummary found = descend();
      if (found.objective < best_.objective - std::min(margin_, threshold_)) {
        best_ = found;
        margin_ = threshold_;
        keep();
      }
    }
  }

  [[nodiscard]] bool may_improve() const {
    const bool floor_is_zero =
        path.has_positive_terms() && (model_->alpha == 1 || model_->features.least() >= 0);
    return model_->alpha > 0 && model_->n() > 0 && model_->m() > 0 &&
           !(floor_is_zero && best_.objective <= margin_);
  }

  [[nodiscard]] double objective() const { return model_->objective(path.tally()); }

  Status begin() {
    ++progress_.iterations;
    return note_beginning(path.begin());
  }

  Status note_beginning(Status status) {
    has_plan_ = status == Status::converged;
    gap_ = infinity;
    return status;
  }

  Status begin_at(const Eigen::MatrixXd& plan) {
    const int n = model_->n();
    const int m = model_->m();
    const auto may_carry = [&](const Side& side, int i) {
      return side.weights[i] > 0 || (side.creates_mass() && path.empty_points_carry());
    };
    double* const by_rows = start_.reserve(plan.size());
    bool allowed = true;
    for (int i = 0; i < n; ++i) {
      checkpoint();
      for (int j = 0; j < m; ++j) {
        by_rows[std::int64_t{i} * m + j] = plan(i, j);
        if (plan(i, j) == 0) continue;
        allowed = allowed && model_->features.at(i, j) < infinity &&
                  may_carry(model_->problem.source, i) && may_carry(model_->problem.target, j);
      }
    }
    marginals_.read(by_rows, n, m);
    if (allowed && model_->penalty.marginal_error(marginals_) <= path.accuracy()) {
      path.begin_at(by_rows);
      return note_beginning(Status::converged);
    }
    path.field().clear(n, m);
    if (marginals_.mass() > 0) model_->tensor.add(by_rows, path.field());
    return begin();
  }

  GromovSummary descend() {
    // Rounding may keep a gap open that no step can use.
    constexpr int patience = 20;
    int idle = 0;
    threshold_ = 0;
    for (std::int64_t steps = 0;; ++steps) {
      ++progress_.iterations;
      const Probe probe = path.probe();
      if (probe.status != Status::converged) return summarise(probe.status, infinity);
      if (!std::isfinite(probe.gap)) reject_overflow();
      threshold_ = probe.threshold;
      progress_.objective = objective();
      progress_.gap = gap_ = probe.exact ? std::max(probe.gap + probe.doubt, 0.0) : infinity;
      if (!watch_->report(progress_)) throw Interrupted{};  // NOLINT(*-exception-baseclass)
      const bool closed = gap_ <= probe.threshold;
      const bool ends = steps == options_->max_iterations || idle == patience;
      if (closed && (ends || !probe.leads_lower)) return summarise(Status::converged, gap_);
      if (ends)
        return summarise(idle == patience ? Status::stalled : Status::iteration_limit, gap_);
      path.step(probe);
      gap_ = infinity;
      idle = objective() < progress_.objective ? 0 : idle + 1;
    }
  }

  GromovSummary summarise_empty_plan() {
    marginals_.clear(model_->n(), model_->m());
    Marginals loads;
    model_->penalty.read_loads(marginals_, nullptr, loads);
    return {.objective = model_->penalty.value(loads) + path.entropy_of_nothing(marginals_),
            .gap = infinity,
            .marginal_error = model_->penalty.marginal_error(marginals_)};
  }

  [[nodiscard]] GromovSummary summarise(Status status, double gap) const {
    return {.status = status,
            .objective = objective(),
            .structure_cost = path.tally().structure,
            .feature_cost = path.tally().features,
            .mass = path.marginals().mass(),
            .gap = gap,
            .marginal_error = model_->penalty.marginal_error(path.marginals())};
  }

  GromovModel* model_ = nullptr;
  const GromovOptions* options_ = nullptr;
  Watch<GromovProgress>* watch_ = nullptr;
  Starts starts_;
  /// Whether the path's plan obeys the rule; and its gap, infinite until that has been measured.
  bool has_plan_ = false;
  double gap_ = infinity;
  GromovProgress progress_;
  GromovSummary best_;
  /// Objectives closer than these are equal: at the current plan, and at the best one.
  double threshold_ = 0;
  double margin_ = 0;
  Buffer start_;
  Marginals marginals_;
};

}  // namespace kantor::detail
