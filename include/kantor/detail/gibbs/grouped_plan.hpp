#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "kantor/detail/gibbs/operator.hpp"
#include "kantor/detail/gibbs/truncated_plan.hpp"

namespace kantor::detail {

/// The plan diag(u) K diag(v) of an operator's kernel, and its marginals.
struct ScaledKernel {
  const Array<double>& u;
  const Array<double>& v;
  const Array<double>& row_sums;
  /// It may have further entries.
  const Array<double>& column_sums;
  /// A column with less counts as having this much.
  double negligible = 0;
};

/// The points of one side, in groups whose members send their mass to nearly the same places.
struct Groups {
  /// By point.
  Array<int> of;
  /// By group.
  Array<double> masses;

  [[nodiscard]] int count() const { return static_cast<int>(masses.size()); }

  void make_single(const double* point_masses, std::ptrdiff_t points) {
    of.resize(points);
    std::iota(of.begin(), of.end(), 0);
    masses.resize(points);
    std::copy_n(point_masses, points, masses.data());
  }
};

/// A truncated plan between groups of points.
class GroupedPlan {
 public:
  Groups rows, columns;
  TruncatedPlan links;

  /// With the operator's own groups if it has any, and otherwise with one for each point.
  void make(GibbsOperator& kernel, const ScaledKernel& plan) {
    if (kernel.group(plan, *this)) return;
    rows.make_single(plan.row_sums.data(), plan.u.size());
    columns.make_single(plan.column_sums.data(), plan.v.size());
    link(kernel, plan);
  }

  /// Sets the links from a plan that has a row or a column for each group.
  void link(GibbsOperator& kernel, const ScaledKernel& plan) {
    const auto m = static_cast<int>(plan.v.size());
    inverse_masses_.resize(m);
    scaled_.resize(m);
    double lightest = infinity;
    double heaviest = 0;
    for (int j = 0; j < m; ++j) {
      const double mass = std::max({plan.column_sums[j], plan.negligible, nearly_zero});
      inverse_masses_[j] = 1 / mass;
      scaled_[j] = plan.v[j] / mass;
      lightest = std::min(lightest, mass);
      heaviest = std::max(heaviest, mass);
    }
    fed_.resize(plan.u.size());
    // Among similar targets, a source feeds a number in proportion to its mass.
    constexpr double similar = 16;
    if (heaviest <= similar * lightest) {
      const double mass = std::max(sum_of(plan.row_sums), nearly_zero);
      for (int i = 0; i < fed_.size(); ++i) fed_[i] = plan.row_sums[i] / mass * m;
    } else {
      const auto count = [&](int first, int size, double* dots) {
        for (int r = 0; r < size; ++r)
          fed_[first + r] = std::min<double>(m, plan.u[first + r] * std::exchange(dots[r], 0));
      };
      kernel.sweep(scaled_, count, unused_);
    }
    links.clear(plan.row_sums, fed_, inverse_masses_);
    kernel.truncate(plan.u, plan.v, links);
  }

 private:
  Array<double> inverse_masses_, scaled_, fed_, unused_;
};

}  // namespace kantor::detail
