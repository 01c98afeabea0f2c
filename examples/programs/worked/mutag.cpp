// Classifies molecules by their nearest neighbour in fused Gromov-Wasserstein distance, after
// Vayer et al., "Optimal transport for structured data with application on graphs", ICML 2019.
#include <kantor/kantor.hpp>

#include <atomic>
#include <limits>
#include <utility>
#include <vector>

#include "command/monitor.hpp"
#include "worked/data_folder.hpp"
#include "worked/molecules.hpp"

namespace kantor::programs {
namespace {

constexpr const char* description = R"(
Predicts whether each molecule of MUTAG is mutagenic from the nearest other one,
in fused Gromov-Wasserstein distance. FOLDER, or FOLDER/mutag, holds MUTAG_A.txt,
MUTAG_graph_indicator.txt, MUTAG_graph_labels.txt and MUTAG_node_labels.txt, as in
data/MUTAG_2 of github.com/tvayer/FGW.

Data: Debnath et al., J. Med. Chem. 34(2), 1991; as graphs, Kriege and Mutzel,
ICML 2012; collected in TUDataset by Morris et al., 2020.
)";

/// The distance between every two molecules, and infinity from each to itself.
Eigen::MatrixXd distances_between(const std::vector<Molecule>& molecules) {
  std::vector<Eigen::MatrixXd> paths;
  std::vector<std::pair<unsigned, unsigned>> pairs;
  for (unsigned i = 0; i < molecules.size(); ++i) {
    paths.push_back(shortest_paths(molecules[i].bonds));
    for (unsigned j = 0; j < i; ++j) pairs.emplace_back(j, i);
  }

  const auto count = std::ssize(molecules);
  Eigen::MatrixXd distances =
      Eigen::MatrixXd::Constant(count, count, std::numeric_limits<double>::infinity());
  std::atomic<int> unfinished = 0;
  const auto solve_pair = [&](GromovSolver<>& solver, int k) {
    const auto [i, j] = pairs[static_cast<std::size_t>(k)];
    const Eigen::VectorXi& x = molecules[i].atoms;
    const Eigen::VectorXi& y = molecules[j].atoms;
    // Matching two atoms costs 1 if their elements differ.
    const Eigen::MatrixXd cost = Eigen::MatrixXd::NullaryExpr(
        x.size(), y.size(), [&](auto row, auto column) { return x[row] == y[column] ? 0.0 : 1.0; });
    const auto& result = solver.solve_fused(cost, paths[i], paths[j], uniform(x.size()),
                                            uniform(y.size()), /*alpha=*/0.5);
    distances(i, j) = distances(j, i) = result.objective;
    if (result.status != Status::converged) ++unfinished;
  };
  gromov_batch(static_cast<int>(pairs.size()), solve_pair, {.search = Search::quick});
  if (unfinished > 0) std::cerr << unfinished << " distances did not converge, and may be high\n";
  return distances;
}

int run(const std::filesystem::path& folder) {
  const std::vector<Molecule> molecules = read_molecules(folder);
  const std::size_t count = molecules.size();
  if (count < 2) throw UserError("{}: holds one molecule, which has no neighbour", folder.string());

  const auto seconds = stopwatch();
  const Eigen::MatrixXd distances = distances_between(molecules);

  int right = 0;
  for (unsigned i = 0; i < count; ++i) {
    std::size_t nearest = 0;
    distances.col(i).minCoeff(&nearest);
    if (molecules[nearest].label == molecules[i].label) ++right;
  }
  fmt::print("{} molecules, {} pairs in {:.2f} s\n", count, count * (count - 1) / 2, seconds());
  fmt::print("leave-one-out accuracy: {:.1f}% ({} of {})\n",
             100.0 * right / static_cast<double>(count), right, count);
  return exit_solved;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return run_example({.program = "kantor-mutag",
                      .description = description,
                      .folder = "mutag",
                      .file = "MUTAG_A.txt",
                      .run = run},
                     argc, argv);
}
