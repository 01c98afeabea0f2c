#pragma once

// The options and the result of the shallow methods.

#include <Eigen/SparseCore>
#include <cstdint>
#include <optional>

#include "kantor/adapt/trained.hpp"
#include "kantor/gromov_types.hpp"
#include "kantor/rules.hpp"

namespace kantor::adapt {

/// The options of GW-OTDA and FGW-JDOT. The known labels *guide* a matching if they cover two
/// classes or more and `learns_known_labels` is set.
struct Matching {
  /// Between the Euclidean distances within each side: squared or absolute.
  Loss loss = Loss::absolute;
  /// Between totals of 1. When unset, `Partial{0.7}` if guided, and otherwise Balanced.
  std::optional<AnyRule> rule = {};
  /// The weight of the structure term against the label cost, from 0 to 1.
  double alpha = 0.9;
  /// Added to the label cost, |y - f(x)|^2. Elastic moves nothing unless it is negative.
  double offset = 0;
  /// Divides each side's distances by their mean.
  bool normalise = true;
  /// Whether the classifier is fitted to the known target labels too. If not, they only forbid
  /// pairs.
  bool learns_known_labels = true;
  /// If guided, weighs the source's classes halfway between equal shares and the predicted ones.
  /// Guided or not, it gives no class less than its known targets need.
  bool estimates_proportions = true;
  /// FGW-JDOT's rounds of matching and fitting.
  int rounds = 3;
  /// Frank-Wolfe steps in each matching. When unset, 3 if guided, since the structures alone then
  /// lead away from the labels, and otherwise 100.
  std::optional<int> steps = {};
  /// A larger side is matched through a random sample of this size. Time grows with its cube,
  /// unless the loss is squared and a sample has more than 1200 points: that stores no distances.
  int max_points = 1000;
  Scaling scaling = Scaling::automatic;
  /// Fixes the samples.
  std::uint64_t seed = 0;
  /// 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  TrainingCallback on_progress = {};

  /// All the mass moves, under plain distances, and the known labels only forbid pairs.
  [[nodiscard]] static Matching as_published() {
    return {.rule = Balanced{},
            .alpha = 0.5,
            .normalise = false,
            .learns_known_labels = false,
            .estimates_proportions = false,
            .scaling = Scaling::none};
  }
};

/// What GW-OTDA and FGW-JDOT return.
template <Classifier Model>
struct Matched : Trained<Model> {
  /// The last plan, between all the sources and all the targets. Rows that were not sampled are
  /// empty.
  Eigen::SparseMatrix<double> plan;
};

}  // namespace kantor::adapt
