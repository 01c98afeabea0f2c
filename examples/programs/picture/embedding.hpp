#pragma once

#include "picture/plane.hpp"

namespace kantor::programs {

/// Classical scaling: points in a plane whose distances resemble those of a finite square matrix,
/// in its units. Only the matrix's symmetric part counts, and adding a constant to it
/// changes nothing.
[[nodiscard]] Plane embed(const Eigen::MatrixXd& distances);

}  // namespace kantor::programs
