#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/problem/network.hpp"

namespace kantor::detail {

/// An upper bound on the mass that the allowed pairs can carry.
///
/// Any set of targets gives one: they receive at most the weight of the sources that reach them,
/// and the other targets at most their own. This tries the sets of all targets above each
/// `price(j)`. Where mass cannot be delivered the prices run away, so one of those sets is soon too
/// narrow.
template <class Price>
double narrowest_cut(const Network& network, const Price& price) {
  const Problem& problem = network.problem();
  Array<std::pair<double, int>> order;
  each_index(network.targets(), [&](int j) { order.push_back({price(j), j}); });
  paced_sort(order.begin(), order.end(), std::greater{});
  Array<int> rank;
  rank.resize(network.targets());
  each_index(network.targets(), [&](int k) { rank[order[k].second] = k; });

  // The first target in that order that each source reaches.
  Array<int> first;
  first.assign(network.sources(), network.targets());
  network.passes().each_row([&](int i, const Row& row, int /*block*/, Worker& /*worker*/) {
    for (int k = 0; k < row.size; ++k) {
      if (row.values[k] < infinity) first[i] = std::min(first[i], rank[row.column(k)]);
    }
  });
  Array<Sum> joining;
  joining.resize(network.targets() + std::int64_t{1});
  each_index(network.sources(), [&](int i) { joining[first[i]] += problem.source.weights[i]; });

  Sum capacity(problem.target.total);
  double least = capacity.value();
  each_index(network.targets(), [&](int k) {
    capacity += joining[k];
    capacity += -problem.target.weights[order[k].second];
    least = std::min(least, capacity.value());
  });
  return least;
}

}  // namespace kantor::detail
