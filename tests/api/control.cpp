// Iteration limits, the progress callback, exceptions from the caller's code, and threads.

#include <algorithm>
#include <array>
#include <cstdint>
#include <future>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/checks.hpp"

namespace testing {
namespace {

using kantor::Progress;

/// The back end's method after `change(options)`.
template <class Change>
AnyBackend method_with(BackEnd back_end, const Change& change) {
  AnyBackend method =
      back_end == BackEnd::simplex ? AnyBackend{} : AnyBackend{kantor::Sinkhorn{.epsilon = 0.002}};
  std::visit(change, method);
  return method;
}

AnyBackend on_threads(BackEnd back_end, int threads) {
  return method_with(back_end, [&](auto& options) { options.threads = threads; });
}

AnyBackend reporting_to(BackEnd back_end, const std::function<bool(const Progress&)>& callback) {
  return method_with(back_end, [&](auto& options) { options.on_progress = callback; });
}

/// Large enough to be split among five threads.
Instance large(RuleKind kind) { return Generator(1).plain(830, 810, kind); }

}  // namespace

TEST_CASE("a solve that runs out of iterations says so and returns what it has", "[control]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(40, 140);
  const int limit = GENERATE(0, 1, 2, 5);
  CAPTURE(back_end, kind, rows, limit);
  const Instance instance = Generator(2).plain(rows, rows + 5, kind);

  const Answer answer = solve(
      instance, method_with(back_end, [&](auto& options) { options.max_iterations = limit; }));

  CHECK(answer.status == Status::iteration_limit);
  CHECK(answer.iterations == limit);
  CHECK(well_formed(answer));
  CHECK_THAT(answer.mass, WithinRel(answer.plan.sum(), 1e-12));
  CHECK(std::max(answer.marginal_error, answer.duality_gap) > 1e-6);
  if (back_end == BackEnd::simplex) {
    const Eigen::MatrixXd reduced =
        (instance.cost.colwise() - answer.f).rowwise() - answer.g.transpose();
    CHECK(reduced.minCoeff() - answer.mass_potential > -1e-12);
  }
}

TEST_CASE("an exact method's first report has a share of the mass still to place", "[control]") {
  const Instance instance = Generator(2).plain(30, 30, GENERATE(from_range(all_rules)));
  std::vector<double> errors;
  const auto note = [&](const Progress& now) {
    errors.push_back(now.marginal_error);
    return false;
  };
  const Eigen::MatrixXd line = instance.cost.col(0);
  static_cast<void>(solve(instance, reporting_to(BackEnd::simplex, note)));
  static_cast<void>(
      kantor::solve(kantor::PointCloud(line, line), kantor::NetworkSimplex{.on_progress = note}));
  static_cast<void>(kantor::assign(instance.cost, {.on_progress = note}));

  REQUIRE(errors.size() == 3);
  CHECK((errors[0] >= 0 && errors[0] <= 1));
  CHECK(errors[1] == 1);
  CHECK(errors[2] == 1);
}

TEST_CASE("a limit of just the iterations needed changes nothing", "[control]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(from_range(all_rules));
  CAPTURE(back_end, kind);
  const Instance instance = Generator(3).plain(25, 30, kind);
  const Answer free = solve(instance, on_threads(back_end, 0));

  const AnyBackend limited =
      method_with(back_end, [&](auto& options) { options.max_iterations = free.iterations; });

  CHECK(identical(solve(instance, limited), free));
}

TEST_CASE("progress is reported in order, on the caller's thread, without changing the answer",
          "[control]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  CAPTURE(back_end);
  const Instance instance = large(RuleKind::balanced);
  std::vector<Progress> reports;
  const std::thread::id caller = std::this_thread::get_id();

  const Answer answer = solve(instance, reporting_to(back_end, [&](const Progress& progress) {
                                reports.push_back(progress);
                                return std::this_thread::get_id() == caller;
                              }));

  CHECK(identical(answer, solve(instance, on_threads(back_end, 0))));
  REQUIRE(reports.size() > 2);
  CHECK(std::is_sorted(reports.begin(), reports.end(), [](const Progress& a, const Progress& b) {
    return a.iterations < b.iterations || a.epsilon > b.epsilon;
  }));
  CHECK(reports.back().iterations <= answer.iterations);
  CHECK(reports.back().marginal_error < 1e-6);
  CHECK(reports.back().epsilon == (back_end == BackEnd::simplex ? 0 : 0.002));
}

TEST_CASE("a callback that returns false stops the solve and is not called again", "[control]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(from_range(all_rules));
  const int rows = GENERATE(40, 140);
  const int last_call = GENERATE(1, 2);
  CAPTURE(back_end, kind, rows, last_call);
  int calls = 0;
  std::int64_t iterations = -1;

  const Answer answer = solve(Generator(4).plain(rows, rows + 5, kind),
                              reporting_to(back_end, [&](const Progress& progress) {
                                iterations = progress.iterations;
                                return ++calls < last_call;
                              }));

  CHECK(answer.status == Status::stopped);
  CHECK(calls == last_call);
  CHECK(answer.iterations == iterations);
  CHECK(well_formed(answer));
}

TEST_CASE("an exception from a callback reaches the caller", "[control]") {
  const AnyBackend method =
      reporting_to(GENERATE(from_range(all_back_ends)),
                   [](const Progress&) -> bool { throw std::range_error(""); });

  CHECK_THROWS_AS(solve(Generator(5).plain(9, 8, RuleKind::kl), method), std::range_error);
}

TEST_CASE("the first exception from a callable reaches the caller, on any number of threads",
          "[threads]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const int threads = GENERATE(1, 2, 5);
  // The larger cost is not stored, so it fails in a later pass.
  const int size = GENERATE(900, 2100);
  CAPTURE(back_end, threads, size);
  const Instance instance{{}, Eigen::VectorXd::Ones(size), Eigen::VectorXd::Ones(size)};
  const auto cost = [](int i, int j) {
    return i < 300 || j != 7 ? 1.0 : throw std::runtime_error("row " + std::to_string(i));
  };

  CHECK_THROWS_WITH(solve_as(cost, instance, on_threads(back_end, threads)), "row 300");
}

TEST_CASE("answers are the same to the last bit on 1, 2 and 5 threads", "[threads]") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(from_range(all_rules));
  const Form form = all_forms.at(static_cast<std::size_t>(kind) % all_forms.size());
  CAPTURE(back_end, kind, form);
  Instance instance = large(kind);
  instance.cost.diagonal().setConstant(inf);

  const Answer alone = solve(instance, on_threads(back_end, 1), form);

  CHECK(alone.status == Status::converged);
  CHECK(identical(solve(instance, on_threads(back_end, 2), form), alone));
  CHECK(identical(solve(instance, on_threads(back_end, 5), form), alone));
}

TEST_CASE("solves on several of the caller's threads do not disturb one another", "[threads]") {
  Generator generator(1);
  const Instance instance = generator.plain(400, 380, GENERATE(RuleKind::partial, RuleKind::kl));
  // The cloud is shared, and large enough to build its index on first use.
  const kantor::PointCloud cloud(generator.matrix(2100, 2), generator.matrix(2100, 2));
  const Eigen::VectorXd weights = generator.weights(2100);
  const auto work = [&](BackEnd back_end) {
    return std::pair{solve(instance, method_of(back_end)),
                     kantor::solve(cloud, weights, weights).cost};
  };
  std::array<std::future<std::pair<Answer, double>>, 4> running;
  for (std::size_t k = 0; k < running.size(); ++k)
    running.at(k) = std::async(std::launch::async, work, all_back_ends.at(k % 2));
  for (std::size_t k = 0; k < running.size(); ++k) {
    const auto [answer, cost] = running.at(k).get();
    const auto [alone, cost_alone] = work(all_back_ends.at(k % 2));
    CHECK(identical(answer, alone));
    CHECK(cost == cost_alone);
  }
}

TEST_CASE("each status has its name", "[control]") {
  CHECK(std::string(to_string(Status::converged)) == "converged");
  CHECK(std::string(to_string(Status::iteration_limit)) == "iteration_limit");
  CHECK(std::string(to_string(Status::infeasible)) == "infeasible");
  CHECK(std::string(to_string(Status::stopped)) == "stopped");
  CHECK(std::string(to_string(Status::stalled)) == "stalled");
  std::ostringstream text;
  text << Status::infeasible;
  CHECK(text.str() == "infeasible");
}

}  // namespace testing
