// Sinkhorn's kernel: making it, sweeping it, and turning it into the plan. Part of loops.inc.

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
