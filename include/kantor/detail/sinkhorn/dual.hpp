#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/gibbs/grouped_plan.hpp"
#include "kantor/detail/simd/kernels.hpp"
#include "kantor/detail/sinkhorn/rule.hpp"
#include "kantor/detail/sinkhorn/value_error.hpp"

namespace kantor::detail {

/// A point of the dual with the sources' potentials at their best, and what a sweep found there.
/// The letters u, v and w are the potentials of rule.hpp; the scaling factors are named in full.
struct Iterate {
  /// The targets' potentials v, then the mass potential w.
  Array<double> x;
  /// The sources' potentials and marginals, and the factors that scale the kernel's rows.
  Array<double> u, row_sums, row_factors;
  /// The factors that scale the kernel's columns.
  Array<double> column_factors;
  /// Like x: the plan's marginals and its mass, and what the potentials require. Their difference
  /// is the gradient.
  Array<double> actual, required;
  /// The epsilon of the sweep; 0 before there has been one.
  double epsilon = 0;
  double value = 0;
  /// A bound on the rounding error of `value`.
  double rounding_bound = 0;
  /// L1 error of the marginals, and the same as a fraction of the mass.
  double violation = infinity;
  double error = infinity;
  /// A marginal below this cannot matter at the tolerance.
  double negligible = 0;

  [[nodiscard]] int targets() const { return static_cast<int>(x.size()) - 1; }
  [[nodiscard]] double w() const { return x[targets()]; }
  [[nodiscard]] double mass() const { return actual[targets()]; }
  [[nodiscard]] double gradient(std::ptrdiff_t k) const { return required[k] - actual[k]; }

  /// Whether the dual is higher here than at `other`. Where rounding hides the difference, the
  /// trapezoid rule gives it from the gradients.
  [[nodiscard]] bool improves_on(const Iterate& other) const {
    if (!std::isfinite(value)) return false;
    if (std::abs(value - other.value) > rounding_bound + other.rounding_bound)
      return value > other.value;
    double gain = 0;
    for (std::ptrdiff_t k = 0; k < x.size(); ++k)
      gain += (gradient(k) + other.gradient(k)) * (x[k] - other.x[k]);
    return gain > 0;
  }
};

/// The dual as a function of the targets' potentials alone, evaluated through the kernel.
///
/// The kernel holds the potentials as they were when it was built, and factors near 1 make up the
/// difference. When those drift too far apart it is built again, so nothing over- or underflows.
/// That is the stabilisation by absorption of Schmitzer ("Stabilized sparse scaling algorithms for
/// entropy regularized transport problems", 2019), who also drops small entries.
class SemiDual {
 public:
  struct Memory {
    /// The point at which the kernel was built, and the potentials of its rows.
    Array<double> built_at, alpha;
    Array<double> beta, row_logs, column_logs, softmins, zeros;
    /// The sources' terms of the dual.
    Array<double> row_values;
  };

  SemiDual(GibbsOperator& kernel, const EntropicRule& rule, int threads, Memory& memory)
      : kernel_(kernel), rule_(rule), threads_(threads), memory_(memory) {}

  /// Prepares for the rule's current epsilon and this tolerance.
  void restart(double tolerance, Precision precision) {
    const double m = rule_.target.side().size();
    negligible_fraction_ = tolerance / (negligible_divisor * m);
    const double floor = std::max(std::log(negligible_fraction_) - floor_depth, lowest_floor);
    settings_ = {.epsilon = rule_.epsilon(),
                 .floor = floor,
                 .precise = precision == Precision::doubles,
                 .tolerance = tolerance};
    // Entries that were dropped may grow by this factor before they are looked at again.
    max_drift_ = std::log(tolerance) - floor - drift_safety;
    built_ = false;
  }

  [[nodiscard]] const EntropicRule& rule() const { return rule_; }
  [[nodiscard]] GibbsOperator& kernel() { return kernel_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] std::int64_t sweeps() const { return sweeps_; }
  [[nodiscard]] double max_drift() const { return max_drift_; }

  /// Fills in all of `at` from `at.x`: one sweep.
  void evaluate(Iterate& at) {
    const int n = rule_.source.side().size();
    const double offset = scale_columns(at);
    for (Array<double>* list : {&at.u, &at.row_sums, &at.row_factors, &memory_.row_values})
      list->resize(n);
    const auto scale_row = [&](int i, double dot) {
      const double softmin =
          dot > 0 ? memory_.alpha[i] - rule_.epsilon() * (std::log(dot) + offset) : infinity;
      const auto [potential, marginal] = rule_.source.respond(i, softmin);
      at.u[i] = potential;
      at.row_sums[i] = marginal;
      memory_.row_values[i] =
          rule_.source.active(i) ? rule_.source.value(i, potential, marginal) : 0;
      return at.row_factors[i] = dot > 0 ? marginal / dot : 0;
    };
    sweep(at.column_factors, scale_row, at.actual);
    assess(at);
  }

  /// sums = K' r, where r[i] = scale(i, (K factors)[i]). `scale` is called on several threads.
  template <class Scale>
  void sweep(const Array<double>& factors, const Scale& scale, Array<double>& sums) {
    const auto scale_rows = [&](int first, int count, double* values) {
      for (int r = 0; r < count; ++r) values[r] = scale(first + r, values[r]);
    };
    kernel_.sweep(factors, scale_rows, sums);
    ++sweeps_;
  }

  /// Truncates the plan of `at`, which must be the last point evaluated.
  void truncate(const Iterate& at, GroupedPlan& plan) {
    plan.make(kernel_, {at.row_factors, at.column_factors, at.row_sums, at.actual, at.negligible});
  }

  /// As far as a sweep can tell. Dormant targets are taken to get what they require.
  [[nodiscard]] ValueError value_error(const Iterate& at, double tolerance) const {
    ValueError error(rule_, tolerance);
    const MarginalConstraint& source = rule_.source.side();
    const MarginalConstraint& target = rule_.target.side();
    for (int i = 0; i < source.size(); ++i) {
      if (rule_.source.active(i))
        error.add(source, source.weights[i], at.u[i], at.row_sums[i], at.row_sums[i]);
    }
    double received = 0;
    double moment = 0;
    for (int j = 0; j < target.size(); ++j) {
      if (!rule_.target.active(j)) continue;
      const bool held = rule_.target.held(j, at.x[j], at.actual[j]);
      const double required = held ? at.actual[j] : at.required[j];
      const double marginal = dormant(at, j) ? std::max(required, 0.0) : at.actual[j];
      error.add(target, target.weights[j], at.x[j], marginal, required);
      received += marginal;
      moment += marginal * at.x[j];
    }
    error.add_mass(at.w(), at.mass(), at.required[at.targets()]);
    if (received > 0) error.discount(received - at.mass(), moment / received);
    return error;
  }

  /// Whether target j is inactive, or both has and wants next to nothing. Its marginal may be lost
  /// among the dropped entries, so its potential is left alone until the end.
  [[nodiscard]] bool dormant(const Iterate& at, int j) const {
    return !rule_.target.active(j) ||
           std::max(at.actual[j], std::abs(at.required[j])) < at.negligible;
  }

  /// Sinkhorn's step: the best mass potential, then the best targets' potentials, then the best
  /// common shift, each with the rest held still. It never lowers the dual.
  void plain_step(const Iterate& at, Array<double>& next) {
    const int m = at.targets();
    const double epsilon = rule_.epsilon();
    const double mass_step = rule_.mass_step(at.w(), at.mass());
    next = at.x;
    next[m] += epsilon * mass_step;
    const auto count_beyond = [&](int begin, int end) {
      int count = 0;
      for (int j = begin; j < end; ++j) count += beyond_kernel(at, j) ? 1 : 0;
      return count;
    };
    const bool exact = sum_over_ranges<int>(m, threads_, count_beyond) > 0;
    if (exact) exact_softmins(at);

    memory_.column_logs.resize(m);
    const auto wanted = sum_over_ranges<Sum>(m, threads_, [&](int begin, int end) {
      Sum marginals;
      double* const logs = memory_.column_logs.data();
      for (int j = begin; j < end; ++j) logs[j] = std::max(at.actual[j], nearly_zero);
      scaling_kernels().logarithms(logs + begin, 0, end - begin, logs + begin);
      for (int j = begin; j < end; ++j) {
        if (!rule_.target.active(j) || (!exact && dormant(at, j))) continue;
        const double log_ratio = logs[j] - rule_.target.log_reference(j);
        const double softmin = exact ? memory_.softmins[j] : at.x[j] - epsilon * log_ratio;
        const auto [potential, marginal] = rule_.target.respond(j, softmin - epsilon * mass_step);
        next[j] = potential;
        marginals += marginal;
      }
      return marginals;
    });
    const double shift = rule_.common_shift(at.mass(), wanted.value());
    for (int j = 0; j < m && shift != 0; ++j) next[j] -= shift;
  }

  /// Gives the dormant targets their exact potentials.
  void settle_dormant(Iterate& at) {
    const auto unsettled = [&](int j) {
      const bool resting =
          rule_.target.held(j, at.x[j], at.actual[j]) && at.required[j] >= at.negligible;
      return dormant(at, j) && !resting;
    };
    int j = 0;
    while (j < at.targets() && !unsettled(j)) ++j;
    if (j == at.targets()) return;
    exact_softmins(at);
    for (; j < at.targets(); ++j) {
      if (unsettled(j)) at.x[j] = rule_.target.respond(j, memory_.softmins[j]).potential;
    }
  }

  /// alpha[i] = u[i] + eps log rho[i], so that P[i, j] = exp((alpha[i] + beta[j] - C) / eps).
  void row_potentials(const Iterate& at, Array<double>& alpha) const {
    alpha.resize(at.u.size());
    for (int i = 0; i < alpha.size(); ++i)
      alpha[i] = at.u[i] + rule_.epsilon() * rule_.source.log_reference(i);
  }

  /// beta[j] = v[j] + w + eps log sigma[j], so that P[i, j] is exp((beta[j] - C) / eps) times a
  /// factor of the row.
  void column_potentials(const Array<double>& x, Array<double>& beta) const {
    const auto m = static_cast<int>(x.size()) - 1;
    beta.resize(m);
    for (int j = 0; j < m; ++j)
      beta[j] = (x[j] + x[m]) + rule_.epsilon() * rule_.target.log_reference(j);
  }

 private:
  /// All the negligible marginals together are the tolerance over this.
  static constexpr double negligible_divisor = 100;
  /// Entries are dropped from this many e-folds below a negligible marginal, but never kept below
  /// what `float` can hold.
  static constexpr double floor_depth = 8;
  static constexpr double lowest_floor = -80;
  /// Entries below the floor stay this many e-folds below the tolerance.
  static constexpr double drift_safety = 3;
  /// The relative error of a sum over a kernel in `float`.
  static constexpr double float_rounding = 1e-7;
  /// A column's sum outside these may be mostly dropped entries, or have overflowed.
  static constexpr double least_trusted_share = 1e-6;
  static constexpr double largest_trusted_sum = 1e200;
  /// Beyond this many times the required marginal, an excess also counts by its logarithm.
  static constexpr double kl_overload = 8;
  static constexpr double largest_log_overload = 50;

  /// How far the potentials have moved since the kernel was built, in epsilons.
  struct Drift {
    double lowest = infinity;
    double highest = -infinity;

    void operator+=(const Drift& other) {
      lowest = std::min(lowest, other.lowest);
      highest = std::max(highest, other.highest);
    }
  };

  /// Sums over some points: of the dual's terms and their sizes, and of the marginals and their
  /// errors.
  struct Terms {
    double value = 0;
    double magnitude = 0;
    Sum mass;
    double violation = 0;

    void add(double term) {
      value += term;
      magnitude += std::abs(term);
    }
    void operator+=(const Terms& other) {
      value += other.value;
      magnitude += other.magnitude;
      mass += other.mass;
      violation += other.violation;
    }
  };

  /// Sets the column factors, times exp(-offset), and returns that offset.
  double scale_columns(Iterate& at) {
    const int m = at.targets();
    Array<double>& factors = at.column_factors;
    factors.resize(m);
    const auto [lowest, highest] =
        sum_over_ranges<Drift>(built_ ? m : 0, threads_, [&](int begin, int end) {
          Drift drift;
          for (int j = begin; j < end; ++j) {
            factors[j] = -infinity;
            if (!rule_.target.active(j)) continue;
            factors[j] = ((at.x[j] - memory_.built_at[j]) + (at.w() - memory_.built_at[m])) /
                         rule_.epsilon();
            drift += {factors[j], factors[j]};
          }
          return drift;
        });
    if (!built_ || !(highest - lowest <= max_drift_)) {
      column_potentials(at.x, memory_.beta);
      memory_.alpha.resize(rule_.source.side().size());
      for (int i = 0; i < memory_.alpha.size(); ++i)
        memory_.alpha[i] = rule_.source.active(i) ? 0 : infinity;
      kernel_.build(memory_.beta, settings_, memory_.alpha);
      memory_.built_at = at.x;
      built_ = true;
      factors.assign(m, 1);
      return 0;
    }
    memory_.zeros.resize(m);
    each_range(m, threads_, [&, shift = -highest](int begin, int end) {
      kernels().exponentiate(memory_.zeros.data(), shift, factors.data() + begin, 1, least_exponent,
                             end - begin, factors.data() + begin);
    });
    return highest;
  }

  /// Turns the kernel's sums into the marginals of some targets, and sets what they require.
  Terms assess_targets(Iterate& at, int begin, int end) const {
    const bool kl = rule_.target.side().kind == MarginalConstraint::Kind::kl;
    Terms terms;
    for (int j = begin; j < end; ++j) {
      at.actual[j] *= at.column_factors[j];
      at.required[j] = 0;
      if (!rule_.target.active(j)) continue;
      at.required[j] = rule_.target.slope(j, at.x[j]);
      terms.add(rule_.target.value(j, at.x[j], at.required[j]));
      if (rule_.target.held(j, at.x[j], at.actual[j])) continue;
      terms.violation += std::abs(at.gradient(j));
      // Under KL, mass where next to none is wanted costs more than its size says.
      if (kl && at.actual[j] > kl_overload * at.required[j]) {
        terms.violation +=
            at.actual[j] * std::min(std::log(at.actual[j] / at.required[j]), largest_log_overload);
      }
    }
    return terms;
  }

  void assess(Iterate& at) {
    const int m = at.targets();
    auto terms =
        sum_over_ranges<Terms>(rule_.source.side().size(), threads_, [&](int begin, int end) {
          Terms part;
          for (int i = begin; i < end; ++i) {
            part.add(memory_.row_values[i]);
            part.mass += at.row_sums[i];
          }
          return part;
        });
    at.actual.push_back(terms.mass.value());
    at.required.resize(m + 1);
    terms += sum_over_ranges<Terms>(
        m, threads_, [&](int begin, int end) { return assess_targets(at, begin, end); });
    at.required[m] = rule_.has_mass_potential() ? rule_.mass_slope(at.w()) : at.mass();
    const double violation = terms.violation + std::abs(at.gradient(m));
    terms.add(rule_.mass_value(at.w()));
    terms.add(-rule_.epsilon() * at.mass());

    // A plan that moves little is held to its own mass, as far as the weights' rounding allows.
    const Problem& problem = rule_.problem();
    const double scale = std::max(
        at.mass(), problem.mass.value_or(ValueError::least_share * problem.larger_total()));
    at.epsilon = rule_.epsilon();
    at.violation = violation;
    at.error = relative_error(violation, scale);
    at.negligible = negligible_fraction_ * scale;
    at.value = terms.value;
    at.rounding_bound =
        4 * sum_rounding * terms.magnitude + float_rounding * rule_.epsilon() * at.mass();
  }

  /// Whether the kernel's sum for a target that matters is too small or too large to be trusted.
  [[nodiscard]] bool beyond_kernel(const Iterate& at, int j) const {
    if (dormant(at, j) || rule_.target.held(j, at.x[j], at.actual[j])) return false;
    return at.actual[j] < least_trusted_share * at.required[j] ||
           at.actual[j] > largest_trusted_sum;
  }

  /// softmins[j] = -eps log sum_i rho[i] exp((u[i] + w - C[i, j]) / eps), from the cost itself.
  void exact_softmins(const Iterate& at) {
    const double epsilon = rule_.epsilon();
    Array<double>& alpha = memory_.row_logs;
    alpha.resize(at.u.size());
    for (int i = 0; i < alpha.size(); ++i)
      alpha[i] = (at.u[i] + at.w()) + epsilon * rule_.source.log_reference(i);
    kernel_.column_softmins(alpha, epsilon, memory_.softmins);
  }

  GibbsOperator& kernel_;
  const EntropicRule& rule_;
  int threads_;
  GibbsOperator::Settings settings_;
  double negligible_fraction_ = 0;
  double max_drift_ = 0;
  bool built_ = false;
  std::int64_t sweeps_ = 0;
  Memory& memory_;
};

}  // namespace kantor::detail
