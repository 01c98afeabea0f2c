#include "command/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ostream>
#include <string>

#include "io/error.hpp"

namespace kantor::programs {
namespace {

std::string shown(double value) { return fmt::format("{:.10g}", value); }
std::string shown(std::int64_t value) { return std::to_string(value); }
std::string shown(std::string_view value) { return std::string(value); }
std::string shown(const std::vector<double>& values) {
  return fmt::format("{:.6g}", fmt::join(values, " "));
}

}  // namespace

void print_report(std::ostream& out, const std::vector<Figure>& figures, bool json) {
  if (json) {
    nlohmann::ordered_json object;
    for (const Figure& figure : figures) {
      std::visit([&](const auto& value) { object[std::string(figure.name)] = value; },
                 figure.value);
    }
    out << object.dump() << '\n';
  } else {
    for (const Figure& figure : figures) {
      out << fmt::format("{:<15} {}\n", figure.name,
                         std::visit([](const auto& value) { return shown(value); }, figure.value));
    }
  }
  if (!out.flush()) throw UserError("the result cannot be written to standard output");
}

}  // namespace kantor::programs
