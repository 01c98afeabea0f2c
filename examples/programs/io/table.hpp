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

}  // namespace kantor::programs
