#pragma once

#include <CLI/Validators.hpp>

#include <cmath>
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

template <int least>
CLI::Validator whole_number_from() {
  return number_that_is("a whole number of " + std::to_string(least) + " or more",
                        [](double x) { return x >= least && x == std::floor(x); });
}

/// An empty name, as an unset shell variable gives, must not pass for an absent option.
inline CLI::Validator file_name() {
  return {[](const std::string& typed) -> std::string {
            return typed.empty() ? "the file name is empty" : "";
          },
          ""};
}

}  // namespace kantor::programs
