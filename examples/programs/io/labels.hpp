#pragma once

#include <iosfwd>

#include "io/axis.hpp"

namespace kantor::programs {

/// A label for each of `rows`, in their order, and "" for a blank. If all are numbers, they are
/// 64-bit integers in their plainest spelling. `classes` are the labels to expect, if any are
/// known. Says what was read in `messages`.
///
/// @throws UserError, starting with the name of the file.
[[nodiscard]] Names read_labels(const Input& input, const Axis& rows, const Names& classes,
                                std::ostream& messages);

/// Those that are not blank, each once: integers by size, and otherwise in alphabetical order.
[[nodiscard]] Names distinct_labels(Names labels);

}  // namespace kantor::programs
