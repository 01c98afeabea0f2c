// Assignments against brute force and their own proofs, by augmenting paths and by the simplex.

#include "kantor/assign.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "kantor/detail/dense/tuning.hpp"
#include "support/checks.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"
#include "support/stops.hpp"

namespace testing::assignments {
namespace {

using kantor::assign;
using kantor::Assignment;
using kantor::AssignOptions;
namespace limits = kantor::detail::dense::tuning;

/// The least cost of k pairs, for each k, by trying all sets of targets.
std::vector<long double> least_by_count(const MatrixXd& cost) {
  std::vector<long double> by_set(std::size_t{1} << cost.cols(), inf);
  by_set[0] = 0;
  for (int i = 0; i < cost.rows(); ++i) {
    for (std::size_t set = by_set.size() - 1; set > 0; --set) {
      for (int j = 0; j < cost.cols(); ++j) {
        const std::size_t bit = std::size_t{1} << j;
        if ((set & bit) != 0) by_set[set] = std::min(by_set[set], by_set[set ^ bit] + cost(i, j));
      }
    }
  }
  std::vector<long double> least(static_cast<std::size_t>(cost.cols()) + 1, inf);
  for (std::size_t set = 0; set < by_set.size(); ++set) {
    long double& entry = least[static_cast<std::size_t>(std::popcount(set))];
    entry = std::min(entry, by_set[set]);
  }
  return least;
}

int count_pairs(const Assignment<>& pairs) {
  return static_cast<int>((pairs.target_of.array() >= 0).count());
}

/// The sum of the magnitudes of the pairs' costs.
double size_of(const MatrixXd& cost, const Assignment<>& pairs) {
  double size = 0;
  for (int i = 0; i < cost.rows(); ++i)
    size += pairs.target_of[i] < 0 ? 0 : std::abs(cost(i, pairs.target_of[i]));
  return size;
}

/// Checks that the pairs are a matching, and that the potentials prove it optimal.
void check_proof(const MatrixXd& cost, std::optional<double> gate, const Assignment<>& pairs) {
  REQUIRE(pairs.status == Status::converged);
  REQUIRE((pairs.target_of.size() == cost.rows() && pairs.source_of.size() == cost.cols()));
  CHECK((pairs.source_of.array() >= 0).count() == count_pairs(pairs));
  if (!gate) CHECK(count_pairs(pairs) == std::min(cost.rows(), cost.cols()));
  const double shift = gate.value_or(0);
  const double slack = 1e-11 * (pairs.f.lpNorm<Eigen::Infinity>() +
                                pairs.g.lpNorm<Eigen::Infinity>() + std::abs(shift));
  double total = 0;
  bool holds = true;
  for (int i = 0; i < cost.rows() && cost.cols() > 0; ++i) {
    holds &=
        (cost.row(i).transpose().array() - shift - pairs.g.array() >= pairs.f[i] - slack).all();
    const int j = pairs.target_of[i];
    if (j < 0) continue;
    holds &= pairs.source_of[j] == i && cost(i, j) <= gate.value_or(inf) &&
             cost(i, j) - shift - pairs.g[j] <= pairs.f[i] + slack;
    total += cost(i, j);
  }
  CHECK(holds);
  CHECK(std::abs(total - pairs.cost) <= 1e-12 * size_of(cost, pairs));
  const auto is_optional = [&](const VectorXd& u, const Eigen::VectorXi& partners) {
    return (u.array() <= slack && (partners.array() >= 0 || u.array() >= -slack)).all();
  };
  if (gate || cost.rows() > cost.cols()) CHECK(is_optional(pairs.f, pairs.target_of));
  if (gate || cost.rows() < cost.cols()) CHECK(is_optional(pairs.g, pairs.source_of));
}

void check_against_brute_force(const MatrixXd& cost, std::optional<double> gate,
                               const Assignment<>& pairs) {
  const std::vector<long double> least = least_by_count(cost);
  if (!gate && least.data()[std::min(cost.rows(), cost.cols())] == inf) {
    CHECK((pairs.status == Status::infeasible && pairs.cost == inf && count_pairs(pairs) == 0));
    return;
  }
  check_proof(cost, gate, pairs);
  const int count = count_pairs(pairs);
  const double size = size_of(cost, pairs);
  CHECK(std::abs(pairs.cost - least.data()[count]) <= 1e-9 * size);
  for (int k = 0; gate && k < std::ssize(least); ++k)
    CHECK(least.data()[k] - pairs.cost - (k - count) * *gate >= -1e-9 * (size + std::abs(*gate)));
}

/// Ties, forbidden pairs, stand-ins for infinity, both signs and any scale.
MatrixXd awkward_cost(Generator& generator, int n, int m) {
  if (n == 0 || m == 0) return MatrixXd::Zero(n, m);
  MatrixXd cost = generator.awkward(n, m, RuleKind::balanced).cost;
  return generator.chance(0.1) ? cost * generator.one_of(std::array{1e-200, 1e200}) : cost;
}

std::optional<double> draw_gate(Generator& generator, const MatrixXd& cost) {
  if (generator.chance(0.4)) return std::nullopt;
  if (cost.size() == 0) return 1;
  const double entry = cost(generator.integer(0, static_cast<int>(cost.size()) - 1));
  if (!std::isfinite(entry)) return 1e250;
  return entry * generator.one_of(std::array{1.0, 1.0, 0.5, 3.0, 1e18});
}

Assignment<> assign_in_some_form(Generator& generator, const MatrixXd& cost,
                                 const AssignOptions& options) {
  if (generator.chance(0.3)) return assign(allowed_pairs(cost), options);
  if (generator.chance(0.5)) return assign(cost, options);
  // What lies around a block must not be read.
  RowMajorMatrix<double> frame =
      MatrixXd::Constant(cost.rows() + 1, cost.cols() + generator.integer(0, 1), NAN);
  frame.topLeftCorner(cost.rows(), cost.cols()) = cost;
  return assign(frame.topLeftCorner(cost.rows(), cost.cols()), options);
}

}  // namespace

TEST_CASE("an assignment is the best of all matchings", "[assign][fuzz]") {
  const bool by_simplex = GENERATE(false, true);
  std::optional<WithoutTables> lowered;
  if (by_simplex) lowered.emplace();
  for (const int seed : fuzz_seeds(0, 400)) {
    Generator generator(seed);
    const int n = generator.integer(0, 8);
    const MatrixXd cost =
        awkward_cost(generator, n, generator.chance(0.4) ? n : generator.integer(0, 7));
    const std::optional<double> gate = draw_gate(generator, cost);
    CAPTURE(by_simplex, seed, cost, gate.value_or(inf));
    check_against_brute_force(cost, gate, assign_in_some_form(generator, cost, {.max_cost = gate}));
  }
}

TEST_CASE("larger assignments are proven, and agree with the simplex", "[assign][fuzz]") {
  for (const int seed : fuzz_seeds(0, 80)) {
    Generator generator(seed);
    const int n = generator.integer(9, 90);
    const int m = generator.chance(0.5) ? n : generator.integer(9, 90);
    // Far clouds crowd onto the same columns, which starts the annealing.
    const MatrixXd cost = generator.chance(0.5)
                              ? awkward_cost(generator, n, m)
                              : kantor::PointCloud(generator.matrix(n, 2),
                                                   MatrixXd(generator.matrix(m, 2).array() + 1))
                                    .to_dense();
    const std::optional<double> gate = draw_gate(generator, cost);
    CAPTURE(seed, n, m, gate.value_or(inf));
    const Lowered<int> large(limits::most_crowded_rows, generator.chance(0.5) ? 8 : 128);
    const Lowered<int> scans(limits::most_scans_per_row, generator.one_of(std::array{2, 40}));
    const Assignment<> pairs = assign_in_some_form(generator, cost, {.max_cost = gate});
    const WithoutTables lowered;
    const Assignment<> other = assign(cost, {.max_cost = gate});

    REQUIRE(pairs.status == other.status);
    if (pairs.status == Status::infeasible) continue;
    check_proof(cost, gate, pairs);
    check_proof(cost, gate, other);
    if (count_pairs(pairs) == count_pairs(other))
      CHECK(std::abs(pairs.cost - other.cost) <= 1e-9 * size_of(cost, pairs));
  }
}

TEST_CASE("clouds with tied points give whole pairs by every method", "[assign][fuzz]") {
  const WithoutTables lowered;
  for (const int seed : fuzz_seeds(0, 60)) {
    Generator generator(seed);
    std::optional<AsIfLarge> large;
    if (generator.chance(0.5)) large.emplace();
    const int dimension = generator.integer(1, 2);
    const auto draw = [&](int count) -> MatrixXd {
      return (generator.matrix(count, dimension) * 8).array().floor();
    };
    const int n = generator.one_of(std::array{3, 40, 70});
    const MatrixXd x = draw(n);
    const kantor::PointCloud cloud(
        x, draw(n == 3 ? 600 : generator.one_of(std::array{40, 70})),
        generator.one_of(std::array{kantor::Metric::manhattan, kantor::Metric::squared_euclidean}));
    const auto gate = generator.one_of(std::array<std::optional<double>, 3>{std::nullopt, 1, 2.5});
    CAPTURE(seed);
    check_proof(cloud.to_dense(), gate, assign(cloud, {.max_cost = gate}));
  }
}

TEST_CASE("a float cost gives the pairs of the same numbers in double", "[assign]") {
  const Eigen::MatrixXf cost = Generator(1).matrix(30, 21).cast<float>();
  const Assignment<float> pairs = assign(cost, {.max_cost = 0.1});
  const Assignment<> wide = assign(cost.cast<double>(), {.max_cost = 0.1});

  CHECK((pairs.target_of == wide.target_of && pairs.cost == wide.cost));
  CHECK(pairs.f == wide.f.cast<float>());
}

TEST_CASE("a gate prefers one good pair to two poor ones", "[assign]") {
  const MatrixXd cost{{0.1, 0.6}, {0.6, 1.0}};

  CHECK(assign(cost, {.max_cost = 0.7}).target_of == Eigen::Vector2i(0, -1));
  CHECK(assign(cost, {.max_cost = inf}).target_of == Eigen::Vector2i(0, 1));
}

TEST_CASE("the largest double can stand in for a forbidden pair", "[assign]") {
  const double huge = std::numeric_limits<double>::max();
  const MatrixXd cost{{huge, 1, 2}, {huge, 1, 3}, {5, huge, huge}};

  CHECK(assign(cost).target_of == Eigen::Vector3i(2, 1, 0));
  CHECK(assign(cost, {.max_cost = huge}).target_of == Eigen::Vector3i(2, 1, 0));
  const MatrixXd narrow{{1, 2, inf}, {3, 5, inf}, {5, 6, inf}};
  CHECK(assign(narrow, {.max_cost = huge}).target_of == Eigen::Vector3i(1, 0, -1));
}

TEST_CASE("one source takes the cheapest of millions of targets", "[assign]") {
  Eigen::RowVectorXd cost = Eigen::RowVectorXd::Ones(4'200'000);
  cost[123'456] = 0.5;

  CHECK(assign(cost).target_of[0] == 123'456);
}

TEST_CASE("assign names a bad cost or option", "[assign][invalid]") {
  const auto [i, j] = GENERATE(std::pair{0, 0}, std::pair{4, 2}, std::pair{10, 6});
  MatrixXd cost = Generator(2).matrix(11, 7);
  const std::string place = "cost(" + std::to_string(i) + ", " + std::to_string(j) + ") is ";
  CHECK_REFUSED("max_cost is nan", assign(cost, {.max_cost = NAN}));
  CHECK_REFUSED("threads is -1", assign(cost, {.threads = -1}));
  cost(i, j) = NAN;
  CHECK_REFUSED(place + "nan", assign(cost));
  CHECK_REFUSED(place + "nan", assign(RowMajorMatrix<double>(cost), {.max_cost = -1}));
  cost(i, j) = -inf;
  CHECK_REFUSED(place + "-inf", assign(allowed_pairs(cost)));
}

TEST_CASE("an assignment that is stopped matches nothing", "[assign][control]") {
  Generator generator(3);
  const kantor::PointCloud cloud(generator.matrix(300, 2),
                                 MatrixXd(generator.matrix(GENERATE(300, 320), 2).array() + 1));
  std::int64_t checkpoints = 0;
  {
    const StopAtCheckpoint counter;
    REQUIRE(assign(cloud, {.threads = 1}).status == Status::converged);
    checkpoints = counter.checkpoints();
  }
  for (const std::int64_t last : {std::int64_t{1}, checkpoints / 3, checkpoints / 2}) {
    const StopAtCheckpoint stop(last, true);
    const Assignment<> pairs = assign(cloud, {.threads = 1});
    CHECK((pairs.status == Status::stopped && count_pairs(pairs) == 0 && pairs.f.isZero(0)));
  }
  CHECK(assign(cloud, {.time_limit = 0}).status == Status::stopped);
  CHECK(assign(cloud, {.on_progress = [](const auto&) { return false; }}).status ==
        Status::stopped);
}

}  // namespace testing::assignments
