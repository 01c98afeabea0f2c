// A problem with its rule chosen at run time, so that the solvers are compiled once for most tests.
#pragma once

#include <Eigen/Core>
#include <limits>
#include <variant>

#include "kantor/core/result.hpp"
#include "kantor/core/rules.hpp"
#include "kantor/simplex/options.hpp"
#include "kantor/sinkhorn/options.hpp"

namespace testing {

inline constexpr double inf = std::numeric_limits<double>::infinity();

using Rule = std::variant<kantor::Balanced, kantor::Partial, kantor::Unbalanced, kantor::Elastic>;
using Answer = kantor::Result<Eigen::MatrixXd>;

struct Instance {
  Eigen::MatrixXd cost;
  Eigen::VectorXd a, b;
  Rule rule = {};
};

Answer solve(const Instance& instance, const kantor::NetworkSimplex& method = {});
Answer solve(const Instance& instance, const kantor::Sinkhorn& method);

/// The same problem seen from the targets.
Instance transposed(const Instance& instance);

/// Any result with its plan as a dense matrix of doubles.
template <class Plan>
Answer answer_of(const kantor::Result<Plan>& result) {
  Answer answer;
  static_cast<kantor::Summary&>(answer) = result;
  if constexpr (requires { result.plan.to_dense(); }) {
    answer.plan = result.plan.to_dense().template cast<double>();
  } else {
    answer.plan = result.plan.template cast<double>();
  }
  answer.f = result.f.template cast<double>();
  answer.g = result.g.template cast<double>();
  return answer;
}

}  // namespace testing
