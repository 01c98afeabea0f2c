// A few points far from the rest cost Sinkhorn few more sweeps, and change no answer.

#include <cmath>
#include <cstddef>
#include <utility>
#include <variant>

#include "kantor/detail/sinkhorn/tuning.hpp"
#include "support/clouds.hpp"
#include "support/fuzz.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

Instance on_clouds(const Clouds& clouds, Generator& generator, const AnyRule& rule) {
  const VectorXd a = generator.weights(static_cast<int>(clouds.x.rows()));
  const VectorXd b = generator.weights(static_cast<int>(clouds.y.rows()));
  return {pairwise(clouds.x, clouds.y, Metric::squared_euclidean), a / a.sum(), b / b.sum(), rule};
}

}  // namespace

TEST_CASE("a few far points at most double the sweeps", "[sinkhorn]") {
  const AnyRule rule = GENERATE(as<AnyRule>{}, kantor::Unbalanced{1}, kantor::Unbalanced{100},
                                kantor::Balanced{}, kantor::Partial{0.9999});
  Generator generator(1);
  const Clouds clouds{generator.matrix(400, 2), generator.matrix(390, 2)};
  Instance instance = on_clouds(clouds, generator, rule);
  const kantor::Sinkhorn method{.epsilon = 0.03};
  const auto plain_sweeps = solve(instance, method).iterations;

  // Mass that must cross a million would need potentials that doubles cannot resolve.
  const double farthest = std::holds_alternative<kantor::Unbalanced>(rule) ? 1e6 : 1e3;
  for (const double distance : {10.0, farthest}) {
    for (const auto& [sources, targets] : {std::pair{1, 1}, {2, 0}, {0, 2}}) {
      CAPTURE(rule.index(), distance, sources, targets);
      Clouds moved = clouds;
      moved.x.col(0).head(sources).array() += distance;
      moved.y.col(0).head(targets).array() += distance;
      instance.cost = pairwise(moved.x, moved.y, Metric::squared_euclidean);

      const Answer answer = solve(instance, method);

      CHECK(faults(instance, method, answer) == no_faults);
      CHECK(answer.iterations <= 2 * plain_sweeps);
    }
  }
}

TEST_CASE("the steps on far points lead to the value that plain steps do", "[sinkhorn][fuzz]") {
  const int seed = GENERATE(from_range(fuzz_seeds(0, 36)));
  Generator generator(seed);
  Clouds clouds{generator.matrix(generator.integer(20, 40), 2),
                generator.matrix(generator.integer(20, 40), 2)};
  const double distance = std::pow(10, generator.integer(1, 2));
  for (MatrixXd* points : {&clouds.x, &clouds.y}) {
    for (int k = generator.integer(0, 3); k > 0; --k)
      (*points)(generator.integer(0, 19), generator.integer(0, 1)) += distance;
  }
  const RuleKind kind = all_rules.at(static_cast<std::size_t>(seed) % all_rules.size());
  const Instance instance =
      instance_on(generator, pairwise(clouds.x, clouds.y, Metric::squared_euclidean), kind);
  const kantor::Sinkhorn method{
      .epsilon = generator.chance(0.5) ? 0.1 : 0.005,
      .entropy = generator.chance(0.5) ? kantor::Entropy::relative : kantor::Entropy::plain};
  CAPTURE(seed, kind, distance, method.epsilon);
  const Answer expected = solve(instance, method);

  const Lowered<int> blocks(kantor::detail::tuning::points_per_block_point, 1);
  const Answer answer = solve(instance, method);

  CHECK(faults(instance, method, answer) == no_faults);
  CHECK_THAT(answer.objective,
             WithinAbs(expected.objective, 1e-5 * (1 + std::abs(expected.objective))));
}

}  // namespace testing
