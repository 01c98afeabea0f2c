#pragma once

#include <CLI/App.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "io/number.hpp"
#include "io/text.hpp"

// Checks on an option's value, with messages that say what was wanted.
namespace kantor::programs {

inline CLI::Validator number_that_is(const std::string& wanted, bool (*accepts)(double)) {
  return {[=](const std::string& typed) -> std::string {
            const auto number = parse_number(typed);
            if (number && typed.find(',') != std::string::npos) {
              return excerpt(typed) + " has a comma; give one number, with a decimal point";
            }
            return number && accepts(number->value) ? "" : excerpt(typed) + " is not " + wanted;
          },
          ""};
}

inline CLI::Validator finite_number() {
  return number_that_is("a finite number", [](double x) { return std::isfinite(x); });
}

inline CLI::Validator positive_number() {
  return number_that_is("a finite number above 0",
                        [](double x) { return std::isfinite(x) && x > 0; });
}

inline CLI::Validator non_negative_number() {
  return number_that_is("a number of 0 or more", [](double x) { return x >= 0; });
}

/// For `Option::transform`. It respells the number in plain digits, since CLI11 would read "010" as
/// octal and refuse "1e5".
inline CLI::Validator whole_number(int least, double most = std::numeric_limits<double>::max()) {
  return {[=](std::string& typed) -> std::string {
            const auto number = parse_number(typed);
            if (!number || typed.find(',') != std::string::npos || number->value < least ||
                number->value > most || number->value != std::floor(number->value)) {
              return most < std::numeric_limits<double>::max()
                         ? fmt::format("{} is not a whole number from {} to {}", excerpt(typed),
                                       least, most)
                         : fmt::format("{} is not a whole number of {} or more", excerpt(typed),
                                       least);
            }
            const bool digits = typed.find_first_not_of("+0123456789") == std::string::npos;
            // A seed has more digits than a double.
            typed = digits && number->value > 0 ? typed.substr(typed.find_first_not_of("+0"))
                                                : fmt::format("{:.0f}", std::abs(number->value));
            return "";
          },
          ""};
}

/// An empty name, as an unset shell variable gives, must not pass for an absent option.
inline CLI::Validator file_name() {
  return {[](const std::string& typed) -> std::string {
            return typed.empty() ? "the file name is empty" : "";
          },
          ""};
}

}  // namespace kantor::programs
