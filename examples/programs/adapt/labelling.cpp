#include "adapt/labelling.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "io/table_file.hpp"

namespace kantor::programs {
namespace {

/// A network's scores are probabilities. Those of a least-squares fit sum to 1 but may be negative,
/// and are projected on the simplex: max(score - threshold, 0), where the threshold is the largest
/// of (the sum of the k highest scores - 1) / k. That keeps their order.
Matrix nearest_probabilities(Matrix scores) {
  for (auto row : scores.rowwise()) {
    if (row.minCoeff() >= 0) {
      row /= row.sum();
      continue;
    }
    Eigen::RowVectorXd sorted = row;
    std::sort(sorted.begin(), sorted.end(), std::greater());
    double threshold = sorted[0] - 1;
    double sum = 0;
    for (double count = 1; const double score : sorted) {
      sum += score;
      threshold = std::max(threshold, (sum - 1) / count++);
    }
    row = (row.array() - threshold).max(0);
  }
  return scores;
}

}  // namespace

Labelling::Labelling(const Matrix& scores, const ClassList& classes, Names rows)
    : probabilities(nearest_probabilities(scores)),
      class_titles(classes.titles()),
      row_names(std::move(rows)) {
  const Integers best = classes.labels.best_of(scores);
  predicted = classes.labels.classes_of(best);
  labels = classes.texts_of(best);
}

void add_labelling(Outputs& outputs, const std::string& predictions,
                   const std::string& probabilities, const Labelling& labelling) {
  outputs.add_table(predictions, [predictions, &labelling](std::ostream& stream) {
    write_labels(stream, predictions, labelling.labels, labelling.row_names);
  });
  outputs.add_table(probabilities, [probabilities, &labelling](std::ostream& stream) {
    write_table(stream, probabilities, labelling.probabilities, labelling.row_names,
                labelling.class_titles);
  });
}

}  // namespace kantor::programs
