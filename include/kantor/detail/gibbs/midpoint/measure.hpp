#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "kantor/detail/base/ranges.hpp"
#include "kantor/detail/gibbs/midpoint/kernel.hpp"
#include "kantor/detail/gibbs/operator.hpp"

namespace kantor::detail::midpoint {

/// The marginals and the cost of a plan, from one sweep of its `Kernel`.
///
/// The node z of a term is the midpoint of its pair plus a noise of variance 1 / (4 rate) along
/// each axis. So the cost needs only the second moments of the marginals on the points and on the
/// nodes:
///
///   E |x - y|^2 = 2 E |x|^2 + 2 E |y|^2 - 4 E |z|^2 + dimension / rate.
struct Measurement {
  /// Without the cost's offset.
  double cost = 0;
  /// Bounds on the relative errors: in the plan's entries, and in its cost or objective.
  double error = 0;
  double value_error = 0;
  /// The part of that which far points add, whose large exponents round much and cost much.
  double far_error = 0;

  /// As `GibbsOperator::measure`, for a kernel that was built with these alphas and this `error`.
  static Measurement of(Kernel& kernel, const Array<double>& alpha, double error, PlanFactors& plan,
                        GibbsOperator::RowSettling settle, int threads) {
    const Array<double> sums = kernel.row_sums();
    Array<double> masses = kernel.field();
    each_range(static_cast<int>(sums.size()), threads, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) settle(i, {alpha[i], sums[i]});
    });
    plan.column_sums.resize(plan.beta.size());
    kernel.multiply_transposed(plan.row_factors.data(), plan.column_sums.data());
    Sum on_nodes;
    each_index(static_cast<int>(masses.size()), [&](int k) {
      on_nodes += masses[k] * kernel.field()[k] * squared_distance(kernel.node(k), {});
    });
    const double node_moment = on_nodes.value() * kernel.field_unit();

    const Resolution& lattice = kernel.resolution();
    const double mass = sum_of(plan.row_sums);
    const Moments rows = moments_of(kernel.rows(), plan.row_sums);
    const Moments columns = moments_of(kernel.columns(), plan.column_sums);
    const double noise = lattice.dimension / lattice.rate * mass;
    const double unit = lattice.rate * plan.epsilon / 2;
    Measurement found;
    found.cost = unit * (2 * (rows.second + columns.second) - 4 * node_moment + noise +
                         rows.remainder + columns.remainder);
    // A row that is scaled to its sum may be twice as far off as its entries were.
    const double misplaced = 2 * (error * mass + kernel.rounding(plan.row_sums, plan.column_sums));
    found.error = relative_error(misplaced, mass);
    // The terms that err lie within the reach of their midpoint. And an error in a row's sum is one
    // of as many epsilons in its potential.
    const double reach = lattice.reach();
    const double by_lattice =
        4 * error * reach * (2 * std::sqrt(node_moment) * std::sqrt(mass) + reach * mass);
    const double by_rounding = sum_rounding * (4 * node_moment + rows.size + columns.size);
    found.far_error = relative_error(plan.epsilon * (rows.far + columns.far), found.cost);
    found.value_error =
        relative_error(unit * (by_lattice + by_rounding) + misplaced * plan.epsilon, found.cost) +
        found.far_error;
    return found;
  }

 private:
  /// The sums of |x|^2, of `Frame::remainder`, of the sizes of both, and of an exponent times its
  /// rounding error.
  struct Moments {
    double second = 0;
    double remainder = 0;
    double size = 0;
    double far = 0;
  };

  static Moments moments_of(const Kernel::Cloud& cloud, const Array<double>& masses) {
    Sum second;
    Sum remainder;
    double size = 0;
    double far = 0;
    Pace pace;
    for (int c = 0; c < cloud.cells.count(); ++c) {
      const Cells::Cell& cell = cloud.cells[c];
      pace.add(cell.count);
      for (int place = cell.first; place < cell.first + cell.count; ++place) {
        const Position x = cloud.cells.position(cell, place);
        const double mass = masses[cloud.cells.index(place)];
        const double squares = mass * squared_distance(x, {});
        const double rest = mass * cloud.frame.remainder(x);
        second += squares;
        remainder += rest;
        const double exponent = cloud.sizes[cloud.cells.index(place)];
        far += mass * exponent * (machine_epsilon * exponent);
        size += squares + std::abs(rest);
      }
    }
    return {second.value(), remainder.value(), size, far};
  }
};

}  // namespace kantor::detail::midpoint
