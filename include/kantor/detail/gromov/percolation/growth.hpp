#pragma once

// Percolation graph matching (Yartseva and Grossglauser, COSN 2013): a matched pair is a witness
// for the pairs of its neighbours. As in Kazemi, Hassani and Grossglauser (VLDB 2015), growth goes
// on from single witnesses when it is stuck. Here the pair with the best odds always goes first.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/gromov/percolation/evidence.hpp"

namespace kantor::detail::percolation {

// In nats, like all evidence and odds.
/// For each witness, and against each matched neighbour of either node that is none.
inline constexpr double witness_evidence = 5;
inline constexpr double dissent_evidence = 1.25;
/// What a witness loses if its two links have quite different entries.
inline constexpr double entry_evidence = 5;
/// For the alternative that a node's partner is none of its candidates.
inline constexpr double stranger_evidence = 7;
/// A pair with these odds is matched without waiting for its turn.
inline constexpr double safe_odds = 8;
/// A candidate whose witnesses leave it this far behind the best is not looked at.
inline constexpr double hopeless_lag = 16;

/// The difference in rank at which two entries half agree.
inline constexpr float entry_tolerance = 0.05F;
/// A hub has more than this degree, and more than twice the mean. It confirms the candidates of
/// other witnesses, and proposes only if they have none.
inline constexpr int least_hub_degree = 256;
/// In search of free neighbours, a hub's links are read up to this multiple of that degree.
inline constexpr int hub_reach = 4;
/// Further witnesses of a node only confirm.
inline constexpr int most_proposers = 8;
/// The k-th of them confirms at most `fewest_confirmed + confirmations / k` candidates, which
/// bounds the work where many tie, as in a clique.
inline constexpr int fewest_confirmed = 2;
inline constexpr int confirmations = 512;
/// A node is looked at again when its matched neighbours have grown by this factor.
inline constexpr double news_factor = 1.2;

/// From 1 for equal entries down to 0.
inline float agreement(const Link& a, const Link& b) {
  return entry_tolerance /
         (entry_tolerance + (std::abs(a.out - b.out) + std::abs(a.in - b.in)) / 2);
}

/// The best of some alternatives, and the evidence for all the others and a stranger together.
struct Choice {
  int node = -1;
  double best = -infinity;
  double rest = stranger_evidence;

  void offer(int candidate, double evidence) {
    if (evidence > best) {
      node = candidate;
      std::swap(best, evidence);
    }
    doubt(evidence);
  }
  void doubt(double evidence) {
    constexpr double negligible = 6;
    if (evidence > rest) std::swap(rest, evidence);
    if (evidence > rest - negligible)
      rest += std::log(1 + std::exp(static_cast<float>(evidence - rest)));
  }
  [[nodiscard]] double odds() const { return best - rest; }
};

/// A source that waits for its turn.
struct Proposal {
  double odds = 0;
  int source = 0;
  /// The target of a seed, or the number of the look that made a waiting proposal.
  int tag = 0;

  bool operator<(const Proposal& other) const {
    return odds != other.odds ? odds < other.odds : source > other.source;
  }
};

/// A matching that grows along the links of both graphs.
class Growth {
 public:
  Growth(const BothSides<Graph>& graphs, const Evidence& evidence)
      : graphs_(graphs),
        evidence_(evidence),
        hub_degree_(static_cast<int>(
            std::max<std::int64_t>(least_hub_degree, 2 * (graphs[0].links() + graphs[1].links()) /
                                                         (graphs[0].size() + graphs[1].size())))) {}

  /// Starts again from the target of each source, or -1.
  void restart(const Array<int>& targets) {
    for (const std::size_t side : {0U, 1U}) nodes_[side].assign(graphs_[side].size(), {});
    visits_.assign(targets.size(), {});
    waiting_.clear();
    news_.clear();
    for (int u = 0; u < targets.size(); ++u) {
      if (targets[u] >= 0) match(u, targets[u]);
    }
  }

  /// Matches a seed, unless either node is taken or most of their matched neighbours dissent.
  void plant(int u, int v) {
    if (partner(0, u) >= 0 || partner(1, v) >= 0) return;
    const int known = std::max(nodes_[0][u].known, nodes_[1][v].known);
    if (known == 0 || 2 * witnesses(u, v) > known) match(u, v);
  }

  /// Matches pairs until none has odds of at least `floor`.
  void grow(double floor) {
    while (true) {
      for (std::ptrdiff_t k = 0; k < news_.size(); ++k) {
        visits_[news_[k]].queued = false;
        look_at(news_[k], std::max(safe_odds, floor));
      }
      news_.clear();
      if (waiting_.empty() || waiting_[0].odds < floor) return;
      std::pop_heap(waiting_.begin(), waiting_.end());
      const Proposal next = waiting_.pop_back();
      if (next.tag == visits_[next.source].looks)
        look_at(next.source, next.odds - patience * next.tag);
    }
  }

  [[nodiscard]] int partner(std::size_t side, int u) const { return nodes_[side][u].partner; }
  /// The number of matched neighbours.
  [[nodiscard]] int known(std::size_t side, int u) const { return nodes_[side][u].known; }

  /// The links of source u that the matching takes to links of target v, each by its agreement.
  [[nodiscard]] double witnesses(int u, int v) {
    const std::size_t side = graphs_[0].degree(u) <= graphs_[1].degree(v) ? 0 : 1;
    if (side == 1) std::swap(u, v);
    pace_.add(1 + graphs_[side].degree(u));
    double sum = 0;
    for (const Link& link : graphs_[side][u]) {
      const int image = partner(side, link.node);
      const Link* twin = image < 0 ? nullptr : graphs_[1 - side].find(v, image);
      if (twin != nullptr) sum += (1 + agreement(link, *twin)) / 2;
    }
    return sum;
  }

 private:
  /// By how much a proposal's odds may have fallen when its turn comes, for each look so far, so
  /// that no source waits again and again.
  static constexpr double patience = 0.2;

  struct Node {
    int partner = -1;
    int known = 0;
    /// What its witnesses say for it, while it is a candidate.
    float support = 0;
    /// The links before this one lead to matched nodes.
    int first_free = 0;
  };
  /// A node's link to a matched neighbour, with that neighbour's partner in its place.
  struct Witness {
    Link link;
    int degree = 0;
  };
  struct Visits {
    int looks = 0;
    /// The matched neighbours at the last look.
    int known = 0;
    bool queued = false;
  };

  void match(int u, int v) {
    nodes_[0][u].partner = v;
    nodes_[1][v].partner = u;
    pace_.add(1 + graphs_[0].degree(u) + graphs_[1].degree(v));
    for (const Link& link : graphs_[1][v]) ++nodes_[1][link.node].known;
    for (const Link& link : graphs_[0][u]) {
      Node& node = nodes_[0][link.node];
      ++node.known;
      if (node.partner >= 0) continue;
      Visits& visits = visits_[link.node];
      if (visits.queued || node.known < news_factor * visits.known) continue;
      visits.queued = true;
      news_.push_back(link.node);
    }
  }

  /// Matches source u if it has a candidate with odds of `enough`, and otherwise lets it wait.
  void look_at(int u, double enough) {
    if (partner(0, u) >= 0) return;
    const int look = ++visits_[u].looks;
    visits_[u].known = known(0, u);
    const Choice forth = choose(0, u);
    if (forth.node < 0) return;
    double odds = forth.odds();
    if (odds >= enough) {
      // The target may have better suitors.
      const Choice back = choose(1, forth.node);
      odds = std::min(odds,
                      forth.best - (back.node == u ? back.rest : std::max(back.best, back.rest)));
      if (odds >= enough) return match(u, forth.node);
    }
    waiting_.push_back({.odds = odds, .source = u, .tag = look});
    std::push_heap(waiting_.begin(), waiting_.end());
  }

  /// Weighs the candidates of node u of `side`.
  Choice choose(std::size_t side, int u) {
    collect(side, u);
    Array<Node>& others = nodes_[1 - side];
    const auto by_witnesses = [&](int v) {
      return others[v].support - dissent_evidence * (known(side, u) + others[v].known);
    };
    double most = -infinity;
    for (const int v : candidates_) most = std::max(most, by_witnesses(v));
    Choice choice;
    for (const int v : candidates_) {
      const double evidence = by_witnesses(v);
      others[v].support = 0;
      if (evidence < most - hopeless_lag && choice.node >= 0) continue;
      choice.offer(v, evidence + (side == 0 ? evidence_(u, v) : evidence_(v, u)));
    }
    pace_.add(1 + candidates_.size());
    return choice;
  }

  /// Lists free neighbours of the partners of u's neighbours, and sums their support.
  void collect(std::size_t side, int u) {
    const Graph& other = graphs_[1 - side];
    candidates_.clear();
    witnesses_.clear();
    pace_.add(graphs_[side].degree(u));
    for (Link link : graphs_[side][u]) {
      link.node = partner(side, link.node);
      if (link.node >= 0) witnesses_.push_back({link, other.degree(link.node)});
    }
    paced_sort(witnesses_.begin(), witnesses_.end(), [](const Witness& a, const Witness& b) {
      return std::pair(a.degree, a.link.node) < std::pair(b.degree, b.link.node);
    });
    for (int k = 0; k < witnesses_.size(); ++k) {
      const Witness& witness = witnesses_[k];
      if (candidates_.empty() || (k < most_proposers && witness.degree <= hub_degree_)) {
        propose(1 - side, witness.link);
      } else {
        if (k >= most_proposers) drop_laggards(1 - side, fewest_confirmed + confirmations / k);
        confirm(1 - side, witness.link);
      }
    }
  }

  /// Makes candidates of a witness's free neighbours on `side`.
  void propose(std::size_t side, const Link& witness) {
    Array<Node>& nodes = nodes_[side];
    const Link* const links = graphs_[side][witness.node].data();
    const int degree = graphs_[side].degree(witness.node);
    int& first = nodes[witness.node].first_free;
    while (first < degree && nodes[links[first].node].partner >= 0) ++first;
    const int end = first + std::min(degree - first, hub_reach * hub_degree_);
    const auto enough = candidates_.size() + hub_degree_;
    int k = first;
    for (; k < end && candidates_.size() < enough; ++k) {
      Node& node = nodes[links[k].node];
      if (node.partner >= 0) continue;
      if (node.support == 0) candidates_.push_back(links[k].node);
      node.support += testimony(witness, {.out = links[k].in, .in = links[k].out});
    }
    pace_.add(k - first);
  }

  /// Adds a witness's support to the candidates that there are.
  void confirm(std::size_t side, const Link& witness) {
    pace_.add(candidates_.size());
    for (const int v : candidates_) {
      const Link* link = graphs_[side].find(v, witness.node);
      if (link != nullptr) nodes_[side][v].support += testimony(witness, *link);
    }
  }

  /// Keeps at most `room` candidates, and none that is far behind the best.
  void drop_laggards(std::size_t side, int room) {
    Array<Node>& nodes = nodes_[side];
    float most = 0;
    for (const int v : candidates_) most = std::max(most, nodes[v].support);
    int* end = std::partition(candidates_.begin(), candidates_.end(),
                              [&](int v) { return nodes[v].support >= most - hopeless_lag; });
    if (end - candidates_.begin() > room) {
      std::nth_element(candidates_.begin(), candidates_.begin() + room, end, [&](int a, int b) {
        return std::pair(-nodes[a].support, a) < std::pair(-nodes[b].support, b);
      });
      end = candidates_.begin() + room;
    }
    while (candidates_.end() != end) nodes[candidates_.pop_back()].support = 0;
  }

  /// What a witness adds to a candidate's support, which is positive. It also cancels the dissent
  /// that `choose` counts for every matched neighbour of either node.
  static float testimony(const Link& a, const Link& b) {
    return static_cast<float>(witness_evidence + 2 * dissent_evidence -
                              entry_evidence * (1 - agreement(a, b)));
  }

  const BothSides<Graph>& graphs_;
  const Evidence& evidence_;
  int hub_degree_;
  BothSides<Array<Node>> nodes_;
  Array<Visits> visits_;
  /// Sources with new matched neighbours.
  Array<int> news_;
  /// A heap.
  Array<Proposal> waiting_;
  Array<int> candidates_;
  Array<Witness> witnesses_;
  Pace pace_;
};

}  // namespace kantor::detail::percolation
