#pragma once

#include <Eigen/Core>

namespace kantor::programs {

/// Classical scaling: points in a plane whose distances resemble those of a finite square matrix,
/// on an unspecified scale. Only the matrix's symmetric part counts, and adding a constant to it
/// changes nothing.
[[nodiscard]] Eigen::MatrixX2d embed(const Eigen::MatrixXd& distances);

}  // namespace kantor::programs
