#pragma once

#include <iosfwd>
#include <string>

#include "adapt/class_list.hpp"
#include "adapt/model.hpp"
#include "io/axis.hpp"

// The file of `--save` and `--load`: one JSON object, whose "format" is its version.
namespace kantor::programs {

struct SavedModel {
  FittedModel model;
  ClassList classes;
  Axis columns;
};

void save_model(std::ostream& stream, const SavedModel& saved);

/// @throws UserError, starting with the path.
[[nodiscard]] SavedModel load_model(const std::string& path);

}  // namespace kantor::programs
