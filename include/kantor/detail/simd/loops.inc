// The kernels of table.hpp, written once. dispatch.hpp includes this file once per instruction set,
// in a namespace that has already defined that set's vectors and primitives.

/// The last `count < width` entries of an array, followed by `fill`.
inline Vec load_tail(const double* from, int count, double fill) {
  std::array<double, width> lanes{};
  lanes.fill(fill);
  std::copy_n(from, count, lanes.data());
  return load(lanes.data());
}

inline std::array<double, width> lanes_of(Vec v) {
  std::array<double, width> lanes{};
  store(lanes.data(), v);
  return lanes;
}

inline constexpr int float_width = width == 1 ? 1 : 2 * width;

inline Floats load_floats(const float* from) {
  Floats values{};
  std::memcpy(&values, from, sizeof values);
  return values;
}
inline void store_floats(float* to, Floats values) { std::memcpy(to, &values, sizeof values); }

/// How many bytes before its use a stream of costs is asked for.
inline constexpr std::uintptr_t read_ahead = 2048;

template <class T>
std::uintptr_t bytes_of(std::ptrdiff_t count) {
  return static_cast<std::uintptr_t>(count) * sizeof(T);
}

/// Asks for the memory `bytes` beyond `address`, which need not exist.
inline void prefetch_beyond(const void* address, std::uintptr_t bytes) {
  prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(address) + bytes));
}

inline double extremes(const double* c, int n, double* greatest) {
  constexpr unsigned all_lanes = (1U << unsigned{width}) - 1;
  Vec low = splat(infinity);
  Vec high = splat(-infinity);
  unsigned ordered = all_lanes;
  for (int j = 0; j < n; j += width) {
    prefetch_beyond(c + j, read_ahead);
    // The last vector may overlap the one before.
    const Vec v = n >= width ? load(c + std::min(j, n - width)) : load_tail(c, n, c[0]);
    ordered &= lanes_at_most(v, v);
    low = min(low, v);
    high = max(high, v);
  }
  *greatest = -least_lane(-high);
  return ordered == all_lanes ? least_lane(low) : std::numeric_limits<double>::quiet_NaN();
}

inline void widen(const float* in, int n, double* out) {
  int j = 0;
  for (; j + width <= n; j += width) store(out + j, load(in + j));
  for (; j < n; ++j) out[j] = in[j];
}

#include "kantor/detail/simd/distances.inc"
#include "kantor/detail/simd/powers.inc"
#include "kantor/detail/simd/products.inc"
#include "kantor/detail/simd/scaling.inc"
#include "kantor/detail/simd/search.inc"
#include "kantor/detail/simd/warm_start.inc"
// These build on the exponentials above.
#include "kantor/detail/simd/dense.inc"
#include "kantor/detail/simd/gaussians.inc"
#include "kantor/detail/simd/logarithms.inc"

inline constexpr Kernels table{
    .name = set_name,
    .extremes = extremes,
    .widen = widen,
    .add_scaled = add_scaled,
    .exponentiate = exponentiate,
    .least_difference = least_difference,
    .bucket_minima = bucket_minima,
    .select_at_most = select_at_most,
    .rank_minima = rank_minima,
    .kth_least = kth_least,
    .lower_to = lower_to,
    .add_demand = add_demand,
    .adjust_prices = adjust_prices,
};
inline constexpr DistanceKernels distance_table{
    .distances = distances,
    .expanded_distances = expanded_distances,
    .scan_panel = scan_panel,
    .bound_clusters = bound_clusters,
};
inline constexpr ScalingKernels scaling_table{
    .dot = dot,
    .exponentiate_floats = exponentiate_floats,
    .logarithms = logarithms,
    .raise = raise,
    .write_doubles = write_row<double>,
    .write_floats = write_row<float>,
    .listed_dot = listed_dot,
    .listed_add = listed_add,
    .fused_double = {multiply<double>, accumulate<double>},
    .fused_float = {multiply<float>, accumulate<float>},
};
inline constexpr GaussianKernels gaussian_table{
    .raise_to_exponents = raise_to_exponents,
    .multiply_gaussians = multiply_gaussians,
    .measure_gaussians = measure_gaussians,
    .accumulate_panels = accumulate_panels,
};
inline constexpr PowerKernels power_table{
    .evaluate_powers = evaluate_powers,
    .accumulate_powers = accumulate_powers,
    .raise_to_planes = raise_to_planes,
};
inline constexpr ProductKernels product_table{
    .add_elementwise = add_elementwise,
    .multiply_elementwise = multiply_elementwise,
    .add_squares = add_squares,
    .positive_sums = positive_sums,
    .add_products = add_tile<false>,
    .add_maxima = add_tile<true>,
    .multiply_doubles = multiply_matrices<double>,
    .multiply_floats = multiply_matrices<float>,
    .descend = descend,
    .widen_onto = widen_onto,
    .combine_floats = combine_floats,
    .dot_floats = dot_floats,
    .sum_rows = sum_rows,
};
inline constexpr DenseKernels dense_table{
    .are_valid = are_valid,
    .reduce_row = reduce_row,
    .two_nearest = two_nearest,
    .relax = relax,
    .nearest_row = nearest_row,
    .scale_and_square = scale_and_square,
};
inline constexpr AllKernels all_tables{table,       distance_table, scaling_table, gaussian_table,
                                       power_table, product_table,  dense_table};
