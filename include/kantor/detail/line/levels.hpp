#pragma once

// The marginals of an optimal plan on a line, when weight may stay behind at a price.
//
// The *sites* are the distinct positions of all points, and a *gap* lies between each two. The
// *level* h of a gap is the source weight that stays behind on its left, less the target weight
// that does. With A and B the weights on its left, the flow over the gap is A - B - h.
//
// No flow passes a source that keeps weight, since that source could send it for less. So the flow
// over a gap comes from the nearest sources, and the last of it from the source that lies at B + h
// in the cumulative weights. The cost is thus a sum over the gaps of a convex function of the
// level, plus a price for each change of level: the problem of total-variation denoising.
//
// For a threshold, the gaps whose optimal levels exceed it are a minimum cut that depends only on
// the slopes there (Hochbaum, "An efficient algorithm for image segmentation, Markov random fields
// and related problems", 2001). On a chain one sweep finds the cut, and each run of gaps on one
// side of it is then a problem of its own.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "kantor/detail/line/sorted.hpp"

namespace kantor::detail {

/// Mass in fixed point, in which levels are compared exactly.
using Units = std::int64_t;

/// A number for each source and each target, in `Units`.
struct Amounts {
  Array<Units> sources, targets;
};

class Levels {
 public:
  /// No total may exceed 2 to this power, so that three of them can be added.
  static constexpr int total_bits = 61;

  /// A run of gaps, whose neighbours have known levels and whose own are within [least, most].
  struct Run {
    int first = 0;
    int end = 0;
    Units left = 0;
    Units right = 0;
    Units least = 0;
    Units most = 0;
  };

  /// The bounds on the potential that a target would have at a site, from any common origin. The
  /// level falls where the potential meets the ceiling, and rises where it meets a floor.
  struct Prices {
    /// A target keeps weight.
    double ceiling = 0;
    /// A source keeps weight. This is 0 unless it is -inf.
    double source_floor = 0;
    /// A target takes more than its weight.
    double target_floor = -infinity;
  };

  /// The arguments must outlive the calls that follow.
  void read(const Line& line, const Amounts& weights) {
    cost_ = line.cost;
    weights_ = &weights;
    const Array<double>& x = line.sources.position;
    const Array<double>& y = line.targets.position;
    sites_.clear();
    sites_.reserve(x.size() + y.size());
    // Levels that ask for sources beyond the first or the last find them at the ends of the line.
    suppliers_.assign(1, {-beyond, 0});
    suppliers_.reserve(x.size() + 4);
    suppliers_.push_back({0, std::min(x[0], y[0])});
    for (Site site; site.sources < x.size() || site.targets < y.size(); sites_.push_back(site)) {
      pace_.add(1);
      site.position = std::min(site.sources < x.size() ? x[site.sources] : infinity,
                               site.targets < y.size() ? y[site.targets] : infinity);
      const Site before = site;
      for (; site.sources < x.size() && x[site.sources] == site.position; ++site.sources)
        suppliers_.push_back({site.offered += weights.sources[site.sources], site.position});
      for (; site.targets < y.size() && y[site.targets] == site.position; ++site.targets)
        site.wanted += weights.targets[site.targets];
      site.holds = site.targets == before.targets   ? Holds::sources
                   : site.sources == before.sources ? Holds::targets
                                                    : Holds::both;
    }
    // The sweep looks one supplier ahead.
    suppliers_.push_back({beyond, position(gaps())});
    suppliers_.push_back({beyond, position(gaps())});
  }

  [[nodiscard]] int gaps() const { return static_cast<int>(sites_.size()) - 1; }
  [[nodiscard]] double position(int site) const { return sites_[site].position; }
  /// The level at which nothing flows out of a site to the right.
  [[nodiscard]] Units idle(int site) const { return sites_[site].offered - sites_[site].wanted; }

  [[nodiscard]] Run whole() const {
    Run run{.end = gaps(), .right = idle(gaps())};
    for (int k = 0; k <= gaps(); ++k) {
      run.least = std::min(run.least, idle(k));
      run.most = std::max(run.most, idle(k));
    }
    return run;
  }

  /// Writes the optimal levels of a run.
  void solve(const Run& run, const Prices& prices, Array<Units>& levels) {
    open_.clear();
    if (run.first < run.end) open_.push_back(run);
    while (!open_.empty()) {
      const Run next = open_.pop_back();
      if (next.least < next.most) {
        cost_.squared ? cut<true>(next, prices) : cut<false>(next, prices);
      } else {
        std::fill(levels.begin() + next.first, levels.begin() + next.end, next.least);
      }
    }
  }

  /// The marginals that the levels of all gaps stand for.
  void read_marginals(const Array<Units>& levels, const Prices& prices, Amounts& marginals) const {
    const auto keep = [](Units kept, Array<Units>& amounts, int first, int end) {
      for (int k = first; k < end; ++k) {
        const Units part = std::min(kept, amounts[k]);
        amounts[k] -= part;
        kept -= part;
      }
    };
    marginals = *weights_;
    each_index(gaps() + 1, [&](int k) {
      const Site& site = sites_[k];
      const Site before = k > 0 ? sites_[k - 1] : Site{};
      const Units rise = (k < gaps() ? levels[k] : idle(k)) - (k > 0 ? levels[k - 1] : 0);
      if (rise < 0) {
        keep(-rise, marginals.targets, before.targets, site.targets);
      } else if (site.holds != Holds::sources && floor_at(site, prices) == prices.target_floor) {
        marginals.targets[before.targets] += rise;
      } else {
        keep(rise, marginals.sources, before.sources, site.sources);
      }
    });
  }

 private:
  /// Further than any level reaches.
  static constexpr Units beyond = (Units{2} << total_bits) + 1;

  enum class Holds { sources, targets, both };

  /// Its sums and counts include its own points and all on its left.
  struct Site {
    double position = 0;
    Units offered = 0;
    Units wanted = 0;
    int sources = 0;
    int targets = 0;
    Holds holds = Holds::both;
  };

  /// A source, and where its weight ends in the cumulative weights.
  struct Supplier {
    Units end = 0;
    double position = 0;
  };

  /// How far the nearest kinks of some gaps are from a threshold. A level can rest only at a kink:
  /// where a slope changes, or at the level of a neighbour.
  struct Kinks {
    Units threshold = 0;
    Units down = beyond;
    Units up = beyond;

    void note(Units level, const Run& run) {
      if (level < run.least || level > run.most) return;
      up = std::min(up, level > threshold ? level - threshold : beyond);
      down = std::min(down, level > threshold ? beyond : threshold - level);
    }
  };

  /// Where the parts that a sweep has made end, and on which side the last one is.
  struct Parts {
    int end = 0;
    bool above = false;
  };

  static double floor_at(const Site& site, const Prices& prices) {
    // A table spares the sweep a branch that cannot be predicted.
    const std::array floors{prices.source_floor, prices.target_floor,
                            std::max(prices.source_floor, prices.target_floor)};
    return floors.data()[static_cast<int>(site.holds)];
  }

  /// The first supplier that ends after `mass`, by a search that spreads from supplier `near`.
  [[nodiscard]] const Supplier* supplier_at(Units mass, std::ptrdiff_t near) const {
    const auto is_before = [&](const Supplier& supplier) { return supplier.end <= mass; };
    std::ptrdiff_t low = near;
    std::ptrdiff_t high = low + 1;
    for (std::ptrdiff_t step = 1; !is_before(suppliers_[low]); step *= 2)
      high = std::exchange(low, std::max<std::ptrdiff_t>(low - step, 0));
    for (std::ptrdiff_t step = 1; is_before(suppliers_[high]); step *= 2)
      low = std::exchange(high, std::min(high + step, suppliers_.size() - 1));
    return std::partition_point(suppliers_.begin() + low + 1, suppliers_.begin() + high, is_before);
  }

  /// Where little moves, most gaps are idle, so that level is tried before any bisection.
  [[nodiscard]] Units threshold_for(const Run& run) const {
    const Units level = idle(run.first + (run.end - run.first) / 2);
    if (level < run.least || level > run.most) return run.least + (run.most - run.least) / 2;
    return std::min(level, run.most - 1);
  }

  /// Adds the gaps up to `end` to the parts of `run`, on one side of the threshold. They join the
  /// last part if that is on the same side.
  void decide(const Run& run, int end, bool above, Kinks kinks, Parts& parts) {
    const bool is_first = parts.end == run.first;
    if (is_first || above != parts.above) {
      const Units other = above ? -beyond : beyond;
      const Units bound = above ? run.most : run.least;
      if (!is_first) open_.end()[-1].right = -other;
      open_.push_back({parts.end, end, is_first ? run.left : other, run.right, bound, bound});
    }
    Run& part = open_.end()[-1];
    part.end = end;
    if (above) {
      part.least = std::min(part.least, kinks.threshold + kinks.up);
    } else {
      part.most = std::max(part.most, kinks.threshold - kinks.down);
    }
    parts = {end, above};
  }

  /// Parts a run into those above a threshold and those not above. The sweep carries the potential
  /// that the threshold implies, and meeting a bound decides all gaps since the last such meeting.
  template <bool squared>
  void cut(const Run& run, const Prices prices) {
    const Units threshold = threshold_for(run);
    const LineCost cost{squared, cost_.scale};
    // The potential is measured from both sides, so that no step is lost in rounding near either.
    double height = run.left > threshold ? prices.ceiling : floor_at(sites_[run.first], prices);
    double depth = prices.ceiling - height;
    Parts parts{run.first};
    Kinks kinks{threshold};
    kinks.note(run.left, run);
    const Site* site = &sites_[run.first];
    const Supplier* supplier =
        squared ? supplier_at(site->wanted + threshold, site->sources) : nullptr;
    pace_.add(run.end - run.first);
    for (int k = run.first; k < run.end; ++k, ++site) {
      // Where the last of the flow comes from. Unless the cost is squared, only the side matters.
      double origin = 0;
      if constexpr (squared) {
        const Units mass = site->wanted + threshold;
        supplier += int{supplier[0].end <= mass} + int{supplier[1].end <= mass};
        if (supplier->end <= mass) supplier = supplier_at(mass, supplier - suppliers_.begin());
        kinks.down = std::min(kinks.down, mass - supplier[-1].end);
        kinks.up = std::min(kinks.up, supplier->end - mass);
        origin = supplier->position;
      } else {
        kinks.note(idle(k), run);
        origin = site[idle(k) > threshold ? 0 : 1].position;
      }
      if (k + 1 == run.end) kinks.note(run.right, run);
      const double rise = cost.rise(origin, site[0].position, site[1].position);
      height += rise;
      depth -= rise;
      const double floor = floor_at(site[1], prices);
      if (height >= floor && depth >= 0) continue;
      const bool above = depth < 0;
      decide(run, k + 1, above, std::exchange(kinks, {threshold}), parts);
      height = above ? prices.ceiling : floor;
      depth = prices.ceiling - height;
    }
    if (parts.end < run.end) decide(run, run.end, run.right > threshold, kinks, parts);
  }

  LineCost cost_;
  const Amounts* weights_ = nullptr;
  Array<Site> sites_;
  Array<Supplier> suppliers_;
  Array<Run> open_;
  Pace pace_;
};

}  // namespace kantor::detail
