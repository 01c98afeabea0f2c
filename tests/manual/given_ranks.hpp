// What the blocks of code in docs/mpi.md take as given.
#pragma once

#include "mpi/world.hpp"

namespace manual {

struct GivenRanks {
  Eigen::MatrixXd own_x{{0, 1}, {2, static_cast<double>(testing::world_rank())}};
  Eigen::VectorXd own_a = Eigen::VectorXd::Constant(2, 0.5 / testing::world_size());
  Eigen::MatrixXd y{{1, 1}, {3, 0}, {0, 2}};
  Eigen::VectorXd b{{0.5, 0.25, 0.25}};
};

}  // namespace manual
