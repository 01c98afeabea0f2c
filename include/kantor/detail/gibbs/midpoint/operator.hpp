#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/gibbs/cloud_operator.hpp"
#include "kantor/detail/gibbs/midpoint/grouping.hpp"
#include "kantor/detail/gibbs/midpoint/kernel.hpp"

namespace kantor::detail::midpoint {

/// Sinkhorn's passes through a `Kernel`. Where epsilon leaves a point few partners, or the
/// tolerance is near the rounding error, a pass goes to a rival operator instead.
class Operator final : public GibbsOperator {
 public:
  /// The cost must outlive this.
  Operator(const CloudRows& cost, std::unique_ptr<GibbsOperator> rival, int threads)
      : cost_(cost),
        rival_(std::move(rival)),
        threads_(threads),
        kernel_(cost, Orientation::given, threads) {}

  [[nodiscard]] int local_dimension() const override { return rival_->local_dimension(); }
  [[nodiscard]] bool plan_is_lazy() const override { return true; }
  [[nodiscard]] double newton_sweeps() const override {
    return built_ ? sweeps_of_newton : rival_->newton_sweeps();
  }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    settings_ = settings;
    built_ = false;
    const double work = settings.precise ? work_per_double : work_per_float;
    built_ = !rounds_badly_ &&
             kernel_.build(
                 beta, request(settings.epsilon, sweeping_share * settings.tolerance, work), alpha);
    if (!built_) return rival_->build(beta, settings, alpha);
    beta_ = beta;
  }

  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) override {
    if (!built_) return rival_->sweep(v, scale, sums);
    u_.resize(cost_.rows());
    sums.resize(cost_.cols());
    kernel_.multiply(v.data(), u_.data());
    each_range(cost_.rows(), threads_,
               [&](int begin, int end) { scale(begin, end - begin, u_.data() + begin); });
    kernel_.multiply_transposed(u_.data(), sums.data());
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    rival_->truncate(u, v, plan);
  }

  /// The links are those of a small problem between the groups' leaders.
  bool group(const ScaledKernel& plan, GroupedPlan& grouped) override {
    if (!built_) return rival_->group(plan, grouped);
    std::array<Array<int>, 2> leaders;
    std::array<Array<Grouping::Member>, 2> members{members_of(Side::sources, plan),
                                                   members_of(Side::targets, plan)};
    parallel_for(2, threads_, [&](int k, int /*worker*/) {
      Grouping::arrange(members.data()[k], cost_.dimension(),
                        k == 0 ? grouped.rows : grouped.columns, leaders.data()[k]);
    });
    const auto& [rows, columns] = leaders;
    Array<double> beta = grouped.columns.masses;
    for (int k = 0; k < columns.size(); ++k) {
      const int j = columns[k];
      beta[k] = beta[k] > 0 ? beta_[j] + settings_.epsilon *
                                             std::log(plan.v[j] * (beta[k] / plan.column_sums[j]))
                            : -infinity;
    }
    Array<double> u = grouped.rows.masses;
    for (double& alpha : u) alpha = alpha > 0 ? 0 : infinity;
    const std::unique_ptr<CostRows> cost = cost_.subset(rows, columns);
    CloudOperator small(*cost->cloud(), threads_);
    small.build(
        beta, {.epsilon = settings_.epsilon, .floor = settings_.floor, .tolerance = guessing_error},
        u);
    Array<double> ones;
    ones.assign(columns.size(), 1);
    const auto fit = [&](int first, int count, double* dots) {
      for (int r = 0; r < count; ++r)
        u[first + r] = dots[r] = dots[r] > 0 ? grouped.rows.masses[first + r] / dots[r] : 0;
    };
    small.sweep(ones, fit, beta);
    grouped.link(small, {u, ones, grouped.rows.masses, grouped.columns.masses, plan.negligible});
    return true;
  }

  void row_minima(const Array<double>& beta, Array<double>& alpha) override {
    rival_->row_minima(beta, alpha);
  }

  void column_softmins(const Array<double>& alpha, double epsilon,
                       Array<double>& softmins) override {
    Kernel columns(cost_, Orientation::transposed, threads_);
    softmins.assign(cost_.cols(), 0);
    // Before any sweep, this is a guess.
    const double error =
        settings_.tolerance > 0 ? sweeping_share * settings_.tolerance : guessing_error;
    if (rounds_badly_ || !columns.build(alpha, request(epsilon, error, work_per_double), softmins))
      return rival_->column_softmins(alpha, epsilon, softmins);
    const Array<double> sums = row_sums(columns, cost_.cols(), cost_.rows());
    for (int j = 0; j < sums.size(); ++j) softmins[j] -= epsilon * std::log(std::max(sums[j], 1.0));
  }

  /// Leaves no row factors, since its rows' largest entries are only near 1.
  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    const double tolerance =
        settings_.tolerance > 0 ? std::min(settings_.tolerance, roughest_check) : roughest_check;
    built_ = false;
    alpha_.assign(cost_.rows(), 0);
    if (!rounds_badly_ &&
        kernel_.build(plan.beta,
                      request(plan.epsilon, measuring_share * tolerance, work_per_double),
                      alpha_)) {
      rounds_badly_ = !measure_within(tolerance, plan, settle, row_costs);
      kernel_.release();
      if (!rounds_badly_) return plan.row_factors.clear();
    }
    rival_->measure(plan, settle, row_costs);
    measuring_error_ = rival_->measuring_error();
  }

  [[nodiscard]] double measuring_error() const override { return measuring_error_; }

  /// product = P * values, or P' * values. False if the rival should do that.
  static bool apply(const CloudRows& cost, const PlanFactors& plan, Orientation orientation,
                    MatrixView<const double> values, MatrixView<double> product) {
    Kernel kernel(cost, Orientation::given, plan.threads);
    Array<double> factors;
    factors.assign(cost.rows(), 0);
    // Tiles compute an entry once for all the columns of values, and nodes are visited for each.
    constexpr double work_per_column = 4;
    const auto columns = static_cast<double>(values.cols);
    const double work = (work_per_double + work_per_column * columns) / (1 + columns / 2);
    if (!kernel.build(plan.beta, {plan.epsilon, applying_error, work}, factors)) return false;
    const double mass = sum_of(plan.row_sums);
    if (!plan.column_sums.empty() &&
        kernel.rounding(plan.row_sums, plan.column_sums) > most_rounding * mass)
      return false;
    const Array<double> sums = row_sums(kernel, cost.rows(), cost.cols());
    for (int i = 0; i < sums.size(); ++i) factors[i] = sums[i] > 0 ? plan.row_sums[i] / sums[i] : 0;
    Array<double> scaled = factors;
    for (std::int64_t k = 0; k < values.cols; ++k) {
      if (orientation == Orientation::transposed) {
        for (int i = 0; i < scaled.size(); ++i) scaled[i] = factors[i] * values(i, k);
        kernel.multiply_transposed(scaled.data(), product.column(k));
      } else {
        kernel.multiply(values.column(k), product.column(k));
        for (int i = 0; i < scaled.size(); ++i) product(i, k) *= factors[i];
      }
    }
    return true;
  }

 private:
  /// The errors of the kernel, as shares of the tolerance.
  static constexpr double sweeping_share = 0.05;
  static constexpr double measuring_share = 0.005;
  /// With rounding, the check's errors may come to this share.
  static constexpr double most_share = 0.1;
  static constexpr double guessing_error = 1e-3;
  static constexpr double roughest_check = 1e-5;
  /// A plan does not know its tolerance, so its products are as good as the finest value.
  static constexpr double applying_error = 1e-10;
  static constexpr double most_rounding = 1e-8;
  static constexpr double sweeps_of_newton = 20;
  /// What `CloudOperator` takes for an entry, in the time of one multiplication of a `Kernel`.
  static constexpr double work_per_float = 10;
  static constexpr double work_per_double = 24;

  [[nodiscard]] Kernel::Request request(double epsilon, double error, double work_per_entry) const {
    return {epsilon, error, work_per_entry, rival_->most_work_per_row(epsilon)};
  }

  static Array<double> row_sums(Kernel& kernel, int rows, int columns) {
    Array<double> ones;
    ones.assign(columns, 1);
    Array<double> sums;
    sums.resize(rows);
    kernel.multiply(ones.data(), sums.data());
    return sums;
  }

  [[nodiscard]] double coordinate(Side side, int k, int d) const {
    return (side == Side::sources ? cost_.source(k, d) : cost_.target(k, d)) -
           kernel_.centre().data()[d];
  }

  Array<Grouping::Member> members_of(Side side, const ScaledKernel& plan) {
    const bool rows = side == Side::sources;
    const Array<double>& own = rows ? plan.u : plan.v;
    const Array<double>& masses = rows ? plan.row_sums : plan.column_sums;
    const ClusterTree& tree = rows ? cost_.index().sources() : cost_.index().targets();
    const double rate = 2 * cost_.geometry().scale / settings_.epsilon;
    Array<Grouping::Member> members;
    paced_resize(members, own.size());
    Array<double> moments = own;
    for (int d = 0; d < cost_.dimension(); ++d) {
      Array<double> weighted = rows ? plan.v : plan.u;
      for (int k = 0; k < weighted.size(); ++k)
        weighted[k] *= coordinate(rows ? Side::targets : Side::sources, k, d);
      rows ? kernel_.multiply(weighted.data(), moments.data())
           : kernel_.multiply_transposed(weighted.data(), moments.data());
      each_index(tree.size(), [&](int place) {
        Grouping::Member& member = members[place];
        member.index = tree.index(place);
        member.mass = masses[member.index] > nearly_zero ? masses[member.index] : 0;
        member.point.data()[d] = tree.point(place)[d];
        if (member.mass > 0)
          member.pull.data()[d] = rate * (own[member.index] * moments[member.index] / member.mass);
      });
    }
    return members;
  }

  /// False if the errors of the marginals or of the value might not be well within the tolerance.
  bool measure_within(double tolerance, PlanFactors& plan, RowSettling settle,
                      Array<double>& row_costs) {
    const Array<double> sums = row_sums(kernel_, cost_.rows(), cost_.cols());
    each_range(cost_.rows(), threads_, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) settle(i, {alpha_[i], sums[i]});
    });
    plan.column_sums.resize(cost_.cols());
    kernel_.multiply_transposed(plan.row_factors.data(), plan.column_sums.data());
    const double cancelled = measure_costs(plan, sums, row_costs);
    const double mass = sum_of(plan.row_sums);
    // A row that is scaled to its sum may be twice as far off as its entries were.
    const double error = 2 * (measuring_share * tolerance * mass +
                              kernel_.rounding(plan.row_sums, plan.column_sums));
    measuring_error_ = relative_error(error, mass);
    // An error in a row's sum is one of as many epsilons in its potential.
    const double value_error = error * plan.epsilon + sum_rounding * cancelled;
    const double value = sum_of(row_costs) - mass * cost_.geometry().offset;
    return measuring_error_ <= most_share * tolerance &&
           value_error <= most_share * tolerance * value;
  }

  /// Sums |x - y|^2 as |x|^2 + |y|^2 - 2 x . y, and returns the size of the terms that cancel.
  double measure_costs(const PlanFactors& plan, const Array<double>& sums,
                       Array<double>& row_costs) {
    const Geometry& geometry = cost_.geometry();
    Array<double> y;
    Array<double> y_squares;
    Array<double> moments;
    y.resize(cost_.cols());
    y_squares.resize(cost_.cols());
    moments.resize(cost_.rows());
    row_costs.assign(cost_.rows(), 0);
    for (int d = 0; d < geometry.dimension; ++d) {
      for (int j = 0; j < y.size(); ++j) {
        y[j] = coordinate(Side::targets, j, d);
        y_squares[j] += y[j] * y[j];
      }
      kernel_.multiply(y.data(), moments.data());
      for (int i = 0; i < moments.size(); ++i) {
        const double x = coordinate(Side::sources, i, d);
        row_costs[i] += x * (x * sums[i] - 2 * moments[i]);
      }
    }
    kernel_.multiply(y_squares.data(), moments.data());
    for (int i = 0; i < moments.size(); ++i) {
      row_costs[i] = plan.row_factors[i] * geometry.scale * (row_costs[i] + moments[i]) +
                     plan.row_sums[i] * geometry.offset;
    }
    return geometry.scale *
           scaling_kernels().dot(plan.column_sums.data(), y_squares.data(), cost_.cols());
  }

  const CloudRows& cost_;
  std::unique_ptr<GibbsOperator> rival_;
  int threads_;
  Kernel kernel_;
  /// Whether the sweeps go through `kernel_`.
  bool built_ = false;
  /// Set for good once a check has found too much rounding.
  bool rounds_badly_ = false;
  Settings settings_;
  double measuring_error_ = 0;
  Array<double> alpha_, beta_, u_;
};

}  // namespace kantor::detail::midpoint
