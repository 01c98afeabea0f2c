#pragma once

// The solves behind a Sinkhorn divergence, as the code that uses Eigen sees them.

#include <memory>

#include "kantor/backends.hpp"
#include "kantor/detail/gibbs/plan.hpp"

namespace kantor::detail {

/// An entropic problem on the squared distances between two clouds, with the relative entropy.
struct TermProblem {
  /// A `CloudRows`.
  std::shared_ptr<const CostRows> cost;
  const Array<double>& source;
  const Array<double>& target;
  /// Of the KL penalty on both sides. Infinite under Balanced.
  double tau;
  /// Checked.
  const Sinkhorn& options;
  /// The targets' potentials to start from, or empty.
  const Array<double>& start;
};

/// The *pull* on source i is the sum over j of P(i, j) (x_i - y_j), and likewise on a target. It is
/// half the gradient of the objective in that point.
struct TermSolution {
  Summary summary;
  Array<double> f, g;
  /// Column by column, unless they are left to `pull_of(plan)`. A cloud with itself has the first.
  Array<double> source_pull, target_pull;
  /// Without a cost if the pulls are set.
  GibbsPlan plan;
};

/// Keeps its memory from one solve to the next. A stop throws `Interrupted`.
class TermSolver {
 public:
  virtual ~TermSolver() = default;
  virtual TermSolution solve(const TermProblem& problem) = 0;
  /// For a problem whose targets are its sources.
  virtual TermSolution solve_symmetric(const TermProblem& problem) = 0;
};

// Entry points, defined in engines/terms.hpp.

std::unique_ptr<TermSolver> make_term_solver();
/// The pull on one side of a plan between clouds, in one pass.
Array<double> pull_of(const GibbsPlan& plan, Side side);

}  // namespace kantor::detail
