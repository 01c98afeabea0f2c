// The trainers, on clusters whose right answer is known.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kantor/adapt.hpp"
#include "support/checks.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using namespace kantor::adapt;
using kantor::Loss;

struct Clusters {
  Matrix points;
  Labels labels;

  /// The labels of the first `count` points, and -1 for the rest.
  [[nodiscard]] Labels known(int count) const {
    Labels some = labels;
    some.tail(some.size() - count).setConstant(-1);
    return some;
  }
  [[nodiscard]] double accuracy(const auto& trained) const {
    return (trained.predict(points).array() == labels.array()).template cast<double>().mean();
  }
};

/// Of four clusters round a circle, turned by `turn` of the angle between two of them.
Clusters draw_clusters(int seed, int count, double turn, int classes = 4, int dimension = 2) {
  const Labels names{{40, -7, 5'000'000'000, 0}};
  Generator generator(seed);
  Clusters clusters{0.5 * (generator.matrix(count, dimension) - generator.matrix(count, dimension)),
                    Labels(count)};
  for (int i = 0; i < count; ++i) {
    const double angle = (i % classes + turn) * std::numbers::pi / 2;
    clusters.points.row(i).head(2) += 2 * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
    clusters.labels[i] = names[i % classes];
  }
  return clusters;
}

/// A caller's `Classifier`: the nearest weighted mean.
class NearestMean {
 public:
  void fit(const Matrix& points, const Matrix& targets, const Eigen::VectorXd& weights) {
    const Matrix shares = weights.asDiagonal() * targets;
    means_ = shares.colwise().sum().cwiseInverse().asDiagonal() * shares.transpose() * points;
  }
  [[nodiscard]] Matrix scores(const Matrix& points) const {
    Matrix scores(points.rows(), means_.rows());
    for (int k = 0; k < means_.rows(); ++k) {
      scores.col(k) = (-(points.rowwise() - means_.row(k)).rowwise().squaredNorm()).array().exp();
    }
    return scores;
  }

 private:
  Matrix means_;
};

/// A faulty `Classifier`, which gives one score however many classes there are.
struct OneScore {
  void fit(const Matrix& /*points*/, const Matrix& /*targets*/,
           const Eigen::VectorXd& /*weights*/) {}
  [[nodiscard]] static Matrix scores(const Matrix& points) {
    return Matrix::Ones(points.rows(), 1);
  }
};

/// A caller's `Network`, which notes the batches that it sees.
struct Watcher : Perceptron {
  std::vector<FloatMatrix> batches;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): trainers are templates.
  const Outputs& forward(const FloatMatrix& points) {
    batches.push_back(points);
    return Perceptron::forward(points);
  }
};

/// An `AugmentingNetwork` on a line, whose distortion swaps its two classes. It never learns.
struct Turner {
  Outputs outputs;
  /// Minus the last gradient in the probabilities.
  Matrix pulls;

  void initialise(int /*features*/, int /*classes*/, std::uint64_t /*seed*/) {}
  [[nodiscard]] static bool augments() { return true; }
  [[nodiscard]] static Matrix scores(const Matrix& points) {
    const Matrix odds = (points * Matrix{{1, -1}}).array().exp();
    return odds.array().colwise() / odds.array().rowwise().sum();
  }
  const Outputs& preview(const FloatMatrix& points) {
    return outputs = {points.cast<double>(), scores(points.cast<double>())};
  }
  const Outputs& forward(const FloatMatrix& points) { return preview(-points); }
  void descend(const Outputs& gradient, double /*schedule*/) { pulls = -gradient.probabilities; }
};

}  // namespace

TEST_CASE("with augmentation, the plan is of clean points and the loss of distorted ones",
          "[adapt]") {
  const Matrix points{{1}, {-1}};
  const Labels labels{{0, 1}};
  const Turner model =
      train_deep_fgw_jdot<Turner>(Domains(points, labels, points, Labels{{0, -1}}),
                                  {.transport = {.alpha = 0}, .learns_known_labels = false},
                                  {.steps = 1, .batch = 2, .scaling = Scaling::none})
          .model;
  // Each point is pulled to its true class, which its distorted copy finds unlikely.
  for (int j = 0; j < 2; ++j) {
    const int own = model.outputs.embeddings(j, 0) < 0 ? 0 : 1;
    CHECK(model.pulls(j, own) > 0.2 / model.outputs.probabilities(j, own) - 1e-9);
    CHECK(model.pulls(j, 1 - own) == 0);
  }
}

TEST_CASE("a joint plan is of clean points, but as published of distorted ones", "[adapt]") {
  const Matrix points{{1}, {-1}};
  const Domains domains(points, Labels{{0, 1}}, 3 * points);
  Training training = Training::as_published();
  training.steps = 1;
  training.batch = 2;
  training.scaling = Scaling::none;
  training.clean_plans = GENERATE(false, true);
  const Turner model =
      train_joint<Turner>(domains, {LabelCost::cross_entropy, 0, 1, kantor::Balanced{}, 0},
                          training)
          .model;
  for (int j = 2; j < 4; ++j) {
    const int seeming = model.outputs.embeddings(j, 0) > 0 ? 0 : 1;
    CHECK((model.pulls(j, seeming) == 0) == training.clean_plans);
    CHECK((model.pulls(j, 1 - seeming) > 0) == training.clean_plans);
  }
}

TEST_CASE("ELOT's defaults suit many classes and features, also if the target lacks most",
          "[adapt]") {
  constexpr int classes = 24;
  constexpr int features = 64;
  const int present = classes / GENERATE(1, 3);
  Generator generator(7);
  const auto noise = [&](int rows) {
    return Matrix(generator.matrix(rows, features) - generator.matrix(rows, features));
  };
  const Matrix centres = noise(classes);
  const auto draw = [&](const Matrix& means) {
    const auto count = static_cast<int>(means.rows());
    return Clusters{means.replicate(12, 1) + 1.4 * noise(12 * count),
                    Labels::LinSpaced(count, 0, count - 1).replicate(12, 1)};
  };
  const Clusters source = draw(centres);
  const Clusters target = draw(centres.topRows(present) + 1.2 * noise(present));
  const Domains domains(source.points, source.labels, target.points);

  const double baseline = target.accuracy(train_source_only(domains, {}, Ridge()));
  const auto trained = train_joint(domains, elot(), {.steps = 400});

  REQUIRE(baseline < 0.98);
  CHECK(target.accuracy(trained) > 0.98);
  CHECK(trained.report.mass > 0.5);
  CHECK(kantor::detail::Schedule({}, domains).steps == 45 * classes);
}

TEST_CASE("ELOT keeps classes that only two of many features show, and only together", "[adapt]") {
  Generator generator(GENERATE(1, 2));
  const auto draw = [&](double shift) {
    Matrix x = generator.matrix(800, 40) - generator.matrix(800, 40);
    x.leftCols(2).array() += x.leftCols(2).array().sign();
    return Clusters{x.array() + shift, (x.col(0).array() * x.col(1).array() > 0).cast<Label>()};
  };
  const Clusters source = draw(0);
  const Clusters target = draw(0.1);
  CHECK(target.accuracy(train_joint(Domains(source.points, source.labels, target.points))) > 0.97);
}

TEST_CASE("every joint method follows clusters that have moved", "[adapt]") {
  const Clusters source = draw_clusters(1, 200, 0);
  const Clusters target = draw_clusters(2, 200, 0.42);
  const Domains domains(source.points, source.labels, target.points);
  const Clusters fresh = draw_clusters(3, 400, 0.42);
  const double baseline = fresh.accuracy(train_source_only(domains));
  REQUIRE(baseline < 0.92);
  for (const JointTransport& transport : {elot(), deepjdot(), jumbot(), m_pot(0.9)}) {
    const auto trained = train_joint(domains, transport);
    CHECK(fresh.accuracy(trained) > baseline + 0.05);
    CHECK(trained.report.transport_steps == 450);
    CHECK(trained.report.mass > 0.3);
  }
}

TEST_CASE("ELOT leaves absent classes alone, where DeepJDOT fills them", "[adapt]") {
  const Clusters source = draw_clusters(1, 200, 0);
  const Clusters target = draw_clusters(2, 200, 0.2, 2);
  const Domains domains(source.points, source.labels, target.points);
  CHECK(target.accuracy(train_joint(domains)) > 0.97);
  CHECK(target.accuracy(train_joint(domains, deepjdot())) < 0.9);
}

TEST_CASE("known labels never leave a balanced batch without a plan", "[adapt]") {
  const Clusters source = draw_clusters(1, 40, 0);
  const Clusters target = draw_clusters(2, 40, 0.3, 2);
  const Domains domains(source.points, source.labels, target.points, target.labels);
  CHECK_THAT(train_joint(domains, deepjdot(), {.steps = 40, .batch = 7}).report.mass,
             WithinRel(1, 1e-9));
  CHECK_THAT(train_joint(Domains(source.points, source.labels, target.points, target.known(1)),
                         m_pot(1), {.steps = 200, .batch = 7})
                 .report.mass,
             WithinRel(1, 1e-9));
  CHECK_THAT(train_deep_fgw_jdot(domains, DeepFgwJdot::as_published(), {.steps = 40, .batch = 7})
                 .report.mass,
             WithinRel(1, 1e-9));
  CHECK_THAT(train_fgw_jdot(domains, {.rule = kantor::Balanced{}}).report.mass, WithinRel(1, 1e-9));
  CHECK_REFUSED("no plan", train_gw_otda(domains, Matching::as_published()));
}

TEST_CASE("a caller's network gets class-balanced source batches", "[adapt]") {
  const Matrix source = Eigen::VectorXd::LinSpaced(50, 0, 49);
  const Labels labels = (source.array() < 2).cast<Label>();
  const auto trained = train_joint(Domains(source, labels, Matrix::Constant(9, 1, 20)), elot(),
                                   {.steps = 8, .batch = 10, .scaling = Scaling::none},
                                   Watcher{Perceptron({.rate = 1e-4}), {}});
  REQUIRE(trained.model.batches.size() == 8);
  for (const FloatMatrix& batch : trained.model.batches)
    CHECK((batch.topRows(10).array() < 2).count() == 5);
  CHECK(trained.model.batches.back().rows() == 20);
}

TEST_CASE("training is fixed by its seed, reports its mass and can be stopped", "[adapt]") {
  const Clusters source = draw_clusters(1, 60, 0);
  const Domains domains(source.points, source.labels, draw_clusters(2, 60, 0.2).points);
  const auto scores = [&](std::uint64_t seed) {
    return train_joint(domains, elot(), {.steps = 40, .seed = seed}).scores(source.points);
  };
  CHECK(scores(1) == scores(1));
  CHECK(scores(1) != scores(2));

  CHECK(train_joint(domains, {.beta = 0, .epsilon = 0}, {.steps = 40}).report.moved_nothing);
  CHECK_FALSE(train_joint(domains, {.epsilon = 0}, {.steps = 40}).report.moved_nothing);

  const auto until_transport = [](const TrainingProgress& progress) {
    return !progress.transports;
  };
  const TrainingReport report =
      train_joint(domains, elot(), {.on_progress = until_transport}).report;
  CHECK((report.stopped && report.steps == 151 && report.transport_steps == 1));
}

TEST_CASE("the Gromov methods label a target in another space", "[adapt]") {
  const Clusters source = draw_clusters(1, 120, 0);
  const Clusters target = draw_clusters(2, 100, 1.5, 4, 5);
  const Clusters fresh = draw_clusters(3, 200, 1.5, 4, 5);
  const Domains domains(source.points, source.labels, target.points, target.known(8));
  CHECK(fresh.accuracy(train_gw_otda(domains)) > 0.98);
  CHECK(fresh.accuracy(train_fgw_jdot(domains)) > 0.98);
  CHECK(fresh.accuracy(train_fgw_jdot(domains, {.rule = kantor::Elastic{}, .offset = -3})) > 0.98);
  CHECK(fresh.accuracy(train_fgw_jdot(domains, {}, NearestMean())) > 0.98);
  CHECK(fresh.accuracy(train_target_only(domains, {}, NearestMean())) > 0.98);
  CHECK(fresh.accuracy(train_deep_fgw_jdot(domains, {}, {.steps = 150, .batch = 20})) > 0.98);
  CHECK(train_fgw_jdot(domains, {.rule = kantor::Elastic{}}).report.moved_nothing);

  const auto sampled = train_fgw_jdot(domains, {.max_points = 40});
  CHECK(fresh.accuracy(sampled) > 0.98);
  const Labels carried = transfer_labels(sampled.plan, source.labels).labels;
  CHECK((carried.array() != -1).count() <= 40);
  CHECK((carried.array() == target.labels.array()).count() >= 28);
}

TEST_CASE("a shallow method is heard within a matching, and a stop there leaves a model",
          "[adapt][control]") {
  const Lowered<double> always(kantor::detail::reminder_period, 0);
  const Clusters source = draw_clusters(1, 120, 0);
  const Clusters target = draw_clusters(2, 100, 1.5, 4, 5);
  const int known = GENERATE(0, 8);
  const Domains domains(source.points, source.labels, target.points, target.known(known));
  std::vector<int> heard;
  bool go_on = true;
  const Matching listening{.on_progress = [&](const TrainingProgress& progress) {
    heard.push_back(progress.step);
    return go_on;
  }};

  CHECK(train_fgw_jdot(domains, listening).plan.isApprox(train_fgw_jdot(domains).plan, 0));
  CHECK((heard.front() == 0 && heard.back() == 3 && std::ranges::is_sorted(heard)));

  heard.clear();
  go_on = false;
  const auto stopped = train_fgw_jdot(domains, listening);
  CHECK(heard == std::vector{0});
  CHECK((stopped.report.stopped && stopped.report.steps == 1));
  CHECK_THAT(stopped.plan.sum(), WithinRel(known > 0 ? 0.7 : 1, 1e-9));
  CHECK(stopped.scores(target.points).allFinite());
  if (known > 0) CHECK(target.accuracy(stopped) > 0.98);
}

TEST_CASE("with no known label, the Gromov methods match clusters by their shapes", "[adapt]") {
  Clusters source = draw_clusters(1, 90, 0, 3);
  for (int i = 0; i < 90; i += 3) source.points(i, 0) += 1;
  Clusters target = source;
  target.points = Matrix{source.points * Matrix{{0.6, 0, 0.8}, {0, 1, 0}}}.colwise().reverse();
  target.labels.reverseInPlace();
  const Domains domains(source.points, source.labels, target.points);
  for (const Matching& options : {Matching{}, Matching::as_published()}) {
    CHECK(target.accuracy(train_gw_otda(domains, options)) == 1);
    CHECK(target.accuracy(train_fgw_jdot(domains, options)) == 1);
  }
}

TEST_CASE("under the squared loss, the shallow methods match as well without matrices", "[adapt]") {
  Clusters source = draw_clusters(1, 90, 0, 3);
  for (int i = 0; i < 90; i += 3) source.points(i, 0) += 1;
  Clusters target = source;
  target.points = Matrix{source.points * Matrix{{0.6, 0, 0.8}, {0, 1, 0}}}.colwise().reverse();
  target.labels.reverseInPlace();
  // One known label only forbids pairs, and six guide the matching.
  const int known = GENERATE(0, 1, 6);
  Matching options{.loss = Loss::squared, .offset = 0.5, .normalise = GENERATE(false, true)};
  // A guided round starts from the label cost, under which the sources of a class tie. After the
  // first round, the rounding errors of the last plan decide among them.
  if (known == 6) options.rounds = 1;
  CAPTURE(known, options.normalise);
  const Domains domains(source.points, source.labels, target.points, target.known(known));
  const auto train = [&] {
    return std::pair{train_gw_otda(domains, options), train_fgw_jdot(domains, options)};
  };
  const auto dense = train();

  const Lowered large(kantor::detail::tuning::most_stored_points, 0);
  const auto unstored = train();

  CHECK(target.accuracy(unstored.first) == 1);
  CHECK(target.accuracy(unstored.second) == 1);
  CHECK(unstored.first.plan.isApprox(dense.first.plan, 1e-6));
  CHECK(unstored.second.plan.isApprox(dense.second.plan, 1e-6));
}

TEST_CASE("FGW-JDOT keeps all of many classes", "[adapt]") {
  Generator generator(6);
  const Matrix centres = 10 * generator.matrix(80, 40).array() - 5;
  const Labels labels = Labels::LinSpaced(80, 0, 79).replicate(4, 1);
  const Clusters target{centres.replicate(4, 1) + 2 * generator.matrix(320, 40), labels};
  const Domains domains(centres.replicate(4, 1) + 2 * generator.matrix(320, 40), labels,
                        target.points, target.known(80));
  CHECK(target.accuracy(train_fgw_jdot(domains)) > 0.98);
}

TEST_CASE("a target that is all of one known class has a plan", "[adapt]") {
  const Clusters source = draw_clusters(1, 12, 0);
  const Clusters target = draw_clusters(2, 5, 0, 1);
  CHECK(target.accuracy(train_gw_otda(
            Domains(source.points, source.labels, target.points, target.labels))) == 1);
}

TEST_CASE("a baseline refuses a classifier whose scores have the wrong shape", "[adapt]") {
  const Clusters source = draw_clusters(1, 12, 0);
  const Domains domains(source.points, source.labels, source.points);
  CHECK_REFUSED("scores are 12 x 1, but must be 12 x 4", train_source_only<OneScore>(domains));
}

TEST_CASE("the trainers name what they refuse", "[adapt]") {
  const Clusters source = draw_clusters(1, 12, 0);
  const Clusters target = draw_clusters(2, 8, 0, 4, 3);
  const Domains apart(source.points, source.labels, target.points);
  const Domains together(source.points, source.labels, source.points);
  CHECK_REFUSED("source_labels has 8", Domains(source.points, target.labels, target.points));
  CHECK_REFUSED("target_labels has 12",
                Domains(source.points, source.labels, target.points, source.labels));
  CHECK_REFUSED("target_labels[0] is 3",
                Domains(source.points, source.labels, target.points, Labels::Constant(8, 3)));
  CHECK_REFUSED("target(0, 0)", Domains(source.points, source.labels, target.points / 0));
  CHECK_REFUSED("one space", train_joint(apart));
  CHECK_REFUSED("known target labels", train_target_only(apart));
  CHECK_REFUSED("known target labels", train_deep_fgw_jdot(apart));
  CHECK_REFUSED("at most 1", train_joint(together, m_pot(1.5), {.steps = 8}));
  CHECK_REFUSED("batch is 0", train_joint(together, elot(), {.batch = 0}));
  CHECK_REFUSED("lower its rate", train_source_only(together, {}, Perceptron({.rate = 1e9})));
  CHECK_REFUSED("trained on 3", train_gw_otda(apart).predict(source.points));
}

}  // namespace testing
