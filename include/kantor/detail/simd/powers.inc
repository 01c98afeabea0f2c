// The kernels of powers.hpp. Part of loops.inc.

/// The vectors in a strip. With `width` points at a time, that makes `strip_width` vectors.
inline constexpr int strip_vectors = strip_width / width;

/// The factors of a patch's terms.
struct PowerTables {  // NOLINT(*-member-init): a patch fills what it uses
  /// For each point, the powers of t0 within a strip.
  alignas(Vec) std::array<double, std::size_t{power_batch} * strip_width> within;
  /// For each strip, line or slab, the points' powers.
  alignas(Vec) std::array<std::array<double, std::size_t{power_batch} * widest_patch>, 3> across;

  [[nodiscard]] const double* along(std::size_t axis, std::ptrdiff_t index) const {
    return across[axis].data() + index * power_batch;
  }
};

inline void tabulate(const PowerPatch& patch, PowerTables& tables) {
  std::array<double, power_batch> strip_steps;  // NOLINT(*-member-init)
  for (std::ptrdiff_t i = 0; i < (patch.points + width - 1) / width * width; ++i) {
    double power = 1;
    KANTOR_UNROLL
    for (int k = 0; k < strip_width; ++k) {
      tables.within.data()[i * strip_width + k] = power;
      power *= patch.variables[0][i];
    }
    strip_steps.data()[i] = power;
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::ptrdiff_t extent = patch.extents[axis];
    for (int i = 0; i < patch.points; i += width) {
      double* const powers = tables.across[axis].data() + i;
      Vec up = splat(1);
      Vec down = up;
      store(powers + extent / 2 * power_batch, up);
      if (extent == 1) continue;
      const Vec step = load((axis == 0 ? strip_steps.data() : patch.variables[axis]) + i);
      const Vec back = splat(1) / step;
      for (std::ptrdiff_t k = 1; k <= extent / 2; ++k) {
        store(powers + (extent / 2 - k) * power_batch, down *= back);
        if (extent / 2 + k < extent) store(powers + (extent / 2 + k) * power_batch, up *= step);
      }
    }
  }
}

inline void evaluate_powers(const PowerPatch& patch, const double* coefficients, double* values) {
  PowerTables tables;
  tabulate(patch, tables);
  // For each point, a strip of sums that still lack their powers within the strip.
  std::array<double, std::size_t{power_batch} * strip_width> totals;  // NOLINT(*-member-init)
  std::fill_n(totals.data(), (patch.points + width - 1) / width * width * strip_width, 0.0);
  for (const StripRun run : patch.runs) {
    for (std::ptrdiff_t i = 0; i < patch.points; i += width) {
      Vec sums[strip_width] = {};  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
      const double* powers = tables.along(1, run.line) + i;
      const double* strip = coefficients;
      for (int line = 0; line < run.lines; ++line, powers += power_batch, strip += strip_width) {
        KANTOR_UNROLL
        for (int s = 0; s < strip_width; ++s) {
          sums[s] = multiply_add(splat(powers[s / strip_vectors]),
                                 load(strip + s % strip_vectors * width), sums[s]);
        }
      }
      std::array<double, width> outer;  // NOLINT(*-member-init)
      store(outer.data(),
            load(tables.along(0, run.strip) + i) * load(tables.along(2, run.slab) + i));
      KANTOR_UNROLL
      for (std::ptrdiff_t s = 0; s < strip_width; ++s) {
        double* const total = totals.data() + i * strip_width + s * width;
        store(total, multiply_add(sums[s], splat(outer.data()[s / strip_vectors]), load(total)));
      }
    }
    coefficients += std::ptrdiff_t{run.lines} * strip_width;
  }
  for (std::ptrdiff_t i = 0; i < patch.points; ++i) {
    Vec sum = splat(0);
    KANTOR_UNROLL
    for (std::ptrdiff_t k = i * strip_width; k < (i + 1) * strip_width; k += width)
      sum = multiply_add(load(totals.data() + k), load(tables.within.data() + k), sum);
    values[i] = sum_of_lanes(sum);
  }
}

inline void accumulate_powers(const PowerPatch& patch, const double* weights, double* moments) {
  PowerTables tables;
  tabulate(patch, tables);
  for (const StripRun run : patch.runs) {
    for (std::ptrdiff_t i = 0; i < patch.points; i += width) {
      std::array<double, width> outer;  // NOLINT(*-member-init)
      store(outer.data(), load(weights + i) * load(tables.along(0, run.strip) + i) *
                              load(tables.along(2, run.slab) + i));
      Vec terms[strip_width];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
      KANTOR_UNROLL
      for (std::ptrdiff_t s = 0; s < strip_width; ++s) {
        terms[s] = splat(outer.data()[s / strip_vectors]) *
                   load(tables.within.data() + i * strip_width + s * width);
      }
      const double* powers = tables.along(1, run.line) + i;
      double* strip = moments;
      for (int line = 0; line < run.lines; ++line, powers += power_batch, strip += strip_width) {
        Vec sums[strip_vectors];  // NOLINT(*-avoid-c-arrays)
        KANTOR_UNROLL
        for (std::ptrdiff_t s = 0; s < strip_vectors; ++s) sums[s] = load(strip + s * width);
        KANTOR_UNROLL
        for (int s = 0; s < strip_width; ++s) {
          sums[s % strip_vectors] =
              multiply_add(splat(powers[s / strip_vectors]), terms[s], sums[s % strip_vectors]);
        }
        KANTOR_UNROLL
        for (std::ptrdiff_t s = 0; s < strip_vectors; ++s) store(strip + s * width, sums[s]);
      }
    }
    moments += std::ptrdiff_t{run.lines} * strip_width;
  }
}

inline void raise_to_planes(const Planes& planes, const double* directions, int n, double* peaks) {
  constexpr int vectors = std::min(direction_batch / width, 4);
  for (int k = 0; k < n; k += vectors * width) {
    Vec highest[vectors];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes
    KANTOR_UNROLL
    for (int s = 0; s < vectors; ++s) highest[s] = splat(-infinity);
    for (int i = 0; i < planes.count; ++i) {
      KANTOR_UNROLL
      for (std::ptrdiff_t s = 0; s < vectors; ++s) {
        Vec height = splat(planes.levels[i]);
        KANTOR_UNROLL
        for (std::ptrdiff_t axis = 0; axis < 3; ++axis) {
          height = multiply_add(splat(planes.slopes.data()[axis][i]),
                                load(directions + axis * n + k + s * width), height);
        }
        highest[s] = max(highest[s], height);
      }
    }
    KANTOR_UNROLL
    for (std::ptrdiff_t s = 0; s < vectors; ++s) store(peaks + k + s * width, highest[s]);
  }
}
