#include "support/checks.hpp"

#include <algorithm>
#include <cmath>

#include "kantor/error.hpp"

namespace testing {
namespace {

std::string infeasible_faults(const Instance& instance, const Answer& answer, double missing) {
  if (missing == 0) return "infeasible, though a plan exists";
  if (answer.objective != inf) return "infeasible, with a finite objective";
  const bool empty = answer.plan.rows() == instance.a.size() &&
                     answer.plan.cols() == instance.b.size() && answer.plan.isZero(0);
  return empty ? "" : "infeasible, without a plan of zeros";
}

auto numbers_of(const Answer& answer) {
  return std::array{answer.cost,           answer.objective,      answer.mass,
                    answer.mass_potential, answer.marginal_error, answer.duality_gap};
}

}  // namespace

AnyBackend method_of(BackEnd back_end, double epsilon) {
  if (back_end == BackEnd::simplex) return kantor::NetworkSimplex{};
  return kantor::Sinkhorn{.epsilon = epsilon, .tolerance = 1e-11};
}

std::string faults(const Instance& instance, const AnyBackend& method, const Answer& answer) {
  const auto* sinkhorn = std::get_if<kantor::Sinkhorn>(&method);
  if (answer.status == Status::infeasible) {
    // A shortfall of one rounding error is the oracle's own.
    const double missing =
        shortfall(instance, sinkhorn == nullptr || sinkhorn->entropy == kantor::Entropy::plain);
    return infeasible_faults(instance, answer, missing > 0x1p-52 ? missing : 0);
  }
  return sinkhorn != nullptr ? entropic_faults(instance, *sinkhorn, answer)
                             : exact_faults(instance, answer);
}

double distance(const Eigen::MatrixXd& first, const Eigen::MatrixXd& second) {
  if (first.rows() != second.rows() || first.cols() != second.cols()) return inf;
  const double difference = (first - second).cwiseAbs().sum();
  return difference == 0 ? 0
                         : difference / std::max(first.cwiseAbs().sum(), second.cwiseAbs().sum());
}

bool identical(const Answer& first, const Answer& second) {
  return first.status == second.status && first.iterations == second.iterations &&
         numbers_of(first) == numbers_of(second) && distance(first.plan, second.plan) == 0 &&
         first.f == second.f && first.g == second.g;
}

bool well_formed(const Answer& answer) {
  const auto numbers = numbers_of(answer);
  return std::none_of(numbers.begin(), numbers.end(), [](double x) { return std::isnan(x); }) &&
         answer.plan.allFinite() && (answer.plan.array() >= 0).all() && !answer.f.hasNaN() &&
         !answer.g.hasNaN();
}

Answer converged_answer(const Instance& instance, const AnyBackend& method) {
  Answer answer = solve(instance, method);
  REQUIRE(answer.status == Status::converged);
  return answer;
}

void check_exact_answer(const Instance& instance, const Answer& answer, const Answer& usual) {
  CHECK(faults(instance, {}, answer) == no_faults);
  REQUIRE(answer.status == usual.status);
  if (answer.status == Status::infeasible) return;
  const double terms = (answer.plan.array() > 0)
                           .select(answer.plan.cwiseProduct(instance.cost.cwiseAbs()), 0)
                           .sum() +
                       std::abs(answer.objective - answer.cost);
  // The proven error, and what the last bits of the weights are worth.
  const auto rounding = [&](const Answer& of) {
    return of.duality_gap +
           1e-15 * (instance.a.dot(of.f.cwiseAbs()) + instance.b.dot(of.g.cwiseAbs()));
  };
  CHECK_THAT(answer.objective,
             WithinAbs(usual.objective, 1e-9 * terms + rounding(answer) + rounding(usual)));
}

std::string rejection(const std::function<void()>& call) {
  try {
    call();
  } catch (const kantor::InvalidInput& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace testing
