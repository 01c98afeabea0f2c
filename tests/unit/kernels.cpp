// Each vector kernel against a loop written from its description, on each instruction set.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "kantor/detail/simd/kernels.hpp"
#include "support/catch.hpp"
#include "support/generate.hpp"

namespace testing {
namespace {

using Eigen::ArrayXd;
using kantor::detail::ColumnMinima;
using kantor::detail::fused_rows;
using kantor::detail::Geometry;
using Kernels = kantor::detail::AllKernels;
using kantor::detail::panel_width;

/// Fills the memory around an output, which must keep it.
constexpr double untouched = -77;

ArrayXd draw(Generator& generator, int n) { return 4 * generator.matrix(n, 1).array() - 2; }

/// Some entries are forbidden.
ArrayXd draw_costs(Generator& generator, int n) {
  return (generator.matrix(n, 1).array() < 0.15).select(inf, draw(generator, n));
}

/// An output array that is not aligned, with guards on both sides.
template <class T>
class Guarded {
 public:
  using Values = Eigen::Array<T, Eigen::Dynamic, 1>;

  explicit Guarded(Eigen::Index n) : all_(Values::Constant(n + 17, guard)) {}
  explicit Guarded(const Values& values) : Guarded(values.size()) {
    all_.segment(1, values.size()) = values;
  }

  T* data() { return all_.data() + 1; }
  [[nodiscard]] Values values() const {
    CHECK((all_[0] == guard && (all_.tail(16) == guard).all()));
    return all_.segment(1, all_.size() - 17);
  }

 private:
  static constexpr auto guard = static_cast<T>(untouched);
  Values all_;
};

/// Calls `check(set, n, generator)` for lengths on both sides of every vector width and unrolling.
template <class Check>
void for_each_set_and_length(const Check& check) {
  std::vector<int> lengths(36);
  std::iota(lengths.begin(), lengths.end(), 0);
  lengths.insert(lengths.end(), {63, 64, 65, 71, 127, 128, 129, 1001});
  for (const Kernels* set : kantor::detail::available_kernels()) {
    for (const int n : lengths) {
      CAPTURE(set->name, n);
      Generator generator(n);
      check(*set, n, generator);
    }
  }
}

double least_of(const ArrayXd& values) { return values.size() > 0 ? values.minCoeff() : inf; }

void check_listed(const Guarded<int>& list, int count, const Eigen::ArrayX<bool>& wanted) {
  std::vector<int> expected;
  for (int j = 0; j < wanted.size(); ++j) {
    if (wanted[j]) expected.push_back(j);
  }
  const Eigen::ArrayXi found = list.values();
  REQUIRE(count == wanted.count());
  CHECK(std::equal(expected.begin(), expected.end(), found.data()));
}

template <class T>
void check_fused(const kantor::detail::FusedKernels<T>& fused, int n, Generator& generator) {
  const Eigen::Matrix<T, fused_rows, Eigen::Dynamic, Eigen::RowMajor> k =
      generator.matrix(fused_rows, n).cast<T>();
  const Eigen::MatrixXd wide = k.template cast<double>();
  const Eigen::VectorXd v = generator.matrix(n, 1);
  const Eigen::VectorXd u = generator.matrix(fused_rows, 1);
  Guarded<double> dots(fused_rows);
  Guarded<double> sums(v.array().eval());

  fused.multiply(k.data(), n, v.data(), dots.data());
  fused.accumulate(k.data(), n, u.data(), sums.data());

  CHECK(dots.values().matrix().isApprox(wide * v, 1e-14));
  CHECK(sums.values().matrix().isApprox(v + wide.transpose() * u, 1e-14));
}

double cost_between(const Geometry& geometry, const ArrayXd& x, const ArrayXd& y) {
  double sum =
      geometry.form == Geometry::Form::absolutes ? (x - y).abs().sum() : (x - y).square().sum();
  if (geometry.form == Geometry::Form::root_of_squares) sum = std::sqrt(sum);
  return geometry.offset + geometry.scale * sum;
}

}  // namespace

TEST_CASE("add_scaled adds a multiple", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd x = draw(generator, n);
    const ArrayXd before = draw(generator, n);
    Guarded<double> sum(before);
    set.add_scaled(x.data(), -0.25, n, sum.data());
    CHECK((sum.values() == before - 0.25 * x).all());
  });
}

TEST_CASE("add_squares adds two multiples of the centred squares", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd x = draw(generator, n);
    const ArrayXd before = draw(generator, n);
    Guarded<double> first(before);
    Guarded<double> second(before);
    set.add_squares(x.data(), 0.3, n, -0.25, first.data(), 2, second.data());
    CHECK((first.values() == before - 0.25 * (x - 0.3).square()).all());
    CHECK((second.values() == before + 2 * (x - 0.3).square()).all());
  });
}

TEST_CASE("positive_sums clips at zero and notices overflow anywhere", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    ArrayXd x = draw(generator, n);
    const ArrayXd y = draw(generator, n);
    Guarded<double> out(n);
    CHECK(set.positive_sums(x.data(), 0.3, y.data(), 4, n, out.data()));
    CHECK((out.values() == (4 * (x + 0.3 + y)).max(0.0)).all());
    if (n == 0) return;
    x[generator.integer(0, n - 1)] = n % 2 == 0 ? 1e308 : -inf;
    CHECK_FALSE(set.positive_sums(x.data(), 0.3, y.data(), 4, n, out.data()));
  });
}

TEST_CASE("the tile kernels add products and maxima", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int depth, Generator& generator) {
    constexpr int height = kantor::detail::panel_height;
    const Eigen::MatrixXd left = generator.matrix(height, depth).array() - 0.5;
    const Eigen::MatrixXd right = generator.matrix(panel_width, depth).array() - 0.5;
    Eigen::MatrixXd products = generator.matrix(panel_width + 3, height);
    Eigen::MatrixXd maxima = products;
    Eigen::MatrixXd expected_products = products;
    Eigen::MatrixXd expected_maxima = products;
    for (int i = 0; i < height; ++i) {
      for (int k = 0; k < depth; ++k) {
        expected_products.col(i).head(panel_width) += 3 * left(i, k) * right.col(k);
        expected_maxima.col(i).head(panel_width) += 3 * right.col(k).cwiseMax(left(i, k));
      }
    }
    set.add_products(left.data(), right.data(), depth, 3, products.data(), products.rows());
    set.add_maxima(left.data(), right.data(), depth, 3, maxima.data(), maxima.rows());
    CHECK(products.isApprox(expected_products, 1e-13));
    CHECK(maxima.isApprox(expected_maxima, 1e-13));
  });
}

TEST_CASE("the float kernels multiply and descend", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    using Floats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const int rows = n % 15;
    const int cols = panel_width * (n % 6 + 1);
    const Eigen::MatrixXf left = generator.matrix(rows, n).cast<float>();
    const Floats right = generator.matrix(n, cols).cast<float>();
    Floats out = generator.matrix(rows, cols + 1).cast<float>();
    Floats expected = out;
    const float keep = n % 2 == 0 ? 0 : 0.5F;
    expected.leftCols(cols) = left * right + keep * out.leftCols(cols);
    if (keep == 0) out.leftCols(cols).setConstant(std::numeric_limits<float>::quiet_NaN());
    set.multiply_floats(
        {rows, n, cols, left.data(), 1, rows, right.data(), cols, out.data(), cols + 1, keep});
    CHECK(out.isApprox(expected, 1e-5F));

    Floats weights = right;
    Floats velocity = Floats::Ones(n, cols);
    set.descend(weights.data(), velocity.data(), 0.5F, 3, weights.size());
    CHECK(velocity.array().isApprox(1 + 0.5F * right.array()));
    CHECK(weights.isApprox(right - 3 * velocity));
  });
}

TEST_CASE("the product of doubles adds its start", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const int rows = n % 16;
    const int cols = panel_width * (n % 3 + 1);
    const ByRows left = generator.matrix(rows, n);
    const ByRows right = generator.matrix(n, cols);
    ByRows out = generator.matrix(rows, cols + 1);
    ByRows expected = out;
    expected.leftCols(cols) = (left * right + 2 * out.leftCols(cols)).array() + 3;
    set.multiply_doubles(
        {rows, n, cols, left.data(), n, 1, right.data(), cols, out.data(), cols + 1, 2, 3});
    CHECK(out.isApprox(expected));
  });
}

TEST_CASE("logarithms and powers are accurate over the whole range", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd x = (draw(generator, n).cube() * 85).exp();
    Guarded<double> logs(n);
    set.logarithms(x.data(), 1e-300, n, logs.data());
    const ArrayXd bases = (x < 0.5).select(0, x);
    Guarded<double> powers(bases);
    const kantor::detail::Power power{.scale = 0.25, .exponent = 1.5, .ceiling = 400};
    set.raise(power, n, powers.data());
    for (int j = 0; j < n; ++j) {
      CHECK_THAT(logs.values()[j], WithinRel(std::log(x[j] + 1e-300), 1e-15));
      double alone = bases[j];
      set.raise(power, 1, &alone);
      CHECK(alone == powers.values()[j]);
      CHECK_THAT(alone, WithinRel(std::min(std::pow(bases[j] / 4, 1.5), std::exp(400)), 1e-12));
    }
  });
}

TEST_CASE("kth_least agrees with sorting, through ties and infinities", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    for (const ArrayXd& values : {draw_costs(generator, n), draw(generator, n).floor().eval()}) {
      ArrayXd sorted = values;
      std::sort(sorted.begin(), sorted.end());
      for (int k = 1; k <= n; k += 1 + n / 12) {
        Guarded<double> work(values);
        CHECK(set.kth_least(work.data(), n, k) == sorted[k - 1]);
        CHECK(least_of(work.values()) == sorted[0]);
      }
    }
  });
}

TEST_CASE("the solvers use the widest available kernels", "[kernels]") {
  namespace detail = kantor::detail;
  const Kernels& widest = *detail::available_kernels().back();
  CHECK(detail::kernels().extremes == widest.extremes);
  CHECK(detail::distance_kernels().distances == widest.distances);
  CHECK(detail::scaling_kernels().dot == widest.dot);
  CHECK(detail::gaussian_kernels().multiply_gaussians == widest.multiply_gaussians);
  CHECK(detail::power_kernels().evaluate_powers == widest.evaluate_powers);
  CHECK(detail::product_kernels().add_products == widest.add_products);
}

TEST_CASE("dot sums the products of two arrays", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd x = draw(generator, n);
    const ArrayXd y = draw(generator, n);
    CHECK_THAT(set.dot(x.data(), y.data(), n), WithinAbs((x * y).sum(), 1e-15 * n));
  });
}

TEST_CASE("elementwise products are stored, or added to a sum", "[kernels]") {
  const int n = panel_width * GENERATE(1, 3);
  Generator generator(n);
  const ArrayXd x = draw(generator, n);
  const ArrayXd y = draw(generator, n);
  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name, n);
    Guarded<double> out(n);
    set->multiply_elementwise(x.data(), y.data(), n, out.data());
    CHECK((out.values() == x * y).all());
    set->add_elementwise(x.data(), y.data(), n, out.data());
    CHECK(out.values().isApprox(2 * x * y, 1e-15));
  }
}

TEST_CASE("extremes finds the least and greatest entries, and a NaN anywhere", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    for (const ArrayXd& c : {draw_costs(generator, n), ArrayXd(draw(generator, n) + 5),
                             ArrayXd(draw(generator, n) - 5)}) {
      double greatest = 0;
      CHECK(set.extremes(c.data(), n, &greatest) == least_of(c));
      CHECK(greatest == -least_of(-c));
    }
    int missed = 0;
    for (int j = 0; j < n; ++j) {
      ArrayXd c = ArrayXd::Ones(n);
      c[j] = std::numeric_limits<double>::quiet_NaN();
      double greatest = 0;
      missed += std::isnan(set.extremes(c.data(), n, &greatest)) ? 0 : 1;
    }
    CHECK(missed == 0);
  });
}

TEST_CASE("widen converts as a cast does", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const Eigen::ArrayXf values = draw_costs(generator, n).cast<float>();
    Guarded<double> wide(n);
    set.widen(values.data(), n, wide.data());
    CHECK((wide.values() == values.cast<double>()).all());
  });
}

TEST_CASE("distances computes each form for each point and panel", "[kernels]") {
  const auto form =
      GENERATE(Geometry::Form::squares, Geometry::Form::root_of_squares, Geometry::Form::absolutes);
  const int dimension = GENERATE(1, 2, 7);
  const int count = GENERATE(1, 4, 11);
  constexpr int panels = 3;
  constexpr int stride = panels * panel_width + 5;
  const Geometry geometry{.form = form, .dimension = dimension, .scale = 0.5, .offset = 3};
  Generator generator(count);
  // Far from the origin, where expanding the square would lose every digit.
  const Eigen::MatrixXd x = generator.matrix(dimension, count).array() + 1e8;
  const Eigen::MatrixXd y = generator.matrix(panel_width, dimension * panels).array() + 1e8;
  Eigen::ArrayXXd expected = Eigen::ArrayXXd::Constant(stride, count, untouched);
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < panels * panel_width; ++j) {
      const int first = j / panel_width * dimension;
      expected(j, i) =
          cost_between(geometry, x.col(i), y.row(j % panel_width).segment(first, dimension));
    }
  }

  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name, form, dimension, count);
    Guarded<double> out(expected.size());
    set->distances(geometry, x.data(), count, y.data(), panels, out.data(), stride);
    CHECK(((out.values() - expected.reshaped()).abs() < 1e-14).all());
  }
}

TEST_CASE("scan_panel has the costs of distances, and marks those within its bound", "[kernels]") {
  const auto form =
      GENERATE(Geometry::Form::squares, Geometry::Form::root_of_squares, Geometry::Form::absolutes);
  const Geometry geometry{.form = form, .dimension = 3, .scale = 0.5, .offset = -1};
  Generator generator(1);
  const ArrayXd x = draw(generator, 3);
  const ArrayXd y = draw(generator, 3 * panel_width);
  const ArrayXd g = -draw_costs(generator, panel_width);

  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name, form);
    ArrayXd expected(panel_width);
    set->distances(geometry, x.data(), 1, y.data(), 1, expected.data(), 0);
    for (const double bound : ArrayXd(expected - g)) {
      unsigned within = 0;
      for (int j = 0; j < panel_width; ++j) within |= (expected[j] - g[j] <= bound ? 1U : 0U) << j;
      Guarded<double> costs(panel_width);
      CHECK(set->scan_panel(geometry, x.data(), y.data(), g.data(), bound, costs.data()) == within);
      CHECK((costs.values() == expected).all());
    }
  }
}

TEST_CASE("expanded_distances adds a term of each row and column to a product", "[kernels]") {
  constexpr int dimension = 5;
  Generator generator(2);
  const Eigen::MatrixXd x = generator.matrix(panel_width, dimension + 1);
  const Eigen::MatrixXd y = generator.matrix(panel_width, 2 * dimension);
  const Eigen::VectorXd b = generator.matrix(2 * panel_width, 1);
  Eigen::MatrixXd points(2 * panel_width, dimension);
  points << y.leftCols(dimension), y.rightCols(dimension);
  const Eigen::MatrixXd expected =
      ((points * x.leftCols(dimension).transpose()).colwise() + b).rowwise() +
      x.col(dimension).transpose();

  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name);
    Guarded<double> out(expected.size());
    set->expanded_distances(dimension, x.data(), y.data(), b.data(), 2, out.data(), b.size());
    CHECK(out.values().matrix().isApprox(expected.reshaped(), 1e-14));
  }
}

TEST_CASE("a tile of Gaussians is filled in and multiplied from both sides", "[kernels]") {
  const int depth = GENERATE(1, 6, 40);
  const int panels = GENERATE(1, 19);
  const int cols = panels * panel_width;
  Generator generator(depth);
  const Eigen::MatrixXf rows = generator.matrix(panel_width, depth + 1).cast<float>();
  const Eigen::MatrixXf columns =
      -generator.matrix(panel_width, (depth + 2) * panels).cast<float>();
  const Eigen::VectorXf u = generator.weights(panel_width).cast<float>();
  const Eigen::VectorXf v = generator.weights(cols).cast<float>();
  Eigen::MatrixXd kernel(panel_width, cols);
  for (int j = 0; j < cols; ++j) {
    const int first = j / panel_width * (depth + 2);
    const Eigen::VectorXd y = columns.row(j % panel_width).segment(first, depth + 2).cast<double>();
    const Eigen::VectorXd x =
        rows.leftCols(depth).cast<double>() * y.segment(1, depth) + rows.col(depth).cast<double>();
    kernel.col(j) = (x.array() + y[0] + y[depth + 1]).exp();
  }

  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name, depth, panels);
    Guarded<float> entries(kernel.size());
    Guarded<double> dots(ArrayXd::Zero(panel_width).eval());
    Guarded<double> sums(ArrayXd::Zero(cols).eval());
    set->multiply_gaussians({depth, panels, -60, rows.data(), columns.data(), entries.data()},
                            v.data(), dots.data());
    set->accumulate_panels(entries.data(), panels, u.data(), 3, sums.data());
    CHECK(dots.values().matrix().isApprox(kernel * v.cast<double>(), 2e-6));
    CHECK(sums.values().matrix().isApprox(3 * kernel.transpose() * u.cast<double>(), 2e-6));
    CHECK((entries.values() > 0).all());

    const Eigen::VectorXf levels = -v;
    const Eigen::ArrayXXd gaps =
        (-kernel.array().log()).rowwise() + levels.cast<double>().transpose().array();
    Guarded<double> measured(ArrayXd::Zero(panel_width).eval());
    Guarded<double> moments(ArrayXd::Zero(2 * std::ptrdiff_t{panel_width}).eval());
    set->measure_gaussians({depth, panels, -60, rows.data(), columns.data(), entries.data()},
                           v.data(), levels.data(), measured.data(), moments.data());
    Eigen::VectorXd expected(2 * panel_width);
    expected << (kernel.array() * gaps).matrix() * v.cast<double>(),
        (kernel.array() * gaps.square()).matrix() * v.cast<double>();
    CHECK(measured.values().matrix().isApprox(kernel * v.cast<double>(), 2e-6));
    CHECK(moments.values().matrix().isApprox(expected, 2e-6));

    Guarded<float> peaks(panel_width);
    set->raise_to_exponents({depth, panels, -60, rows.data(), columns.data()}, peaks.data());
    CHECK(peaks.values().cast<double>().isApprox(kernel.array().log().rowwise().maxCoeff(), 1e-6));
  }
}

TEST_CASE("least_difference and bucket_minima find the least reduced costs", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n);
    const ArrayXd g = -draw_costs(generator, n);
    CHECK(set.least_difference(c.data(), g.data(), n) == least_of(c - g));

    for (const int buckets : {8, 24, 56}) {
      ArrayXd expected = ArrayXd::Constant(buckets, inf);
      for (int j = 0; j < n; ++j)
        expected[j % buckets] = std::min(expected[j % buckets], c[j] - g[j]);
      Guarded<double> minima(buckets);
      CHECK(set.bucket_minima(c.data(), g.data(), n, minima.data(), buckets) == least_of(c - g));
      CHECK((minima.values() == expected).all());
    }
  });
}

TEST_CASE("select_at_most includes its bound", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n).floor();
    const ArrayXd g = draw(generator, n).floor();
    for (const double bound : {-9.0, 0.0, 9.0, inf}) {
      Guarded<int> low(n);
      check_listed(low, set.select_at_most(c.data(), g.data(), n, bound, low.data(), nullptr),
                   c - g <= bound);
    }
  });
}

TEST_CASE("rows offered to the columns leave each column's least values and their rows",
          "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    constexpr int rows = 9;
    constexpr int groups = 4;
    const ArrayXd g = draw(generator, n);
    Eigen::ArrayXXd reduced(n, rows);
    std::vector<Guarded<double>> minima(groups, Guarded<double>(ArrayXd::Constant(n, inf).eval()));
    for (int i = 0; i < rows; ++i) {
      const ArrayXd c = draw_costs(generator, n);
      reduced.col(i) = c - g - 0.5;
      const ColumnMinima columns{minima[static_cast<std::size_t>(i % groups)].data(), 0.5,
                                 static_cast<std::uint64_t>(i)};
      Guarded<int> low(n);
      check_listed(low, set.select_at_most(c.data(), g.data(), n, 0, low.data(), &columns),
                   c - g <= 0);
    }
    Guarded<double> best(ArrayXd::Constant(Eigen::Index{3} * n, inf).eval());
    for (const auto& group : minima) set.rank_minima(group.values().data(), n, best.data());

    const Eigen::ArrayXXd ranked = best.values().reshaped(n, 3);
    for (int j = 0; j < n; ++j) {
      Eigen::Array4d expected = Eigen::Array4d::Constant(inf);
      for (int i = 0; i < rows; ++i)
        expected[i % groups] = std::min(expected[i % groups], reduced(j, i));
      std::sort(expected.begin(), expected.end());
      for (int rank = 0; rank < 3 && expected[rank] < inf; ++rank) {
        CHECK_THAT(ranked(j, rank), WithinRel(expected[rank], 1e-6));
        CHECK(reduced(j, ColumnMinima::row_of(ranked(j, rank), j)) == expected[rank]);
      }
    }
  });
}

TEST_CASE("pairs are a softmax of the gains, and prices move to clear the targets", "[kernels]") {
  constexpr int size = kantor::detail::slice_height;
  using Lanes = Eigen::Array<float, size, 1>;
  const bool listed = GENERATE(false, true);
  Generator generator(1);
  const Eigen::ArrayXXf costs = generator.matrix(size, size).cast<float>();
  const Lanes weights = generator.weights(size).cast<float>();
  const Lanes wanted = generator.weights(size).cast<float>();
  const Lanes ones = Lanes::Ones();
  const Lanes never = Lanes::Constant(1e20F);
  const Eigen::ArrayXXi columns =
      Eigen::RowVectorXi::LinSpaced(size, 0, size - 1).replicate(size, 1);
  const std::array<std::int64_t, 2> starts{0, costs.size()};
  const Eigen::ArrayXXf shares = (1 - (costs.colwise() - costs.rowwise().minCoeff()) / 8).pow(16);
  const Lanes expected = (shares.colwise() * (weights / shares.rowwise().sum())).colwise().sum();

  for (const Kernels* set : kantor::detail::available_kernels()) {
    CAPTURE(set->name, listed);
    Eigen::ArrayXf scratch(2 * costs.size());
    Lanes prices = Lanes::Zero();
    Lanes velocity = prices;
    Lanes demand = prices;
    const kantor::detail::SlicedPairs pairs{1,
                                            starts.data(),
                                            listed ? columns.data() : nullptr,
                                            costs.data(),
                                            weights.data(),
                                            ones.data(),
                                            never.data(),
                                            scratch.data()};
    const kantor::detail::TargetPrices targets{
        size, wanted.data(), ones.data(),     never.data(), 0.5F,
        0,    prices.data(), velocity.data(), demand.data()};
    set->add_demand(pairs, targets, 0.5F);
    CHECK(demand.isApprox(expected, 1e-5F));
    for (int round = 0; round < 60; ++round) {
      set->adjust_prices(targets, 0.5F);
      set->add_demand(pairs, targets, 0.5F);
    }
    CHECK(demand.isApprox(wanted, 1e-4F));
  }
}

TEST_CASE("lower_to keeps the lesser of each entry and the reduced cost", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n);
    const ArrayXd before = draw_costs(generator, n);
    Guarded<double> least(before);

    set.lower_to(c.data(), 0.3, n, least.data());

    CHECK((least.values() == before.min(c - 0.3)).all());
  });
}

TEST_CASE("exponentiate is exact to rounding above its floor and zero below", "[kernels]") {
  const double rate = GENERATE(1e-9, 1.0, 170.0, 1000.0);
  const double floor = GENERATE(-708.0, -30.0);
  CAPTURE(rate, floor);
  for_each_set_and_length([&](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n);
    const ArrayXd g = -draw_costs(generator, n);
    ArrayXd expected = ((-0.1 - c) + g) * rate;
    for (double& x : expected) x = x < floor ? 0 : std::exp(std::min(x, 709.0));
    Guarded<double> out(n);

    const double sum = set.exponentiate(c.data(), -0.1, g.data(), rate, floor, n, out.data());

    CHECK(((out.values() - expected).abs() <= 5e-16 * expected).all());
    CHECK_THAT(sum, WithinRel(expected.sum(), 1e-14));
  });
}

TEST_CASE("exponentiate_floats is exact to the rounding of its exponent", "[kernels]") {
  const double rate = GENERATE(1e-9, 1.0, 9.0, 1e300);
  CAPTURE(rate);
  for_each_set_and_length([&](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n);
    const ArrayXd g = -draw_costs(generator, n);
    const double f = std::min(least_of(c - g), 9.0);
    const ArrayXd x = (f - (c - g)) * rate;
    const ArrayXd expected = (x < -30).select(0, x.exp());
    Guarded<float> out(n);

    set.exponentiate_floats(c.data(), f, g.data(), rate, -30, n, out.data());

    const ArrayXd error = (out.values().cast<double>() - expected).abs();
    CHECK((error <= 6e-8 * (2 - x.max(-30)) * expected).all());
  });
}

TEST_CASE("a row of a plan is summed and priced as it was written", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd c = draw_costs(generator, n);
    const ArrayXd k = (c < inf).select(draw(generator, n).abs(), 0);
    const ArrayXd before = draw(generator, n).abs();
    const auto check = [&]<class T>(auto write, Guarded<T> p) {
      Guarded<double> sums(before);
      const auto [mass, cost] = write(k.data(), 0.7, c.data(), n, p.data(), sums.data());
      const ArrayXd written = p.values().template cast<double>();
      CHECK((p.values() == (0.7 * k).template cast<T>()).all());
      CHECK(sums.values().isApprox(before + written, 1e-15));
      CHECK_THAT(mass, WithinAbs(written.sum(), 1e-15 * n));
      CHECK_THAT(cost, WithinAbs((c < inf).select(written * c, 0).sum(), 1e-15 * n));
    };
    check(set.write_doubles, Guarded<double>(n));
    check(set.write_floats, Guarded<float>(n));
  });
}

TEST_CASE("a listed row is multiplied and accumulated", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const ArrayXd k = draw(generator, n);
    const ArrayXd v = draw(generator, 2 * n);
    Eigen::ArrayXi columns(n);
    for (int s = 0; s < n; ++s) columns[s] = 2 * s + generator.integer(0, 1);
    ArrayXd expected = v;
    expected(columns) += 0.5 * k;
    Guarded<double> sums(v);

    set.listed_add(k.data(), columns.data(), n, 0.5, sums.data());

    CHECK((sums.values() == expected).all());
    CHECK_THAT(set.listed_dot(k.data(), columns.data(), n, v.data()),
               WithinAbs((k * v(columns)).sum(), 1e-15 * n));
  });
}

TEST_CASE("floats are widened onto doubles", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    const Eigen::ArrayXf x = draw(generator, n).cast<float>();
    const ArrayXd y = draw(generator, n);
    Guarded<double> out(n);

    set.widen_onto(x.data(), 0.3, -2, y.data(), n, out.data());

    CHECK(((out.values() - (0.3 * x.cast<double>() - 2 + y)).abs() <= 2e-15).all());
  });
}

TEST_CASE("panels of floats are combined, multiplied and summed", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int panels, Generator& generator) {
    const int n = panels * panel_width;
    const Eigen::ArrayXXf rows = generator.matrix(n, 3).cast<float>();
    const auto x = rows.col(0);
    const auto w = rows.col(1);
    const auto y = rows.col(2);
    const std::array listed{2, 0, 2};
    const std::array weights{0.5F, 2.0F, 1.0F};
    Guarded<float> combined(y.eval());
    Guarded<float> summed(n);

    set.combine_floats(0.5F, x.data(), w.data(), -2, combined.data(), n, combined.data());
    set.sum_rows(weights.data(), listed.data(), 3, rows.data(), n, summed.data());

    CHECK(((combined.values() - (0.5F * x * w - 2 * y)).abs() <= 1e-6F).all());
    CHECK(((summed.values() - (2 * x + 1.5F * y)).abs() <= 1e-6F).all());
    CHECK_THAT(static_cast<double>(set.dot_floats(x.data(), y.data(), n)),
               WithinRel((x * y).cast<double>().sum(), 1e-5));
  });
}

TEST_CASE("the fused kernels multiply by rows of floats and of doubles", "[kernels]") {
  for_each_set_and_length([](const Kernels& set, int n, Generator& generator) {
    check_fused(set.fused_float, n, generator);
    check_fused(set.fused_double, n, generator);
  });
}

}  // namespace testing
