#pragma once

#include "kantor/detail/base/buckets.hpp"
#include "kantor/detail/gromov/implicit/operators.hpp"
#include "kantor/detail/gromov/plans.hpp"

namespace kantor::detail {

/// The term -2 (A P B' + A' P B) of the tensor product of a sparse plan P between sparse
/// structures. A row has an entry for each target next to a partner of a neighbour of its source.
class SparseJoint {
 public:
  /// The structures must outlive this.
  SparseJoint(const StoredStructure& first, const StoredStructure& second, const PlanEntries& plan)
      : first_(&first),
        second_(&second),
        directions_(first.symmetric() && second.symmetric() ? 1 : 2) {
    plan_.fill(first.size(), [&](const auto& put) {
      for (const PlanEntry& entry : plan) put(entry.source, entry);
    });
  }

  [[nodiscard]] SparseJoint transposed() const {
    PlanEntries turned;
    for (int i = 0; i < plan_.keys(); ++i) {
      for (const PlanEntry& entry : plan_[i]) turned.push_back({entry.target, i, entry.mass});
    }
    return {*second_, *first_, turned};
  }

  /// Calls `add(j, term)` for the terms that sum to `weight` times row i.
  void each_term(int i, double weight, const auto& add) const {
    for (int direction = 0; direction < directions_; ++direction) {
      each_partner(direction, i, weight, [&](int partner, double factor) {
        const Row line = second_->line(1 - direction, partner);
        for (int k = 0; k < line.size; ++k) add(line.columns[k], factor * line.values[k]);
      });
    }
  }

  /// `start` plus the terms of one entry, in the same order.
  [[nodiscard]] double add_entry(int i, int j, double weight, double start) const {
    for (int direction = 0; direction < directions_; ++direction) {
      const Row line = second_->line(direction, j);
      each_partner(direction, i, weight, [&](int partner, double factor) {
        if (const double value = line.at(partner); value < infinity) start += factor * value;
      });
    }
    return start;
  }

 private:
  /// Visits the entries of row i of a multiple of A P.
  void each_partner(int direction, int i, double weight, const auto& visit) const {
    const Row neighbours = first_->line(direction, i);
    for (int k = 0; k < neighbours.size; ++k) {
      const double factor = -4.0 / directions_ * weight * neighbours.values[k];
      for (const PlanEntry& entry : plan_[neighbours.columns[k]])
        visit(entry.target, factor * entry.mass);
    }
  }

  const StoredStructure* first_;
  const StoredStructure* second_;
  int directions_;
  /// By source.
  Buckets<PlanEntry> plan_;
};

}  // namespace kantor::detail
