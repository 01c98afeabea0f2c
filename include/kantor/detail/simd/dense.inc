// The kernels of the methods for dense tables (dense/). Part of loops.inc.

inline bool are_valid(const double* c, std::ptrdiff_t n) {
  // A cost plus infinity is infinity, unless it is NaN or -inf.
  constexpr int chains = 4;
  const Vec top = splat(infinity);
  Vec sums[chains]{};  // NOLINT(*-avoid-c-arrays): std::array would drop the vector type.
  std::ptrdiff_t j = 0;
  for (; j + std::ptrdiff_t{chains} * width <= n; j += std::ptrdiff_t{chains} * width) {
    KANTOR_UNROLL
    for (std::ptrdiff_t k = 0; k < chains; ++k) sums[k] += load(c + j + k * width) + top;
  }
  double sum = sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; j < n; ++j) sum += c[j] + infinity;
  return !std::isnan(sum);
}

inline double reduce_row(const double* c, int n, double* g) {
  constexpr unsigned all_lanes = (1U << unsigned{width}) - 1;
  constexpr std::array<double, 8> positions{0, 1, 2, 3, 4, 5, 6, 7};
  const int whole = n - n % width;
  Vec odd = splat(infinity);
  Vec even = odd;
  if (whole < n) even = load(positions.data()) < splat(n - whole) ? load(c + whole) : even;
  unsigned ordered = lanes_at_most(even, even);
  for (int j = 0; j < whole; j += width) {
    const Vec value = load(c + j);
    ordered &= lanes_at_most(value, value);
    // Two chains of minima take half the time of one.
    const Vec lower = min(odd, value);
    odd = even;
    even = lower;
  }
  if (ordered != all_lanes) return std::numeric_limits<double>::quiet_NaN();
  const double least = least_lane(min(even, odd));
  if (std::abs(least) == infinity) return least;
  // A NaN in the next row must not reach the padding.
  for (int j = 0; j < n; j += width) store(g + j, min(load(c + j) - splat(least), load(g + j)));
  return least;
}

/// A search notes the least of each block of this many entries, to find its place again quickly.
inline constexpr int search_block = 64;

/// Where the distances have the value `least`. `minima` has a vector for each block.
inline int locate(const Frontier& frontier, double least) {
  int place = -1;
  for (int first = 0; first < frontier.size; first += search_block) {
    const int block = first / search_block;
    if (frontier.size > search_block &&
        lanes_at_most(load(frontier.minima + block * width), splat(least)) == 0)
      continue;
    const int count = std::min(search_block, frontier.size - first);
    std::uint64_t bits = 0;
    for (int k = 0; k < count; k += width)
      bits |= std::uint64_t{lanes_at_most(load(frontier.distances + first + k), splat(least))} << k;
    const std::uint64_t preferred = bits & frontier.preferred[block];
    const int found = first + std::countr_zero(preferred != 0 ? preferred : bits);
    if (preferred != 0 || frontier.size <= search_block) return found;
    if (place < 0) place = found;
  }
  return place;
}

inline Nearest two_nearest(const double* c, const double* g, const Frontier& frontier) {
  double* const distances = frontier.distances;
  Vec least = splat(infinity);
  Vec second = least;
  for (int first = 0; first < frontier.size; first += search_block) {
    const int end = std::min(first + search_block, frontier.size);
    for (int j = first; j < end; j += width) {
      const Vec value = load(c + j) - load(g + j);
      store(distances + j, value);
      second = min(second, max(least, value));
      least = min(least, value);
    }
    // A running minimum may send `locate` to a block in vain, but never past one.
    store(frontier.minima + first / search_block * width, least);
  }
  const double value = least_lane(least);
  const unsigned lanes = lanes_at_most(least, splat(value));
  const double next = least_lane(least <= splat(value) ? second : least);
  return {locate(frontier, value), value, (lanes & (lanes - 1)) != 0 ? value : next};
}

inline Nearest relax(const double* c, const double* g, double base, int origin,
                     const Frontier& frontier) {
  double* const distances = frontier.distances;
  double* const origins = frontier.origins;
  const Vec label = splat(origin);
  Vec least = splat(infinity);
  for (int first = 0; first < frontier.size; first += search_block) {
    const int end = std::min(first + search_block, frontier.size);
    Vec in_block = splat(infinity);
    for (int j = first; j < end; j += width) {
      const Vec offer = (load(c + j) - load(g + j)) + splat(base);
      const Vec known = load(distances + j);
      const Vec better = min(offer, known);
      store(origins + j, offer < known ? label : load(origins + j));
      store(distances + j, better);
      in_block = min(in_block, better);
    }
    store(frontier.minima + first / search_block * width, in_block);
    least = min(least, in_block);
  }
  const double value = least_lane(least);
  return {locate(frontier, value), value};
}

inline int nearest_row(const double* table, std::ptrdiff_t stride, const int* rows, int count,
                       const double* f, const double* g, int n) {
  Vec best = splat(infinity);
  Vec best_row = splat(rows[0]);
  const auto offer = [&](int i, Vec least) {
    least -= splat(f[i]);
    best_row = least < best ? splat(i) : best_row;
    best = min(least, best);
  };
  // Rows go in fours, which share the loads of g. The last may be read more than once.
  for (int k = 0; k < count; k += fused_rows) {
    std::array<int, fused_rows> index{};
    std::array<const double*, fused_rows> c{};
    Vec least[fused_rows];  // NOLINT(*-avoid-c-arrays)
    KANTOR_UNROLL
    for (std::size_t r = 0; r < fused_rows; ++r) {
      index[r] = rows[std::min(k + static_cast<int>(r), count - 1)];
      c[r] = table + index[r] * stride;
      least[r] = splat(infinity);
    }
    for (int j = 0; j < n; j += width) {
      const Vec price = load(g + j);
      KANTOR_UNROLL
      for (std::size_t r = 0; r < fused_rows; ++r) least[r] = min(least[r], load(c[r] + j) - price);
    }
    KANTOR_UNROLL
    for (std::size_t r = 0; r < fused_rows; ++r) offer(index[r], least[r]);
  }
  return static_cast<int>(least_lane(best <= splat(least_lane(best)) ? best_row : splat(infinity)));
}

/// Normalises `fused_rows` rows against the scaled weights, and adds their demand.
inline void spread_rows(const ScalingStage& stage, int first, int columns) {
  const float* const kernel = stage.kernel + first * stage.stride;
  Floats sums[fused_rows]{};  // NOLINT(*-avoid-c-arrays)
  for (int j = 0; j < columns; j += float_width) {
    const Floats weight = load_floats(stage.scaled + j);
    KANTOR_UNROLL
    for (int r = 0; r < fused_rows; ++r)
      sums[r] = multiply_add(load_floats(kernel + r * stage.stride + j), weight, sums[r]);
  }
  KANTOR_UNROLL
  for (int r = 0; r < fused_rows; ++r) {
    const float factor = 1 / sum_of_lanes(sums[r]);
    stage.row_factors[first + r] = factor;
    sums[r] = splat_floats(factor * stage.row_weights[first + r]);
  }
  for (int j = 0; j < columns; j += float_width) {
    Floats demand = load_floats(stage.demand + j);
    KANTOR_UNROLL
    for (int r = 0; r < fused_rows; ++r)
      demand = multiply_add(load_floats(kernel + r * stage.stride + j), sums[r], demand);
    store_floats(stage.demand + j, demand);
  }
}

inline void scale_and_square(const ScalingStage& given, int rounds) {
  // These keep every product within the normal range of `float`.
  constexpr float widest_price = 12;
  constexpr float least_entry = 1e-8F;
  constexpr float most_entry = 1e8F;
  const ScalingStage stage = given;
  const int columns = stage.columns;
  for (int j = 0; j < columns; j += float_width) {
    store_floats(stage.prices + j, splat_floats(0));
    store_floats(stage.column_factors + j, splat_floats(1));
    store_floats(stage.scaled + j, load_floats(stage.column_weights + j));
    store_floats(stage.demand + j, splat_floats(0));
  }
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < stage.rows; i += fused_rows) spread_rows(stage, i, columns);
    for (int j = 0; j < columns; j += float_width) {
      const Floats share = load_floats(stage.demand + j) * load_floats(stage.column_factors + j);
      // Near balance this is -log(share), and far from it no more than 2.
      const Floats step = 2 * (1 - share) / (1 + share);
      const Floats velocity = stage.momentum * load_floats(stage.velocity + j) + step;
      const Floats moved = load_floats(stage.prices + j) + step + stage.momentum * velocity;
      const Floats price = min(max(moved, splat_floats(-widest_price)), splat_floats(widest_price));
      const Floats factor = exponential(price, splat_floats(-widest_price));
      store_floats(stage.velocity + j, velocity);
      store_floats(stage.prices + j, price);
      store_floats(stage.column_factors + j, factor);
      store_floats(stage.scaled + j, factor * load_floats(stage.column_weights + j));
      store_floats(stage.demand + j, splat_floats(0));
    }
  }
  for (int i = 0; i < stage.rows; ++i) {
    float* const row = stage.kernel + i * stage.stride;
    const float factor = stage.row_factors[i];
    for (int j = 0; j < columns; j += float_width) {
      const Floats entry = load_floats(row + j) * factor * load_floats(stage.column_factors + j);
      const Floats kept = min(max(entry, splat_floats(least_entry)), splat_floats(most_entry));
      store_floats(row + j, kept * kept);
    }
  }
}
