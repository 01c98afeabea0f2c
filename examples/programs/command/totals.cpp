#include "command/totals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace kantor::programs {
namespace {

void rescale_if_near(Eigen::VectorXd& weights, double wanted, const char* side,
                     std::ostream& messages) {
  constexpr double float_rounding = 0x1p-24;
  constexpr double most = 1e-3;
  const double allowance = std::min(float_rounding * static_cast<double>(weights.size()), most);
  const double total = weights.sum();
  const bool counts = (weights.array() == weights.array().floor()).all();  // Those are exact.
  if (counts || !(std::abs(total - wanted) <= allowance * wanted)) return;
  messages << fmt::format(
      "the {}'s weights sum to {:.9g}, which is {:.9g} but for rounding, and were scaled to that\n",
      side, total, wanted);
  weights *= wanted / total;
}

}  // namespace

bool moves_everything(const AnyRule& rule) {
  if (const auto* const penalties = std::get_if<Unbalanced>(&rule))
    return std::isinf(penalties->tau_source) && std::isinf(penalties->tau_target);
  return std::holds_alternative<Balanced>(rule);
}

void absorb_rounding(const AnyRule& rule, Eigen::VectorXd& source, Eigen::VectorXd& target,
                     std::ostream& messages) {
  const double a = source.sum();
  const double b = target.sum();
  if (const auto* const partial = std::get_if<Partial>(&rule)) {
    constexpr double double_rounding = 1e-12;
    const double least = partial->mass * (1 - double_rounding);
    if (a < least) rescale_if_near(source, partial->mass, "source", messages);
    if (b < least) rescale_if_near(target, partial->mass, "target", messages);
  } else if (moves_everything(rule) && std::abs(a - b) > accepted_imbalance * std::max(a, b)) {
    // The rounder total is the one that was meant.
    if (std::abs(a - std::round(a)) > std::abs(b - std::round(b))) {
      rescale_if_near(source, b, "source", messages);
    } else {
      rescale_if_near(target, a, "target", messages);
    }
  }
}

}  // namespace kantor::programs
