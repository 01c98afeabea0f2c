#pragma once

// All of kantor that needs only Eigen.

#include "kantor/gromov/distances.hpp"
#include "kantor/gromov/solve.hpp"
#include "kantor/solve.hpp"
