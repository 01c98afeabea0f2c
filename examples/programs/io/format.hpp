#pragma once

#include <fmt/format.h>
#include <Eigen/Core>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace kantor::programs {

/// What the user has said about one input. Whatever is unset must be evident from the file.
struct Format {
  /// The input's name on the command line, such as "source" or "target-labels".
  std::string role = "source";

  std::optional<bool> header = {};
  std::optional<bool> row_names = {};
  /// '.' or ','.
  std::optional<char> decimal = {};
  /// As `--columns` lists them. Empty for all.
  std::string columns = {};
  /// Whether names pair its rows or columns with another file's, or their order does.
  std::optional<bool> by_name = {};
  bool skip_empty_rows = false;
  bool transpose = false;
  bool match_case = false;

  /// Whether the caller can use a table of that shape. Where it can tell, that settles doubts.
  std::function<bool(Eigen::Index rows, Eigen::Index columns)> fits = {};

  /// What to type to set a flag, or an option with a value, for this input alone.
  [[nodiscard]] std::string flag(std::string_view name) const {
    return fmt::format("--{}={}", name, role);
  }
  [[nodiscard]] std::string option(std::string_view name, std::string_view value) const {
    return fmt::format("--{} {}={}", name, role, value);
  }
};

struct Input {
  /// Empty if the input was not given.
  std::string path = {};
  Format format = {};
};

}  // namespace kantor::programs
