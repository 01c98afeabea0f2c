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
/// is a finite value too large for a double. With a `decimal` mark, the other may group thousands.
[[nodiscard]] std::optional<Number> parse_number(std::string_view field,
                                                 std::optional<char> decimal = {});

/// The 64-bit integer, in plain digits, that is the whole of `field`.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view field);

}  // namespace kantor::programs
