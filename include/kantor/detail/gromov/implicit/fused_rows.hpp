#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// A cost with full rows, plus `weight` times a feature cost. It has only the features' pairs, and
/// those that they forbid stay so at a weight of 0.
class FusedRows final : public CostRows {
 public:
  FusedRows(std::shared_ptr<const CostRows> cost, std::shared_ptr<const CostRows> features,
            double weight)
      : CostRows(cost->rows(), cost->cols()),
        cost_(std::move(cost)),
        features_(std::move(features)),
        weight_(weight) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    if (features_->sparse()) return read_listed(first, count, out, buffer);
    // Both kinds of `cost_` are computed into the buffer.
    cost_->read(first, count, out, buffer);
    Array<Row> rows;
    rows.resize(count);
    Array<double> own;
    features_->read(first, count, rows.data(), own);
    for (int r = 0; r < count; ++r)
      add(rows[r].values, cols(), buffer.data() + (out[r].values - buffer.data()));
  }

  [[nodiscard]] double at(int i, int j) const override {
    const double feature = features_->at(i, j);
    double entry = cost_->at(i, j);
    add(&feature, 1, &entry);
    return entry;
  }

  void gather(int i, const Array<int>& columns, double* out) const override {
    gather_from_row(i, columns, out);
  }

  void look_up(Array<Entry>& entries) const override {
    Array<Entry> features = entries;
    features_->look_up(features);
    cost_->look_up(entries);
    for (std::int64_t k = 0; k < entries.size(); ++k) add(&features[k].cost, 1, &entries[k].cost);
  }

  [[nodiscard]] std::int64_t entries_before(int i) const override {
    return features_->entries_before(i);
  }

 private:
  void read_listed(int first, int count, Row* out, Array<double>& buffer) const {
    Array<double> unused;
    features_->read(first, count, out, unused);
    buffer.resize(entries_before(first + count) - entries_before(first));
    double* values = buffer.data();
    for (int r = 0; r < count; values += out[r++].size) {
      for (int k = 0; k < out[r].size; ++k) values[k] = cost_->at(first + r, out[r].columns[k]);
      add(std::exchange(out[r].values, values), out[r].size, values);
    }
  }

  void add(const double* features, int count, double* values) const {
    if (weight_ > 0) return kernels().add_scaled(features, weight_, count, values);
    for (int k = 0; k < count; ++k) {
      if (features[k] == infinity) values[k] = infinity;
    }
  }

  std::shared_ptr<const CostRows> cost_, features_;
  double weight_;
};

}  // namespace kantor::detail
