#pragma once

// All the solvers, distances and barycenters. Domain adaptation is in kantor/adapt.hpp, since it is
// slower to compile.

#ifndef __cpp_concepts
#error "kantor needs C++20: compile with -std=c++20"
#else
#include "kantor/assign.hpp"
#include "kantor/barycenters.hpp"
#include "kantor/batch.hpp"
#include "kantor/distances.hpp"
#include "kantor/gaussian.hpp"
#include "kantor/grid.hpp"
#include "kantor/gromov.hpp"
#include "kantor/pairwise.hpp"
#include "kantor/solve.hpp"
#include "kantor/structures.hpp"
#endif
