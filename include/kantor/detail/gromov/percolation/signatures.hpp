#pragma once

// Signatures of nodes, which say how alike two nodes of different graphs are before any is matched.
// They extend the degree profiles of Ding, Ma, Wu and Xu (Probab. Theory Relat. Fields 179, 2021).

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "kantor/detail/base/digest.hpp"
#include "kantor/detail/gromov/percolation/neighbours.hpp"

namespace kantor::detail::percolation {

/// Short cycles are not followed through nodes of a higher degree, so that time stays linear.
inline constexpr int busiest_waypoint = 128;
/// The number of Fourier coefficients that stand for a distribution over a node's links.
inline constexpr int harmonics = 5;
/// How many times a statistic is spread to the neighbours.
inline constexpr int spreads = 4;
/// The share of its variance that a statistic is taken to owe to noise, at the least.
inline constexpr double least_noise = 0.003;
/// The rounds of colour refinement.
inline constexpr int most_refinements = 32;

/// One number for each node.
using Statistic = Array<float>;

/// Gives it mean 0 and variance 1, which takes out what a uniform loss of links does to it.
inline void standardise(Statistic& values) {
  constexpr double constant_below = 1e-4;
  double mean = 0, variance = 0;
  const auto count = static_cast<double>(values.size());
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  const double scale = std::sqrt(variance) > constant_below ? 1 / std::sqrt(variance) : 0;
  for (float& value : values) value = static_cast<float>((value - mean) * scale);
}

/// For each node: its triangles, its squares, and the nodes two steps away. The square root of a
/// count has about the same noise whatever its size.
inline std::array<Statistic, 3> count_cycles(const Graph& graph) {
  std::array<Statistic, 3> counts;
  Array<int> paths, reached;
  paths.resize(graph.size());
  Pace pace;
  for (int u = 0; u < graph.size(); ++u) {
    double triangles = 0, squares = 0;
    for (const Link& first : graph[u]) {
      if (graph.degree(first.node) > busiest_waypoint) continue;
      pace.add(graph.degree(first.node));
      for (const Link& second : graph[first.node]) {
        if (second.node == u) continue;
        squares += paths[second.node];
        if (paths[second.node]++ == 0) reached.push_back(second.node);
      }
    }
    for (const Link& link : graph[u]) triangles += paths[link.node];
    counts[0].push_back(static_cast<float>(std::sqrt(triangles)));
    counts[1].push_back(static_cast<float>(std::sqrt(squares)));
    counts[2].push_back(std::sqrt(static_cast<float>(reached.size())));
    while (!reached.empty()) paths[reached.pop_back()] = 0;
  }
  return counts;
}

/// Standardised statistics of each node and its surroundings. Those of the entries come last.
inline Array<Statistic> describe(const Graph& graph) {
  Array<Statistic> all;
  Pace pace;
  const auto of_nodes = [&](const auto& value_of) {
    Statistic values;
    values.resize(graph.size());
    for (int u = 0; u < graph.size(); ++u) {
      pace.add(1 + graph.degree(u));
      values[u] = static_cast<float>(value_of(u));
    }
    standardise(values);
    return values;
  };
  const auto of_links = [&](const auto& term) {
    return of_nodes([&](int u) {
      float sum = 0;
      for (const Link& link : graph[u]) sum += term(link);
      return sum / std::sqrt(static_cast<float>(graph.degree(u) + 1));
    });
  };
  const auto spread = [&](const Statistic& values) {
    return of_links([&](const Link& link) { return values[link.node]; });
  };
  const auto add = [&](Statistic values, int times) {
    standardise(values);
    all.push_back(std::move(values));
    for (int step = 0; step < times; ++step) all.push_back(spread(all.end()[-1]));
  };
  const auto wave = [](int k, float rank) {
    return std::cos(static_cast<float>(k) * std::numbers::pi_v<float> * rank);
  };

  add(of_nodes([&](int u) { return std::sqrt(graph.degree(u)); }), spreads);
  add(of_nodes([&](int u) { return graph.loop(u); }), 1);
  const std::array<Statistic, 3> cycles = count_cycles(graph);
  const Statistic &triangles = cycles[0], &squares = cycles[1], &reach = cycles[2];
  add(of_nodes([&](int u) { return triangles[u] / static_cast<float>(graph.degree(u) + 1); }),
      spreads);
  add(triangles, 1);
  add(squares, 2);
  add(reach, 2);

  // The degree profile: the distribution of the neighbours' degrees, and of their neighbours'.
  const Statistic level = of_nodes([&](int u) { return std::log(graph.degree(u) + 1); });
  constexpr float lowest_frequency = 0.2F;
  for (int k = 1; k <= harmonics; ++k) {
    const float phase = k % 2 == 0 ? 0 : 0.5F / static_cast<float>(k);
    add(spread(of_nodes([&](int u) { return wave(k, lowest_frequency * level[u] + phase); })), 1);
  }

  // The distribution of the entries, unless they are all alike.
  float least = 1, most = absent;
  for (int u = 0; u < graph.size(); ++u) {
    for (const Link& link : graph[u]) {
      least = std::min(least, link.out);
      most = std::max(most, link.out);
    }
  }
  if (least >= most) return all;
  for (int k = 0; k <= harmonics; ++k) {
    for (const auto way : {&Link::out, &Link::in}) {
      const auto term = [&](const Link& link) {
        return link.*way == absent ? 0 : wave(k, link.*way);
      };
      add(of_links(term), k <= 1 ? 2 : 0);
    }
  }
  return all;
}

/// Colour refinement (Weisfeiler and Leman, 1968), from the short cycles. Returns whether the two
/// graphs have the same colours, as they do if one is a copy of the other.
inline bool refine_colours(const std::array<Graph, 2>& graphs,
                           std::array<Array<std::uint64_t>, 2>& colours) {
  if (graphs[0].size() != graphs[1].size() || graphs[0].links() != graphs[1].links()) return false;
  for (const std::size_t side : {0U, 1U}) {
    const auto [triangles, squares, reach] = count_cycles(graphs[side]);
    for (int u = 0; u < graphs[side].size(); ++u) {
      colours[side].push_back(
          Digest{triangles[u], squares[u], reach[u], graphs[side].loop(u)}.value());
    }
  }
  Pace pace;
  for (int round = 0; round < most_refinements; ++round) {
    std::array<std::uint64_t, 2> totals{};
    for (const std::size_t side : {0U, 1U}) {
      const Array<std::uint64_t> old = colours[side];
      for (int u = 0; u < graphs[side].size(); ++u) {
        pace.add(1 + graphs[side].degree(u));
        std::uint64_t sum = old[u];
        for (const Link& link : graphs[side][u]) {
          sum += Random(old[link.node] ^ Digest{link.out, link.in}.value()).next();
        }
        totals[side] += colours[side][u] = Random(sum).next();
      }
    }
    if (totals[0] != totals[1]) return false;
  }
  return true;
}

/// The combinations of statistics that survive noise best, each in units of its noise.
struct Signature {
  static constexpr std::size_t length = 16;
  std::array<float, length> values{};

  [[nodiscard]] float squared_distance(const Signature& other) const {
    std::array<float, 4> sums{};  // independent sums, which compilers vectorise
    for (std::size_t k = 0; k < length; k += 4) {
      for (std::size_t lane = 0; lane < 4; ++lane) {
        const float difference = values[k + lane] - other.values[k + lane];
        sums[lane] += difference * difference;
      }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
};

/// Learns signatures by linear discriminant analysis: it finds the combinations of statistics whose
/// difference between partners is least, as a share of their variance.
class Discriminant {
 public:
  /// Node u of `first` is known to be `partners[u]` of `second`, unless that is -1.
  Discriminant(const Array<Statistic>& first, const Array<Statistic>& second,
               const Array<int>& partners)
      : count_(static_cast<int>(std::min(first.size(), second.size()))) {
    for (Array<double>* matrix : {&total_, &noise_, &basis_}) matrix->resize(count_ * count_);
    accumulate(first, second, partners);
    // Gram-Schmidt under `total_`, and then Jacobi's rotations of `noise_`.
    for (int p = 0; p < count_; ++p) {
      const double scale = 1 / std::sqrt(total_[p * count_ + p]);
      combine(p, p, {scale, 0, scale, 0});
      for (int q = p + 1; q < count_; ++q) combine(p, q, {1, 0, -total_[p * count_ + q], 1});
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      checkpoint();
      for (int p = 0; p < count_; ++p) {
        for (int q = p + 1; q < count_; ++q) {
          const double angle = std::atan2(2 * noise_[p * count_ + q], noise(p) - noise(q)) / 2;
          const double c = std::cos(angle), s = std::sin(angle);
          combine(p, q, {c, s, -s, c});  // leaves the larger at p, so that the sweeps also sort
        }
      }
    }
  }

  [[nodiscard]] Array<Signature> operator()(const Array<Statistic>& statistics) const {
    Array<Signature> weights, signatures;
    weights.resize(count_);
    for (std::size_t k = 0; k < Signature::length; ++k) {
      const int p = count_ - 1 - static_cast<int>(k);
      const double scale = std::sqrt(std::max(1 / (noise(p) + least_noise) - 1, 0.0));
      for (int s = 0; s < count_; ++s)
        weights[s].values[k] = static_cast<float>(scale * basis_[p * count_ + s]);
    }
    paced_resize(signatures, statistics[0].size());
    Pace pace;
    for (int u = 0; u < signatures.size(); ++u) {
      pace.add(count_);
      Signature sum;
      for (int s = 0; s < count_; ++s) {
        const float value = statistics[s][u];
        for (std::size_t k = 0; k < Signature::length; ++k)
          sum.values[k] += value * weights[s].values[k];
      }
      signatures[u] = sum;
    }
    return signatures;
  }

 private:
  static constexpr int sweeps = 8;
  static constexpr int most_samples = 20000;
  /// Noise that each statistic is given, so that few samples or a constant statistic do no harm.
  static constexpr double ridge = 1e-3;

  [[nodiscard]] double noise(int p) const { return noise_[p * count_ + p]; }

  void accumulate(const Array<Statistic>& first, const Array<Statistic>& second,
                  const Array<int>& partners) {
    const auto known =
        std::count_if(partners.begin(), partners.end(), [](int v) { return v >= 0; });
    const auto stride = 1 + known / most_samples;
    Array<double> x, y;
    x.resize(count_);
    y.resize(count_);
    Pace pace;
    double samples = 1;
    for (int u = 0, seen = 0; u < partners.size(); ++u) {
      if (partners[u] < 0 || seen++ % stride != 0) continue;
      pace.add(count_ * count_);
      ++samples;
      for (int p = 0; p < count_; ++p) {
        x[p] = first[p][u];
        y[p] = second[p][partners[u]];
        for (int q = 0; q <= p; ++q) {
          total_[p * count_ + q] += x[p] * x[q] + y[p] * y[q];
          noise_[p * count_ + q] += (x[p] - y[p]) * (x[q] - y[q]);
        }
      }
    }
    for (int p = 0; p < count_; ++p) {
      basis_[p * count_ + p] = 1;
      for (Array<double>* matrix : {&total_, &noise_}) {
        for (int q = 0; q <= p; ++q)
          (*matrix)[q * count_ + p] = (*matrix)[p * count_ + q] /= samples;
        (*matrix)[p * count_ + p] += ridge + 1 / samples;
      }
    }
  }

  /// Replaces combinations p and q by their product with a 2 x 2 matrix, which is given by rows.
  void combine(int p, int q, const std::array<double, 4>& by) {
    const auto mix = [&](double& first, double& second) {
      const double a = first, b = second;
      first = by[0] * a + by[1] * b;
      second = by[2] * a + by[3] * b;
    };
    for (Array<double>* matrix : {&total_, &noise_, &basis_}) {
      for (int k = 0; k < count_; ++k) mix((*matrix)[p * count_ + k], (*matrix)[q * count_ + k]);
      if (matrix == &basis_) return;
      for (int k = 0; k < count_; ++k) mix((*matrix)[k * count_ + p], (*matrix)[k * count_ + q]);
    }
  }

  int count_;
  /// The covariances of the combinations, and of their differences between partners.
  Array<double> total_, noise_;
  /// A combination in each row.
  Array<double> basis_;
};

}  // namespace kantor::detail::percolation
