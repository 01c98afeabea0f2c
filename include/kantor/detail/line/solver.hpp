#pragma once

#include <optional>

#include "kantor/backends.hpp"
#include "kantor/detail/line/balanced.hpp"
#include "kantor/detail/line/linear_rules.hpp"
#include "kantor/detail/line/lone_points.hpp"
#include "kantor/detail/line/rows.hpp"
#include "kantor/detail/line/smooth_rules.hpp"
#include "kantor/detail/problem/exact_solution.hpp"

namespace kantor::detail {

/// Exact transport between points in one dimension, under any rule and with no pivots. It keeps
/// only its memory between solves.
class LineSolver {
 public:
  static bool applies_to(const CostRows& cost) {
    return cost.cloud() != nullptr && cost.dimension() == 1;
  }

  /// Fills in `solution`, and returns its summary if that is proven optimal with no loss of digits.
  std::optional<Summary> solve(const CostRows& cost, const Problem& problem,
                               const NetworkSimplex& options, ExactSolution& solution) {
    has_guess_ = false;
    if (options.on_progress) options.on_progress({.marginal_error = 1});
    checkpoint();
    const LineRows rows(*cost.cloud(), rows_);
    RowPasses passes(rows, 1, &passes_);
    const Network network(passes, problem, network_);
    line_.read(network);
    solution.potentials.mass = 0;
    const bool found = line_.is_empty()   ? solve_pinned()
                       : problem.smooth() ? solve_smooth()
                                          : solve_linear(network, solution.potentials.mass);
    if (!found) return std::nullopt;
    // A potential that has no bounds can give way to rounding, and the duality gap shows the price.
    const bool bounded = !problem.smooth() && !problem.balanced();
    if (!bounded) potentials_.make_feasible(line_);
    const bool feasible = !bounded || potentials_.feasible(line_, feasibility);
    if (!write(network, solution)) return std::nullopt;
    solution.attach_loose_points(network);
    checkpoint();
    const Summary summary = solution.certify(problem, Status::converged);
    if (feasible && summary.status == Status::converged && !solution.lost_digits()) return summary;
    has_guess_ = summary.marginal_error < good_guess;
    return std::nullopt;
  }

  /// Whether the last solve failed only in its proof, and so left potentials worth starting from.
  [[nodiscard]] bool has_guess() const { return has_guess_; }

 private:
  /// The relative violation of a dual constraint that rounding explains, along a million points.
  static constexpr double feasibility = 1e-12;
  /// Potentials that miss the marginals by more than this are no start for the simplex.
  static constexpr double good_guess = 1e-3;

  /// Against a zero tau the points of the other side are inactive, and simply join their cheapest
  /// partners. Returns false if a side has no active points for another reason.
  bool solve_pinned() {
    LineSide& side = line_.sources.size() > 0 ? line_.sources : line_.targets;
    side.potential.assign(side.size(), side.rule.upper);
    return side.rule.pinned();
  }

  /// Shots vary a source's potential, so the side with the lower tau is taken for the sources.
  bool solve_smooth() {
    const bool transposed = line_.sources.rule.tau > line_.targets.rule.tau;
    if (transposed) line_.transpose();
    lone_points_.remove(line_);
    const bool found = line_.is_empty() || SmoothRules(line_, staircase_).solve();
    if (transposed) line_.transpose();
    return found;
  }

  bool solve_linear(const Network& network, double& mass_potential) {
    const Problem& problem = network.problem();
    const auto create = [&](const MarginalConstraint& side, const MarginalConstraint& other) {
      return LinearRules::sources_create(side, other, line_.cost.offset);
    };
    if (problem.balanced()) {
      match_weights(line_);
    } else if (problem.mass) {
      const double reward = linear_.solve_partial(line_, *problem.mass);
      mass_potential = reward + std::exchange(line_.cost.offset, -reward);
    } else if (!create(problem.source, problem.target)) {
      linear_.solve_priced(line_, network.cost_limit());
    } else if (!create(problem.target, problem.source)) {
      line_.transpose();
      linear_.solve_priced(line_, network.cost_limit());
      line_.transpose();
    } else {
      return false;
    }
    potentials_.fit(line_);
    return true;
  }

  /// Returns false if a potential is too large to be certified, or a pair too dear to be used.
  bool write(const Network& network, ExactSolution& solution) const {
    bool usable = true;
    const auto scatter = [&](const LineSide& side, int first, Array<double>& potentials) {
      const MarginalConstraint& rule = network.side(first);
      paced_resize(potentials, rule.size());
      each_index(rule.size(), [&](int k) {
        potentials[k] =
            rule.smooth() && network.active(first + k) ? rule.lone_potential(k) : -infinity;
      });
      each_index(side.size(), [&](int k) {
        usable = usable && side.potential[k] < far_away;
        potentials[side.index[k]] = side.potential[k];
      });
    };
    scatter(line_.sources, 0, solution.potentials.f);
    scatter(line_.targets, network.sources(), solution.potentials.g);
    solution.entries.clear();
    solution.entries.reserve(network.points());
    each_index(static_cast<int>(line_.plan.size()), [&](int e) {
      const PlanEntry& entry = line_.plan[e];
      const int i = line_.sources.index[entry.source];
      const int j = line_.targets.index[entry.target];
      const double cost = network.cost().at(i, j);
      usable = usable && cost < network.cost_limit();
      solution.entries.push_back({{i, j, entry.mass}, cost});
    });
    return usable;
  }

  LineRows::Memory rows_;
  RowPasses::Memory passes_;
  Network::Memory network_;
  Line line_;
  LinearRules linear_;
  LonePoints lone_points_;
  Staircase staircase_;
  LinePotentials potentials_;
  bool has_guess_ = false;
};

}  // namespace kantor::detail
