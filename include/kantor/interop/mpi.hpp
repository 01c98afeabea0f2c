#pragma once

// Both back ends over MPI, for a cost whose rows are divided among several processes.

#include <mpi.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <type_traits>

#include "kantor/interop/mpi/driver.hpp"

namespace kantor {
namespace detail {

/// The cost as one that is read along its rows, since ranks cannot exchange the sides.
template <Cost C>
decltype(auto) along_rows(const C& cost) {
  if constexpr (!is_transposed<C>) {
    return (cost);
  } else if constexpr (SparseCost<C>) {
    check_indices(cost);
    return Eigen::SparseMatrix<typename C::Scalar, Eigen::RowMajor, typename C::StorageIndex>(cost);
  } else {
    using Matrix = Eigen::Matrix<ScalarOf<C>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    if constexpr (ReadableInPlace<C>) {
      return Eigen::Map<const Matrix, 0, Stride>(cost.data(), cost.rows(), cost.cols(),
                                                 Stride(cost.rowStride(), cost.colStride()));
    } else {
      require_memory("a cost", cost.rows(), cost.cols(), sizeof(ScalarOf<C>), pass_a_computed_cost);
      return Matrix(cost.template cast<ScalarOf<C>>().matrix());
    }
  }
}

}  // namespace detail

namespace mpi {

/// As `kantor::ResultOf`, except that a dense plan is always row-major.
template <Cost C, Backend Method = NetworkSimplex>
using ResultOf =
    kantor::ResultOf<std::remove_cvref_t<decltype(detail::along_rows(std::declval<const C&>()))>,
                     Method>;

/// `kantor::solve` for a problem whose sources are divided among the ranks of `communicator`, all
/// of which must call this at once.
///
/// `cost` and `source` are this rank's rows, of which there may be none, counted from 0. `target`,
/// `rule` and the options of `method` must be the same on all ranks, apart from `threads`,
/// `time_limit` and `on_progress`. A stop on any rank stops all. The result has this rank's rows of
/// `plan` and of `f`; all else in it is about the whole problem, and the same on every rank.
///
/// @throws InvalidInput on every rank, if `kantor::solve` would for any rank's input or the ranks
///     disagree. If anything else is thrown on a rank, by a cost, a callback or an allocation, the
///     other ranks throw `std::runtime_error` with its message.
template <Cost C, class Source, class Target, MassRule Rule = Balanced,
          Backend Method = NetworkSimplex>
[[nodiscard]] ResultOf<C, Method> solve(MPI_Comm communicator, const C& cost,
                                        const Eigen::DenseBase<Source>& source,
                                        const Eigen::DenseBase<Target>& target,
                                        const Rule& rule = {}, const Method& method = {}) {
  const detail::Ranks ranks(communicator);
  ResultOf<C, Method> result;
  ranks.lockstep().run([&] {
    detail::SharedDriver driver(ranks);
    const auto& rows = detail::along_rows(cost);
    driver.read(rows, source, target, rule);
    driver.solve(rows, method, result);
  });
  return result;
}

}  // namespace mpi
}  // namespace kantor
