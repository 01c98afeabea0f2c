#include "picture/ticks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace kantor::programs {
namespace {

/// Lets a tick at the very end of an axis survive rounding, in steps.
constexpr double tick_slack = 1e-9;

int digit_count(std::int64_t magnitude) {
  return static_cast<int>(fmt::formatted_size("{}", magnitude));
}

/// magnitude 10^power, as 2500 or 0.025.
std::string positional(std::int64_t magnitude, int power) {
  if (power >= 0) return fmt::format("{}{:0<{}}", magnitude, "", magnitude == 0 ? 0 : power);
  std::string digits = fmt::format("{:0{}}", magnitude, 1 - power);
  return digits.insert(digits.size() - static_cast<std::size_t>(-power), 1, '.');
}

/// magnitude 10^power, as 2.5e12.
std::string scientific(std::int64_t magnitude, int power) {
  if (magnitude == 0) return "0";
  const int exponent = power + digit_count(magnitude) - 1;
  while (magnitude % 10 == 0) magnitude /= 10;
  return fmt::format("{}e{}{}", positional(magnitude, 1 - digit_count(magnitude)),
                     exponent < 0 ? minus_sign : "", std::abs(exponent));
}

}  // namespace

int safe_exponent(double largest) {
  constexpr double extreme = 1e100;
  if (largest == 0 || (largest < extreme && largest > 1 / extreme)) return 0;
  return static_cast<int>(std::floor(std::log10(largest)));
}

std::vector<Tick> round_ticks(double low, double high, double least_step, int exponent) {
  int power = static_cast<int>(std::floor(std::log10(least_step)));
  const double least_factor = least_step / std::pow(10.0, power) - tick_slack;
  if (least_factor > 5) ++power;
  const int factor = least_factor <= 1 || least_factor > 5 ? 1 : (least_factor <= 2 ? 2 : 5);
  const double step = factor * std::pow(10.0, power);
  const auto first = static_cast<std::int64_t>(std::ceil(low / step - tick_slack));
  const auto last = static_cast<std::int64_t>(std::floor(high / step + tick_slack));

  // The labels are written from integers, so none reads 0.30000000000000004.
  constexpr int most_zeros = 4;
  power += exponent;
  const int digits = digit_count(factor * std::max(std::abs(first), std::abs(last)));
  const auto write = power > most_zeros || -power - digits >= most_zeros ? scientific : positional;
  std::vector<Tick> ticks;
  for (std::int64_t k = first; k <= last; ++k) {
    ticks.push_back({static_cast<double>(k) * step,
                     std::string(k < 0 ? minus_sign : "") + write(factor * std::abs(k), power)});
  }
  return ticks;
}

}  // namespace kantor::programs
