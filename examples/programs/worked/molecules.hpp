#pragma once

#include <Eigen/Core>

#include <filesystem>
#include <vector>

namespace kantor::programs {

struct Molecule {
  /// 1 where a bond joins two atoms, and otherwise 0.
  Eigen::MatrixXd bonds = {};
  /// A code for each atom's element.
  Eigen::VectorXi atoms = {};
  int label = 0;
};

/// Reads MUTAG in the text format of the TU collection. Each molecule has at least one atom.
///
/// @throws UserError if a file is missing or damaged, or the files disagree.
[[nodiscard]] std::vector<Molecule> read_molecules(const std::filesystem::path& folder);

}  // namespace kantor::programs
