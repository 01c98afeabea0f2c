#include "picture/embedding.hpp"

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

}  // namespace kantor::programs
