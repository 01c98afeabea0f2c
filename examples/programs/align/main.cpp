// kantor-align: Gromov-Wasserstein matching, plain or fused, between the user's own files.
#include <fmt/format.h>

#include <cmath>
#include <iostream>
#include <string>
#include <utility>

#include "align/picture.hpp"
#include "align/structure.hpp"
#include "align/transfer.hpp"
#include "command/conclusion.hpp"
#include "command/exit_status.hpp"
#include "command/interrupt.hpp"
#include "command/monitor.hpp"

namespace kantor::programs {
namespace {

constexpr const char* program = "kantor-align";

std::vector<Figure> figures_of(const GromovSummary& summary, double seconds) {
  return {{"status", to_string(summary.status)},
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

int run(const AlignArguments& arguments) {
  const CommonOptions& options = arguments.common;
  const AnyRule rule = chosen_rule(options);
  AnyBackend backend = chosen_backend(options, {});  // The limits are the descent's.
  GromovOptions descent = chosen_descent(arguments);
  Outputs outputs(
      options.plan, options.picture,
      {arguments.source, arguments.target, arguments.cost, arguments.start, options.source_weights,
       options.target_weights, arguments.source_labels, arguments.target_labels});
  AlignProblem problem;
  Alignment alignment;
  add_transfers(outputs, arguments, problem, alignment.plan);
  problem = read_problem(arguments, rule, std::cerr);
  outputs.check_size({.rows = problem.source.weights.size(),
                      .cols = problem.target.weights.size(),
                      .dense = std::holds_alternative<Sinkhorn>(backend)});

  catch_interrupts();
  Monitor monitor(std::cerr);
  build_structures(problem, arguments, monitor, std::cerr);
  descent.start = std::move(problem.start);
  descent.on_progress = [&](const GromovProgress& progress) { return monitor.note(progress); };
  const auto within_step = [&](const Progress& progress) {
    return monitor.note_within_step(progress);
  };
  std::visit([&](auto& method) { method.on_progress = within_step; }, backend);
  alignment = align(problem, descent, rule, backend);
  alignment.plan.source_names = names_in_plan(problem.source.rows, problem.target.rows);
  alignment.plan.target_names = names_in_plan(problem.target.rows, problem.source.rows);
  const GromovSummary& summary = alignment.summary;
  std::vector<Figure> figures = figures_of(summary, monitor.seconds());
  if (summary.status == Status::converged) add_scores(figures, arguments, problem, alignment.plan);

  const int exit_status = conclude(
      program,
      {.status = summary.status,
       .figures = figures,
       .plan = alignment.plan,
       .draw = [&](const PlanRows& plan) { return draw_alignment(problem, rule, summary, plan); },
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
