#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/detail/gromov/entropic_oracle.hpp"
#include "kantor/detail/gromov/gradient.hpp"

namespace kantor::detail {

/// With Sinkhorn as the oracle, plans are dense. The entropy term is not linearised, so this is the
/// generalised conditional gradient. The members mean what those in exact_steps.hpp do.
template <>
class FrankWolfeSteps<Sinkhorn, GromovModel> : public EntropicOracle {
 public:
  using Output = DenseOutput;

  static constexpr std::size_t matrices = 6;

  struct Point {
    Buffer storage;
    /// Row-major.
    double* plan = nullptr;
    Marginals marginals, loads;
    TensorProduct product;
    ObjectiveTerms terms;
    double entropy_rounding = 0;
  };

  struct Memory : EntropicOracle::Memory {
    /// To save n x m arrays, the answer's tensor product holds the gradient until the answer is
    /// known, and `saved` borrows it when it is resumed.
    Point here, answer, saved;
    /// The rows of the plan in the caller's order.
    Array<int> rows;
    Marginals trial_marginals, trial_loads;
  };

  FrankWolfeSteps(GromovModel& model, const Sinkhorn& options, Memory& memory)
      : EntropicOracle(model, options, memory), model_(model), memory_(memory) {}

  [[nodiscard]] TensorProduct& product() { return here_.product; }

  Beginning begin() {
    start_afresh();
    Linearisation linearisation = find_answer(0);
    linearisation.oracle_gap += accepted_shift();
    const double guessed = here_.product.inner(answer_.plan);
    measure(answer_);
    std::swap(here_, answer_);
    return model_.beginning(linearisation, here_.terms, guessed);
  }

  void begin_at(const double* plan) {
    start_afresh();
    const std::int64_t entries = std::int64_t{model_.n()} * model_.m();
    here_.plan = here_.storage.reserve(entries);
    std::copy_n(plan, entries, here_.plan);
    here_.marginals.read(here_.plan, model_.n(), model_.m());
    model_.penalty.read_loads(here_.marginals, nullptr, here_.loads);
    measure(here_);
    guess_leverage(here_.terms);
  }

  void save() {
    memory_.saved.plan = memory_.saved.storage.reserve(here_.product.entries());
    for (std::int64_t first = 0; first < here_.product.entries(); first += model_.m()) {
      checkpoint();
      std::copy_n(here_.plan + first, model_.m(), memory_.saved.plan + first);
    }
    memory_.saved.marginals = here_.marginals;
    memory_.saved.loads = here_.loads;
  }
  void resume() {
    start_afresh();
    std::swap(memory_.saved.product, answer_.product);
    measure(memory_.saved);
    std::swap(here_, memory_.saved);
    std::swap(memory_.saved.product, answer_.product);
    guess_leverage(here_.terms);
  }

  [[nodiscard]] const ObjectiveTerms& terms() const { return here_.terms; }
  [[nodiscard]] const Marginals& marginals() const { return here_.marginals; }

  Linearisation linearise() {
    const double gap_tolerance = model_.tolerance * model_.size(here_.terms) +
                                 here_.entropy_rounding +
                                 model_.rounding(here_.terms, here_.marginals, here_.product);
    aim_at(gap_tolerance);
    Linearisation linearisation = find_answer(here_.marginals.mass());
    if (linearisation.status != Status::converged) return linearisation;
    measure_convex_part(answer_);
    overlap_ = here_.product.inner(answer_.plan);
    linearisation.gap = model_.gap(here_.terms, answer_.terms, overlap_);
    linearisation.gap_tolerance = gap_tolerance + unavoidable_shift();
    return linearisation;
  }

  void step(const Linearisation& linearisation) {
    measure_structure(answer_);
    const double curvature = model_.curvature(here_.terms, answer_.terms, overlap_);
    const double safe = best_step(linearisation.gap, curvature);
    if (safe == 1) return std::swap(here_, answer_);
    // Were the convex part quadratic, it would curve by the gap and this would be the best step.
    // `safe` is the best were that part linear, and is sure of a known gain.
    double step = linearisation.gap / (linearisation.gap + curvature);
    const double sure = model_.objective(here_.terms) - safe * linearisation.gap / 2;
    if (model_.objective(try_step(step)) > sure) try_step(step = safe);
    here_.product.move_towards(answer_.product, step);
    blend(here_.plan, answer_.plan, here_.product.entries(), step);
    here_.terms = trial_terms_;
    std::swap(here_.marginals, memory_.trial_marginals);
    std::swap(here_.loads, memory_.trial_loads);
  }

  static void write_nothing(const Problem& /*problem*/, DenseOutput& plan) {
    plan.make_room().set_zero();
  }

  void write(DenseOutput& output) {
    const Reals plan = output.make_room();
    const std::int64_t height = model_.numbering.swapped ? model_.m() : model_.n();
    // A band of rows at a time, so that each line of the cache is read and written once.
    constexpr int band = 32;
    const std::int64_t m = model_.m();
    const Numbering& numbering = model_.numbering;
    memory_.rows.resize(model_.n());
    for (int i = 0; i < model_.n(); ++i)
      memory_.rows[numbering.sources.empty() ? i : numbering.sources[i]] = i;
    for (int first = 0; first < model_.n(); first += band) {
      for (int j = 0; j < m; ++j) {
        for (int k = first; k < std::min(first + band, model_.n()); ++k) {
          const auto [row, column] = numbering.entry(memory_.rows[k], j);
          plan.set(column * height + row, here_.plan[memory_.rows[k] * m + j]);
        }
      }
    }
  }

 private:
  Linearisation find_answer(double plan_mass) {
    const std::int64_t entries = here_.product.entries();
    const DenseRows<double> values(
        model_.write_gradient(here_.product, answer_.product.borrow(entries)), model_.n(),
        model_.m(), model_.m(), 1);
    Gradient gradient(model_, values, epsilon());
    answer_.plan = answer_.storage.reserve(entries);
    Linearisation linearisation;
    linearisation.unaltered = gradient.solve_lifted(plan_mass, [&] {
      RowOperator kernel(gradient.rows(), options().threads, {answer_.plan, entries},
                         &memory_.kernel);
      const Summary summary = ask(gradient.rows(), kernel);
      linearisation.status = summary.status;
      linearisation.oracle_gap = summary.duality_gap;
      return summary.status == Status::converged ? summary.mass : infinity;
    });
    read_answer(answer_.marginals, answer_.loads);
    return linearisation;
  }

  void measure(Point& point) {
    measure_convex_part(point);
    measure_structure(point);
  }

  void measure_convex_part(Point& point) const {
    const EntropyTerm entropy =
        entropy_of(model_.problem, options(), point.plan, point.plan, 0, point.marginals);
    point.terms = {.penalty = model_.penalty.value(point.loads), .entropy = entropy.value};
    point.entropy_rounding = entropy.rounding;
    for (int i = 0; i < model_.n() && model_.features.present(); ++i) {
      checkpoint();
      const double* masses = point.plan + std::int64_t{i} * model_.m();
      const double* costs = model_.features.row(i);
      ObjectiveTerms row;
      for (int j = 0; j < model_.m(); ++j) {
        if (masses[j] > 0) row.add_feature(masses[j], costs[j]);
      }
      point.terms.add_features(row);
    }
  }

  void measure_structure(Point& point) {
    point.product.clear(model_.n(), model_.m());
    model_.tensor.add(point.plan, point.product);
    point.terms.structure = point.product.inner(point.plan) / 2;
  }

  const ObjectiveTerms& try_step(double step) {
    memory_.trial_marginals = here_.marginals;
    memory_.trial_marginals.move_towards(answer_.marginals, step);
    memory_.trial_loads = here_.loads;
    memory_.trial_loads.move_towards(answer_.loads, step);
    trial_terms_ = mix_terms(here_.terms, answer_.terms, overlap_, step);
    trial_terms_.penalty = model_.penalty.value(memory_.trial_loads);
    trial_terms_.entropy = entropy_of(model_.problem, options(), here_.plan, answer_.plan, step,
                                      memory_.trial_marginals)
                               .value;
    return trial_terms_;
  }

  GromovModel& model_;
  Memory& memory_;
  /// The current plan, and Sinkhorn's answer to its gradient.
  Point& here_ = memory_.here;
  Point& answer_ = memory_.answer;
  /// <answer, tensor product here>.
  double overlap_ = 0;
  ObjectiveTerms trial_terms_;
};

}  // namespace kantor::detail
