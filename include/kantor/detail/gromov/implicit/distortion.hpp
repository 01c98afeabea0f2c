#pragma once

// The structure cost of the final plan, between the caller's own structures.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kantor/detail/gibbs/plan.hpp"
#include "kantor/detail/gromov/implicit/side.hpp"

namespace kantor::detail {

/// A sum, with three standard errors if it comes from a sample.
struct Estimate {
  double value = 0;
  double error = 0;

  /// The mean of at least two samples.
  static Estimate mean_of(const Array<double>& samples) {
    constexpr double standard_errors = 3;
    const auto count = static_cast<double>(samples.size());
    const double mean = sum_of(samples) / count;
    double norm = 0;
    for (const double sample : samples) norm = std::hypot(norm, sample - mean);
    return {mean, standard_errors * norm / std::sqrt(count * (count - 1))};
  }
};

/// The structure cost is the sum, over a plan's entries e, of mass[e] times the *distortion* of e:
/// the sum over the entries f of mass[f] (c1 - c2)^2, between the points of e and those of f. Each
/// distortion takes one true line of each structure.
class Distortion {
 public:
  Distortion(const ImplicitSide& c1, const ImplicitSide& c2, int threads)
      : c1_(&c1), c2_(&c2), threads_(threads) {}

  /// `found` is the structure cost in the model, whose sums of squares cancel between near copies.
  [[nodiscard]] Estimate of(PlanEntries plan, double found) const {
    if (plan.empty()) return {};
    if (!c1_->embedded() && !c2_->embedded()) return {without_cancellation(plan).value_or(found)};
    put_in_order(plan);
    if (static_cast<double>(plan.size()) * work_of_a_line(plan.size()) >
        tuning::work_of_measuring())
      return sample(plan);
    Sum sum;
    const Array<double> distortions = measure(plan, plan, Losses::true_ones);
    for (int e = 0; e < plan.size(); ++e) sum += plan[e].mass * distortions[e];
    return {sum.value()};
  }

  /// For a dense plan, pairs that are drawn from it show what the embeddings have changed.
  [[nodiscard]] Estimate of(const GibbsPlan& plan, double found) const {
    const Array<double>& sums = plan.factors.row_sums;
    const double mass = sum_of(sums);
    if ((!c1_->embedded() && !c2_->embedded()) || mass == 0) return {found};
    const int count = sample_size(most_samples);
    Random random(1);  // not the sequence that draws the sources
    PlanEntries drawn;
    Array<double> row;
    row.resize(plan.cost->cols());
    for (const int i : draw_evenly(sums, count)) {
      checkpoint();
      write_plan_row(plan, i, {row.data(), row.size()});
      drawn.push_back({i, draw_by_weight(row, random.unit()), mass * mass / (count - 1)});
    }
    const Estimate change = Estimate::mean_of(measure(drawn, drawn, Losses::changes));
    // Each draw counts in its own distortion, and as much in the others.
    return {std::max(found + change.value, 0.0), 2 * change.error};
  }

 private:
  /// The changes are the true losses less the model's, between an entry and each other one.
  enum class Losses { true_ones, changes };

  static constexpr int most_samples = 4096;
  static constexpr int fewest_samples = 64;

  [[nodiscard]] double work_of_a_line(std::int64_t entries) const {
    constexpr double work_of_an_entry = 1.5;
    return c1_->true_lines().work() + c2_->true_lines().work() +
           work_of_an_entry * static_cast<double>(entries);
  }
  [[nodiscard]] int sample_size(std::int64_t entries) const {
    const double affordable = tuning::work_of_measuring() / 2 / work_of_a_line(entries);
    return static_cast<int>(std::clamp<double>(affordable, fewest_samples, most_samples));
  }

  /// One draw from each of `count` equal parts of the weight.
  static Array<int> draw_evenly(const Array<double>& weights, int count) {
    Random random;
    const double part = sum_of(weights) / count;
    Array<int> drawn;
    double passed = 0;
    double next = part * random.unit();
    int last = 0;
    for (int k = 0; k < weights.size(); ++k) {
      if (weights[k] > 0) last = k;
      for (passed += weights[k]; next < passed && drawn.size() < count;
           next = part * (static_cast<double>(drawn.size()) + random.unit()))
        drawn.push_back(k);
    }
    while (drawn.size() < count) drawn.push_back(last);
    return drawn;
  }

  /// A few badly matched entries may hold most of the cost. They stand out in the lines of any
  /// others, so a pilot sample tells how often to draw each entry (importance sampling).
  [[nodiscard]] Estimate sample(const PlanEntries& plan) const {
    constexpr int pilot_lines = 32;
    Array<double> masses;
    for (const PlanEntry& entry : plan) masses.push_back(entry.mass);
    Array<double> odds;
    odds.resize(plan.size());
    Lines lines;
    for (const int e : draw_evenly(masses, pilot_lines)) {
      read(plan[e], lines);
      for (int f = 0; f < plan.size(); ++f) odds[f] += masses[f] * lines.loss(plan[f]);
    }
    const double usual = sum_of(odds) > 0 ? sum_of(odds) / sum_of(masses) : 1;
    for (int f = 0; f < plan.size(); ++f) odds[f] += masses[f] * usual;

    const Array<int> chosen = draw_evenly(odds, sample_size(plan.size()));
    PlanEntries drawn;
    for (const int e : chosen) drawn.push_back(plan[e]);
    Array<double> samples = measure(drawn, plan, Losses::true_ones);
    const double total = sum_of(odds);
    for (int k = 0; k < samples.size(); ++k)
      samples[k] *= drawn[k].mass * (total / odds[chosen[k]]);
    return Estimate::mean_of(samples);
  }

  /// Those of one entry's source and target.
  struct Lines {
    Array<double> first_buffer, second_buffer;
    const double* first = nullptr;
    const double* second = nullptr;
    int source = -1;

    [[nodiscard]] double loss(const PlanEntry& other) const {
      const double difference = first[other.source] - second[other.target];
      return difference * difference;
    }
  };

  void read(const PlanEntry& entry, Lines& lines) const {
    if (std::exchange(lines.source, entry.source) != entry.source)
      lines.first = line_of(c1_->true_lines(), entry.source, lines.first_buffer);
    lines.second = line_of(c2_->true_lines(), entry.target, lines.second_buffer);
  }

  /// The distortion of each of `entries` in `plan`.
  [[nodiscard]] Array<double> measure(const PlanEntries& entries, const PlanEntries& plan,
                                      Losses losses) const {
    constexpr int block = 16;
    const auto count = static_cast<int>(entries.size());
    const auto sum_over = squared_loss().sum_over;
    Array<double> distortions;
    distortions.resize(count);
    Array<Lines> lines;
    lines.resize(threads_);
    parallel_for((count + block - 1) / block, threads_, [&](int part, int worker) {
      Lines& own = lines[worker];
      for (int e = part * block; e < std::min((part + 1) * block, count); ++e) {
        read(entries[e], own);
        distortions[e] = losses == Losses::true_ones
                             ? sum_over(own.first, own.second, plan.begin(), plan.end())
                             : change(plan, e, own);
      }
    });
    return distortions;
  }

  [[nodiscard]] double change(const PlanEntries& plan, int e, const Lines& lines) const {
    double sum = 0;
    for (int f = 0; f < plan.size(); ++f) {
      const double modelled = c1_->structure().at(plan[e].source, plan[f].source) -
                              c2_->structure().at(plan[e].target, plan[f].target);
      if (f != e) sum += plan[f].mass * (lines.loss(plan[f]) - modelled * modelled);
    }
    return sum;
  }

  /// Between two low ranks, the differences c1 - c2 over the entries are F K F', where F = Q R has
  /// the two factors side by side. The structure cost is then the squared norm of R K R'.
  [[nodiscard]] std::optional<double> without_cancellation(const PlanEntries& plan) const {
    const LowRankStructure* const x = c1_->low_rank();
    const LowRankStructure* const y = c2_->low_rank();
    if (x == nullptr || y == nullptr) return std::nullopt;
    const int r = x->rank();
    const int rank = r + y->rank();
    Array<double> masses;
    for (const PlanEntry& entry : plan) masses.push_back(entry.mass);
    const ThinMatrix triangle = triangular_factor(
        {static_cast<int>(plan.size()), rank,
         [&](int e, int d) {
           return d < r ? x->factor()(plan[e].source, d) : y->factor()(plan[e].target, d - r);
         }},
        masses);
    const ThinMatrix core(rank, rank, [&](int d, int e) {
      return (d < r) != (e < r) ? 0 : d < r ? x->core()(d, e) : -y->core()(d - r, e - r);
    });
    const ThinMatrix differences = triangle * core * triangle.transposed();
    double sum = 0;
    for (int d = 0; d < rank; ++d) sum += dot(differences.row(d), differences.row(d), rank);
    return sum;
  }

  const ImplicitSide* c1_;
  const ImplicitSide* c2_;
  int threads_;
};

}  // namespace kantor::detail
