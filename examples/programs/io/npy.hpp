#pragma once

#include <istream>
#include <optional>
#include <ostream>

#include "io/table.hpp"

namespace kantor::programs {

/// Reads a NumPy array of any real, integer or boolean type, in either storage or byte order.
/// The first axis gives the rows; the others are flattened as `reshape(len(x), -1)` does.
///
/// @throws UserError if the stream holds anything else, or less data than its header claims.
[[nodiscard]] Table read_npy(std::istream& stream);

/// The texts in an array of fixed-width strings, or nothing if it holds anything else. Then the
/// stream is back at its start.
[[nodiscard]] std::optional<Names> read_npy_texts(std::istream& stream);

/// A vector of strings. @throws UserError if one is not UTF-8.
void write_npy(std::ostream& stream, const Names& texts);

/// A vector of `int64`.
void write_npy(std::ostream& stream, const Integers& values);

/// Starts a file that `rows * cols` doubles in row order will complete.
void write_npy_header(std::ostream& stream, Eigen::Index rows, Eigen::Index cols);

}  // namespace kantor::programs
