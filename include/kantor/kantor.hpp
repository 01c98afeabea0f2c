#pragma once

// All of kantor that needs only Eigen.

#include "kantor/solve.hpp"
