#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "kantor/core/weights.hpp"
#include "kantor/cost/types.hpp"
#include "kantor/distance/stopping.hpp"

namespace kantor::detail {

/// Checked copies of the columns. With `balanced` their totals must agree, and become the first's.
template <class Histograms>
std::vector<Weights> read_histograms(const Eigen::DenseBase<Histograms>& histograms,
                                     bool balanced) {
  std::vector<Weights> columns;
  for (Eigen::Index k = 0; k < histograms.cols(); ++k) {
    columns.emplace_back("histograms.col(" + std::to_string(k) + ")", histograms.col(k));
    if (balanced) columns.back().match(columns[0]);
    heartbeat();
  }
  return columns;
}

/// The number of columns of a cost with a row for each bin. A function is taken to be square.
template <class C>
int checked_columns(const C& cost, Eigen::Index bins, bool square) {
  if constexpr (CallableCost<C>) {
    return static_cast<int>(bins);
  } else {
    if (cost.rows() != bins || (square && cost.cols() != bins)) {
      reject("cost is ", cost.rows(), " x ", cost.cols(), ", but histograms has ", bins,
             " rows (a column is a histogram)");
    }
    return static_cast<int>(cost.cols());
  }
}

}  // namespace kantor::detail
