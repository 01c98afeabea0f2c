#include "command/formats.hpp"

#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <algorithm>

#include "io/text.hpp"

namespace kantor::programs {
namespace {

/// @throws CLI::ValidationError unless `typed` is one of the `roles`, and was given a file.
std::string checked_role(const CLI::App& app, const std::vector<std::string>& roles,
                         const std::string& typed) {
  std::vector<std::string> given;
  for (const CLI::Option* option : app.parse_order()) {
    const std::string name = lower_case(option->get_single_name());
    if (std::ranges::count(roles, name) > 0) given.push_back(name);
  }
  if (std::ranges::count(given, lower_case(typed)) > 0) return lower_case(typed);
  throw CLI::ValidationError(
      fmt::format("{} is none of this run's inputs: {}", excerpt(typed), fmt::join(given, ", ")));
}

}  // namespace

void Formats::add_options(CLI::App& app, const std::vector<std::string>& roles) {
  app.option_defaults()->group(
      "Reading (for every input, or for one as in --header=source or --columns truth=type)");
  const auto add_flag = [&](const char* name, const char* description, void (*apply)(Format&),
                            bool for_points = false) {
    const auto note = [=, this, &app](const std::string& typed) {
      settings_.push_back(
          {typed == "true" ? "" : checked_role(app, roles, typed), for_points, apply});
    };
    app.add_flag(name)->description(description)->take_all()->each(note);
  };
  const auto add_option = [&](const char* name, const char* type, const char* description,
                              void (*apply)(Format&, const std::string&), bool for_points) {
    const auto note = [=, this, &app](const std::string& typed) {
      const std::size_t equals = typed.find('=');
      const std::string value = typed.substr(equals + 1);
      Format trial;
      apply(trial, value);
      settings_.push_back(
          {equals == std::string::npos ? "" : checked_role(app, roles, typed.substr(0, equals)),
           for_points, [=](Format& format) { apply(format, value); }});
    };
    app.add_option(name)->description(description)->type_name(type)->take_all()->each(note);
  };
  add_flag("--header", "The first row names the columns", [](Format& f) { f.header = true; });
  add_flag("--no-header", "It is data", [](Format& f) { f.header = false; });
  add_flag("--row-names", "The first column names the rows", [](Format& f) { f.row_names = true; });
  add_flag("--no-row-names", "It is data", [](Format& f) { f.row_names = false; });
  add_option(
      "--columns", "A,B:C", "Only these columns of the points, by heading or\nby number from 1",
      [](Format& format, const std::string& list) {
        if (list.empty()) throw CLI::ValidationError("the list is empty");
        format.columns = list;
      },
      /*for_points=*/true);
  add_option(
      "--decimal", "point|comma", "The decimal mark; the other may group thousands",
      [](Format& format, const std::string& typed) {
        const std::string mark = lower_case(typed);
        if (!is_one_of(mark, {"point", "comma", ".", ","}))
          throw CLI::ValidationError(excerpt(typed) + " is not one of point, comma");
        format.decimal = is_one_of(mark, {"point", "."}) ? '.' : ',';
      },
      /*for_points=*/false);
  add_flag(
      "--transpose", "The points are the columns", [](Format& f) { f.transpose = true; },
      /*for_points=*/true);
  add_flag("--skip-empty-rows", "Rows of empty cells are only spacing",
           [](Format& f) { f.skip_empty_rows = true; });
  add_flag("--by-position", "Pair rows and columns in order, whatever their names",
           [](Format& f) { f.by_name = false; });
  add_flag("--by-name", "Pair by name even rows that are only numbered",
           [](Format& f) { f.by_name = true; });
  if (std::ranges::count(roles, "source-labels") > 0)
    add_flag("--match-case", "Labels that differ in letter case are two classes",
             [](Format& f) { f.match_case = true; });
}

Input Formats::input(const std::string& role, const std::string& path) const {
  Input input{path, {.role = role}};
  const bool points = is_one_of(role, {"source", "target", "new-points"});
  for (const Setting& setting : settings_) {
    if (setting.role.empty() && (points || !setting.for_points)) setting.apply(input.format);
  }
  for (const Setting& setting : settings_) {
    if (setting.role == role) setting.apply(input.format);
  }
  return input;
}

}  // namespace kantor::programs
