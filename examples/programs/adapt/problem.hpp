#pragma once

#include <iosfwd>
#include <kantor/adapt/domains.hpp>

#include "adapt/given_labels.hpp"

namespace kantor::programs {

/// All that training sees, and what the user calls it. The target's truth is no part of it.
struct AdaptProblem {
  adapt::Domains domains;
  /// Empty without `--new-points`.
  Matrix new_points;
  ClassList classes;
  Axis source_rows = {};
  Axis target_rows = {};
  Axis new_rows = {};
  /// The target's, in the order in which the model gets them.
  Axis columns = {};
};

/// `known` has each target's class, or -1.
[[nodiscard]] adapt::Domains domains_of(const Matrix& source, const SourceLabels& given,
                                        const Matrix& target, const adapt::Classes& known);

/// Reads the files, and says what they hold in `messages`.
///
/// @throws UserError if they do not fit each other or the method.
[[nodiscard]] AdaptProblem read_problem(const AdaptArguments& arguments, std::ostream& messages);

}  // namespace kantor::programs
