#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "kantor/detail/cost/cloud_rows.hpp"

namespace kantor::detail {

/// Another cost plus a constant, and no less than a floor. That cost must outlive this.
class ShiftedRows final : public CostRows {
 public:
  ShiftedRows(const CostRows& cost, double shift, double floor = -infinity)
      : CostRows(cost.rows(), cost.cols()), cost_(cost), shift_(shift), floor_(floor) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    Array<double> own;
    cost_.read(first, count, out, own);
    buffer.resize(entries_before(first + count) - entries_before(first));
    double* shifted = buffer.data();
    for (Row* row = out; row != out + count; shifted += row->size, ++row) {
      for (int k = 0; k < row->size; ++k) shifted[k] = std::max(row->values[k] + shift_, floor_);
      row->values = shifted;
    }
  }

  [[nodiscard]] double at(int i, int j) const override {
    return std::max(cost_.at(i, j) + shift_, floor_);
  }
  [[nodiscard]] std::int64_t entries_before(int i) const override {
    return cost_.entries_before(i);
  }

 private:
  const CostRows& cost_;
  double shift_;
  double floor_;
};

/// A cloud stays one, and so keeps its speed.
inline std::unique_ptr<const CostRows> shifted(const CostRows& cost, double shift) {
  const CloudRows* const cloud = cost.cloud();
  if (cloud == nullptr) return std::make_unique<ShiftedRows>(cost, shift);
  PointTable y(cost.cols(), cost.dimension());
  for (int j = 0; j < cost.cols(); ++j) {
    for (int d = 0; d < cost.dimension(); ++d) y.row(j)[d] = cloud->target(j, d);
  }
  Geometry geometry = cloud->geometry();
  geometry.offset += shift;
  return std::make_unique<CloudRows>(cloud->sources(), y, geometry);
}

}  // namespace kantor::detail
