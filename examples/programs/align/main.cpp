// kantor-align: Gromov-Wasserstein matching, plain or fused, between the user's own files.
#include <fmt/format.h>
#include <kantor/gromov.hpp>

#include <cmath>
#include <iostream>
#include <string>
#include <utility>
#include <variant>

#include "align/picture.hpp"
#include "align/problem.hpp"
#include "align/transfer.hpp"
#include "command/conclusion.hpp"
#include "command/monitor.hpp"

namespace kantor::programs {
namespace {

constexpr const char* program = "kantor-align";

std::vector<Figure> figures_of(const GromovSummary& summary, double seconds) {
  std::vector<Figure> figures{{"status", to_string(summary.status)},
                              {"objective", summary.objective},
                              {"structure_cost", summary.structure_cost},
                              {"feature_cost", summary.feature_cost},
                              {"mass", summary.mass},
                              {"gap", summary.gap},
                              {"marginal_error", summary.marginal_error},
                              {"iterations", summary.iterations},
                              {"seconds", seconds},
                              {"lower_bound", summary.lower_bound},
                              {"start_objectives", summary.start_objectives}};
  if (summary.structure_cost_error != 0)
    figures.push_back({"structure_cost_error", summary.structure_cost_error});
  return figures;
}

std::string why_elastic_is_empty(const AlignProblem& problem, double offset) {
  const std::string reason = "elastic matching needs negative costs, and ";
  if (!problem.cost) {
    return reason + "no loss is negative; give --cost and a negative --offset, or --rule partial";
  }
  if (problem.alpha == 1) return reason + "--alpha 1 gives --cost no weight";
  const double least = problem.cost->minCoeff();
  if (std::isinf(least)) return "--cost forbids every pair";
  if (least < 0) return "no pair with a negative cost gains enough, or has weight at both ends";
  return reason + fmt::format("none is; give an --offset below {:g}", offset - least);
}

/// Takes over the problem's start.
GromovResult<AnyPlan<>> align(AlignProblem& problem, GromovOptions options, const AnyRule& rule,
                              const AnyBackend& backend) {
  GromovSolver<AnyBackend> solver(std::move(options), backend);
  if (const auto* const listed = std::get_if<SparseMatrix>(&problem.start)) {
    solver.options().sparse_start = *listed;
  } else {
    solver.options().start = std::get<Matrix>(problem.start);
  }
  problem.start = {};
  const Eigen::VectorXd& a = problem.source.weights;
  const Eigen::VectorXd& b = problem.target.weights;
  const auto solve_from = [&]<class Kind>(const Kind& c1) -> GromovResult<AnyPlan<>> {
    const Kind& c2 = std::get<Kind>(problem.target.structure);
    return problem.cost ? solver.solve_fused(*problem.cost, c1, c2, a, b, problem.alpha, rule)
                        : solver.solve(c1, c2, a, b, rule);
  };
  return std::visit(solve_from, problem.source.structure);
}

/// A product with a large lazy plan may take minutes.
PlanRows with_interruptible_product(PlanRows plan) {
  if (!plan.product) return plan;
  plan.product = [product = plan.product](Receiver receiver, const Matrix& values) {
    Matrix sums;
    run_interruptibly([&] { sums = product(receiver, values); });
    return sums;
  };
  return plan;
}

int run(const AlignArguments& arguments) {
  const CommonOptions& options = arguments.common;
  const AnyRule rule = chosen_rule(options);
  GromovOptions descent = chosen_descent(arguments);
  Outputs outputs(
      options.plan, options.picture,
      {arguments.source, arguments.target, arguments.cost, arguments.start, options.source_weights,
       options.target_weights, arguments.source_labels, arguments.target_labels});
  AlignProblem problem;
  PlanRows plan;
  add_transfers(outputs, arguments, problem, plan);
  problem = read_problem(arguments, rule, std::cerr);
  outputs.check_size({.rows = problem.source.weights.size(),
                      .cols = problem.target.weights.size(),
                      .dense = options.epsilon.has_value(),
                      .drawn_whole = false});

  catch_interrupts();
  Monitor monitor(std::cerr);
  build_structures(problem, arguments, monitor, std::cerr);
  descent.on_progress = [&](const GromovProgress& progress) { return monitor.note(progress); };
  const auto within_step = [&](const Progress& progress) {
    return monitor.note_within_step(progress);
  };
  // The limits are the descent's.
  auto result = align(problem, descent, rule, chosen_backend(options, {}, within_step));
  plan = with_interruptible_product(rows_of(std::move(result.plan)));
  plan.source_names = names_in_plan(problem.source.rows, problem.target.rows);
  plan.target_names = names_in_plan(problem.target.rows, problem.source.rows);
  const GromovSummary& summary = result;
  std::vector<Figure> figures = figures_of(summary, monitor.seconds());
  if (summary.status == Status::converged) add_scores(figures, arguments, problem, plan, monitor);

  const int exit_status = conclude(
      program,
      {.status = summary.status,
       .figures = figures,
       .plan = plan,
       .draw =
           [&](const PlanRows& rows) {
             return draw_alignment(problem, arguments.structure, rule, summary, rows);
           },
       .if_out_of_iterations = "raise --max-iterations or --tolerance, or for Sinkhorn --epsilon",
       .if_stalled = "raise --tolerance, or for Sinkhorn --epsilon"},
      outputs, options.json);
  if (exit_status == exit_solved && std::holds_alternative<Elastic>(rule) && summary.mass == 0) {
    std::cerr << program << ": nothing moved; " << why_elastic_is_empty(problem, arguments.offset)
              << '\n';
  }
  return exit_status;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return exit_status_of(program, [&] {
    const auto arguments = parse_align_arguments(argc, argv);
    return arguments ? run(*arguments) : exit_solved;
  });
}
