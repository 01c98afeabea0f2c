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
