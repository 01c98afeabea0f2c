#pragma once

#include <algorithm>
#include <utility>

#include "kantor/detail/gromov/implicit/thin_matrix.hpp"
#include "kantor/detail/gromov/plans.hpp"

namespace kantor::detail {

/// Some points of a side, each of which stands for a cluster.
struct Representatives {
  Array<int> points;
  /// Those of the clusters.
  Array<double> weights;
  /// For every point of the side.
  Array<int> cluster_of;

  [[nodiscard]] int size() const { return static_cast<int>(points.size()); }
};

/// Ever finer clusters of weighted points: the one with the largest squared error is split by
/// 2-means (bisecting k-means; Steinbach, Karypis and Kumar, 2000).
class Bisection {
 public:
  /// Some point must have weight. The arguments must outlive this.
  Bisection(const ThinMatrix& points, const Array<double>& weights)
      : points_(&points), weights_(&weights) {
    for (int i = 0; i < points.rows(); ++i) {
      if (weights[i] > 0) order_.push_back(i);
    }
    add(0, static_cast<int>(order_.size()));
  }

  /// Splits until there are `count` clusters, or each is one place. They lie within those of
  /// earlier calls, and each is represented by the point nearest to its mean.
  Representatives refine_to(int count) {
    while (clusters_.size() < count && clusters_[0].error > 0) {
      std::pop_heap(clusters_.begin(), clusters_.end());
      split(clusters_.pop_back());
    }
    Representatives chosen;
    chosen.cluster_of.resize(points_->rows());
    for (const Cluster& cluster : clusters_) {
      for (int k = cluster.begin; k < cluster.end; ++k)
        chosen.cluster_of[order_[k]] = chosen.size();
      chosen.points.push_back(cluster.nearest);
      chosen.weights.push_back(cluster.weight);
    }
    return chosen;
  }

 private:
  /// A range of `order_`.
  struct Cluster {
    int begin = 0;
    int end = 0;
    double weight = 0;
    double error = 0;
    /// The points that are nearest to the mean, and farthest from it.
    int nearest = 0;
    int farthest = 0;

    bool operator<(const Cluster& other) const { return error < other.error; }
  };

  [[nodiscard]] int dimension() const { return points_->cols(); }

  /// Returns the weight of the range.
  double find_mean(int begin, int end) {
    Sum weight;
    mean_.assign(dimension(), 0);
    for (int k = begin; k < end; ++k) weight += (*weights_)[order_[k]];
    for (int k = begin; k < end; ++k) {
      pace_.add(dimension());
      kernels().add_scaled(points_->row(order_[k]), (*weights_)[order_[k]] / weight.value(),
                           dimension(), mean_.data());
    }
    return weight.value();
  }

  void add(int begin, int end, bool divisible = true) {
    Cluster cluster{.begin = begin, .end = end, .weight = find_mean(begin, end)};
    double least = infinity;
    double most = -1;
    for (int k = begin; k < end; ++k) {
      const int i = order_[k];
      double squares = 0;
      for (int d = 0; d < dimension(); ++d)
        squares += ((*points_)(i, d) - mean_[d]) * ((*points_)(i, d) - mean_[d]);
      if (divisible && end - begin > 1) cluster.error += (*weights_)[i] * squares;
      if (squares < least) std::tie(least, cluster.nearest) = std::pair{squares, i};
      if (squares > most) std::tie(most, cluster.farthest) = std::pair{squares, i};
    }
    clusters_.push_back(cluster);
    std::push_heap(clusters_.begin(), clusters_.end());
  }

  /// Cuts through the mean, across the direction from it to the farthest point, and then to the
  /// mean of that point's half.
  void split(const Cluster& cluster) {
    constexpr int rounds = 3;
    find_mean(cluster.begin, cluster.end);
    const Array<double> centre = mean_;
    std::copy_n(points_->row(cluster.farthest), dimension(), mean_.begin());
    int middle = cluster.begin;
    for (int round = 0; round < rounds; ++round) {
      if (round > 0) find_mean(cluster.begin, middle);
      const auto beyond = [&](int i) {
        double along = 0;
        for (int d = 0; d < dimension(); ++d)
          along += ((*points_)(i, d) - centre[d]) * (mean_[d] - centre[d]);
        return along > 0;
      };
      int* const first = order_.data();
      middle = static_cast<int>(std::partition(first + cluster.begin, first + cluster.end, beyond) -
                                first);
      // Its points differ by rounding at most.
      if (middle == cluster.begin || middle == cluster.end)
        return add(cluster.begin, cluster.end, false);
    }
    add(cluster.begin, middle);
    add(middle, cluster.end);
  }

  const ThinMatrix* points_;
  const Array<double>* weights_;
  /// The points that have weight.
  Array<int> order_;
  /// A heap.
  Array<Cluster> clusters_;
  Array<double> mean_;
  Pace pace_;
};

}  // namespace kantor::detail
