#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/cost/callable.hpp"
#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gibbs/cloud_accelerator.hpp"
#include "kantor/detail/gromov/entropic_oracle.hpp"
#include "kantor/detail/gromov/gradient.hpp"
#include "kantor/detail/gromov/implicit/product.hpp"

namespace kantor::detail {

/// Sinkhorn's steps for a model with a thin side. The members mean what those in exact_steps.hpp
/// do.
///
/// A mixture of lazy plans is not one, so every plan here is Sinkhorn's answer to some gradient,
/// its *cause*. A whole step is that of Frank and Wolfe. A shorter one mixes the two causes in
/// place of the two plans, which also leads downhill, as in mirror descent.
template <>
class FrankWolfeSteps<Sinkhorn, ImplicitModel> : public EntropicOracle {
 public:
  using Output = LazyOutput;

  struct Memory : EntropicOracle::Memory {
    CostStore store;
  };

  FrankWolfeSteps(const ImplicitModel& model, const Sinkhorn& options, Memory& memory)
      : EntropicOracle(model, options, memory), model_(&model), memory_(&memory) {}

  [[nodiscard]] ImplicitProduct& product() { return product_; }

  Beginning begin() {
    start_afresh();
    Linearisation linearisation = find_answer(product_, 0, std::nullopt);
    linearisation.oracle_gap += accepted_shift();
    const double guessed = product_.inner(answer_.projection);
    take_answer();
    return model_->beginning(linearisation, here_.terms, guessed);
  }

  void save() { saved_ = here_; }
  void resume() {
    start_afresh();
    product_.assign(saved_.projection);
    here_ = saved_;
  }

  [[nodiscard]] const ObjectiveTerms& terms() const { return here_.terms; }
  [[nodiscard]] const Marginals& marginals() const { return here_.projection.marginals; }

  Linearisation linearise() {
    const double gap_tolerance = model_->tolerance * model_->size(here_.terms) + here_.rounding +
                                 model_->rounding(here_.terms, marginals(), product_);
    // The terms that the gradient leaves out are missing from Sinkhorn's potentials.
    guess_leverage(here_.terms);
    aim_at(gap_tolerance);
    Linearisation linearisation = find_answer(product_, marginals().mass(), std::nullopt);
    overlap_ = product_.inner(answer_.projection);
    linearisation.gap = model_->gap(here_.terms, answer_.terms, overlap_);
    linearisation.gap_tolerance = gap_tolerance + unavoidable_shift();
    return linearisation;
  }

  void step(const Linearisation& linearisation) {
    const double gap = linearisation.gap;
    const double curvature = model_->curvature(here_.terms, answer_.terms, overlap_);
    gap <= 0 || best_step(gap, curvature) == 1 ? take_answer() : search_line(gap, curvature);
  }

  void write(LazyOutput& output) const { output.take(GibbsPlan(here_.plan)); }

  static void write_nothing(const Problem& problem, LazyOutput& output) {
    const int n = problem.source.size();
    const int m = problem.target.size();
    const auto free = [](int /*i*/, int /*j*/) { return 0; };
    GibbsPlan zeros{std::make_shared<CallableRows<decltype(free)>>(free, n, m), nullptr, {}};
    zeros.factors.clear(n, m);
    output.take(std::move(zeros));
  }

 private:
  struct Point {
    GibbsPlan plan;
    /// The plan answers the gradient at `cause`, plus `lift`.
    Projection projection, cause;
    double lift = 0;
    ObjectiveTerms terms;
    /// Of the entropy term.
    double rounding = 0;
  };

  void take_answer() {
    std::swap(here_, answer_);
    std::swap(product_, answer_product_);
  }

  /// The plan may stay put while its cause moves, and then leap. So this bisects: a step is too
  /// long if it gains much less than the linearised objective does (Armijo's test), and otherwise
  /// too short unless it gains a fair share of what mixing the plans would.
  void search_line(double gap, double curvature) {
    constexpr int most_attempts = 24;
    constexpr double fair_share = 0.1;
    const double wanted = fair_share * best_step(gap, curvature) * gap;
    const double noise = here_.rounding + unavoidable_shift();
    const double lift = answer_.lift;
    const auto answers_at = [&](double step) {
      Projection cause = here_.cause;
      cause.move_towards(here_.projection, step);
      ImplicitProduct mixed(*model_);
      mixed.assign(std::move(cause));
      return find_answer(mixed, 0, mix(here_.lift, lift, step)).status == Status::converged;
    };
    double shorter = 0;
    double longer = 1;
    // The best step if the convex part were quadratic, and so curved by the gap.
    double step = gap / (gap + curvature);
    for (int attempt = 0; attempt < most_attempts; ++attempt, step = (shorter + longer) / 2) {
      const bool answered = answers_at(step);
      const double gain = model_->objective(here_.terms) - model_->objective(answer_.terms);
      if (answered && gain >= wanted) return take_answer();
      const double foretold =
          model_->gap(here_.terms, answer_.terms, product_.inner(answer_.projection));
      const bool too_long = !answered || gain < foretold / 2 - std::max(noise, fair_share * wanted);
      (too_long ? longer : shorter) = step;
    }
    if (shorter > 0 && answers_at(shorter) &&
        model_->objective(answer_.terms) <= model_->objective(here_.terms) + noise)
      take_answer();
  }

  /// Without a `lift`, the `Gradient` chooses one.
  Linearisation find_answer(const ImplicitProduct& cause, double plan_mass,
                            std::optional<double> lift) {
    const std::shared_ptr<const CostRows> rows = cause.gradient();
    Gradient gradient(*model_, *rows, epsilon());
    Summary summary;
    const auto solve = [&] {
      summary = solve_on(gradient.rows());
      return summary.status == Status::converged ? summary.mass : infinity;
    };
    if (lift) {
      gradient.lift_by(*lift);
      solve();
    } else {
      gradient.solve_lifted(plan_mass, solve);
    }
    // A constant in the cost changes only the rows' factors.
    answer_.plan = {rows,
                    by_tiles(*rows) ? std::make_shared<const CloudAccelerator>(rows) : nullptr,
                    solution().factors};
    answer_.plan.factors.threads = options().threads;
    answer_.cause = cause.projection();
    answer_.lift = gradient.lift() + model_->alpha * cause.raised_by();
    measure_answer(summary);
    return {.status = summary.status,
            .unaltered = gradient.lift() == 0,
            .oracle_gap = summary.duality_gap};
  }

  static bool by_tiles(const CostRows& rows) {
    return rows.cloud() != nullptr && CloudAccelerator::suits(*rows.cloud());
  }

  Summary solve_on(const CostRows& rows) {
    const int threads = options().threads;
    if (by_tiles(rows)) return ask(rows, *CloudAccelerator::operator_for(*rows.cloud(), threads));
    std::optional<StoredRows> stored;
    if (!rows.sparse() && worth_storing(rows, rows.dimension()))
      stored.emplace(rows, threads, memory_->store);
    const CostRows& read = stored ? *stored : rows;
    RowOperator kernel(read, threads, {}, &memory_->kernel);
    return ask(read, kernel);
  }

  void measure_answer(const Summary& summary) {
    Marginals loads;
    read_answer(answer_.projection.marginals, loads);
    project_answer();
    answer_product_.assign(answer_.projection);
    ObjectiveTerms& terms = answer_.terms = measure_features(answer_.plan);
    terms.structure = answer_product_.inner(answer_.projection) / 2;
    terms.penalty = model_->penalty.value(loads);
    terms.entropy = summary.objective - summary.cost - terms.penalty;
    answer_.rounding = sum_rounding * (std::abs(summary.cost) + epsilon() * summary.mass);
  }

  void project_answer() {
    const ThinMatrix& factor = model_->thin->factor();
    const int wide = model_->sources_thin() ? model_->m() : model_->n();
    Array<double> columns;
    for (int d = 0; d < factor.cols(); ++d) {
      for (int k = 0; k < factor.rows(); ++k) columns.push_back(factor(k, d));
    }
    Array<double> storage;
    storage.resize(std::int64_t{wide} * factor.cols());
    const MatrixView<double> sums{storage.data(), wide, factor.cols()};
    apply_plan(answer_.plan, model_->sources_thin() ? Orientation::transposed : Orientation::given,
               {columns.data(), factor.rows(), factor.cols()}, sums);
    answer_.projection.sums = {wide, factor.cols(), sums};
  }

  [[nodiscard]] ObjectiveTerms measure_features(const GibbsPlan& plan) const {
    ObjectiveTerms total;
    if (!model_->features.present()) return total;
    RowPasses passes(*plan.cost, options().threads);
    Array<ObjectiveTerms> blocks;
    blocks.resize(passes.blocks());
    passes.each_row([&](int i, const Row& gradient, int block, Worker& worker) {
      const double* masses = plan_row(plan.factors, i, gradient, worker);
      Row costs;
      model_->features.rows()->read(i, 1, &costs, worker.aligned);
      ObjectiveTerms row;
      for (int k = 0; k < costs.size; ++k) {
        if (masses[k] > 0) row.add_feature(masses[k], costs.values[k]);
      }
      blocks[block].add_features(row);
    });
    for (const ObjectiveTerms& block : blocks) total.add_features(block);
    return total;
  }

  const ImplicitModel* model_;
  Memory* memory_;
  /// The current plan, Sinkhorn's last answer, and the tensor product of each.
  Point here_, answer_, saved_;
  ImplicitProduct product_{*model_}, answer_product_{*model_};
  /// <answer, tensor product here>.
  double overlap_ = 0;
};

}  // namespace kantor::detail
