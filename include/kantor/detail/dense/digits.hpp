#pragma once

namespace kantor::detail::dense {

/// Whether potentials of up to this size leave enough digits to costs of that mean size. Their
/// rounding is then about 1e-11 of the objective. The primal simplex has ways to keep more.
inline bool leave_enough_digits(double largest_potential, double mean_cost) {
  constexpr double widest_ratio = 1 << 15;
  return largest_potential / widest_ratio <= mean_cost;
}

}  // namespace kantor::detail::dense
