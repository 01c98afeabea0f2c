#pragma once

#include <iosfwd>
#include <optional>

#include "align/arguments.hpp"
#include "io/names.hpp"
#include "io/table.hpp"

namespace kantor::programs {

/// One of the two sets to match.
struct Shape {
  /// Absent if the file held distances.
  std::optional<Matrix> points = {};
  Eigen::MatrixXd structure = {};
  Eigen::VectorXd weights = {};
  /// The headings of `points`.
  Names columns = {};
  /// Empty, or the class of each point, which is "" where it is not known.
  Names labels = {};
};

struct AlignProblem {
  Shape source = {};
  Shape target = {};
  /// The cost between the sets, with its offset, if the problem is fused.
  std::optional<Matrix> cost = {};
  double alpha = 1;
};

/// Reads the files, and writes notes about them to `messages`.
///
/// @throws UserError for what the solver would refuse, in terms of the files and options.
[[nodiscard]] AlignProblem read_problem(const AlignArguments& arguments, const AnyRule& rule,
                                        std::ostream& messages);

}  // namespace kantor::programs
