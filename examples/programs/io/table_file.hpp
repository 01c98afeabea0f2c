#pragma once

#include <filesystem>
#include <iosfwd>

#include "io/table.hpp"

// Each writes a NumPy array if `name` ends in `.npy`, and otherwise text, with tabs for `.tsv` and
// else commas. Text has a header only if its rows or columns have names.
namespace kantor::programs {

/// In text, NaN is an empty cell.
void write_table(std::ostream& stream, const std::filesystem::path& name, const Matrix& values,
                 const Names& rows = {}, const Names& columns = {});

/// The array is of `int64` if all the labels are integers, and otherwise of strings.
void write_labels(std::ostream& stream, const std::filesystem::path& name, const Names& labels,
                  const Names& rows = {});

}  // namespace kantor::programs
