#pragma once

// Balanced problems that are small enough to be read again and again: assignments of up to a
// thousand points a side, and others of up to a few hundred.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "kantor/backends.hpp"
#include "kantor/detail/dense/matcher.hpp"
#include "kantor/detail/dense/transport.hpp"

namespace kantor::detail {

/// Either proves an optimum or leaves the problem to the simplex, which also reports every limit
/// and infeasibility, and any stop that comes before the answer.
class DenseMethod {
 public:
  static bool suits(const CostRows& cost, const Problem& problem) {
    return problem.balanced() && cost.resident() && !cost.sparse() && cost.entries() > 0 &&
           dense::Matcher::suits(cost) &&
           std::min(cost.rows(), cost.cols()) <= dense::tuning::most_annealed_rows;
  }

  /// Starts from `start` if that is given or else, if it `resumes`, from its last answer, which had
  /// the same shape. If nothing is returned, `solution` may have been overwritten.
  std::optional<Summary> solve(const Network& network, const NetworkSimplex& options,
                               const Potentials* start, bool resumes, ExactSolution& solution) {
    const CostRows& cost = network.cost();
    const Problem& problem = network.problem();
    const auto& report = options.on_progress;
    if (report && !report({.marginal_error = 1})) unwind();
    checkpoint();
    const bool had_pairs = std::exchange(has_pairs_, false);
    const std::int64_t limit = options.max_iterations.value_or(INT64_MAX);
    std::int64_t iterations = 0;
    if (is_assignment(problem)) {
      table_.view(cost);
      has_pairs_ =
          (resumes && had_pairs ? matcher_.resume(table_) : matcher_.solve(table_, infinity)) ==
          dense::Matcher::Outcome::solved;
      iterations = matcher_.searches();
      if (!has_pairs_ || iterations > limit) return std::nullopt;
      read_pairs(problem.source.weights[0], solution);
    } else {
      const double* const g = start != nullptr ? start->g.data() : nullptr;
      if (!transport_.solve(cost, problem, g, resumes && !had_pairs, limit, solution))
        return std::nullopt;
      iterations = transport_.pivots();
    }
    solution.attach_loose_points(network);
    Summary summary = solution.certify(problem, Status::converged);
    summary.iterations = iterations;
    if (summary.status != Status::converged) return std::nullopt;
    if (report && !report({.iterations = iterations})) summary.status = Status::stopped;
    return summary;
  }

 private:
  /// With as many equal weights on each side, some optimal plan is a permutation.
  static bool is_assignment(const Problem& problem) {
    const auto equal = [](const Array<double>& weights) {
      return std::equal(weights.begin() + 1, weights.end(), weights.begin());
    };
    return problem.source.size() == problem.target.size() && problem.source.total > least_factor &&
           problem.source.total < largest_factor && equal(problem.source.weights) &&
           equal(problem.target.weights);
  }

  void read_pairs(double weight, ExactSolution& solution) const {
    const int n = table_.rows();
    solution.entries.resize(n);
    solution.potentials.f.resize(n);
    solution.potentials.g.resize(n);
    solution.potentials.mass = 0;
    for (int i = 0; i < n; ++i) {
      const int j = matcher_.column_of(i);
      solution.entries[i] = {{i, j, weight}, table_.row(i)[j]};
      solution.potentials.f[i] = matcher_.f(i);
      solution.potentials.g[j] = matcher_.g(j);
    }
  }

  dense::Table table_;
  dense::Matcher matcher_;
  /// Whether the matcher solved the last problem.
  bool has_pairs_ = false;
  dense::Transport transport_;
};

}  // namespace kantor::detail
