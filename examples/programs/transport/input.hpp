#pragma once

#include <iosfwd>

#include "transport/arguments.hpp"
#include "transport/problem.hpp"

namespace kantor::programs {

/// Reads the files, and says what they hold in `messages`.
///
/// @throws UserError if one is bad, or they do not go together.
[[nodiscard]] Problem read_problem(const Arguments& arguments, const AnyRule& rule,
                                   std::ostream& messages);

}  // namespace kantor::programs
