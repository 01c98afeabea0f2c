#pragma once

#include <cstddef>
#include <span>

#include "io/fields.hpp"

namespace kantor::programs {

/// Where the numbers lie in delimited text.
struct Layout {
  char separator = ',';
  /// The position among the lines of the first row of data; titles and headers come before it.
  std::size_t first_row = 0;
  /// The fields from `first_column` up to `end_column` hold the numbers.
  std::size_t first_column = 0;
  std::size_t end_column = 0;
  /// Whether the header says that the first field of a row is its index or name.
  bool labelled = false;
  /// Whether a header has a heading for each column.
  bool headed = false;

  [[nodiscard]] std::size_t width() const { return end_column - first_column; }
};

/// The data starts at the first line that could be data, even a damaged one: better an error
/// about that line than a result without it.
///
/// @throws UserError if there is no such line.
[[nodiscard]] Layout find_layout(std::span<const Line> lines);

}  // namespace kantor::programs
