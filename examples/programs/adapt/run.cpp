#include "adapt/run.hpp"

#include <iostream>

#include "adapt/picture.hpp"
#include "command/conclusion.hpp"
#include "command/interrupt.hpp"
#include "command/monitor.hpp"
#include "io/table_file.hpp"

namespace kantor::programs {
namespace {

/// `result` is read only when the files are written.
void add_tables(Outputs& outputs, const AdaptArguments& arguments, const Adaptation& result) {
  const auto add = [&](const std::string& path, const auto& values) {
    outputs.add_file(path,
                     [&path, &values](std::ostream& stream) { write_table(stream, path, values); });
  };
  add(arguments.predictions, result.predictions);
  add(arguments.new_predictions, result.new_predictions);
  add(arguments.source_embeddings, result.source_embeddings);
  add(arguments.target_embeddings, result.target_embeddings);
  outputs.add_file(arguments.batch_rows, [&](std::ostream& stream) {
    Matrix rows(result.plan_sources.size(), 2);
    rows << result.plan_sources.cast<double>(), result.plan_targets.cast<double>();
    write_table(stream, arguments.batch_rows, rows);
  });
}

std::vector<Figure> figures_of(AdaptMethod method, const Adaptation& result,
                               const std::optional<Truth>& truth, double seconds) {
  std::vector<Figure> figures = {{"method", name_of(method)},
                                 {"status", to_string(result.status)},
                                 {"loss", result.report.loss},
                                 {"mass", result.report.mass},
                                 {"steps", std::int64_t{result.report.steps}},
                                 {"seconds", seconds}};
  if (truth && result.status == Status::converged) {
    figures.push_back({"accuracy", truth->accuracy_of(result.predictions)});
  }
  return figures;
}

const char* how_to_move_mass(const AdaptArguments& arguments) {
  if (arguments.mass) return "raise --mass";
  if (arguments.tau) return "raise --tau";
  if (is_gromov(arguments.method))
    return "--rule elastic needs a negative label cost, so lower --offset";
  return "raise --beta or lower --alpha, with --label-cost agreement or tanh";
}

}  // namespace

AdaptRun::AdaptRun(std::string_view program, const AdaptArguments& arguments)
    : program_(program),
      arguments_(arguments),
      outputs_(arguments.plan, arguments.picture,
               {arguments.source, arguments.source_labels, arguments.target,
                arguments.target_labels, arguments.truth, arguments.new_points},
               /*reads_folders=*/true) {
  add_tables(outputs_, arguments, result_);
  outputs_.add_file(arguments.loss_curve,
                    [this](std::ostream& stream) { curve_.write(stream, arguments_.loss_curve); });
}

int AdaptRun::finish(const AdaptProblem& problem, const std::optional<Truth>& truth,
                     const Learners& learners) {
  if (is_shallow(arguments_.method)) {
    outputs_.check_size(
        {.rows = problem.domains.source().rows(), .cols = problem.domains.target().rows()});
  }
  catch_interrupts();
  Monitor monitor(std::cerr);
  result_ = train(problem, arguments_, learners, [&](const adapt::TrainingProgress& progress) {
    if (!arguments_.loss_curve.empty()) curve_.add(progress);
    return monitor.note(progress);
  });
  if (result_.report.moved_nothing) {
    std::cerr << "warning: no mass moved, so the model learnt from labels alone; "
              << how_to_move_mass(arguments_) << '\n';
  }
  const auto draw = [&](const PlanRows& plan) {
    Names names;
    for (int k = 0; k < problem.domains.labels().size(); ++k)
      names.push_back(std::to_string(problem.domains.labels()[k]));
    return draw_adaptation(arguments_, problem.domains, names, result_, plan);
  };
  return conclude(program_,
                  {.status = result_.status,
                   .figures = figures_of(arguments_.method, result_, truth, monitor.seconds()),
                   .plan = result_.plan,
                   .draw = draw},
                  outputs_, arguments_.json);
}

}  // namespace kantor::programs
