#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/cloud_tiles.hpp"
#include "kantor/detail/gibbs/operator.hpp"

namespace kantor::detail {

/// Tiles of the kernel for squared distances, as small matrix products in `float`.
///
/// With p and q the points less their clouds' means, and D the difference of the means,
///
///   alpha - C + beta = [alpha - offset - s |D + p|^2] + [beta - s q . (q - 2 D)] + 2 s p . q.
///
/// Rounding errors that differ from pair to pair average out in a column's sum, and one that is
/// common to a row is absorbed by its factor. One that is common to a column would stay. So what a
/// column's bracket loses to `float` is added back, and in few dimensions what q loses too.
class ProductTiles {
 public:
  using Tile = CloudTiles::Tile;
  struct Scratch {
    Array<float> rows, entries;
    /// By row, the columns that `find_above` found.
    std::array<Array<int>, panel_width> found;
  };

  static constexpr double float_rounding = 0x1p-24;
  /// Of a term outside its exponent: the exponential, the factors u and v, and two sums.
  static constexpr int term_roundings = 4 * product_stretch;

  /// The tiles' prices are beta.
  ProductTiles(const CloudTiles& tiles, const GibbsOperator::Settings& settings)
      : tiles_(&tiles), settings_(settings) {
    const ClusterTree& targets = tiles.partners();
    dimension_ = targets.dimension();
    depth_ = dimension_ <= ClusterBounds::most_dimensions ? 2 * dimension_ : dimension_;
    tiles.points().mean(source_mean_);
    targets.mean(target_mean_);
    columns_.assign(std::int64_t{targets.places()} * (depth_ + 2), 0);
    Array<double> brackets = tiles.prices();
    double squares = 0;
    Pace pace;
    for (int place = 0; place < targets.size(); ++place) {
      pace.add(dimension_);
      double own_squares = 0;
      for (int d = 0; d < dimension_; ++d) {
        const double q = targets.point(place)[d] - target_mean_[d];
        brackets[place] -=
            tiles.geometry().scale * q * (q - 2 * (source_mean_[d] - target_mean_[d]));
        own_squares += q * q;
        split(q, place, depth_ > dimension_ ? 1 + d : -1, 1 + depth_ - dimension_ + d);
      }
      squares += own_squares;
      farthest_q_ = std::max(farthest_q_, std::sqrt(own_squares));
    }
    typical_q_ = std::sqrt(squares / targets.size());
    highest_ = *std::max_element(brackets.begin(), brackets.end());
    for (int place = 0; place < targets.places(); ++place)
      split((brackets[place] - highest_) / settings.epsilon, place, 0, depth_ + 1);
    v_.assign(targets.places(), 1);
    double apart = 0;
    for (int d = 0; d < dimension_; ++d)
      apart = std::hypot(apart, source_mean_[d] - target_mean_[d]);
    magnitude_ = std::abs(highest_) + std::abs(tiles.geometry().offset) +
                 std::abs(tiles.geometry().scale) * (farthest_q_ + apart) * (farthest_q_ + apart);
  }

  /// The relative error to expect in an entry of the row at this place.
  [[nodiscard]] double error(int place, double alpha) const {
    constexpr double smallest_q = 1e-15;
    constexpr double largest_q = 1e15;
    constexpr double mean_float_rounding = 0x1p-25;
    if (!(typical_q_ > smallest_q && typical_q_ < largest_q)) return infinity;
    return mean_float_rounding *
           (std::abs(bracket(place, alpha)) + factor_length(place) * typical_q_);
  }

  /// A bound on the exponents of that row, by Cauchy-Schwarz.
  [[nodiscard]] double highest_exponent(int place, double alpha) const {
    return bracket(place, alpha) + factor_length(place) * farthest_q_;
  }

  /// Replaces the finite alphas of a tile's rows by those that make their largest entries 1.
  /// False, with some left as they were, if that overflows.
  bool normalise(const Tile& tile, double* alpha, Scratch& scratch) const {
    pack_rows(tile, alpha, scratch);
    std::array<float, panel_width> peaks{};
    peaks.fill(-huge);
    tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t /*column*/, int count) {
      gaussian_kernels().raise_to_exponents(run_of(place, count, scratch), peaks.data());
    });
    for (int r = 0; r < tile.rows; ++r) {
      if (alpha[r] == infinity) continue;
      const double found = -settings_.epsilon * (peaks.data()[r] + bracket(tile.first + r, 0));
      if (!std::isfinite(found)) return false;
      alpha[r] = found;
    }
    return true;
  }

  /// Sets the vector, by place, of the sweeps that follow.
  void set_vector(const Array<double>& v) {
    v_scale_ = largest_magnitude(v.data(), v.size());
    v_.resize(v.size());
    for (std::ptrdiff_t place = 0; place < v.size(); ++place)
      v_[place] = as_share(v[place], v_scale_);
  }

  /// dots = K v for the rows of a tile, whose alphas are given. Leaves K in `scratch`. Until it is
  /// set, v is all ones.
  void multiply(const Tile& tile, const double* alpha, Scratch& scratch, double* dots) const {
    each_run(tile, alpha, scratch, dots, [&](const GaussianTile& run, std::ptrdiff_t place) {
      gaussian_kernels().multiply_gaussians(run, v_.data() + place, dots);
    });
  }

  /// The same within `error_bound`, and the moments of `measure_gaussians` for levels by place.
  void measure(const Tile& tile, const double* alpha, const float* levels, Scratch& scratch,
               double* dots, double* moments) const {
    std::fill_n(moments, 2 * panel_width, 0.0);
    each_run(tile, alpha, scratch, dots, [&](const GaussianTile& run, std::ptrdiff_t place) {
      gaussian_kernels().measure_gaussians(run, v_.data() + place, levels + place, dots, moments);
    });
    for (int r = 0; r < 2 * panel_width; ++r) moments[r] *= v_scale_;
  }

  /// A bound on the relative error of each term that `measure` and `accumulate` sum for a row, if
  /// it is above the floor. A sum of k rounded terms is off by at most k roundings of the sum of
  /// their sizes (Higham, "Accuracy and stability of numerical algorithms", section 3.1).
  [[nodiscard]] double error_bound(int place, double alpha) const {
    // Of a factor, a stretch, and the sum of the stretches.
    const int product_roundings = 3 + product_stretch + depth_ / product_stretch;
    const double largest_exponent = std::max(-settings_.floor, highest_exponent(place, alpha));
    const double in_exponent = product_roundings * factor_length(place) * farthest_q_ +
                               2 * (largest_exponent + std::abs(bracket(place, alpha)));
    const double in_brackets =
        2 * (dimension_ + 4) * machine_epsilon * (std::abs(alpha) + magnitude_) / settings_.epsilon;
    const double first_order = float_rounding * (in_exponent + term_roundings) + in_brackets;
    return std::expm1(first_order * (1 + product_roundings * float_rounding));
  }

  /// An entry of the tile that `scratch` holds.
  static float entry(const Scratch& scratch, int r, std::ptrdiff_t column) {
    const std::ptrdiff_t lane = column % panel_width;
    return scratch.entries[(column - lane + r) * panel_width + lane];
  }

  /// Finds the entries of that tile that exceed their rows' bounds. False if there are over `room`.
  static bool find_above(const Tile& tile, const double* bounds, std::int64_t room,
                         Scratch& scratch) {
    for (Array<int>& columns : scratch.found) columns.clear();
    for (int first = 0; first < tile.width && room >= 0; first += panel_width) {
      for (int r = 0; r < tile.rows; ++r) {
        const float* const entries = &scratch.entries[(std::ptrdiff_t{first} + r) * panel_width];
        const auto bound = static_cast<float>(bounds[r]);
        int count = 0;
        for (int lane = 0; lane < panel_width; ++lane) count += entries[lane] > bound ? 1 : 0;
        for (int lane = 0; count > 0 && lane < panel_width; ++lane) {
          if (entries[lane] > bound) scratch.found.data()[r].push_back(first + lane);
        }
        room -= count;
      }
    }
    return room >= 0;
  }

  /// The cost between two places, in `double`.
  [[nodiscard]] double cost(int row, int place) const {
    return cost_between(tiles_->geometry(), tiles_->points().point(row),
                        tiles_->partners().point(place));
  }

  /// sums += K' u, by place, for the tile that `scratch` holds.
  static void accumulate(const Tile& tile, const Scratch& scratch, const double* u, double* sums) {
    const double scale = largest_magnitude(u, tile.rows);
    std::array<float, panel_width> shares{};
    for (int r = 0; r < tile.rows; ++r) shares.data()[r] = as_share(u[r], scale);
    tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t column, int count) {
      gaussian_kernels().accumulate_panels(scratch.entries.data() + column * panel_width,
                                           count / panel_width, shares.data(), scale, sums + place);
    });
  }

 private:
  static constexpr float huge = 1e30F;

  static float narrowed(double x) { return static_cast<float>(std::clamp<double>(x, -huge, huge)); }
  /// Tiny shares would make denormal products, which are slow.
  static float as_share(double x, double scale) {
    constexpr double tiny = 1e-18;
    return std::abs(x) > tiny * scale ? static_cast<float>(x / scale) : 0;
  }

  /// The factors of the rows that take part, and zeros for their brackets.
  void pack_rows(const Tile& tile, const double* alpha, Scratch& scratch) const {
    scratch.rows.assign(panel_width * (depth_ + 1), 0);
    for (int r = 0; r < tile.rows; ++r) {
      for (int k = 0; alpha[r] < infinity && k < depth_; ++k)
        scratch.rows[k * panel_width + r] = narrowed(factor(tile.first + r, k % dimension_));
    }
  }

  /// Has `fill(run, place)` compute the entries of each run of a tile, and add to the dots.
  template <class Fill>
  void each_run(const Tile& tile, const double* alpha, Scratch& scratch, double* dots,
                const Fill& fill) const {
    pack_rows(tile, alpha, scratch);
    for (int r = 0; r < panel_width; ++r) {
      const bool present = r < tile.rows && alpha[r] < infinity;
      scratch.rows[depth_ * panel_width + r] =
          present ? narrowed(bracket(tile.first + r, alpha[r])) : -huge;
    }
    const std::ptrdiff_t entries = std::ptrdiff_t{tile.width} * panel_width;
    if (scratch.entries.size() < entries) scratch.entries.resize(entries);
    std::fill_n(dots, panel_width, 0.0);
    tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t column, int count) {
      GaussianTile run = run_of(place, count, scratch);
      run.entries = scratch.entries.data() + column * panel_width;
      fill(run, place);
    });
    for (int r = 0; r < panel_width; ++r) dots[r] *= v_scale_;
  }

  [[nodiscard]] GaussianTile run_of(std::ptrdiff_t place, int count, const Scratch& scratch) const {
    return {.depth = depth_,
            .panels = count / panel_width,
            .floor = static_cast<float>(settings_.floor),
            .rows = scratch.rows.data(),
            .columns = columns_.data() + place * (depth_ + 2)};
  }

  /// Stores x in a column's slot `high`, and its rounding error in `low`, if there is one.
  void split(double x, int place, int low, int high) {
    const int lane = place % panel_width;
    float* const slots = columns_.data() + std::int64_t{place - lane} * (depth_ + 2) + lane;
    slots[high * panel_width] = narrowed(x);
    if (low >= 0 && std::abs(x) < huge)
      slots[low * panel_width] = narrowed(x - slots[high * panel_width]);
  }

  /// 2 s p / epsilon.
  [[nodiscard]] double factor(int place, int d) const {
    const double p = tiles_->points().point(place)[d] - source_mean_[d];
    return 2 * tiles_->geometry().scale * p / settings_.epsilon;
  }
  [[nodiscard]] double factor_length(int place) const {
    double squares = 0;
    for (int d = 0; d < dimension_; ++d) squares += factor(place, d) * factor(place, d);
    return std::sqrt(squares);
  }
  [[nodiscard]] double bracket(int place, double alpha) const {
    double squares = 0;
    for (int d = 0; d < dimension_; ++d) {
      const double away = tiles_->points().point(place)[d] - target_mean_[d];
      squares += away * away;
    }
    const Geometry& geometry = tiles_->geometry();
    return (alpha - (geometry.offset + geometry.scale * squares) + highest_) / settings_.epsilon;
  }

  const CloudTiles* tiles_;
  GibbsOperator::Settings settings_;
  int dimension_ = 0;
  /// The terms of a product: the dimension, or twice that with the rounding errors of q first.
  int depth_ = 0;
  Array<double> source_mean_, target_mean_;
  /// The greatest of the columns' brackets, which is counted with the rows'.
  double highest_ = 0;
  /// A bound on the terms of the brackets, but for alpha.
  double magnitude_ = 0;
  /// The root mean square of |q|, and its maximum.
  double typical_q_ = 0;
  double farthest_q_ = 0;
  Array<float> columns_, v_;
  double v_scale_ = 1;
};

}  // namespace kantor::detail
