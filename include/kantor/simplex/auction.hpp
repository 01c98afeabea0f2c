#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "kantor/cost/passes.hpp"
#include "kantor/kernels/dispatch.hpp"
#include "kantor/simplex/bid_table.hpp"

namespace kantor::detail {

/// Moves the targets' potentials close to the optimum before the first pivot, which leaves the
/// simplex one or two cheap pivots for each point where it would need ten dear ones.
///
/// The auction is soft, so that all sources can bid at once in vector registers: each spreads its
/// weight over its pairs, a share falling by a factor of about e for each temperature of reduced
/// cost. A target in too little demand then raises its potential, with Nesterov's momentum, and the
/// temperature falls. Nothing is converged or trusted: bad prices cost time, never the optimum.
class Auction {
 public:
  struct Schedule {
    /// In units of a typical reduced cost.
    double first_temperature;
    double last_temperature;
    int rounds;
    /// Draws prices back to where they opened, since lists may admit no plan at any price.
    float pull = 0;
  };

  /// `supply` is by node, as the network's. Both must outlive the auctions.
  void open(const Network& network, const Array<double>& supply, double mass_potential) {
    network_ = &network;
    supply_ = &supply;
    mass_potential_ = mass_potential;
  }

  /// The typical reduced cost in the last auction.
  [[nodiscard]] double unit() const { return unit_; }

  /// Bids on the pairs in reserve, which must have been chosen at the potentials g. These include
  /// the mass potential. False, with nothing changed, if nearly all pairs are tied.
  bool on_reserve(const Reserve& reserve, const Schedule& schedule, Array<double>& g) {
    int count = 0;
    for (int i = 0; i < network_->sources(); i += 1 + network_->sources() / samples) {
      if (reserve.row(i).size > 0) gaps_.data()[count++] = reserve.spread(i);
    }
    if (!choose_unit(count, 0.5)) return false;
    table_.make_room(*network_, reserve.row_capacity());
    table_.list(*network_, *supply_, reserve, g, unit_);
    trade(schedule, g);
    return true;
  }

  /// The same on all pairs, of which a share of `within_unit` counts as within one unit.
  bool on_all_pairs(RowPasses& passes, double within_unit, const Schedule& schedule,
                    Array<double>& g) {
    passes.row_minima(g, minima_);
    Random random;
    int count = 0;
    for (int draw = 0; draw < std::min(samples, network_->points()); ++draw) {
      const int i = random.below(network_->sources());
      const int j = random.below(network_->targets());
      const double gap = passes.cost().at(i, j) - g[j] - minima_[i];
      if (gap > 0 && gap < far_away) gaps_.data()[count++] = gap;
    }
    if (!choose_unit(count, within_unit)) return false;
    table_.tabulate(*network_, *supply_, passes, minima_, g, unit_);
    trade(schedule, g);
    return true;
  }

 private:
  static constexpr int samples = 64;

  bool choose_unit(int count, double quantile) {
    if (count == 0 || network_->problem().source.total < 1 / far_away) return false;
    // Costs that stand in for infinity say nothing of the scale.
    double least = infinity;
    for (const double gap : std::span(gaps_.data(), gaps_.data() + count)) {
      if (gap > 0) least = std::min(least, gap);
    }
    const auto huge = [&](double gap) { return gap > 1e12 * least; };
    count =
        static_cast<int>(std::remove_if(gaps_.data(), gaps_.data() + count, huge) - gaps_.data());
    unit_ = kernels().kth_least(gaps_.data(), count, 1 + static_cast<int>(quantile * count));
    return unit_ > 1 / far_away && unit_ < 1e-20 * far_away;
  }

  /// Adds up one round's demand, some slices at a time. False if a stop came first.
  static bool take_bids(const Bids& all, const Market& market, double temperature) {
    constexpr int slices_at_once = 2048;
    for (int first = 0; first < all.slices; first += slices_at_once) {
      if (stop_requested()) return false;
      const std::int64_t seat = std::int64_t{first} * bidders;
      Bids some = all;
      some.slices = std::min(slices_at_once, all.slices - first);
      some.starts += first;
      some.weights += seat;
      some.heat += seat;
      some.outside += seat;
      kernels().bid(some, market, static_cast<float>(temperature));
    }
    return true;
  }

  void trade(const Schedule& schedule, Array<double>& g) {
    const Side& side = network_->problem().target;
    const auto size = static_cast<int>(table_.target_heat().size());
    wanted_.assign(size, 1);
    for (Array<float>* list : {&ceilings_, &prices_, &velocity_, &demand_}) list->assign(size, 0);
    for (int j = 0; j < side.size(); ++j) {
      if (g[j] == -infinity) continue;
      wanted_[j] = table_.in_shares(-(*supply_)[network_->sources() + j]);
      ceilings_[j] = table_.in_units(std::max(side.upper + mass_potential_ - g[j], 0.0));
    }
    const Bids bids = table_.bids();
    const Market market{.size = size,
                        .wanted = wanted_.data(),
                        .heat = table_.target_heat().data(),
                        .ceilings = ceilings_.data(),
                        .momentum = std::max(0.87F, 1 - 8 / static_cast<float>(schedule.rounds)),
                        .pull = schedule.pull,
                        .prices = prices_.data(),
                        .velocity = velocity_.data(),
                        .demand = demand_.data()};
    const double cooling =
        std::pow(schedule.last_temperature / schedule.first_temperature, 1.0 / schedule.rounds);
    double temperature = schedule.first_temperature;
    // A stop only ends the rounds, so that the prices reached are kept. The next checkpoint throws.
    for (int round = 0; round < schedule.rounds && take_bids(bids, market, temperature); ++round) {
      kernels().adjust_prices(market, static_cast<float>(temperature));
      temperature *= cooling;
    }
    for (int j = 0; j < side.size(); ++j) {
      if (g[j] == -infinity) continue;
      g[j] = std::clamp(g[j] + unit_ * double{prices_[j]}, side.lower + mass_potential_,
                        side.upper + mass_potential_);
    }
  }

  const Network* network_ = nullptr;
  const Array<double>* supply_ = nullptr;
  double mass_potential_ = 0;
  double unit_ = 0;
  std::array<double, samples> gaps_{};
  Array<double> minima_;
  BidTable table_;
  Array<float> wanted_, ceilings_, prices_, velocity_, demand_;
};

}  // namespace kantor::detail
