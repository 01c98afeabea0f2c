#pragma once

// Means of graphs under Gromov-Wasserstein (Peyre, Cuturi and Solomon, ICML 2016) and its fused
// form (Vayer et al., ICML 2019), by alternating the plans with the graph that suits them best.

#include <Eigen/Core>
#include <optional>
#include <utility>
#include <vector>

#include "kantor/barycenter/graph_descent.hpp"

namespace kantor {
namespace detail {

template <class Real, class Shares>
GraphBarycenter<Real> graph_barycenter(const std::vector<Graph<Real>>& graphs, const Shares& shares,
                                       std::optional<double> alpha,
                                       const GraphBarycenterOptions& options) {
  check_not_negative("GraphBarycenterOptions::tolerance", options.tolerance);
  check_at_least("GraphBarycenterOptions::max_iterations", options.max_iterations, 0);
  check_at_least("GraphBarycenterOptions::restarts", options.restarts, 0);
  Watch<Progress> watch("GraphBarycenterOptions::time_limit", options.time_limit,
                        options.on_progress);
  Array<double> parts = read_shares(shares, graphs.size(), "graphs");
  std::vector<CheckedGraph> checked = read_graphs(graphs, options.loss, alpha.has_value());
  return GraphDescent<>(std::move(checked), std::move(parts), alpha, options).descend<Real>(watch);
}

}  // namespace detail

/// A structure at a local minimum of the mean, by `shares`, of `gromov_wasserstein` from it to each
/// graph.
///
/// @throws InvalidInput for an entry that is not finite, a negative weight or share, shapes that
///     disagree, unequal or zero totals, or an option out of range.
template <class Real, class Shares>
[[nodiscard]] GraphBarycenter<Real> gromov_barycenter(const std::vector<Graph<Real>>& graphs,
                                                      const Eigen::DenseBase<Shares>& shares,
                                                      const GraphBarycenterOptions& options = {}) {
  return detail::graph_barycenter(graphs, shares, std::nullopt, options);
}

/// A structure and features that do the same for `fused_gromov_wasserstein`, with squared distances
/// between the features.
template <class Real, class Shares>
[[nodiscard]] GraphBarycenter<Real> fused_gromov_barycenter(
    const std::vector<Graph<Real>>& graphs, const Eigen::DenseBase<Shares>& shares,
    double alpha = 0.5, const GraphBarycenterOptions& options = {}) {
  return detail::graph_barycenter(graphs, shares, alpha, options);
}

}  // namespace kantor
