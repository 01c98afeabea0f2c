#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kantor::programs {

/// How a number marks its fraction.
enum class Mark {
  none,
  point,
  comma,
  /// As in "1,234", where the comma may as well group thousands.
  doubtful_comma,
};

struct Number {
  double value = 0;
  Mark mark = Mark::none;
};

/// The number that is the whole of `field`, whatever the locale. "inf" is one; "nan" is not, nor
/// is a finite value too large for a double.
[[nodiscard]] std::optional<Number> parse_number(std::string_view field);

/// The 64-bit integer, in plain digits, that is the whole of `field`.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view field);

/// Whether a field is a number, or was meant to be: "1.5 cm", "$3", "n/a". No heading is.
[[nodiscard]] bool resembles_number(std::string_view field);

/// Whether `text` starts with what a spreadsheet writes for a failed cell, such as `#DIV/0!`.
[[nodiscard]] bool is_spreadsheet_error(std::string_view text);

}  // namespace kantor::programs
