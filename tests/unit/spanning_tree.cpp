// The simplex's basis, its dynamic form and its pricing, each against a plain computation.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/eigen/weights.hpp"
#include "kantor/detail/pricing/pricing.hpp"
#include "kantor/detail/simplex/tree.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"

namespace testing {
namespace {

using kantor::detail::Arc;
using kantor::detail::Array;
using kantor::detail::SpanningTree;

/// Integer supplies that add up to 0, and then the root's.
Array<double> draw_supply(Generator& generator, int nodes) {
  Array<double> supply;
  supply.assign(nodes + 1, 0);
  for (int unit = 0; unit < nodes; ++unit) {
    ++supply[generator.integer(0, nodes / 2 - 1)];
    --supply[generator.integer(nodes / 2, nodes - 1)];
  }
  return supply;
}

/// From the first half of the nodes to the second, at an integer cost, so that no sum rounds.
Arc draw_arc(Generator& generator, int nodes) {
  const int tail = generator.integer(0, nodes / 2 - 1);
  const int head = generator.integer(nodes / 2, nodes - 1);
  return {tail, head, 1.0 * generator.integer(0, 50)};
}

double reduced_cost_now(const SpanningTree& tree, const Arc& arc) {
  return tree.with_reduced_costs([&](const auto& reduced_cost) { return reduced_cost(arc); });
}

/// All that a basis says about each node. Potentials are measured from the root's.
auto describe(const SpanningTree& tree) {
  std::vector<std::tuple<int, bool, bool, double, double, double>> nodes;
  nodes.reserve(static_cast<std::size_t>(tree.root()));
  for (int v = 0; v < tree.root(); ++v) {
    nodes.emplace_back(tree.parent(v), tree.upward(v), tree.artificial(v), tree.flow(v),
                       tree.arc(v).cost, tree.potential(v) - tree.potential(tree.root()));
  }
  return nodes;
}

/// Checks the tree's shape, that its flows carry the supply, and that its arcs are tight.
void check_basis(const SpanningTree& tree, Array<double> supply) {
  tree.check();
  bool tight = true;
  bool strongly_feasible = true;
  for (int v = 0; v < tree.root(); ++v) {
    const Arc arc = tree.arc(v);
    supply[arc.tail] -= tree.flow(v);
    supply[arc.head] += tree.flow(v);
    tight = tight && reduced_cost_now(tree, arc) == 0;
    strongly_feasible = strongly_feasible && (tree.flow(v) > 0 || tree.upward(v));
  }
  REQUIRE(tight);
  REQUIRE(strongly_feasible);
  REQUIRE(std::count(supply.begin(), supply.end(), 0.0) == supply.size());
}

double flow_cost(const SpanningTree& tree) {
  double cost = 0;
  for (int v = 0; v < tree.root(); ++v) cost += tree.flow(v) * tree.arc(v).cost;
  return cost;
}

/// All supply on artificial arcs that cost more than any path.
SpanningTree artificial_tree(const Array<double>& supply) {
  SpanningTree tree;
  tree.reset(static_cast<int>(supply.size()));
  tree.compute_flows(supply, 0);
  for (int v = 0; v < tree.root(); ++v) tree.set_cost(v, 1e5);
  tree.refresh();
  return tree;
}

/// A stated problem, with all its points joined to the root at random potentials.
struct PricedProblem {
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> costs;
  kantor::detail::Problem problem;
  kantor::detail::RowPasses passes;
  kantor::detail::Network::Memory memory;
  kantor::detail::Network network;
  SpanningTree tree;
  kantor::detail::Pricing pricing;

  PricedProblem(const Instance& instance, const kantor::detail::CostRows& rows)
      : costs(instance.cost), passes(rows, 1), network(passes, read(instance), memory) {
    tree.reset(network.node_count());
  }

  const kantor::detail::Problem& read(const Instance& instance) {
    read_weights(instance.a, instance.b, problem);
    return problem;
  }

  void draw_potentials(Generator& generator, double spread) {
    for (int v = 0; v < network.points(); ++v) tree.set_potential(v, generator.uniform(0, spread));
    tree.refresh();
  }

  [[nodiscard]] double least_of_row(int i) const {
    double least = inf;
    for (int j = 0; j < costs.cols(); ++j)
      least = std::min(least, tree.reduced_cost({i, network.sources() + j, costs(i, j)}));
    return least;
  }

  /// Also checks that the candidates have their true costs.
  [[nodiscard]] double least_candidate_of_row(int i) const {
    double least = inf;
    for (const Arc& arc : pricing.candidates.arcs()) {
      if (arc.tail != i) continue;
      REQUIRE(arc.cost == costs(i, network.index(arc.head)));
      least = std::min(least, tree.reduced_cost(arc));
    }
    return least;
  }
};

}  // namespace

TEST_CASE("pivots keep a strongly feasible basis", "[tree][fuzz]") {
  for (const int seed : fuzz_seeds(0, 12)) {
    CAPTURE(seed);
    Generator generator(seed);
    const int nodes = generator.integer(2, 150);
    const Array<double> supply = draw_supply(generator, nodes);
    SpanningTree tree = artificial_tree(supply);
    for (int attempt = 0; attempt < 20 * nodes; ++attempt) {
      const Arc arc = draw_arc(generator, nodes);
      if (tree.reduced_cost(arc) >= 0) continue;
      const double before = flow_cost(tree);
      tree.pivot(arc);
      REQUIRE(flow_cost(tree) <= before);
      REQUIRE(tree.reduced_cost(arc) == 0);
      check_basis(tree, supply);
    }
  }
}

TEST_CASE("a dynamic tree makes the very pivots of a static one", "[tree][fuzz]") {
  const Lowered at_once(kantor::detail::tuning::steps_to_convert_node, -1);
  int dynamic_pivots = 0;
  for (const int seed : fuzz_seeds(0, 20)) {
    CAPTURE(seed);
    Generator generator(seed);
    const int nodes = generator.integer(2, 400);
    const Array<double> supply = draw_supply(generator, nodes);
    SpanningTree plain = artificial_tree(supply);
    SpanningTree tree = artificial_tree(supply);
    int differences = 0;
    for (int attempt = 0; attempt < 20 * nodes; ++attempt) {
      const Arc arc = draw_arc(generator, nodes);
      differences += reduced_cost_now(tree, arc) == plain.reduced_cost(arc) ? 0 : 1;
      if (plain.reduced_cost(arc) >= 0) continue;
      plain.pivot(arc);
      tree.prepare_pivot();
      tree.pivot(arc);
      dynamic_pivots += tree.dynamic() ? 1 : 0;
      if (generator.chance(0.01)) tree.make_static();
    }
    tree.make_static();
    REQUIRE(differences == 0);
    check_basis(tree, supply);
    REQUIRE(describe(tree) == describe(plain));
  }
  CHECK(dynamic_pivots > 100);
}

TEST_CASE("a flow with cycles becomes a basis that costs no more", "[tree][fuzz]") {
  for (const int seed : fuzz_seeds(0, 30)) {
    CAPTURE(seed);
    Generator generator(seed);
    const int nodes = generator.integer(4, 60);
    Array<kantor::detail::Flow> flows;
    Array<double> supply;
    supply.assign(nodes + 1, 0);
    std::set<std::pair<int, int>> ends;
    double cost = 0;
    for (int attempt = generator.integer(1, 3 * nodes); attempt > 0; --attempt) {
      const kantor::detail::Flow flow{draw_arc(generator, nodes), 1.0 * generator.integer(1, 9)};
      if (!ends.emplace(flow.tail, flow.head).second) continue;
      flows.push_back(flow);
      supply[flow.tail] += flow.flow;
      supply[flow.head] -= flow.flow;
      cost += flow.flow * flow.cost;
    }
    kantor::detail::Forest forest;
    forest.span(nodes, flows, generator.integer(0, nodes - 1));
    SpanningTree tree;
    tree.reset(nodes + 1);
    tree.plant(forest, flows);
    tree.refresh();
    for (const int k : forest.left_out()) tree.absorb(flows[k]);

    tree.check();
    CHECK(flow_cost(tree) <= cost);
    for (int v = 0; v < nodes; ++v) {
      const Arc arc = tree.arc(v);
      supply[arc.tail] -= tree.flow(v);
      supply[arc.head] += tree.flow(v);
      REQUIRE(tree.reduced_cost(arc) == 0);
      REQUIRE((tree.artificial(v) ? tree.flow(v) == 0 : ends.contains({arc.tail, arc.head})));
    }
    CHECK(std::count(supply.begin(), supply.end(), 0.0) == supply.size());
  }
}

TEST_CASE("joining, lifting and cutting keep a forest with the right components", "[tree][fuzz]") {
  for (const int seed : fuzz_seeds(0, 20)) {
    CAPTURE(seed);
    Generator generator(seed);
    const int nodes = generator.integer(2, 60);
    const Array<double> supply = draw_supply(generator, nodes);
    SpanningTree tree;
    tree.reset(nodes + 1);
    std::multiset<double> costs;
    for (int step = 0; step < 4 * nodes; ++step) {
      const Arc arc = draw_arc(generator, nodes);
      const bool apart = tree.top(arc.tail) != tree.top(arc.head);
      REQUIRE(tree.join(arc) == apart);
      REQUIRE(tree.top(arc.tail) == tree.top(arc.head));
      if (apart) costs.insert(arc.cost);
      const int v = generator.integer(0, nodes - 1);
      if (generator.chance(0.3) && !tree.artificial(v)) {
        costs.erase(costs.find(tree.arc(v).cost));
        tree.cut(v);
      } else {
        tree.make_top(v);
      }
      REQUIRE(tree.top(v) == v);
      tree.check();
    }
    std::multiset<double> found;
    for (int v = 0; v < nodes; ++v) {
      if (!tree.artificial(v)) found.insert(tree.arc(v).cost);
    }
    CHECK(found == costs);
    tree.refresh();
    tree.compute_flows(supply, 0);
    check_basis(tree, supply);
  }
}

TEST_CASE("the check of a tree notices a negative flow", "[tree]") {
  SpanningTree tree;
  tree.reset(3);
  tree.set_flow(0, -1);
  CHECK_THROWS_WITH(tree.check(), ContainsSubstring("no flow is negative"));
}

TEST_CASE("a search of a row keeps to its capacity where the differences overflow", "[pricing]") {
  using kantor::detail::RowSearch;
  constexpr double huge = std::numeric_limits<double>::max();
  const Eigen::VectorXd costs = Eigen::VectorXd::Constant(100, -huge);
  const Eigen::VectorXd prices = -costs;
  const kantor::detail::Row row{.values = costs.data(), .size = 100};
  kantor::detail::Worker worker;
  int taken = 0;

  RowSearch(row, prices.data(), 8, worker).take_best(0, 1, nullptr, [&](int, double) { ++taken; });

  CHECK(taken == RowSearch::capacity(8));
}

TEST_CASE("pricing offers each source its best pair, by rows, from shortlists or through trees",
          "[pricing]") {
  const bool shortlists = GENERATE(false, true);
  const bool trees = GENERATE(false, true);
  const Layout layout = GENERATE(from_range(all_layouts));
  CAPTURE(shortlists, trees, layout);
  const Lowered saving(kantor::detail::tuning::least_shortlist_saving, shortlists ? 1 : 1000);
  const Lowered search(kantor::detail::pairs_per_search, trees ? 0 : 1000);
  Generator generator(1);
  const Clouds points = draw_clouds(generator, layout, 50, 70, 2);
  const kantor::PointCloud cloud(points.x, points.y);
  PricedProblem priced(instance_on(generator, cloud.to_dense(), RuleKind::balanced),
                       *kantor::detail::CloudAccess::rows(cloud)->cloud());
  REQUIRE(kantor::detail::Pricing::uses_shortlists(priced.network.cost()) == (shortlists || trees));

  priced.draw_potentials(generator, 0.05);
  priced.pricing.gather(priced.network, priced.tree);
  for (int i = 0; i < 50; ++i)
    CHECK_THAT(priced.least_candidate_of_row(i), WithinAbs(priced.least_of_row(i), 1e-10));

  priced.draw_potentials(generator, 0.5);
  priced.pricing.add_violations(priced.network, priced.tree, kantor::detail::Scope::whole_cost);
  int violated = 0;
  for (int i = 0; i < 50; ++i) {
    if (priced.least_of_row(i) >= 0) continue;
    ++violated;
    CHECK_THAT(priced.least_candidate_of_row(i), WithinAbs(priced.least_of_row(i), 1e-10));
  }
  REQUIRE(violated > 10);
  CHECK(priced.tree.reduced_cost(*priced.pricing.candidates.select(
            priced.tree,
            [&](const Arc& candidate) { return priced.tree.reduced_cost(candidate); })) < 0);
}

TEST_CASE("the index finds each point's best partners under any prices", "[large]") {
  const Layout layout = GENERATE(from_range(all_layouts));
  const Metric metric = GENERATE(from_range(all_metrics));
  const int dimension = GENERATE(1, 2, 6);
  CAPTURE(layout, metric, dimension);
  Generator generator(dimension);
  const Clouds clouds = draw_clouds(generator, layout, 30, 700, dimension);
  const kantor::PointCloud cloud(clouds.x, clouds.y, metric, 0.5);
  const Eigen::MatrixXd cost = cloud.to_dense();
  const kantor::detail::CloudIndex& index =
      kantor::detail::CloudAccess::rows(cloud)->cloud()->index();
  const Eigen::VectorXd noise = generator.matrix(700, 1);
  // Rough; smooth, so that one source ties with every target; and with targets left out.
  const std::vector<Eigen::VectorXd> price_lists{noise, cost.row(0),
                                                 (noise.array() < 0.5).select(-inf, 0.01 * noise)};

  int missed = 0;
  for (const Eigen::VectorXd& prices : price_lists) {
    kantor::detail::ClusterBounds bounds;
    bounds.fit(index.targets(), index.geometry(), prices.data(), 1);
    kantor::detail::NearestPartners nearest(bounds);
    for (int place = 0; place < 30; ++place) {
      const double* const x = index.sources().point(place);
      const Eigen::VectorXd values = cost.row(index.sources().index(place)).transpose() - prices;
      Eigen::VectorXd sorted = values;
      std::sort(sorted.begin(), sorted.end());
      const kantor::detail::Row best = nearest.best(x, 5);
      const auto among_best = [&](int j) { return values[j] <= sorted[4]; };
      const bool found = std::count_if(best.columns, best.columns + best.size, among_best) ==
                             (values.array() <= sorted[4]).count() &&
                         !nearest.any_below(x, sorted[0]) &&
                         nearest.any_below(x, std::nextafter(sorted[0], inf));
      missed += found ? 0 : 1;
    }
  }
  CHECK(missed == 0);
}

}  // namespace testing
