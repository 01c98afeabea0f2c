#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kantor/detail/base/array.hpp"

#if (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(__ASSOCIATIVE_MATH__)
#error "kantor relies on infinities and exact rounding: compile without -ffast-math"
#endif

namespace kantor::detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
/// Nearly the ends of the range of `double`, with room for a few more operations.
inline constexpr double nearly_zero = 1e-300;
inline constexpr double nearly_infinite = 1e300;
/// The product of two numbers between these is still within range.
inline constexpr double least_factor = 1e-150;
inline constexpr double largest_factor = 1e150;
/// exp of this is still a normal number.
inline constexpr double least_exponent = -700;
/// Sums of potentials beyond this could overflow.
inline constexpr double far_away = 1e290;
inline constexpr double machine_epsilon = std::numeric_limits<double>::epsilon();

/// The relative error of a sum of weights, such as a total or a flow.
inline constexpr double weight_rounding = 4 * machine_epsilon;
/// The relative error to allow a long sum of rounded terms.
inline constexpr double sum_rounding = 64 * machine_epsilon;

/// The type in which a caller holds numbers, and gets results. The engines compute in `double`.
enum class Precision { doubles, floats };
template <class Scalar>
inline constexpr Precision precision_of =
    std::is_same_v<Scalar, float> ? Precision::floats : Precision::doubles;
/// `float` stays `float`; every other type of number is solved as `double`.
template <class Number>
using RealOf = std::conditional_t<std::is_same_v<Number, float>, float, double>;

/// error / scale, where no error is fine at any scale and a NaN is never mistaken for one.
inline double relative_error(double error, double scale) {
  const double ratio = error == 0 ? 0 : error / scale;
  return ratio >= 0 ? ratio : infinity;
}

inline double largest_magnitude(const double* values, std::ptrdiff_t count) {
  double largest = 0;
  for (std::ptrdiff_t k = 0; k < count; ++k) largest = std::max(largest, std::abs(values[k]));
  return largest;
}

/// A power of two near the largest magnitude of some values, whose inverse is finite too.
inline double binary_unit(const double* values, std::ptrdiff_t count) {
  const double largest = std::max(nearly_zero, largest_magnitude(values, count));
  constexpr int highest_exponent = 1000;
  return largest < infinity ? std::ldexp(1.0, std::min(std::ilogb(largest), highest_exponent)) : 1;
}

/// A sum that carries its own rounding error along (Knuth's two-sum): about 32 digits.
class Sum {
 public:
  Sum() = default;
  explicit Sum(double value) : high_(value) {}

  Sum& operator+=(double term) {
    const double total = high_ + term;
    const double taken = total - high_;
    low_ += (high_ - (total - taken)) + (term - taken);
    high_ = total;
    return *this;
  }
  Sum& operator+=(const Sum& other) {
    low_ += other.low_;
    return *this += other.high_;
  }
  /// Not finite if the sum overflowed.
  [[nodiscard]] double value() const { return high_ + low_; }

 private:
  double high_ = 0;
  double low_ = 0;
};

inline double sum_of(const Array<double>& terms) {
  Sum sum;
  for (const double term : terms) sum += term;
  return sum.value();
}

/// The index at which the running sum of the weights passes this `fraction` of their total, which
/// must be positive. Its weight is positive.
inline int draw_by_weight(const Array<double>& weights, double fraction) {
  double left = fraction * sum_of(weights);
  int last = 0;
  for (int k = 0; k < weights.size() && left >= 0; ++k) {
    if (weights[k] > 0) last = k;
    left -= weights[k];
  }
  return last;
}

/// SplitMix64: small, quick, and the same sequence with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }
  /// Uniform on [0, 1).
  double unit() { return static_cast<double>(static_cast<std::int64_t>(next() >> 11U)) * 0x1p-53; }
  /// Uniform on 0, ..., count - 1.
  template <class Integer>
  Integer below(Integer count) {
    return static_cast<Integer>(unit() * static_cast<double>(count));
  }

 private:
  std::uint64_t state_;
};

}  // namespace kantor::detail
