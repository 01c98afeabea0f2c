// Aligns two kinds of measurement of the same cells by entropic Gromov-Wasserstein, after Demetci
// et al., "SCOT: single-cell multi-omics alignment with optimal transport", 2022.
#include <kantor/kantor.hpp>

#include <algorithm>
#include <random>

#include "align/foscttm.hpp"
#include "command/monitor.hpp"
#include "io/input.hpp"
#include "worked/data_folder.hpp"

namespace kantor::programs {
namespace {

constexpr const char* description = R"(
Finds which cell is which in two kinds of measurement that share no feature, by
entropic Gromov-Wasserstein. FOLDER, or FOLDER/snareseq, holds atac_features.npy
and rna_features.npy, with the same cell in the same row of both. The features
come from data/SNARE of github.com/rsinghlab/SCOT.

Data: measured by Chen, Lake and Zhang, Nature Biotechnology 37, 2019 (GEO
GSE126074); features prepared by Demetci et al., J. Comput. Biol. 29(1), 2022.
)";

constexpr int neighbours = 110;
constexpr double epsilon = 1e-3;

/// A row of unit length for each cell.
Matrix read_cells(const std::filesystem::path& path) {
  const Matrix cells = read_points({path.string()}, std::cerr).values;
  if (cells.rows() <= neighbours + 1) {
    throw UserError("{}: has {} cells, too few for a graph of {} neighbours", path.string(),
                    cells.rows(), neighbours);
  }
  if ((cells.rowwise().minCoeff().array() == cells.rowwise().maxCoeff().array()).any()) {
    throw UserError("{}: a cell's features are all equal, so it has no correlation", path.string());
  }
  return cells.rowwise().normalized();
}

/// Hops in the graph that joins each cell to the best correlated others, scaled to at most 1.
Eigen::MatrixXd structure_of(const Matrix& cells) {
  const Eigen::MatrixXd hops =
      shortest_paths(neighbour_graph(cells, neighbours, Metric::correlation), {.hops = true});
  return hops / hops.maxCoeff();
}

int run(const std::filesystem::path& folder) {
  const Matrix atac = read_cells(folder / "atac_features.npy");
  const Matrix rna = read_cells(folder / "rna_features.npy");
  const Eigen::Index n = atac.rows();
  if (rna.rows() != n) {
    throw UserError("{}: atac_features.npy has {} cells and rna_features.npy has {}, not the same",
                    folder.string(), n, rna.rows());
  }

  // The files' order is the answer, so the solver must not see it.
  Eigen::VectorXi order = Eigen::VectorXi::LinSpaced(n, 0, static_cast<int>(n) - 1);
  std::shuffle(order.begin(), order.end(), std::mt19937());
  const Matrix shuffled = order.asPermutation() * rna;

  const auto seconds = stopwatch();
  const auto result = gromov_wasserstein(structure_of(atac), structure_of(shuffled), uniform(n),
                                         uniform(n), Sinkhorn{.epsilon = epsilon});
  fmt::print("{} cells, {} after {} iterations in {:.2f} s\n", n, to_string(result.status),
             result.iterations, seconds());

  // The barycentric map puts each ATAC cell at the mean of the RNA cells that it is matched to.
  const Matrix mapped =
      (result.plan * shuffled).array().colwise() / result.plan.rowwise().sum().array();
  fmt::print("fraction of cells closer than the true match: {:.3f} (0.5 by chance)\n",
             foscttm(mapped, rna));
  return result.status == Status::converged ? exit_solved : exit_not_solved;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return run_example({.program = "kantor-snareseq",
                      .description = description,
                      .folder = "snareseq",
                      .file = "atac_features.npy",
                      .run = run},
                     argc, argv);
}
