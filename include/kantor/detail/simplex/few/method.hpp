#pragma once

// Exact transport between few points and many, under any rule.
//
// In the simplex nearly all of the many are leaves, and each pivot moves the potentials of
// thousands of them. But the potentials of the few determine all the others, so this method
// maximises the dual over those alone (ascent.hpp). Samples bring them near the optimum
// (rounds.hpp), where only a small share of the many can still change supplier (listing.hpp). The
// whole takes a few passes over the cost.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kantor/detail/simplex/few/rounds.hpp"

namespace kantor::detail {

/// Either proves an optimum or leaves the problem to the simplex, which also reports every stop,
/// limit and infeasibility.
class FewToMany {
 public:
  static bool suits(const CostRows& cost, const Problem& problem) {
    if (!is_lopsided(cost, problem.balanced())) return false;
    // The simplex solves these with hardly a pivot.
    if (problem.source.total == 0 || problem.target.total == 0 || problem.mass == 0 ||
        (problem.smooth() && (problem.source.pinned() || problem.target.pinned())))
      return false;
    // A cost whose rows lie on several MPI ranks has a finder, and cannot be read on threads.
    return cost.cloud() != nullptr || cost.finder() == nullptr;
  }

  /// If nothing is returned, `solution` may have been overwritten.
  static std::optional<Summary> solve(const Network& network, const NetworkSimplex& options,
                                      ExactSolution& solution) {
    few::Rounds rounds(network, options);
    if (!rounds.solve(solution)) return std::nullopt;
    checkpoint();
    solution.attach_loose_points(network);
    checkpoint();
    Summary summary;
    try {
      summary = solution.certify(network.problem(), Status::converged);
    } catch (const InvalidInput&) {
      return std::nullopt;  // These potentials overflow, and those of the simplex may not.
    }
    if (summary.status != Status::converged || !is_accurate(network.problem(), summary, solution))
      return std::nullopt;
    summary.iterations = rounds.steps();
    return summary;
  }

 private:
  static bool is_lopsided(const CostRows& cost, bool balanced) {
    namespace limits = few::tuning;
    const std::int64_t few = std::min(cost.rows(), cost.cols());
    const std::int64_t many = std::max(cost.rows(), cost.cols());
    const int pairs = balanced ? limits::few_pairs_for_each_many_if_balanced()
                               : limits::few_pairs_for_each_many();
    return few >= limits::fewest_of_few() && many >= limits::fewest_of_many() &&
           many >= limits::many_for_each_few() * few && few * few <= pairs * many &&
           cost.entries() >= few * many / limits::sparsest;
  }

  /// The certificate allows for the rounding of the potentials, however large. Where they dwarf the
  /// costs that the plan uses, the simplex has ways to keep more digits.
  static bool is_accurate(const Problem& problem, const Summary& summary,
                          const ExactSolution& solution) {
    constexpr double largest_gap = ExactSolution::accuracy / 100;
    if (summary.duality_gap <= largest_gap * std::abs(summary.objective)) return true;
    // The penalty of a plan that costs nothing may be all rounding error, and has no digits to
    // keep.
    if (problem.smooth() && summary.cost == 0) return true;
    double terms = std::abs(summary.objective - summary.cost);
    for (const CostedEntry& entry : solution.entries) terms += std::abs(entry.mass * entry.cost);
    return summary.duality_gap <= largest_gap * terms;
  }
};

}  // namespace kantor::detail
