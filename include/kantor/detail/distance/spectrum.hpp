#pragma once

#include <Eigen/Core>

#include "kantor/detail/base/eigenvalues.hpp"

namespace kantor::detail {

enum class Eigenvectors { wanted, unwanted };

/// The eigenvalues of a symmetric matrix, in increasing order, and a column of `vectors` for each.
template <class Real>
struct Spectrum {
  Eigen::MatrixX<Real> vectors;
  Eigen::VectorX<Real> values;

  explicit Spectrum(const Eigen::MatrixX<Real>& matrix, Eigenvectors which = Eigenvectors::wanted)
      : values(matrix.rows()) {
    if (which == Eigenvectors::wanted) vectors.resize(matrix.rows(), matrix.rows());
    decompose_symmetric(matrix.data(), matrix.rows(), values.data(), vectors.data());
  }
};

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/spectrum.hpp"
#endif
