// LEMON's NetworkSimplex behind a C interface, for peers/lemon.py.

#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace {

using Graph = lemon::StaticDigraph;
using Simplex = lemon::NetworkSimplex<Graph, std::int64_t>;

/// An array read as a LEMON map from nodes or arcs.
struct Values {
  const std::int64_t* data;
  std::int64_t operator[](Graph::Node node) const { return data[Graph::index(node)]; }
  std::int64_t operator[](Graph::Arc arc) const { return data[Graph::index(arc)]; }
};

}  // namespace

extern "C" const char* lemon_version() { return LEMON_VERSION; }

/// The arcs are sorted by tail. The graph is the caller's until `lemon_free`.
extern "C" Graph* lemon_graph(int nodes, int arcs, const int* tails, const int* heads) {
  std::vector<std::pair<int, int>> ends;
  ends.reserve(static_cast<std::size_t>(arcs));
  for (int k = 0; k < arcs; ++k) ends.emplace_back(tails[k], heads[k]);
  auto* graph = new Graph;
  graph->build(nodes, ends.begin(), ends.end());
  return graph;
}

extern "C" void lemon_free(Graph* graph) { delete graph; }

/// Writes each arc's flow and returns true, if there is an optimum.
extern "C" bool lemon_solve(const Graph* graph, const std::int64_t* supplies,
                            const std::int64_t* costs, std::int64_t* flows) {
  Simplex simplex(*graph);
  simplex.supplyMap(Values{supplies}).costMap(Values{costs});
  if (simplex.run() != Simplex::OPTIMAL) return false;
  for (int k = 0; k < graph->arcNum(); ++k) flows[k] = simplex.flow(Graph::arc(k));
  return true;
}
