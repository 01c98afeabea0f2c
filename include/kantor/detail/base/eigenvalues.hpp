#pragma once

#include <cstdint>

namespace kantor::detail {

/// An entry point, defined in engines/spectrum.hpp. It reads the lower triangle of a column-major
/// matrix, and writes the eigenvectors only if `vectors` is not null.
template <class Real>
void decompose_symmetric(const Real* matrix, std::int64_t size, Real* values, Real* vectors);

}  // namespace kantor::detail
