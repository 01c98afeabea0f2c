#pragma once

// Gradients whose rows are made when they are read.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>

#include "kantor/detail/gromov/implicit/model.hpp"

namespace kantor::detail {

/// The term -2 (A P B' + A' P B) of the tensor product of a sparse plan P between sparse
/// structures. A row has an entry for each target next to a partner of a neighbour of its source.
class SparseJoint {
 public:
  SparseJoint(const ImplicitModel& model, PlanEntries plan)
      : first_(&dynamic_cast<const StoredStructure&>(model.first)),
        second_(&dynamic_cast<const StoredStructure&>(model.second)),
        directions_(model.directions()),
        plan_(std::move(plan)) {
    starts_.resize(model.n() + 1);
    for (const PlanEntry& entry : plan_) ++starts_[entry.source + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  /// row += weight * row i.
  void add_row(int i, double weight, double* row) const {
    each_partner(i, weight, [&](double factor, const Row& line) {
      for (int k = 0; k < line.size; ++k) row[line.columns[k]] += factor * line.values[k];
    });
  }

  /// The same for one entry, to the last bit.
  void add_entry(int i, int j, double weight, double& entry) const {
    each_partner(i, weight, [&](double factor, const Row& line) {
      if (const double value = line.at(j); value < infinity) entry += factor * value;
    });
  }

 private:
  /// Visits the lines of B whose multiples make up row i.
  void each_partner(int i, double weight, const auto& visit) const {
    Array<double> unused;
    Row neighbours;
    Row line;
    for (int direction = 0; direction < directions_; ++direction) {
      first_->lines(direction).read(i, 1, &neighbours, unused);
      for (int k = 0; k < neighbours.size; ++k) {
        const double factor = -4.0 / directions_ * weight * neighbours.values[k];
        const int source = neighbours.columns[k];
        for (std::int64_t e = starts_[source]; e < starts_[source + 1]; ++e) {
          second_->lines(1 - direction).read(plan_[e].target, 1, &line, unused);
          visit(factor * plan_[e].mass, line);
        }
      }
    }
  }

  const StoredStructure* first_;
  const StoredStructure* second_;
  int directions_;
  PlanEntries plan_;
  /// Where each source's entries begin.
  Array<std::int64_t> starts_;
};

/// weight (s[i] + t[j] + joint(i, j)). The joint term must outlive this.
class SparseGradient final : public CostRows {
 public:
  SparseGradient(const SparseJoint& joint, Marginals terms, double weight)
      : CostRows(static_cast<int>(terms.source.size()), static_cast<int>(terms.target.size())),
        joint_(&joint),
        terms_(std::move(terms)),
        weight_(weight) {
    for (double& term : terms_.source) term *= weight;
    for (double& term : terms_.target) term *= weight;
  }

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    read_filled(first, count, out, buffer, [&](int i, double* values) {
      // The terms are sums of squares, so the floor of 0 changes nothing.
      product_kernels().positive_sums(zeros_.data(), terms_.source[i], terms_.target.data(), 1,
                                      cols(), values);
      joint_->add_row(i, weight_, values);
    });
  }

  [[nodiscard]] double at(int i, int j) const override {
    double entry = terms_.source[i] + terms_.target[j];
    joint_->add_entry(i, j, weight_, entry);
    return entry;
  }

 private:
  const SparseJoint* joint_;
  Marginals terms_;
  double weight_;
  Array<double> zeros_ = [&] {
    Array<double> zeros;
    zeros.resize(cols());
    return zeros;
  }();
};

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
