#pragma once

#include <optional>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/problem/inspect.hpp"
#include "kantor/detail/problem/oriented_problem.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

template <>
class DriverOf<NetworkSimplex> final : public LinearDriver<NetworkSimplex> {
 public:
  void reset() override { engine_.reset(); }

  void solve(const LinearCall& call, const NetworkSimplex& method, SparseOutput& plan) override {
    const GivenCost& cost = call.cost;
    const int n = call.weights.source.size();
    const int m = call.weights.target.size();
    const OrientedProblem oriented(call);
    const Problem& problem = oriented.problem();
    WatchedBackend<NetworkSimplex> watched(method, cost.precision);
    const int threads = watched.options.threads;
    Summary summary;
    const bool reached_engine = completes([&] {
      // A cost that is quick to check is checked even after a stop, and then gives a lower bound.
      std::optional<Grace> grace(std::in_place, grace_for(problem));
      const auto solve_on = [&](const CostRows& rows) {
        const bool infeasible =
            inspector_.inspect(rows, problem, {threads, cost.orientation}).plainly_infeasible;
        grace.reset();
        summary = infeasible ? Summary{.status = Status::infeasible}
                             : engine_.solve(rows, problem, watched.options, call.start);
      };
      const bool computed =
          cost.cloud != nullptr && SimplexEngine::prefers_points(*cost.cloud->rows, problem);
      computed ? cost.read(solve_on) : with_rows(cost, threads, stored_cost_, solve_on);
    });
    if (!reached_engine)
      summary = engine_.give_up(
          problem, cost.cloud != nullptr ? cost.cloud->rows->known_floor() : std::nullopt);
    if (summary.status == Status::infeasible) {
      plan.make_room(0);
      return oriented.report_infeasible();
    }
    oriented.report(summary, engine_.solution().potentials);
    writer_.write(engine_.solution().entries, n, m, cost.orientation, plan);
  }

 private:
  CostStore stored_cost_;
  Inspector inspector_;
  SimplexEngine engine_;
  ColumnWriter writer_;
};

}  // namespace kantor::detail
