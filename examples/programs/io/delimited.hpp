#pragma once

#include <string_view>

#include "io/format.hpp"
#include "io/table.hpp"

namespace kantor::programs {

/// Reads a table of numbers from text, as spreadsheets, data frames and people write it. The text
/// has one evident reading and gets it, or is refused.
///
/// @throws UserError with the line, the cause and any option that settles it.
[[nodiscard]] Table read_delimited(std::string_view text, const Format& format = {});

}  // namespace kantor::programs
