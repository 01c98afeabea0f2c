// kantor-adapt: domain adaptation from a labelled source to a target, on the user's own files.
#include <iostream>
#include <optional>

#include "adapt/model_file.hpp"
#include "adapt/run.hpp"
#include "command/conclusion.hpp"
#include "command/exit_status.hpp"
#include "command/monitor.hpp"
#include "io/error.hpp"
#include "io/input.hpp"
#include "io/table_file.hpp"

namespace kantor::programs {
namespace {

constexpr const char* program = "kantor-adapt";

int train_model(const AdaptArguments& arguments) {
  AdaptRun run(program, arguments);
  std::optional<AdaptProblem> problem;
  run.outputs().add_file(arguments.save, [&](std::ostream& stream) {
    save_model(stream, {run.result().model.value(), problem->classes, problem->columns});
  });
  problem = read_problem(arguments, std::cerr);
  std::optional<Truth> truth;
  if (!arguments.truth.empty()) {
    truth.emplace(arguments, problem->classes, problem->target_rows,
                  problem->domains.target_classes(), std::cerr);
  }
  return run.finish(*problem, truth);
}

int apply_saved_model(AdaptArguments arguments) {
  Labelling labelling;
  Matrix embeddings;
  Outputs outputs("", "", {arguments.load, arguments.target, arguments.truth});
  add_labelling(outputs, arguments.predictions, arguments.probabilities, labelling);
  outputs.add_table(arguments.target_embeddings, [&](std::ostream& stream) {
    write_table(stream, arguments.target_embeddings, embeddings, labelling.row_names);
  });

  const SavedModel saved = load_model(arguments.load);
  if (!arguments.target_embeddings.empty() &&
      !std::holds_alternative<adapt::Perceptron>(saved.model.classifier))
    throw UserError("--target-embeddings does not apply to {}, which is no network",
                    arguments.load);
  const Sheet target =
      read_points_like(arguments.formats.input("target", arguments.target), saved.columns,
                       "the points must be like the target that it was trained for", std::cerr);
  arguments.source_labels = arguments.load;  // Messages name the file that the classes came from.
  std::optional<Truth> truth;
  if (!arguments.truth.empty()) {
    truth.emplace(arguments, saved.classes, target.rows,
                  adapt::Classes::Constant(target.rows.size, -1), std::cerr);
  }

  catch_interrupts();
  const auto seconds = stopwatch();
  const Matrix scores = saved.model.scores(target.values);
  if (!scores.allFinite()) throw UserError("{}: gives scores that are not finite", arguments.load);
  labelling = {scores, saved.classes, target.rows.shown};
  if (!arguments.target_embeddings.empty()) embeddings = saved.model.embeddings(target.values);
  std::vector<Figure> figures = {{"status", to_string(Status::converged)}, {"seconds", seconds()}};
  if (truth) figures.push_back({"accuracy", truth->accuracy_of(labelling.predicted)});
  return conclude(program, {.status = Status::converged, .figures = figures}, outputs,
                  arguments.json);
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return exit_status_of(program, [&] {
    const auto arguments = parse_adapt_arguments(argc, argv);
    if (!arguments) return exit_solved;
    return arguments->load.empty() ? train_model(*arguments) : apply_saved_model(*arguments);
  });
}
