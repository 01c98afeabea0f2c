#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/gibbs/cloud_operator.hpp"
#include "kantor/detail/gibbs/midpoint/grouping.hpp"
#include "kantor/detail/gibbs/midpoint/measure.hpp"

namespace kantor::detail::midpoint {

/// Sinkhorn's passes through a `Kernel`. Where epsilon leaves a point few partners, or the
/// tolerance is near the rounding error, a pass goes to a rival operator instead.
class Operator final : public GibbsOperator {
 public:
  /// Up to this many pairs, the rival's check is so quick that it is worth making for digits of the
  /// cost that are beyond the tolerance.
  static constexpr Threshold<std::int64_t> most_pairs_for_digits{1 << 24};

  /// The cost must outlive this.
  Operator(const CloudRows& cost, std::unique_ptr<GibbsOperator> rival, int threads)
      : cost_(cost),
        rival_(std::move(rival)),
        threads_(threads),
        kernel_(cost, Orientation::given, threads) {}

  /// In space, a sample of a grid would take longer than the grid.
  [[nodiscard]] int local_dimension() const override {
    return cost_.dimension() < most_dimensions ? cost_.dimension() : rival_->local_dimension();
  }
  [[nodiscard]] bool plan_is_lazy() const override { return true; }
  [[nodiscard]] double newton_sweeps() const override {
    return built_ ? sweeps_of_newton : rival_->newton_sweeps();
  }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    settings_ = settings;
    built_ = false;
    Kernel::Request wanted = request(settings.epsilon, sweeping_share * settings.tolerance,
                                     settings.precise ? work_per_double : work_per_float);
    // What a rough kernel leaves out is within its error, and `measure` has the last word.
    if (settings.precise) wanted.floor = settings.floor;
    built_ = !rounds_badly_ && kernel_.build(beta, wanted, alpha);
    if (!built_) return rival_->build(beta, settings, alpha);
    alpha_ = alpha;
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

  [[nodiscard]] double sweeping_error() const override {
    return built_ ? sweeping_share * settings_.tolerance + kernel_.worst_rounding()
                  : rival_->sweeping_error();
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    if (!built_) return rival_->truncate(u, v, plan);
    // The lattice has no entries to hand out, so the rival gets the same kernel.
    Array<double> factors = alpha_;
    rival_->build(beta_, settings_, factors);
    for (int i = 0; i < u.size(); ++i)
      factors[i] = u[i] > 0 ? u[i] * std::exp((alpha_[i] - factors[i]) / settings_.epsilon) : 0;
    rival_->truncate(factors, v, plan);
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
    const double error = std::max(sweeping_share * settings_.tolerance, finest_softmins);
    if (!find_softmins(alpha, epsilon, error, softmins))
      rival_->column_softmins(alpha, epsilon, softmins);
  }

  void guess_softmins(const Array<double>& alpha, double epsilon,
                      Array<double>& softmins) override {
    if (!find_softmins(alpha, epsilon, guessing_error, softmins))
      rival_->guess_softmins(alpha, epsilon, softmins);
  }

  /// Leaves no row factors, since its rows' largest entries are only near 1. The rows share the
  /// cost by their mass.
  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    const double allowed =
        checking_share *
        (settings_.tolerance > 0 ? std::min(settings_.tolerance, roughest_check) : roughest_check);
    const double error = std::clamp(allowed / room_for_cost, Kernel::least_error, plan_error);
    built_ = false;
    alpha_.assign(cost_.rows(), 0);
    if (!rounds_badly_ &&
        kernel_.build(plan.beta, request(plan.epsilon, error, work_per_double), alpha_)) {
      const Measurement found = Measurement::of(kernel_, alpha_, error, plan, settle, threads_);
      kernel_.release();
      measuring_error_ = found.error;
      rounds_badly_ = !(found.error <= allowed);
      const bool has_digits =
          found.far_error <= plan_error || cost_.entries() > most_pairs_for_digits();
      if (!rounds_badly_ && found.value_error <= allowed && has_digits) {
        const double mass = sum_of(plan.row_sums);
        const double mean_cost = (mass > 0 ? found.cost / mass : 0) + cost_.geometry().offset;
        for (int i = 0; i < row_costs.size(); ++i) row_costs[i] = plan.row_sums[i] * mean_cost;
        return plan.row_factors.clear();
      }
    }
    rival_->measure(plan, settle, row_costs);
    measuring_error_ = rival_->measuring_error();
  }

  [[nodiscard]] double measuring_error() const override { return measuring_error_; }

 private:
  /// The errors of a sweep and of the final check, as shares of the tolerance.
  static constexpr double sweeping_share = 0.05;
  static constexpr double checking_share = 0.1;
  /// The cost's error is about this many times the kernel's.
  static constexpr double room_for_cost = 1000;
  static constexpr double guessing_error = 1e-3;
  static constexpr double finest_softmins = 1e-13;
  static constexpr double roughest_check = 1e-5;
  static constexpr double sweeps_of_newton = 12;

  [[nodiscard]] Kernel::Request request(double epsilon, double error, double work_per_entry) const {
    return {epsilon, error, work_per_entry, rival_->most_work_per_row(epsilon)};
  }

  bool find_softmins(const Array<double>& alpha, double epsilon, double error,
                     Array<double>& softmins) const {
    Kernel columns(cost_, Orientation::transposed, threads_);
    softmins.assign(cost_.cols(), 0);
    if (rounds_badly_ || !columns.build(alpha, request(epsilon, error, work_per_double), softmins))
      return false;
    const Array<double> sums = columns.row_sums();
    for (int j = 0; j < sums.size(); ++j) softmins[j] -= epsilon * std::log(sums[j]);
    return true;
  }

  [[nodiscard]] double coordinate(Side side, int k, int d) const {
    return (side == Side::sources ? cost_.source(k, d) : cost_.target(k, d)) -
           kernel_.rows().frame.centre.data()[d];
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
