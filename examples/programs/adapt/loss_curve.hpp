#pragma once

#include <iosfwd>
#include <kantor/adapt/trained.hpp>
#include <string>
#include <vector>

namespace kantor::programs {

/// The loss and the mass moved at each step of a training run.
class LossCurve {
 public:
  void add(const adapt::TrainingProgress& progress);

  /// A picture if `name` is a picture's, and otherwise a table of the step, the loss and the mass.
  void write(std::ostream& stream, const std::string& name) const;

 private:
  std::vector<double> rows_;
};

}  // namespace kantor::programs
