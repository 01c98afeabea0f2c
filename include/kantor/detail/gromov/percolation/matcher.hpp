#pragma once

// A start for Gromov problems between sparse graphs, in time and memory about linear in their
// links.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "kantor/detail/gromov/percolation/growth.hpp"

namespace kantor::detail {
namespace percolation {

/// The sources in the first batch of seeds. Each later batch is twice as large.
inline constexpr int first_batch = 2048;
/// A source is compared with this many targets of about its rarity, in the first and later batches.
inline constexpr int first_window = 4096;
inline constexpr int later_window = 512;
/// Growth at these odds goes before any seed, so that one part of a graph has one symmetry.
inline constexpr double odds_before_seeds = 0;
/// Growth at lower odds waits until all seeds have been tried.
inline constexpr double odds_after_seeds = -1;
/// Between copies, a tie is a symmetry and so is worth breaking before another seed is planted.
inline constexpr double odds_between_copies = -10;
/// Seeds are less sure than their odds say, since a search sees only some targets.
inline constexpr double seed_discount = 3;

inline constexpr int most_passes = 8;
/// The shares of the pairs that are dropped after a pass, in turn. Dropping most frees a small
/// sound region from the wrong ones around it, and dropping few mends a matching that is mostly
/// right.
inline constexpr std::array dropped_shares{0.95, 0.3, 0.8};
/// The steps over which the quality of a pair is averaged with that of its neighbours.
inline constexpr int smoothing_steps = 6;
/// Passes end once this share of the links is conserved.
inline constexpr double enough_conserved = 0.999;
/// They also end after this many in a row that conserve less than a further `least_gain` of them.
inline constexpr int most_idle_passes = 3;
inline constexpr double least_gain = 0.002;

/// Grows a matching from seeds, and then several times more from its best supported pairs.
class Matcher {
 public:
  Matcher(const BothSides<Graph>& graphs, const CostRows* features, std::uint64_t seed)
      : graphs_(graphs),
        random_(seed),
        shaken_(seed != 0),
        evidence_(graphs, features, random_),
        growth_(graphs, evidence_) {}

  /// The target of each source, or -1, in the matching that conserves most links.
  Array<int> run() {
    Array<int> best, kept;
    kept.assign(graphs_[0].size(), -1);
    const auto attainable = static_cast<double>(std::min(graphs_[0].links(), graphs_[1].links()));
    double most = -1;
    for (int pass = 0, idle = 0; pass < most_passes; ++pass) {
      growth_.restart(kept);
      seed_and_grow();
      const double conserved = weigh(kept);
      idle = conserved > most + least_gain * attainable ? 0 : idle + 1;
      if (conserved > most) {
        most = conserved;
        best = kept;
      }
      if (most >= enough_conserved * attainable || idle >= most_idle_passes) break;
      prune(kept, dropped_shares[static_cast<std::size_t>(pass) % dropped_shares.size()]);
      evidence_.learn(kept);
      shaken_ = true;
    }
    return best;
  }

 private:
  /// Tries the free sources as seeds, the most unusual first, and grows the matching between them.
  void seed_and_grow() {
    growth_.grow(odds_after_seeds);
    const Array<int>& order = evidence_.by_rarity(0);
    Array<Proposal> seeds;
    for (std::ptrdiff_t next = 0, batch = first_batch; next < order.size(); batch *= 2) {
      const int window = next == 0 ? first_window : later_window;
      list_free_nodes();
      seeds.clear();
      for (; next < order.size() && seeds.size() < batch; ++next) {
        const int u = order[next];
        if (growth_.partner(0, u) >= 0) continue;
        const Choice choice = search(u, window);
        if (choice.node < 0) continue;
        const double noise = shaken_ ? -std::log(random_.unit() + machine_epsilon) : 0;
        seeds.push_back({.odds = choice.odds() + noise, .source = u, .tag = choice.node});
      }
      paced_sort(seeds.begin(), seeds.end(), [](const auto& a, const auto& b) { return b < a; });
      for (const Proposal& seed : seeds) {
        growth_.grow(evidence_.copies() ? odds_between_copies
                                        : std::clamp(seed.odds - seed_discount, odds_after_seeds,
                                                     odds_before_seeds));
        if (growth_.partner(0, seed.source) >= 0) continue;
        const bool taken = growth_.partner(1, seed.tag) >= 0;
        if (taken && growth_.known(0, seed.source) > 0) continue;
        const int v = taken ? search(seed.source, later_window).node : seed.tag;
        if (v >= 0) growth_.plant(seed.source, v);
      }
      growth_.grow(odds_after_seeds);
    }
    growth_.grow(-infinity);
  }

  /// Lists the free targets by rarity, and gives each free source its place among them.
  void list_free_nodes() {
    free_.clear();
    signatures_.clear();
    for (const int v : evidence_.by_rarity(1)) {
      if (growth_.partner(1, v) >= 0) continue;
      free_.push_back(v);
      signatures_.push_back(evidence_.signature(1, v));
    }
    places_.resize(graphs_[0].size());
    std::int64_t count = 0;
    for (const int u : evidence_.by_rarity(0)) places_[u] = growth_.partner(0, u) < 0 ? count++ : 0;
    for (std::int64_t& place : places_)
      place = place * free_.size() / std::max<std::int64_t>(count, 1);
  }

  /// The best free target for source u, among those of similar rarity and those on its shortlist.
  Choice search(int u, std::int64_t window) {
    const std::int64_t size = free_.size();
    const std::int64_t first =
        std::max<std::int64_t>(std::min(places_[u] - window / 2, size - window), 0);
    const std::int64_t end = std::min(first + window, size);
    pace_.add(end - first);
    const Signature own = evidence_.signature(0, u);
    Least<shortlist_length> nearest;
    for (std::int64_t k = first; k < end; ++k) {
      const float distance = own.squared_distance(signatures_[k]);
      if (!nearest.admits(distance) || growth_.partner(1, free_[k]) >= 0) continue;
      if (evidence_.plausible(u, free_[k])) nearest.offer(distance, free_[k]);
    }
    Choice choice;
    const std::span<const int> listed = evidence_.shortlist(u);
    for (const int v : listed) {
      if (growth_.partner(1, v) < 0) choice.offer(v, evidence_(u, v));
    }
    nearest.each([&](int v) {
      if (std::find(listed.begin(), listed.end(), v) == listed.end())
        choice.offer(v, evidence_(u, v));
    });
    return choice;
  }

  /// Copies the matching, notes the share of each pair's links that it conserves, and sums those.
  double weigh(Array<int>& targets) {
    double sum = 0;
    quality_.assign(targets.size(), 0);
    for (int u = 0; u < targets.size(); ++u) {
      const int v = targets[u] = growth_.partner(0, u);
      if (v < 0) continue;
      const double witnesses = growth_.witnesses(u, v);
      sum += witnesses;
      quality_[u] =
          static_cast<float>(2 * witnesses / (graphs_[0].degree(u) + graphs_[1].degree(v) + 1));
    }
    return sum;
  }

  /// Drops a share of the pairs: those in whose surroundings fewest links are conserved.
  void prune(Array<int>& targets, double share) {
    for (int step = 0; step < smoothing_steps; ++step) {
      const Statistic old = quality_;
      for (int u = 0; u < targets.size(); ++u) {
        pace_.add(1 + graphs_[0].degree(u));
        float sum = 0;
        for (const Link& link : graphs_[0][u]) sum += old[link.node];
        quality_[u] = (old[u] + sum / static_cast<float>(std::max(graphs_[0].degree(u), 1))) / 2;
      }
    }
    Statistic sorted = quality_;
    float* cut = sorted.begin() + static_cast<int>(share * static_cast<double>(sorted.size()));
    std::nth_element(sorted.begin(), cut, sorted.end());
    for (int u = 0; u < targets.size(); ++u) {
      if (quality_[u] < *cut) targets[u] = -1;
    }
  }

  const BothSides<Graph>& graphs_;
  Random random_;
  /// Whether the order of the seeds is perturbed.
  bool shaken_;
  Evidence evidence_;
  Growth growth_;
  /// The targets that were free when this batch began, and their signatures.
  Array<int> free_;
  Array<Signature> signatures_;
  Array<std::int64_t> places_;
  Statistic quality_;
  Pace pace_;
};

}  // namespace percolation

/// The target of each source, or -1. No two sources share a target, points of weight 0 have none,
/// and no pair is one that `features` forbids. That is null, or a cost of each source and target in
/// any unit. A `seed` other than 0 gives another, randomised attempt.
inline Array<int> match_by_percolation(const GraphSide& first, const GraphSide& second,
                                       const CostRows* features, std::uint64_t seed) {
  using percolation::Graph;
  const percolation::BothSides<Graph> graphs{Graph(first), Graph(second)};
  Array<int> targets;
  targets.assign(first.rows.rows(), -1);
  if (graphs[0].size() == 0 || graphs[1].size() == 0) return targets;
  const Array<int> found = percolation::Matcher(graphs, features, seed).run();
  for (int u = 0; u < found.size(); ++u) {
    if (found[u] >= 0) targets[graphs[0].point(u)] = graphs[1].point(found[u]);
  }
  return targets;
}

}  // namespace kantor::detail
