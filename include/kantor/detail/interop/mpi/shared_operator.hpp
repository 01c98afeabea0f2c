#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/gibbs/operator.hpp"
#include "kantor/detail/interop/mpi/ranks.hpp"

namespace kantor::detail {

/// Sinkhorn's passes over rows that are divided among the ranks. Each rank makes them on its own
/// rows, and then calls back for all the others with what their ranks found, so that the scaling
/// loop is in the same state everywhere.
class SharedOperator final : public GibbsOperator {
 public:
  /// The arguments must outlive the operator.
  SharedOperator(const Ranks& ranks, const Shares& rows, GibbsOperator& own)
      : ranks_(ranks), rows_(rows), own_(own), lazy_(!ranks.any(!own.plan_is_lazy())) {}

  [[nodiscard]] bool plan_is_lazy() const override { return lazy_; }

  /// This rank's part of the plan that a solve ended with. Its column sums are known only if the
  /// last measurement gave that plan.
  [[nodiscard]] PlanFactors own_rows_of(const PlanFactors& whole) {
    if (measured_ && !whole.row_factors.empty()) return own_plan_;
    PlanFactors own;
    own.epsilon = whole.epsilon;
    own.beta = whole.beta;
    own.row_sums = own_part(whole.row_sums);
    if (!whole.row_factors.empty()) own.row_factors = own_part(whole.row_factors);
    return own;
  }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    ranks_.together([&] { own_.build(beta, settings, own_part(alpha)); });
    ranks_.gather(rows_, part_, alpha);
  }

  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) override {
    part_.resize(rows_.count);
    const auto scale_own = [&](int first, int count, double* values) {
      std::copy_n(values, count, part_.data() + first);
      scale(rows_.first + first, count, values);
    };
    ranks_.together([&] { own_.sweep(v, scale_own, sums); });
    ranks_.reduce(sums, MPI_SUM);
    ranks_.gather(rows_, part_, whole_);
    const int end = rows_.first + rows_.count;
    scale(0, rows_.first, whole_.data());
    scale(end, rows_.total - end, whole_.data() + end);
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    TruncatedPlan own_rows;
    ranks_.together([&] {
      own_rows.clear_as_part(plan, rows_.first, rows_.count);
      own_.truncate(own_part(u), v, own_rows);
    });
    ranks_.gather(ranks_.share(own_rows.entries_before(rows_.count)), own_rows.data(), plan.data());
  }

  void row_minima(const Array<double>& beta, Array<double>& alpha) override {
    ranks_.together([&] { own_.row_minima(beta, part_); });
    ranks_.gather(rows_, part_, alpha);
  }

  void column_softmins(const Array<double>& alpha, double epsilon,
                       Array<double>& softmins) override {
    ranks_.together([&] { own_.column_softmins(own_part(alpha), epsilon, whole_); });
    softmins = whole_;
    ranks_.reduce(softmins, MPI_MIN);
    for (int j = 0; j < whole_.size(); ++j)
      whole_[j] = whole_[j] < infinity ? std::exp((softmins[j] - whole_[j]) / epsilon) : 0;
    ranks_.reduce(whole_, MPI_SUM);
    for (int j = 0; j < whole_.size(); ++j)
      softmins[j] -= epsilon * std::log(std::max(whole_[j], 1.0));
  }

  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    measured_ = false;
    own_plan_.epsilon = plan.epsilon;
    own_plan_.beta = plan.beta;
    for (Array<double>* list : {&own_plan_.row_factors, &own_plan_.row_sums, &part_})
      list->resize(rows_.count);
    Array<GibbsRow> own_rows;
    own_rows.resize(rows_.count);
    const auto settle_own = [&](int i, GibbsRow row) {
      settle(rows_.first + i, own_rows[i] = row);
      own_plan_.row_factors[i] = plan.row_factors[rows_.first + i];
      own_plan_.row_sums[i] = plan.row_sums[rows_.first + i];
    };
    ranks_.together([&] { own_.measure(own_plan_, settle_own, part_); });
    Array<GibbsRow> all_rows;
    ranks_.gather(rows_, own_rows, all_rows);
    for (int i = 0; i < rows_.total; ++i) {
      if (!rows_.owns(i)) settle(i, all_rows[i]);
    }
    ranks_.gather(rows_, own_plan_.row_sums, plan.row_sums);
    ranks_.gather(rows_, part_, row_costs);
    plan.column_sums = own_plan_.column_sums;
    ranks_.reduce(plan.column_sums, MPI_SUM);
    whole_.assign(1, own_.measuring_error());
    ranks_.reduce(whole_, MPI_MAX);
    measuring_error_ = whole_[0];
    measured_ = true;
  }

  [[nodiscard]] double measuring_error() const override { return measuring_error_; }

 private:
  Array<double>& own_part(const Array<double>& by_row) {
    part_.resize(rows_.count);
    std::copy_n(by_row.data() + rows_.first, rows_.count, part_.data());
    return part_;
  }

  const Ranks& ranks_;
  const Shares& rows_;
  GibbsOperator& own_;
  bool lazy_;
  PlanFactors own_plan_;
  bool measured_ = false;
  double measuring_error_ = 0;
  Array<double> part_, whole_;
};

}  // namespace kantor::detail
