#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <utility>

#include "kantor/cost/inspect.hpp"
#include "kantor/gromov/gradient.hpp"
#include "kantor/gromov/reweigh.hpp"
#include "kantor/simplex/engine.hpp"

namespace kantor::detail {

/// The steps of a descent whose linear problems go to the simplex, and whose plans are sparse.
///
/// A stop throws `Interrupted`, and leaves the plan, its tally and its marginals as they were.
class ExactPath {
 public:
  template <class Scalar>
  using Plan = Eigen::SparseMatrix<Scalar>;

  /// Checks the options and returns the number of threads.
  int configure(const NetworkSimplex& options, bool /*single_precision*/) {
    options_ = &options;
    return checked_threads(options);
  }
  void bind(GromovModel& model) { model_ = &model; }

  /// The weight of the entropy term.
  [[nodiscard]] static double epsilon() { return 0; }

  /// False if no plan can exist. A shortage that takes a flow to see is found by `begin`.
  bool admits(const CostRows& features) {
    const Inspector::Settings settings{.threads = checked_threads(*options_), .regularised = true};
    return !inspector_.inspect(features, model_->problem, settings).plainly_infeasible;
  }

  /// The marginal error that a plan may have.
  [[nodiscard]] double accuracy() const { return 1e-9 + 2 * model_->problem.allowance(); }
  /// Whether a point of weight zero may carry mass where the rule lets it.
  [[nodiscard]] static bool empty_points_carry() { return true; }
  /// Whether the objective has no negative term but the features.
  [[nodiscard]] static bool has_positive_terms() { return true; }

  /// The entropy term of the plan that moves nothing, whose marginals are given.
  [[nodiscard]] static double entropy_of_nothing(const Marginals& /*zeros*/) { return 0; }

  /// For a start to write its guess in.
  [[nodiscard]] Field& field() { return field_; }

  /// Starts at the answer to `field()`.
  Beginning begin() {
    engine_.reset();
    Probe probe = find_vertex(0);
    if (probe.status == Status::infeasible) return {probe.status};
    const double guessed = field_.inner(vertex_.links);
    begin_at_vertex();
    probe.exact = probe.exact && rays_.empty();
    return model_->beginning(probe, tally_, guessed);
  }

  /// Starts at a feasible row-major plan.
  void begin_at(const double* plan) {
    engine_.reset();
    vertex_.links.clear();
    for (int i = 0; i < model_->n(); ++i) {
      checkpoint();
      for (int j = 0; j < model_->m(); ++j, ++plan) {
        if (*plan > 0) vertex_.links.push_back({i, j, *plan});
      }
    }
    read_loads(nullptr);
    begin_at_vertex();
  }

  /// Keeps a copy of the plan for `resume`.
  void save() {
    combine(1, plan_, 0, {}, saved_.links);  // a copy with checkpoints
    hull_.mix_loads(hull_.weights, saved_.loads);
  }
  void resume() {
    engine_.reset();
    std::swap(vertex_, saved_);
    begin_at_vertex();
  }

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const Marginals& marginals() const { return marginals_; }

  Probe probe() {
    const GromovModel& model = *model_;
    update_field();
    Probe probe = find_vertex(marginals_.mass());
    if (probe.status != Status::converged) return probe;
    measure_vertex();
    const double overlap = dot(overlaps_, hull_.weights);
    probe.gap = model.gap(tally_, vertex_.tally, overlap);
    curvature_ = model.curvature(tally_, vertex_.tally, overlap);
    const double rounding = model.rounding(tally_, marginals_, field_);
    probe.threshold = model.tolerance * model.size(tally_) + rounding;
    // Along a ray the linearised objective falls without end, unless its slope is mere rounding.
    if (!rays_.empty() && probe.gap > probe.threshold) probe.exact = false;
    // A lower vertex is worth a step even after the gap has closed, unless a smooth penalty moves
    // the vertices, so that there is no last one.
    const double worthwhile = model.problem.smooth() ? 1 : std::sqrt(model.tolerance);
    probe.leads_lower = probe.gap - curvature_ > worthwhile * probe.threshold + rounding;
    return probe;
  }

  void step(const Probe& probe) {
    // The reweigher charges each atom its own TV penalty. What that overcharges now could come back
    // as a rise in the objective, unless the step is sure to gain more.
    const double overcharge = model_->problem.smooth() ? 0 : hull_.mixed_penalty() - tally_.penalty;
    double step = best_step(probe.gap + overcharge, curvature_);
    if (overcharge > 0 && overcharge > step * (probe.gap + overcharge - step * curvature_)) {
      overlaps_.assign(1, dot(overlaps_, hull_.weights));
      hull_.collapse();
      step = best_step(probe.gap, curvature_);
    }
    hull_.add(vertex_, overlaps_, step);
    reweigher_.run(*model_, hull_, probe.gap / 100);
    hull_.make_room();
    read_hull();
  }

  template <class Scalar>
  void write(Plan<Scalar>& plan) {
    written_ = plan_;
    for (Link& link : written_)
      std::tie(link.source, link.target) = model_->numbering.entry(link.source, link.target);
    if (!std::is_sorted(written_.begin(), written_.end(), precedes)) put_in_order(written_);
    plan.resizeNonZeros(written_.size());
    int* const starts = plan.outerIndexPtr();
    for (const Link& link : written_) ++starts[link.target];
    for (int j = 0; j < plan.cols(); ++j) starts[j + 1] += starts[j];
    for (std::ptrdiff_t k = written_.size() - 1; k >= 0; --k) {
      const int place = --starts[written_[k].target];
      plan.innerIndexPtr()[place] = written_[k].source;
      plan.valuePtr()[place] = static_cast<Scalar>(written_[k].mass);
    }
  }

 private:
  void begin_at_vertex() {
    hull_.clear(*model_);
    measure_vertex();
    hull_.add(vertex_, overlaps_, 1);
    has_field_ = false;
    read_hull();
  }

  void read_hull() {
    hull_.write(plan_);
    tally_ = hull_.tally();
    marginals_.read(plan_, model_->n(), model_->m());
  }

  /// Between vertices few links change, and only those need adding to the field.
  void update_field() {
    LossTensor& tensor = model_->tensor;
    checkpoint();
    if (has_field_) {
      combine(1, plan_, -1, field_plan_, change_);
      checkpoint();
      has_field_ = tensor.work(change_) < tensor.work(plan_);
    }
    if (has_field_) {
      tensor.add(change_, field_);
      // Earlier plans, if much heavier, have left errors that would now matter.
      has_field_ = model_->alpha * field_.rounding(marginals_) <=
                   1e-4 * model_->tolerance * model_->size(tally_);
    }
    if (!has_field_) {
      field_.clear(model_->n(), model_->m());
      tensor.add(plan_, field_);
    }
    has_field_ = true;
    combine(1, plan_, 0, {}, field_plan_);  // a copy with checkpoints
  }

  Probe find_vertex(double plan_mass) {
    Gradient gradient(*model_, field_, 0, spare_.borrow(field_.entries()));
    gradient.clip(rays_);
    Probe probe;
    probe.exact = gradient.solve_lifted(plan_mass, [&] {
      const Summary summary = engine_.solve(gradient.rows(), model_->problem, *options_, nullptr);
      unwind_if_stopped(summary.status);
      probe.status = summary.status;
      return summary.status == Status::converged ? summary.mass : infinity;
    });
    if (probe.status != Status::infeasible) read_vertex();
    return probe;
  }

  void read_vertex() {
    Links& links = vertex_.links;
    links.clear();
    for (const Shipment& shipment : engine_.solution().shipments) {
      links.push_back({shipment.source, shipment.target, shipment.mass});
    }
    put_in_order(links);
    read_loads(&engine_.solution().potentials);
    for (const Link& ray : rays_) {
      links.push_back(ray);
      vertex_.loads.source[ray.source] += ray.mass;
      vertex_.loads.target[ray.target] += ray.mass;
    }
    if (!rays_.empty()) put_in_order(links);
  }

  void read_loads(const Potentials* potentials) {
    vertex_marginals_.read(vertex_.links, model_->n(), model_->m());
    model_->penalty.read_loads(vertex_marginals_, potentials, vertex_.loads);
  }

  /// Finds the vertex's tally and its overlaps with the hull's atoms.
  void measure_vertex() {
    GromovModel& model = *model_;
    const Links& links = vertex_.links;
    vertex_.tally = {.penalty = model.penalty.value(vertex_.loads)};
    for (const Link& link : links) {
      vertex_.tally.add_feature(link.mass, model.features.at(link.source, link.target));
    }
    // The field of the plan is that of its atom if it has only one.
    const bool one_atom = hull_.size() == 1;
    const auto count = static_cast<double>(links.size());
    const double pairs = count * (count / 2 + (one_atom ? 0 : static_cast<double>(hull_.links())));
    const double n = model.n();
    const double m = model.m();
    const bool directly = pairs <= model.tensor.work(links) / 8 + n * n + m * m;
    if (!directly) {
      spare_.clear(model.n(), model.m());
      model.tensor.add(links, spare_);
    }
    const auto overlap_with = [&](const Links& other) {
      return directly ? model.tensor.inner(other, links) : spare_.inner(other);
    };
    vertex_.tally.structure = overlap_with(links) / 2;
    overlaps_.resize(hull_.size());
    for (int k = 0; k < hull_.size(); ++k) {
      overlaps_[k] = one_atom ? field_.inner(links) : overlap_with(hull_.atom(k).links);
    }
  }

  GromovModel* model_ = nullptr;
  const NetworkSimplex* options_ = nullptr;
  Inspector inspector_;
  SimplexEngine engine_;

  Hull hull_;
  Reweigher reweigher_;
  Links plan_;
  Tally tally_;
  Marginals marginals_;
  Atom saved_;
  /// The plan in the caller's numbering.
  Links written_;

  /// The field of `field_plan_`, if `has_field_`.
  Field field_;
  Links field_plan_, change_;
  bool has_field_ = false;
  /// Holds the gradient, and then the vertex's field if that is needed.
  Field spare_;

  /// The simplex's answer to the gradient, plus `rays_`, the links that `Gradient::clip` asks for.
  Atom vertex_;
  Links rays_;
  Marginals vertex_marginals_;
  /// <vertex, field of atom k>.
  Array<double> overlaps_;
  double curvature_ = 0;
};

}  // namespace kantor::detail
