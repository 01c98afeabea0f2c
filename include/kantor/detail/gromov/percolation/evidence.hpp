#pragma once

// What speaks for a pair of nodes, apart from their matched neighbours.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "kantor/detail/gromov/percolation/signatures.hpp"

namespace kantor::detail::percolation {

/// The damage from which the first signatures learn what noise does.
inline constexpr double trial_loss = 0.05;
inline constexpr double trial_jitter = 0.03;

// Evidence is in nats, as the logarithm of a likelihood ratio.
/// For each factor of e by which two signatures are nearer than those of strangers.
inline constexpr double signature_evidence = 5;
/// Squared distances between signatures below this are all alike.
inline constexpr double signature_floor = 4;
/// Against a pair of different colours, where one graph seems to be a copy of the other.
inline constexpr double colour_evidence = 20;
/// For each factor of e by which a pair's rank in the features is better than a stranger's.
inline constexpr double feature_evidence = 2.5;

/// The cheapest targets of each source that are remembered from the features.
inline constexpr int shortlist_length = 8;
inline constexpr std::int64_t feature_samples = 1 << 17;

/// Sources are side 0, and targets side 1.
template <class T>
using BothSides = std::array<T, 2>;

/// The few nodes that were offered with the least finite keys.
template <std::size_t Count>
class Least {
 public:
  [[nodiscard]] bool admits(double key) const { return key < kept_.back().key; }
  void offer(double key, int node) {
    if (!admits(key)) return;
    std::size_t k = Count - 1;
    for (; k > 0 && key < kept_[k - 1].key; --k) kept_[k] = kept_[k - 1];
    kept_[k] = {key, node};
  }
  template <class Visit>
  void each(const Visit& visit) const {
    for (const Item& item : kept_) {
      if (item.node >= 0) visit(item.node);
    }
  }

 private:
  struct Item {
    double key = infinity;
    int node = -1;
  };
  std::array<Item, Count> kept_{};
};

/// Weighs a pair by its signatures, its colours and its cost in the features.
class Evidence {
 public:
  Evidence(const BothSides<Graph>& graphs, const CostRows* features, Random& random)
      : graphs_(graphs),
        features_(features),
        statistics_{describe(graphs[0]), describe(graphs[1])},
        copies_(refine_colours(graphs, colours_)) {
    const std::size_t fuller = graphs[0].links() >= graphs[1].links() ? 0 : 1;
    Array<int> same;
    same.resize(graphs[fuller].size());
    std::iota(same.begin(), same.end(), 0);
    // The statistics of the entries come last, and are of use only if both graphs have them.
    const auto shared = std::min(statistics_[0].size(), statistics_[1].size());
    for (Array<Statistic>& statistics : statistics_) statistics.resize(shared);
    const Graph damaged = graphs[fuller].damaged(trial_loss, trial_jitter, random.next());
    sign(Discriminant(statistics_[fuller], describe(damaged), same));
    if (features != nullptr) read_features(random);
  }

  /// Learns the true noise from pairs that are probably right.
  void learn(const Array<int>& targets) {
    sign(Discriminant(statistics_[0], statistics_[1], targets));
  }

  /// For source u and target v. It is -inf if the features forbid the pair.
  [[nodiscard]] double operator()(int u, int v) const {
    const double apart = signatures_[0][u].squared_distance(signatures_[1][v]);
    const double strangers = rarity_[0][u] + rarity_[1][v];
    double sum =
        signature_evidence *
        std::log(static_cast<float>((strangers + signature_floor) / (apart + signature_floor)));
    if (!plausible(u, v)) sum -= colour_evidence;
    if (features_ == nullptr) return sum;
    const double cost = features_->at(graphs_[0].point(u), graphs_[1].point(v));
    return cost < infinity ? sum - feature_evidence * (1 + std::log(costs_(cost))) : -infinity;
  }

  /// False if the graphs are copies, and no isomorphism takes u to v.
  [[nodiscard]] bool plausible(int u, int v) const {
    return !copies_ || colours_[0][u] == colours_[1][v];
  }
  /// Whether one graph seems to be a copy of the other.
  [[nodiscard]] bool copies() const { return copies_; }
  [[nodiscard]] const Signature& signature(std::size_t side, int u) const {
    return signatures_[side][u];
  }
  /// The nodes, from the most unusual signature to the most ordinary.
  [[nodiscard]] const Array<int>& by_rarity(std::size_t side) const { return by_rarity_[side]; }
  /// The targets that the features favour for source u.
  [[nodiscard]] std::span<const int> shortlist(int u) const {
    if (features_ == nullptr) return {};
    return {shortlists_.data() + starts_[u], shortlists_.data() + starts_[u + 1]};
  }

 private:
  void sign(const Discriminant& discriminant) {
    for (const std::size_t side : {0U, 1U}) {
      signatures_[side] = discriminant(statistics_[side]);
      Array<float>& rarity = rarity_[side];
      Array<int>& order = by_rarity_[side];
      rarity.clear();
      for (const Signature& signature : signatures_[side])
        rarity.push_back(signature.squared_distance({}));
      order.resize(rarity.size());
      std::iota(order.begin(), order.end(), 0);
      paced_sort(order.begin(), order.end(), [&](int a, int b) {
        return rarity[a] != rarity[b] ? rarity[a] > rarity[b] : a < b;
      });
    }
  }

  /// Reads the features once, for the shortlists and a sample of the costs.
  void read_features(Random& random) {
    const std::int64_t gap = 1 + 2 * (features_->entries() / feature_samples);
    std::int64_t next = 0;
    Array<double> sample;
    starts_.push_back(0);
    read_in_order(*features_, [&](int i, const Row& row) {
      if (graphs_[0].node(i) < 0) return;
      for (; next < row.size; next += 1 + random.below(gap)) sample.push_back(row.values[next]);
      next -= row.size;
      Least<shortlist_length> cheapest;
      for (int k = 0; k < row.size; ++k) {
        const int v = graphs_[1].node(row.column(k));
        if (v >= 0) cheapest.offer(row.values[k], v);
      }
      cheapest.each([&](int v) { shortlists_.push_back(v); });
      starts_.push_back(shortlists_.size());
    });
    costs_ = Ranks(std::move(sample));
  }

  const BothSides<Graph>& graphs_;
  const CostRows* features_;
  BothSides<Array<Statistic>> statistics_;
  BothSides<Array<std::uint64_t>> colours_;
  bool copies_;
  BothSides<Array<Signature>> signatures_;
  /// The squared length of each signature.
  BothSides<Array<float>> rarity_;
  BothSides<Array<int>> by_rarity_;
  Ranks costs_;
  Array<int> shortlists_;
  Array<std::int64_t> starts_;
};

}  // namespace kantor::detail::percolation
