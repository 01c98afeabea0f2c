#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "kantor/detail/base/invariant.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/pricing/candidates.hpp"
#include "kantor/detail/pricing/shortlist.hpp"
#include "kantor/detail/pricing/warm_start.hpp"

namespace kantor::detail {

/// Pricing: finds the arcs of negative reduced cost, and keeps the best of them as candidates.
///
/// Reading the whole cost is bound by memory, and takes as long as thousands of pivots. So there
/// are three levels. Pivots choose among the candidates; those are renewed from the shortlists; and
/// the cost is read again only when the shortlists have no more to give.
///
/// A *price* is a target's potential g, with the mass potential added. Sources are compared by C[i,
/// j] - g[j], which is the reduced cost but for a constant of the row.
class Pricing {
 public:
  Candidates candidates;

  /// False when the rows are so short, or so few, that the cost serves as its own shortlist.
  static bool uses_shortlists(const CostRows& cost) {
    if (cost.sparse() || cost.finder() != nullptr)
      return cost.entries() > tuning::most_pairs_without_warm_start();
    return cost.cols() >
           tuning::least_shortlist_saving() * per_row(cost, tuning::shortlist_pairs());
  }

  [[nodiscard]] bool gathered() const { return gathered_; }
  [[nodiscard]] bool has_shortlists(const CostRows& cost) const {
    return gathered_ && uses_shortlists(cost);
  }

  /// min_j C[i, j] - g[j] among the pairs last gathered; infinity for a row that took no part.
  [[nodiscard]] double least(int i) const { return least_[i]; }

  /// Replaces the candidates by each source's pairs of least reduced cost, and the slack arcs.
  void gather(const Network& network, const NodePotentials& duals) {
    const double* g = all_prices(network, duals, 0).data();
    if (uses_shortlists(network.cost())) fill_shortlists(network, g);
    choose(network, g, infinity);
  }

  /// Leaves only the slack arcs as candidates, for potentials that are probably optimal. The pairs
  /// are gathered once a search for violations has found any.
  void gather_lazily(const Network& network) {
    has_all_pairs_ = false;
    gathered_ = false;
    candidates.clear();
    limits_.resize(network.sources());
    network.each_slack_arc([&](const Arc& arc) { candidates.add(arc); });
  }

  /// Keeps the last problem's candidates, at their new costs, for potentials that are nearly
  /// optimal. As after `gather_lazily`, a search of the whole cost comes before any other.
  void keep_candidates(const Network& network, const NodePotentials& duals) {
    if (network.cost().entries() <= tuning::few_pairs()) return gather(network, duals);
    has_all_pairs_ = gathered_ = false;
    candidates.revise([&](Arc& arc) {
      arc.cost = network.is_pair(arc) ? network.cost_of(arc) : infinity;
      return arc.cost < infinity;
    });
    network.each_slack_arc([&](const Arc& arc) { candidates.add(arc); });
  }

  /// As `gather`, at better prices, which an entropic warm start finds for this `supply`, and which
  /// are returned. Until `forget_warm_start`, it goes on from where a stop ended it.
  const Array<double>& gather_after_warm_start(const Network& network, const Array<double>& supply,
                                               const NodePotentials& duals) {
    if (network.cost().entries() <= tuning::most_pairs_without_warm_start()) {
      gather(network, duals);
      return prices_;
    }
    const Array<double>& first = all_prices(network, duals, 0);
    if (next_stage_ == Stage::hot) warm_prices_ = first;
    for (int j = 0; j < network.targets(); ++j) {
      if (first[j] == -infinity || warm_prices_[j] == -infinity) warm_prices_[j] = first[j];
    }
    EntropicWarmStart start(network, supply, -duals.potential(network.target_hub()), warm_prices_,
                            warm_start_);
    double window = infinity;
    if (uses_shortlists(network.cost())) {
      warm_start_on_shortlists(network, start);
    } else if (warm_start_on_all_pairs(network, start)) {
      window = start.unit() / tuning::window_divisor;
    }
    choose(network, warm_prices_.data(), window);
    return warm_prices_;
  }

  void forget_warm_start() { next_stage_ = Stage::hot; }

  /// Adds each source's worst violations within the scope. If that is the whole cost and none is
  /// added, the potentials are dual feasible.
  void add_violations(const Network& network, const NodePotentials& duals, Scope scope) {
    if (has_all_pairs_) return;
    prune(network, duals);
    // Twice the margin ensures that a pivot accepts them.
    const double* g = all_prices(network, duals, 2).data();
    for (int i = 0; i < network.sources(); ++i)
      limits_[i] = duals.potential(i) - 2 * duals.margin(i);
    if (!gathered_) {
      if (!any_violation(network, g)) return;

      gather(network, duals);
      g = all_prices(network, duals, 2).data();
    }
    if (uses_shortlists(network.cost())) {
      shortlist_.refill(network, g, limits_, scope);
      for (int i = 0; i < network.sources(); ++i) {
        const double least = shortlist_.least(i);
        if (least < limits_[i]) add_from_shortlist(network, i, g, least + (limits_[i] - least) / 2);
      }
      for (const Arc& arc : shortlist_.by_column()) candidates.add(arc);
    } else {
      least_.assign(network.sources(), infinity);
      add_best(network, g, tuning::added_pairs, infinity, [&](int i) { return limits_[i]; });
    }
  }

  /// For potentials that are about to move, each by its `drift` (-1, 0 or 1) times some step. Adds
  /// the best of the arcs that this makes cheaper, and returns their least reduced cost: infinity
  /// if there is none.
  double add_crossings(const Network& network, const NodePotentials& duals,
                       const Array<int>& drift) {
    prune(network, duals);
    least_.assign(network.sources(), infinity);
    for (const int of_tail : {0, 1}) {
      const auto slower = [&](int v) { return drift[v] < of_tail; };
      add_best(network, prices(network, duals, 0, slower).data(), tuning::kept_pairs, infinity,
               [&](int i) { return drift[i] == of_tail ? infinity : -infinity; });
    }
    double least = infinity;
    for (int i = 0; i < network.sources(); ++i)
      least = std::min(least, least_[i] - duals.potential(i));
    network.each_slack_arc([&](const Arc& arc) {
      if (drift[arc.tail] > drift[arc.head]) least = std::min(least, duals.reduced_cost(arc));
    });
    double margin = std::numeric_limits<double>::min();
    for (int v = 0; v + 1 < network.node_count(); ++v) margin = std::max(margin, duals.margin(v));
    return std::max(least, margin);
  }

  /// Checks what a pricing of the whole cost claims when it finds nothing, by reading all rows.
  /// This is left to small costs of this process, for which it takes no longer than the solve.
  static void check_optimal(const Network& network, const NodePotentials& duals) {
    constexpr std::int64_t most_pairs = 1 << 20;
    const CostRows& cost = network.cost();
    if (cost.entries() > most_pairs || !(cost.resident() || cost.cloud() != nullptr)) return;
    const auto active = [&](int i) { return network.active(i); };
    network.passes().each_row_if(
        active, [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
          for (int k = 0; k < row.size; ++k) {
            const Arc arc{i, network.sources() + row.column(k), row.values[k]};
            if (!network.active(arc.head) || !(arc.cost < network.cost_limit())) continue;
            // Pricing allows twice the margins, and its own sums round too.
            const double allowed = 3 * (duals.margin(arc.tail) + duals.margin(arc.head));
            invariant(duals.reduced_cost(arc) >= -allowed, "pricing misses no violated pair");
          }
        });
  }

 private:
  enum class Stage { hot, cold, done };

  /// A source that serves many targets needs more pairs than `base`.
  static int per_row(const CostRows& cost, int base) {
    const std::int64_t n = std::max(cost.rows(), 1);
    const std::int64_t count = base * (2 * n + std::max<std::int64_t>(cost.cols(), n)) / (3 * n);
    return static_cast<int>(std::clamp<std::int64_t>(cost.cols(), 1, count));
  }

  /// The hot stage shows which pairs the cold one should have.
  void warm_start_on_shortlists(const Network& network, EntropicWarmStart& start) {
    const double points = network.points();
    fill_shortlists(network, warm_prices_.data());
    if (next_stage_ == Stage::hot) {
      if (!start.on_shortlists(shortlist_, tuning::hot_on_shortlists(points))) return;
      next_stage_ = Stage::cold;
      fill_shortlists(network, warm_prices_.data());
    }
    if (next_stage_ == Stage::cold) {
      const bool spatial = network.cost().cloud() != nullptr && network.cost().finder() != nullptr;
      start.on_shortlists(shortlist_, tuning::cold_on_shortlists(
                                          points, spatial ? tuning::care_for_cloud(points) : 1));
    }
    next_stage_ = Stage::done;
  }

  /// The hot stage takes the place of a multiscale start. Returns whether the cold one has run.
  bool warm_start_on_all_pairs(const Network& network, EntropicWarmStart& start) {
    const double points = network.points();
    if (next_stage_ == Stage::hot) {
      if (!start.on_all_pairs(tuning::hot_on_all_pairs(points))) return false;
      next_stage_ = Stage::cold;
    }
    const double close =
        tuning::close_pairs_per_point * points / static_cast<double>(network.cost().entries());
    const bool ran =
        next_stage_ == Stage::cold && start.on_all_pairs(tuning::cold_on_all_pairs(points), close);
    next_stage_ = Stage::done;
    return ran;
  }

  /// The targets' prices, lowered by `margins` times their rounding error; -inf leaves one out.
  template <class Predicate>
  Array<double>& prices(const Network& network, const NodePotentials& duals, double margins,
                        const Predicate& included) {
    prices_.resize(network.targets());
    for (int v = network.sources(); v < network.points(); ++v) {
      const double price = -duals.potential(v) - margins * duals.margin(v);
      prices_[network.index(v)] = network.active(v) && included(v) ? price : -infinity;
    }
    return prices_;
  }

  Array<double>& all_prices(const Network& network, const NodePotentials& duals, double margins) {
    return prices(network, duals, margins, [](int /*v*/) { return true; });
  }

  bool any_violation(const Network& network, const double* g) {
    std::atomic<bool> found = false;
    const auto gate = [&](int i) { return network.active(i) ? limits_[i] : -infinity; };
    network.passes().each_best_of_row(
        g, 1, gate, [&](int i, const Row& row, int /*block*/, Worker& worker) {
          if (kernels().least_difference(row.values, row.align(g, worker.aligned), row.size) <
              gate(i))
            found = true;
        });
    return found;
  }

  void fill_shortlists(const Network& network, const double* g) {
    shortlist_.fill(network, g, per_row(network.cost(), tuning::shortlist_pairs()));
  }

  /// The first candidates. Without shortlists, a finite `window` bounds their reduced costs.
  void choose(const Network& network, const double* g, double window) {
    const int n = network.sources();
    has_all_pairs_ = !uses_shortlists(network.cost()) && window == infinity &&
                     network.cost().entries() <= tuning::few_pairs();
    gathered_ = true;
    make_room(network);
    candidates.clear();
    least_.assign(n, infinity);
    if (has_all_pairs_) {
      add_all(network, g);
    } else if (uses_shortlists(network.cost())) {
      for (int i = 0; i < n; ++i) {
        least_[i] = shortlist_.row(i).range(g).least;
        add_from_shortlist(network, i, g,
                           least_[i] + tuning::first_candidates_share * shortlist_.spread(i));
      }
      for (const Arc& arc : shortlist_.by_column()) candidates.add(arc);
    } else {
      add_best(network, g, tuning::kept_pairs, window, [](int /*i*/) { return infinity; });
    }
    if (network.problem().smooth()) return;
    network.each_slack_arc([&](const Arc& arc) { candidates.add(arc); });
  }

  /// Not every solve needs all of this, and the first that does should not have to allocate.
  void make_room(const Network& network) {
    const CostRows& cost = network.cost();
    const std::int64_t n = network.sources();
    const int listed =
        std::min(RowSearch::capacity(per_row(cost, tuning::shortlist_pairs())), cost.cols());
    const std::int64_t found = n * RowSearch::capacity(per_row(cost, tuning::kept_pairs));
    candidates.reserve((uses_shortlists(network.cost()) ? n * listed : tuning::few_pairs()) +
                       2 * found + 5 * std::int64_t{network.points()});
    found_.reserve(found);
    found_sizes_.reserve(n);
    selected_.resize(listed);
    limits_.resize(n);
  }

  void prune(const Network& network, const NodePotentials& duals) {
    const auto count =
        std::int64_t{per_row(network.cost(), tuning::kept_pairs)} * network.sources();
    if (has_all_pairs_ || candidates.size() < count + count / 3) return;
    candidates.prune(duals, count, [&](const Arc& arc) { return !network.is_pair(arc); });
  }

  void add_from_shortlist(const Network& network, int i, const double* g, double bound) {
    const Row row = shortlist_.row(i);
    pace_.add(row.size);
    int count = 0;
    for (int k = 0; k < row.size; ++k) {
      selected_[count] = k;
      count += row.values[k] - g[row.columns[k]] <= bound ? 1 : 0;
    }
    for (int s = 0; s < count; ++s) {
      const int k = selected_[s];
      candidates.add({i, network.sources() + row.columns[k], row.values[k]});
    }
  }

  /// A cost this small is never split between threads.
  void add_all(const Network& network, const double* g) {
    const int n = network.sources();
    const double limit = network.cost_limit();
    const auto active = [&](int i) { return network.active(i); };
    network.passes().each_row_if(active,
                                 [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
                                   double least = infinity;
                                   for (int k = 0; k < row.size; ++k) {
                                     const int j = row.column(k);
                                     least = std::min(least, row.values[k] - g[j]);
                                     if (row.values[k] < limit && g[j] > -infinity)
                                       candidates.append({i, n + j, row.values[k]});
                                   }
                                   least_[i] = least;
                                 });
  }

  /// Reads the cost, and adds about `pairs` of each row whose C[i, j] - g[j] are below `limit(i)`
  /// and within `window` of its least. That least is recorded, for the rows that are read.
  void add_best(const Network& network, const double* g, int pairs, double window,
                RowPasses::Gate limit) {
    const int n = network.sources();
    const int wanted = per_row(network.cost(), pairs);
    const std::int64_t stride = RowSearch::capacity(wanted);
    paced_resize(found_, std::max(found_.size(), n * stride));
    found_sizes_.assign(n, 0);
    const auto gate = [&](int i) { return network.active(i) ? limit(i) : -infinity; };
    network.passes().each_best_of_row(
        g, wanted, gate, [&](int i, const Row& row, int /*block*/, Worker& worker) {
          RowSearch search(row, g, wanted, worker);
          least_[i] = search.least();
          search.take_best(std::min(limit(i), least_[i] + window), i, nullptr,
                           [&](int j, double cost) {
                             if (cost < network.cost_limit())
                               found_[i * stride + found_sizes_[i]++] = {i, n + j, cost};
                           });
        });
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < found_sizes_[i]; ++k) candidates.add(found_[i * stride + k]);
    }
  }

  bool has_all_pairs_ = false;
  bool gathered_ = false;
  Pace pace_;
  Shortlist shortlist_;
  EntropicWarmStart::Memory warm_start_;
  Array<double> warm_prices_;
  Stage next_stage_ = Stage::hot;
  Array<double> prices_, least_, limits_;
  Array<Arc> found_;
  Array<int> found_sizes_, selected_;
};

}  // namespace kantor::detail
