// Three labelled clusters have turned about their centre. ELOT follows them without a new label.
#include <kantor/adapt.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

using kantor::adapt::Labels;

Eigen::MatrixXd clusters(const Labels& labels, double turn) {
  Eigen::MatrixXd points = 0.4 * Eigen::MatrixXd::Random(labels.size(), 2);
  for (Eigen::Index i = 0; i < labels.size(); ++i) {
    const double angle = (static_cast<double>(labels[i]) + turn) * 2 * std::numbers::pi / 3;
    points.row(i) += 2 * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
  }
  return points;
}

int main() {
  const Labels truth = Labels::LinSpaced(3, 0, 2).replicate(100, 1);
  const Eigen::MatrixXd source = clusters(truth, 0);
  const Eigen::MatrixXd target = clusters(truth, 0.45);
  const kantor::adapt::Domains domains(source, truth, target);

  const auto print = [&](const char* name, const auto& trained) {
    const auto right = (trained.predict(target).array() == truth.array()).count();
    std::cout << name << ": " << 100 * right / truth.size() << "% right\n";
  };
  print("source only", train_source_only(domains));
  print("ELOT", train_joint(domains));
}
