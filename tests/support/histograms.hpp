// Inputs and independent answers for the tests of barycenters of histograms.
#pragma once

#include <Eigen/Core>

#include "kantor/solve.hpp"
#include "support/measures.hpp"

namespace testing {

/// About a third of the bins are empty.
inline Eigen::MatrixXd draw_histograms(Generator& generator, int bins, int count) {
  Eigen::MatrixXd histograms = (generator.matrix(bins, count).array() - 0.3).max(0.0);
  histograms.row(generator.integer(0, bins - 1)).array() += 0.1;
  for (auto histogram : histograms.colwise()) histogram /= histogram.sum();
  return histograms;
}

inline Eigen::VectorXd bell(const Eigen::MatrixXd& points, double centre, double width) {
  const Eigen::VectorXd heights =
      (-(points.array() - centre).square().rowwise().sum() / (2 * width * width)).exp();
  return heights / heights.sum();
}

inline double mean_cost(const Eigen::MatrixXd& cost, const Eigen::MatrixXd& histograms,
                        const Eigen::VectorXd& shares, const Eigen::VectorXd& weights) {
  double mean = 0;
  for (Eigen::Index k = 0; k < shares.size(); ++k)
    mean += shares[k] * kantor::solve(cost, Eigen::VectorXd(histograms.col(k)), weights).cost;
  return mean;
}

/// The optimum for two histograms is one transport, in which each pair meets where it is cheapest.
inline double optimum_of_two(const Eigen::MatrixXd& cost, const Eigen::MatrixXd& histograms,
                             const Eigen::VectorXd& shares) {
  Eigen::MatrixXd meeting(cost.rows(), cost.rows());
  for (Eigen::Index i = 0; i < cost.rows(); ++i) {
    for (Eigen::Index l = 0; l < cost.rows(); ++l)
      meeting(i, l) = (shares[0] * cost.row(i) + shares[1] * cost.row(l)).minCoeff();
  }
  return kantor::solve(meeting, Eigen::VectorXd(histograms.col(0)),
                       Eigen::VectorXd(histograms.col(1)))
      .cost;
}

/// The textbook iteration, which needs a large epsilon.
inline Eigen::VectorXd plain_projections(const Eigen::MatrixXd& cost,
                                         const Eigen::MatrixXd& histograms,
                                         const Eigen::VectorXd& shares, double epsilon,
                                         bool debiased) {
  const Eigen::MatrixXd kernel = (-cost / epsilon).array().exp();
  Eigen::MatrixXd v = Eigen::MatrixXd::Ones(cost.cols(), shares.size());
  Eigen::VectorXd d = Eigen::VectorXd::Ones(cost.cols());
  Eigen::VectorXd mean;
  for (int step = 0; step < 20000; ++step) {
    const Eigen::MatrixXd pulled = kernel.transpose() * histograms.cwiseQuotient(kernel * v);
    mean = d.array() * (pulled.array().log().matrix() * shares).array().exp();
    v = mean.asDiagonal() * pulled.cwiseInverse();
    if (!debiased) continue;
    const Eigen::VectorXd blurred = kernel * d;
    d = d.cwiseProduct(mean).cwiseQuotient(blurred).cwiseSqrt();
  }
  return mean;
}

}  // namespace testing
