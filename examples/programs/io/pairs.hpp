#pragma once

#include <iosfwd>
#include <variant>

#include "io/input.hpp"

// Graphs and plans, each of which is a matrix or a list of pairs. As in io/input.hpp, errors start
// with the name of the file, and `messages` get what was read.
namespace kantor::programs {

struct GraphFile {
  /// The adjacency matrix, which has an entry for each edge: its length, which is not 0.
  SparseMatrix values = {};
  Axis nodes = {};
};

/// The file is an adjacency matrix with 0 for no edge, or has a line for each undirected edge: two
/// nodes and perhaps a length. Nodes that are integers are put in increasing order, and others in
/// that of their first mention.
[[nodiscard]] GraphFile read_graph(const Input& input, std::ostream& messages);

/// A list of pairs is kept sparse.
using PlanFile = std::variant<Matrix, SparseMatrix>;

/// A matrix of masses, or the lines under a header `source,target` or `source,target,mass`, as
/// `--plan` writes them. Pairs without a mass share a total of 1.
[[nodiscard]] PlanFile read_plan(const Input& input, const Axis& sources, const Axis& targets,
                                 std::ostream& messages);

}  // namespace kantor::programs
