#pragma once

// Outputs that keep a plan for the library itself.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/base/memory.hpp"
#include "kantor/detail/cost/dense.hpp"
#include "kantor/detail/cost/owned.hpp"
#include "kantor/detail/gibbs/plan.hpp"
#include "kantor/detail/gromov/plans.hpp"

namespace kantor::detail {

/// Implements an `Output` for an n x m plan. `pass_to` hands that on to the caller.
template <class Output>
class HeldPlan;

template <>
class HeldPlan<SparseOutput> final : public SparseOutput {
 public:
  HeldPlan(int n, int m) : n_(n), m_(m) {}

  Room make_room(std::int64_t entries) override {
    starts_.assign(m_ + 1, 0);
    rows_.resize(entries);
    masses_.resize(entries);
    return {starts_.data(), rows_.data(), {masses_.data(), entries}};
  }

  [[nodiscard]] PlanEntries plan() const {
    PlanEntries entries;
    for (int j = 0; j < m_; ++j) {
      for (int k = starts_[j]; k < starts_[j + 1]; ++k)
        entries.push_back({rows_[k], j, masses_[k]});
    }
    return entries;
  }

  void pass_to(SparseOutput& output) const {
    ColumnWriter().write(plan(), n_, m_, Orientation::given, output);
  }

 private:
  int n_, m_;
  Array<int> starts_, rows_;
  Array<double> masses_;
};

template <>
class HeldPlan<LazyOutput> final : public LazyOutput {
 public:
  HeldPlan(int /*n*/, int /*m*/) {}

  void take(GibbsPlan&& plan) override { plan_ = std::move(plan); }
  [[nodiscard]] const GibbsPlan& plan() const { return plan_; }
  void pass_to(LazyOutput& output) { output.take(std::move(plan_)); }

 private:
  GibbsPlan plan_;
};

template <>
class HeldPlan<DenseOutput> final : public DenseOutput {
 public:
  HeldPlan(int n, int m) : n_(n), m_(m) {}

  Reals make_room() override {
    const std::int64_t entries = std::int64_t{n_} * m_;
    return {masses_ = storage_.reserve(entries), entries};
  }

  /// Any plan P is the lazy one of the cost -log P at an epsilon of 1.
  void pass_to(LazyOutput& output) const {
    const UnderWatch unwatched(nullptr);
    GibbsPlan lazy;
    lazy.cost = std::make_shared<const OwnedRows>(DenseRows<double>(masses_, m_, n_, n_, 1),
                                                  Orientation::transposed,
                                                  [](double mass) { return -std::log(mass); });
    PlanFactors& factors = lazy.factors;
    factors.clear(n_, m_);
    factors.beta.assign(m_, 0);
    const double* mass = masses_;
    for (int j = 0; j < m_; ++j) {
      for (int i = 0; i < n_; ++i, ++mass) {
        factors.row_factors[i] = std::max(factors.row_factors[i], *mass);
        factors.row_sums[i] += *mass;
        factors.column_sums[j] += *mass;
      }
    }
    output.take(std::move(lazy));
  }

 private:
  int n_, m_;
  Buffer storage_;
  double* masses_ = nullptr;
};

}  // namespace kantor::detail
