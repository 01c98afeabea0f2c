#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gibbs/kernel.hpp"
#include "kantor/detail/gibbs/operator.hpp"
#include "kantor/detail/gibbs/row.hpp"

namespace kantor::detail {

/// Sinkhorn's passes for any cost, by reading its rows on the processor.
class RowOperator : public GibbsOperator {
 public:
  struct Memory {
    RowPasses::Memory passes;
    GibbsKernel::Memory kernel;
    Array<double> finite_minima, sums;
  };

  /// The kernel lives in `storage` until `measure` replaces it by the plan's entries, in the order
  /// of the cost's. Without storage the plan is only measured. Without `memory`, this has its own.
  RowOperator(const CostRows& cost, int threads, Reals storage = {}, Memory* memory = nullptr)
      : storage_(storage),
        memory_(memory != nullptr ? *memory : own_),
        passes_(cost, threads, &memory_.passes),
        kernel_(passes_, bytes_of(storage), memory_.kernel) {}

  [[nodiscard]] bool plan_is_lazy() const override { return storage_.size == 0; }

  void build(const Array<double>& beta, const Settings& settings, Array<double>& alpha) override {
    kernel_.build(beta, settings, alpha);
  }

  void sweep(const Array<double>& v, RowScaling scale, Array<double>& sums) override {
    kernel_.sweep(v, scale, sums);
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) override {
    kernel_.each_row([&](int i, const Row& row, Worker& worker) {
      plan.set_row(i, u[i], row, v, worker.aligned);
    });
  }

  void row_minima(const Array<double>& beta, Array<double>& alpha) override {
    passes_.row_minima(beta, alpha);
  }

  void column_softmins(const Array<double>& alpha, double epsilon,
                       Array<double>& softmins) override {
    passes_.column_minima(alpha, softmins);
    memory_.finite_minima = softmins;
    for (double& least : memory_.finite_minima) least = least < infinity ? least : 0;
    passes_.open_columns(0);
    const auto takes_part = [&](int i) { return alpha[i] > -infinity; };
    passes_.each_row_if(takes_part, [&](int i, const Row& row, int block, Worker& worker) {
      worker.make_room(row.size);
      const double* least = row.align(memory_.finite_minima.data(), worker.aligned);
      kernels().exponentiate(row.values, alpha[i], least, 1 / epsilon, negligible_exponent,
                             row.size, worker.values.data());
      row.scatter(worker.values.data(), passes_.columns(block));
    });
    passes_.sum_columns(memory_.sums);
    for (int j = 0; j < memory_.sums.size(); ++j)
      softmins[j] -= epsilon * std::log(std::max(memory_.sums[j], 1.0));
  }

  void measure(PlanFactors& plan, RowSettling settle, Array<double>& row_costs) override {
    passes_.open_columns(0);
    passes_.each_row([&](int i, const Row& row, int block, Worker& worker) {
      worker.make_room(2 * std::int64_t{row.size});
      double* const entries = worker.values.data();
      settle(i, gibbs_row(row, row.align(plan.beta.data(), worker.aligned), plan.epsilon,
                          PlanFactors::floor, entries));
      const bool listed = row.columns != nullptr;
      double* const sums = listed ? entries + row.size : passes_.columns(block);
      if (listed) std::fill_n(sums, row.size, 0.0);
      const std::int64_t offset = passes_.cost().entries_before(i);
      const auto write = [&](auto kernel, auto* out) {
        return kernel(entries, plan.row_factors[i], row.values, row.size, out, sums);
      };
      if (storage_.floats == nullptr) {
        double* const out = storage_.size == 0 ? entries : storage_.doubles + offset;
        row_costs[i] = write(scaling_kernels().write_doubles, out).cost;
      } else {
        // What is measured is what the caller gets.
        const RowTotals totals = write(scaling_kernels().write_floats, storage_.floats + offset);
        plan.row_sums[i] = totals.mass;
        row_costs[i] = totals.cost;
      }
      if (listed) row.scatter(sums, passes_.columns(block));
    });
    passes_.sum_columns(plan.column_sums);
  }

 protected:
  [[nodiscard]] RowPasses& passes() { return passes_; }

 private:
  static std::span<std::byte> bytes_of(Reals storage) {
    const auto size = static_cast<std::size_t>(storage.size);
    if (storage.floats != nullptr) return std::as_writable_bytes(std::span(storage.floats, size));
    return std::as_writable_bytes(std::span(storage.doubles, size));
  }

  Reals storage_;
  Memory own_;
  Memory& memory_;
  RowPasses passes_;
  GibbsKernel kernel_;
};

}  // namespace kantor::detail
