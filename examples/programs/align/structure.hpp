#pragma once

#include <iosfwd>
#include <string>

#include "align/arguments.hpp"
#include "io/table.hpp"

namespace kantor::programs {

/// The matrix that relates the rows of `table` to each other. `path` names the table in errors and
/// in the notes that go to `messages`.
///
/// @throws UserError if the options cannot be applied to this table.
[[nodiscard]] Eigen::MatrixXd structure_of(const Matrix& table, const std::string& path,
                                           const StructureOptions& options, int threads,
                                           std::ostream& messages);

}  // namespace kantor::programs
