#pragma once

#include <iosfwd>

#include "align/problem.hpp"
#include "command/monitor.hpp"

namespace kantor::programs {

/// Turns what was read into the matrices that relate the points of each side to each other.
///
/// @throws UserError for what the solver would refuse, in terms of the files and options.
/// @throws Interrupted after Ctrl-C.
void build_structures(AlignProblem& problem, const AlignArguments& arguments, Monitor& monitor,
                      std::ostream& messages);

}  // namespace kantor::programs
