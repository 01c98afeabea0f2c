#pragma once

#include <memory>
#include <utility>

#include "kantor/detail/base/entry.hpp"
#include "kantor/detail/cost/given.hpp"
#include "kantor/detail/gibbs/grid_accelerator.hpp"

namespace kantor::detail {

KANTOR_ENTRY std::shared_ptr<const Accelerator> make_grid_accelerator(
    Lattice lattice, std::shared_ptr<const CostRows> cost) {
  return std::make_shared<const GridAccelerator>(std::move(lattice), std::move(cost));
}

}  // namespace kantor::detail
