#pragma once

#include <Eigen/Core>
#include <type_traits>
#include <utility>

#include "kantor/cost/rows.hpp"

namespace kantor::detail {

/// A user's function (i, j) -> cost. `Function` is a reference unless a plan must own it.
template <class Function>
class CallableRows final : public CostRows {
 public:
  CallableRows(Function function, int rows, int cols)
      : CostRows(rows, cols), function_(std::forward<Function>(function)) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    read_filled(first, count, out, buffer, [&](int i, double* values) {
      for (int j = 0; j < cols(); ++j) values[j] = at(i, j);
    });
  }

  // The indices are ints so that functions of int and of Eigen::Index both compile cleanly.
  [[nodiscard]] double at(int i, int j) const override {
    return static_cast<double>(function_(i, j));
  }

 private:
  Function function_;
};

}  // namespace kantor::detail
