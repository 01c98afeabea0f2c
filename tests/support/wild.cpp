#include "support/wild.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace testing {
namespace {

double decades(Generator& generator, double low, double high) {
  return std::pow(10, generator.uniform(low, high));
}

/// Cauchy's distribution, at the scale of the unit cube.
Eigen::MatrixXd cauchy_points(Generator& generator, int count, int dimension) {
  return 0.1 * (std::numbers::pi * (generator.matrix(count, dimension).array() - 0.5)).tan();
}

Clouds wild_points(Generator& generator, Wildness wildness, int rows, int cols, int dimension) {
  const Layout layout = wildness == Wildness::duplicates ? Layout::duplicates : Layout::blob;
  Clouds clouds = draw_clouds(generator, layout, rows, cols, dimension);
  auto& [x, y] = clouds;
  const int shared = std::min(rows, cols);
  if (wildness == Wildness::heavy_tails || wildness == Wildness::twin_tails) {
    x = cauchy_points(generator, rows, dimension);
    y = cauchy_points(generator, cols, dimension);
  }
  if (wildness == Wildness::twin_tails)
    y.topRows(shared) = x.topRows(shared) + 0.02 * generator.matrix(shared, dimension);
  if (wildness == Wildness::far_point)
    (generator.chance(0.5) ? x : y).row(0).array() += decades(generator, 1, 3);
  const int groups =
      wildness == Wildness::far_clusters ? 3 : (wildness == Wildness::far_pair ? 1 : 0);
  const int size = wildness == Wildness::far_pair ? 1 : shared / 4;
  for (int group = 0; group < groups; ++group) {
    const Eigen::RowVectorXd away =
        decades(generator, 1, size == 1 ? 4 : 2) * generator.matrix(1, dimension);
    x.middleRows(group * size, size).rowwise() += away;
    y.middleRows(group * size, size).rowwise() += away;
  }
  return clouds;
}

}  // namespace

Eigen::VectorXd draw_wild_weights(Generator& generator, int size) {
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(size);
  const int family = generator.integer(0, 3);
  if (family == 1) weights = generator.weights(size);
  for (double& weight : weights) {
    if (family >= 2) weight = decades(generator, family == 2 ? -3 : -12, 0);
  }
  if (family > 0 && size > 1 && generator.chance(0.2)) weights[size - 1] = 0;
  return weights / weights.sum();
}

WildCloud draw_wild_cloud(Generator& generator, int most_points, RuleKind kind) {
  WildCloud wild;
  wild.wildness = static_cast<Wildness>(generator.integer(0, 6));
  int rows = generator.integer(most_points / 2, most_points);
  int cols = generator.chance(0.5) ? rows : generator.integer(5, most_points);
  if (generator.chance(0.5)) std::swap(rows, cols);
  const int dimension =
      std::array{1, 2, 2, 3, 9}.at(static_cast<std::size_t>(generator.integer(0, 4)));
  wild.clouds = wild_points(generator, wild.wildness, rows, cols, dimension);
  if (generator.chance(0.3))
    wild.metric = generator.chance(0.5) ? Metric::euclidean : Metric::manhattan;
  wild.offset = kind == RuleKind::elastic ? -0.1 * dimension : 0;
  wild.epsilon = dimension * decades(generator, -3.5, -0.5);

  Instance& instance = wild.instance;
  instance.cost = pairwise(wild.clouds.x, wild.clouds.y, wild.metric).array() + wild.offset;
  instance.a = draw_wild_weights(generator, rows);
  instance.b = draw_wild_weights(generator, cols);
  if (rows == cols && generator.chance(0.6)) {
    // Far points then have partners of their own weight, or of very nearly that.
    instance.b = instance.a;
    const double moved =
        generator.chance(0.5) ? 0 : decades(generator, -9, -4) * instance.b.head(1).sum();
    instance.b[0] -= moved;
    instance.b[cols - 1] += moved;
    if (generator.chance(0.5)) std::swap(instance.a, instance.b);
  }
  const double tau = generator.chance(0.7) ? decades(generator, -1, 2) : decades(generator, 2, 12);
  if (kind == RuleKind::partial)
    instance.rule = kantor::Partial{generator.chance(0.3) ? 1 : generator.uniform(0.3, 1)};
  if (kind == RuleKind::elastic) instance.rule = kantor::Elastic{generator.chance(0.5)};
  if (kind == RuleKind::kl) instance.rule = kantor::Unbalanced{tau};
  if (kind == RuleKind::l2)
    instance.rule = kantor::Unbalanced{tau * rows, tau * rows, kantor::Divergence::l2};
  if (kind == RuleKind::tv) instance.rule = kantor::Unbalanced{tau, tau, kantor::Divergence::tv};
  return wild;
}

}  // namespace testing
