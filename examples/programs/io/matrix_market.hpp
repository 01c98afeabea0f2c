#pragma once

#include <string_view>

#include "io/table.hpp"

namespace kantor::programs {

/// A real, integer or pattern matrix in either layout and with any symmetry, made dense.
///
/// @throws UserError if it is damaged, complex, or too large for memory.
[[nodiscard]] Table read_matrix_market(std::string_view text);

/// The same without its zeros, in memory that grows with its entries, rows and columns.
[[nodiscard]] SparseMatrix read_sparse_matrix_market(std::string_view text);

}  // namespace kantor::programs
