#include "command/conclusion.hpp"

#include <iostream>
#include <string>

#include "command/exit_status.hpp"

namespace kantor::programs {
namespace {

std::string why_unsolved(const Conclusion& conclusion) {
  if (conclusion.status == Status::infeasible) {
    return "infeasible: the weights and the allowed pairs cannot carry the mass that must move";
  }
  if (conclusion.status == Status::stopped) return "interrupted";
  const auto advised = [](std::string cause, std::string_view advice) {
    return advice.empty() ? cause : cause.append("; ").append(advice);
  };
  if (conclusion.status == Status::stalled)
    return advised("not converged: no more progress is possible", conclusion.if_stalled);
  return advised("not converged: the iterations ran out", conclusion.if_out_of_iterations);
}

}  // namespace

int conclude(std::string_view program, const Conclusion& conclusion, Outputs& outputs, bool json) {
  if (conclusion.status != Status::converged) {
    print_report(std::cout, conclusion.figures, json);
    std::cerr << program << ": " << why_unsolved(conclusion) << "; no file was changed\n";
    return exit_not_solved;
  }
  outputs.write(conclusion.plan, conclusion.draw);
  print_report(std::cout, conclusion.figures, json);
  outputs.commit();
  return exit_solved;
}

}  // namespace kantor::programs
