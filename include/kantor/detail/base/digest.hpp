#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "kantor/detail/base/numeric.hpp"

namespace kantor::detail {

/// Stands for a sequence of numbers, so that two can be compared without keeping or sending them.
class Digest {
 public:
  Digest(std::initializer_list<double> numbers = {}) { add_all(numbers); }

  /// Both zeros count as one.
  void add(double number) {
    value_ = Random(value_ ^ std::bit_cast<std::uint64_t>(number + 0.0)).next();
  }
  template <class Numbers>
  Digest& add_all(const Numbers& numbers) {
    for (const double number : numbers) add(number);
    return *this;
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace kantor::detail
