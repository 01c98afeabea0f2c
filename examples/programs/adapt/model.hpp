#pragma once

#include <kantor/adapt/perceptron.hpp>
#include <kantor/adapt/ridge.hpp>
#include <kantor/adapt/scaler.hpp>
#include <variant>

#include "io/table.hpp"

namespace kantor::programs {

/// What kantor-adapt has learnt.
struct FittedModel {
  adapt::Scaler scaler = {};
  std::variant<adapt::Ridge, adapt::Perceptron> classifier = adapt::Ridge();

  /// A column for each class.
  [[nodiscard]] Matrix scores(const Matrix& points) const;
  /// Only a perceptron has them.
  [[nodiscard]] Matrix embeddings(const Matrix& points) const;
};

}  // namespace kantor::programs
