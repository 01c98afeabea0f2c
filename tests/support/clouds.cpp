#include "support/clouds.hpp"

#include <utility>

namespace testing {
namespace {

Eigen::MatrixXd draw_layout(Generator& generator, Layout layout, int count,
                            const Eigen::MatrixXd& sites) {
  Eigen::MatrixXd points = generator.matrix(count, sites.cols());
  const double share = generator.uniform(0.2, 0.8);
  for (auto point : points.rowwise()) {
    switch (layout) {
      case Layout::blob:
        point = point * generator.uniform() + share * sites.row(0);
        break;
      case Layout::duplicates:
        point = sites.row(generator.integer(0, static_cast<int>(sites.rows()) - 1));
        break;
      case Layout::far_clusters:
        if (generator.chance(share)) point += 100 * sites.row(generator.integer(0, 2));
        break;
      case Layout::line:
        point = sites.row(0) + (generator.uniform() + share) * sites.row(1);
        break;
      case Layout::lattice:
        point = (8 * point.array()).floor() / 8 + 0.125;
        break;
    }
  }
  return points;
}

}  // namespace

Clouds draw_clouds(Generator& generator, Layout layout, int rows, int cols, int dimension) {
  const Eigen::MatrixXd sites = generator.matrix(40, dimension);
  return {draw_layout(generator, layout, rows, sites), draw_layout(generator, layout, cols, sites)};
}

Eigen::MatrixXd pairwise(const Eigen::MatrixXd& x, const Eigen::MatrixXd& y, Metric metric) {
  return Eigen::MatrixXd::NullaryExpr(x.rows(), y.rows(), [&](Eigen::Index i, Eigen::Index j) {
    if (metric == Metric::cosine)
      return 1 - x.row(i).dot(y.row(j)) / (x.row(i).norm() * y.row(j).norm());
    if (metric == Metric::correlation) {
      const Eigen::RowVectorXd u = x.row(i).array() - x.row(i).mean();
      const Eigen::RowVectorXd v = y.row(j).array() - y.row(j).mean();
      return 1 - u.dot(v) / (u.norm() * v.norm());
    }
    const auto step = x.row(i) - y.row(j);
    if (metric == Metric::manhattan) return step.lpNorm<1>();
    return metric == Metric::euclidean ? step.norm() : step.squaredNorm();
  });
}

Instance instance_on(Generator& generator, Eigen::MatrixXd cost, RuleKind kind) {
  Instance instance = generator.plain(static_cast<int>(cost.rows()), 1, kind);
  instance.b = instance.b[0] * generator.weights(cost.cols());
  instance.cost = std::move(cost);
  return instance;
}

}  // namespace testing
