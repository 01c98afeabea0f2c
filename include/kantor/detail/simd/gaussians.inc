// Sinkhorn's kernel between points, computed as it is swept. Part of loops.inc.

enum class GaussianPass { peaks, sweep, measure };

/// The exponents of `Panels` panels of a tile from p on. They raise each row's `peaks`, or else are
/// left in the tile's entries.
template <GaussianPass Pass, int Panels>
void gaussian_block(const GaussianTile& tile, std::ptrdiff_t p, Floats* peaks) {
  constexpr int across = panel_width / float_width;
  constexpr int vectors = Panels * across;
  constexpr int height = width == 8 ? 8 : std::max(8 / vectors, 1);
  constexpr std::ptrdiff_t step = panel_width;
  const int depth = tile.depth;
  const int stretch = Pass == GaussianPass::measure ? product_stretch : depth;
  const std::ptrdiff_t size = (depth + 2) * step;
  const float* const columns = tile.columns + p * size;
  const auto column = [size](int s) {
    return s % vectors / across * size + s % across * float_width;
  };
  // The passes over these panels fetch those that follow, at an even pace.
  std::uintptr_t ahead = bytes_of<float>(Panels * size + 2 * step);
  for (int row = 0; row < panel_width; row += height) {
    const float* x = tile.rows + row;
    const float* y = columns + step;
    // NOLINTNEXTLINE(*-avoid-c-arrays): std::array drops vector attributes
    Floats sums[height * vectors], earlier[height * vectors] = {};
    KANTOR_UNROLL
    for (int s = 0; s < height * vectors; ++s) sums[s] = load_floats(columns + column(s));
    for (int left = depth; left > 0; left -= stretch) {
      for (int k = std::min(left, stretch); k > 0; --k, x += step, y += step) {
        prefetch_beyond(columns, ahead);
        ahead += bytes_of<float>(Panels * height);
        KANTOR_UNROLL
        for (int s = 0; s < height * vectors; ++s)
          sums[s] = multiply_add(splat_floats(x[s / vectors]), load_floats(y + column(s)), sums[s]);
      }
      if constexpr (Pass != GaussianPass::measure) break;
      KANTOR_UNROLL
      for (int s = 0; s < height * vectors; ++s) {
        earlier[s] += sums[s];
        sums[s] = splat_floats(0);
      }
    }
    KANTOR_UNROLL
    for (int s = 0; s < height * vectors; ++s) {
      const int r = row + s / vectors;
      const Floats product = Pass == GaussianPass::measure ? earlier[s] : sums[s];
      const Floats exponents = (product + load_floats(y + column(s))) + x[s / vectors];
      if constexpr (Pass == GaussianPass::peaks) {
        peaks[r] = max(peaks[r], exponents);
      } else {
        const std::ptrdiff_t line = (p + s % vectors / across) * step + r;
        store_floats(tile.entries + line * step + s % across * float_width, exponents);
      }
    }
  }
}

template <GaussianPass Pass>
void gaussian_blocks(const GaussianTile tile, int first, int end, Floats* peaks) {
  // With AVX-512 a panel is one vector, and loading x for it alone would hold up the products.
  if constexpr (width == 8) {
    for (; first + 2 <= end; first += 2) gaussian_block<Pass, 2>(tile, first, peaks);
  }
  for (; first < end; ++first) gaussian_block<Pass, 1>(tile, first, peaks);
}

inline void raise_to_exponents(const GaussianTile& tile, float* peaks) {
  Floats lanes[panel_width];  // NOLINT(*-avoid-c-arrays)
  for (int r = 0; r < panel_width; ++r) lanes[r] = splat_floats(peaks[r]);
  gaussian_blocks<GaussianPass::peaks>(tile, 0, tile.panels, &lanes[0]);
  for (int r = 0; r < panel_width; ++r) {
    std::array<float, float_width> values{};
    store_floats(values.data(), lanes[r]);
    for (const float value : values) peaks[r] = std::max(peaks[r], value);
  }
}

/// Turns the exponents of the columns from `first` to `end` into entries, and adds up their rows.
template <GaussianPass Pass>
void exponentiate_panels(const GaussianTile& tile, std::ptrdiff_t first, std::ptrdiff_t end,
                         const float* v, const float* levels, double* dots, double* moments) {
  constexpr bool measures = Pass == GaussianPass::measure;
  constexpr std::ptrdiff_t step = panel_width;
  constexpr int height = 4;
  const Floats floor = splat_floats(tile.floor);
  float* const entries = tile.entries;
  for (int row = 0; row < panel_width; row += height) {
    // NOLINTNEXTLINE(*-avoid-c-arrays): std::array drops vector attributes
    Floats sums[height] = {}, firsts[height] = {}, seconds[height] = {}, x[height], gaps[height];
    for (std::ptrdiff_t j = first; j < end; j += float_width) {
      float* const at = entries + (j / step * step + row) * step + j % step;
      KANTOR_UNROLL
      for (int r = 0; r < height; ++r) {
        x[r] = load_floats(at + r * step);
        if (measures) gaps[r] = load_floats(levels + j) - max(x[r], floor);
      }
      exponentials<height>(&x[0], floor);
      KANTOR_UNROLL
      for (int r = 0; r < height; ++r) {
        store_floats(at + r * step, x[r]);
        sums[r] = multiply_add(x[r], load_floats(v + j), sums[r]);
        if constexpr (measures) {
          const Floats term = x[r] * load_floats(v + j) * gaps[r];
          firsts[r] += term;
          seconds[r] = multiply_add(term, gaps[r], seconds[r]);
        }
      }
    }
    KANTOR_UNROLL
    for (int r = 0; r < height; ++r) {
      dots[row + r] += sum_of_lanes(sums[r]);
      if constexpr (measures) {
        moments[row + r] += sum_of_lanes(firsts[r]);
        moments[step + row + r] += sum_of_lanes(seconds[r]);
      }
    }
  }
}

template <GaussianPass Pass>
void gaussian_rows(const GaussianTile& tile, const float* v, const float* levels, double* dots,
                   double* moments) {
  // No lane adds up more than 2 `product_stretch` terms, so that their rounding stays small.
  constexpr int panels_in_float = std::min(2 * product_stretch * float_width / panel_width, 16);
  for (int first = 0; first < tile.panels; first += panels_in_float) {
    const int end = std::min(first + panels_in_float, tile.panels);
    gaussian_blocks<Pass>(tile, first, end, nullptr);
    exponentiate_panels<Pass>(tile, std::ptrdiff_t{first} * panel_width,
                              std::ptrdiff_t{end} * panel_width, v, levels, dots, moments);
  }
}

inline void multiply_gaussians(const GaussianTile& tile, const float* v, double* dots) {
  gaussian_rows<GaussianPass::sweep>(tile, v, nullptr, dots, nullptr);
}

inline void measure_gaussians(const GaussianTile& tile, const float* v, const float* levels,
                              double* dots, double* moments) {
  gaussian_rows<GaussianPass::measure>(tile, v, levels, dots, moments);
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
