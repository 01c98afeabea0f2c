#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace kantor::programs {

/// What a negative label starts with, in place of a hyphen.
inline constexpr std::string_view minus_sign = "−";

struct Tick {
  double value = 0;
  std::string label = {};
};

/// The power of ten to take out of numbers as large as `largest`, so that their differences and
/// squares neither overflow nor vanish. It is 0 unless they are extreme.
[[nodiscard]] int safe_exponent(double largest);

/// `values` over 10^exponent, in two steps, since that power alone may be no normal double.
template <class Values>
[[nodiscard]] Values without_exponent(Values values, int exponent) {
  const int half = exponent / 2;
  values *= std::pow(10.0, -half);
  values *= std::pow(10.0, half - exponent);
  return values;
}

/// An axis must span this part of its ends' magnitude, or its ticks would differ only by rounding.
inline constexpr double narrowest_span = 1e-13;

/// The multiples in [low, high] of the smallest step that is at least `least_step`, and 1, 2 or 5
/// times a power of ten. Each is labelled exactly, as its value times 10^exponent.
[[nodiscard]] std::vector<Tick> round_ticks(double low, double high, double least_step,
                                            int exponent = 0);

}  // namespace kantor::programs
