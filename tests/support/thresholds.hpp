#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/dense/tuning.hpp"

namespace testing {

/// Gives one of the library's thresholds another value for the life of this object.
template <class Number>
class Lowered {
 public:
  Lowered(const kantor::detail::Threshold<Number>& threshold, std::type_identity_t<Number> value)
      : threshold_(threshold), usual_(std::exchange(threshold.value, value)) {}
  Lowered(const Lowered&) = delete;
  Lowered& operator=(const Lowered&) = delete;
  ~Lowered() { threshold_.value = usual_; }

 private:
  const kantor::detail::Threshold<Number>& threshold_;
  Number usual_;
};

/// While it lives, small balanced problems and assignments go to the simplex, as large ones do.
class WithoutTables {
  Lowered<std::int64_t> tables_{kantor::detail::dense::tuning::most_matched_pairs, -1};
  Lowered<int> thin_{kantor::detail::dense::tuning::thin_table, -1};
  Lowered<int> thin_stored_{kantor::detail::dense::tuning::thin_stored_table, -1};
  Lowered<std::int64_t> tiny_{kantor::detail::dense::tuning::most_pairs_of_any_cost, -1};
};

}  // namespace testing
