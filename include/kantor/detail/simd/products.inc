// Matrix products, and the update of a network. Part of loops.inc.

inline void add_scaled(const double* x, double factor, int n, double* sum) {
  int j = 0;
  for (; j + width <= n; j += width) {
    store(sum + j, multiply_add(splat(factor), load(x + j), load(sum + j)));
  }
  for (; j < n; ++j) sum[j] += factor * x[j];
}

inline double dot(const double* x, const double* y, int n) {
  Vec even = splat(0);
  Vec odd = even;
  int j = 0;
  for (; j + 2 * width <= n; j += 2 * width) {
    even = multiply_add(load(x + j), load(y + j), even);
    odd = multiply_add(load(x + j + width), load(y + j + width), odd);
  }
  double sum = sum_of_lanes(even + odd);
  for (; j < n; ++j) sum += x[j] * y[j];
  return sum;
}

inline void add_squares(const double* x, double centre, int n, double a, double* first, double b,
                        double* second) {
  int j = 0;
  for (; j + width <= n; j += width) {
    const Vec step = load(x + j) - splat(centre);
    store(first + j, multiply_add(splat(a), step * step, load(first + j)));
    store(second + j, multiply_add(splat(b), step * step, load(second + j)));
  }
  for (; j < n; ++j) {
    const double square = (x[j] - centre) * (x[j] - centre);
    first[j] += a * square;
    second[j] += b * square;
  }
}

inline bool positive_sums(const double* x, double shift, const double* y, double weight, int n,
                          double* out) {
  // Zero times a number is zero only if the number is finite.
  Vec zeros = splat(0);
  int j = 0;
  for (; j + width <= n; j += width) {
    const Vec sum = splat(weight) * (load(x + j) + splat(shift) + load(y + j));
    zeros = multiply_add(sum, splat(0), zeros);
    store(out + j, max(sum, splat(0)));
  }
  double zero = sum_of_lanes(zeros);
  for (; j < n; ++j) {
    const double sum = weight * (x[j] + shift + y[j]);
    zero += sum * 0;
    out[j] = std::max(sum, 0.0);
  }
  return zero == 0;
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
  if (depth == 0) return;
  // Only AVX-512 has the 32 registers that a whole tile needs.
  constexpr int rows = width == 8 ? panel_height : panel_height / 2;
  for (int j = 0; j < panel_width; j += 2 * width) {
    for (int i = 0; i < panel_height; i += rows) {
      add_block<Maxima, rows>(left + i, right + j, depth, scale, tile + i * stride + j, stride);
    }
  }
}

// A full vector of either type.
inline Vec repeated(double x) { return splat(x); }
inline Floats repeated(float x) { return splat_floats(x); }
inline Vec load_full(const double* from) { return load(from); }
inline Floats load_full(const float* from) { return load_floats(from); }
template <class T>
inline constexpr int full_width = std::is_same_v<T, float> ? float_width : width;

template <class T, int Rows, int Vectors>
void multiply_tile(const Product<T>& product, int i, int j) {
  constexpr int step = full_width<T>;
  // NOLINTNEXTLINE(*-avoid-c-arrays): std::array drops vector attributes
  decltype(repeated(T{})) sums[Rows * Vectors];
  KANTOR_UNROLL
  for (int s = 0; s < Rows * Vectors; ++s) sums[s] = repeated(product.start);
  const std::ptrdiff_t row_stride = product.left_row_stride;
  const T* left = product.left + i * row_stride;
  const T* right = product.right + j;
  for (int d = 0; d < product.depth; ++d) {
    KANTOR_UNROLL
    for (int s = 0; s < Rows * Vectors; ++s) {
      sums[s] = multiply_add(repeated(left[s / Vectors * row_stride]),
                             load_full(right + s % Vectors * step), sums[s]);
    }
    left += product.left_depth_stride;
    right += product.right_stride;
  }
  T* const out = product.out + i * product.out_stride + j;
  const std::ptrdiff_t out_stride = product.out_stride;
  const T keep = product.keep;
  KANTOR_UNROLL
  for (int s = 0; s < Rows * Vectors; ++s) {
    T* to = out + s / Vectors * out_stride + s % Vectors * step;
    const auto sum = keep == 0 ? sums[s] : multiply_add(repeated(keep), load_full(to), sums[s]);
    std::memcpy(to, &sum, sizeof sum);
  }
}

template <class T, int Vectors>
void multiply_panel(const Product<T>& product, int j) {
  int i = 0;
  // Eight rows are two tiles of four, since fewer sums than that would wait for one another.
  for (; i + 6 <= product.rows && i + 8 != product.rows; i += 6)
    multiply_tile<T, 6, Vectors>(product, i, j);
  for (; i + 4 <= product.rows; i += 4) multiply_tile<T, 4, Vectors>(product, i, j);
  for (; i + 2 <= product.rows; i += 2) multiply_tile<T, 2, Vectors>(product, i, j);
  if (i < product.rows) multiply_tile<T, 1, Vectors>(product, i, j);
}

template <class T>
void multiply_matrices(const Product<T>& product) {
  constexpr int vectors = full_width<T> == panel_width ? 4 : 2;
  constexpr int cols = vectors * full_width<T>;
  int j = 0;
  for (; j + cols <= product.cols; j += cols) multiply_panel<T, vectors>(product, j);
  if constexpr (cols > panel_width) {
    for (; j < product.cols; j += panel_width) multiply_panel<T, 1>(product, j);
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

inline void add_elementwise(const double* x, const double* y, int n, double* sum) {
  for (int j = 0; j < n; j += 8) {
    prefetch_beyond(x + j, bytes_of<double>(n));
    KANTOR_UNROLL
    for (int at = j; at < j + 8; at += width)
      store(sum + at, multiply_add(load(x + at), load(y + at), load(sum + at)));
  }
}

inline void multiply_elementwise(const double* x, const double* y, int n, double* out) {
  for (int j = 0; j < n; j += 8) {
    prefetch_beyond(x + j, bytes_of<double>(n));
    KANTOR_UNROLL
    for (int at = j; at < j + 8; at += width) store(out + at, load(x + at) * load(y + at));
  }
}

inline void widen_onto(const float* x, double scale, double shift, const double* y, int n,
                       double* out) {
  int j = 0;
  for (; j + width <= n; j += width)
    store(out + j, multiply_add(splat(scale), load(x + j), splat(shift) + load(y + j)));
  for (; j < n; ++j) out[j] = scale * x[j] + (shift + y[j]);
}

inline void combine_floats(float s, const float* x, const float* w, float t, const float* y, int n,
                           float* out) {
  for (int j = 0; j < n; j += float_width) {
    store_floats(out + j, multiply_add(splat_floats(s) * load_floats(x + j), load_floats(w + j),
                                       splat_floats(t) * load_floats(y + j)));
  }
}

inline float dot_floats(const float* x, const float* y, int n) {
  Floats even = splat_floats(0);
  Floats odd = even;
  int j = 0;
  for (; j + 2 * float_width <= n; j += 2 * float_width) {
    even = multiply_add(load_floats(x + j), load_floats(y + j), even);
    odd = multiply_add(load_floats(x + j + float_width), load_floats(y + j + float_width), odd);
  }
  if (j < n) even = multiply_add(load_floats(x + j), load_floats(y + j), even);
  return sum_of_lanes(even + odd);
}

/// `sum_rows` for `Vectors` vectors of columns, whose sums stay in registers.
template <int Vectors>
void sum_strip(const float* weights, const int* rows, int count, const float* strip,
               std::ptrdiff_t stride, float* out) {
  Floats sums[Vectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  for (int k = 0; k < count; ++k) {
    const float* row = strip + rows[k] * stride;
    KANTOR_UNROLL
    for (std::ptrdiff_t s = 0; s < Vectors; ++s)
      sums[s] = multiply_add(splat_floats(weights[k]), load_floats(row + s * float_width), sums[s]);
  }
  KANTOR_UNROLL
  for (std::ptrdiff_t s = 0; s < Vectors; ++s) store_floats(out + s * float_width, sums[s]);
}

inline void sum_rows(const float* weights, const int* rows, int count, const float* matrix, int n,
                     float* out) {
  constexpr int vectors = 8;
  int j = 0;
  for (; j + vectors * float_width <= n; j += vectors * float_width)
    sum_strip<vectors>(weights, rows, count, matrix + j, n, out + j);
  for (; j < n; j += float_width) sum_strip<1>(weights, rows, count, matrix + j, n, out + j);
}
