#include "io/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "io/text.hpp"

namespace kantor::programs {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t npos = std::string_view::npos;

/// Whether the mark at `place` has one to three digits before it, as the first mark between
/// thousands does, and three after it.
bool may_group(std::string_view magnitude, std::size_t place) {
  const std::size_t start = magnitude.find_last_not_of(digits, place - 1) + 1;
  return place > start && place - start <= 3 && magnitude[0] != '0' &&
         std::min(magnitude.find_first_not_of(digits, place + 1), magnitude.size()) == place + 4;
}

}  // namespace

std::optional<Number> parse_number(std::string_view field, std::optional<char> decimal) {
  const bool negative = remove_prefix(field, "-") || remove_prefix(field, "\u2212");
  if (!negative) remove_prefix(field, "+");
  if (field.empty() || field.starts_with('-')) return std::nullopt;

  Number number{.mark = field.find('.') == npos ? Mark::none : Mark::point};
  std::string respelt;
  if (decimal) {
    const char grouping = *decimal == '.' ? ',' : '.';
    for (std::size_t k = 0; k < field.size(); ++k) {
      if (field[k] != grouping) {
        respelt += field[k] == ',' ? '.' : field[k];
      } else if (k == 0 || k > field.find(*decimal) || !may_group(field, k)) {
        return std::nullopt;
      }
    }
    field = respelt;
    number.mark = Mark::none;  // Nothing is left to infer from it.
  } else if (const std::size_t comma = field.find(','); comma != npos) {
    const bool doubtful = comma > 0 && comma + 4 == field.size() && may_group(field, comma);
    number.mark = doubtful ? Mark::doubtful_comma : Mark::comma;
    respelt = field;
    respelt[comma] = '.';
    field = respelt;
  }
  const char* const end = field.data() + field.size();
  if (fast_float::from_chars(field.data(), end, number.value).ptr != end) return std::nullopt;
  const bool overflowed = std::isinf(number.value) && field.find_first_of(digits) != npos;
  if (overflowed || std::isnan(number.value)) return std::nullopt;
  if (negative) number.value = -number.value;
  return number;
}

std::optional<std::int64_t> parse_integer(std::string_view field) {
  remove_prefix(field, "+");
  std::int64_t value = 0;
  const char* const end = field.data() + field.size();
  const auto [last, error] = std::from_chars(field.data(), end, value);
  return last == end && error == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace kantor::programs
