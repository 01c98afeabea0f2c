#pragma once

#include <optional>

#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/cost/dense.hpp"
#include "kantor/detail/gromov/model.hpp"

namespace kantor::detail {

/// A Gromov problem that is derived from another, and owns its data.
class Restatement {
 public:
  /// These are for the owner to write before `state`.
  Problem problem;
  Numbering numbering;
  FeatureCost features;

  /// Writes a row-major square matrix.
  using Fill = FunctionView<void(double*)>;

  /// Valid until the next call.
  GromovModel& state(const GromovObjective& origin, const GromovLoss& loss, Fill first, Fill second,
                     int threads) {
    const Structure c1 = first_.write(problem.source.size(), first);
    const Structure c2 = second_.write(problem.target.size(), second);
    return model_.emplace(GromovObjective{problem, origin.alpha, origin.tolerance}, numbering,
                          features, StructurePair(c1, c2, loss), threads, tensor_);
  }

 private:
  class OwnedStructure {
   public:
    Structure write(int size, Fill fill) {
      double* const values = storage_.reserve(std::int64_t{size} * size);
      fill(values);
      return {"a structure", rows_.emplace(values, size, size, size, 1),
              columns_.emplace(values, size, size, 1, size), Orientation::given, buffer_};
    }

   private:
    Buffer storage_;
    Array<double> buffer_;
    std::optional<DenseRows<double>> rows_, columns_;
  };

  OwnedStructure first_, second_;
  LossTensor::Memory tensor_;
  std::optional<GromovModel> model_;
};

}  // namespace kantor::detail
