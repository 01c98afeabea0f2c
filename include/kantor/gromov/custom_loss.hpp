#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include "kantor/core/error.hpp"
#include "kantor/core/numeric.hpp"
#include "kantor/core/pace.hpp"

namespace kantor {
namespace detail {

struct LossAccess;

}  // namespace detail

/// A Gromov loss of your own: any function L(x, y) of an entry x of c1 and an entry y of c2.
///
/// It must be finite and not negative for all x and y within the ranges of the structures, and is
/// called on several threads at once unless the back end's `threads` is 1.
class CustomLoss {
 public:
  /// No loss.
  CustomLoss() = default;

  template <class Function>
  requires std::is_invocable_r_v<double, const Function&, double, double> &&
      (!std::same_as<Function, CustomLoss>)
      // NOLINTNEXTLINE(*-explicit-constructor): a lambda is to be written where the option stands.
      CustomLoss(Function function)
      : add_row_([loss = std::move(function)](bool reversed, double x, const double* y, int count,
                                              double mass, double* out) {
          double greatest = 0;
          detail::CallPace().each(count, [&](int j) {
            const double first = reversed ? y[j] : x;
            const double second = reversed ? x : y[j];
            const auto value = static_cast<double>(loss(first, second));
            if (!(value >= 0 && value < detail::infinity)) {
              detail::reject("custom_loss(", first, ", ", second, ") is ", value,
                             ", but must be finite and not negative");
            }
            out[j] += mass * value;
            greatest = std::max(greatest, value);
          });
          return greatest;
        }) {}

  explicit operator bool() const { return static_cast<bool>(add_row_); }

  /// @throws InvalidInput if the value is negative or not finite.
  double operator()(double x, double y) const {
    double value = 0;
    add_row_(false, x, &y, 1, 1, &value);
    return value;
  }

 private:
  friend struct detail::LossAccess;
  std::function<double(bool, double, const double*, int, double, double*)> add_row_;
};

namespace detail {

struct LossAccess {
  /// out[j] += mass L(x, y[j]), or if `reversed` L(y[j], x). Returns the greatest of those losses.
  static double add_row(const CustomLoss& loss, bool reversed, double x, const double* y, int count,
                        double mass, double* out) {
    return loss.add_row_(reversed, x, y, count, mass, out);
  }
};

}  // namespace detail
}  // namespace kantor
