#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <variant>
#include <vector>

namespace kantor::programs {

/// One named value of a result.
struct Figure {
  std::string_view name;
  std::variant<std::string_view, double, std::int64_t, std::vector<double>> value;
};

/// Prints a figure a line or, with `json`, one object in which a number that is not finite is null.
void print_report(std::ostream& out, const std::vector<Figure>& figures, bool json);

}  // namespace kantor::programs
