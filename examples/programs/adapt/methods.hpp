#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace kantor::programs {

enum class AdaptMethod {
  source_only,
  elot,
  deepjdot,
  jumbot,
  m_pot,
  target_only,
  gw_otda,
  fgw_jdot,
  deep_fgw_jdot,
};

/// In the order of `AdaptMethod`.
inline constexpr std::array<std::string_view, 9> method_names = {
    "source-only", "elot",    "deepjdot", "jumbot",       "m-pot",
    "target-only", "gw-otda", "fgw-jdot", "deep-fgw-jdot"};

constexpr std::string_view name_of(AdaptMethod method) {
  return method_names.at(static_cast<std::size_t>(method));
}

/// Learns from labels alone.
constexpr bool is_baseline(AdaptMethod method) {
  return method == AdaptMethod::source_only || method == AdaptMethod::target_only;
}

/// Trains one network for both sides, on mini-batch plans.
constexpr bool is_joint(AdaptMethod method) {
  return method == AdaptMethod::elot || method == AdaptMethod::deepjdot ||
         method == AdaptMethod::jumbot || method == AdaptMethod::m_pot;
}

/// Matches the two sides whole, and fits a linear classifier.
constexpr bool is_shallow(AdaptMethod method) {
  return method == AdaptMethod::gw_otda || method == AdaptMethod::fgw_jdot;
}

constexpr bool is_gromov(AdaptMethod method) {
  return is_shallow(method) || method == AdaptMethod::deep_fgw_jdot;
}

constexpr bool needs_one_space(AdaptMethod method) {
  return is_joint(method) || method == AdaptMethod::source_only;
}

constexpr bool needs_known_labels(AdaptMethod method) {
  return method == AdaptMethod::target_only || method == AdaptMethod::deep_fgw_jdot;
}

}  // namespace kantor::programs
