// kantor-transport: optimal transport between the user's own files.
#include <iostream>
#include <utility>

#include "command/conclusion.hpp"
#include "command/exit_status.hpp"
#include "command/interrupt.hpp"
#include "command/monitor.hpp"
#include "io/error.hpp"
#include "io/input.hpp"
#include "transport/arguments.hpp"
#include "transport/picture.hpp"
#include "transport/problem.hpp"

namespace kantor::programs {
namespace {

constexpr const char* program = "kantor-transport";

Clouds read_clouds(const Arguments& arguments) {
  Clouds clouds{.source = read_points(arguments.source, std::cerr),
                .target = read_points(arguments.target, std::cerr),
                .metric = arguments.metric.value_or(Metric::squared_euclidean),
                .offset = arguments.offset};
  if (clouds.source.cols() != clouds.target.cols()) {
    throw UserError(
        "{} is {} x {} and {} is {} x {}; both need a row for each point and the same "
        "number of columns",
        arguments.source, clouds.source.rows(), clouds.source.cols(), arguments.target,
        clouds.target.rows(), clouds.target.cols());
  }
  return clouds;
}

Problem read_problem(const Arguments& arguments) {
  Problem problem;
  const auto weigh = [&](Eigen::Index sources, Eigen::Index targets) {
    const CommonOptions& options = arguments.common;
    problem.source_weights = read_weights(options.source_weights, sources, "source", std::cerr);
    problem.target_weights = read_weights(options.target_weights, targets, "target", std::cerr);
  };
  if (arguments.cost.empty()) {
    const Clouds& clouds = problem.cost.emplace<Clouds>(read_clouds(arguments));
    weigh(clouds.source.rows(), clouds.target.rows());
  } else {
    const Matrix& costs =
        problem.cost.emplace<Matrix>(read_costs(arguments.cost, arguments.offset, std::cerr));
    weigh(costs.rows(), costs.cols());
  }
  return problem;
}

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
  const Problem problem = read_problem(arguments);

  catch_interrupts();
  Monitor monitor(std::cerr);
  const auto on_progress = [&](const Progress& progress) { return monitor.note(progress); };
  std::visit([&](auto& method) { method.on_progress = on_progress; }, backend);
  const Solution solution = solve_problem(problem, rule, backend);

  const int exit_status = conclude(
      program,
      {.status = solution.status,
       .figures = figures_of(solution, monitor.seconds()),
       .plan = solution.plan,
       .draw = [&](const PlanRows& plan) { return draw_solution(problem, rule, solution, plan); },
       .if_not_converged = "raise --max-iterations, or for Sinkhorn --epsilon or --tolerance"},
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
