#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/core/problem.hpp"
#include "kantor/cost/rows.hpp"
#include "kantor/cost/similarity.hpp"

namespace kantor::detail {

/// A smaller problem with nearly the same potentials: each run of a few similar points is
/// represented by one of them, drawn by weight, which takes the weight of the whole run.
class Sample {
 public:
  Problem problem;
  Array<int> rows, cols;

  void draw(const CostRows& cost, const Problem& full) {
    similarity_.arrange(cost, false, full.source.weights, order_);
    draw_side(full.source, problem.source, rows);
    similarity_.arrange(cost, true, full.target.weights, order_);
    draw_side(full.target, problem.target, cols);
    problem.mass = full.mass;
    problem.elastic = full.elastic;
    problem.rounding = full.rounding;
  }

 private:
  static constexpr int run = SimilarityOrder::run;

  void draw_side(const Side& full, Side& side, Array<int>& chosen) {
    side = Side{std::move(side.weights),
                full.total,
                full.kind,
                full.lower,
                full.upper,
                full.tau,
                full.origin};
    // Spread evenly over a run, an error has a fraction of the squared length.
    if (full.kind == Side::Kind::l2) side.tau /= run;
    checkpoint();
    Random random;
    gathered_.assign(full.size(), 0);
    for (int first = 0; first < order_.size(); first += run) {
      double total = 0;
      int representative = order_[first];
      for (int k = first; k < first + run && k < order_.size(); ++k) {
        total += full.weights[order_[k]];
        if (random.unit() * total < full.weights[order_[k]]) representative = order_[k];
      }
      gathered_[representative] = total;
    }
    side.weights.clear();
    side.weights.reserve(full.size() / run + 1);
    chosen.clear();
    chosen.reserve(full.size() / run + 1);
    for (int i = 0; i < full.size(); ++i) {
      if (gathered_[i] == 0) continue;
      chosen.push_back(i);
      side.weights.push_back(gathered_[i]);
    }
  }

  SimilarityOrder similarity_;
  Array<int> order_;
  Array<double> gathered_;
};

/// Some rows and columns of a cost, read through it as full rows.
class SampledRows final : public CostRows {
 public:
  SampledRows(const CostRows& full, const Array<int>& rows, const Array<int>& cols)
      : CostRows(static_cast<int>(rows.size()), static_cast<int>(cols.size())),
        full_(full),
        rows_(rows),
        cols_(cols) {}

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    read_filled(first, count, out, buffer,
                [&](int i, double* values) { full_.gather(rows_[i], cols_, values); });
  }
  [[nodiscard]] double at(int i, int j) const override { return full_.at(rows_[i], cols_[j]); }

 private:
  const CostRows& full_;
  const Array<int>& rows_;
  const Array<int>& cols_;
};

/// Calls `use` with the given rows and columns of `cost`.
template <class Use>
void with_subset(const CostRows& cost, const Array<int>& rows, const Array<int>& cols,
                 const Use& use) {
  const auto own = cost.subset(rows, cols);
  const SampledRows view(cost, rows, cols);
  use(own ? *own : static_cast<const CostRows&>(view));
}

}  // namespace kantor::detail
