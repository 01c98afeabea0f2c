#pragma once

#include <array>

#include "io/names.hpp"
#include "io/plan_rows.hpp"

namespace kantor::programs {

/// The classes of two matched sets, numbered alike.
struct MatchedClasses {
  /// Whole numbers by their value, and then the other names by their bytes.
  Names names = {};
  /// How many points were given each name.
  Eigen::VectorXi counts = {};
  /// For the source and the target: each point's place in `names`, or -1 if it has no class.
  std::array<Eigen::VectorXi, 2> of_points = {};
};

/// A label of "" is not known. On a side with no labels at all, each point takes the class with
/// which the plan has it exchange the most mass. At least one side must have labels.
[[nodiscard]] MatchedClasses match_classes(const Names& source_labels, const Names& target_labels,
                                           const PlanRows& plan);

}  // namespace kantor::programs
