#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/gibbs/row_operator.hpp"
#include "kantor/detail/gromov/entropy.hpp"
#include "kantor/detail/gromov/model.hpp"
#include "kantor/detail/sinkhorn/feasibility.hpp"
#include "kantor/detail/sinkhorn/solve.hpp"

namespace kantor::detail {

/// Sinkhorn as the oracle of the Frank-Wolfe method, however the plans are held. It is asked for no
/// more accuracy than the gap needs. The public members mean what those in exact_steps.hpp do.
class EntropicOracle {
 public:
  struct Memory {
    EntropicFeasibility feasibility;
    RowOperator::Memory kernel;
    SinkhornEngine engine;
  };

  [[nodiscard]] double epsilon() const { return asked_.epsilon; }

  static bool admits(const CostRows& features, const Problem& problem, const Sinkhorn& options,
                     Memory& memory) {
    return memory.feasibility.check(features, problem, options, Orientation::given);
  }

  [[nodiscard]] double accuracy() const { return accuracy_; }
  [[nodiscard]] bool empty_points_carry() const { return asked_.entropy == Entropy::plain; }
  [[nodiscard]] bool has_positive_terms() const { return asked_.entropy == Entropy::relative; }
  [[nodiscard]] static double entropy_of_nothing(const Problem& problem, const Sinkhorn& options,
                                                 const Marginals& zeros) {
    return entropy_of(problem, options, nullptr, nullptr, 0, zeros).value;
  }

 protected:
  EntropicOracle(const GromovObjective& objective, const Sinkhorn& options, Memory& memory)
      : objective_(&objective), engine_(&memory.engine), asked_(options) {}

  [[nodiscard]] const Sinkhorn& options() const { return asked_; }
  [[nodiscard]] const EntropicSolution& solution() const { return engine_->solution(); }

  /// Forgets the last answer, and asks for the caller's accuracy.
  void start_afresh() {
    engine_->reset();
    asked_.tolerance = accuracy_;
    leverage_ = 0;
  }
  /// For a plan whose potentials are not all known.
  void guess_leverage(const ObjectiveTerms& terms) {
    leverage_ = std::max(leverage_, 2 * objective_->size(terms));
  }

  /// A marginal error shifts the gap by the potentials that it goes with.
  void aim_at(double gap_tolerance) {
    constexpr double safety = 10;
    const double needed = leverage_ > 0 ? gap_tolerance / (safety * leverage_) : accuracy_;
    asked_.tolerance = std::min(std::max(needed, finest), accuracy_);
  }
  /// How far the objective may move for the caller's marginal error, and for the least one.
  [[nodiscard]] double accepted_shift() const { return accuracy_ * leverage_; }
  [[nodiscard]] double unavoidable_shift() const { return finest * leverage_; }

  /// An answer that misses the tightened tolerance is still a plan, and so has converged. Its
  /// duality gap says how good it is.
  Summary ask(const CostRows& gradient, GibbsOperator& kernel) {
    Summary summary = engine_->solve(gradient, kernel, objective_->problem, asked_, nullptr);
    unwind_if_stopped(summary.status);
    if (summary.marginal_error <= accuracy_) summary.status = Status::converged;
    return summary;
  }

  void read_answer(Marginals& marginals, Marginals& loads) {
    marginals.source = solution().factors.row_sums;
    marginals.target = solution().factors.column_sums;
    const Potentials& potentials = solution().potentials;
    objective_->penalty.read_loads(marginals, &potentials, loads);
    leverage_ = leverage(potentials.f, marginals.source) + leverage(potentials.g, marginals.target);
  }

 private:
  /// The least marginal error to ask of Sinkhorn.
  static constexpr double finest = 1e-12;

  /// The sum over points of marginal times potential, less the shift that Balanced leaves free.
  [[nodiscard]] double leverage(const Array<double>& u, const Array<double>& marginal) const {
    const auto sum_over_points = [&](const auto& term) {
      double sum = 0;
      for (int i = 0; i < u.size(); ++i) sum += marginal[i] > 0 ? marginal[i] * term(u[i]) : 0;
      return sum;
    };
    const double mass = sum_of(marginal);
    const double centre = objective_->problem.balanced() && mass > 0
                              ? sum_over_points([](double f) { return f; }) / mass
                              : 0;
    return sum_over_points([&](double f) { return std::abs(f - centre); });
  }

  const GromovObjective* objective_;
  SinkhornEngine* engine_;
  /// The options, with the tolerance of the next call.
  Sinkhorn asked_;
  double accuracy_ = *asked_.tolerance;
  /// How far the objective moves for a marginal error of 1.
  double leverage_ = 0;
};

}  // namespace kantor::detail
