#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

#include "io/axis.hpp"
#include "io/contents.hpp"
#include "io/table.hpp"

// The tables that the programs take. The functions that are given a path throw a UserError that
// starts with it, and those given `messages` write a line there on what they read.
namespace kantor::programs {

/// A table whose rows and columns other files may refer to.
struct Sheet {
  std::string path = {};
  Matrix values = {};
  Axis rows = {};
  Axis columns = {};
};

/// With the columns chosen, and transposed, as `format` says.
[[nodiscard]] Table table_in(Contents contents, const Format& format);

/// For a file that a program wrote, with neither a header nor row names.
[[nodiscard]] Table read_array(const std::filesystem::path& path);

/// Finite numbers, with a point in each row.
[[nodiscard]] Sheet read_points(const Input& input, std::ostream& messages);

/// Points in the space of other ones, whose `columns` they get in the same order. `advice` ends the
/// message if they have another number of them.
[[nodiscard]] Sheet read_points_like(const Input& input, const Axis& columns,
                                     std::string_view advice, std::ostream& messages);

/// Finite numbers and `inf`, with `offset` added to each.
[[nodiscard]] Sheet read_costs(const Input& input, double offset, std::ostream& messages);

/// A square table of finite numbers, with its columns in the order of its rows.
[[nodiscard]] Sheet read_distances(const Input& input, std::ostream& messages);

/// Puts a table with a row for each of `sources` and a column for each of `targets` in their order.
[[nodiscard]] Matrix arranged(Sheet sheet, const Axis& sources, const Axis& targets,
                              const Format& format);

/// A weight for each of `points`, from a table of any shape, or `1 / n` each if there is no file.
[[nodiscard]] Eigen::VectorXd read_weights(const Input& input, const Axis& points,
                                           std::ostream& messages);

void say_read(std::ostream& messages, const std::string& path, const std::string& what,
              const Names& remarks);

}  // namespace kantor::programs
