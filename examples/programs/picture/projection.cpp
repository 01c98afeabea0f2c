#include "picture/projection.hpp"

#include <random>
#include <utility>

namespace kantor::programs {
namespace {

/// The direction of most variance in centred `points`, by power iteration, which never forms the
/// covariance. Where that is slow the leading axes are nearly tied, and any mix draws as well.
Eigen::VectorXd principal_axis(const Matrix& points) {
  constexpr int iterations = 40;
  std::minstd_rand random;  // The same picture each time.
  Eigen::VectorXd axis(points.cols());
  for (double& x : axis) x = static_cast<double>(random() % 1000) + 1;
  for (int k = 0; k < iterations; ++k) {
    const Eigen::VectorXd scores = points * axis;
    axis = (points.transpose() * scores).normalized();
  }
  return axis;
}

}  // namespace

Eigen::MatrixX2d project(Matrix points) {
  if (const double largest = points.cwiseAbs().maxCoeff(); largest > 0) points /= largest;
  points.rowwise() -= points.colwise().mean().eval();
  if (points.cols() == 2) return points;

  Eigen::MatrixX2d plane(points.rows(), 2);
  if (points.cols() == 1) {
    plane << points, Eigen::VectorXd::Zero(points.rows());
    return plane;
  }
  for (int k = 0; k < 2; ++k) {
    const Eigen::VectorXd axis = principal_axis(points);
    plane.col(k) = points * axis;
    points.noalias() -= plane.col(k) * axis.transpose();
  }
  return plane;
}

Eigen::MatrixX2d project(const Matrix& source, const Matrix& target) {
  Matrix points(source.rows() + target.rows(), source.cols());
  points << source, target;
  Eigen::MatrixX2d plane = project(std::move(points));
  if (source.cols() == 1) {
    const double extent = plane.col(0).maxCoeff() - plane.col(0).minCoeff();
    plane.col(1).head(source.rows()).setConstant(extent > 0 ? extent / 2 : 1);
  }
  return plane;
}

}  // namespace kantor::programs
