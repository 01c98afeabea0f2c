#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "kantor/detail/gromov/corrective_step.hpp"
#include "kantor/detail/gromov/gradient.hpp"
#include "kantor/detail/gromov/running_product.hpp"
#include "kantor/detail/problem/inspect.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

/// With the simplex as the oracle, plans are sparse, and each answer is a *vertex*. The plan is an
/// `ActiveSet` of such vertices.
///
/// A stop throws `Interrupted`, and leaves a plan with its own terms and marginals.
template <class Model>
class FrankWolfeSteps<NetworkSimplex, Model> {
 public:
  using Output = SparseOutput;

  /// The n x m arrays that these steps keep for dense structures.
  static constexpr std::size_t matrices = 2;

  struct Memory {
    Inspector inspector;
    SimplexEngine engine;
    ActiveSet::Memory active_set;
    CorrectiveStep::Memory corrective_step;
    ColumnWriter writer;
    /// The plan, and the same in the caller's numbering.
    PlanEntries plan, written;
    Marginals marginals, vertex_marginals;
    typename RunningProduct<Model>::Memory product;
    /// The simplex's answer to the gradient, plus the entries that `Gradient::clip` asks for.
    Atom vertex;
    PlanEntries rays;
    /// <vertex, tensor product of atom k>.
    Array<double> overlaps;
    Atom saved;
  };

  /// The options must be checked.
  FrankWolfeSteps(Model& model, const NetworkSimplex& options, Memory& memory)
      : model_(model),
        options_(&options),
        memory_(memory),
        active_set_(model, memory.active_set),
        running_(model, options.threads, memory.product) {}

  /// The weight of the entropy term.
  [[nodiscard]] static double epsilon() { return 0; }

  /// False if no plan can exist. A shortage that takes a flow to see is found by `begin`.
  static bool admits(const CostRows& features, const Problem& problem,
                     const NetworkSimplex& options, Memory& memory) {
    return !memory.inspector
                .inspect(features, problem, {.threads = options.threads, .bounded = true})
                .plainly_infeasible;
  }

  /// The marginal error that a plan may have.
  [[nodiscard]] double accuracy() const {
    return ExactSolution::accuracy + 2 * model_.problem.allowance();
  }
  /// Whether a point of weight zero may carry mass where the rule lets it.
  [[nodiscard]] static bool empty_points_carry() { return true; }
  /// Whether the objective has no negative term but the features.
  [[nodiscard]] static bool has_positive_terms() { return true; }

  /// The entropy term of the plan that moves nothing, whose marginals are given.
  [[nodiscard]] static double entropy_of_nothing(const Problem& /*problem*/,
                                                 const NetworkSimplex& /*options*/,
                                                 const Marginals& /*zeros*/) {
    return 0;
  }

  /// For a start to write its guess in.
  [[nodiscard]] auto& product() { return running_.product(); }

  /// Starts at the answer to `product()`.
  Beginning begin() {
    memory_.engine.reset();
    Linearisation linearisation = find_vertex(running_.gradient(), 0);
    if (linearisation.status == Status::infeasible) return {linearisation.status};
    const double guessed = product().inner(vertex_.entries);
    begin_at_vertex();
    linearisation.unaltered = linearisation.unaltered && memory_.rays.empty();
    return model_.beginning(linearisation, terms_, guessed);
  }

  /// Starts at a feasible row-major plan.
  void begin_at(const double* plan) {
    memory_.engine.reset();
    vertex_.entries.clear();
    for (int i = 0; i < model_.n(); ++i) {
      checkpoint();
      for (int j = 0; j < model_.m(); ++j, ++plan) {
        if (*plan > 0) vertex_.entries.push_back({i, j, *plan});
      }
    }
    read_loads(nullptr);
    begin_at_vertex();
  }

  /// The same for a list of entries.
  void begin_at(const PlanEntries& plan) {
    memory_.engine.reset();
    vertex_.entries = plan;
    read_loads(nullptr);
    begin_at_vertex();
  }

  /// Keeps a copy of the plan for `resume`.
  void save() {
    combine(1, plan_, 0, {}, memory_.saved.entries);  // a copy with checkpoints
    active_set_.mix_loads(active_set_.weights, memory_.saved.loads);
  }
  void resume() {
    memory_.engine.reset();
    std::swap(vertex_, memory_.saved);
    begin_at_vertex();
  }

  [[nodiscard]] const ObjectiveTerms& terms() const { return terms_; }
  [[nodiscard]] const Marginals& marginals() const { return memory_.marginals; }

  /// Calls the oracle on the gradient at the plan, and measures the Frank-Wolfe gap.
  Linearisation linearise() {
    update_product();
    return linearise_on(running_.gradient());
  }

  void step(const Linearisation& linearisation) {
    move(linearisation);
    if constexpr (requires { running_.wants_shortlist(); }) {
      if (linearisation.unaltered && running_.wants_shortlist()) step_on_shortlists();
    }
  }

  /// Writes the plan in the caller's numbering.
  void write(SparseOutput& plan) {
    memory_.written = plan_;
    for (PlanEntry& entry : memory_.written)
      std::tie(entry.source, entry.target) = model_.numbering.entry(entry.source, entry.target);
    const bool swapped = model_.numbering.swapped;
    memory_.writer.write(memory_.written, swapped ? model_.m() : model_.n(),
                         swapped ? model_.n() : model_.m(), Orientation::given, plan);
  }

  static void write_nothing(const Problem& /*problem*/, SparseOutput& plan) { plan.make_room(0); }

 private:
  void update_product() {
    constexpr double harmless_share = 1e-4;
    running_.move_to(plan_, memory_.marginals,
                     harmless_share * model_.tolerance * model_.size(terms_));
  }

  Linearisation linearise_on(const CostRows& gradient) {
    Linearisation linearisation = find_vertex(gradient, memory_.marginals.mass());
    if (linearisation.status != Status::converged) return linearisation;
    measure_vertex();
    const double overlap = dot(memory_.overlaps, active_set_.weights);
    linearisation.gap = model_.gap(terms_, vertex_.terms, overlap);
    curvature_ = model_.curvature(terms_, vertex_.terms, overlap);
    const double rounding = model_.rounding(terms_, memory_.marginals, product());
    linearisation.gap_tolerance = model_.tolerance * model_.size(terms_) + rounding;
    // Along a ray the linearised objective falls without end, unless its slope is mere rounding.
    if (!memory_.rays.empty() && linearisation.gap > linearisation.gap_tolerance)
      linearisation.unaltered = false;
    // A lower vertex is worth a step even after the gap has closed, unless a smooth penalty moves
    // the vertices, so that there is no last one.
    const double worthwhile = model_.problem.smooth() ? 1 : std::sqrt(model_.tolerance);
    linearisation.leads_lower =
        linearisation.gap - curvature_ > worthwhile * linearisation.gap_tolerance + rounding;
    return linearisation;
  }

  /// Moves towards the last answer by an exact line search, and then corrects all the weights.
  void move(const Linearisation& linearisation) {
    // The corrective step charges each atom its own TV penalty. What that overcharges now could
    // come back as a rise in the objective, unless the step is sure to gain more.
    const double overcharge =
        model_.problem.smooth() ? 0 : active_set_.mixed_penalty() - terms_.penalty;
    double step = best_step(linearisation.gap + overcharge, curvature_);
    if (overcharge > 0 &&
        overcharge > step * (linearisation.gap + overcharge - step * curvature_)) {
      memory_.overlaps.assign(1, dot(memory_.overlaps, active_set_.weights));
      active_set_.collapse();
      step = best_step(linearisation.gap, curvature_);
    }
    active_set_.add(vertex_, memory_.overlaps, step);
    CorrectiveStep(model_, active_set_, memory_.corrective_step)
        .run(linearisation.gap / tuning::corrective_gain);
    active_set_.make_room();
    read_active_set();
  }

  /// Takes further steps with an oracle that sees only a few pairs for each source. One pass renews
  /// those whenever the gap among them has mostly closed, until that opens it no more.
  void step_on_shortlists() {
    constexpr int most_renewals = 8;
    constexpr int most_steps = 24;
    constexpr double mostly = 8;
    for (int renewal = 0; renewal < most_renewals; ++renewal) {
      running_.shortlist(memory_.engine.solution().potentials, plan_);
      double widest = 0;
      for (int steps = 0; steps < most_steps; ++steps) {
        update_product();
        const Linearisation listed = linearise_on(running_.shortlisted_gradient());
        if (listed.status != Status::converged || !listed.unaltered) return;
        const bool closed = listed.gap <= listed.gap_tolerance;
        if (closed && steps == 0) return;
        if (closed || listed.gap <= widest / mostly) break;
        widest = std::max(widest, listed.gap);
        move(listed);
      }
    }
  }

  void begin_at_vertex() {
    active_set_.clear();
    measure_vertex();
    active_set_.add(vertex_, memory_.overlaps, 1);
    running_.forget();
    read_active_set();
  }

  void read_active_set() {
    active_set_.write(plan_);
    terms_ = active_set_.terms();
    memory_.marginals.read(plan_, model_.n(), model_.m());
  }

  Linearisation find_vertex(const CostRows& values, double plan_mass) {
    Gradient gradient(model_, values, 0);
    gradient.clip(memory_.rays);
    Linearisation linearisation;
    linearisation.unaltered = gradient.solve_lifted(plan_mass, [&] {
      const Summary summary =
          memory_.engine.solve(gradient.rows(), model_.problem, *options_, nullptr);
      unwind_if_stopped(summary.status);
      linearisation.status = summary.status;
      return summary.status == Status::converged ? summary.mass : infinity;
    });
    if (linearisation.status != Status::infeasible) read_vertex();
    return linearisation;
  }

  void read_vertex() {
    PlanEntries& entries = vertex_.entries;
    entries.clear();
    for (const PlanEntry& entry : memory_.engine.solution().entries) entries.push_back(entry);
    put_in_order(entries);
    read_loads(&memory_.engine.solution().potentials);
    for (const PlanEntry& ray : memory_.rays) {
      entries.push_back(ray);
      vertex_.loads.source[ray.source] += ray.mass;
      vertex_.loads.target[ray.target] += ray.mass;
    }
    if (!memory_.rays.empty()) put_in_order(entries);
  }

  void read_loads(const Potentials* potentials) {
    memory_.vertex_marginals.read(vertex_.entries, model_.n(), model_.m());
    model_.penalty.read_loads(memory_.vertex_marginals, potentials, vertex_.loads);
  }

  /// Finds the vertex's terms and its overlaps with the active set's atoms.
  void measure_vertex() {
    const PlanEntries& entries = vertex_.entries;
    vertex_.terms = {.penalty = model_.penalty.value(vertex_.loads)};
    for (const PlanEntry& entry : entries) {
      vertex_.terms.add_feature(entry.mass, model_.features.at(entry.source, entry.target));
    }
    vertex_.terms.structure = running_.measure(entries, active_set_, memory_.overlaps);
  }

  Model& model_;
  const NetworkSimplex* options_;
  Memory& memory_;
  ActiveSet active_set_;
  RunningProduct<Model> running_;
  PlanEntries& plan_ = memory_.plan;
  Atom& vertex_ = memory_.vertex;
  ObjectiveTerms terms_;
  /// Of the objective, along the last direction.
  double curvature_ = 0;
};

}  // namespace kantor::detail
