#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/format.hpp"

// From text to lines and fields, and from a field back to text.
namespace kantor::programs {

struct Line {
  /// Counted from 1, as an editor does.
  std::size_t number = 0;
  std::string_view text = {};
};

struct Lines {
  /// Those that are neither blank nor comments.
  std::vector<Line> content = {};
  /// Those that start with `#`.
  std::vector<Line> comments = {};
  /// Of all kinds.
  std::size_t count = 0;
};

/// Lines end in LF, CRLF or CR. A byte-order mark is passed over.
[[nodiscard]] Lines lines_of(std::string_view text);

using Fields = std::vector<std::string>;

struct Record {
  Line line = {};
  /// Unquoted and trimmed, without the empty ones at the end.
  Fields fields = {};
  /// The number of fields, with those.
  std::size_t slots = 0;

  /// Empty beyond the end.
  [[nodiscard]] const std::string& operator[](std::size_t column) const;
};

/// The field of each record in that column.
[[nodiscard]] Fields cells_in(std::span<const Record> records, std::size_t column);

/// A space as `separator` stands for any run of spaces and tabs, and '\n' for none. A quote that is
/// never closed stays in its field.
[[nodiscard]] Record split(const Line& line, char separator);

/// The positions of the columns that `--columns` lists among `width`, which have `headings` or
/// none.
///
/// @throws UserError for one that is not there.
[[nodiscard]] std::vector<std::size_t> chosen_columns(const Format& format, const Fields& headings,
                                                      std::size_t width);

/// A field that `split` reads back as `text`, and that no spreadsheet takes for a formula.
[[nodiscard]] std::string as_field(std::string_view text);

}  // namespace kantor::programs
