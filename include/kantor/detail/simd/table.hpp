#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kantor/detail/simd/powers.hpp"

namespace kantor::detail {

/// Rows that one call of the matrix-vector kernels handles, to share loads of the vector.
inline constexpr int fused_rows = 4;
/// Target points are stored in panels of this many: all first coordinates, then all second ones...
inline constexpr int panel_width = 16;
/// The least multiple of `panel_width` that is at least n.
inline int whole_panels(int n) { return (n + panel_width - 1) / panel_width * panel_width; }
/// A matrix product is summed in tiles of this many rows and `panel_width` columns.
inline constexpr int panel_height = 12;

/// The entropic warm start takes the sources in slices of this many.
inline constexpr int slice_height = 16;
/// How many of a column's least values `rank_minima` keeps.
inline constexpr int kept_minima = 3;

/// The least reduced cost so far in each column, to which one row is being offered. A tag that
/// names the row takes the place of a value's lowest bits, so that a plain minimum carries it
/// along.
struct ColumnMinima {
  static constexpr std::uint64_t tag_mask = (1U << 31U) - 1;
  /// Each column scrambles the tags in its own way, so that ties fall to different rows.
  static constexpr std::uint64_t scrambler = 0x9e3779b1;
  /// A tagged zero would be a denormal number, which a process may have chosen to flush.
  static constexpr double nudge = 0x1p-1000;

  double* least = nullptr;
  /// The row's potential.
  double f = 0;
  std::uint64_t row = 0;

  static std::uint64_t scrambled(std::uint64_t bits, int j) {
    return (bits ^ static_cast<std::uint64_t>(j) * scrambler) & tag_mask;
  }
  static int row_of(double value, int j) {
    return static_cast<int>(scrambled(std::bit_cast<std::uint64_t>(value), j));
  }
  /// The reduced cost, given C[j] - g[j]. A tag turns infinity into NaN, which lowers nothing
  /// either.
  [[nodiscard]] double tagged(int j, double value) const {
    const std::uint64_t kept = std::bit_cast<std::uint64_t>(value - f + nudge) & ~tag_mask;
    return std::bit_cast<double>(kept | scrambled(row, j));
  }
  void offer(int j, double value) const { least[j] = std::min(least[j], tagged(j, value)); }
};

/// The pairs of a warm start. Slice s has the entries from starts[s] to starts[s + 1]: the first
/// pair of each of its `slice_height` sources, then the second of each, and so on.
struct SlicedPairs {
  int slices = 0;
  const std::int64_t* starts = nullptr;
  /// Null if every source lists all targets, in order.
  const int* columns = nullptr;
  const float* costs = nullptr;
  /// For each source: its weight, a factor on the temperature, and the reduced cost of leaving that
  /// weight unsent.
  const float* weights = nullptr;
  const float* temperature_scales = nullptr;
  const float* outside = nullptr;
  /// Room for the widest slice, and twice that without `columns`.
  float* scratch = nullptr;
};

/// The targets of a warm start. `size` is a multiple of `slice_height`.
struct TargetPrices {
  int size = 0;
  const float* wanted = nullptr;
  const float* temperature_scales = nullptr;
  /// The highest prices that the rule allows.
  const float* ceilings = nullptr;
  float momentum = 0;
  /// The rate at which prices are drawn back to 0.
  float pull = 0;
  float* prices = nullptr;
  float* velocity = nullptr;
  float* demand = nullptr;
};

/// Cost = offset + scale * (sum of squared differences, its root, or sum of absolute differences).
struct Geometry {
  enum class Form { squares, root_of_squares, absolutes };

  Form form = Form::squares;
  int dimension = 0;
  double scale = 1;
  double offset = 0;
  /// If positive, both clouds lie near one surface of this dimension, along their first
  /// coordinates.
  int surface = 0;

  /// Whether arithmetic, rather than memory or `exp`, is most of what an entry costs.
  [[nodiscard]] bool many_dimensions() const { return dimension > 16; }
};

/// A cluster of points splits into this many.
inline constexpr int fan = 8;
/// The share of each term's size by which a cluster's bound is lowered, to cover its rounding.
inline constexpr double bound_rounding = 0x1p-49;

/// Where `fan` clusters keep what `ClusterBounds` knows of them, as arrays of one number for each:
/// the box centre +- half, and the paraboloid level + slope . t + bend |t|^2 at t from its centre.
struct ClusterGroup {
  static constexpr int level = 0;
  static constexpr int bend = fan;
  /// -1 / (2 bend).
  static constexpr int reach = 2 * fan;
  static constexpr int axis(int d) { return 3 * fan * (d + 1); }
  // From the start of an axis:
  static constexpr int centre = 0;
  static constexpr int half = fan;
  static constexpr int slope = 2 * fan;

  static constexpr int size(int dimension) { return axis(dimension); }
};

/// `fused_rows` consecutive rows K of `n` entries each. A sweep calls `multiply` and then
/// `accumulate` on one group of rows after another, and each fetches half of the next group, so
/// that memory never rests.
template <class T>
struct FusedKernels {
  /// dots = K v.
  void (*multiply)(const T* k, int n, const double* v, double* dots);
  /// sums += K' u.
  void (*accumulate)(const T* k, int n, const double* u, double* sums);
};

/// `panel_width` rows and some panels of K = exp(((low + x . y) + high) + a), flushed to zero below
/// exp(floor). Everything is stored in arrays of `panel_width` numbers.
struct GaussianTile {
  int depth = 0;
  int panels = 0;
  float floor = 0;
  /// The `depth` coordinates of x, then a.
  const float* rows = nullptr;
  /// For each panel: low, the coordinates of y, then high.
  const float* columns = nullptr;
  /// For each panel, its rows.
  float* entries = nullptr;
};
/// `measure_gaussians` sums a product in stretches of this many terms, which bounds its rounding.
inline constexpr int product_stretch = 16;

/// Of a row p of a plan: the sums of p[j] and of p[j] c[j].
struct RowTotals {
  double mass = 0;
  double cost = 0;
};

/// Adds `scale` times a sum over `depth` steps to one tile, whose rows are `stride` apart. Each
/// step has `panel_height` numbers x in `left` and `panel_width` numbers y in `right`.
using TileKernel = void (*)(const double* left, const double* right, int depth, double scale,
                            double* tile, std::ptrdiff_t stride);

/// out = start + left right + keep * out, with the factors read where they lie. `right` and `out`
/// are row-major, and `cols` is a multiple of `panel_width`. With `keep` 0, `out` may hold
/// anything.
template <class T>
struct Product {
  int rows = 0;
  int depth = 0;
  int cols = 0;
  const T* left = nullptr;
  std::ptrdiff_t left_row_stride = 0;
  std::ptrdiff_t left_depth_stride = 0;
  const T* right = nullptr;
  std::ptrdiff_t right_stride = 0;
  T* out = nullptr;
  std::ptrdiff_t out_stride = 0;
  T keep = 0;
  /// A tiny positive start keeps sums of tiny terms from being denormal numbers, which are slow.
  T start = 0;
};

/// The map v -> (scale v)^exponent, capped at exp(ceiling).
struct Power {
  double scale = 1;
  double exponent = 1;
  double ceiling = 709;
};

/// The vector loops that every solve needs, in one instruction set. Arrays have `n` entries and
/// need no alignment. The other loops have tables of their own, since a program compiles a table
/// whole.
struct Kernels {
  const char* name;
  /// The least entry, or NaN if there is one; `greatest` receives the greatest.
  double (*extremes)(const double* c, int n, double* greatest);
  void (*widen)(const float* in, int n, double* out);
  /// sum += factor * x.
  void (*add_scaled)(const double* x, double factor, int n, double* sum);
  /// out[j] = exp(((f - c[j]) + g[j]) * rate), flushed to zero below exp(floor). Returns the sum.
  /// Needs -708 <= floor; exponents above 709 are treated as 709.
  double (*exponentiate)(const double* c, double f, const double* g, double rate, double floor,
                         int n, double* out);
  /// min_j c[j] - g[j].
  double (*least_difference)(const double* c, const double* g, int n);
  /// minima[b] = min of c[j] - g[j] over j = b modulo `buckets`, a multiple of 8. Returns the
  /// least.
  double (*bucket_minima)(const double* c, const double* g, int n, double* minima, int buckets);
  /// Lists, in order, the j with c[j] - g[j] <= bound, and returns how many there are. It offers
  /// every difference to `columns`, if given.
  int (*select_at_most)(const double* c, const double* g, int n, double bound, int* selected,
                        const ColumnMinima* columns);
  /// `best` is `kept_minima` arrays in a row, with the least values seen at each j, in order.
  void (*rank_minima)(const double* values, int n, double* best);
  /// The k-th least of the values, counting from 1. It may reorder them.
  double (*kth_least)(double* values, int n, int k);
  /// least[j] = min(least[j], c[j] - f).
  void (*lower_to)(const double* c, double f, int n, double* least);
  /// Adds to the demand, which must be zero, what each source sends at the present prices.
  void (*add_demand)(const SlicedPairs& pairs, const TargetPrices& targets, float temperature);
  /// Moves the prices towards those at which the demand is as wanted, and clears the demand.
  void (*adjust_prices)(const TargetPrices& targets, float temperature);
};

/// For point clouds.
struct DistanceKernels {
  /// Costs from `count` row-major points to the `panels` panels at `y`; rows are `stride` apart.
  void (*distances)(const Geometry& geometry, const double* x, int count, const double* y,
                    int panels, double* out, std::ptrdiff_t stride);
  /// out[r, j] = a[r] + b[j] + x[r] . y[j], where `x` is one panel of points followed by a.
  void (*expanded_distances)(int dimension, const double* x, const double* y, const double* b,
                             int panels, double* out, std::ptrdiff_t stride);
  /// The costs of `distances` from one point to one panel. Returns a bit for each with cost - g <=
  /// bound.
  unsigned (*scan_panel)(const Geometry& geometry, const double* x, const double* y,
                         const double* g, double bound, double* costs);
  /// Lower bounds on cost - g from one point to each cluster of a `ClusterGroup`. Returns a bit for
  /// each that is at most `bound`.
  unsigned (*bound_clusters)(const Geometry& geometry, const double* x, const double* group,
                             double bound, double* bounds);
};

/// For Sinkhorn, and for powers of distances.
struct ScalingKernels {
  double (*dot)(const double* x, const double* y, int n);
  /// `exponentiate` to the precision of `float`, with (c[j] - g[j]) <= f. Needs -80 <= floor.
  void (*exponentiate_floats)(const double* c, double f, const double* g, double rate, double floor,
                              int n, float* out);
  /// out[j] = log(x[j] + shift), where the sum is positive and not denormal.
  void (*logarithms)(const double* x, double shift, int n, double* out);
  /// In place, on values that are not negative. No entry's result depends on its position.
  void (*raise)(const Power& power, int n, double* values);
  /// Writes p = u k, as rounded to its type, and adds it to `sums`. Forbidden pairs cost nothing.
  RowTotals (*write_doubles)(const double* k, double u, const double* c, int n, double* p,
                             double* sums);
  RowTotals (*write_floats)(const double* k, double u, const double* c, int n, float* p,
                            double* sums);
  /// k . v and sums += u k, for a row k with `n` entries in these columns.
  double (*listed_dot)(const double* k, const int* columns, int n, const double* v);
  void (*listed_add)(const double* k, const int* columns, int n, double u, double* sums);
  FusedKernels<double> fused_double;
  FusedKernels<float> fused_float;
};

/// For Sinkhorn on clouds in many dimensions.
struct GaussianKernels {
  /// Raises each of the `panel_width` peaks to the greatest exponent in its row of a tile.
  void (*raise_to_exponents)(const GaussianTile& tile, float* peaks);
  /// Fills in the entries K of a tile, and adds K v to the `panel_width` dots.
  void (*multiply_gaussians)(const GaussianTile& tile, const float* v, double* dots);
  /// The same, with a level for each column. With t the level less the exponent, it adds the sums
  /// of K v t to the first `panel_width` moments, and those of K v t^2 to the next.
  void (*measure_gaussians)(const GaussianTile& tile, const float* v, const float* levels,
                            double* dots, double* moments);
  /// sums += scale K' u, for the entries of such a tile.
  void (*accumulate_panels)(const float* entries, int panels, const float* u, double scale,
                            double* sums);
};

/// For Gromov problems, grids and neural networks.
struct ProductKernels {
  /// sum += x * y, and out = x * y. n is a multiple of `panel_width`. Both fetch the n numbers that
  /// follow x.
  void (*add_elementwise)(const double* x, const double* y, int n, double* sum);
  void (*multiply_elementwise)(const double* x, const double* y, int n, double* out);
  /// first += a (x - centre)^2 and second += b (x - centre)^2.
  void (*add_squares)(const double* x, double centre, int n, double a, double* first, double b,
                      double* second);
  /// out = max(weight (x + shift + y), 0). False if any such product is not finite.
  bool (*positive_sums)(const double* x, double shift, const double* y, double weight, int n,
                        double* out);
  /// The terms are x[i] y[j].
  TileKernel add_products;
  /// The terms are max(x[i], y[j]).
  TileKernel add_maxima;
  void (*multiply_doubles)(const Product<double>& product);
  void (*multiply_floats)(const Product<float>& product);
  /// velocity += decay * weights, then weights -= rate * velocity. n is a multiple of
  /// `panel_width`.
  void (*descend)(float* weights, float* velocity, float decay, float rate, std::ptrdiff_t n);
  /// out = scale x + shift + y.
  void (*widen_onto)(const float* x, double scale, double shift, const double* y, int n,
                     double* out);
  // In these three also, n is a multiple of `panel_width`.
  /// out = s x w + t y, entry by entry. `out` may be any of the others.
  void (*combine_floats)(float s, const float* x, const float* w, float t, const float* y, int n,
                         float* out);
  float (*dot_floats)(const float* x, const float* y, int n);
  /// out = the sum over k < count of weights[k] times row rows[k] of a matrix with n columns.
  void (*sum_rows)(const float* weights, const int* rows, int count, const float* matrix, int n,
                   float* out);
};

/// What a search knows of the columns that it has yet to reach. Each array has whole panels.
struct Frontier {
  int size = 0;
  double* distances = nullptr;
  /// The row that offered each distance.
  double* origins = nullptr;
  /// A bit for each column that should win a tie.
  const std::uint64_t* preferred = nullptr;
  /// Scratch space.
  double* minima = nullptr;
};

/// The least of some values, and the next if that was asked for.
struct Nearest {
  int place = 0;
  double value = 0;
  double second = 0;
};

/// Sinkhorn at one epsilon, on a kernel of floats that is relative to the weights. The rows are
/// padded to a multiple of `fused_rows` and the columns to whole panels, with weights of zero.
struct ScalingStage {
  int rows = 0;
  int columns = 0;
  std::ptrdiff_t stride = 0;
  float* kernel = nullptr;
  const float* row_weights = nullptr;
  const float* column_weights = nullptr;
  float momentum = 0;
  /// Carries over from one stage to the next.
  float* velocity = nullptr;
  /// Receives how far the columns' potentials have moved, in epsilons.
  float* prices = nullptr;
  /// Scratch space.
  float* row_factors = nullptr;
  float* column_factors = nullptr;
  float* scaled = nullptr;
  float* demand = nullptr;
};

/// For the methods on dense tables. These read rows up to whole panels, where g must be -inf.
struct DenseKernels {
  /// Whether none of n costs is NaN or -inf. It reads no further.
  bool (*are_valid)(const double* c, std::ptrdiff_t n);
  /// The least of n costs, or NaN if one is. If it is finite, lowers g to c less that.
  double (*reduce_row)(const double* c, int n, double* g);
  /// Sets the distances to c - g.
  Nearest (*two_nearest)(const double* c, const double* g, const Frontier& frontier);
  /// Lowers the distances to base + c - g, and notes `origin` where it does.
  Nearest (*relax)(const double* c, const double* g, double base, int origin,
                   const Frontier& frontier);
  /// The listed row that has the least table[i, j] - f[i] - g[j]. The list must not be empty.
  int (*nearest_row)(const double* table, std::ptrdiff_t stride, const int* rows, int count,
                     const double* f, const double* g, int n);
  /// Scales the kernel for some rounds, and then squares it, which halves its epsilon.
  void (*scale_and_square)(const ScalingStage& stage, int rounds);
};

/// For the tests.
struct AllKernels : Kernels,
                    DistanceKernels,
                    ScalingKernels,
                    GaussianKernels,
                    PowerKernels,
                    ProductKernels,
                    DenseKernels {};

}  // namespace kantor::detail
