#include "worked/molecules.hpp"

#include <cmath>
#include <limits>

#include "io/error.hpp"
#include "io/input.hpp"

namespace kantor::programs {
namespace {

namespace fs = std::filesystem;
using Eigen::Index;

Eigen::MatrixXi read_integers(const fs::path& path, Index columns) {
  const Matrix table = read_array(path).values;
  if (table.cols() != columns) {
    throw UserError("{}: has {} numbers a line, but should have {}", path.string(), table.cols(),
                    columns);
  }
  for (const double x : table.reshaped()) {
    if (x != std::floor(x) || std::abs(x) > std::numeric_limits<int>::max()) {
      throw UserError("{}: holds {}, but should hold small integers", path.string(), x);
    }
  }
  return table.cast<int>();
}

/// The files number `count` things from 1, and the result numbers them from 0.
Eigen::MatrixXi read_indices(const fs::path& path, Index columns, Index count, const char* thing) {
  const Eigen::MatrixXi numbers = read_integers(path, columns);
  for (const int number : numbers.reshaped()) {
    if (number < 1 || number > count) {
      throw UserError("{0}: names {1} {2}, but the labels are for {1}s 1 to {3}", path.string(),
                      thing, number, count);
    }
  }
  return numbers.array() - 1;
}

}  // namespace

std::vector<Molecule> read_molecules(const fs::path& folder) {
  const fs::path owner_file = folder / "MUTAG_graph_indicator.txt";
  const fs::path bond_file = folder / "MUTAG_A.txt";
  const Eigen::VectorXi labels = read_integers(folder / "MUTAG_graph_labels.txt", 1);
  const Eigen::VectorXi atoms = read_integers(folder / "MUTAG_node_labels.txt", 1);
  const Eigen::VectorXi owners = read_indices(owner_file, 1, labels.size(), "graph");
  const Eigen::MatrixXi bonds = read_indices(bond_file, 2, atoms.size(), "node");
  if (owners.size() != atoms.size()) {
    throw UserError("{}: has {} nodes, but MUTAG_node_labels.txt has {}", owner_file.string(),
                    owners.size(), atoms.size());
  }

  Eigen::VectorXi sizes = Eigen::VectorXi::Zero(labels.size());
  Eigen::VectorXi places(atoms.size());  // Of each atom within its molecule.
  for (Index k = 0; k < atoms.size(); ++k) places[k] = sizes[owners[k]]++;

  std::vector<Molecule> molecules;
  for (Index g = 0; g < labels.size(); ++g) {
    if (sizes[g] == 0) throw UserError("{}: graph {} has no nodes", owner_file.string(), g + 1);
    molecules.push_back(
        {Eigen::MatrixXd::Zero(sizes[g], sizes[g]), Eigen::VectorXi(sizes[g]), labels[g]});
  }
  const auto owner_of = [&](Index atom) -> Molecule& {
    return molecules[static_cast<std::size_t>(owners[atom])];
  };
  for (Index k = 0; k < atoms.size(); ++k) owner_of(k).atoms[places[k]] = atoms[k];
  for (const auto bond : bonds.rowwise()) {
    const int i = bond[0];
    const int k = bond[1];
    if (owners[i] != owners[k]) {
      throw UserError("{}: joins nodes {} and {}, which are in different graphs",
                      bond_file.string(), i + 1, k + 1);
    }
    owner_of(i).bonds(places[i], places[k]) = owner_of(i).bonds(places[k], places[i]) = 1;
  }
  return molecules;
}

}  // namespace kantor::programs
