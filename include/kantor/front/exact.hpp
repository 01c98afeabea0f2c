#pragma once

#include <Eigen/SparseCore>
#include <cstdint>
#include <numeric>
#include <optional>

#include "kantor/core/watch.hpp"
#include "kantor/cost/inspect.hpp"
#include "kantor/front/statement.hpp"
#include "kantor/simplex/engine.hpp"

namespace kantor::detail {

/// Takes a stated problem through the simplex to a result.
class ExactDriver {
 public:
  template <class C>
  using Plan = Eigen::SparseMatrix<ScalarOf<C>>;

  Statement statement;

  void reset() { engine_.reset(); }

  template <class C>
  void solve(const C& cost, const NetworkSimplex& options, Result<Plan<C>>& result) {
    const int threads = checked_threads(options);
    simplex_memory.require(statement.n(), statement.m());
    Watch<Progress> watch("NetworkSimplex::time_limit", options.time_limit, options.on_progress,
                          {.marginal_error = 1});
    const NetworkSimplex watched{options.max_iterations, threads, watch.callback()};
    Summary summary;
    const bool reached_engine = completes([&] {
      // A cost that is quick to check is checked even after a stop, and then gives a lower bound.
      std::optional<Grace> grace(std::in_place, grace_for(statement.problem()));
      with_rows(
          cost, statement.n(), statement.m(), threads, stored_cost_, [&](const CostRows& rows) {
            const bool may_be_feasible = inspect(rows, threads);
            grace.reset();
            summary = may_be_feasible
                          ? engine_.solve(rows, statement.problem(), watched, statement.start())
                          : Summary{.status = Status::infeasible};
          });
    });
    if (!reached_engine) summary = engine_.give_up(statement.problem(), floor_of(cost));
    result.plan.resize(statement.n(), statement.m());
    if (summary.status == Status::infeasible) return statement.report_infeasible(result);
    statement.report(summary, engine_.solution().potentials, result);
    write_plan(result.plan);
  }

 private:
  template <class C>
  static std::optional<double> floor_of(const C& cost) {
    if constexpr (CloudCost<C>) return CloudAccess::rows(cost)->known_floor();
    return std::nullopt;
  }

  /// False if no plan can exist.
  bool inspect(const CostRows& rows, int threads) {
    const Inspector::Settings settings{.threads = threads, .transposed = statement.transposed()};
    return !inspector_.inspect(rows, statement.problem(), settings).plainly_infeasible;
  }

  /// Fills an empty plan by two counting sorts, by row and then by column, since a stopped solve
  /// has no time to compare millions of entries.
  template <class Scalar>
  void write_plan(Eigen::SparseMatrix<Scalar>& plan) {
    const Array<Shipment>& shipments = engine_.solution().shipments;
    const auto row = statement.transposed() ? &Shipment::target : &Shipment::source;
    const auto column = statement.transposed() ? &Shipment::source : &Shipment::target;
    const std::int64_t most = std::int64_t{statement.n()} + statement.m();
    int* const starts = plan.outerIndexPtr();
    row_ends_.assign(statement.n() + 1, 0);
    for (const Shipment& shipment : shipments) {
      ++row_ends_[shipment.*row + 1];
      ++starts[shipment.*column];
    }
    std::partial_sum(row_ends_.begin(), row_ends_.end(), row_ends_.begin());
    std::partial_sum(starts, starts + statement.m() + 1, starts);
    by_row_.reserve(most);
    by_row_.resize(shipments.size());
    for (int k = 0; k < shipments.size(); ++k) by_row_[row_ends_[shipments[k].*row]++] = k;

    plan.reserve(most);
    plan.resizeNonZeros(shipments.size());
    for (std::int64_t k = shipments.size() - 1; k >= 0; --k) {
      const Shipment& shipment = shipments[by_row_[k]];
      const int place = --starts[shipment.*column];
      plan.innerIndexPtr()[place] = shipment.*row;
      plan.valuePtr()[place] = static_cast<Scalar>(shipment.mass);
    }
  }

  CostStore stored_cost_;
  Inspector inspector_;
  SimplexEngine engine_;
  Array<int> row_ends_, by_row_;
};

}  // namespace kantor::detail
