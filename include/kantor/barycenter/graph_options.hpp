#pragma once

// The inputs, the options and the result of a barycenter of graphs.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kantor/core/status.hpp"
#include "kantor/gromov/options.hpp"

namespace kantor {

template <class Real = double>
struct Graph {
  /// Entry (i, k) relates two nodes: an edge's weight, or a distance.
  Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> structure = {};
  /// A row for each node. Only the fused barycenter reads them.
  Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> features = {};
  /// When empty, equal weights that sum to 1.
  Eigen::Matrix<Real, Eigen::Dynamic, 1> weights = {};
};

struct GraphBarycenterOptions {
  /// The number of nodes, which get equal weights. When unset, the barycenter has the size and the
  /// weights of `start`, or else of the graph with the most nodes.
  std::optional<int> size = {};
  std::optional<Graph<>> start = {};
  /// The barycenter's entry is its first argument.
  Loss loss = Loss::squared;
  /// Random starts to try for each plan, at first and whenever the descent comes to rest.
  int restarts = 0;
  std::uint64_t seed = 0;
  /// Stops when a round lowers the objective by less than this fraction.
  double tolerance = 1e-6;
  std::int64_t max_iterations = 1000;
  /// 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  /// Called on the caller's thread after each round, and at least every 0.2 s; return false to
  /// stop.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the call ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
  /// How to find the first plans, on which the mean's shape depends most.
  Search search = Search::thorough;
};

template <class Real = double>
struct GraphBarycenter : Graph<Real> {
  Status status = Status::iteration_limit;
  /// The mean, by shares, of the objectives of `plans`. If the call was stopped before its first
  /// plans, they match the nodes in order, and this is estimated from a sample.
  double objective = 0;
  /// The times that the graph was updated.
  std::int64_t iterations = 0;
  /// From the barycenter's nodes to those of each graph.
  std::vector<Eigen::SparseMatrix<Real>> plans;
};

}  // namespace kantor
