#pragma once

#include <string_view>

#include "io/table.hpp"

namespace kantor::programs {

/// Reads a table of numbers from text, as spreadsheets, data frames and people write it.
/// What is left out is told in the table's notes.
///
/// @throws UserError, naming the line, for what is damaged or could be read in two ways.
[[nodiscard]] Table read_delimited(std::string_view text);

}  // namespace kantor::programs
