#pragma once

#include <iosfwd>

#include "io/plan_rows.hpp"

namespace kantor::programs {

/// The dense matrix of doubles, as a NumPy file.
void write_plan_npy(std::ostream& stream, const PlanRows& plan);

/// The header `source,target,mass`, then a line for each positive entry. Points go by their names,
/// or else count from 0. Masses have the fewest digits that read back exactly.
void write_plan_csv(std::ostream& stream, const PlanRows& plan);

}  // namespace kantor::programs
