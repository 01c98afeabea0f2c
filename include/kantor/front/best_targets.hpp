#pragma once

// The target that gets most of each source's mass, under any kind of plan.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <type_traits>

#include "kantor/cost/types.hpp"
#include "kantor/sinkhorn/lazy_plan.hpp"

namespace kantor {
namespace detail {

/// An Eigen visitor that keeps the heaviest entry of each row. A row's entries must arrive from
/// left to right.
class HeaviestEntries {
 public:
  /// Writes to the `rows` numbers at `targets`. With `transposed`, it visits the plan's transpose.
  HeaviestEntries(int* targets, Eigen::Index rows, bool transposed)
      : targets_(targets), transposed_(transposed) {
    masses_.assign(rows, 0);
  }

  template <class Number>
  void init(Number entry, Eigen::Index row, Eigen::Index column) {
    (*this)(entry, row, column);
  }

  template <class Number>
  void operator()(Number entry, Eigen::Index row, Eigen::Index column) {
    const Eigen::Index i = transposed_ ? column : row;
    const Eigen::Index j = transposed_ ? row : column;
    const auto mass = static_cast<double>(entry);
    if (mass <= masses_[i]) return;
    if (std::isnan(mass)) reject("plan(", i, ", ", j, ") is ", mass, ", but must be a number");
    masses_[i] = mass;
    targets_[i] = static_cast<int>(j);
  }

 private:
  int* targets_;
  bool transposed_;
  Array<double> masses_;
};

/// The lowest j with the least C[j] - g[j] among a row's pairs, which may come in any order. It is
/// -1 if none of those differences is finite.
inline int cheapest_column(const Row& row, const double* g) {
  int best = -1;
  double least = infinity;
  for (int k = 0; k < row.size; ++k) {
    const int j = row.column(k);
    const double reduced = row.values[k] - g[j];
    if (reduced < least || (reduced == least && j < best)) {
      least = reduced;
      best = j;
    }
  }
  return best;
}

}  // namespace detail

/// For each source, the target that gets most of its mass: the column of the largest entry in each
/// row of `plan`, which is a dense or sparse matrix or an expression. A tie goes to the lowest
/// index, and a source with no positive entry gets -1. Several sources may get the same target.
///
/// @throws InvalidInput if an entry is NaN.
template <detail::MatrixCost Plan>
[[nodiscard]] Eigen::VectorXi best_targets(const Plan& plan) {
  Eigen::VectorXi targets = Eigen::VectorXi::Constant(plan.rows(), -1);
  if constexpr (detail::SparseCost<Plan>) {
    detail::check_indices(plan);
    using Evaluated = Eigen::SparseMatrix<typename Plan::Scalar,
                                          Plan::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor,
                                          typename Plan::StorageIndex>;
    using Stored = std::conditional_t<detail::StoredSparse<Plan>, Plan, Evaluated>;
    const Stored& stored = plan;
    detail::HeaviestEntries heaviest(targets.data(), plan.rows(), false);
    for (Eigen::Index line = 0; line < stored.outerSize(); ++line) {
      for (typename Stored::InnerIterator entry(stored, line); entry; ++entry)
        heaviest(entry.value(), entry.row(), entry.col());
    }
  } else if (plan.size() > 0) {
    // Eigen visits column by column, which follows a row-major plan's storage in its transpose.
    detail::HeaviestEntries heaviest(targets.data(), plan.rows(), Plan::IsRowMajor);
    if constexpr (Plan::IsRowMajor) {
      plan.transpose().visit(heaviest);
    } else {
      plan.visit(heaviest);
    }
  }
  return targets;
}

/// The same for a `LazyPlan`, in O(n + m) memory and on the threads of its solve. It compares the
/// exponents of the entries, so it can tell apart two that round to the same number. Large clouds
/// in few dimensions and grids are searched by tree, and any other cost takes one pass.
template <class Real>
[[nodiscard]] Eigen::VectorXi best_targets(const LazyPlan<Real>& plan) {
  Eigen::VectorXi targets = Eigen::VectorXi::Constant(plan.rows(), -1);
  if (plan.rows() == 0 || plan.cols() == 0) return targets;
  const detail::PlanFactors& factors = detail::PlanAccess::factors(plan);
  const auto gate = [&](int i) {
    return static_cast<Real>(factors.row_sums[i]) > 0 ? detail::infinity : -detail::infinity;
  };
  // Row i is a multiple of exp((beta[j] - C[i, j]) / epsilon). A tree returns all pairs that tie.
  detail::RowPasses passes;
  passes.bind(detail::PlanAccess::cost(plan), factors.threads);
  passes.each_best_of_row(
      factors.beta.data(), 1, gate,
      [&](int i, const detail::Row& row, int /*block*/, detail::Worker& /*worker*/) {
        targets[i] = detail::cheapest_column(row, factors.beta.data());
      });
  return targets;
}

}  // namespace kantor
