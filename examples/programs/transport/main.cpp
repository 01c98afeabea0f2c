// kantor-transport: optimal transport between the user's own files.
#include <iostream>
#include <utility>

#include "command/conclusion.hpp"
#include "command/exit_status.hpp"
#include "command/interrupt.hpp"
#include "command/monitor.hpp"
#include "transport/arguments.hpp"
#include "transport/input.hpp"
#include "transport/picture.hpp"
#include "transport/problem.hpp"

namespace kantor::programs {
namespace {

constexpr const char* program = "kantor-transport";

std::vector<Figure> figures_of(const Solution& solution, double seconds) {
  return {{"status", to_string(solution.status)},
          {"cost", solution.cost},
          {"objective", solution.objective},
          {"mass", solution.mass},
          {"mass_potential", solution.mass_potential},
          {"marginal_error", solution.marginal_error},
          {"duality_gap", solution.duality_gap},
          {"iterations", solution.iterations},
          {"seconds", seconds}};
}

int run(const Arguments& arguments) {
  const CommonOptions& options = arguments.common;
  const AnyRule rule = chosen_rule(options);
  AnyBackend backend = chosen_backend(options, options.limits);
  Outputs outputs(options.plan, options.picture,
                  {arguments.source, arguments.target, arguments.cost, options.source_weights,
                   options.target_weights});
  const Problem problem = read_problem(arguments, rule, std::cerr);
  outputs.check_size({.rows = problem.source_weights.size(),
                      .cols = problem.target_weights.size(),
                      .dense = std::holds_alternative<Sinkhorn>(backend),
                      .drawn_whole = !std::holds_alternative<PixelGrid>(problem.cost)});

  catch_interrupts();
  Monitor monitor(std::cerr);
  const auto on_progress = [&](const Progress& progress) { return monitor.note(progress); };
  std::visit([&](auto& method) { method.on_progress = on_progress; }, backend);
  Solution solution = solve_problem(problem, rule, backend);
  solution.plan.source_names = problem.source_names;
  solution.plan.target_names = problem.target_names;

  const int exit_status = conclude(
      program,
      {.status = solution.status,
       .figures = figures_of(solution, monitor.seconds()),
       .plan = solution.plan,
       .draw = [&](const PlanRows& plan) { return draw_solution(problem, rule, solution, plan); },
       .if_out_of_iterations = "raise --max-iterations, or for Sinkhorn --epsilon or --tolerance",
       .if_stalled = std::holds_alternative<Sinkhorn>(backend)
                         ? "raise --tolerance or --epsilon, or leave both out for an exact plan"
                         : "narrow the range of the costs or of the weights"},
      outputs, options.json);
  if (exit_status == exit_solved && std::holds_alternative<Elastic>(rule) && solution.mass == 0) {
    std::cerr << program << ": nothing moved; elastic transport needs negative costs, which a "
              << "negative --offset gives\n";
  }
  return exit_status;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return exit_status_of(program, [&] {
    const auto arguments = parse_arguments(argc, argv);
    return arguments ? run(*arguments) : exit_solved;
  });
}
