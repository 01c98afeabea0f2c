#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/gromov/search/restatement.hpp"
#include "kantor/detail/gromov/search/soft_plan.hpp"
#include "kantor/detail/gromov/search/surrogate.hpp"

namespace kantor::detail {

/// Groups weighted points: k-means from centres that are far apart (Gonzalez, 1985).
class Clustering {
 public:
  /// The cluster of each point, and each point's share of its cluster's weight.
  Array<int> cluster_of;
  Array<double> shares;
  /// Of each cluster. All are positive.
  Array<double> weights;

  [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }

  /// Some point must have weight.
  void find(const FloatMatrix& points, const Array<double>& point_weights, int most) {
    constexpr int refinements = 2;
    seed(points, point_weights, most);
    weigh(point_weights);
    for (int round = 0; round < refinements; ++round) {
      move_to_nearest_mean(points);
      weigh(point_weights);
    }
  }

  /// Each point alone.
  void keep_apart(const Array<double>& point_weights) {
    cluster_of.resize(point_weights.size());
    for (int i = 0; i < cluster_of.size(); ++i) cluster_of[i] = i;
    weigh(point_weights);
  }

 private:
  void seed(const FloatMatrix& points, const Array<double>& point_weights, int most) {
    const int n = points.rows();
    const auto inner = [&](int i, int k) {
      return product_kernels().dot_floats(points.row(i), points.row(k), points.stride());
    };
    norms_.resize(n);
    for (int i = 0; i < n; ++i) norms_[i] = inner(i, i);
    distances_ = norms_;
    cluster_of.assign(n, 0);
    for (int count = 0; count < most; ++count) {
      checkpoint();
      int farthest = -1;
      for (int i = 0; i < n; ++i) {
        if (point_weights[i] > 0 && (farthest < 0 || distances_[i] > distances_[farthest]))
          farthest = i;
      }
      if (count > 0 && distances_[farthest] <= 0) return;
      for (int i = 0; i < n; ++i) {
        const float distance = norms_[i] + norms_[farthest] - 2 * inner(i, farthest);
        if (count > 0 && distance >= distances_[i]) continue;
        distances_[i] = distance;
        cluster_of[i] = count;
      }
    }
  }

  /// Also drops the clusters that have no weight, whose points join the first.
  void weigh(const Array<double>& point_weights) {
    numbers_.assign(cluster_of.size(), -1);
    weights.clear();
    for (int i = 0; i < cluster_of.size(); ++i) {
      if (point_weights[i] == 0) continue;
      int& number = numbers_[cluster_of[i]];
      if (number < 0) {
        number = size();
        weights.push_back(0);
      }
      weights[number] += point_weights[i];
    }
    shares.resize(cluster_of.size());
    for (int i = 0; i < cluster_of.size(); ++i) {
      cluster_of[i] = std::max(numbers_[cluster_of[i]], 0);
      shares[i] = point_weights[i] / weights[cluster_of[i]];
    }
  }

  void move_to_nearest_mean(const FloatMatrix& points) {
    means_.clear(points.cols(), size());
    for (int i = 0; i < points.rows(); ++i) {
      for (int d = 0; d < points.cols(); ++d)
        means_.row(d)[cluster_of[i]] += static_cast<float>(shares[i]) * points.row(i)[d];
    }
    norms_.assign(size(), 0);
    for (int d = 0; d < points.cols(); ++d) {
      for (int c = 0; c < size(); ++c) norms_[c] += means_.row(d)[c] * means_.row(d)[c];
    }
    multiply(points, means_, products_, 1);
    for (int i = 0; i < points.rows(); ++i) {
      checkpoint();
      const auto distance = [&](int c) { return norms_[c] - 2 * products_.row(i)[c]; };
      float least = distance(cluster_of[i]);
      for (int c = 0; c < size(); ++c) {
        if (distance(c) >= least) continue;
        least = distance(c);
        cluster_of[i] = c;
      }
    }
  }

  Array<float> norms_, distances_;
  Array<int> numbers_;
  FloatMatrix means_, products_;
};

/// A smaller problem between clusters of points, whose entries and costs are the clusters' means.
class Coarsening {
 public:
  /// `surrogate` is that of `fine`. Neither side gets more than `most` clusters.
  GromovModel& coarsen(const GromovModel& fine, const Surrogate& surrogate, int most, int threads) {
    group(fine, surrogate.first, Side::sources, most, sources_);
    group(fine, surrogate.second, Side::targets, most, targets_);
    coarse_.problem = fine.problem;
    coarse_.problem.source.merge_into(sources_.weights);
    coarse_.problem.target.merge_into(targets_.weights);
    merge_features(fine.features);
    return coarse_.state(
        fine, fine.structures.loss,
        [&](double* values) { merge_structure(fine.structures.first, sources_, values); },
        [&](double* values) { merge_structure(fine.structures.second, targets_, values); },
        threads);
  }

  /// Spreads each entry of a coarse plan over its pairs of points.
  void refine(const SoftPlan& coarse, SoftPlan& fine) const {
    const auto n = static_cast<int>(sources_.shares.size());
    const auto m = static_cast<int>(targets_.shares.size());
    fine.reset(n, m);
    fine.potentials.mass = coarse.potentials.mass;
    fine.energy = coarse.energy;
    for (int j = 0; j < m; ++j) {
      fine.marginals.target[j] =
          targets_.shares[j] * coarse.marginals.target[targets_.cluster_of[j]];
      fine.potentials.g[j] = coarse.potentials.g[targets_.cluster_of[j]];
    }
    for (int i = 0; i < n; ++i) {
      checkpoint();
      const double share = sources_.shares[i];
      fine.marginals.source[i] = share * coarse.marginals.source[sources_.cluster_of[i]];
      const float* from = coarse.masses.row(sources_.cluster_of[i]);
      float* const to = fine.masses.row(i);
      for (int j = 0; j < m; ++j)
        to[j] = static_cast<float>(share * targets_.shares[j] * from[targets_.cluster_of[j]]);
    }
  }

 private:
  /// Points are alike if their rows of the structure are, and their costs to a few of the others.
  void group(const GromovModel& fine, const Relation& relation, Side which, int most,
             Clustering& clustering) {
    const bool of_targets = which == Side::targets;
    const MarginalConstraint& side = of_targets ? fine.problem.target : fine.problem.source;
    if (side.size() <= most || !relation.has_sketch()) return clustering.keep_apart(side.weights);
    const FloatMatrix& sketch = relation.sketch();
    const bool fused = fine.features.present();
    points_.clear(side.size(), sketch.cols() + (fused ? probes : 0));
    for (int i = 0; i < side.size(); ++i) std::copy_n(sketch.row(i), sketch.cols(), points_.row(i));
    if (fused) add_costs(fine, which, sketch.cols());
    clustering.find(points_, side.weights, most);
  }

  /// Writes costs to random partners from column `first` on, with the spread of the columns before.
  void add_costs(const GromovModel& fine, Side which, int first) {
    const bool of_targets = which == Side::targets;
    const int n = points_.rows();
    double variance = 0;
    for (int d = 0; d < first; ++d)
      variance += variance_of([&](int i) { return points_.row(i)[d]; });
    Random random;
    for (int d = 0; d < probes; ++d) {
      const int partner = random.below(of_targets ? fine.n() : fine.m());
      costs_.resize(n);
      double greatest = fine.features.least();
      for (int i = 0; i < n; ++i) {
        costs_[i] = of_targets ? fine.features.at(partner, i) : fine.features.at(i, partner);
        if (costs_[i] < infinity) greatest = std::max(greatest, costs_[i]);
      }
      // From 0 to 1, and 2 for a forbidden pair.
      const double range = greatest - fine.features.least();
      for (double& cost : costs_)
        cost = cost == infinity ? 2 : range > 0 ? (cost - fine.features.least()) / range : 0;
      const double own = variance_of([&](int i) { return costs_[i]; });
      const double scale = own > machine_epsilon ? std::sqrt(variance / (probes * own)) : 0;
      for (int i = 0; i < n; ++i)
        points_.row(i)[first + d] = static_cast<float>(scale * (costs_[i] - costs_[0]));
    }
  }

  template <class Value>
  [[nodiscard]] double variance_of(const Value& value) const {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < points_.rows(); ++i) {
      const double x = value(i) - value(0);
      sum += x;
      squares += x * x;
    }
    return std::max(squares - sum * sum / points_.rows(), 0.0) / points_.rows();
  }

  void merge_structure(const Structure& structure, const Clustering& clustering, double* values) {
    const std::int64_t size = clustering.size();
    std::fill_n(values, size * size, 0.0);
    for (int i = 0; i < structure.size(); ++i) {
      const double* line = line_of(structure.lines(0), i, buffer_);
      double* const row = values + clustering.cluster_of[i] * size;
      const double share = clustering.shares[i];
      for (int k = 0; k < structure.size(); ++k)
        row[clustering.cluster_of[k]] += share * clustering.shares[k] * line[k];
    }
    // Rounding must not break a symmetry, or leave the domain of the loss.
    for (std::int64_t c = 0; c < size; ++c) {
      for (std::int64_t d = 0; d < size; ++d) {
        const double mean = values[structure.symmetric() && d < c ? d * size + c : c * size + d];
        values[c * size + d] = std::clamp(mean, structure.least(), structure.greatest());
      }
    }
  }

  /// A pair of clusters is forbidden if all its pairs of points are.
  void merge_features(const FeatureCost& fine) {
    FeatureCost& features = coarse_.features;
    if (!fine.present()) return features.clear();
    features.write(sources_.size(), targets_.size(), [&](int cluster, double* sums) {
      std::fill_n(sums, targets_.size(), 0.0);
      allowed_.assign(targets_.size(), 0);
      for (int i = 0; i < sources_.shares.size(); ++i) {
        if (sources_.cluster_of[i] != cluster) continue;
        checkpoint();
        for (int j = 0; j < targets_.shares.size(); ++j) {
          if (fine.row(i)[j] == infinity) continue;
          const double share = sources_.shares[i] * targets_.shares[j];
          sums[targets_.cluster_of[j]] += share * fine.row(i)[j];
          allowed_[targets_.cluster_of[j]] += share;
        }
      }
      for (int c = 0; c < targets_.size(); ++c)
        sums[c] = allowed_[c] > 0 ? sums[c] / allowed_[c] : infinity;
    });
  }

  static constexpr int probes = 16;

  Clustering sources_, targets_;
  Restatement coarse_;
  FloatMatrix points_;
  Array<double> buffer_, costs_, allowed_;
};

}  // namespace kantor::detail
