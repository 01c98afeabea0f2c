#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/backends.hpp"
#include "kantor/detail/simplex/few/plan.hpp"

namespace kantor::detail::few {

/// Finds the potentials of the few on ever larger samples of the many, and last on all of them.
///
/// Each sample takes one or more *rounds*. A round lists the options that are near the present
/// potentials, and maximises the dual over those within a trust region. If that region binds, or an
/// option that was not listed proves better, the next round has wider margins.
class Rounds {
 public:
  /// The arguments must outlive this.
  Rounds(const Network& network, const NetworkSimplex& options)
      : options_(options), sides_(network, std::max(options.threads, 1)) {
    estimate_.tiny_parts.assign(sides_.anchor(), 0);
  }

  /// Fills in the plan and the potentials of the active points. False if it finds no optimum.
  bool solve(ExactSolution& solution) {
    guess_from_sample_of(sides_.everyone());
    if (hopeless_) return false;
    return solve_members(sides_.everyone(), 0,
                         [&] { return Plan(sides_, market_, ascent_, solution).write(estimate_); });
  }

  [[nodiscard]] std::int64_t steps() const { return ascent_.steps(); }

 private:
  /// A sample that fails leaves potentials that are still a valid guess.
  void guess_from_sample_of(const Array<Member>& members) {
    const bool large = members.size() > tuning::smallest_sample() * sides_.few();
    Array<Member> sample = large ? thin_out(members) : members;
    if (sample.size() == members.size()) {
      estimate_.potentials = sides_.first_potentials(members);
      return;
    }
    guess_from_sample_of(sample);
    // The demand of a node errs by about this share of the mass.
    const double error = 1 / std::sqrt(static_cast<double>(sample.size()) * sides_.few());
    if (!hopeless_) solve_members(sample, tuning::sample_tolerance * error, [] { return true; });
  }

  /// Cuts the members into runs of about equal importance, and draws one of each to stand for it. A
  /// member that is as important as a run stands for itself.
  [[nodiscard]] Array<Member> thin_out(const Array<Member>& members) const {
    const int size = static_cast<int>(members.size());
    double total = 0;
    each_index(size, [&](int k) { total += sides_.importance(members[k]); });
    const double full_run = total / size * tuning::thinning;
    Random random(static_cast<std::uint64_t>(size));
    Array<Member> sample;
    sample.reserve(size / 2);
    Pace pace;
    for (int first = 0, end = 0; first < size; first = end) {
      double run = sides_.importance(members[first]);
      for (end = first + 1; end < size && run < full_run; ++end) {
        const double next = sides_.importance(members[end]);
        if (next >= full_run) break;
        run += next;
      }
      pace.add(end - first);
      int k = first;
      for (double left = random.unit() * run; k + 1 < end; ++k) {
        left -= sides_.importance(members[k]);
        if (left < 0) break;
      }
      if (const double own = sides_.importance(members[k]); own > 0)
        sample.push_back({members[k].point, -1, members[k].multiple * (run / own)});
    }
    return sample;
  }

  /// `accept()` has the last word on an optimum that the trust region does not bind.
  bool solve_members(Array<Member>& members, double tolerance, FunctionView<bool()> accept) {
    const double size = std::max(static_cast<double>(members.size()), 1.0);
    // The last sample has misplaced about sqrt(thinning n k) of these n members among k nodes.
    const double wanted =
        tuning::options_per_error * std::sqrt(tuning::thinning * size * sides_.few());
    const Array<Member> probe = draw_probe(members, wanted);
    const double widest_gap = set_margins(probe, wanted * static_cast<double>(probe.size()) / size);
    int most_options = tuning::spare_options() + static_cast<int>(2 * wanted / size);
    for (int round = 0; round < tuning::most_rounds; ++round) {
      report();
      listing_.fill(market_, members, most_options);
      if (!ascent_.run(sides_.supplies(estimate_.potentials), settings(tolerance))) return false;
      const double longest_move = move_potentials();
      survey(probe);
      const double unmoved = confined_share();
      if (unmoved == 0 && accept()) return true;
      if (unmoved > 0 && sides_.problem().closed() && longest_move > 2 * widest_gap) {
        // Every pair was within reach, so these members very likely have no plan.
        hopeless_ = unmoved > tuning::hopeless_errors / std::sqrt(size);
        return false;
      }
      // An optimum that was refused shows that the lists were too short.
      const int more = std::min(unmoved > 0 ? most_options + 1 : 2 * most_options, sides_.anchor());
      if (more * members.size() <= tuning::most_options)
        most_options = std::max(most_options, more);
    }
    return false;
  }

  void report() const {
    if (options_.on_progress && !options_.on_progress({.iterations = steps(), .marginal_error = 1}))
      unwind();
  }

  [[nodiscard]] Ascent::Settings settings(double tolerance) const {
    const auto rate = [](const MarginalConstraint& side) {
      return side.kind == MarginalConstraint::Kind::kl ? 1 / side.tau : 0;
    };
    const std::int64_t allowed = std::int64_t{tuning::most_steps_per_node} * sides_.anchor();
    return {.supply_rate = rate(sides_.few_side()),
            .demand_rate = rate(sides_.many_side()),
            .idle_node = sides_.has_idle_hub() ? sides_.many_hub() : -1,
            .noise = sum_rounding * estimate_.scale,
            .tolerance = tolerance,
            .most_steps = std::min(options_.max_iterations.value_or(INT64_MAX), steps() + allowed)};
  }

  /// Enough of the members to have some of the `wanted` options.
  static Array<Member> draw_probe(const Array<Member>& members, double wanted) {
    const double spacing =
        std::min(wanted, static_cast<double>(members.size())) / tuning::probed_options;
    const int skip = std::max(static_cast<int>(spacing), 1);
    Array<Member> probe;
    Random random;
    for (int k = 0; k + skip <= members.size(); k += skip)
      probe.push_back(members[k + random.below(skip)]);
    return probe;
  }

  /// Sets the scale, and returns by how much the probe's prices are above each member's least.
  Array<double> survey(const Array<Member>& probe) {
    const Array<double>& f = estimate_.potentials;
    const int choices = sides_.few() + 1;
    Array<double> gaps;
    Array<double> scales;
    gaps.resize(probe.size() * choices);
    scales.resize(probe.size());
    sides_.costs().each(probe, [&](int k, const double* costs, int /*block*/) {
      double* const prices = &gaps[std::int64_t{k} * choices];
      for (int v = 0; v < choices; ++v)
        prices[v] = (v < sides_.few() ? costs[v] : sides_.hub_cost(probe[k])) - f[v];
      const auto best = std::min_element(prices, prices + choices) - prices;
      const double least = prices[best];
      scales[k] = least < infinity ? std::abs(least) + std::abs(f[best]) : 0;
      for (int v = 0; v < choices; ++v) prices[v] -= least;
    });
    estimate_.scale = ranked(scales, static_cast<double>(scales.size()) / 2, 0);
    return gaps;
  }

  /// Sets equal margins that admit about `wanted` of the probe's options besides the owners and
  /// their ties. Returns its widest gap.
  double set_margins(const Array<Member>& probe, double wanted) {
    Array<double> gaps = survey(probe);
    const auto tied_or_forbidden = [&](double gap) {
      return !(gap > ExactSolution::accuracy * estimate_.scale && gap < far_away);
    };
    gaps.resize(std::remove_if(gaps.begin(), gaps.end(), tied_or_forbidden) - gaps.begin());
    const double any_gap = estimate_.scale > 0 ? estimate_.scale : 1;
    // Two margins stay just short of that gap, which a great many options may share.
    constexpr double under_half = 7.0 / 16;
    estimate_.margins.assign(sides_.anchor(), under_half * ranked(gaps, wanted, any_gap));
    return ranked(gaps, infinity, any_gap);
  }

  /// The value that would be at this place, or at the last, if they were sorted.
  static double ranked(Array<double>& values, double place, double if_empty) {
    if (values.empty()) return if_empty;
    const auto last = static_cast<double>(values.size() - 1);
    double* const value = &values[static_cast<std::int64_t>(std::min(place, last))];
    std::nth_element(values.begin(), value, values.end());
    return *value;
  }

  /// Applies the shifts of a round, and widens each margin to the move of its node among the
  /// others. Returns the longest such move.
  double move_potentials() {
    Array<double> shifts;
    for (int i = 0; i < sides_.few(); ++i) {
      if (sides_.moves(i)) shifts.push_back(ascent_.shift(i).real);
    }
    const double median = ranked(shifts, static_cast<double>(shifts.size()) / 2, 0);
    const Price origin = ascent_.shift(sides_.origin());
    double longest = 0;
    for (int v = 0; v < sides_.anchor(); ++v) {
      const Price shift = ascent_.shift(v) - origin;
      estimate_.potentials[v] += shift.real;
      estimate_.tiny_parts[v] += shift.tiny;
      const double move = std::abs(ascent_.shift(v).real - median);
      double& margin = estimate_.margins[v];
      margin = std::max(tuning::margin_growth * margin, move);
      if (sides_.moves(v)) longest = std::max(longest, move);
    }
    return longest;
  }

  /// The share of the mass that the trust region kept from moving.
  [[nodiscard]] double confined_share() const {
    double confined = 0;
    ascent_.each_slack_arc([&](int kind, int /*node*/, int /*over*/, double flow) {
      if (kind == Sides::to_trust_region) confined += flow;
    });
    return relative_error(confined, ascent_.mass());
  }

  const NetworkSimplex& options_;
  Sides sides_;
  Estimate estimate_;
  Listing listing_{sides_, estimate_};
  Market market_;
  Ascent ascent_{market_};
  /// Whether a sample has shown that there is almost surely no plan.
  bool hopeless_ = false;
};

}  // namespace kantor::detail::few
