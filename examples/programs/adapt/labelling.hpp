#pragma once

#include <string>

#include "adapt/class_list.hpp"
#include "command/outputs.hpp"

namespace kantor::programs {

/// What a model makes of some points, in the user's words.
struct Labelling {
  Labelling() = default;
  /// `rows` are what the user calls the points.
  Labelling(const Matrix& scores, const ClassList& classes, Names rows);

  adapt::Classes predicted;
  Names labels;
  Matrix probabilities;
  Names class_titles;
  Names row_names;
};

/// Asks for the files of predictions and probabilities. `labelling` is read when they are written.
void add_labelling(Outputs& outputs, const std::string& predictions,
                   const std::string& probabilities, const Labelling& labelling);

}  // namespace kantor::programs
