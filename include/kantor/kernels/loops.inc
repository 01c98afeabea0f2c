// The kernels of table.hpp, written once. dispatch.hpp includes this file once per instruction set,
// in a namespace that has already defined Vec, width, splat, load, store, min, max, multiply_add,
// square_root, lanes_at_most, prefetch and set_name.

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

inline double sum_of_lanes(Vec v) {
  double sum = 0;
  for (const double lane : lanes_of(v)) sum += lane;
  return sum;
}

inline double least_lane(Vec v) {
  double least = infinity;
  for (const double lane : lanes_of(v)) least = std::min(least, lane);
  return least;
}

inline double extremes(const double* c, int n, double* greatest) {
  constexpr unsigned all_lanes = (1U << unsigned{width}) - 1;
  Vec low = splat(infinity);
  Vec high = splat(-infinity);
  unsigned ordered = all_lanes;
  for (int j = 0; j < n; j += width) {
    const Vec v = j + width <= n ? load(c + j) : load_tail(c + j, n - j, c[j]);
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

inline void narrow(const double* in, int n, float* out) {
  int j = 0;
  for (; j + width <= n; j += width) store(out + j, load(in + j));
  for (; j < n; ++j) out[j] = static_cast<float>(in[j]);
}

/// `Rows` points against 2 * width points of one panel. Differences are taken before squaring, so
/// near points far from the origin keep their digits.
template <Geometry::Form Form, int Rows>
void distance_block(const Geometry& geometry, const double* x, const double* y, double* out,
                    std::ptrdiff_t stride) {
  const std::ptrdiff_t dimension = geometry.dimension;
  Vec sums[2 * Rows] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  for (std::ptrdiff_t d = 0; d < dimension; ++d) {
    KANTOR_UNROLL
    for (int s = 0; s < 2 * Rows; ++s) {
      const Vec step = splat(x[s / 2 * dimension + d]) - load(y + d * panel_width + s % 2 * width);
      if constexpr (Form == Geometry::Form::absolutes) {
        sums[s] += max(step, -step);
      } else {
        sums[s] = multiply_add(step, step, sums[s]);
      }
    }
  }
  KANTOR_UNROLL
  for (int s = 0; s < 2 * Rows; ++s) {
    const Vec value = Form == Geometry::Form::root_of_squares ? square_root(sums[s]) : sums[s];
    store(out + s / 2 * stride + s % 2 * width,
          multiply_add(value, splat(geometry.scale), splat(geometry.offset)));
  }
}

template <Geometry::Form Form>
void distances_as(const Geometry geometry, const double* x, int count, const double* y, int panels,
                  double* out, std::ptrdiff_t stride) {
  const std::ptrdiff_t dimension = geometry.dimension;
  for (int p = 0; p < panels; ++p, y += dimension * panel_width, out += panel_width) {
    for (int j = 0; j < panel_width; j += 2 * width) {
      int i = 0;
      for (; i + 4 <= count; i += 4) {
        distance_block<Form, 4>(geometry, x + i * dimension, y + j, out + i * stride + j, stride);
      }
      for (; i < count; ++i) {
        distance_block<Form, 1>(geometry, x + i * dimension, y + j, out + i * stride + j, stride);
      }
    }
  }
}

inline void distances(const Geometry& geometry, const double* x, int count, const double* y,
                      int panels, double* out, std::ptrdiff_t stride) {
  using Form = Geometry::Form;
  if (geometry.form == Form::squares) {
    distances_as<Form::squares>(geometry, x, count, y, panels, out, stride);
  } else if (geometry.form == Form::root_of_squares) {
    distances_as<Form::root_of_squares>(geometry, x, count, y, panels, out, stride);
  } else {
    distances_as<Form::absolutes>(geometry, x, count, y, panels, out, stride);
  }
}

inline double least_difference(const double* c, const double* g, int n) {
  Vec even = splat(infinity);
  Vec odd = even;
  int j = 0;
  for (; j + 2 * width <= n; j += 2 * width) {
    even = min(even, load(c + j) - load(g + j));
    odd = min(odd, load(c + j + width) - load(g + j + width));
  }
  double least = least_lane(min(even, odd));
  for (; j < n; ++j) least = std::min(least, c[j] - g[j]);
  return least;
}

inline double bucket_minima(const double* c, const double* g, int n, double* minima, int buckets) {
  for (int b = 0; b < buckets; b += width) store(minima + b, splat(infinity));
  int j = 0;
  int b = 0;
  for (; j + width <= n; j += width, b = b + width < buckets ? b + width : 0) {
    store(minima + b, min(load(minima + b), load(c + j) - load(g + j)));
  }
  for (; j < n; ++j, ++b) minima[b] = std::min(minima[b], c[j] - g[j]);
  Vec least = splat(infinity);
  for (b = 0; b < buckets; b += width) least = min(least, load(minima + b));
  return least_lane(least);
}

/// Appends `first` plus the position of each set bit.
inline int* list_bits(std::uint64_t bits, int first, int* list) {
  for (; bits != 0; bits &= bits - 1) *list++ = first + std::countr_zero(bits);
  return list;
}

inline int select_at_most(const double* c, const double* g, int n, double bound, int* selected) {
  int* end = selected;
  for (int j = 0; j + width <= n;) {
    const int first = j;
    std::uint64_t bits = 0;
    for (; j + width <= n && j - first < 64; j += width) {
      bits |= std::uint64_t{lanes_at_most(load(c + j) - load(g + j), splat(bound))} << (j - first);
    }
    end = list_bits(bits, first, end);
  }
  for (int j = n - n % width; j < n; ++j) {
    if (c[j] - g[j] <= bound) *end++ = j;
  }
  return static_cast<int>(end - selected);
}

/// Quickselect that counts instead of moving values, and so has no branch to mispredict.
inline double kth_least(double* values, int n, int k) {
  constexpr int few = 32 * width;
  if (n > few) {
    std::nth_element(values, values + k - 1, values + n);
    return values[k - 1];
  }
  // The answer is above `low`, and is `high` unless some value between the two is.
  double low = -infinity;
  double high = infinity;
  const int whole = n - n % width;
  const Vec tail = load_tail(values + whole, n - whole, infinity);
  for (int s = 0; s < n; ++s) {
    const double pivot = values[s];
    if (pivot <= low || pivot >= high) continue;
    Vec ranks = tail <= splat(pivot) ? splat(1) : splat(0);
    for (int j = 0; j < whole; j += width) {
      ranks += load(values + j) <= splat(pivot) ? splat(1) : splat(0);
    }
    const double rank = sum_of_lanes(ranks);
    if (rank == k) return pivot;
    (rank < k ? low : high) = pivot;
  }
  return high;
}

inline int select_above(const double* k, int n, double bound, int* selected) {
  constexpr unsigned all_lanes = (1U << unsigned{width}) - 1;
  int* end = selected;
  for (int j = 0; j + width <= n;) {
    const int first = j;
    std::uint64_t bits = 0;
    for (; j + width <= n && j - first < 64; j += width) {
      bits |= std::uint64_t{lanes_at_most(load(k + j), splat(bound)) ^ all_lanes} << (j - first);
    }
    end = list_bits(bits, first, end);
  }
  for (int j = n - n % width; j < n; ++j) {
    if (k[j] > bound) *end++ = j;
  }
  return static_cast<int>(end - selected);
}

inline void lower_to(const double* c, double f, int n, double* least) {
  int j = 0;
  for (; j + width <= n; j += width) store(least + j, min(load(least + j), load(c + j) - splat(f)));
  for (; j < n; ++j) least[j] = std::min(least[j], c[j] - f);
}

/// exp(x) = 2^k exp(r), with k the integer nearest to x / log 2 and exp(r) from its Taylor series,
/// which is exact to rounding for |r| <= (log 2) / 2. No lane ever holds a denormal number.
inline Vec exponential(Vec x, Vec floor) {
  constexpr double log2_high = 0x1.62e42fee00000p-1;  // 32 bits, so that k times it is exact
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  constexpr double rounder = 0x1.8p52 + 1023;  // leaves the biased exponent in the lowest bits
  const Vec clamped = min(max(x, floor), splat(709));
  const Vec biased = multiply_add(clamped, splat(std::numbers::log2e), splat(rounder));
  const Vec k = biased - splat(rounder);
  const Vec r = multiply_add(k, splat(-log2_low), multiply_add(k, splat(-log2_high), clamped));
  // Even and odd terms are two chains of half the length.
  const Vec r2 = r * r;
  Vec even = splat(inverse_factorials[12]);
  Vec odd = splat(inverse_factorials[13]);
  KANTOR_UNROLL
  for (std::size_t term = 10; term >= 2; term -= 2) {
    even = multiply_add(even, r2, splat(inverse_factorials[term]));
    odd = multiply_add(odd, r2, splat(inverse_factorials[term + 1]));
  }
  const Vec series = multiply_add(multiply_add(odd, r, even), r2, r) + splat(1);
  Bits power{};
  std::memcpy(&power, &biased, sizeof power);
  power <<= 52U;
  Vec scale{};
  std::memcpy(&scale, &power, sizeof scale);
  return series * (x >= floor ? scale : splat(0));
}

inline double exponentiate(const double* c, double f, const double* g, double rate, double floor,
                           int n, double* out) {
  Vec sum = splat(0);
  int j = 0;
  for (; j + width <= n; j += width) {
    const Vec x = ((splat(f) - load(c + j)) + load(g + j)) * splat(rate);
    // At a small epsilon most vectors are all zeros.
    const Vec e = lanes_at_most(splat(floor), x) != 0 ? exponential(x, splat(floor)) : splat(0);
    store(out + j, e);
    sum += e;
  }
  if (j < n) {
    const Vec x = (splat(f) - load_tail(c + j, n - j, infinity)) + load_tail(g + j, n - j, 0);
    const Vec e = exponential(x * splat(rate), splat(floor));
    std::copy_n(lanes_of(e).data(), n - j, out + j);
    sum += e;
  }
  return sum_of_lanes(sum);
}

inline double scale_row(double* p, double u, const double* c, int n, double* sums) {
  constexpr double largest = std::numeric_limits<double>::max();
  Vec cost = splat(0);
  int j = 0;
  for (; j + width <= n; j += width) {
    const Vec mass = load(p + j) * splat(u);
    store(p + j, mass);
    store(sums + j, load(sums + j) + mass);
    cost = multiply_add(mass, min(load(c + j), splat(largest)), cost);
  }
  double total = sum_of_lanes(cost);
  for (; j < n; ++j) {
    p[j] *= u;
    sums[j] += p[j];
    total += p[j] * std::min(c[j], largest);
  }
  return total;
}

template <class T>
void multiply(const T* k, int n, const double* v, double* dots) {
  const std::ptrdiff_t stride = n;
  Vec sums[2 * fused_rows] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  int j = 0;
  for (; j + 2 * width <= n; j += 2 * width) {
    KANTOR_UNROLL
    for (int s = 0; s < 2 * fused_rows; ++s) {
      const int column = j + s % 2 * width;
      sums[s] = multiply_add(load(k + s / 2 * stride + column), load(v + column), sums[s]);
    }
  }
  KANTOR_UNROLL
  for (int r = 0; r < fused_rows; ++r) dots[r] = sum_of_lanes(sums[2 * r] + sums[2 * r + 1]);
  for (; j < n; ++j) {
    for (int r = 0; r < fused_rows; ++r) dots[r] += double{k[r * stride + j]} * v[j];
  }
}

template <class T>
void accumulate(const T* k, int n, const double* u, double* sums, const T* next) {
  const std::ptrdiff_t stride = n;
  constexpr int line = 64 / sizeof(T);
  Vec factors[fused_rows];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  KANTOR_UNROLL
  for (int r = 0; r < fused_rows; ++r) factors[r] = splat(u[r]);
  int j = 0;
  for (; j + line <= n; j += line) {
    KANTOR_UNROLL
    for (int r = 0; r < fused_rows; ++r) prefetch(next + r * stride + j);
    KANTOR_UNROLL
    for (int lane = 0; lane < line; lane += width) {
      Vec sum = load(sums + j + lane);
      KANTOR_UNROLL
      for (int r = 0; r < fused_rows; ++r) {
        sum = multiply_add(load(k + r * stride + j + lane), factors[r], sum);
      }
      store(sums + j + lane, sum);
    }
  }
  for (; j < n; ++j) {
    for (int r = 0; r < fused_rows; ++r) sums[j] += double{k[r * stride + j]} * u[r];
  }
}

inline void add_scaled(const double* x, double factor, int n, double* sum) {
  int j = 0;
  for (; j + width <= n; j += width) {
    store(sum + j, multiply_add(splat(factor), load(x + j), load(sum + j)));
  }
  for (; j < n; ++j) sum[j] += factor * x[j];
}

/// The sums of `Rows` x 2 vectors of a tile, which stay in registers.
template <bool Maxima, int Rows>
void add_block(const double* left, const double* right, int depth, double scale, double* out,
               std::ptrdiff_t stride) {
  Vec sums[2 * Rows] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  KANTOR_UNROLL
  for (int s = 0; s < 2 * Rows; ++s) prefetch(out + s / 2 * stride + s % 2 * width);
  for (int d = 0; d < depth; ++d, left += panel_height, right += panel_width) {
    KANTOR_UNROLL
    for (int s = 0; s < 2 * Rows; ++s) {
      const Vec x = splat(left[s / 2]);
      const Vec y = load(right + s % 2 * width);
      sums[s] = Maxima ? sums[s] + max(x, y) : multiply_add(x, y, sums[s]);
    }
  }
  KANTOR_UNROLL
  for (int s = 0; s < 2 * Rows; ++s) {
    double* to = out + s / 2 * stride + s % 2 * width;
    store(to, multiply_add(splat(scale), sums[s], load(to)));
  }
}

template <bool Maxima>
void add_tile(const double* left, const double* right, int depth, double scale, double* tile,
              std::ptrdiff_t stride) {
  // Only AVX-512 has the 32 registers that a whole tile needs.
  constexpr int rows = width == 8 ? panel_height : panel_height / 2;
  for (int j = 0; j < panel_width; j += 2 * width) {
    for (int i = 0; i < panel_height; i += rows) {
      add_block<Maxima, rows>(left + i, right + j, depth, scale, tile + i * stride + j, stride);
    }
  }
}

inline constexpr int float_width = width == 1 ? 1 : 2 * width;

inline Floats load_floats(const float* from) {
  Floats values{};
  std::memcpy(&values, from, sizeof values);
  return values;
}
inline void store_floats(float* to, Floats values) { std::memcpy(to, &values, sizeof values); }

template <int Rows, int Vectors>
void multiply_float_tile(const FloatProduct& product, int i, int j) {
  Floats sums[Rows * Vectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  const std::ptrdiff_t row_stride = product.left_row_stride;
  const float* left = product.left + i * row_stride;
  const float* right = product.right + j;
  for (int d = 0; d < product.depth; ++d) {
    KANTOR_UNROLL
    for (int s = 0; s < Rows * Vectors; ++s) {
      sums[s] = multiply_add(splat_floats(left[s / Vectors * row_stride]),
                             load_floats(right + s % Vectors * float_width), sums[s]);
    }
    left += product.left_depth_stride;
    right += product.right_stride;
  }
  float* const out = product.out + i * product.out_stride + j;
  const std::ptrdiff_t out_stride = product.out_stride;
  const float keep = product.keep;
  KANTOR_UNROLL
  for (int s = 0; s < Rows * Vectors; ++s) {
    float* to = out + s / Vectors * out_stride + s % Vectors * float_width;
    store_floats(to,
                 keep == 0 ? sums[s] : multiply_add(splat_floats(keep), load_floats(to), sums[s]));
  }
}

template <int Vectors>
void multiply_float_panel(const FloatProduct& product, int j) {
  constexpr int rows = 6;
  int i = 0;
  for (; i + rows <= product.rows; i += rows) multiply_float_tile<rows, Vectors>(product, i, j);
  for (; i < product.rows; ++i) multiply_float_tile<1, Vectors>(product, i, j);
}

inline void multiply_floats(const FloatProduct& product) {
  constexpr int vectors = width == 8 ? 4 : 2;
  int j = 0;
  for (; j + vectors * float_width <= product.cols; j += vectors * float_width) {
    multiply_float_panel<vectors>(product, j);
  }
  if constexpr (vectors * float_width > panel_width) {
    for (; j < product.cols; j += float_width) multiply_float_panel<1>(product, j);
  }
}

inline void descend(float* weights, float* velocity, float decay, float rate, std::ptrdiff_t n) {
  for (std::ptrdiff_t k = 0; k < n; k += float_width) {
    const Floats w = load_floats(weights + k);
    const Floats v = multiply_add(splat_floats(decay), w, load_floats(velocity + k));
    store_floats(velocity + k, v);
    store_floats(weights + k, multiply_add(splat_floats(-rate), v, w));
  }
}

inline constexpr Kernels table{
    .name = set_name,
    .extremes = extremes,
    .widen = widen,
    .narrow = narrow,
    .distances = distances,
    .least_difference = least_difference,
    .bucket_minima = bucket_minima,
    .select_at_most = select_at_most,
    .kth_least = kth_least,
    .lower_to = lower_to,
    .exponentiate = exponentiate,
    .select_above = select_above,
    .scale_row = scale_row,
    .fused_float = {multiply<float>, accumulate<float>},
    .fused_double = {multiply<double>, accumulate<double>},
    .add_scaled = add_scaled,
    .add_products = add_tile<false>,
    .add_maxima = add_tile<true>,
    .multiply_floats = multiply_floats,
    .descend = descend,
};
