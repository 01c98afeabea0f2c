#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

/// Orders the points of one side so that neighbours in the order have similar costs.
///
/// A cost matrix comes without coordinates, but a point's costs to a few landmarks on the other
/// side serve as well: less their mean, squared distances are even linear in the true coordinates.
/// The order is that of the leaves of a k-d tree on those profiles.
class SimilarityOrder {
 public:
  /// Leaves of the tree have this many points.
  static constexpr int run = 4;

  /// Lists the points of positive weight, or `all`.
  void arrange(const CostRows& cost, Side side, const Array<double>& weights, Array<int>& order,
               bool all = false) {
    const bool columns = side == Side::targets;
    Random random;
    std::array<int, landmarks> chosen{};
    for (int& landmark : chosen) landmark = random.below(columns ? cost.rows() : cost.cols());
    entries_.clear();
    entries_.reserve(weights.size() * std::ssize(chosen));
    for (int i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0 && !all) continue;
      pace_.add(landmarks);
      for (const int other : chosen) entries_.push_back({columns ? other : i, columns ? i : other});
    }
    cost.look_up(entries_);
    const CostRows::Entry* entry = entries_.begin();
    profiles_.clear();
    profiles_.reserve(weights.size());
    for (int i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0 && !all) continue;
      pace_.add(landmarks);
      Profile profile{.point = i};
      double mean = 0;
      for (std::size_t k = 0; k < landmarks; ++k) {
        const double value = (entry++)->cost;
        profile.costs[k] = std::abs(value) < largest_factor ? value : 0;
        mean += profile.costs[k] / landmarks;
      }
      for (double& value : profile.costs) value -= mean;
      profiles_.push_back(profile);
    }
    keys_.resize(profiles_.size());
    for (int k = 0; k < keys_.size(); ++k) keys_[k].profile = k;
    split(keys_.begin(), keys_.end());
    order.resize(keys_.size());
    for (int k = 0; k < keys_.size(); ++k) order[k] = profiles_[keys_[k].profile].point;
  }

 private:
  static constexpr std::size_t landmarks = 8;

  struct Profile {
    std::array<double, landmarks> costs{};
    int point = 0;
  };
  struct Key {
    double value = 0;
    int profile = 0;
  };

  /// Halves the range along the landmark whose costs vary most in it, at a multiple of `run`.
  void split(Key* begin, Key* end) {  // NOLINT(misc-no-recursion): the depth is logarithmic
    const std::ptrdiff_t count = end - begin;
    if (count <= run) return;
    pace_.add(count);
    std::array<double, landmarks> low = profiles_[begin->profile].costs;
    std::array<double, landmarks> high = low;
    constexpr int samples = 32;
    for (std::ptrdiff_t k = 1; k < count; k += 1 + count / samples) {
      const Profile& profile = profiles_[begin[k].profile];
      for (std::size_t d = 0; d < landmarks; ++d) {
        low[d] = std::min(low[d], profile.costs[d]);
        high[d] = std::max(high[d], profile.costs[d]);
      }
    }
    std::size_t widest = 0;
    for (std::size_t d = 1; d < landmarks; ++d) {
      if (high[d] - low[d] > high[widest] - low[widest]) widest = d;
    }
    for (Key* key = begin; key != end; ++key) key->value = profiles_[key->profile].costs[widest];
    Key* const middle = begin + (count / 2 + run - 1) / run * run;
    std::nth_element(begin, middle, end,
                     [](const Key& a, const Key& b) { return a.value < b.value; });
    split(begin, middle);
    split(middle, end);
  }

  Array<CostRows::Entry> entries_;
  Array<Profile> profiles_;
  Array<Key> keys_;
  Pace pace_;
};

}  // namespace kantor::detail
