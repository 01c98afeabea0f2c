#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/base/small_system.hpp"
#include "kantor/detail/cost/cluster_tree.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// The panels from `begin` up to `end`.
struct PanelRun {
  int begin = 0;
  int end = 0;
};

/// Proves that whole clusters of points y have no small C(x, y) - g(y), for given prices g.
///
/// The bound is ours. Write y = c + t, with c the centre of a cluster's box. Every metric is convex
/// in y, so
///
///   C(x, y) >= C(x, c) + grad C(x, c) . t + q |t|^2,
///
/// with equality for squares, whose scale is q; for the others q = 0. A paraboloid that is fitted
/// under the cluster's points gives q |t|^2 - g(y) >= level + slope . t + bend |t|^2, and the least
/// of the sum over the box has a closed form. The fit may be bad; the level makes it a proof.
///
/// The plain bound, the distance to the box less the highest price, errs by the slope of the prices
/// times the size of the box. That is far more than reduced costs differ by among neighbours.
class ClusterBounds {
 public:
  /// In more dimensions a tree rules out too little to pay.
  static constexpr int most_dimensions = 6;
  /// Points near a surface may have this many coordinates. Prices get a slope only in the first
  /// few.
  static constexpr int most_coordinates = 64;

  /// A point whose price is -inf takes no part.
  void fit(const ClusterTree& tree, const Geometry& geometry, const double* prices, int threads) {
    tree_ = &tree;
    geometry_ = geometry;
    tree.sort(prices, -infinity, prices_);
    stride_ = ClusterGroup::size(tree.dimension());
    first_group_.assign(1, 0);
    for (int level = 0; level < tree.levels(); ++level)
      first_group_.push_back(first_group_[level] + (tree.clusters(level) + fan - 1) / fan);
    groups_.assign(first_group_[tree.levels()] * stride_, 0);
    for (int level = 0; level < tree.levels(); ++level) {
      const int slots = (first_group_[level + 1] - first_group_[level]) * fan;
      constexpr int panels_at_once = 256;
      const int batch = level == 0 ? panels_at_once : fan;
      parallel_for((slots + batch - 1) / batch, threads_for(tree.size(), threads),
                   [&](int block, int /*worker*/) {
                     for (int k = block * batch; k < std::min((block + 1) * batch, slots); ++k)
                       fit_cluster(level, k);
                   });
    }
  }

  [[nodiscard]] const ClusterTree& tree() const { return *tree_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// By place.
  [[nodiscard]] const double* prices() const { return prices_.data(); }

  /// Calls `visit(p)` for the panels that may have C(x, y) - g(y) <= `bound`, likelier ones first.
  /// The bound must be below infinity, and `visit` may lower it.
  template <class Visit>
  void each_panel(const double* x, const double& bound, const Visit& visit) const {
    struct Cluster {
      double bound;
      int level, index;
    };
    constexpr std::size_t most_levels = 16;
    std::array<Cluster, most_levels * fan> stack;  // NOLINT(*-member-init)
    Cluster* top = stack.data();
    *top++ = {-infinity, tree_->levels(), 0};
    const auto bound_clusters = distance_kernels().bound_clusters;
    while (top != stack.data()) {
      const Cluster cluster = *--top;
      if (cluster.bound > bound) continue;
      if (cluster.level == 0) {
        visit(cluster.index);
        continue;
      }
      std::array<double, fan> bounds;  // NOLINT(*-member-init)
      const double* const group = groups_.data() + offset(cluster.level - 1, cluster.index);
      Cluster* const first = top;
      for (unsigned open = bound_clusters(geometry_, x, group, bound, bounds.data()); open != 0;
           open &= open - 1) {
        const int k = std::countr_zero(open);
        const Cluster child{bounds.data()[k], cluster.level - 1, cluster.index * fan + k};
        Cluster* slot = top++;
        for (; slot != first && slot[-1].bound < child.bound; --slot) *slot = slot[-1];
        *slot = child;
      }
    }
  }

  /// Appends, in order, the panels that may have C(x, y) - g(y) <= limits[r] for any of `count`
  /// points x. The limits must be below infinity.
  void list_panels(const double* x, int count, const double* limits, Array<PanelRun>& runs) const {
    list_within(tree_->levels(), 0, x, count, limits, runs);
  }

 private:
  using Coordinates = std::array<double, most_coordinates>;
  struct Model {  // NOLINT(*-member-init): only the cloud's dimensions are set
    Coordinates centre, half, slope;
    double bend = 0;
  };

  [[nodiscard]] std::int64_t offset(int level, int group) const {
    return (std::int64_t{first_group_[level]} + group) * stride_;
  }
  [[nodiscard]] double own_bend() const {
    return geometry_.form == Geometry::Form::squares ? geometry_.scale : 0;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is logarithmic
  void list_within(int level, int index, const double* x, int count, const double* limits,
                   Array<PanelRun>& runs) const {
    if (level == 0) {
      if (runs.empty() || runs.end()[-1].end != index) runs.push_back({index, index});
      ++runs.end()[-1].end;
      return;
    }
    const double* const group = groups_.data() + offset(level - 1, index);
    std::array<double, fan> bounds;  // NOLINT(*-member-init)
    unsigned open = 0;
    for (int r = 0; r < count && open != (1U << unsigned{fan}) - 1; ++r)
      open |= distance_kernels().bound_clusters(geometry_, x + r * geometry_.dimension, group,
                                                limits[r], bounds.data());
    for (; open != 0; open &= open - 1)
      list_within(level - 1, index * fan + std::countr_zero(open), x, count, limits, runs);
  }

  template <class Visit>
  void each_point(std::int64_t begin, std::int64_t end, std::int64_t step,
                  const Visit& visit) const {
    for (std::int64_t place = begin; place < end; place += step) {
      if (prices_[place] > -infinity) visit(tree_->point(place), prices_[place]);
    }
  }

  void fit_cluster(int level, int k) {
    const auto dimension = static_cast<std::size_t>(tree_->dimension());
    double* const group = groups_.data() + offset(level, k / fan) + k % fan;
    const std::int64_t begin = k * ClusterTree::span(level);
    const std::int64_t end =
        std::min<std::int64_t>(begin + ClusterTree::span(level), tree_->size());
    Model model;
    Coordinates low;
    Coordinates high;
    std::fill_n(low.begin(), dimension, infinity);
    std::fill_n(high.begin(), dimension, -infinity);
    std::fill_n(model.slope.begin(), dimension, 0.0);
    std::int64_t count = 0;
    double highest = -infinity;
    each_point(begin, end, 1, [&](const double* y, double price) {
      for (std::size_t d = 0; d < dimension; ++d) {
        low[d] = std::min(low[d], y[d]);
        high[d] = std::max(high[d], y[d]);
      }
      highest = std::max(highest, price);
      ++count;
    });
    group[ClusterGroup::level] = infinity;
    if (count == 0) return;
    for (std::size_t d = 0; d < dimension; ++d) {
      model.centre[d] = (low[d] + high[d]) / 2;
      model.half[d] = std::max(high[d] - model.centre[d], model.centre[d] - low[d]);
    }
    constexpr int fitted_points = 64;
    fit_shape(begin, end, 1 + count / fitted_points, highest, model);

    double least = infinity;
    double magnitude = 0;
    each_point(begin, end, 1, [&](const double* y, double price) {
      double value = -price;
      for (std::size_t d = 0; d < dimension; ++d) {
        const double t = y[d] - model.centre[d];
        value += t * ((own_bend() - model.bend) * t - model.slope[d]);
      }
      least = std::min(least, value - bound_rounding * std::abs(price));
    });
    for (std::size_t d = 0; d < dimension; ++d) {
      double* const axis = group + ClusterGroup::axis(static_cast<int>(d));
      axis[ClusterGroup::centre] = model.centre[d];
      axis[ClusterGroup::half] = model.half[d];
      axis[ClusterGroup::slope] = model.slope[d];
      magnitude +=
          model.half[d] * ((own_bend() + model.bend) * model.half[d] + std::abs(model.slope[d]));
    }
    group[ClusterGroup::level] = least - 2 * bound_rounding * magnitude;
    group[ClusterGroup::bend] = model.bend;
    group[ClusterGroup::reach] = -0.5 / std::max(model.bend, nearly_zero);
  }

  /// Least squares on some of the points, in units of the box. Where that fails, flat prices.
  void fit_shape(std::int64_t begin, std::int64_t end, std::int64_t step, double highest,
                 Model& model) const {
    constexpr std::size_t most = most_dimensions + 2;
    const auto dimension = static_cast<std::size_t>(std::min(tree_->dimension(), most_dimensions));
    // Unknowns: the level, the slopes, and for squares the bend.
    const std::size_t unknowns = dimension + (own_bend() > 0 ? 2 : 1);
    double radius = 0;
    for (std::size_t d = 0; d < dimension; ++d) radius = std::max(radius, model.half[d]);
    const double per_radius = 1 / radius;
    std::array<double, most * most> gram{};
    std::array<double, most> fitted{};
    each_point(begin, end, step, [&](const double* y, double price) {
      std::array<double, most> terms{1};
      for (auto d = dimension; d < static_cast<std::size_t>(tree_->dimension()); ++d) {
        const double t = (y[d] - model.centre[d]) * per_radius;
        terms[dimension + 1] += t * t;
      }
      for (std::size_t d = 0; d < dimension; ++d) {
        terms[d + 1] = (y[d] - model.centre[d]) * per_radius;
        terms[dimension + 1] += terms[d + 1] * terms[d + 1];
      }
      for (std::size_t a = 0; a < unknowns; ++a) {
        fitted[a] += terms[a] * (highest - price);
        for (std::size_t b = 0; b < unknowns; ++b) gram[a * most + b] += terms[a] * terms[b];
      }
    });
    constexpr double slope_ridge = 1e-13;
    constexpr double bend_ridge = 1e-6;
    for (std::size_t a = 1; a < unknowns; ++a)
      gram[a * most + a] += a <= dimension ? slope_ridge : bend_ridge;
    model.bend = own_bend();
    if (!solve_positive_definite(gram.data(), most, static_cast<int>(unknowns), fitted.data()))
      return;
    const auto moderate = [&](double x) {
      return std::abs(x) * std::max(per_radius * per_radius, 1.0) < largest_factor;
    };
    if (!std::all_of(fitted.begin(), fitted.end(), moderate)) return;
    for (std::size_t d = 0; d < dimension; ++d) model.slope[d] = fitted[d + 1] * per_radius;
    model.bend = std::max(own_bend() + fitted[dimension + 1] * per_radius * per_radius, 0.0);
  }

  const ClusterTree* tree_ = nullptr;
  Geometry geometry_;
  Array<double> prices_, groups_;
  Array<int> first_group_;
  std::int64_t stride_ = 0;
};

}  // namespace kantor::detail
