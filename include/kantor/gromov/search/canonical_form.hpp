#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <variant>

#include "kantor/gromov/search/canonical_order.hpp"
#include "kantor/gromov/search/restatement.hpp"

namespace kantor::detail {

/// The weights and the rule as the caller gave them. Applying a rule rounds in a way that depends
/// on the order of the points and of the sides.
struct GivenMasses {
  Problem weights;
  std::variant<Balanced, Partial, Unbalanced, Elastic> rule;
};

/// A problem with its points, and its two sides, in an order that depends on the data alone. All
/// numberings of a problem then lead to the same arithmetic, and so to the same local optimum.
class CanonicalForm {
 public:
  /// Neither side may be empty.
  GromovModel& restate(const GromovModel& given, const GivenMasses& masses, int threads) {
    given_ = &given;
    first_.bind(given.structures.first, masses.weights.source.weights);
    second_.bind(given.structures.second, masses.weights.target.weights);
    if (given.features.present()) colour_by_features();
    first_.complete();
    second_.complete();

    GromovModel& model = restated_.model;
    Numbering& numbering = model.numbering;
    numbering.swapped = second_leads(masses);
    numbering.sources = (numbering.swapped ? second_ : first_).points();
    numbering.targets = (numbering.swapped ? first_ : second_).points();
    state_masses(masses);
    state_features();
    const StructurePair& pair = given.structures;
    const Structure& first = numbering.swapped ? pair.second : pair.first;
    const Structure& second = numbering.swapped ? pair.first : pair.second;
    restated_.state(
        given, [&](double* values) { copy(first, numbering.sources, values); },
        [&](double* values) { copy(second, numbering.targets, values); }, threads);
    model.structures.reversed = numbering.swapped;
    return model;
  }

  /// Whether the two sides seem to be one structure, whose point k is then the same on both.
  [[nodiscard]] bool sides_alike() const {
    return given_->n() == given_->m() && first_.fingerprint() == second_.fingerprint();
  }

 private:
  /// Refines the colours of each side by its costs to the colours of the other.
  void colour_by_features() {
    const auto discrete = [&] { return first_.discrete() && second_.discrete(); };
    if (discrete()) return;
    const int n = given_->n();
    const int m = given_->m();
    const FeatureCost& features = given_->features;
    double greatest = features.least();
    for (int i = 0; i < n; ++i) {
      checkpoint();
      for (int j = 0; j < m; ++j) {
        if (features.row(i)[j] < infinity) greatest = std::max(greatest, features.row(i)[j]);
      }
    }
    quantise_ = {features.least(), greatest};
    // Points with the same costs are of one kind, as are the nodes that have one label.
    const auto number = [](int point) { return Random(static_cast<Hash>(point)).next(); };
    sum_costs(number, number);
    first_.group(source_marks_);
    second_.group(target_marks_);
    for (int cells = 0; cells < first_.cells() + second_.cells() && !discrete();) {
      cells = first_.cells() + second_.cells();
      sum_costs([&](int i) { return first_.colour(i); }, [&](int j) { return second_.colour(j); });
      first_.distinguish(source_marks_);
      second_.distinguish(target_marks_);
    }
  }

  /// Marks each point with a sum of the hashes of its costs, each times the partner's factor.
  template <class SourceFactor, class TargetFactor>
  void sum_costs(const SourceFactor& of_source, const TargetFactor& of_target) {
    source_marks_.assign(given_->n(), 0);
    target_marks_.assign(given_->m(), 0);
    for (int i = 0; i < given_->n(); ++i) {
      checkpoint();
      for (int j = 0; j < given_->m(); ++j) {
        const Hash label = Random(quantise_(given_->features.row(i)[j])).next();
        source_marks_[i] += label * of_target(j);
        target_marks_[j] += label * of_source(i);
      }
    }
  }

  /// The KL loss has no form with its arguments reversed, so its sides keep their places.
  [[nodiscard]] bool second_leads(const GivenMasses& masses) const {
    const StructurePair& pair = given_->structures;
    if (pair.loss == Loss::kl) return false;
    const auto key = [](const CanonicalOrder& order, const Structure& structure,
                        const Side& weights, const Side& ruled) {
      return std::tuple(structure.size(), order.total(), order.fingerprint(), structure.greatest(),
                        structure.least(), ruled.tau, weights.total);
    };
    return key(second_, pair.second, masses.weights.target, given_->problem.target) <
           key(first_, pair.first, masses.weights.source, given_->problem.source);
  }

  void state_masses(const GivenMasses& masses) {
    const Numbering& numbering = restated_.model.numbering;
    Problem& problem = restated_.model.problem;
    problem = masses.weights;
    const auto reorder = [](const Side& from, const Array<int>& points, Side& side) {
      side = from;
      for (int k = 0; k < side.size(); ++k) side.weights[k] = from.weights[points[k]];
      side.total = sum_of(side.weights);
    };
    const Problem& from = masses.weights;
    reorder(numbering.swapped ? from.target : from.source, numbering.sources, problem.source);
    reorder(numbering.swapped ? from.source : from.target, numbering.targets, problem.target);
    auto rule = masses.rule;
    if (auto* const unbalanced = std::get_if<Unbalanced>(&rule); unbalanced && numbering.swapped)
      std::swap(unbalanced->tau_source, unbalanced->tau_target);
    std::visit([&](auto chosen) { apply_rule(chosen, problem); }, rule);
  }

  void state_features() {
    GromovModel& model = restated_.model;
    if (!given_->features.present()) return model.features.clear();
    model.features.write(model.n(), model.m(), [&](int i, double* values) {
      for (int j = 0; j < model.m(); ++j) {
        const auto [source, target] = model.numbering.entry(i, j);
        values[j] = given_->features.row(source)[target];
      }
    });
  }

  void copy(const Structure& structure, const Array<int>& points, double* values) {
    for (const int i : points) {
      const double* line = line_of(structure.lines(0), i, buffer_);
      for (const int k : points) *values++ = line[k];
    }
  }

  const GromovModel* given_ = nullptr;
  CanonicalOrder first_, second_;
  Restatement restated_;
  Quantiser quantise_;
  Array<Hash> source_marks_, target_marks_;
  Array<double> buffer_;
};

}  // namespace kantor::detail
