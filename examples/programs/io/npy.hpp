#pragma once

#include <istream>
#include <ostream>

#include "io/table.hpp"

namespace kantor::programs {

/// Reads a NumPy array of any real, integer or boolean type, in either storage or byte order.
/// The first axis gives the rows; the others are flattened as `reshape(len(x), -1)` does.
///
/// @throws UserError if the stream holds anything else, or less data than its header claims.
[[nodiscard]] Matrix read_npy(std::istream& stream);

/// As `read_npy`, and keeps the exact values of large integers.
[[nodiscard]] Table read_npy_table(std::istream& stream);

/// A vector of `int64`.
void write_npy(std::ostream& stream, const Integers& values);

/// Starts a file that `rows * cols` doubles in row order will complete.
void write_npy_header(std::ostream& stream, Eigen::Index rows, Eigen::Index cols);

}  // namespace kantor::programs
