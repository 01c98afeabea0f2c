#pragma once

// What a back end must offer. It is a struct of options in backends.hpp, listed in `AnyBackend`,
// with three specialisations: `BackendTraits` and `DriverOf`, which are described here, and
// `FrankWolfeSteps` for Gromov problems. MPI and the gradients in the weights each need an overload
// too.

#include <memory>

#include "kantor/backends.hpp"
#include "kantor/detail/base/capacity.hpp"
#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/given.hpp"
#include "kantor/detail/problem/problem.hpp"

namespace kantor::detail {

struct GibbsPlan;
struct PlanFactors;

// ---- The forms in which a back end can leave a plan. The caller's side implements them, since
// only it may allocate Eigen's matrices.

/// An n x m plan with few entries.
class SparseOutput {
 public:
  /// Compressed columns. The m + 1 starts are all 0.
  struct Room {
    int* starts;
    int* rows;
    Reals masses;
  };
  virtual Room make_room(std::int64_t entries) = 0;

 protected:
  ~SparseOutput() = default;
};

/// An n x m plan with all its entries, column by column.
class DenseOutput {
 public:
  virtual Reals make_room() = 0;

 protected:
  ~DenseOutput() = default;
};

/// A plan that is a Gibbs kernel times factors. It is stored if its cost is, and otherwise lazy.
class GibbsOutput {
 public:
  /// For the entries, in the order of those of `rows`. Empty for a lazy plan.
  virtual Reals make_room(const CostRows& rows) = 0;
  /// Completes the plan. Null `factors` make it all zeros.
  virtual void finish(const PlanFactors* factors, std::shared_ptr<const Accelerator> accelerator,
                      int threads) = 0;

 protected:
  ~GibbsOutput() = default;
};

/// A lazy plan whose cost is the library's own.
class LazyOutput {
 public:
  virtual void take(GibbsPlan&& plan) = 0;

 protected:
  ~LazyOutput() = default;
};

// ---- The traits

/// - `Output`, `GromovOutput` and `ImplicitOutput` are the forms of its plans: for a cost, for
/// dense
///   structures, and for other structures.
/// - `time_limit` names that option in messages.
/// - `first_progress` is what a callback hears until there is news.
/// - `memory` is the least that a solve takes.
/// - `checked(options, precision)` refuses bad options, and returns them with their defaults filled
///   in and with no time limit or callback.
template <class Method>
struct BackendTraits;

template <>
struct BackendTraits<NetworkSimplex> {
  using Output = SparseOutput;
  using GromovOutput = SparseOutput;
  using ImplicitOutput = SparseOutput;
  static constexpr const char* time_limit = "NetworkSimplex::time_limit";
  static constexpr Progress first_progress{.marginal_error = 1};
  static constexpr WorkingMemory memory{"an exact solve", 256};

  static NetworkSimplex checked(const NetworkSimplex& options, Precision /*precision*/ = {}) {
    if (options.max_iterations.value_or(0) < 0) {
      reject("NetworkSimplex::max_iterations is ", *options.max_iterations,
             ", but must not be negative");
    }
    return {.max_iterations = options.max_iterations,
            .threads = thread_count("NetworkSimplex::threads", options.threads)};
  }
};

template <>
struct BackendTraits<Sinkhorn> {
  using Output = GibbsOutput;
  using GromovOutput = DenseOutput;
  using ImplicitOutput = LazyOutput;
  static constexpr const char* time_limit = "Sinkhorn::time_limit";
  static constexpr Progress first_progress{.marginal_error = 1, .epsilon = infinity};
  static constexpr WorkingMemory memory{"a Sinkhorn solve", 144};

  static Sinkhorn checked(const Sinkhorn& options, Precision precision) {
    constexpr double float_tolerance = 1e-4;
    constexpr double double_tolerance = 1e-6;
    if (!(options.epsilon >= nearly_zero && options.epsilon <= nearly_infinite)) {
      reject("Sinkhorn::epsilon is ", options.epsilon,
             ", but must be set, and positive (from 1e-300 to 1e300)");
    }
    if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < infinity))
      reject("Sinkhorn::tolerance is ", *options.tolerance, ", but must be positive and finite");
    if (options.max_iterations < 0)
      reject("Sinkhorn::max_iterations is ", options.max_iterations, ", but must not be negative");
    if (options.entropy != Entropy::relative && options.entropy != Entropy::plain)
      reject("Sinkhorn::entropy is ", static_cast<int>(Entropy{options.entropy}),
             ", not an Entropy");
    return {.epsilon = options.epsilon,
            .tolerance = options.tolerance.value_or(
                precision == Precision::floats ? float_tolerance : double_tolerance),
            .max_iterations = options.max_iterations,
            .threads = thread_count("Sinkhorn::threads", options.threads),
            .entropy = options.entropy};
  }
};

/// A caller's back end for the length of one call, however many solves that makes.
template <class Method>
struct WatchedBackend {
  /// Checked, with no time limit, and with a callback that reports to the watch.
  Method options;
  /// Has the caller's time limit and callback, which must outlive it.
  Watch<Progress> watch;

  WatchedBackend(const Method& given, Precision precision)
      : options(BackendTraits<Method>::checked(given, precision)),
        watch(BackendTraits<Method>::time_limit, given.time_limit, given.on_progress,
              BackendTraits<Method>::first_progress) {
    options.on_progress = watch.callback();
  }
};

// ---- The driver

/// One call of `solve`.
struct LinearCall {
  const GivenCost& cost;
  /// Checked, and of the cost's shape. The driver may change them, and the start.
  Problem& weights;
  const AnyRule& rule;
  /// Null unless the caller gave potentials to start from.
  Potentials* start;
  /// For the result.
  Summary& summary;
  Reals f, g;
};

/// Takes one call after another to its result, and keeps what may speed up the next.
template <class Method>
class LinearDriver {
 public:
  virtual ~LinearDriver() = default;
  virtual void solve(const LinearCall& call, const Method& method,
                     typename BackendTraits<Method>::Output& plan) = 0;
  /// The next solve starts from nothing.
  virtual void reset() = 0;
};

/// Each back end specialises this as its `LinearDriver`.
template <class Method>
class DriverOf;

/// An entry point, defined in engines/linear.hpp.
template <class Method>
std::unique_ptr<LinearDriver<Method>> make_linear_driver();

}  // namespace kantor::detail
