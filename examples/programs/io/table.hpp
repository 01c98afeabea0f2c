#pragma once

#include <Eigen/Core>

#include <string>
#include <vector>

namespace kantor::programs {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The numbers in a file. It has at least one, and none is NaN.
struct Table {
  Matrix values = {};
  /// What the user should know about how the file was read, such as lines left out.
  std::vector<std::string> notes = {};
};

/// Whether a table of three rows or more is symmetric, with 0 on its diagonal.
inline bool resembles_distances(const Matrix& table) {
  return table.rows() > 2 && table.rows() == table.cols() && table.diagonal().isZero(0) &&
         table.isApprox(table.transpose());
}

}  // namespace kantor::programs
