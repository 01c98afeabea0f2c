#include <iostream>
#include <optional>

#include "adapt/labelling.hpp"
#include "command/conclusion.hpp"
#include "command/interrupt.hpp"
#include "command/monitor.hpp"
#include "deep/commands.hpp"
#include "deep/image_learner.hpp"
#include "deep/saved_network.hpp"
#include "io/error.hpp"
#include "io/table_file.hpp"

namespace kantor::programs {

int label_images(DeepArguments arguments) {
  Integers predictions;
  Labelling labelling;
  Matrix embeddings;
  std::optional<ImageSet> images;
  SavedNetwork saved;
  Outputs outputs("", "", {arguments.load, arguments.target, arguments.truth});
  add_labelling(outputs, arguments.predictions, arguments.probabilities, labelling);
  outputs.add_table(arguments.target_embeddings, [&](std::ostream& stream) {
    write_table(stream, arguments.target_embeddings, embeddings);
  });
  outputs.add_file(arguments.named_predictions, [&](std::ostream& stream) {
    write_named_predictions(stream, *images, predictions, saved.notes.classes.names);
  });

  saved = load_network(arguments.load);
  const Blueprint& blueprint = saved.network->blueprint();
  if (arguments.ten_crops && !blueprint.pretrained())
    throw UserError("--test-crops does not apply to {}, which is no ResNet", arguments.load);
  arguments.ten_crops = arguments.ten_crops.value_or(saved.notes.ten_crops);
  arguments.source_labels = arguments.load;
  images.emplace(arguments.target, std::cerr);
  const std::optional<Truth> truth =
      read_truth(arguments, *images, saved.notes.classes,
                 adapt::Classes::Constant(images->size(), -1), std::cerr);

  catch_interrupts();
  const auto seconds = stopwatch();
  Gallery gallery;
  const Matrix points = numbered_points(gallery.add(*images, blueprint.framing), images->size());
  ImageLearner learner(saved.network, gallery, arguments);
  const Matrix features = saved.head ? learner.features(points) : Matrix();
  const Matrix scores = saved.head ? saved.head->scores(features) : learner.scores(points);
  if (!scores.allFinite()) throw UserError("{}: gives scores that are not finite", arguments.load);
  predictions = saved.notes.classes.labels.best_of(scores);
  labelling = {scores, saved.notes.classes, {}};
  embeddings = saved.head ? saved.head->embeddings(features) : learner.embeddings(points);

  std::vector<Figure> figures = {{"status", to_string(Status::converged)}, {"seconds", seconds()}};
  if (truth) figures.push_back({"accuracy", truth->accuracy_of(labelling.predicted)});
  return conclude(deep_program, {.status = Status::converged, .figures = figures}, outputs,
                  arguments.json);
}

}  // namespace kantor::programs
