#include "picture/projection.hpp"

#include <fmt/format.h>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace kantor::programs {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// The values that a canvas unit covers along each axis, if the points are to fill `box`.
Eigen::Array2d values_per_unit(const Plane& plane, const Eigen::Array2d& low,
                               const Eigen::Array2d& high, const Box& box) {
  constexpr double padding = 26;  // The radius of the largest point.
  constexpr double flattest_plot = 20;
  constexpr double least_span = 1e-200;  // Keeps every quotient finite.
  const Eigen::Array2d magnitude = low.abs().max(high.abs());
  const Eigen::Array2d size(box.width - 2 * padding, box.height - 2 * padding);
  const Eigen::Array2d narrowest = (narrowest_span * magnitude).max(least_span);
  const bool spread_out = (high - low > narrowest).all();
  Eigen::Array2d span = (high - low).max(narrowest);
  if (high.x() == low.x() && (plane.levels || high.y() == low.y())) {
    // Points that coincide are shown in sight of the origin.
    const double largest = plane.levels ? magnitude.x() : magnitude.maxCoeff();
    span.setConstant(largest > least_span ? 2 * largest : 2);
  }
  if (plane.levels) return {span.x() / size.x(), 2 / box.height};
  const Eigen::Array2d own = span / size;
  const bool flat = own.maxCoeff() > flattest_plot * own.minCoeff();
  return plane.own_columns && spread_out && flat ? own : Eigen::Array2d::Constant(own.maxCoeff());
}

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

Eigen::MatrixX2d principal_scores(Matrix points) {
  // Taking off a point first leaves exact zeros where all the points agree.
  points.rowwise() -= points.row(0).eval();
  const double spread = points.cwiseAbs().maxCoeff();
  if (spread > 0) points /= spread;
  points.rowwise() -= points.colwise().mean().eval();
  Eigen::MatrixX2d scores(points.rows(), 2);
  for (int k = 0; k < 2; ++k) {
    const Eigen::VectorXd axis = principal_axis(points);
    scores.col(k) = points * axis;
    points.noalias() -= scores.col(k) * axis.transpose();
  }
  return spread * scores;
}

std::string heading_of(const Names& columns, std::size_t k) {
  return k < columns.size() && !columns[k].empty() ? columns[k]
                                                   : fmt::format("coordinate {}", k + 1);
}

/// The symmetric part, less any constant that was added to the distances.
MatrixXd true_distances(const MatrixXd& matrix) {
  MatrixXd distances = matrix + matrix.transpose();
  distances.colwise() -= matrix.diagonal();
  distances.rowwise() -= matrix.diagonal().transpose();
  distances /= 2;
  return distances;
}

/// The inner products of centred points with these distances (Torgerson, 1952).
MatrixXd inner_products(MatrixXd distances) {
  MatrixXd products = std::move(distances);
  products = -products.cwiseAbs2() / 2;
  products.rowwise() -= products.colwise().mean().eval();
  products.colwise() -= products.rowwise().mean().eval();
  return products;
}

/// An orthonormal basis near the leading eigenvectors, by subspace iteration, in O(n^2). It has
/// room for negative eigenvalues, which distances on a graph can make large.
MatrixXd leading_subspace(const MatrixXd& symmetric) {
  constexpr int iterations = 20;
  constexpr Index widest = 8;
  const Index n = symmetric.rows();
  const Index width = std::min(n, widest);
  std::minstd_rand random;  // The same picture each time.
  MatrixXd basis(n, width);
  for (double& x : basis.reshaped()) x = static_cast<double>(random() % 1000);
  for (int k = 0; k < iterations; ++k) {
    const Eigen::HouseholderQR<MatrixXd> factors(symmetric * basis);
    basis = factors.householderQ() * MatrixXd::Identity(n, width);
  }
  return basis;
}

}  // namespace

Frame frame_around(const Plane& plane, const Box& room) {
  const Eigen::Array2d low = plane.points.colwise().minCoeff();
  const Eigen::Array2d high = plane.points.colwise().maxCoeff();
  const Eigen::Array2d centre = (low + high) / 2;
  Frame frame{room,
              {.title = plane.titles[0], .exponent = plane.exponent},
              {.title = plane.titles[1], .exponent = plane.exponent, .names = plane.levels}};
  const auto fit_ranges = [&] {
    const Eigen::Array2d reach = values_per_unit(plane, low, high, frame.box) *
                                 Eigen::Array2d(frame.box.width, frame.box.height) / 2;
    frame.x.from = centre.x() - reach.x();
    frame.x.to = centre.x() + reach.x();
    frame.y.from = centre.y() - reach.y();
    frame.y.to = centre.y() + reach.y();
  };
  // The ranges follow the box, and the box leaves room for the ranges' labels.
  fit_ranges();
  for (int round = 0; round < 2; ++round) {
    frame.box = frame_in(room, frame.x, frame.y).box;
    fit_ranges();
  }
  return frame;
}

Plane project(Matrix points, const Names& columns) {
  Plane plane{.exponent = safe_exponent(points.cwiseAbs().maxCoeff())};
  points = without_exponent(std::move(points), plane.exponent);
  if (points.cols() > 2) {
    plane.points = principal_scores(std::move(points));
    return plane;
  }
  plane.own_columns = true;
  plane.points.setZero(points.rows(), 2);
  plane.points.leftCols(points.cols()) = points;
  plane.titles = {heading_of(columns, 0), points.cols() == 2 ? heading_of(columns, 1) : ""};
  if (points.cols() == 1) plane.levels.emplace();
  return plane;
}

Plane project_together(const Matrix& source, const Matrix& target, const Names& columns) {
  Matrix points(source.rows() + target.rows(), source.cols());
  points << source, target;
  Plane plane = project(std::move(points), columns);
  if (plane.levels) {
    plane.points.col(1).head(source.rows()).setOnes();
    plane.levels = {{0, "target"}, {1, "source"}};
  }
  return plane;
}

Plane embed(const MatrixXd& distances) {
  Plane plane{.points = Eigen::MatrixX2d::Zero(distances.rows(), 2),
              .exponent = safe_exponent(distances.cwiseAbs().maxCoeff())};
  MatrixXd scaled = true_distances(without_exponent(distances, plane.exponent));
  const double unit = scaled.cwiseAbs().maxCoeff();
  if (unit == 0) return plane;
  scaled /= unit;
  const MatrixXd products = inner_products(std::move(scaled));
  const MatrixXd basis = leading_subspace(products);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(basis.transpose() * products * basis);
  for (Index axis = 0; axis < std::min<Index>(2, basis.cols()); ++axis) {
    const Index k = basis.cols() - 1 - axis;  // The eigenvalues ascend.
    plane.points.col(axis) = unit * std::sqrt(std::max(0.0, eigen.eigenvalues()[k])) *
                             (basis * eigen.eigenvectors().col(k));
  }
  return plane;
}

Plane embed_by_landmarks(const MatrixXd& distances, const std::vector<Index>& landmarks) {
  constexpr double flattest = 1e-6;  // Below this, an axis may be mere rounding.
  const double largest = distances(Eigen::indexing::all, landmarks).maxCoeff();
  Plane plane{.points = Eigen::MatrixX2d::Zero(distances.cols(), 2),
              .exponent = safe_exponent(largest)};
  if (largest == 0) return plane;
  const Eigen::MatrixX2d axes = embed(distances(Eigen::indexing::all, landmarks) / largest).points;
  MatrixXd squares = (distances / largest).cwiseAbs2();
  squares.colwise() -= squares(Eigen::indexing::all, landmarks).rowwise().mean().eval();
  for (Index axis = 0; axis < 2; ++axis) {
    if (axes.col(axis).norm() <= flattest * axes.norm()) continue;
    plane.points.col(axis) =
        squares.transpose() * axes.col(axis) / (-2 * axes.col(axis).squaredNorm());
  }
  plane.points *= without_exponent(largest, plane.exponent);
  return plane;
}

}  // namespace kantor::programs
