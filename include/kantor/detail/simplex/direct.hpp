#pragma once

#include <optional>
#include <utility>

#include "kantor/detail/dense/method.hpp"
#include "kantor/detail/line/solver.hpp"
#include "kantor/detail/simplex/few/method.hpp"

namespace kantor::detail {

/// The exact methods for special problems: points on a line, few points against many, and small
/// dense tables.
///
/// Each either proves an optimum or leaves the problem to the simplex, which also reports every
/// stop, limit and infeasibility.
class DirectMethods {
 public:
  /// As opposed to the cloud's stored costs.
  static bool prefer_points(const CostRows& cloud, const Problem& problem) {
    return LineSolver::applies_to(cloud) ||
           (FewToMany::suits(cloud, problem) &&
            cloud.dimension() <= few::tuning::most_computed_dimensions);
  }

  /// The next solve does not go on with one that was stopped.
  void forget_stops() { stops_ = 0; }
  /// Nor does it start from the last answer.
  void forget_answer() { has_dense_answer_ = false; }

  /// If nothing is returned, `solution` may have been overwritten.
  std::optional<Summary> try_solve(const Network& network, const NetworkSimplex& options,
                                   const Potentials* start, ExactSolution& solution) {
    left_guess_ = false;
    const bool resumes = std::exchange(has_dense_answer_, false);
    const Method method = choose(network.cost(), network.problem());
    if (method == Method::none) return std::nullopt;
    if (stops_ >= most_stops && WatchScope::innermost() != nullptr) return std::nullopt;
    std::optional<Summary> summary;
    const bool completed = completes([&] {
      if (method == Method::line) {
        summary = line_.solve(network.cost(), network.problem(), options, solution);
      } else if (method == Method::few) {
        summary = FewToMany::solve(network, options, solution);
      } else {
        summary = dense_.solve(network, options, start, resumes, solution);
        has_dense_answer_ = summary.has_value();
      }
    });
    if (!completed) {
      ++stops_;
      return std::nullopt;
    }
    left_guess_ = !summary && method == Method::line && line_.has_guess();
    // Another try would fail again, and cost the simplex its progress.
    if (!summary) stops_ = most_stops;
    return summary;
  }

  /// Whether the last try left potentials in the solution that are worth starting from.
  [[nodiscard]] bool left_guess() const { return left_guess_; }

 private:
  enum class Method { none, line, few, dense };

  /// Only the simplex can go on from a stop, so it takes over a solve that is stopped this often.
  static constexpr int most_stops = 2;

  static Method choose(const CostRows& cost, const Problem& problem) {
    if (LineSolver::applies_to(cost)) return Method::line;
    if (FewToMany::suits(cost, problem)) return Method::few;
    return DenseMethod::suits(cost, problem) ? Method::dense : Method::none;
  }

  LineSolver line_;
  DenseMethod dense_;
  /// How often the present solve has been stopped.
  int stops_ = 0;
  bool left_guess_ = false;
  bool has_dense_answer_ = false;
};

}  // namespace kantor::detail
