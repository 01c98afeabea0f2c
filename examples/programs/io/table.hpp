#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kantor::programs {

/// The user's own words for rows, columns or classes, as the bytes that came in, which need not be
/// UTF-8. Empty if there are none.
using Names = std::vector<std::string>;

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using SparseMatrix = Eigen::SparseMatrix<double>;
using Integers = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;

/// From this magnitude on, a double may be an integer that was rounded.
inline constexpr double inexact_integers = 0x1p53;

/// The numbers in a file. It has at least one, and none is NaN.
struct Table {
  Matrix values = {};
  Names row_names = {};
  Names column_names = {};
  /// A NumPy array's axes, of which `values` has all but the first flattened. Empty for text.
  std::vector<std::size_t> shape = {};
  /// Phrases that say how the file was read, such as "header on line 2".
  std::vector<std::string> remarks = {};
  /// The exact values of an array's 64-bit integers that `values` may have rounded, by their
  /// position in row order.
  std::map<Eigen::Index, std::int64_t> large_integers = {};
};

/// Whether a table of three rows or more is symmetric, with 0 on its diagonal.
inline bool resembles_distances(const Matrix& table) {
  return table.rows() > 2 && table.rows() == table.cols() && table.diagonal().isZero(0) &&
         table.isApprox(table.transpose());
}

}  // namespace kantor::programs
