#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kantor/detail/cost/shifted.hpp"
#include "kantor/detail/problem/apply_rule.hpp"
#include "kantor/detail/problem/inspect.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

/// An assignment as transport between weights of 1, whose basic plans are matchings: Balanced if it
/// is square, Partial if not, and with a gate Elastic on the costs less the gate.
class AssignmentBySimplex {
 public:
  /// The options must be checked. An infinite gate is none.
  /// @throws InvalidInput for NaN and -inf, which `orientation` helps to name.
  Status solve(const CostRows& cost, Orientation orientation, double gate,
               const NetworkSimplex& options) {
    orientation_ = orientation;
    if (gate == infinity) return solve_whole(cost, options);
    const double used = usable_gate(cost, gate, options.threads);
    Status status = solve_under(*shifted(cost, -used), Elastic{}, options);
    if (status != Status::converged) return status;
    potentials_ = engine_.solution().potentials;
    for (Array<double>* side : {&potentials_.f, &potentials_.g}) {
      for (double& u : *side) u *= used == gate ? 1 : gate / used;
    }
    add_up(cost);
    // A gate far from the costs takes their digits, but still tells how many pairs there are.
    if (!dense::leave_enough_digits(std::abs(gate), mean_size_) && !pairs().empty()) {
      status = solve_under(cost, Partial{.mass = static_cast<double>(pairs().size())}, options);
      add_up(cost);
    }
    return status;
  }

  [[nodiscard]] const Array<CostedEntry>& pairs() const { return engine_.solution().entries; }
  /// As in an `Assignment`.
  [[nodiscard]] const Potentials& potentials() const { return potentials_; }
  [[nodiscard]] double cost() const { return cost_; }

 private:
  /// A gate near the largest double would overflow the objective. Where the costs below it are
  /// nothing beside it, a lower one gives the same pairs, and potentials in proportion.
  static double usable_gate(const CostRows& cost, double gate, int threads) {
    constexpr double highest = 1e250;
    constexpr double negligible = 1e200;
    if (gate <= highest) return gate;
    std::atomic<bool> matters = false;
    RowPasses(cost, threads)
        .each_row([&](int /*i*/, const Row& row, int /*block*/, Worker& /*worker*/) {
          const auto large = [&](double value) {
            return value < gate && std::abs(value) > negligible;
          };
          if (std::any_of(row.values, row.values + row.size, large)) matters = true;
        });
    return matters ? gate : highest;
  }

  Status solve_whole(const CostRows& cost, const NetworkSimplex& options) {
    const double pairs = std::min(cost.rows(), cost.cols());
    const Status status = cost.rows() == cost.cols()
                              ? solve_under(cost, Balanced{}, options)
                              : solve_under(cost, Partial{.mass = pairs}, options);
    if (status != Status::converged) return status;
    potentials_ = engine_.solution().potentials;
    for (double& u : cost.rows() < cost.cols() ? potentials_.f : potentials_.g)
      u += potentials_.mass;
    add_up(cost);
    return status;
  }

  Status solve_under(const CostRows& cost, const AnyRule& rule, const NetworkSimplex& options) {
    Problem problem;
    problem.source.weights.assign(cost.rows(), 1);
    problem.source.total = cost.rows();
    problem.target.weights.assign(cost.cols(), 1);
    problem.target.total = cost.cols();
    apply_rule(rule, problem);
    if (inspector_.inspect(cost, problem, {options.threads, orientation_}).plainly_infeasible)
      return Status::infeasible;
    engine_.reset();
    const Status status = engine_.solve(cost, problem, options, nullptr).status;
    const auto whole = [](const CostedEntry& entry) { return entry.mass == 1; };
    if (status != Status::converged || std::all_of(pairs().begin(), pairs().end(), whole))
      return status;
    // Among tied plans, a direct method need not choose a basic one.
    return engine_.solve_by_pivots(cost, problem, options).status;
  }

  void add_up(const CostRows& cost) {
    Sum total;
    double size = 0;
    for (const CostedEntry& pair : pairs()) {
      const double value = cost.at(pair.source, pair.target);
      total += value;
      size += std::abs(value);
    }
    cost_ = total.value();
    mean_size_ = size / std::max(static_cast<double>(pairs().size()), 1.0);
  }

  Orientation orientation_ = Orientation::given;
  Inspector inspector_;
  SimplexEngine engine_;
  Potentials potentials_;
  double cost_ = 0;
  /// Of the pairs' costs.
  double mean_size_ = 0;
};

}  // namespace kantor::detail
