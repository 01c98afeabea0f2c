// kantor-transport: optimal transport between the user's own files.
#include <chrono>
#include <iostream>
#include <utility>

#include "command/exit_status.hpp"
#include "command/interrupt.hpp"
#include "command/outputs.hpp"
#include "command/progress_log.hpp"
#include "command/report.hpp"
#include "io/error.hpp"
#include "io/input.hpp"
#include "transport/arguments.hpp"
#include "transport/picture.hpp"
#include "transport/problem.hpp"

namespace kantor::programs {
namespace {

using Clock = std::chrono::steady_clock;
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

Matrix read_shifted_costs(const Arguments& arguments) {
  Matrix costs = read_costs(arguments.cost, std::cerr);
  const auto allowed = costs.array().isFinite().count();
  costs.array() += arguments.offset;
  if (costs.array().isFinite().count() != allowed) {
    throw UserError("--offset {} makes a cost overflow", arguments.offset);
  }
  return costs;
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
    const Matrix& costs = problem.cost.emplace<Matrix>(read_shifted_costs(arguments));
    weigh(costs.rows(), costs.cols());
  }
  return problem;
}

std::vector<Figure> figures_of(const Solution& solution, std::chrono::duration<double> elapsed) {
  return {{"status", to_string(solution.status)},
          {"cost", solution.cost},
          {"objective", solution.objective},
          {"mass", solution.mass},
          {"mass_potential", solution.mass_potential},
          {"marginal_error", solution.marginal_error},
          {"duality_gap", solution.duality_gap},
          {"iterations", solution.iterations},
          {"seconds", elapsed.count()}};
}

const char* why_unsolved(Status status) {
  if (status == Status::infeasible) {
    return "infeasible: the weights and the allowed pairs cannot carry the mass that must move";
  }
  if (status == Status::stopped) return "interrupted";
  return "not converged: raise --max-iterations, or for Sinkhorn --epsilon or --tolerance";
}

int run(const Arguments& arguments) {
  const CommonOptions& options = arguments.common;
  const AnyRule rule = chosen_rule(options);
  AnyBackend backend = chosen_backend(options);
  Outputs outputs(options.plan, options.picture,
                  {arguments.source, arguments.target, arguments.cost, options.source_weights,
                   options.target_weights});
  const Problem problem = read_problem(arguments);

  catch_interrupts();
  ProgressLog log(std::cerr);
  const auto start = Clock::now();
  const auto on_progress = [&](const Progress& progress) {
    log.note(progress, Clock::now() - start);
    return !interrupted();
  };
  std::visit([&](auto& method) { method.on_progress = on_progress; }, backend);
  const Solution solution = solve_problem(problem, rule, backend);
  const std::vector<Figure> figures = figures_of(solution, Clock::now() - start);

  if (solution.status != Status::converged) {
    print_report(std::cout, figures, options.json);
    std::cerr << program << ": " << why_unsolved(solution.status) << "; no file was changed\n";
    return exit_not_solved;
  }
  outputs.write(solution.plan,
                [&](const PlanRows& plan) { return draw_solution(problem, rule, solution, plan); });
  print_report(std::cout, figures, options.json);
  outputs.commit();
  if (std::holds_alternative<Elastic>(rule) && solution.mass == 0) {
    std::cerr << program << ": nothing moved; elastic transport needs negative costs, which a "
              << "negative --offset gives\n";
  }
  return exit_solved;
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
