#pragma once

#include <Eigen/Core>
#include <cmath>

#include "kantor/core/alignment.hpp"
#include "kantor/core/error.hpp"
#include "kantor/core/fork.hpp"
#include "kantor/core/numeric.hpp"

namespace kantor::detail {

template <class Values>
void check_finite(const char* name, const Eigen::DenseBase<Values>& values) {
  if (std::isfinite(values.sum())) return;
  for (Eigen::Index i = 0; i < values.rows(); ++i) {
    for (Eigen::Index j = 0; j < values.cols(); ++j) {
      if (std::isfinite(values(i, j))) continue;
      reject(name, "(", i, ", ", j, ") is ", values(i, j), ", but must be finite");
    }
  }
}

inline void check_not_negative(const char* name, double value) {
  if (!(value >= 0 && value < infinity))
    reject(name, " is ", value, ", but must be finite and not negative");
}

inline void check_at_least(const char* name, Eigen::Index value, Eigen::Index least) {
  if (value < least) reject(name, " is ", value, ", but must be at least ", least);
}

}  // namespace kantor::detail
