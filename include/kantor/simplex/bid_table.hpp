#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "kantor/core/pace.hpp"
#include "kantor/cost/passes.hpp"
#include "kantor/kernels/table.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/reserve.hpp"

namespace kantor::detail {

/// The pairs of an auction, laid out as `Bids` wants them. Costs are reduced by the opening prices
/// and by their row's least, and counted in a `unit` that is typical of them, so that `float` will
/// do at any scale.
class BidTable {
 public:
  /// Makes room for any lists of this length, so that later problems of this shape allocate
  /// nothing. Slices are sorted, so each is padded by no more than it is wider than the next.
  void make_room(const Network& network, std::int64_t row_capacity) {
    const std::int64_t m = network.targets();
    const std::int64_t widest = bidders * (row_capacity + m);
    const std::int64_t entries = network.sources() * row_capacity + kept_minima * m + widest;
    costs_.reserve(entries);
    columns_.reserve(entries);
    scratch_.reserve(widest);
    next_.reserve(network.points() + row_capacity + 2);
  }

  /// The pairs in reserve. Each source bids at a temperature of its own, which follows the spread
  /// of its list: outliers have far to go, and a tight cluster must not be blurred.
  void list(const Network& network, const Array<double>& supply, const Reserve& reserve,
            const Array<double>& g, double unit) {
    open(network, unit, most_heat);
    seat_by_length(network, reserve);
    const auto add = [&](int i, int j, double cost) {
      columns_[next_[i]] = j;
      costs_[next_[i]] = in_units(cost - g[j] - reserve.least(i));
      next_[i] += bidders;
      target_heat_[j] = std::min(target_heat_[j], source_heat_[i]);
    };
    for (int place = 0; place < network.sources() && sizes_[order_[place]] > 0; ++place) {
      const int i = order_[place];
      pace_.add(sizes_[i]);
      // A hot source biases the prices, so heat grows only slowly above the typical spread.
      const float spread = reserve.spread(i) > 0 ? in_units(reserve.spread(i)) : 1;
      source_heat_[i] = std::clamp(std::min(spread, std::sqrt(spread)), least_heat, most_heat);
      seat(network, place, supply[i], reserve.least(i), source_heat_[i]);
      next_[i] = starts_[place / bidders] + place % bidders;
      const Row row = reserve.row(i);
      for (int k = 0; k < row.size; ++k) add(i, row.columns[k], row.values[k]);
    }
    for (const Arc& arc : reserve.by_column()) {
      pace_.add(1);
      add(arc.tail, network.index(arc.head), arc.cost);
    }
  }

  /// All pairs of a cost with full rows, given the rows' minima f.
  void tabulate(const Network& network, const Array<double>& supply, RowPasses& passes,
                const Array<double>& f, const Array<double>& g, double unit) {
    open(network, unit, 1);
    const int m = network.targets();
    for (int place = 0; place < network.sources(); place += bidders) add_slice(m);
    columns_.clear();
    clear_costs();
    scratch_.resize(2 * starts_[1]);
    const auto takes_part = [&](int i) { return network.active(i) && f[i] < far_away; };
    passes.each_row_if(takes_part, [&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
      seat(network, i, supply[i], f[i], 1);
      float* cost = costs_.data() + starts_[i / bidders] + i % bidders;
      for (int j = 0; j < m; ++j, cost += bidders) *cost = in_units(row.values[j] - g[j] - f[i]);
    });
  }

  [[nodiscard]] Bids bids() {
    return {.slices = slices(),
            .starts = starts_.data(),
            .columns = columns_.empty() ? nullptr : columns_.data(),
            .costs = costs_.data(),
            .weights = weights_.data(),
            .heat = seat_heat_.data(),
            .outside = outside_.data(),
            .scratch = scratch_.data()};
  }

  /// For each target, the lowest heat among its bidders. It has the size that a `Market` needs.
  [[nodiscard]] const Array<float>& target_heat() const { return target_heat_; }
  [[nodiscard]] float in_units(double cost) const {
    return static_cast<float>(std::min(cost * per_unit_, double{absent}));
  }
  /// A weight against the mean of the sources'.
  [[nodiscard]] float in_shares(double weight) const {
    return static_cast<float>(std::clamp(weight * per_share_, 1e-12, 1e12));
  }

 private:
  static constexpr float absent = 1e20F;
  static constexpr float least_heat = 1e-5F;
  static constexpr float most_heat = 100;

  [[nodiscard]] int slices() const { return static_cast<int>(starts_.size()) - 1; }
  void add_slice(int width) {
    starts_.push_back(starts_[slices()] + std::int64_t{width} * bidders);
  }

  void clear_costs() {
    costs_.clear();
    paced_resize(costs_, starts_[slices()], absent);
  }

  void open(const Network& network, double unit, float target_heat) {
    const int n = network.sources();
    per_unit_ = 1 / unit;
    per_share_ = n / network.problem().source.total;
    weights_.assign(n + bidders, 0);
    seat_heat_.assign(n + bidders, 1);
    outside_.assign(n + bidders, absent);
    // Each lane pads its list with a target of its own, beyond the real ones.
    target_heat_.assign((network.targets() / bidders + 2) * std::int64_t{bidders}, target_heat);
    starts_.reserve(n / bidders + 2);
    starts_.assign(1, 0);
  }

  void seat(const Network& network, int place, double weight, double least, float heat) {
    weights_[place] = in_shares(weight);
    seat_heat_[place] = heat;
    outside_[place] = in_units(std::max(network.problem().source.upper - least, -1e10 / per_unit_));
  }

  /// Sorts the sources by the length of their lists, so that slices need little padding, and makes
  /// the empty slices.
  void seat_by_length(const Network& network, const Reserve& reserve) {
    const int n = network.sources();
    sizes_.resize(n);
    for (int i = 0; i < n; ++i) sizes_[i] = reserve.row(i).size;
    for (const Arc& arc : reserve.by_column()) ++sizes_[arc.tail];
    const int longest = *std::max_element(sizes_.begin(), sizes_.end());
    next_.assign(std::max(longest + 2, n), 0);
    for (const int size : sizes_) ++next_[longest - size + 1];
    std::partial_sum(next_.begin(), next_.begin() + longest + 1, next_.begin());
    order_.resize(n);
    for (int i = 0; i < n; ++i) order_[next_[longest - sizes_[i]]++] = i;

    for (int place = 0; place < n; place += bidders) add_slice(sizes_[order_[place]]);
    clear_costs();
    paced_resize(columns_, costs_.size());
    for (std::int64_t k = 0; k < columns_.size(); k += bidders) {
      pace_.add(bidders);
      std::iota(&columns_[k], &columns_[k] + bidders, network.targets());
    }
    scratch_.resize(starts_[1]);
    source_heat_.resize(n);
  }

  Pace pace_;
  double per_unit_ = 1;
  double per_share_ = 1;
  Array<std::int64_t> starts_;
  Array<int> columns_;
  Array<float> costs_, weights_, seat_heat_, outside_, scratch_, source_heat_, target_heat_;
  /// The lengths of the lists, the source at each place, and where each list goes on.
  Array<int> sizes_, order_;
  Array<std::int64_t> next_;
};

}  // namespace kantor::detail
