#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>

#include "kantor/detail/gibbs/product_tiles.hpp"

namespace kantor::detail {

/// `GibbsOperator::measure` through a kernel that is all `ProductTiles`, in half the time of a pass
/// in `double`. The plan is diag(u) K diag(v), and C = alpha + beta - epsilon log K gives its cost.
///
/// If each term of a row has a relative error of at most d, then to first order the row as scaled
/// to its sum is within d of its mass in L1, and any mean over it within d standard deviations.
class ProductCheck {
 public:
  /// The kernel's alphas are by place. The arguments must outlive this.
  ProductCheck(const CloudTiles& tiles, ProductTiles& products, const Array<double>& alpha,
               const GibbsOperator::Settings& settings)
      : tiles_(tiles), products_(products), alpha_(alpha), settings_(settings) {}

  /// Returns the `measuring_error`, or nothing, before any pass, if it would be above `allowed`.
  std::optional<double> measure(double allowed, int threads, PlanFactors& plan,
                                GibbsOperator::RowSettling settle, Array<double>& row_costs) {
    if (plan.epsilon != settings_.epsilon || !scale_columns(plan.beta) ||
        !(bound_rows() <= allowed))
      return std::nullopt;
    cost_errors_.resize(bounds_.size());
    products_.set_vector(v_);
    Array<ProductTiles::Scratch> scratch;
    scratch.resize(threads);
    TileSums sums;
    sums.open(tiles_);
    tiles_.each_tile([&](const CloudTiles::Tile& tile, int block, int worker) {
      std::array<double, CloudTiles::tile_rows> dots{};
      std::array<double, std::size_t{2} * CloudTiles::tile_rows> moments{};
      const double* const alpha = alpha_.data() + tile.first;
      double* const u = dots.data();
      products_.measure(tile, alpha, levels_.data(), scratch[worker], u, moments.data());
      for (int r = 0; r < tile.rows; ++r) {
        const int i = tiles_.points().index(tile.first + r);
        settle(i, {alpha[r] - highest_change_, u[r]});
        const double mean = moments.data()[r] / u[r];
        const double mean_square = moments.data()[CloudTiles::tile_rows + r] / u[r];
        row_costs[i] = plan.row_sums[i] * (alpha[r] + highest_ + plan.epsilon * mean);
        cost_errors_[i] = cost_error(bounds_[i], mean, mean_square);
        u[r] = plan.row_factors[i];
      }
      ProductTiles::accumulate(tile, scratch[worker], u, sums.of(block));
    });
    sums.total(tiles_, plan.column_sums);
    const ClusterTree& targets = tiles_.partners();
    for (int place = 0; place < targets.size(); ++place)
      plan.column_sums[targets.index(place)] *= v_[place];
    // These factors are not for rows whose largest entry is 1.
    plan.row_factors.clear();
    return error_of(plan, row_costs);
  }

 private:
  /// False if a target has no price.
  bool scale_columns(const Array<double>& beta) {
    const ClusterTree& targets = tiles_.partners();
    const double* const built = tiles_.prices().data();
    targets.sort(beta.data(), 0, v_);
    for (int place = 0; place < targets.size(); ++place) {
      v_[place] -= built[place];
      if (!std::isfinite(v_[place])) return false;
    }
    const auto [lowest, highest] = std::minmax_element(built, built + targets.size());
    highest_ = *highest;
    const auto [least, most] = std::minmax_element(v_.data(), v_.data() + targets.size());
    highest_change_ = *most;
    largest_gap_ = (*highest - *lowest) / settings_.epsilon - settings_.floor;
    // A row of K has an entry of at least 1.
    dropped_ =
        2 * targets.size() * std::exp(settings_.floor + (*most - *least) / settings_.epsilon);
    levels_.assign(targets.places(), 0);
    for (int place = 0; place < targets.size(); ++place) {
      v_[place] = std::exp((v_[place] - highest_change_) / settings_.epsilon);
      levels_[place] = static_cast<float>((built[place] - highest_) / settings_.epsilon);
    }
    return true;
  }

  /// Returns the mean of the rows' bounds.
  double bound_rows() {
    bounds_.resize(tiles_.points().size());
    for (int place = 0; place < bounds_.size(); ++place) {
      if (alpha_[place] == infinity) return infinity;
      bounds_[tiles_.points().index(place)] =
          products_.error_bound(place, alpha_[place]) + dropped_;
    }
    return sum_of(bounds_) / static_cast<double>(bounds_.size());
  }

  /// In epsilons, for a unit of a row's mass, from the moments of level - log K. The errors of the
  /// exponents enter both the weights and the costs, and the moments have rounding of their own.
  [[nodiscard]] double cost_error(double bound, double mean, double mean_square) const {
    constexpr double of_sum = ProductTiles::term_roundings * ProductTiles::float_rounding;
    const double variance = (1 + 4 * of_sum) * mean_square - mean * mean;
    return bound * (1 + std::sqrt(variance)) + 2 * of_sum * std::sqrt(mean_square) +
           2 * (ProductTiles::float_rounding + dropped_) * largest_gap_;
  }

  /// The greater of the bounds on the plan, as a share of its mass, and on its value.
  [[nodiscard]] double error_of(const PlanFactors& plan, const Array<double>& row_costs) const {
    const double mass = sum_of(plan.row_sums);
    if (mass == 0) return 0;
    double misplaced = 0;
    double squares = 0;
    double value = 0;
    for (int i = 0; i < bounds_.size(); ++i) {
      misplaced += plan.row_sums[i] * bounds_[i];
      squares += plan.row_sums[i] * bounds_[i] * bounds_[i];
      value += plan.row_sums[i] * plan.epsilon * cost_errors_[i];
    }
    // Mending the marginals changes the value by their errors times the targets' potentials.
    double centre = 0;
    double deviation = 0;
    for (int j = 0; j < plan.beta.size(); ++j) centre += plan.column_sums[j] * plan.beta[j] / mass;
    for (int j = 0; j < plan.beta.size(); ++j)
      deviation += plan.column_sums[j] * (plan.beta[j] - centre) * (plan.beta[j] - centre);
    value += std::sqrt(squares) * std::sqrt(deviation);
    const double size = std::max(std::abs(sum_of(row_costs)), plan.epsilon * mass);
    const double higher_orders = std::exp(4 * *std::max_element(bounds_.begin(), bounds_.end()));
    return std::max(value / size, misplaced / mass) * higher_orders;
  }

  const CloudTiles& tiles_;
  ProductTiles& products_;
  const Array<double>& alpha_;
  const GibbsOperator::Settings& settings_;
  /// By place: the columns' factors, and the kernel's beta less the highest, in epsilons.
  Array<double> v_;
  Array<float> levels_;
  double highest_ = 0;
  double highest_change_ = 0;
  /// A bound on |level - log K|, and on the share of a row that is below the floor.
  double largest_gap_ = 0;
  double dropped_ = 0;
  /// By index, the relative error of a row's terms, and its `cost_error`.
  Array<double> bounds_, cost_errors_;
};

}  // namespace kantor::detail
