#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/rows.hpp"
#include "kantor/detail/cost/similarity.hpp"
#include "kantor/detail/problem/problem.hpp"

namespace kantor::detail {

/// A smaller problem with nearly the same potentials: each run of a few similar points is
/// represented by one of them, drawn by weight, which takes the weight of the whole run.
class Sample {
 public:
  Problem problem;
  Array<int> rows, cols;
  /// For each row and column of the whole, the sample's that stands for it, or -1.
  Array<int> row_of, col_of;

  struct Options {
    /// In a cloud, a run keeps all its points if the cost between them is above `widest`, and above
    /// so many times the upper quartile of such costs. One far point cannot stand for near ones.
    double widest = infinity;
    double widest_quartiles = 1;
    /// Whether points of weight zero take part, if the rule lets them create mass.
    bool empty_points = false;
  };

  void draw(const CostRows& cost, const Problem& full) { draw(cost, full, {}); }
  void draw(const CostRows& cost, const Problem& full, const Options& options) {
    const auto arrange = [&](Side side, const MarginalConstraint& of) {
      const bool all = options.empty_points && of.kind == MarginalConstraint::Kind::l2;
      similarity_.arrange(cost, side, of.weights, order_, all);
    };
    run_ = SimilarityOrder::run;
    arrange(Side::sources, full.source);
    measure_runs(cost.cloud(), &CloudRows::source, options);
    draw_side(full.source, problem.source, rows, row_of);
    arrange(Side::targets, full.target);
    measure_runs(cost.cloud(), &CloudRows::target, options);
    draw_side(full.target, problem.target, cols, col_of);
    copy_rule(full);
  }

  /// Takes the panels of a cloud's trees as the runs. False, with no sample, if many of them are
  /// wider than `widest`.
  bool draw_panels(const CloudRows& cloud, const Problem& full, double widest) {
    run_ = panel_width;
    const auto measure = [&](const ClusterTree& tree, auto coordinate) {
      order_.resize(tree.size());
      for (int place = 0; place < tree.size(); ++place) order_[place] = tree.index(place);
      measure_runs(&cloud, coordinate, {.widest = widest});
      return widest_ == widest;
    };
    if (!measure(cloud.index().sources(), &CloudRows::source)) return false;
    draw_side(full.source, problem.source, rows, row_of);
    if (!measure(cloud.index().targets(), &CloudRows::target)) return false;
    draw_side(full.target, problem.target, cols, col_of);
    copy_rule(full);
    return true;
  }

 private:
  void copy_rule(const Problem& full) {
    problem.mass = full.mass;
    problem.elastic = full.elastic;
    problem.rounding = full.rounding;
  }

  /// Sets `widths_` by run, and `widest_` so that no more than a quarter of the runs are wider.
  void measure_runs(const CloudRows* cloud, double (CloudRows::*coordinate)(int, int) const,
                    const Options& options) {
    widths_.clear();
    widest_ = options.widest;
    if (cloud == nullptr || widest_ == infinity || order_.empty()) return;
    widths_.assign((order_.size() + run_ - 1) / run_, 0);
    for (int k = 0; k < order_.size(); ++k) {
      double squares = 0;
      for (int d = 0; d < cloud->dimension(); ++d) {
        const double step =
            (cloud->*coordinate)(order_[k], d) - (cloud->*coordinate)(order_[k - k % run_], d);
        squares += step * step;
      }
      const bool squared = cloud->geometry().form == Geometry::Form::squares;
      widths_[k / run_] = std::max(widths_[k / run_], squared ? squares : std::sqrt(squares));
    }
    gathered_ = widths_;
    double* const quartile = gathered_.begin() + 3 * gathered_.size() / 4;
    std::nth_element(gathered_.begin(), quartile, gathered_.end());
    widest_ = std::max(widest_, options.widest_quartiles * *quartile);
  }

  void draw_side(const MarginalConstraint& full, MarginalConstraint& side, Array<int>& chosen,
                 Array<int>& chosen_for) {
    side = MarginalConstraint{std::move(side.weights),
                              full.total,
                              full.kind,
                              full.lower,
                              full.upper,
                              full.tau,
                              full.origin};
    // Spread evenly over a run, an error has a fraction of the squared length.
    if (full.kind == MarginalConstraint::Kind::l2) side.tau /= run_;
    checkpoint();
    Random random;
    leader_.assign(full.size(), -1);
    for (int first = 0; first < order_.size(); first += run_) {
      const std::span<const int> points(
          order_.data() + first,
          static_cast<std::size_t>(std::min<std::int64_t>(run_, order_.size() - first)));
      double total = 0;
      int representative = points[0];
      const bool wide = !widths_.empty() && widths_[first / run_] > widest_;
      for (const int i : points) {
        total += full.weights[i];
        if (!wide && random.unit() * total < full.weights[i]) representative = i;
      }
      for (const int i : points) leader_[i] = wide ? i : representative;
    }
    chosen.clear();
    chosen.reserve(full.size() / run_ + 1);
    chosen_for.assign(full.size(), -1);
    for (int i = 0; i < full.size(); ++i) {
      if (leader_[i] != i) continue;
      chosen_for[i] = static_cast<int>(chosen.size());
      chosen.push_back(i);
    }
    side.weights.reserve(full.size() / run_ + 1);
    side.weights.assign(chosen.size(), 0);
    for (const int i : order_)
      side.weights[chosen_for[i] = chosen_for[leader_[i]]] += full.weights[i];
  }

  int run_ = SimilarityOrder::run;
  SimilarityOrder similarity_;
  Array<int> order_, leader_;
  Array<double> gathered_, widths_;
  double widest_ = infinity;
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
