#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapt/model.hpp"

// A fitted model within a saved file. These keys belong to the formats of both programs.
namespace kantor::programs {

/// An object with the keys "model", "features", "scaler" and "layers".
[[nodiscard]] nlohmann::ordered_json json_of_model(const FittedModel& model);

/// Passes over any other keys.
///
/// @throws InvalidInput or a JSON exception, unless it is a whole model with so many `classes`.
[[nodiscard]] FittedModel model_in_json(const nlohmann::ordered_json& json, Eigen::Index classes);

}  // namespace kantor::programs
