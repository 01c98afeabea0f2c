#pragma once

#include <filesystem>
#include <iosfwd>

#include "io/table.hpp"

// Each writes a NumPy array if `name` ends in `.npy`, and otherwise comma-separated rows with no
// header.
namespace kantor::programs {

void write_table(std::ostream& stream, const std::filesystem::path& name, const Matrix& values);
void write_table(std::ostream& stream, const std::filesystem::path& name, const Integers& values);

}  // namespace kantor::programs
