#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/pricing/divided_cloud.hpp"
#include "kantor/detail/simplex/cells/cell_pricing.hpp"
#include "kantor/detail/simplex/cells/neighbourhoods.hpp"
#include "kantor/detail/simplex/cells/partition.hpp"

namespace kantor::detail {

/// Takes a feasible flow between two clouds to the optimum by domain decomposition (Bonafini and
/// Schmitzer, "Domain decomposition for entropy regularized optimal transport", 2021).
///
/// A *sweep* divides the points into cells, and solves those apart, on all threads and in cache.
/// Each sweep has other borders and larger cells than the one before, and the last has one cell. So
/// an error in the flow is mended by a cell not much larger than itself, and the pivots on the
/// whole tree, which are the dearest, are few. The growing cells and their shapes are ours.
class Decomposition {
 public:
  /// Once a level is solved. On the finest they hold only the basis.
  [[nodiscard]] const FlowLists& lists() const { return lists_; }

  /// By node, once a level is solved.
  [[nodiscard]] const Array<double>& potentials() const { return potentials_; }

  /// Goes on to a finer level, where node k of the present one has become the nodes from
  /// `first_child[k]` up to `first_child[k + 1]`. After a stop, only this call may be repeated.
  void refine(const Array<int>& first_child, FlowLists finer) {
    partition_.connect(lists_, first_child);
    neighbourhoods_.inherit(lists_, first_child);
    lists_ = std::move(finer);
    choose_sweeps(std::min(lists_.sources(), lists_.points() - lists_.sources()));
  }

  /// Begins with a flow that is optimal.
  void assume(FlowLists lists) { lists_ = std::move(lists); }

  /// Runs the sweeps that remain, and goes on from where a stop ended the last call. Unless the
  /// level is the `finest`, its flow ends only nearly optimal, and its lists with each source's
  /// good pairs. A `crew` divides the cells and the last sweep's searches, and cannot go on.
  void run(const CloudRows& cost, bool finest, int threads, const Crew* crew) {
    while (!cells_.empty()) {
      const int cells = cells_.end()[-1];
      if (members_ == nullptr) {
        next_ = FlowLists(lists_.sources(), lists_.points(), cells);
        finished_.assign(cells, 0);
        members_ = &partition_.draw(cells, static_cast<int>(cells_.size()));
      }
      if (crew == nullptr) {
        cells > 1 ? sweep(cost, {0, cells}, threads) : solve_whole(cost, finest, threads);
      } else if (cells > 1) {
        sweep_with(*crew, cost);
      } else {
        solve_whole(DividedCloud(cost, *crew), finest, threads);
      }
      lists_ = std::move(next_);
      members_ = nullptr;
      cells_.pop_back();
    }
  }

 private:
  /// 1 and 2 cells, and then ever more, at a steady ratio.
  void choose_sweeps(int points) {
    cells_.assign(1, 1);
    const double range = 0.5 * points / tuning::first_cell_points();
    if (range >= 1) {
      const double steps = std::round(std::log(range) / std::log(tuning::cell_growth));
      for (int step = 0; step <= steps; ++step)
        cells_.push_back(
            static_cast<int>(std::lround(2 * std::pow(range, step / std::max(steps, 1.0)))));
    }
    sweeps_ = cells_.size();
  }

  /// On the neighbourhoods alone. The first sweep's cells begin with no candidates, and with their
  /// components at arbitrary potentials.
  void settle(Cell& cell, const CloudRows& cost) const {
    NeighbourhoodPricing pricing(cell, neighbourhoods_, cost);
    if (cells_.size() == sweeps_) pricing.price(tuning::first_taken_share);
    cell.optimise();
    for (bool more = true; more;) {
      const double violated = pricing.price(tuning::taken_share);
      more = cell.optimise() && violated > tuning::settled_in_cell;
    }
  }

  void sweep(const CloudRows& cost, Stretch cells, int threads) {
    const bool priced =
        thorough_ ? cells_.size() < sweeps_ : cells_.size() == 1 + tuning::priced_sweep;
    workers_.resize(std::max<std::int64_t>(workers_.size(), threads));
    parallel_for(cells.size(), threads, [&](int block, int worker) {
      const int k = cells.first + block;
      if (finished_[k] != 0) return;
      Cell& cell = workers_[worker];
      cell.open(lists_, (*members_)[k]);
      settle(cell, cost);
      if (priced) {
        CellPricing(cell, cost, 1).price(CellPricing::Renew::violated_rows);
        cell.optimise();
      }
      next_.set_part(k, cell.close(lists_));
      finished_[k] = 1;
    });
  }

  void sweep_with(const Crew& crew, const CloudRows& cost) {
    Array<Flow> flows;
    crew.apart([&](int threads) {
      sweep(cost, crew.share_of(members_->keys()), threads);
      flows = next_.take_all();
    });
    crew.pool(flows);
    checkpoint();
    next_.set_part(0, std::move(flows));
  }

  /// Where costs tie, violations go on for dozens of rounds that hardly change the flow, and a
  /// coarse level gains nothing from exact potentials.
  static bool is_settled(bool finest, double violated, int rounds) {
    if (finest) return violated == 0;
    return violated <= tuning::settled_on_coarse_level || rounds == tuning::rounds_on_coarse_level;
  }

  void solve_whole(const CostRows& cost, bool finest, int threads) {
    if (!whole_) {
      workers_.clear();
      auto opened = std::make_unique<Cell>();
      opened->open(lists_, (*members_)[0]);
      whole_ = std::move(opened);
      lists_ = {};
    }
    Cell& cell = *whole_;
    cell.tree().refresh();
    // After other sweeps, the neighbourhoods have little left to give.
    if (sweeps_ == 1) settle(cell, *cost.cloud());
    cell.optimise();
    CellPricing pricing(cell, cost, threads);
    using Renew = CellPricing::Renew;
    double violated = pricing.price(finest ? Renew::violated_rows : Renew::all_rows);
    const bool missed_many = violated > tuning::thorough_share && sweeps_ > 1;
    for (int round = 1; cell.optimise() && !is_settled(finest, violated, round); ++round)
      violated = pricing.price(Renew::violated_rows);
    cell.tree().make_static();
    potentials_.assign(next_.points() + Network::hubs, 0);
    each_index(cell.size(), [&](int v) { potentials_[cell.global(v)] = cell.tree().potential(v); });
    next_.set_part(0, cell.close_whole(!finest));
    whole_.reset();
    thorough_ = thorough_ || missed_many;
  }

  FlowLists lists_;
  Array<double> potentials_;
  Partition partition_;
  Neighbourhoods neighbourhoods_;
  /// In each of the sweeps that remain, from the last to the next.
  Array<int> cells_;
  std::int64_t sweeps_ = 0;
  /// Whether all sweeps but the first read the cost.
  bool thorough_ = false;

  // The sweep under way, if there are members.
  const Buckets<int>* members_ = nullptr;
  FlowLists next_;
  Array<std::uint8_t> finished_;
  /// The last sweep's cell, once it is open.
  std::unique_ptr<Cell> whole_;
  Array<Cell> workers_;
};

}  // namespace kantor::detail
