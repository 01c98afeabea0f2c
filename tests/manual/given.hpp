// What the manual's blocks of code take as given.
#pragma once

#include <cmath>
#include <iostream>
#include <kantor/adapt.hpp>
#include <kantor/kantor.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace manual {

using namespace kantor;
using namespace kantor::adapt;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Numbers between 0 and 1 that look random.
inline MatrixXd scattered(int rows, int cols, int seed) {
  MatrixXd values(rows, cols);
  for (int k = 0; k < values.size(); ++k) values(k) = std::abs(std::sin(k * k + 1000.0 * seed));
  return values;
}

/// Histograms as columns.
inline MatrixXd normalised(MatrixXd columns) {
  for (Eigen::Index k = 0; k < columns.cols(); ++k) columns.col(k) /= columns.col(k).sum();
  return columns;
}

/// A black image with a square of total 1 at `corner`. Small squares keep the solves short, as they
/// must be without optimisation.
inline MatrixXd square_at(int side, int corner) {
  MatrixXd image = MatrixXd::Zero(side, side);
  image.block(corner, corner, 4, 4).setConstant(1.0 / 16);
  return image;
}

inline MatrixXd three_flat_images(int side) {
  MatrixXd images(side * side, 3);
  for (int k = 0; k < 3; ++k) images.col(k) = square_at(side, side / 2 + 2 * k).reshaped();
  return images;
}

inline Classes alternating_classes(int count) {
  Classes classes(count);
  for (int k = 0; k < count; ++k) classes[k] = k % 2;
  return classes;
}

/// What `program` writes to `std::cout`, which is then put back as it was.
inline std::string printed_by(void (*program)()) {
  std::ostringstream printed;
  const struct Redirection {
    std::streambuf* buffer;
    std::streamsize precision;
    ~Redirection() {
      std::cout.rdbuf(buffer);
      std::cout.precision(precision);
    }
  } redirection{std::cout.rdbuf(printed.rdbuf()), std::cout.precision()};
  program();
  return printed.str();
}

struct Molecule {
  MatrixXd paths;
  VectorXd weights;
};

struct Given {
  static constexpr int n = 16;

  MatrixXd x = scattered(n, 2, 1), y = scattered(n, 2, 2), z = scattered(n, 2, 3);
  VectorXd a = normalised(scattered(n, 1, 4)), b = normalised(scattered(n, 1, 5));
  MatrixXd cost = PointCloud(x, y).to_dense();
  std::vector<MatrixXd> costs{cost, 2 * cost};

  MatrixXd c1 = pairwise_distances(x), c2 = pairwise_distances(y), f1 = x, f2 = y;
  std::vector<std::pair<Molecule, Molecule>> pairs{{{c1, a}, {c2, b}}, {{c2, b}, {c2, a}}};
  Eigen::SparseMatrix<double> mesh1 = neighbour_graph(x, 3), mesh2 = neighbour_graph(y, 3);
  Eigen::SparseMatrix<double> adjacency1 = mesh1.cwiseSign(), adjacency2 = mesh2.cwiseSign();
  int count = 2;
  VectorXd distances = VectorXd::Zero(count);

  VectorXd shares{{0.2, 0.3, 0.5}};
  MatrixXd histograms = normalised(scattered(n, 3, 6));
  MatrixXd images = three_flat_images(64);
  MatrixXd first = square_at(512, 250), second = square_at(512, 255);
  VectorXd mean_x{{0, 0}}, mean_y{{1, 2}};
  MatrixXd covariance_x{{2, 1}, {1, 2}}, covariance_y{{1, 0}, {0, 3}};

  MatrixXd source = x, target = y;
  Classes source_classes = alternating_classes(n);
  Labels source_labels = source_classes.cast<Label>();
  Outputs source_outputs{x, MatrixXd::Constant(n, 2, 0.5)};
  Outputs target_outputs{y, MatrixXd::Constant(n, 2, 0.5)};
};

}  // namespace manual
