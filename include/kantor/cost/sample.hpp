#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kantor/core/problem.hpp"
#include "kantor/cost/rows.hpp"

namespace kantor::detail {

/// A smaller problem with nearly the same potentials: each run of a few consecutive points is
/// represented by one of them, drawn by weight, which takes the weight of the whole run.
struct Sample {
  static constexpr int run = 4;

  Problem problem;
  Array<int> rows, cols;

  void draw(const Problem& full) {
    Random random(static_cast<std::uint64_t>(full.source.size()));
    draw_side(full.source, random, problem.source, rows);
    draw_side(full.target, random, problem.target, cols);
    problem.mass = full.mass;
    problem.elastic = full.elastic;
    problem.rounding = full.rounding;
  }

 private:
  static void draw_side(const Side& full, Random& random, Side& side, Array<int>& chosen) {
    side = Side{std::move(side.weights),
                full.total,
                full.kind,
                full.lower,
                full.upper,
                full.tau,
                full.origin};
    // Spread evenly over a run, an error has a fraction of the squared length.
    if (full.kind == Side::Kind::l2) side.tau /= run;
    side.weights.clear();
    side.weights.reserve(full.size() / run + 1);
    chosen.clear();
    chosen.reserve(full.size() / run + 1);
    for (int first = 0; first < full.size(); first += run) {
      double total = 0;
      int representative = first;
      for (int i = first; i < std::min(first + run, full.size()); ++i) {
        total += full.weights[i];
        if (random.unit() * total < full.weights[i]) representative = i;
      }
      if (total == 0) continue;
      chosen.push_back(representative);
      side.weights.push_back(total);
    }
  }
};

/// Some rows and columns of a cost whose rows are full, read through it.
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
