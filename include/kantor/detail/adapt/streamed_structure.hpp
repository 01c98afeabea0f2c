#pragma once

// The structure term of Deep FGW-JDOT under the squared loss, and its gradient, without a matrix of
// pairs. With D and E for the two sides' distances, the term is
//
//     sum over the plan's entries (i, j, p) and (k, l, q) of p q (D(i, k) - E(j, l))^2.

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "kantor/detail/adapt/distance_lines.hpp"
#include "kantor/detail/gromov/plans.hpp"

namespace kantor::detail {

/// Adds the gradient in point i of 2 sum over k of slopes[k] lengths[k], where `lengths` are its
/// distances. Two points that coincide exert no pull on each other.
inline void add_pull(const adapt::Matrix& points, int i, const DistanceLines::Line& lengths,
                     const Eigen::ArrayXd& slopes, adapt::Matrix& gradient) {
  const Eigen::VectorXd pulls = (lengths > 0).select(2 * slopes / lengths, 0);
  gradient.row(i) += pulls.sum() * points.row(i) - pulls.transpose() * points;
}

/// Returns `weight` times the term, and adds the gradient of that in the points of the side `own`,
/// which are the sources of `entries`.
inline double differentiate_side(DistanceLines& own, DistanceLines& other, PlanEntries entries,
                                 double weight, adapt::Matrix& gradient) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const PlanEntry& a, const PlanEntry& b) { return a.source < b.source; });
  const adapt::Matrix& points = own.points();
  const auto n = static_cast<int>(points.rows());
  const double own_scale = 1 / own.unit();
  const double other_scale = 1 / other.unit();
  double value = 0;
  // The derivative in the logarithm of a factor on all of this side's distances.
  double stretch = 0;
  Eigen::ArrayXd slopes(n);
  for (const PlanEntry* a = entries.begin(); a != entries.end();) {
    const int i = a->source;
    const DistanceLines::Line lengths = own.from(i);
    slopes.setZero();
    for (; a != entries.end() && a->source == i; ++a) {
      const DistanceLines::Line partners = other.from(a->target);
      double squares = 0;
      for (const PlanEntry& b : entries) {
        const double excess = own_scale * lengths[b.source] - other_scale * partners[b.target];
        squares += b.mass * excess * excess;
        slopes[b.source] += a->mass * b.mass * excess;
      }
      value += a->mass * squares;
    }
    slopes *= 2 * weight * own_scale;
    stretch += (slopes * lengths).sum();
    add_pull(points, i, lengths, slopes, gradient);
  }
  if (own.normalised()) {
    // Every distance has an equal share in the mean, by which all are divided.
    slopes.setConstant(-stretch * own_scale / n / n);
    for (int i = 0; i < n; ++i) add_pull(points, i, own.from(i), slopes, gradient);
  }
  return weight * value;
}

/// Returns `weight` times the term, and adds its gradients in both sides' points.
inline double differentiate_by_lines(DistanceLines& sources, DistanceLines& targets,
                                     PlanEntries entries, double weight, adapt::Matrix& in_sources,
                                     adapt::Matrix& in_targets) {
  const double value = differentiate_side(sources, targets, entries, weight, in_sources);
  for (PlanEntry& entry : entries) std::swap(entry.source, entry.target);
  differentiate_side(targets, sources, std::move(entries), weight, in_targets);
  return value;
}

}  // namespace kantor::detail
