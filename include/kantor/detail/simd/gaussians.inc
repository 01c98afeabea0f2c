// Sinkhorn's kernel between points, computed as it is swept. Part of loops.inc.

/// The exponents of `Panels` panels of a tile from p on. With `Peaks` it raises each row's `lanes`
/// to them; otherwise it leaves them in the tile's entries.
template <bool Peaks, int Panels>
void gaussian_block(const GaussianTile& tile, std::ptrdiff_t p, Floats* lanes) {
  constexpr int across = panel_width / float_width;
  constexpr int vectors = Panels * across;
  constexpr int height = width == 8 ? 8 : std::max(8 / vectors, 1);
  constexpr std::ptrdiff_t step = panel_width;
  const int depth = tile.depth;
  const std::ptrdiff_t size = (depth + 2) * step;
  float* const out = tile.entries;
  // The passes over these panels fetch those that follow, at an even pace.
  const float* const columns = tile.columns + p * size;
  std::uintptr_t ahead = bytes_of<float>(Panels * size + 2 * step);
  for (int row = 0; row < panel_width; row += height) {
    const float* x = tile.rows + row;
    const float* y = columns;
    Floats sums[height * vectors];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
    KANTOR_UNROLL
    for (int s = 0; s < height * vectors; ++s)
      sums[s] = load_floats(y + s % vectors / across * size + s % across * float_width);
    y += step;
    for (int k = 0; k < depth; ++k, x += step, y += step) {
      prefetch_beyond(columns, ahead);
      ahead += bytes_of<float>(Panels * height);
      KANTOR_UNROLL
      for (int s = 0; s < height * vectors; ++s) {
        const Floats ys = load_floats(y + s % vectors / across * size + s % across * float_width);
        sums[s] = multiply_add(splat_floats(x[s / vectors]), ys, sums[s]);
      }
    }
    KANTOR_UNROLL
    for (int s = 0; s < height * vectors; ++s) {
      const int r = row + s / vectors;
      const int panel = s % vectors / across;
      const int lane = s % across * float_width;
      const Floats exponents = (sums[s] + load_floats(y + panel * size + lane)) + x[s / vectors];
      if constexpr (Peaks) {
        lanes[r] = max(lanes[r], exponents);
      } else {
        store_floats(out + ((p + panel) * step + r) * step + lane, exponents);
      }
    }
  }
}

template <bool Peaks>
void gaussian_blocks(const GaussianTile& tile, int first, int end, Floats* lanes) {
  // With AVX-512 a panel is one vector, and loading x for it alone would hold up the products.
  if constexpr (width == 8) {
    for (; first + 2 <= end; first += 2) gaussian_block<Peaks, 2>(tile, first, lanes);
  }
  for (; first < end; ++first) gaussian_block<Peaks, 1>(tile, first, lanes);
}

/// Turns the exponents of some panels into their entries K, and adds K v to the dots.
inline void exponentiate_panels(float* entries, int panels, float floor, const float* v,
                                double* dots) {
  constexpr std::ptrdiff_t step = panel_width;
  constexpr int height = 4;
  for (int row = 0; row < panel_width; row += height) {
    Floats lanes[height] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
    for (std::ptrdiff_t j = 0; j < panels * step; j += float_width) {
      float* const at = entries + (j / step * step + row) * step + j % step;
      Floats x[height];  // NOLINT(*-avoid-c-arrays)
      KANTOR_UNROLL
      for (int r = 0; r < height; ++r) x[r] = load_floats(at + r * step);
      exponentials<height>(&x[0], splat_floats(floor));
      KANTOR_UNROLL
      for (int r = 0; r < height; ++r) {
        store_floats(at + r * step, x[r]);
        lanes[r] = multiply_add(x[r], load_floats(v + j), lanes[r]);
      }
    }
    KANTOR_UNROLL
    for (int r = 0; r < height; ++r) dots[row + r] += sum_of_lanes(lanes[r]);
  }
}

inline void raise_to_exponents(const GaussianTile& tile, float* peaks) {
  Floats lanes[panel_width];  // NOLINT(*-avoid-c-arrays)
  for (int r = 0; r < panel_width; ++r) lanes[r] = splat_floats(peaks[r]);
  gaussian_blocks<true>(tile, 0, tile.panels, &lanes[0]);
  for (int r = 0; r < panel_width; ++r) {
    std::array<float, float_width> values{};
    store_floats(values.data(), lanes[r]);
    for (const float value : values) peaks[r] = std::max(peaks[r], value);
  }
}

inline void multiply_gaussians(const GaussianTile& tile, const float* v, double* dots) {
  // Sums in float stay short, so that their rounding stays small.
  constexpr int stretch = 16;
  for (int first = 0; first < tile.panels; first += stretch) {
    const int panels = std::min(stretch, tile.panels - first);
    const std::ptrdiff_t column = std::ptrdiff_t{first} * panel_width;
    gaussian_blocks<false>(tile, first, first + panels, nullptr);
    exponentiate_panels(tile.entries + column * panel_width, panels, tile.floor, v + column, dots);
  }
}

inline void accumulate_panels(const float* entries, int panels, const float* u, double scale,
                              double* sums) {
  constexpr std::ptrdiff_t step = panel_width;
  for (int p = 0; p < panels; ++p, entries += step * step, sums += step) {
    std::array<float, panel_width> totals;  // NOLINT(*-member-init)
    KANTOR_UNROLL
    for (int lane = 0; lane < panel_width; lane += float_width) {
      Floats even = splat_floats(0);
      Floats odd = even;
      KANTOR_UNROLL
      for (int r = 0; r < panel_width; r += 2) {
        even = multiply_add(splat_floats(u[r]), load_floats(entries + r * step + lane), even);
        odd =
            multiply_add(splat_floats(u[r + 1]), load_floats(entries + (r + 1) * step + lane), odd);
      }
      store_floats(totals.data() + lane, even + odd);
    }
    KANTOR_UNROLL
    for (int lane = 0; lane < panel_width; lane += width)
      store(sums + lane, multiply_add(load(totals.data() + lane), splat(scale), load(sums + lane)));
  }
}
