#pragma once

#include <optional>

#include "kantor/detail/line/solver.hpp"
#include "kantor/detail/simplex/few/method.hpp"

namespace kantor::detail {

/// The exact methods that need no basis: for points on a line, and for few points against many.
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
  void forget() { stops_ = 0; }

  /// If nothing is returned, `solution` may have been overwritten.
  std::optional<Summary> try_solve(const Network& network, const NetworkSimplex& options,
                                   ExactSolution& solution) {
    left_guess_ = false;
    const CostRows& cost = network.cost();
    const bool on_line = LineSolver::applies_to(cost);
    if (!on_line && !FewToMany::suits(cost, network.problem())) return std::nullopt;
    if (stops_ >= most_stops && WatchScope::innermost() != nullptr) return std::nullopt;
    std::optional<Summary> summary;
    const bool completed = completes([&] {
      summary = on_line ? line_.solve(cost, network.problem(), options, solution)
                        : FewToMany::solve(network, options, solution);
    });
    if (!completed) {
      ++stops_;
      return std::nullopt;
    }
    left_guess_ = !summary && on_line && line_.has_guess();
    // Another try would fail again, and cost the simplex its progress.
    if (!summary) stops_ = most_stops;
    return summary;
  }

  /// Whether the last try left potentials in the solution that are worth starting from.
  [[nodiscard]] bool left_guess() const { return left_guess_; }

 private:
  /// Only the simplex can go on from a stop, so it takes over a solve that is stopped this often.
  static constexpr int most_stops = 2;

  LineSolver line_;
  /// How often the present solve has been stopped.
  int stops_ = 0;
  bool left_guess_ = false;
};

}  // namespace kantor::detail
