#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/gibbs/line_kernel.hpp"
#include "kantor/detail/gibbs/truncated_plan.hpp"

namespace kantor::detail {

/// The kernel exp((alpha - C + beta) / epsilon) of a grid, as a product of one factor for each
/// axis.
///
/// The least of C - beta is also found an axis at a time, and each factor takes in the minima
/// before and after its own axis. So every row of every factor has 1 as its largest entry, and
/// nothing that matters underflows at any epsilon.
class GridKernel {
 public:
  /// The lattice must outlive the kernel.
  GridKernel(const Lattice& lattice, int threads) : lattice_(lattice), threads_(threads) {
    factors_.resize(lattice.axes.size());
    scratch_.resize(threads);
  }

  /// Sets alpha[i] = min_j C[i, j] - beta[j].
  void build(const Array<double>& beta, double epsilon, double floor, Array<double>& alpha) {
    alpha = beta;
    for (int axis = 0; axis < factors_.size(); ++axis) {
      Factor& factor = factors_[axis];
      factor.tilts.axis = lattice_.axes[axis];
      factor.tilts.epsilon = epsilon;
      factor.tilts.floor = floor;
      factor.tilts.tabulate();
      factor.bundles.resize((factor.tilts.axis.lines + lanes - 1) / lanes);
      transform(factor, -infinity, alpha, [&](LineKernel& bundle, Scratch& scratch) {
        bundle.build(factor.tilts, scratch.in, scratch);
        std::swap(scratch.in, scratch.out);
      });
    }
    for (double& value : alpha) value = lattice_.offset - value;
  }

  /// v = K v. Along the axis `costed`, if any, entries are multiplied by their cost.
  void multiply(Array<double>& v, int costed = -1) {
    in_units(v, [&] {
      for (int axis = 0; axis < factors_.size(); ++axis) multiply_along(axis, costed, v);
    });
  }

  /// u = K' u.
  void multiply_transposed(Array<double>& u) {
    in_units(u, [&] {
      for (auto axis = factors_.size() - 1; axis >= 0; --axis) {
        transform(factors_[axis], 0, u, [](const LineKernel& bundle, Scratch& scratch) {
          bundle.multiply_transposed(scratch);
        });
      }
    });
  }

  /// As `GibbsOperator::truncate`: truncates each factor, and then its product with those before
  /// it.
  void truncate(const Array<double>& u, Array<double> v, TruncatedPlan& plan) {
    const auto size = static_cast<int>(v.size());
    Array<double> ones;
    ones.assign(size, 1);
    TruncatedPlan before;
    TruncatedPlan own;
    TruncatedPlan product;
    for (int axis = 0; axis < factors_.size(); ++axis) {
      const bool last = axis + 1 == factors_.size();
      if (last && axis == 0) return thin_factor(factors_[axis], u, v, plan);
      own.clear(size, plan.kept());
      thin_factor(factors_[axis], ones, v, own);
      if (!last) product.clear(size, plan.kept());
      each_bundle(factors_[axis], [&](int bundle, Scratch& scratch) {
        each_point(factors_[axis], bundle, [&](std::int64_t /*place*/, int i) {
          scratch.out.clear();
          scratch.best.clear();
          const auto add = [&](int column, double mass) {
            scratch.best.push_back(column);
            scratch.out.push_back(mass);
          };
          for (const auto [via, mass] : own.row(i)) {
            if (mass == 0) continue;
            if (axis == 0) {
              add(via, mass);
            } else {
              for (const auto [j, part] : before.row(via)) add(j, mass * (part / v[via]));
            }
          }
          const Row row{scratch.out.data(), scratch.best.data(),
                        static_cast<int>(scratch.best.size())};
          (last ? plan : product).set_row(i, last ? u[i] : 1, row, ones, scratch.scaled);
        });
      });
      if (last) return;
      std::swap(before, product);
      multiply_along(axis, -1, v);
    }
  }

 private:
  using Scratch = LineKernel::Scratch;
  static constexpr int lanes = LineKernel::lanes;

  struct Factor {
    LineTilts tilts;
    Array<LineKernel> bundles;
  };

  /// Runs `work` with the largest magnitude scaled to about 1, which leaves the range to the tilts.
  template <class Work>
  static void in_units(Array<double>& values, const Work& work) {
    const double unit = binary_unit(values.data(), values.size());
    for (double& value : values) value *= 1 / unit;
    work();
    for (double& value : values) value *= unit;
  }

  template <class Body>
  void each_bundle(const Factor& factor, const Body& body) {
    const std::int64_t points = std::int64_t{factor.tilts.axis.size} * factor.tilts.axis.lines;
    parallel_for(static_cast<int>(factor.bundles.size()), threads_for(16 * points, threads_),
                 [&](int bundle, int worker) { body(bundle, scratch_[worker]); });
  }

  /// Calls `visit(place, index)` with each point's place in the bundle's vectors and in the grid's.
  template <class Visit>
  static void each_point(const Factor& factor, int bundle, const Visit& visit) {
    const Axis axis = factor.tilts.axis;
    const int lines = std::min(lanes, axis.lines - bundle * lanes);
    std::array<int, lanes> starts{};
    for (int lane = 0; lane < lines; ++lane)
      starts.data()[lane] = axis.start(bundle * lanes + lane);
    for (int j = 0; j < axis.size; ++j) {
      for (int lane = 0; lane < lines; ++lane)
        visit(std::int64_t{j} * lanes + lane, starts.data()[lane] + j * axis.stride);
    }
  }

  /// Has `work` turn each bundle's `scratch.in` into `scratch.out`, in place in `values`.
  template <class Work>
  void transform(Factor& factor, double padding, Array<double>& values, const Work& work) {
    each_bundle(factor, [&](int bundle, Scratch& scratch) {
      scratch.in.assign(std::int64_t{factor.tilts.blocks()} * LineKernel::block * lanes, padding);
      each_point(factor, bundle, [&](std::int64_t place, int i) { scratch.in[place] = values[i]; });
      work(factor.bundles[bundle], scratch);
      each_point(factor, bundle,
                 [&](std::int64_t place, int i) { values[i] = scratch.out[place]; });
    });
  }

  void multiply_along(int axis, int costed_axis, Array<double>& v) {
    const bool costed = axis == costed_axis;
    transform(factors_[axis], 0, v, [&](const LineKernel& bundle, Scratch& scratch) {
      bundle.multiply(costed, scratch);
    });
  }

  void thin_factor(const Factor& factor, const Array<double>& u, const Array<double>& v,
                   TruncatedPlan& plan) {
    const Axis& axis = factor.tilts.axis;
    each_bundle(factor, [&](int bundle, Scratch& scratch) {
      const LineKernel& kernel = factor.bundles[bundle];
      const double* entries = nullptr;
      each_point(factor, bundle, [&](std::int64_t place, int index) {
        const auto i = static_cast<int>(place / lanes);
        const auto lane = static_cast<int>(place % lanes);
        const auto [begin, end] = kernel.band(i);
        if (lane == 0) {
          checkpoint();
          entries = kernel.row(i, {begin, end}, factor.tilts.floor, scratch);
        }
        scratch.out.clear();
        scratch.best.clear();
        for (int j = begin; j < end; ++j) {
          const double entry = entries[std::int64_t{j - begin} * lanes + lane];
          if (entry == 0) continue;
          scratch.out.push_back(entry);
          scratch.best.push_back(index + (j - i) * axis.stride);
        }
        plan.set_row(
            index, u[index],
            {scratch.out.data(), scratch.best.data(), static_cast<int>(scratch.best.size())}, v,
            scratch.scaled);
      });
    });
  }

  const Lattice& lattice_;
  int threads_;
  Array<Factor> factors_;
  Array<Scratch> scratch_;
};

}  // namespace kantor::detail
