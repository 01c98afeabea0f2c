#pragma once

// The back ends: how a problem is solved. Each is a struct of its own options.

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <variant>

#include "kantor/status.hpp"

namespace kantor {

/// The exact back end. Its plans are sparse, with fewer than n + m entries.
struct NetworkSimplex {
  /// The most pivots to make after the start. When unset, there is no limit.
  std::optional<std::int64_t> max_iterations = {};
  /// Threads for the passes over the cost; 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  /// Called on the caller's thread, at least every 0.2 s; return false to stop.
  std::function<bool(const Progress&)> on_progress = {};
  /// Seconds after which the solve ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

/// The term that `Sinkhorn` adds to the objective, before its weight epsilon.
enum class Entropy {
  /// KL(P | a b'). The plan is a[i] b[j] exp((h - C) / epsilon).
  relative,
  /// sum P (log P - 1), whose reference measure is 1. The plan is exp((h - C) / epsilon).
  plain,
};

/// An `Entropy` that knows whether the caller chose it, since calls differ in their default. It is
/// set from an `Entropy` and reads as one: as `Entropy::relative` until it is set.
class EntropyOption {
 public:
  constexpr EntropyOption() = default;
  // NOLINTBEGIN(*-explicit-constructor,*-explicit-conversions): it stands in for the enumeration.
  constexpr EntropyOption(Entropy entropy) : entropy_(entropy), set_(true) {}
  constexpr operator Entropy() const { return entropy_; }
  // NOLINTEND(*-explicit-constructor,*-explicit-conversions)

  [[nodiscard]] constexpr bool is_set() const { return set_; }

 private:
  Entropy entropy_ = Entropy::relative;
  bool set_ = false;
};

/// The entropic back end: adds epsilon KL(P | a b') to the objective.
struct Sinkhorn {
  /// Weight of the entropy term, in the units of the cost. Must be positive.
  double epsilon = 0;
  /// Accepted L1 error of the marginals, as a fraction of the total mass, and accepted error of the
  /// cost and the objective, as a fraction of the size of their terms.
  /// When unset, 1e-6 for `double` and 1e-4 for `float`.
  std::optional<double> tolerance = {};
  /// The most sweeps of the kernel matrix to make.
  std::int64_t max_iterations = 100000;
  /// 0 is OpenMP's maximum. Results do not depend on it.
  int threads = 0;
  /// Called on the caller's thread after each iteration, and at least every 0.2 s; return false to
  /// stop.
  std::function<bool(const Progress&)> on_progress = {};
  /// When unset, `Entropy::relative`, except in `barycenter`, which has only `Entropy::plain`.
  EntropyOption entropy = {};
  /// Seconds after which the solve ends as `Status::stopped`. When unset, there is no limit.
  std::optional<double> time_limit = {};
};

/// A back end that is chosen at run time. The plan of its result is an `AnyPlan`.
using AnyBackend = std::variant<NetworkSimplex, Sinkhorn>;

/// One of the back ends, or an `AnyBackend`.
template <class Method>
concept Backend = std::same_as<Method, AnyBackend> ||
    std::constructible_from<AnyBackend, std::in_place_type_t<Method>>;

}  // namespace kantor
