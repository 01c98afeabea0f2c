// Sinkhorn's kernel: making it, sweeping it, and turning it into the plan. Part of loops.inc.

/// exp(x) = 2^k exp(r), with k the integer nearest to x / log 2 and exp(r) from `exp_series`. No
/// lane ever holds a denormal number.
///
/// It works in place on `Count` vectors, a step at a time for all, since one chain of products is
/// too long for the processor to overlap with the next.
template <int Count>
inline void exponentials(Vec* x, Vec floor) {
  constexpr double log2_high = 0x1.62e42fee00000p-1;  // 32 bits, so that k times it is exact
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  constexpr double rounder = 0x1.8p52 + 1023;  // leaves the biased exponent in the lowest bits
  // NOLINTNEXTLINE(*-avoid-c-arrays): std::array drops vector attributes
  Vec r[Count], series[Count];
  KANTOR_UNROLL
  for (int v = 0; v < Count; ++v) {
    const Vec clamped = min(max(x[v], floor), splat(709));
    const Vec biased = multiply_add(clamped, splat(std::numbers::log2e), splat(rounder));
    const Vec k = biased - splat(rounder);
    r[v] = multiply_add(k, splat(-log2_low), multiply_add(k, splat(-log2_high), clamped));
    Bits power{};
    std::memcpy(&power, &biased, sizeof power);
    power <<= 52U;
    Vec scale{};
    std::memcpy(&scale, &power, sizeof scale);
    x[v] = x[v] >= floor ? scale : splat(0);
  }
  KANTOR_UNROLL
  for (int v = 0; v < Count; ++v) series[v] = splat(exp_series.back());
  KANTOR_UNROLL
  for (std::size_t term = exp_series.size() - 1; term > 0; --term) {
    KANTOR_UNROLL
    for (int v = 0; v < Count; ++v)
      series[v] = multiply_add(series[v], r[v], splat(exp_series[term - 1]));
  }
  KANTOR_UNROLL
  for (int v = 0; v < Count; ++v) x[v] *= series[v];
}

inline Vec exponential(Vec x, Vec floor) {
  exponentials<1>(&x, floor);
  return x;
}

inline double exponentiate(const double* c, double f, const double* g, double rate, double floor,
                           int n, double* out) {
  Vec sum = splat(0);
  constexpr int count = width == 1 ? 1 : 4;
  int j = 0;
  // Several vectors at a time, for as long as none is all zeros. At a small epsilon most are.
  for (; j + count * width <= n; j += count * width) {
    Vec x[count];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
    bool full = true;
    KANTOR_UNROLL
    for (int v = 0; v < count; ++v) {
      const int at = j + v * width;
      prefetch_beyond(c + at, bytes_of<double>(n));
      x[v] = ((splat(f) - load(c + at)) + load(g + at)) * splat(rate);
      full &= lanes_at_most(splat(floor), x[v]) != 0;
    }
    if (!full) break;
    exponentials<count>(&x[0], splat(floor));
    KANTOR_UNROLL
    for (int v = 0; v < count; ++v) {
      store(out + j + v * width, x[v]);
      sum += x[v];
    }
  }
  for (; j + width <= n; j += width) {
    prefetch_beyond(c + j, bytes_of<double>(n));
    const Vec x = ((splat(f) - load(c + j)) + load(g + j)) * splat(rate);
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

/// As `exponentials`, for -80 <= floor and x <= 80.
template <int Count>
inline void exponentials(Floats* x, Floats floor) {
  constexpr float log2_high = 0x1.62e4p-1F;
  constexpr float log2_low = 0x1.7f7d1cp-20F;
  constexpr float rounder = 0x1.8p23F + 127;
  Floats r[Count], series[Count];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  KANTOR_UNROLL
  for (int v = 0; v < Count; ++v) {
    const Floats clamped = max(x[v], floor);
    const Floats biased =
        multiply_add(clamped, splat_floats(std::numbers::log2e_v<float>), splat_floats(rounder));
    const Floats k = biased - rounder;
    r[v] = multiply_add(k, splat_floats(-log2_low),
                        multiply_add(k, splat_floats(-log2_high), clamped));
    FloatBits power{};
    std::memcpy(&power, &biased, sizeof power);
    power <<= 23U;
    Floats scale{};
    std::memcpy(&scale, &power, sizeof scale);
    x[v] = x[v] >= floor ? scale : splat_floats(0);
    series[v] = splat_floats(float_exp_series.back());
  }
  KANTOR_UNROLL
  for (std::size_t term = float_exp_series.size() - 1; term > 0; --term) {
    const Floats coefficient = splat_floats(float_exp_series[term - 1]);
    KANTOR_UNROLL
    for (int v = 0; v < Count; ++v) series[v] = multiply_add(series[v], r[v], coefficient);
  }
  KANTOR_UNROLL
  for (int v = 0; v < Count; ++v) x[v] *= series[v];
}

inline Floats exponential(Floats x, Floats floor) {
  exponentials<1>(&x, floor);
  return x;
}

/// `float_width` exponents.
inline Floats float_exponents(const double* c, Vec f, const double* g, Vec rate) {
  constexpr int high = float_width - width;
  return narrowed((f - (load(c) - load(g))) * rate, (f - (load(c + high) - load(g + high))) * rate);
}

inline void exponentiate_floats(const double* c, double f, const double* g, double rate,
                                double floor, int n, float* out) {
  const Floats floors = splat_floats(static_cast<float>(floor));
  constexpr int count = width == 1 ? 1 : 4;
  int j = 0;
  for (; j + count * float_width <= n; j += count * float_width) {
    Floats x[count];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
    KANTOR_UNROLL
    for (int v = 0; v < count; ++v) {
      const int at = j + v * float_width;
      prefetch_beyond(c + at, bytes_of<double>(n));
      if (width == 8) prefetch_beyond(c + at + width, bytes_of<double>(n));
      x[v] = float_exponents(c + at, splat(f), g + at, splat(rate));
    }
    exponentials<count>(&x[0], floors);
    KANTOR_UNROLL
    for (int v = 0; v < count; ++v) store_floats(out + j + v * float_width, x[v]);
  }
  for (; j + float_width <= n; j += float_width) {
    store_floats(out + j,
                 exponential(float_exponents(c + j, splat(f), g + j, splat(rate)), floors));
  }
  if (j >= n) return;
  std::array<double, float_width> last_c{};
  std::array<double, float_width> last_g{};
  std::array<float, float_width> last_out{};
  for (int k = 0; k < float_width; ++k) {
    last_c.data()[k] = c[std::min(j + k, n - 1)];
    last_g.data()[k] = g[std::min(j + k, n - 1)];
  }
  store_floats(
      last_out.data(),
      exponential(float_exponents(last_c.data(), splat(f), last_g.data(), splat(rate)), floors));
  for (int k = 0; j + k < n; ++k) out[j + k] = last_out.data()[k];
}

template <class T>
RowTotals write_row(const double* k, double u, const double* c, int n, T* p, double* sums) {
  constexpr double largest = std::numeric_limits<double>::max();
  // Floats have a loop of their own: GCC 12 drops a narrowing that a widening follows at once.
  constexpr bool narrows = std::is_same_v<T, float>;
  for (int j = 0; narrows && j + width <= n; j += width) store(p + j, load(k + j) * splat(u));
  Vec mass = splat(0);
  Vec cost = splat(0);
  int j = 0;
  for (; j + width <= n; j += width) {
    prefetch_beyond(p + j, 2 * read_ahead);
    if (!narrows) store(p + j, load(k + j) * splat(u));
    const Vec written = load(p + j);
    store(sums + j, load(sums + j) + written);
    mass += written;
    cost = multiply_add(written, min(load(c + j), splat(largest)), cost);
  }
  RowTotals totals{sum_of_lanes(mass), sum_of_lanes(cost)};
  for (; j < n; ++j) {
    p[j] = static_cast<T>(k[j] * u);
    const double written = p[j];
    sums[j] += written;
    totals.mass += written;
    totals.cost += written * std::min(c[j], largest);
  }
  return totals;
}

inline double listed_dot(const double* k, const int* columns, int n, const double* v) {
  std::array<double, 4> dots{};
  int s = 0;
  for (; s + 8 <= n; s += 8) {
    prefetch_beyond(k + s, 2 * read_ahead);
    KANTOR_UNROLL
    for (int t = 0; t < 8; ++t) dots.data()[t % 4] += k[s + t] * v[columns[s + t]];
  }
  for (; s < n; ++s) dots[0] += k[s] * v[columns[s]];
  return (dots[0] + dots[1]) + (dots[2] + dots[3]);
}

inline void listed_add(const double* k, const int* columns, int n, double u, double* sums) {
  int s = 0;
  for (; s + 8 <= n; s += 8) {
    prefetch_beyond(columns + s, 2 * read_ahead);
    KANTOR_UNROLL
    for (int t = 0; t < 8; ++t) sums[columns[s + t]] += k[s + t] * u;
  }
  for (; s < n; ++s) sums[columns[s]] += k[s] * u;
}

/// While a group of rows is at the cache line of column j, fetches a share of that half of the next
/// group.
template <int Half, class T>
void fetch_next_group(const T* k, std::ptrdiff_t n, std::ptrdiff_t j) {
  constexpr int lines = fused_rows / 2;
  KANTOR_UNROLL
  for (int line = 0; line < lines; ++line) {
    prefetch_beyond(k + j, bytes_of<T>((fused_rows + Half * lines + line) * n));
  }
}

template <class T>
void multiply(const T* k, int n, const double* v, double* dots) {
  const std::ptrdiff_t stride = n;
  constexpr int line = 64 / sizeof(T);
  Vec sums[2 * fused_rows] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  int j = 0;
  for (; j + 16 <= n; j += 16) {
    KANTOR_UNROLL
    for (int lane = 0; lane < 16; lane += width) {
      if (lane % line == 0) fetch_next_group<0>(k, n, j + lane);
      KANTOR_UNROLL
      for (int r = 0; r < fused_rows; ++r) {
        Vec& sum = sums[2 * r + lane / width % 2];
        sum = multiply_add(load(k + r * stride + j + lane), load(v + j + lane), sum);
      }
    }
  }
  KANTOR_UNROLL
  for (int r = 0; r < fused_rows; ++r) dots[r] = sum_of_lanes(sums[2 * r] + sums[2 * r + 1]);
  for (; j < n; ++j) {
    for (int r = 0; r < fused_rows; ++r) dots[r] += double{k[r * stride + j]} * v[j];
  }
}

template <class T>
void accumulate(const T* k, int n, const double* u, double* sums) {
  const std::ptrdiff_t stride = n;
  constexpr int line = 64 / sizeof(T);
  Vec factors[fused_rows];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
  KANTOR_UNROLL
  for (int r = 0; r < fused_rows; ++r) factors[r] = splat(u[r]);
  int j = 0;
  for (; j + line <= n; j += line) {
    fetch_next_group<1>(k, n, j);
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
