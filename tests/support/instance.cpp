#include "support/instance.hpp"

#include <utility>

#include "kantor/kantor.hpp"

namespace testing {
namespace {

template <class Method>
Answer solve_with(const Instance& instance, const Method& method) {
  return std::visit(
      [&](const auto& rule) {
        return answer_of(kantor::solve(instance.cost, instance.a, instance.b, rule, method));
      },
      instance.rule);
}

}  // namespace

Answer solve(const Instance& instance, const kantor::NetworkSimplex& method) {
  return solve_with(instance, method);
}

Answer solve(const Instance& instance, const kantor::Sinkhorn& method) {
  return solve_with(instance, method);
}

Instance transposed(const Instance& instance) {
  Instance result{instance.cost.transpose(), instance.b, instance.a, instance.rule};
  if (auto* rule = std::get_if<kantor::Unbalanced>(&result.rule))
    std::swap(rule->tau_source, rule->tau_target);
  return result;
}

}  // namespace testing
