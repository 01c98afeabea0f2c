#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/gibbs/moment_operator.hpp"
#include "kantor/detail/problem/apply_rule.hpp"
#include "kantor/detail/problem/backend.hpp"
#include "kantor/detail/sinkhorn/solve.hpp"
#include "kantor/detail/sinkhorn/symmetric.hpp"
#include "kantor/detail/sinkhorn/terms.hpp"

namespace kantor::detail {

/// The pulls on some points, given their marginals and `moment(i, d)`, the plan's product with
/// their partners.
template <class Moment>
Array<double> pulls(const PointTable& points, const Array<double>& marginals,
                    const Moment& moment) {
  Array<double> pull;
  pull.resize(points.rows() * points.cols());
  for (int d = 0; d < points.cols(); ++d) {
    for (int i = 0; i < points.rows(); ++i)
      pull[d * points.rows() + i] = marginals[i] * points.row(i)[d] - moment(i, d);
  }
  return pull;
}

/// Where a kernel fits in memory it is stored, and the pulls come with the solve. Larger problems
/// take the passes of any other cloud, and leave a lazy plan.
class TermEngine final : public TermSolver {
 public:
  /// The most doubles that a kernel takes. They hold twice as many entries, as floats or by
  /// symmetry.
  static constexpr Threshold<std::int64_t> most_kernel_words{1 << 24};

  TermSolution solve(const TermProblem& term) override {
    const CloudRows& cloud = *term.cost->cloud();
    const int threads = term.options.threads;
    BackendTraits<Sinkhorn>::memory.require(cloud.rows(), cloud.cols());
    const bool fits =
        cloud.entries() <= 2 * most_kernel_words() && !cloud.geometry().many_dimensions();
    if (!fits && CloudAccelerator::suits(cloud)) {
      return with_plan(solve_on(term, cloud, *CloudAccelerator::operator_for(cloud, threads)), term,
                       std::make_shared<const CloudAccelerator>(term.cost));
    }
    if (cloud.dimension() >= least_stored_dimension && worth_storing(cloud, cloud.dimension()))
      return solve_by_rows(term, StoredRows(cloud, threads, stored_cost_));
    return solve_by_rows(term, cloud);
  }

  /// Whatever `SymmetricScaling` cannot finish goes to the general engine, which gives the status.
  TermSolution solve_symmetric(const TermProblem& term) override {
    const CloudRows& cloud = *term.cost->cloud();
    const int n = cloud.rows();
    const std::int64_t words = SymmetricKernel::words_for(n);
    if (n == 0 || words > most_kernel_words() ||
        !Moments::fit(SymmetricKernel::blocks_for(n), n, cloud.dimension()))
      return solve(term);

    const Sinkhorn& options = term.options;
    half_kernel_.build(cloud, options.epsilon, options.threads, room_.reserve(words));
    TermSolution found;
    found.f = term.start;
    found.f.resize(n);
    if (!scaling_.run(half_kernel_, term.source, term.tau, symmetric_aim(term), options, found.f))
      return solve(term);
    found.g = found.f;
    found.summary = {.status = Status::converged, .mass = scaling_.mass};
    found.summary.marginal_error = scaling_.error;
    found.summary.iterations = scaling_.sweeps;

    // The pull is s (z K s - K z), where z is s times the points.
    PointTable scaled = cloud.sources();
    CentredPoints::centre({&scaled});
    for (int i = 0; i < n; ++i) {
      for (int d = 0; d < cloud.dimension(); ++d) scaled.row(i)[d] *= scaling_.factors[i];
    }
    half_kernel_.multiply(scaled, moments_);
    found.source_pull = pulls(scaled, scaling_.sums, [&](int i, int d) {
      return scaling_.factors[i] * (moments_.of_row(i, d) + moments_.of_column(i, d));
    });
    return found;
  }

 private:
  /// From this dimension on, reading a stored cost is quicker than computing it again.
  static constexpr int least_stored_dimension = 8;

  static double symmetric_aim(const TermProblem& term) {
    // Up to here the log of a marginal's ratio is close to its relative error.
    constexpr double largest_aim = 0.01;
    const CloudRows& cloud = *term.cost->cloud();
    const Array<double>& weights = term.source;
    const double* const heaviest =
        cloud.sources().row(std::max_element(weights.begin(), weights.end()) - weights.begin());
    double range = 0;
    for (int i = 0; i < cloud.rows(); ++i)
      range = std::max(range, cost_between(cloud.geometry(), heaviest, cloud.sources().row(i)));
    return std::min(SinkhornSolve::aimed_error(term.options, range), largest_aim);
  }

  TermSolution solve_by_rows(const TermProblem& term, const CostRows& rows) {
    const CloudRows& cloud = *term.cost->cloud();
    const int threads = term.options.threads;
    const int blocks = RowPasses(rows, 1).blocks();
    if (!Moments::fit(blocks, cloud.cols(), cloud.dimension())) {
      RowOperator kernel(rows, threads, {}, &rows_);
      return with_plan(solve_on(term, rows, kernel), term, nullptr);
    }
    const CentredPoints points(cloud);
    const std::int64_t words = std::min(GibbsKernel::words_for(rows, blocks), most_kernel_words());
    MomentOperator kernel(rows, points, threads, {room_.reserve(words), words}, rows_, moments_);
    TermSolution found = solve_on(term, rows, kernel);
    const PlanFactors& factors = engine_.solution().factors;
    found.source_pull = pulls(points.sources, factors.row_sums,
                              [&](int i, int d) { return moments_.of_row(i, d); });
    found.target_pull = pulls(points.targets, factors.column_sums,
                              [&](int j, int d) { return moments_.of_column(j, d); });
    return found;
  }

  TermSolution solve_on(const TermProblem& term, const CostRows& rows, GibbsOperator& kernel) {
    state(term);
    engine_.reset();
    TermSolution found;
    found.summary =
        engine_.solve(rows, kernel, problem_, term.options, term.start.empty() ? nullptr : &start_);
    unwind_if_stopped(found.summary.status);
    found.f = engine_.solution().potentials.f;
    found.g = engine_.solution().potentials.g;
    for (double& f : found.f) f += problem_.source.origin;
    for (double& g : found.g) g += problem_.target.origin;
    return found;
  }

  [[nodiscard]] TermSolution with_plan(TermSolution found, const TermProblem& term,
                                       std::shared_ptr<const Accelerator> accelerator) const {
    found.plan = {term.cost, std::move(accelerator), engine_.solution().factors};
    found.plan.factors.threads = term.options.threads;
    return found;
  }

  /// Sets the problem and the start, as the engine reads them.
  void state(const TermProblem& term) {
    problem_ = {.source = {.weights = term.source, .total = sum_of(term.source)},
                .target = {.weights = term.target, .total = sum_of(term.target)},
                .mass = {},
                .elastic = {}};
    apply_rule(Unbalanced{term.tau, term.tau}, problem_);
    start_.g = term.start;
    for (double& g : start_.g) g = std::abs(g) < far_away ? g - problem_.target.origin : 0;
  }

  Problem problem_;
  Potentials start_;
  SinkhornEngine engine_;
  SymmetricKernel half_kernel_;
  SymmetricScaling scaling_;
  /// For whichever kernel is in use.
  Buffer room_;
  CostStore stored_cost_;
  RowOperator::Memory rows_;
  Moments moments_;
};

}  // namespace kantor::detail
