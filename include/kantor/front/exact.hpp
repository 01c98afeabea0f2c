#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <tuple>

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
    Summary summary;
    with_rows(cost, statement.n(), statement.m(), threads, stored_cost_,
              [&](const CostRows& rows) { summary = run(rows, options, threads); });
    if (summary.status == Status::infeasible) {
      statement.report_infeasible(result);
    } else {
      statement.report(summary, engine_.solution().potentials, result);
    }
    write_plan(result.plan);
  }

 private:
  /// Leaves the plan in `entries_`, in the caller's orientation and in column-major order.
  Summary run(const CostRows& rows, const NetworkSimplex& options, int threads) {
    entries_.clear();
    const Inspector::Settings settings{.threads = threads, .transposed = statement.transposed()};
    if (inspector_.inspect(rows, statement.problem(), settings).plainly_infeasible) {
      return {.status = Status::infeasible};
    }
    const Summary summary = engine_.solve(rows, statement.problem(), options, statement.start());
    if (summary.status == Status::infeasible) return summary;
    entries_.reserve(std::int64_t{rows.rows()} + rows.cols());
    for (Shipment entry : engine_.solution().shipments) {
      if (statement.transposed()) std::swap(entry.source, entry.target);
      entries_.push_back(entry);
    }
    std::sort(entries_.begin(), entries_.end(), [](const Shipment& a, const Shipment& b) {
      return std::tie(a.target, a.source) < std::tie(b.target, b.source);
    });
    return summary;
  }

  template <class Scalar>
  void write_plan(Eigen::SparseMatrix<Scalar>& plan) const {
    plan.resize(statement.n(), statement.m());
    plan.reserve(Eigen::Index{statement.n()} + statement.m());
    const Shipment* entry = entries_.begin();
    for (int j = 0; j < statement.m(); ++j) {
      plan.startVec(j);
      for (; entry != entries_.end() && entry->target == j; ++entry) {
        plan.insertBack(entry->source, j) = static_cast<Scalar>(entry->mass);
      }
    }
    plan.finalize();
  }

  CostStore stored_cost_;
  Inspector inspector_;
  SimplexEngine engine_;
  Array<Shipment> entries_;
};

}  // namespace kantor::detail
