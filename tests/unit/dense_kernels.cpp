// The kernels for dense tables against plain loops, on each instruction set.

#include <cmath>
#include <cstdint>
#include <vector>

#include "kantor/detail/simd/kernels.hpp"
#include "support/catch.hpp"
#include "support/generate.hpp"

namespace testing::dense_kernels {
namespace {

using Eigen::ArrayXd;
using kantor::detail::AllKernels;
using kantor::detail::whole_panels;

/// Whole numbers, so that there are ties, followed by `padding`.
ArrayXd padded(Generator& generator, int n, double padding) {
  ArrayXd values = ArrayXd::Constant(whole_panels(n), padding);
  values.head(n) = (30 * generator.matrix(n, 1)).array().floor();
  return values;
}

template <class Check>
void for_each_set_and_length(const Check& check) {
  for (const AllKernels* set : kantor::detail::available_kernels()) {
    for (const int n : {1, 2, 3, 5, 8, 15, 16, 17, 63, 64, 65, 130, 300}) {
      CAPTURE(set->name, n);
      Generator generator(n);
      check(*set, n, generator);
    }
  }
}

}  // namespace

TEST_CASE("a search finds the nearest column, and prefers the marked ones", "[kernels]") {
  for_each_set_and_length([](const AllKernels& set, int n, Generator& generator) {
    const ArrayXd g = padded(generator, n, -inf);
    ArrayXd distances(g.size());
    ArrayXd origins = ArrayXd::Zero(g.size());
    ArrayXd minima(g.size());
    const std::vector<std::uint64_t> odd(5, 0xaaaaaaaaaaaaaaaaU);
    const kantor::detail::Frontier frontier{n, distances.data(), origins.data(), odd.data(),
                                            minima.data()};
    const auto check_nearest = [&](const kantor::detail::Nearest& found, const ArrayXd& expected) {
      CHECK((distances.head(n) == expected).all());
      CHECK((found.value == expected.minCoeff() && expected[found.place] == found.value));
      for (int j = 1; j < n; j += 2) CHECK((found.place % 2 == 1 || expected[j] > found.value));
    };

    const ArrayXd first = padded(generator, n, 0);
    const ArrayXd known = (first - g).head(n);
    const auto two = set.two_nearest(first.data(), g.data(), frontier);
    check_nearest(two, known);
    ArrayXd others = known;
    others[two.place] = inf;
    CHECK(two.second == others.minCoeff());

    const ArrayXd second = padded(generator, n, 0);
    const ArrayXd offers = (second - g).head(n) - 2;
    check_nearest(set.relax(second.data(), g.data(), -2, 7, frontier), known.min(offers));
    CHECK((origins.head(n) == 7 * (offers < known).cast<double>()).all());
  });
}

TEST_CASE("a row is reduced without regard to what follows it", "[kernels]") {
  for_each_set_and_length([](const AllKernels& set, int n, Generator& generator) {
    ArrayXd c = padded(generator, n, NAN);
    const ArrayXd before = padded(generator, n, -inf);
    ArrayXd g = before;
    const double least = c.head(n).minCoeff();

    CHECK(set.reduce_row(c.data(), n, g.data()) == least);
    CHECK((g.head(n) == before.head(n).min(c.head(n) - least)).all());
    CHECK((g.tail(g.size() - n) == -inf).all());
    c[0] = inf;
    CHECK(set.are_valid(c.data(), n));
    const int place = generator.integer(0, n - 1);
    c[place] = -inf;
    CHECK_FALSE(set.are_valid(c.data(), n));
    c[place] = NAN;
    CHECK_FALSE(set.are_valid(c.data(), n));
    CHECK(std::isnan(set.reduce_row(c.data(), n, g.data())));
  });
}

TEST_CASE("the nearest of some rows has their least reduced cost", "[kernels]") {
  for_each_set_and_length([](const AllKernels& set, int n, Generator& generator) {
    const RowMajorMatrix<double> table = generator.matrix(9, whole_panels(n));
    const VectorXd f = generator.matrix(9, 1);
    const ArrayXd g = padded(generator, n, -inf);
    const Eigen::VectorXi rows = draw_order(generator, 9).head(generator.integer(1, 9));
    const VectorXd least = (table.rowwise() - g.matrix().transpose()).rowwise().minCoeff() - f;

    const int found = set.nearest_row(table.data(), table.cols(), rows.data(),
                                      static_cast<int>(rows.size()), f.data(), g.data(), n);

    CHECK(least[found] == least(rows).minCoeff());
  });
}

TEST_CASE("a stage scales its kernel to the weights, and squares it", "[kernels]") {
  for_each_set_and_length([](const AllKernels& set, int n, Generator& generator) {
    const int stride = whole_panels(n);
    RowMajorMatrix<float> kernel = (generator.matrix(8, stride).array() + 0.5).cast<float>();
    const Eigen::VectorXf a = generator.weights(8).cast<float>();
    Eigen::VectorXf b = Eigen::VectorXf::Zero(stride);
    b.head(n) = generator.weights(n).cast<float>();
    RowMajorMatrix<float> room = RowMajorMatrix<float>::Zero(6, stride);
    const auto row = [&](int k) { return room.row(k).data(); };

    set.scale_and_square({8, n, stride, kernel.data(), a.data(), b.data(), 0.5F, row(0), row(1),
                          row(2), row(3), row(4), row(5)},
                         30);

    const Eigen::MatrixXf scaled = kernel.leftCols(n).cwiseSqrt();
    CHECK((scaled * b.head(n)).isOnes(1e-4F));
    CHECK((scaled.transpose() * a).isOnes(1e-4F));
  });
}

}  // namespace testing::dense_kernels
