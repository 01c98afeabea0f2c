// For the few files that need the solvers themselves, which are slow to compile.
#pragma once

#include <variant>

#include "kantor/kantor.hpp"
#include "support/instance.hpp"

namespace testing {

template <class Scalar>
using RowMajorMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Solves with `cost` in place of the instance's matrix.
template <class Cost>
Answer solve_as(const Cost& cost, const Instance& instance, const Method& method) {
  return std::visit(
      [&](const auto& rule, const auto& options) {
        return answer_of(kantor::solve(cost, instance.a, instance.b, rule, options));
      },
      instance.rule, method);
}

}  // namespace testing
