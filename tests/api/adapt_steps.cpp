// The mini-batch steps against their formulas and finite differences.

#include <array>
#include <cmath>
#include <functional>

#include "kantor/adapt/gromov_step.hpp"
#include "kantor/adapt/joint_step.hpp"
#include "support/allocations.hpp"
#include "support/gromov.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using namespace kantor::adapt;

struct Batches {
  Outputs source, target;
  Classes classes;
};

Batches draw_batches(int seed, int n, int m, int target_width = 4) {
  Generator generator(seed);
  const auto outputs = [&](int rows, int width) {
    const MatrixXd odds = (4 * generator.matrix(rows, 3)).array().exp();
    return Outputs{3 * generator.matrix(rows, width),
                   odds.array().colwise() / odds.array().rowwise().sum()};
  };
  return {outputs(n, 4), outputs(m, target_width),
          Classes::LinSpaced(n, 0, n - 1).unaryExpr([](int i) { return i % 3; })};
}

MatrixXd cost_of(const JointTransport& options, const Batches& batches) {
  const auto& [source, target, classes] = batches;
  MatrixXd cost(source.embeddings.rows(), target.embeddings.rows());
  for (int i = 0; i < cost.rows(); ++i) {
    for (int j = 0; j < cost.cols(); ++j) {
      const double p = target.probabilities(j, classes[i]);
      const std::array label{source.probabilities.row(i).dot(target.probabilities.row(j)),
                             std::tanh(p), std::log(p)};
      cost(i, j) =
          options.alpha * (source.embeddings.row(i) - target.embeddings.row(j)).squaredNorm() -
          options.beta * label.at(static_cast<std::size_t>(options.label_cost));
    }
  }
  return cost;
}

GromovInstance problem_of(const GromovTransport& options, const Batches& batches) {
  const auto distances = [&](const Matrix& points) {
    MatrixXd all(points.rows(), points.rows());
    for (int i = 0; i < points.rows(); ++i)
      all.col(i) = (points.rowwise() - points.row(i)).rowwise().norm();
    return MatrixXd(all / (options.normalise ? all.mean() : 1));
  };
  GromovInstance problem = between(distances(batches.source.embeddings),
                                   distances(batches.target.embeddings), options.loss);
  problem.cost =
      options.offset + cost_of({LabelCost::cross_entropy, 0, 1},
                               {batches.source,
                                {Matrix::Zero(problem.b.size(), 4), batches.target.probabilities},
                                batches.classes})
                           .array();
  problem.alpha = options.alpha;
  return problem;
}

void check_gradients(const StepResult& result, Batches batches,
                     const std::function<double(const Batches&)>& loss) {
  CHECK_THAT(result.loss, WithinRel(loss(batches), 1e-10));
  const auto check = [&](Matrix& values, const Matrix& gradient) {
    REQUIRE(gradient.size() == values.size());
    for (Eigen::Index k = 0; k < values.size(); ++k) {
      const double value = values(k);
      values(k) = value + 1e-6;
      const double above = loss(batches);
      values(k) = value - 1e-6;
      const double below = loss(batches);
      values(k) = value;
      REQUIRE_THAT(gradient(k), WithinAbs((above - below) / 2e-6, 1e-7));
    }
  };
  check(batches.source.embeddings, result.source.embeddings);
  check(batches.source.probabilities, result.source.probabilities);
  check(batches.target.embeddings, result.target.embeddings);
  check(batches.target.probabilities, result.target.probabilities);
}

const std::array<JointTransport, 6> joint_settings{
    elot(), elot_as_published(), JointTransport{.epsilon = 0}, deepjdot(), jumbot(), m_pot()};
const std::array<kantor::AnyRule, 4> rules{kantor::Balanced{}, kantor::Partial{0.6},
                                           kantor::Unbalanced{}, kantor::Elastic{}};

}  // namespace

TEST_CASE("the joint step solves its stated problem and has its gradients", "[adapt]") {
  const JointTransport options = GENERATE(from_range(joint_settings));
  const Batches batches = draw_batches(1, 9, 7);
  JointStep step(options);
  const StepResult& result = step(batches.source, batches.classes, batches.target);

  const Instance problem{cost_of(options, batches), kantor::uniform(9), kantor::uniform(7),
                         options.rule};
  const Answer expected = solve(
      problem, options.epsilon > 0 ? method_of(BackEnd::sinkhorn, options.epsilon) : AnyBackend{});
  REQUIRE(result.status == Status::converged);
  CHECK(result.mass > 0.1);
  CHECK_THAT(result.plan.sum(), WithinRel(result.mass, 1e-12));
  CHECK(distance(result.plan, expected.plan) <= 1e-5);
  check_gradients(result, batches, [&](const Batches& at) {
    return cost_of(options, at).cwiseProduct(result.plan).sum();
  });
}

TEST_CASE("the joint step takes weights, and its last plan serves other outputs", "[adapt]") {
  const JointTransport options = GENERATE(from_range(joint_settings));
  const Batches clean = draw_batches(1, 9, 7);
  const Batches distorted = draw_batches(5, 9, 7);
  const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(9, 1, 9) / 45;
  JointStep step(options);
  const auto follow = [&](const Batches& at) -> const StepResult& {
    return step.with_last_plan(at.source, at.classes, at.target);
  };
  CHECK_REFUSED("the last plan is 0 x 0", follow(clean));

  const Matrix plan = step(clean.source, clean.classes, clean.target, {}, weights).plan;
  const Answer expected =
      solve(Instance{cost_of(options, clean), weights, kantor::uniform(7), options.rule},
            options.epsilon > 0 ? method_of(BackEnd::sinkhorn, options.epsilon) : AnyBackend{});
  CHECK(distance(plan, expected.plan) <= 1e-5);
  check_gradients(follow(distorted), distorted,
                  [&](const Batches& at) { return cost_of(options, at).cwiseProduct(plan).sum(); });
}

TEST_CASE("the Gromov step solves its stated problem and has its gradients", "[adapt]") {
  const GromovTransport options{.alpha = 0.4,
                                .loss = GENERATE(Loss::squared, Loss::absolute),
                                .rule = GENERATE(from_range(rules)),
                                .offset = -1.5,
                                .normalise = GENERATE(false, true),
                                .steps = 1000};
  const Batches batches = draw_batches(2, 9, 7, 2);
  GromovStep step(options);
  const StepResult& result = step(batches.source, batches.classes, batches.target);

  GromovInstance problem = problem_of(options, batches);
  problem.rule = options.rule;
  REQUIRE(result.status == Status::converged);
  CHECK(result.mass > 0.1);
  CHECK(solve(problem, {}, {.max_iterations = 0, .start = result.plan}).status ==
        Status::converged);
  check_gradients(result, batches, [&](const Batches& at) {
    return objective_of(problem_of(options, at), {}, result.plan);
  });
}

TEST_CASE("the Gromov step's last plan serves other outputs for the same points", "[adapt]") {
  const GromovTransport options{.loss = GENERATE(Loss::squared, Loss::absolute)};
  const Batches clean = draw_batches(2, 9, 7, 2);
  const Batches distorted = draw_batches(5, 9, 7, 2);
  GromovStep step(options);
  const auto follow = [&](const Batches& at) -> const StepResult& {
    return step.with_last_plan(at.source, at.classes, at.target);
  };
  CHECK_REFUSED("the last plan is 0 x 0", follow(clean));
  const Matrix plan = step(clean.source, clean.classes, clean.target).plan;
  const StepResult& result = follow(distorted);
  CHECK(result.plan == plan);
  CHECK_THAT(result.mass, WithinRel(0.7, 1e-12));
  check_gradients(result, distorted, [&](const Batches& at) {
    return objective_of(problem_of(options, at), {}, plan);
  });
}

TEST_CASE("for one plan, a Gromov step without matrices has the dense loss and gradients",
          "[adapt]") {
  const GromovTransport options{.alpha = 0.4,
                                .loss = Loss::squared,
                                .rule = GENERATE(from_range(rules)),
                                .offset = -1.5,
                                .normalise = GENERATE(false, true)};
  Batches batches = draw_batches(2, 30, 23, 20);
  batches.target.embeddings.row(1) = batches.target.embeddings.row(0);
  GromovStep step(options);
  const StepResult dense = step(batches.source, batches.classes, batches.target);
  REQUIRE(dense.mass > 0.1);
  CHECK(dense.sparse_plan.size() == 0);

  const Lowered large(kantor::detail::tuning::most_stored_points, 0);
  const StepResult& streamed = step.with_last_plan(batches.source, batches.classes, batches.target);

  CHECK_THAT(streamed.loss, WithinRel(dense.loss, 1e-12));
  CHECK(streamed.source.embeddings.isApprox(dense.source.embeddings, 1e-12));
  CHECK(streamed.target.embeddings.isApprox(dense.target.embeddings, 1e-12));
  CHECK(streamed.target.probabilities == dense.target.probabilities);
}

TEST_CASE("a large Gromov step takes the dense one's steps, and may leave its plan sparse",
          "[adapt]") {
  const GromovTransport options{.alpha = 0.4,
                                .loss = Loss::squared,
                                .rule = GENERATE(from_range(rules)),
                                .offset = -1.5,
                                .normalise = GENERATE(false, true)};
  const Batches batches = draw_batches(2, 9, 7, 2);
  const Classes known{{2, -1, 0, -1, -1, -1, -1}};
  GromovStep step(options);
  const auto solve = [&] { return step(batches.source, batches.classes, batches.target, known); };
  const StepResult dense = solve();
  REQUIRE(dense.mass > 0.1);
  {
    const Lowered large(kantor::detail::tuning::most_stored_points, 0);
    CHECK(solve().plan.isApprox(dense.plan, 1e-6));

    const Lowered huge(kantor::detail::most_entries_of_a_dense_step, 0);
    const StepResult result = solve();
    CHECK(result.plan.size() == 0);
    CHECK(Matrix(result.sparse_plan).isApprox(dense.plan, 1e-6));
    check_gradients(result, batches, [&](const Batches& at) {
      return objective_of(problem_of(options, at), {}, Matrix(result.sparse_plan));
    });
    CHECK(step.with_last_plan(batches.source, batches.classes, batches.target).loss == result.loss);
    const Batches fewer = draw_batches(2, 8, 7, 2);
    CHECK_REFUSED("the last plan is 9 x 7",
                  step.with_last_plan(fewer.source, fewer.classes, fewer.target));
  }
  const StepResult again = solve();
  CHECK((again.plan == dense.plan && again.sparse_plan.size() == 0));
}

TEST_CASE("known classes forbid pairs, and may leave no plan", "[adapt]") {
  Batches batches = draw_batches(3, 6, 6);
  batches.target.embeddings.row(1) = batches.target.embeddings.row(0);
  const auto check = [&](auto step) {
    const Classes known{{2, -1, 0, -1, -1, 2}};
    const StepResult& result = step(batches.source, batches.classes, batches.target, known);
    CHECK(result.target.embeddings.allFinite());
    for (const int j : {0, 2, 5}) {
      CHECK_THAT(result.plan(known[j], j) + result.plan(known[j] + 3, j),
                 WithinRel(1.0 / 6, 1e-12));
    }
    const StepResult& none =
        step(batches.source, batches.classes, batches.target, Classes::Zero(6));
    CHECK(none.status == Status::infeasible);
    CHECK((none.loss == 0 && none.plan.isZero(0) && none.target.probabilities.isZero(0)));
  };
  check(JointStep(deepjdot()));
  check(GromovStep({.rule = kantor::Balanced{}}));
}

TEST_CASE("a step whose solve does not converge says so, and has its plan's gradients", "[adapt]") {
  const Batches batches = draw_batches(1, 9, 7);
  JointTransport options = deepjdot();
  options.epsilon = 1e-18;  // below the rounding of the costs
  JointStep step(options);
  const StepResult& result = step(batches.source, batches.classes, batches.target);

  CHECK((result.status == Status::stalled || result.status == Status::iteration_limit));
  check_gradients(result, batches, [&](const Batches& at) {
    return cost_of(options, at).cwiseProduct(result.plan).sum();
  });
}

TEST_CASE("cross-entropy is a mean over the known points", "[adapt]") {
  Matrix gradient = Matrix::Ones(3, 2);
  const double loss =
      cross_entropy(Matrix{{0.25, 0.75}, {1, 0}, {0.5, 0.5}}, Classes{{0, -1, 1}}, gradient);
  CHECK_THAT(loss, WithinRel(std::log(8) / 2, 1e-15));
  CHECK(gradient == Matrix{{-1, 1}, {1, 1}, {1, 0}});
}

#ifdef KANTOR_COUNTS_ALLOCATIONS
TEST_CASE("a warm step allocates nothing", "[adapt]") {
  const auto allocations_once_warm = [](auto step) {
    std::int64_t made = 0;
    for (int seed = 0; seed < 60; ++seed) {
      const Batches batches = draw_batches(seed, 60, 60);
      const std::int64_t before = allocations();
      step(batches.source, batches.classes, batches.target);
      if (seed >= 30) made += allocations() - before;
    }
    return made;
  };
  for (const JointTransport& options : joint_settings)
    CHECK(allocations_once_warm(JointStep(options)) == 0);
  CHECK(allocations_once_warm(GromovStep()) == 0);
}
#endif

TEST_CASE("a step names what it refuses", "[adapt]") {
  const auto attempt = [](const auto& spoil, const JointTransport& options = {}) {
    Batches batches = draw_batches(4, 5, 4);
    spoil(batches);
    JointStep{options}(batches.source, batches.classes, batches.target);
  };
  CHECK_REFUSED("not a logit", attempt([](auto& b) { b.target.probabilities(1, 2) = -3; }));
  CHECK_REFUSED("source.embeddings(2, 1)",
                attempt([](auto& b) { b.source.embeddings(2, 1) = inf; }));
  CHECK_REFUSED("source_classes[1] is 3", attempt([](auto& b) { b.classes[1] = 3; }));
  CHECK_REFUSED("share a space", attempt([](auto& b) { b.target.embeddings.setOnes(4, 2); }));
  CHECK_REFUSED("must be 5 x 3", attempt([](auto& b) { b.source.probabilities = {}; }));
  CHECK_NOTHROW(attempt([](auto& b) { b.source.probabilities = {}; }, deepjdot()));
  CHECK_REFUSED("beta is -1", attempt([](auto&) {}, {.beta = -1}));
}

}  // namespace testing
