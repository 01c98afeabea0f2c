#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "kantor/core/function_view.hpp"
#include "kantor/cost/dense.hpp"
#include "kantor/gromov/model.hpp"

namespace kantor::detail {

/// A Gromov problem that is derived from another, and owns its structures.
class Restatement {
 public:
  /// Its weights and rule, and any features, are for the owner to write.
  GromovModel model;

  /// Writes a row-major square matrix.
  using Fill = FunctionView<void(double*)>;

  /// Completes the model, whose weights and rule must be in place.
  void state(const GromovModel& origin, Fill first, Fill second, int threads) {
    model.alpha = origin.alpha;
    model.tolerance = origin.tolerance;
    model.structures.loss = origin.structures.loss;
    model.structures.custom = origin.structures.custom;
    model.structures.reversed = origin.structures.reversed;
    model.penalty.bind(model.problem);
    first_.write(model.n(), first, model.structures.first);
    second_.write(model.m(), second, model.structures.second);
    model.tensor.bind(model.structures, threads);
  }

 private:
  class OwnedStructure {
   public:
    void write(int size, Fill fill, Structure& structure) {
      double* const values = storage_.reserve(std::int64_t{size} * size);
      fill(values);
      if (!views_) views_ = std::make_unique<Views>();
      views_->rows.emplace(values, size, size, size, 1);
      views_->columns.emplace(values, size, size, 1, size);
      structure.bind("a structure", *views_->rows, *views_->columns, true);
    }

   private:
    /// They cannot move, whereas a solver can.
    struct Views {
      std::optional<DenseRows<double>> rows, columns;
    };

    Buffer storage_;
    std::unique_ptr<Views> views_;
  };

  OwnedStructure first_, second_;
};

}  // namespace kantor::detail
