// Costs between points. Part of loops.inc.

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

inline void expanded_distances(int dimension, const double* x, const double* y, const double* b,
                               int panels, double* out, std::ptrdiff_t stride) {
  constexpr int height = width == 8 ? 8 : 4;
  constexpr std::ptrdiff_t step = panel_width;
  const std::ptrdiff_t size = dimension * step;
  for (int p = 0; p < panels; ++p, y += size, b += step, out += step) {
    // The passes over this panel fetch the next, at an even pace.
    std::uintptr_t ahead = bytes_of<double>(size);
    for (int j = 0; j < panel_width; j += 2 * width) {
      for (int row = 0; row < panel_width; row += height) {
        Vec sums[2 * height] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
        for (std::ptrdiff_t k = 0; k < size; k += step) {
          prefetch_beyond(y, ahead);
          ahead += bytes_of<double>(2 * width * height) / step;
          KANTOR_UNROLL
          for (int s = 0; s < 2 * height; ++s)
            sums[s] =
                multiply_add(splat(x[k + row + s / 2]), load(y + k + j + s % 2 * width), sums[s]);
        }
        KANTOR_UNROLL
        for (int s = 0; s < 2 * height; ++s) {
          const int column = j + s % 2 * width;
          double* const to = out + (row + s / 2) * stride + column;
          prefetch_beyond(to, bytes_of<double>(step));
          store(to, (sums[s] + load(b + column)) + x[size + row + s / 2]);
        }
      }
    }
  }
}

template <Geometry::Form Form>
unsigned scan_panel_as(const Geometry& geometry, const double* x, const double* y, const double* g,
                       double bound, double* costs) {
  unsigned chosen = 0;
  KANTOR_UNROLL
  for (int j = 0; j < panel_width; j += 2 * width)
    distance_block<Form, 1>(geometry, x, y + j, costs + j, 0);
  KANTOR_UNROLL
  for (int j = 0; j < panel_width; j += width)
    chosen |= lanes_at_most(load(costs + j) - load(g + j), splat(bound)) << j;
  return chosen;
}

inline unsigned scan_panel(const Geometry& geometry, const double* x, const double* y,
                           const double* g, double bound, double* costs) {
  using Form = Geometry::Form;
  if (geometry.form == Form::squares)
    return scan_panel_as<Form::squares>(geometry, x, y, g, bound, costs);
  if (geometry.form == Form::root_of_squares)
    return scan_panel_as<Form::root_of_squares>(geometry, x, y, g, bound, costs);
  return scan_panel_as<Form::absolutes>(geometry, x, y, g, bound, costs);
}

/// See `ClusterBounds` for the formula. `group` points at the first of `width` clusters.
template <Geometry::Form Form>
Vec cluster_bound(const Geometry& geometry, const double* x, const double* group) {
  using Group = ClusterGroup;
  Vec distance = splat(0);
  for (int d = 0; d < geometry.dimension; ++d) {
    const Vec away = load(group + Group::axis(d) + Group::centre) - splat(x[d]);
    distance += Form == Geometry::Form::absolutes ? max(away, -away) : away * away;
  }
  Vec rate = splat(2 * geometry.scale);
  if constexpr (Form == Geometry::Form::root_of_squares) {
    distance = square_root(distance);
    // Below this the squares may have underflowed, and a gradient of zero is safe.
    rate = distance > splat(1e-140) ? splat(geometry.scale) / distance : splat(0);
  }
  Vec gain = splat(0);
  Vec magnitude = distance * geometry.scale + std::abs(geometry.offset);
  for (int d = 0; d < geometry.dimension; ++d) {
    const double* const axis = group + Group::axis(d);
    const Vec away = load(axis + Group::centre) - splat(x[d]);
    const Vec half = load(axis + Group::half);
    Vec gradient = rate * away;
    if constexpr (Form == Geometry::Form::absolutes)
      gradient = away > splat(0) ? splat(geometry.scale) : splat(-geometry.scale);
    magnitude = multiply_add(max(gradient, -gradient), half, magnitude);
    gradient += load(axis + Group::slope);
    const Vec t = max(min(gradient * load(group + Group::reach), half), -half);
    gain = multiply_add(t, multiply_add(load(group + Group::bend), t, gradient), gain);
  }
  return (distance * geometry.scale + geometry.offset) + (gain - bound_rounding * magnitude) +
         load(group + Group::level);
}

inline unsigned bound_clusters(const Geometry& geometry, const double* x, const double* group,
                               double bound, double* bounds) {
  using Form = Geometry::Form;
  unsigned open = 0;
  KANTOR_UNROLL
  for (int k = 0; k < fan; k += width) {
    const Vec least = geometry.form == Form::squares
                          ? cluster_bound<Form::squares>(geometry, x, group + k)
                      : geometry.form == Form::absolutes
                          ? cluster_bound<Form::absolutes>(geometry, x, group + k)
                          : cluster_bound<Form::root_of_squares>(geometry, x, group + k);
    // An overflow proves nothing.
    const Vec proven = max(least, splat(-infinity));
    store(bounds + k, proven);
    open |= lanes_at_most(proven, splat(bound)) << k;
  }
  return open;
}
