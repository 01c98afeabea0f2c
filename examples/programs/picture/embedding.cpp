#include "picture/embedding.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <algorithm>
#include <cmath>
#include <random>

namespace kantor::programs {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// The inner products of centred points with these distances (Torgerson, 1952).
MatrixXd inner_products(const MatrixXd& distances) {
  MatrixXd products = distances + distances.transpose();
  products.colwise() -= distances.diagonal();
  products.rowwise() -= distances.diagonal().transpose();
  if (const double largest = products.cwiseAbs().maxCoeff(); largest > 0) products /= largest;
  products = -products.cwiseAbs2();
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

Eigen::MatrixX2d embed(const MatrixXd& distances) {
  const MatrixXd products = inner_products(distances);
  const MatrixXd basis = leading_subspace(products);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(basis.transpose() * products * basis);
  Eigen::MatrixX2d plane = Eigen::MatrixX2d::Zero(distances.rows(), 2);
  for (Index axis = 0; axis < std::min<Index>(2, basis.cols()); ++axis) {
    const Index k = basis.cols() - 1 - axis;  // The eigenvalues ascend.
    plane.col(axis) =
        std::sqrt(std::max(0.0, eigen.eigenvalues()[k])) * (basis * eigen.eigenvectors().col(k));
  }
  return plane;
}

}  // namespace kantor::programs
