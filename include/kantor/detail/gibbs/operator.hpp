#pragma once

// All the work of Sinkhorn that grows with n * m. The scaling loop handles vectors only, and
// neither knows nor cares where the kernel matrix is kept or computed.

#include <memory>

#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/gibbs/plan.hpp"
#include "kantor/detail/gibbs/truncated_plan.hpp"

namespace kantor::detail {

class GroupedPlan;
struct ScaledKernel;

/// The passes of one solve over one cost. Here u and v are Sinkhorn's scaling factors, and alpha
/// and beta are potentials.
///
/// Callbacks may be called on several threads, once for each row, and results must not depend on
/// how many threads there are.
class GibbsOperator {
 public:
  /// How far the kernel may be from the exact one.
  struct Settings {
    double epsilon = 1;
    /// Entries below exp(floor) may be dropped. Unless the kernel is `precise`, so may any that
    /// together are a small share of the tolerance in their row.
    double floor = least_exponent;
    /// When false, entries may be rounded to the precision of `float`.
    bool precise = false;
    /// The relative error that the sums are meant to reach.
    double tolerance = 0;
  };
  /// `scale(first, count, values)` turns (K v)[i] into u[i], in place, for consecutive rows.
  using RowScaling = FunctionView<void(int, int, double*)>;
  /// `settle(i, row)` sets the factor and the sum of the plan's row i.
  using RowSettling = FunctionView<void(int, GibbsRow)>;

  virtual ~GibbsOperator() = default;

  /// Positive if passes skip far pairs in a space of this dimension, so that a large epsilon is
  /// better left to a sample of the points.
  [[nodiscard]] virtual int local_dimension() const { return 0; }
  /// Whether `measure` stores no entries, so that a stop may cut it short and still leave a plan.
  [[nodiscard]] virtual bool plan_is_lazy() const { return false; }
  /// A bound on what a row takes in a sweep, in the time of one multiplication of a matrix product.
  [[nodiscard]] virtual double most_work_per_row(double /*epsilon*/) const { return infinity; }
  /// About what it takes Newton's method to finish, in the time of sweeps.
  [[nodiscard]] virtual double newton_sweeps() const { return 100; }

  /// Fixes the kernel K[i, j] = exp((alpha[i] - C[i, j] + beta[j]) / epsilon) that `sweep` and
  /// `truncate` use. A beta of -inf leaves a column out, and an alpha of +inf a row; every other
  /// alpha is replaced by min_j C[i, j] - beta[j], or by up to a few dozen epsilons more.
  virtual void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) = 0;
  /// sums = K' u, where `scale` makes u from K v. Both products must see the same entries.
  virtual void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) = 0;
  /// A bound on the relative error of the entries that sweeps keep, beyond that of their type.
  [[nodiscard]] virtual double sweeping_error() const { return 0; }
  /// Hands `plan` the rows of diag(u) K diag(v), or random samples of them with the same expected
  /// entries. Newton's preconditioner and the search for cut-off parts use that sparse plan.
  virtual void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) = 0;
  /// Sets such a plan between groups of points, if the kernel has any.
  virtual bool group(const ScaledKernel& /*plan*/, GroupedPlan& /*grouped*/) { return false; }

  // The rest work from the cost itself, with errors well within the tolerance, and leave the kernel
  // as it is, except that it must be built again after `measure`.

  /// alpha[i] = min_j C[i, j] - beta[j].
  virtual void row_minima(const Array<double>& beta, Array<double>& alpha) = 0;
  /// softmins[j] = -epsilon log sum_i exp((alpha[i] - C[i, j]) / epsilon).
  virtual void column_softmins(const Array<double>& alpha, double epsilon,
                               Array<double>& softmins) = 0;
  /// The same to a few digits.
  virtual void guess_softmins(const Array<double>& alpha, double epsilon, Array<double>& softmins) {
    column_softmins(alpha, epsilon, softmins);
  }
  /// Completes a plan from its epsilon and beta: `settle` for each row, then the column sums, and
  /// row_costs[i] = sum_j P[i, j] C[i, j], of which only the total matters unless epsilon is far
  /// above the costs. The vectors over the rows already have their size.
  virtual void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) = 0;
  /// A bound on the L1 distance between the plan and the entries that the last `measure` summed, as
  /// a share of the mass, if that is more than rounding. It counts against the tolerance.
  [[nodiscard]] virtual double measuring_error() const { return 0; }
  /// Lets the next `measure` alone have about this much of such an error, if that saves time. It
  /// then also bounds the relative error of the value. False if this operator has no such choice.
  virtual bool allow_measuring_error(double /*error*/) { return false; }
};

/// A cost with a quicker way through those passes than reading its rows. Every member may be called
/// from several threads at once.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// The result must not outlive this object.
  [[nodiscard]] virtual std::unique_ptr<GibbsOperator> make_operator(int threads) const = 0;
  /// product = P * values, or P' * values.
  virtual void apply(const PlanFactors& plan, Orientation orientation,
                     MatrixView<const double> values, MatrixView<double> product) const = 0;
  /// If so, `apply` is never given a plan without them.
  [[nodiscard]] virtual bool needs_row_factors() const { return true; }
};

}  // namespace kantor::detail
