#pragma once

#include <iosfwd>
#include <kantor/structures.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "align/arguments.hpp"
#include "command/monitor.hpp"
#include "io/axis.hpp"
#include "io/pairs.hpp"
#include "io/table.hpp"

namespace kantor::programs {

/// It is a dense matrix only if the file held one, or the loss needs one.
using Structure = std::variant<Eigen::MatrixXd, SparseMatrix, Distances<>, Geodesics>;

/// One of the two sets to match.
struct Shape {
  /// Absent if the file held distances or a graph.
  std::optional<Matrix> points = {};
  /// That of `--graphs` or of `--neighbours`, and otherwise empty.
  SparseMatrix graph = {};
  /// Both sides have the same kind.
  Structure structure = {};
  Eigen::VectorXd weights = {};
  Axis rows = {};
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
  /// Empty without `--start`.
  PlanFile start = {};
  /// With `--paired`, the target that each source is, unless they are in the same order. It only
  /// scores the plan.
  std::vector<Eigen::Index> partners = {};
};

/// Reads the files, and says what they hold in `messages`. The structures are left empty,
/// unless the files hold distances.
///
/// @throws UserError if they do not fit each other or the rule.
[[nodiscard]] AlignProblem read_problem(const AlignArguments& arguments, const AnyRule& rule,
                                        std::ostream& messages);

/// Turns what was read into the structures that relate the points of each side to each other.
///
/// @throws UserError for what the solver would refuse, in terms of the files and options.
/// @throws Interrupted after Ctrl-C.
void build_structures(AlignProblem& problem, const AlignArguments& arguments, Monitor& monitor,
                      std::ostream& messages);

}  // namespace kantor::programs
