// Solves whose rows are divided among the ranks, against the whole problem.

#include <cmath>
#include <functional>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>

#include "kantor/interop/mpi.hpp"
#include "support/fuzz.hpp"
#include "support/rough_clouds.hpp"
#include "support/stops.hpp"
#include "world.hpp"

namespace testing {
namespace {

using Callable = std::function<double(int, int)>;

template <class Cost>
Answer solve_own(const Cost& cost, const Instance& own, const AnyBackend& method) {
  const auto result = kantor::mpi::solve(world(), cost, own.a, own.b, own.rule, method);
  // A test's stop is for the solve, not for reading a lazy plan.
  const kantor::detail::UnderWatch unwatched(nullptr);
  return answer_of(result);
}

Answer solve_own(const Instance& own, const AnyBackend& method, Form form = Form::column_major) {
  if (form == Form::column_major) return solve_own(own.cost, own, method);
  if (form == Form::sparse_columns) return solve_own(allowed_pairs(own.cost), own, method);
  return solve_own(Callable([&](int i, int j) { return own.cost(i, j); }), own, method);
}

Answer agreed(const Answer& own, const Share& share, Eigen::Index rows) {
  CHECK(same_on_all_ranks(own.g));
  CHECK(same_on_all_ranks(Eigen::Vector4d(own.cost, own.objective, own.marginal_error,
                                          static_cast<double>(own.iterations))));
  return joined(own, share, rows);
}

Answer solve_shared(const Instance& whole, const AnyBackend& method, Split split,
                    Form form = Form::column_major) {
  const Share share(whole.a.size(), split);
  return agreed(solve_own(share.of(whole), method, form), share, whole.a.size());
}

/// By the methods for large clouds.
Answer solve_shared(const RoughClouds& whole, Split split, int threads = 1) {
  const AsIfLarge large;
  const Share share(whole.instance.a.size(), split);
  const kantor::PointCloud own(whole.points.x.middleRows(share.first, share.count), whole.points.y,
                               whole.metric, whole.offset);
  const kantor::NetworkSimplex method{.threads = threads};
  return agreed(solve_own(own, share.of(whole.instance), method), share, whole.instance.a.size());
}

RoughClouds plane_clouds(int rows, int cols, RuleKind kind) {
  Generator generator(9);
  const Clouds points = draw_clouds(generator, Layout::blob, rows, cols, 2);
  const Metric metric = Metric::squared_euclidean;
  return {points, metric, 0,
          instance_on(generator, kantor::PointCloud(points.x, points.y).to_dense(), kind)};
}

/// Measures a rank's own work in checkpoints, of which there is one for so many steps.
class CountingCrew final : public kantor::detail::RankCrew {
 public:
  CountingCrew(const kantor::detail::Ranks& ranks, std::int64_t& count)
      : RankCrew(ranks, 1), count_(count) {}

  void apart(kantor::detail::FunctionView<void(int)> work) const override {
    RankCrew::apart([&](int threads) {
      const StopAtCheckpoint never;
      work(threads);
      count_ += never.checkpoints();
    });
  }

 private:
  std::int64_t& count_;
};

/// Fails at a given checkpoint of this rank, as an allocation near it might.
class FailAtCheckpoint final : public kantor::detail::WatchScope {
 public:
  explicit FailAtCheckpoint(int count) : WatchScope(true, 0), left_(count) {}

 private:
  void poll(double /*now*/) override {
    if (--left_ == 0) throw std::bad_alloc();
  }

  int left_;
};

}  // namespace

TEST_CASE("an intercommunicator is refused", "[mpi]") {
  world();
  if (world_size() < 2) return;
  const int half = world_rank() % 2;
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(world(), half, 0, &own);
  MPI_Intercomm_create(own, 0, world(), 1 - half, 0, &between);
  const Instance instance = Generator(1).plain(3, 3, RuleKind::balanced);

  CHECK_REFUSED("intercommunicator",
                kantor::mpi::solve(between, instance.cost, instance.a, instance.b));
  MPI_Comm_free(&between);
  MPI_Comm_free(&own);
}

TEST_CASE("the ranks find the plan of a single process") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(from_range(all_rules));
  const Split split = GENERATE(from_range(all_splits));
  const int rows = GENERATE(1, 3, 70);
  CAPTURE(back_end, kind, split, rows);
  const Instance instance = Generator(rows).plain(rows, 45, kind);
  const AnyBackend method = method_of(back_end);

  const Answer answer = solve_shared(instance, method, split);

  CHECK(faults(instance, method, answer) == no_faults);
  CHECK(distance(answer.plan, solve(instance, method).plan) < same_plan);
}

TEST_CASE("weights that are left out are equal over the rows of all the ranks") {
  const Instance whole{Generator(2).matrix(23, 9), kantor::uniform(23), kantor::uniform(9)};
  const Instance own = Share(23, GENERATE(from_range(all_splits))).of(whole);
  const kantor::Sinkhorn method{.epsilon = 0.05};
  const kantor::Partial rule{0.5};
  // The rule and the back end also bring `kantor::solve` into view.
  using kantor::mpi::solve;

  CHECK(identical(answer_of(solve(world(), own.cost)), solve_own(own, {})));
  CHECK(identical(answer_of(solve(world(), own.cost, method)), solve_own(own, method)));
  CHECK(
      identical(answer_of(solve(world(), own.cost, own.a, own.b, method)), solve_own(own, method)));
  CHECK(identical(answer_of(solve(world(), own.cost, rule, method)),
                  answer_of(solve(world(), own.cost, own.a, own.b, rule, method))));
}

TEST_CASE("the ranks solve awkward problems, or agree that there is no plan") {
  const int seed = GENERATE(range(0, 120));
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  Generator generator(seed);
  const int rows = generator.integer(1, 30);
  const int cols = generator.integer(1, 30);
  const Instance instance = generator.awkward(rows, cols, static_cast<RuleKind>(seed % rule_kinds));
  const auto split = static_cast<Split>(generator.integer(0, 3));
  const auto form = static_cast<Form>(2 * generator.integer(0, 2));
  CAPTURE(seed, back_end, split, form);
  const AnyBackend method =
      back_end == BackEnd::simplex
          ? AnyBackend{}
          : AnyBackend{kantor::Sinkhorn{.epsilon = 0.1 * used_spread(instance)}};

  CHECK(faults(instance, method, solve_shared(instance, method, split, form)) == no_faults);
}

TEST_CASE("the ranks solve matrices that are large enough to start from a sample") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const RuleKind kind = GENERATE(RuleKind::balanced, RuleKind::kl);
  CAPTURE(back_end, kind);
  Generator generator(1);
  const Clouds clouds = draw_clouds(generator, Layout::blob, 700, 650, 3);
  const Instance instance =
      instance_on(generator, pairwise(clouds.x, clouds.y, Metric::squared_euclidean), kind);
  const AnyBackend method = method_of(back_end, 0.002);

  CHECK(faults(instance, method, solve_shared(instance, method, Split::uneven)) == no_faults);
}

TEST_CASE("the ranks solve clouds, of which some shares are stored and some are not") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  CAPTURE(back_end);
  Generator generator(2);
  const Clouds clouds = draw_clouds(generator, Layout::blob, 4700, 2100, 2);
  const Instance whole{{}, generator.weights(4700), generator.weights(2100)};
  const Share share(4700, Split::uneven);
  const kantor::PointCloud own(clouds.x.middleRows(share.first, share.count), clouds.y);
  const kantor::PointCloud cloud(clouds.x, clouds.y);
  const auto check = [&](const auto& method, double accuracy) {
    const auto result = kantor::mpi::solve(world(), own, whole.a.segment(share.first, share.count),
                                           whole.b, kantor::Balanced{}, method);
    const auto single = kantor::solve(cloud, whole.a, whole.b, method);
    const Eigen::MatrixXd images = single.plan * clouds.y;
    CHECK(result.status == Status::converged);
    CHECK_THAT(result.objective, WithinRel(single.objective, accuracy));
    CHECK(distance(result.plan * clouds.y, images.middleRows(share.first, share.count)) < accuracy);
  };

  if (back_end == BackEnd::simplex) {
    check(kantor::NetworkSimplex{}, 1e-10);
  } else {
    check(kantor::Sinkhorn{.epsilon = 0.005}, 1e-4);
  }
}

TEST_CASE("the ranks solve rough clouds in few dimensions, cell by cell") {
  const RuleKind kind = GENERATE(from_range(all_rules));
  for (const int seed : fuzz_seeds(0, 8)) {
    Generator generator(seed);
    const int rows = generator.integer(10, 120);
    const int cols = generator.integer(10, 120);
    const RoughClouds whole = draw_rough_clouds(generator, rows, cols, 1 + seed % 3, kind);
    const Split split = generator.one_of(all_splits);
    CAPTURE(kind, seed, split);

    CHECK(faults(whole.instance, {}, solve_shared(whole, split, 1 + seed % 2)) == no_faults);
  }
}

TEST_CASE("each rank does its share of the cells, and together they leave the simplex nothing") {
  namespace detail = kantor::detail;
  Generator generator(10);
  const Clouds points = draw_clouds(generator, Layout::blob, 3000, 3000, 2);
  const kantor::PointCloud cloud(points.x, points.y);
  detail::Problem problem;
  detail::read_weights(kantor::uniform(3000), kantor::uniform(3000), problem);
  const double optimum = kantor::solve(cloud).objective;
  const auto own_work_on = [&](MPI_Comm communicator) {
    const detail::Ranks ranks(communicator);
    std::int64_t work = 0;
    const CountingCrew crew(ranks, work);
    const detail::CostAdapter<kantor::PointCloud<>> cost(cloud, 3000, 3000);
    const kantor::Summary summary = detail::SimplexEngine().solve(
        detail::DividedCloud(*cost.cloud->rows->cloud(), crew), problem, {.threads = 1}, nullptr);
    CHECK(summary.iterations == 0);
    CHECK_THAT(summary.objective, WithinRel(optimum, 1e-12));
    return static_cast<double>(work);
  };

  const double share = own_work_on(world()) / own_work_on(MPI_COMM_SELF);

  // The two largest cells of a level cannot go to more than two ranks.
  CHECK(share > 0.5 / world_size());
  CHECK(share < 0.25 + 1.0 / world_size());
}

TEST_CASE("clouds whose targets or metrics differ among the ranks are rows of one cost") {
  const AsIfLarge large;
  const RoughClouds drawn = plane_clouds(40, 30, RuleKind::balanced);
  const bool moved = GENERATE(false, true);
  const Share share(40, Split::even);
  const kantor::PointCloud own(
      drawn.points.x.middleRows(share.first, share.count),
      Eigen::MatrixXd(drawn.points.y * (is_last_rank() && moved ? -2.0 : 1.0)),
      is_last_rank() && !moved ? Metric::manhattan : Metric::squared_euclidean);
  Instance part = share.of(drawn.instance);
  part.cost = own.to_dense();

  CHECK_THAT(solve_own(own, part, {}).objective, WithinRel(solve_own(part, {}).objective, 1e-12));
}

TEST_CASE("a stop or a failure on one rank, in any cell or sweep, reaches all") {
  const RoughClouds whole = plane_clouds(60, 50, GENERATE(RuleKind::partial, RuleKind::kl));
  int stops = 0;
  int failures = 0;

  for (int last = 1;; last += 1 + last / 2, ++stops) {
    CAPTURE(last);
    std::optional<StopAtCheckpoint> stop;
    if (is_last_rank()) stop.emplace(last);
    const Answer answer = solve_shared(whole, Split::uneven);
    stop.reset();
    if (answer.status != Status::stopped) {
      CHECK(faults(whole.instance, {}, answer) == no_faults);
      break;
    }
    CHECK(well_formed(answer));
  }
  for (int count = 1;; count += 1 + count / 2, ++failures) {
    std::optional<FailAtCheckpoint> failure;
    if (is_last_rank()) failure.emplace(count);
    try {
      solve_shared(whole, Split::uneven);
      break;
    } catch (const std::exception& error) {
      CHECK_THAT(error.what(), ContainsSubstring("bad_alloc"));
    }
  }
  CHECK(stops > 5);
  CHECK(failures > 5);
}

TEST_CASE("invalid input on one rank is refused on all") {
  const AnyBackend method = method_of(GENERATE(from_range(all_back_ends)));
  const Instance whole = Generator(3).plain(12, 9, RuleKind::balanced);
  const auto message = [&](const auto& spoil) {
    Instance own = Share(12, Split::even).of(whole);
    if (is_last_rank()) spoil(own);
    return rejection([&] { solve_own(own, method); });
  };
  const std::string rank = "rank " + std::to_string(world_size() - 1) + ": ";

  CHECK_THAT(message([](Instance& own) { own.cost(1, 2) = NAN; }),
             ContainsSubstring(rank + "cost(1, 2) is nan"));
  CHECK_THAT(message([](Instance& own) { own.a[2] = -1; }),
             ContainsSubstring(rank + "source[2] is -1"));
  CHECK_THAT(message([](Instance& own) { own.cost.conservativeResize(Eigen::NoChange, 8); }),
             ContainsSubstring(rank));
  CHECK_THAT(message([](Instance& own) { own.a *= 2; }), ContainsSubstring("total"));
  if (world_size() > 1) {
    CHECK_THAT(message([](Instance& own) { own.b.reverseInPlace(); }),
               ContainsSubstring("target must be the same on all ranks"));
    CHECK_THAT(message([](Instance& own) { own.rule = kantor::Partial{0.5}; }),
               ContainsSubstring("rule must be the same on all ranks"));
  }
  CHECK(message([](Instance& /*own*/) {}) == "accepted");
}

TEST_CASE("ranks with different methods are refused") {
  const Instance own = Share(12, Split::even).of(Generator(4).plain(12, 9, RuleKind::balanced));
  const auto message = [&](const AnyBackend& last) {
    const AnyBackend method = is_last_rank() ? last : kantor::Sinkhorn{.epsilon = 1};
    return rejection([&] { solve_own(own, method); });
  };
  const auto refusal = ContainsSubstring(
      world_size() > 1 ? "the back end and its options must be the same" : "accepted");

  CHECK_THAT(message(kantor::Sinkhorn{.epsilon = -1}), ContainsSubstring("epsilon is -1"));
  CHECK_THAT(message(kantor::Sinkhorn{.epsilon = 2}), refusal);
  CHECK_THAT(message(kantor::NetworkSimplex{}), refusal);
  CHECK_REFUSED("MPI_COMM_NULL", kantor::mpi::solve(MPI_COMM_NULL, own.cost, own.a, own.b));
}

TEST_CASE("a cost that throws on one rank, early or late, throws on all") {
  const BackEnd back_end = GENERATE(from_range(all_back_ends));
  const int passes = GENERATE(0, 1);
  CAPTURE(back_end, passes);
  // The last rank's costs are too many to be stored, so they are asked for again.
  constexpr int n = 2100;
  const Share share(n, Split::last_has_all);
  const Instance own{{}, Eigen::VectorXd::Constant(share.count, 1.0 / n), kantor::uniform(n)};
  int calls = 0;
  const Callable cost = [&](int i, int j) {
    if (++calls > passes * n * n) throw std::domain_error("out of fuel");
    return std::abs(i - 2 * j) / 1000.0;
  };

  CHECK_THROWS_WITH(solve_own(cost, own, method_of(back_end)), ContainsSubstring("out of fuel"));
}

TEST_CASE("a callback on one rank stops all") {
  const Instance whole = Generator(5).plain(200, 200, RuleKind::balanced);
  AnyBackend method = method_of(GENERATE(from_range(all_back_ends)), 0.001);
  const auto stop = [](const kantor::Progress& /*progress*/) { return false; };
  if (is_last_rank()) std::visit([&](auto& options) { options.on_progress = stop; }, method);

  CHECK(solve_shared(whole, method, Split::even).status == Status::stopped);
}

TEST_CASE("a time limit on one rank stops all") {
  const Instance whole = Generator(5).plain(200, 200, RuleKind::balanced);
  AnyBackend method = method_of(GENERATE(from_range(all_back_ends)), 0.001);
  const auto [limit, status] =
      GENERATE(std::pair{0.0, Status::stopped}, std::pair{1e6, Status::converged});
  const double seconds = limit;
  if (is_last_rank()) std::visit([&](auto& options) { options.time_limit = seconds; }, method);

  CHECK(solve_shared(whole, method, Split::even).status == status);
}

TEST_CASE("a stop on one rank, at any checkpoint, gives all the same sane result") {
  const AnyBackend method = method_of(GENERATE(from_range(all_back_ends)), 0.005);
  const Form form = GENERATE(Form::column_major, Form::sparse_columns, Form::callable);
  const Instance whole = Generator(6).plain(90, 70, GENERATE(RuleKind::balanced, RuleKind::kl));
  int stops = 0;

  // The ranks agree on each status, so they leave the loop together.
  for (std::int64_t last = 1;; last += 1 + last / 4, ++stops) {
    CAPTURE(method.index(), form, last);
    std::optional<StopAtCheckpoint> stop;
    if (is_last_rank()) stop.emplace(last);
    const Answer answer = solve_shared(whole, method, Split::uneven, form);
    stop.reset();

    if (answer.status != Status::stopped) {
      CHECK(faults(whole, method, answer) == no_faults);
      break;
    }
    CHECK(well_formed(answer));
    CHECK_THAT(answer.plan.sum(), WithinAbs(answer.mass, 1e-5));
  }
  CHECK(stops > 5);
}

TEST_CASE("a rank's part of a stopped lazy plan knows its marginals") {
  const Instance own = Share(90, Split::even).of(Generator(6).plain(90, 70, RuleKind::balanced));
  const Callable cost = [&](int i, int j) { return own.cost(i, j); };

  for (std::int64_t last = 1;; last += 1 + last / 4) {
    const auto result = [&] {
      const StopAtCheckpoint stop(last, /*abrupt=*/true);
      return kantor::mpi::solve(world(), cost, own.a, own.b, kantor::Balanced{},
                                kantor::Sinkhorn{.epsilon = 0.005});
    }();
    const Eigen::MatrixXd plan = result.plan.to_dense();
    CHECK((plan.rowwise().sum() - result.plan.source_marginal()).norm() < 1e-9);
    CHECK((plan.colwise().sum().transpose() - result.plan.target_marginal()).norm() < 1e-9);
    if (result.status != Status::stopped) break;
  }
}

TEST_CASE("a failure on one rank, in any phase, is thrown on all") {
  const AnyBackend method = method_of(GENERATE(from_range(all_back_ends)), 0.005);
  const Instance own = Share(90, Split::even).of(Generator(6).plain(90, 70, RuleKind::balanced));
  int failures = 0;

  for (int count = 1;; count += 1 + count / 4, ++failures) {
    std::optional<FailAtCheckpoint> failure;
    if (is_last_rank()) failure.emplace(count);
    try {
      solve_own(own, method, Form::callable);
      break;
    } catch (const std::exception& error) {
      CHECK_THAT(error.what(), ContainsSubstring("bad_alloc"));
    }
  }
  CHECK(failures > 5);
  CHECK(same_on_all_ranks(Eigen::VectorXd::Constant(1, failures)));
}

TEST_CASE("an expression that throws on one rank as it is evaluated throws on all") {
  const Instance own = Share(12, Split::even).of(Generator(7).plain(12, 9, RuleKind::balanced));
  const auto cost = own.cost.unaryExpr(
      [](double entry) { return is_last_rank() ? throw kantor::OutOfMemory("no room") : entry; });

  CHECK_THROWS_AS(kantor::mpi::solve(world(), cost, own.a, own.b), kantor::OutOfMemory);
}

TEST_CASE("the ranks find the cost of clouds with a far pair") {
  constexpr int n = 2200;
  Generator generator(8);
  Eigen::MatrixXd x(n, 2);
  Eigen::MatrixXd y(n, 2);
  for (int k = 0; k < x.size(); ++k) {
    x(k) = generator.uniform(0, 1) + (k % n == 0 ? 1e4 : 0);
    y(k) = generator.uniform(0, 1) + (k % n == 0 ? 1e4 : 0);
  }
  const Share share(n, Split::uneven);
  const Eigen::VectorXd weights = kantor::uniform(n);
  const kantor::Sinkhorn method{.epsilon = 0.003};
  const auto cost_of = [&](MPI_Comm ranks, Eigen::Index first, Eigen::Index count,
                           Eigen::Index from) {
    const kantor::PointCloud own(x.middleRows(first, count),
                                 Eigen::MatrixXd(y.bottomRows(n - from)));
    const auto result =
        kantor::mpi::solve(ranks, own, weights.segment(first, count),
                           Eigen::VectorXd(weights.tail(n - from)), kantor::Balanced{}, method);
    CHECK(result.status == Status::converged);
    return result.cost;
  };

  // The far pair keeps to itself.
  const double apart = cost_of(MPI_COMM_SELF, 1, n - 1, 1) + (x - y).row(0).squaredNorm() / n;
  CHECK_THAT(cost_of(world(), share.first, share.count, 0), WithinRel(apart, 1e-4));
}

}  // namespace testing
