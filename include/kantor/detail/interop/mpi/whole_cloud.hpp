#pragma once

#include <memory>
#include <utility>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/interop/mpi/ranks.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

/// The cloud of which each rank's `cost` is some `rows`, if it has few dimensions and the exact
/// engine has a method for its points. Otherwise null on all ranks, as it is if their costs are not
/// clouds with the same targets and metric.
inline std::unique_ptr<CloudRows> whole_cloud(const Ranks& ranks, const Shares& rows,
                                              const GivenCost& cost, const Problem& problem) {
  const UnderWatch unwatched(nullptr);  // or one rank might unwind alone
  const CloudRows* const own = cost.cloud != nullptr ? cost.cloud->rows->cloud() : nullptr;
  const bool suits = own != nullptr && own->dimension() <= tuning::solid_dimension;
  if (ranks.any(!suits) || !suits) return nullptr;
  const int dimension = own->dimension();
  Digest digest = digest_of(own->geometry());
  PointTable y(own->cols(), dimension);
  for (int j = 0; j < own->cols(); ++j) {
    for (int d = 0; d < dimension; ++d) digest.add(y.row(j)[d] = own->target(j, d));
  }
  if (!ranks.agree_on(digest)) return nullptr;
  PointTable x(rows.total, dimension);
  ranks.gather(rows, own->sources().row(0), x.row(0), dimension);
  auto whole = std::make_unique<CloudRows>(std::move(x), y, own->geometry());
  return SimplexEngine::prefers_points(*whole, problem) ? std::move(whole) : nullptr;
}

}  // namespace kantor::detail
