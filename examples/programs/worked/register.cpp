// Rigid registration of two scans that overlap in part. As in the iterative closest point method,
// it matches the points and fits a motion to the matches, in turn. Partial transport makes the
// matches, so that no point is used twice and those outside the overlap stay out.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <kantor/solve.hpp>

#include <Eigen/Geometry>
#include <algorithm>
#include <iostream>
#include <limits>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include "command/conclusion.hpp"
#include "io/error.hpp"
#include "io/input.hpp"

namespace kantor::programs {
namespace {

constexpr std::string_view usage = R"(Usage: kantor-register MOVING FIXED
Prints the 4 x 4 matrix of the rigid motion that takes the scan MOVING onto the scan FIXED.
Each file is a table with a row of three coordinates for each point. The scans must share at least
70% of their points' surface, and be turned by no more than about 45 degrees.
)";

/// The share of each scan that is matched. It should be a little below their overlap.
constexpr double overlap = 0.7;

const Matrix& checked_points(const Sheet& scan) {
  const Matrix& points = scan.values;
  if (points.cols() != 3 || points.rows() < 4) {
    throw UserError(
        "{}: is {} x {}, but a scan needs four points or more, with three coordinates each",
        scan.path, points.rows(), points.cols());
  }
  return points;
}

/// Some of the points, as columns.
Eigen::Matrix3Xd sample(const Matrix& points, Eigen::Index count) {
  std::vector<Eigen::Index> rows(static_cast<std::size_t>(points.rows()));
  std::iota(rows.begin(), rows.end(), 0);
  std::shuffle(rows.begin(), rows.end(), std::mt19937());
  rows.resize(static_cast<std::size_t>(count));
  return points(rows, Eigen::indexing::all).transpose();
}

/// The motion that takes x nearest to its partners in y (Kabsch, Acta Cryst. A32, 1976).
Eigen::Isometry3d fit(const Eigen::Matrix3Xd& x, const Eigen::Matrix3Xd& y,
                      const Eigen::SparseMatrix<double>& plan) {
  const Eigen::Vector3d from = (x * plan).rowwise().sum() / plan.sum();
  const Eigen::Vector3d to = (y * plan.transpose()).rowwise().sum() / plan.sum();
  const Eigen::Matrix3d covariance = (y.colwise() - to) * ((x.colwise() - from) * plan).transpose();
  // The rotation nearest to a matrix is what `rotation` takes from it.
  Eigen::Isometry3d motion(Eigen::Affine3d(covariance).rotation());
  return motion.pretranslate(to - motion * from);
}

/// Improves the motion until the matches gain no more.
void refine(const Eigen::Matrix3Xd& x, const Eigen::Matrix3Xd& y, Eigen::Isometry3d& motion) {
  constexpr int most_steps = 200;
  constexpr double least_gain = 3e-4;
  Solver solver;  // It resumes, once the steps are small.
  double last = std::numeric_limits<double>::infinity();
  for (int step = 0; step < most_steps; ++step) {
    const Eigen::Matrix3Xd moved = motion * x;
    const auto& matches =
        solver.solve(PointCloud(moved.transpose(), y.transpose()), Partial{overlap});
    if (matches.status != Status::converged)
      throw UserError("the scans could not be matched: {}", to_string(matches.status));
    if (matches.cost >= (1 - least_gain) * last) return;
    last = matches.cost;
    motion = fit(x, y, matches.plan);
  }
}

int run(const char* moving_path, const char* fixed_path) {
  const Sheet fixed_scan = read_points({fixed_path}, std::cerr);
  const Matrix& fixed = checked_points(fixed_scan);
  // Columns that have names are put in the order of the fixed scan's.
  const Sheet moving_scan =
      read_points_like({moving_path}, fixed_scan.columns, "both need x, y and z", std::cerr);
  const Matrix& moving = checked_points(moving_scan);
  Eigen::Isometry3d motion(
      Eigen::Translation3d((fixed.colwise().mean() - moving.colwise().mean()).transpose()));
  // Small samples take the long steps, and larger ones add accuracy.
  for (const Eigen::Index wanted : {500, 2000, 8000}) {
    const Eigen::Index count = std::min({wanted, moving.rows(), fixed.rows()});
    refine(sample(moving, count), sample(fixed, count), motion);
  }
  for (const auto& row : motion.matrix().rowwise())
    fmt::print("{}\n", fmt::join(row.begin(), row.end(), ","));
  return exit_solved;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  if (argc == 3) return exit_status_of("kantor-register", [&] { return run(argv[1], argv[2]); });
  const bool asked =
      argc == 2 && (argv[1] == std::string_view("--help") || argv[1] == std::string_view("-h"));
  (asked ? std::cout : std::cerr) << usage;
  return asked ? exit_solved : exit_bad_input;
}
