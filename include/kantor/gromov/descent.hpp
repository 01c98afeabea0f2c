#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/core/memory.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/cost/dense.hpp"
#include "kantor/gromov/model.hpp"

namespace kantor::detail {

/// Where a descent stands.
struct Standing {
  Status status = Status::infeasible;
  double objective = infinity;
  Tally tally = {.features = infinity, .structure = infinity};
  double mass = 0;
  double gap = infinity;
  double marginal_error = infinity;
  /// A gap this small is closed. It allows for rounding, and is 0 before the first linearisation.
  double margin = 0;
  std::int64_t steps = 0;
};

/// The conditional-gradient loop, from one start at a time. `Path` is `ExactPath` or
/// `EntropicPath`. A stop throws `Interrupted`.
template <class Path>
class Descent {
 public:
  Path path;
  GromovProgress progress;

  void open(Watch<GromovProgress>& watch) {
    watch_ = &watch;
    progress = {};
  }

  /// The model's structures are not needed yet.
  void bind(GromovModel& model) {
    model_ = &model;
    path.bind(model);
    has_plan_ = false;
  }

  /// False if no plan can exist.
  bool admissible() {
    const int n = model_->n();
    const int m = model_->m();
    static constexpr double zero = 0;
    return model_->features.present()
               ? path.admits(DenseRows<double>(model_->features.row(0), n, m, m, 1))
               : path.admits(DenseRows<double>(&zero, n, m, 0, 0));
  }

  /// Starts at the back end's answer to `path.field()`.
  Beginning begin() {
    ++progress.iterations;
    const Beginning beginning = path.begin();
    note_beginning(beginning.status, 0);
    return beginning;
  }

  /// Starts at a plan or, if it breaks the rule, at the answer to its gradient.
  template <class Entries>
  Beginning begin_at(const Entries& plan) {
    const int n = model_->n();
    const int m = model_->m();
    const auto may_carry = [&](const Side& side, int i) {
      return side.weights[i] > 0 || (side.creates_mass() && path.empty_points_carry());
    };
    double* const by_rows = start_.reserve(std::int64_t{n} * m);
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
      note_beginning(Status::converged, 0);
      return {};
    }
    path.field().clear(n, m);
    if (marginals_.mass() > 0) model_->tensor.add(by_rows, path.field());
    return begin();
  }

  /// Goes back to the plan that `path` has saved, which stood thus.
  void resume(const Standing& saved) {
    path.resume();
    note_beginning(Status::converged, saved.steps);
  }

  /// Steps until the gap closes or the start has had `most_steps`.
  Standing descend(std::int64_t most_steps) {
    // Rounding may keep a gap open that no step can use.
    constexpr int patience = 20;
    for (int idle = 0;; ++steps_) {
      ++progress.iterations;
      const Probe probe = path.probe();
      if (probe.status != Status::converged) return standing(probe.status);
      if (!std::isfinite(probe.gap)) reject_overflow();
      margin_ = probe.threshold;
      progress.objective = objective();
      progress.gap = gap_ = probe.exact ? std::max(probe.gap + probe.doubt, 0.0) : infinity;
      if (!watch_->report(progress)) throw Interrupted{};  // NOLINT(*-exception-baseclass)
      const bool closed = gap_ <= probe.threshold;
      const bool ends = steps_ >= most_steps || idle == patience;
      if (closed && (ends || !probe.leads_lower)) return standing(Status::converged);
      if (ends) return standing(idle == patience ? Status::stalled : Status::iteration_limit);
      path.step(probe);
      gap_ = infinity;
      idle = objective() < progress.objective ? 0 : idle + 1;
    }
  }

  /// Whether the path's plan obeys the rule.
  [[nodiscard]] bool has_plan() const { return has_plan_; }

  [[nodiscard]] Standing standing(Status status) const {
    return {.status = status,
            .objective = objective(),
            .tally = path.tally(),
            .mass = path.marginals().mass(),
            .gap = gap_,
            .marginal_error = model_->penalty.marginal_error(path.marginals()),
            .margin = margin_,
            .steps = steps_};
  }

  Standing standing_of_empty_plan() {
    marginals_.clear(model_->n(), model_->m());
    Marginals loads;
    model_->penalty.read_loads(marginals_, nullptr, loads);
    return {.objective = model_->penalty.value(loads) + path.entropy_of_nothing(marginals_),
            .tally = {},
            .marginal_error = model_->penalty.marginal_error(marginals_)};
  }

 private:
  [[nodiscard]] double objective() const { return model_->objective(path.tally()); }

  void note_beginning(Status status, std::int64_t steps) {
    has_plan_ = status == Status::converged;
    gap_ = infinity;
    margin_ = 0;
    steps_ = steps;
  }

  GromovModel* model_ = nullptr;
  Watch<GromovProgress>* watch_ = nullptr;
  bool has_plan_ = false;
  /// Infinite until it has been measured at the path's plan.
  double gap_ = infinity;
  double margin_ = 0;
  std::int64_t steps_ = 0;
  Buffer start_;
  Marginals marginals_;
};

}  // namespace kantor::detail
