// Batches give what single calls give, and keep a bad problem from the others.

#include <cmath>
#include <cstddef>
#include <vector>

#include "kantor/batch.hpp"
#include "support/checks.hpp"

namespace testing::batches {
namespace {

struct Problems {
  std::vector<MatrixXd> costs;
  std::vector<VectorXd> sources, targets;

  explicit Problems(int count) {
    Generator generator(count);
    for (int k = 0; k < count; ++k) {
      // Shapes repeat, so that a solver could wrongly resume.
      const Instance drawn =
          generator.plain(12 + k % 2, generator.integer(12, 13), RuleKind::balanced);
      costs.emplace_back((4 * drawn.cost).array().round());
      sources.push_back(drawn.a);
      targets.push_back(drawn.b);
    }
  }
};

}  // namespace

TEST_CASE("a batch has the bits of single solves, on any number of threads", "[batch]") {
  AnyBackend method = method_of(GENERATE(from_range(all_back_ends)), 0.5);
  const int threads = GENERATE(1, 3);
  std::visit([&](auto& chosen) { chosen.threads = threads; }, method);
  const AnyRule rule = GENERATE(AnyRule{}, AnyRule{kantor::Partial{0.5}});
  Problems problems(20);
  problems.costs[3](1, 2) = NAN;
  problems.sources[17][0] = -1;

  const auto batch =
      kantor::solve_batch(problems.costs, problems.sources, problems.targets, rule, method);

  REQUIRE((batch.errors.size() == 2 && batch.results.size() == 20 && !batch.stopped));
  CHECK((batch.errors[0].index == 3 && batch.errors[1].index == 17));
  CHECK_THAT(batch.errors[0].message, ContainsSubstring("cost(1, 2) is nan"));
  for (std::size_t k = 0; k < batch.results.size(); ++k) {
    const auto& result = batch.results[k];
    CHECK(result.has_value() == (k != 3 && k != 17));
    if (!result) continue;
    const Instance alone{problems.costs[k], problems.sources[k], problems.targets[k], rule};
    CHECK(identical(answer_of(*result), solve(alone, method)));
  }
}

TEST_CASE("a batch of assignments has the pairs of single calls", "[batch]") {
  Problems problems(300);
  problems.costs[7].resize(0, 4);
  problems.costs[299](0, 0) = -inf;

  const kantor::BatchResult<kantor::Assignment<>> batch =
      kantor::assign_batch(problems.costs, {.max_cost = -1, .threads = 2});

  REQUIRE(batch.errors.size() == 1);
  CHECK((batch.errors[0].index == 299 && !batch.results[299]));
  for (std::size_t k = 0; k < 299; ++k) {
    const auto& pairs = batch.results[k];
    CHECK((pairs &&
           pairs->source_of == kantor::assign(problems.costs[k], {.max_cost = -1}).source_of));
  }
}

TEST_CASE("a stopped batch keeps what it has finished", "[batch][control]") {
  const Problems problems(20);
  const auto until_five = [](const kantor::Progress& progress) { return progress.iterations < 5; };

  const auto batch = kantor::solve_batch(
      problems.costs, kantor::NetworkSimplex{.threads = 1, .on_progress = until_five});

  CHECK((batch.stopped && batch.errors.empty()));
  for (std::size_t k = 0; k < batch.results.size(); ++k)
    CHECK(batch.results[k].has_value() == (k < 5));
}

TEST_CASE("a mistake in a whole batch throws", "[batch][invalid]") {
  Problems problems(3);
  CHECK_REFUSED("max_cost is nan", kantor::assign_batch(problems.costs, {.max_cost = NAN}));
  CHECK_REFUSED("max_iterations is -1",
                kantor::solve_batch(problems.costs, kantor::NetworkSimplex{.max_iterations = -1}));
  problems.targets.pop_back();
  CHECK_REFUSED(
      "targets has 2 vectors of weights, but there are 3 costs",
      kantor::solve_batch(problems.costs, problems.sources, problems.targets, {}, AnyBackend{}));
  CHECK(kantor::assign_batch(std::vector<MatrixXd>{}).results.empty());
}

}  // namespace testing::batches
