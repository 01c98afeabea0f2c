// The kernel that goes through a lattice of midpoints, against its entries one by one.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kantor/detail/gibbs/midpoint/kernel.hpp"
#include "support/clouds.hpp"
#include "support/fuzz.hpp"
#include "support/thresholds.hpp"

namespace testing::midpoints {
namespace {

namespace detail = kantor::detail;
using detail::table_of;
using detail::midpoint::Kernel;

detail::Array<double> array_of(const VectorXd& values) {
  detail::Array<double> array;
  for (const double value : values) array.push_back(value);
  return array;
}

/// Prices that no solve would leave, as well as some that one might.
VectorXd draw_prices(Generator& generator, const MatrixXd& y, double epsilon) {
  const Eigen::Index m = y.rows();
  VectorXd prices = epsilon * generator.one_of(std::array{0, 3, 40}) * generator.matrix(m, 1);
  // These shift the partners, squeeze or stretch them, and tear the cloud along a plane.
  if (generator.chance(0.5)) prices += y.col(0) * generator.uniform(-2, 2);
  if (generator.chance(0.5)) prices += y.rowwise().squaredNorm() * generator.uniform(-3, 0.8);
  if (generator.chance(0.3)) prices += 3 * (y.col(0).array() - y(0, 0)).abs().matrix();
  if (generator.chance(0.3)) prices.array() += 1e4;
  for (Eigen::Index j = 1; j < m; ++j) {
    if (generator.chance(0.05)) prices[j] = -inf;
  }
  return prices;
}

/// Some runs of a box of terms, and those terms at some points.
struct Polynomial {
  std::vector<detail::StripRun> runs;
  detail::PowerPatch patch;
  MatrixXd variables, terms;

  Polynomial(Generator& generator, int points)
      : variables(0.9 + 0.2 * generator.matrix(detail::power_batch, 3).array()) {
    const auto& [strips, lines, slabs] = patch.extents = {
        generator.integer(1, 8), generator.integer(1, 64), generator.integer(1, 5)};
    std::vector<std::array<int, 3>> exponents;
    for (int k = 0; k < 3; ++k) {
      const int line = generator.integer(0, lines - 1);
      const detail::StripRun run{generator.integer(0, strips - 1), generator.integer(0, slabs - 1),
                                 line, generator.integer(1, lines - line)};
      runs.push_back(run);
      for (int e = 0; e < run.lines * detail::strip_width; ++e) {
        exponents.push_back(
            {(run.strip - strips / 2) * detail::strip_width + e % detail::strip_width,
             line + e / detail::strip_width - lines / 2, run.slab - slabs / 2});
      }
    }
    terms.setOnes(points, std::ssize(exponents));
    for (std::size_t d = 0; d < 3; ++d) {
      const auto variable = variables.col(static_cast<Eigen::Index>(d));
      patch.variables.at(d) = variable.data();
      for (Eigen::Index k = 0; k < terms.cols(); ++k)
        terms.col(k).array() *=
            variable.head(points).array().pow(exponents[static_cast<std::size_t>(k)].at(d));
    }
    patch.runs = runs;
    patch.points = points;
  }
};

}  // namespace

TEST_CASE("the power kernels evaluate a polynomial, and take its moments", "[kernels]") {
  for (const detail::AllKernels* set : detail::available_kernels()) {
    for (const int points : {1, 2, 3, 7, 8, 9, 31, detail::power_batch}) {
      CAPTURE(set->name, points);
      Generator generator(points);
      const Polynomial polynomial(generator, points);
      const VectorXd coefficients = generator.matrix(polynomial.terms.cols(), 1);
      VectorXd weights = VectorXd::Zero(detail::power_batch);
      weights.head(points) = generator.matrix(points, 1);
      VectorXd values(points);
      VectorXd moments = coefficients;

      set->evaluate_powers(polynomial.patch, coefficients.data(), values.data());
      set->accumulate_powers(polynomial.patch, weights.data(), moments.data());

      CHECK(distance(values, polynomial.terms * coefficients) < 1e-13);
      CHECK(distance(moments, coefficients + polynomial.terms.transpose() * weights.head(points)) <
            1e-13);
    }
  }
}

TEST_CASE("raise_to_planes finds the highest plane in each direction", "[kernels]") {
  Generator generator(1);
  const MatrixXd planes = generator.matrix(11, 4);
  const MatrixXd directions =
      generator.matrix(2 * Eigen::Index{detail::direction_batch}, 3).array() - 0.5;
  const MatrixXd heights = (planes.rightCols(3) * directions.transpose()).colwise() + planes.col(0);
  for (const detail::AllKernels* set : detail::available_kernels()) {
    CAPTURE(set->name);
    VectorXd peaks(directions.rows());
    set->raise_to_planes(
        {11, planes.data(), {planes.col(1).data(), planes.col(2).data(), planes.col(3).data()}},
        directions.data(), 2 * detail::direction_batch, peaks.data());
    CHECK(distance(peaks, heights.colwise().maxCoeff().transpose()) < 1e-15);
  }
}

TEST_CASE("each row of the midpoint kernel is within its error, at any prices",
          "[sinkhorn][fuzz]") {
  const int seed = GENERATE(from_range(fuzz_seeds(0, 45)));
  Generator generator(seed);
  const int dimension = 1 + seed % 3;
  const Layout layout = generator.one_of(all_layouts);
  const int most = dimension == 3 ? 40 : 150;
  Clouds clouds = draw_clouds(generator, layout, generator.integer(1, most),
                              generator.integer(1, most), dimension);
  clouds.y.col(0) *= generator.one_of(std::array{1.0, 0.1, 8.0});
  const double epsilon = std::pow(10, generator.uniform(-3, 0.5));
  const double error = std::pow(10, -generator.integer(3, 10));
  const bool transposed = generator.chance(0.3);
  CAPTURE(seed, layout, epsilon, error, transposed);
  const detail::CloudRows cost(table_of(clouds.x), table_of(clouds.y), Metric::squared_euclidean,
                               -0.3);
  if (transposed) std::swap(clouds.x, clouds.y);
  const VectorXd beta = draw_prices(generator, clouds.y, epsilon);
  const Eigen::Index n = clouds.x.rows();
  const Eigen::Index m = clouds.y.rows();
  VectorXd start = VectorXd::Zero(n);
  if (n > 1) start[1] = inf;
  detail::Array<double> alpha = array_of(start);
  const Lowered<double> always(Kernel::preference, 1e12);
  Kernel kernel(cost, transposed ? detail::Orientation::transposed : detail::Orientation::given, 2);

  REQUIRE(kernel.build(array_of(beta), {.epsilon = epsilon, .error = error, .work_per_entry = 1},
                       alpha));

  const MatrixXd reduced =
      (pairwise(clouds.x, clouds.y, Metric::squared_euclidean).rowwise() - beta.transpose())
          .array() -
      0.3;
  // A few columns, and the sums of all with random signs, stand for the entries.
  MatrixXd values = MatrixXd::Identity(m, 5);
  values.col(0).setOnes();
  values.col(1) = (generator.matrix(m, 1).array() - 0.5).sign();
  MatrixXd products(n, values.cols());
  for (Eigen::Index k = 0; k < values.cols(); ++k)
    kernel.multiply(values.col(k).data(), products.col(k).data());
  for (Eigen::Index i = 0; i < n; ++i) {
    CAPTURE(i);
    if (start[i] == inf) {
      CHECK((alpha[i] == inf && products.row(i).isZero(0)));
      continue;
    }
    const double least = reduced.row(i).minCoeff();
    const double rounding =
        1e-14 *
        (1 + (std::abs(least) + clouds.x.row(i).squaredNorm() + clouds.y.cwiseAbs2().maxCoeff()) /
                 epsilon);
    const Eigen::RowVectorXd row = ((alpha[i] - reduced.row(i).array()) / epsilon).exp();
    CHECK(row.maxCoeff() > 1 - error - rounding);
    CHECK((row * values - products.row(i)).cwiseAbs().maxCoeff() <= (error + rounding) * row.sum());
  }
  // Newton's method needs both products to see the same entries.
  const VectorXd u = generator.matrix(n, 1).array() / products.col(0).array().max(1);
  VectorXd sums(m);
  kernel.multiply_transposed(u.data(), sums.data());
  CHECK_THAT(sums.dot(values.col(1)), WithinAbs(u.dot(products.col(1)), 1e-13 * sums.sum()));
}

}  // namespace testing::midpoints
