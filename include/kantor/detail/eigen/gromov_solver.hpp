#pragma once

#include <optional>

#include "kantor/detail/eigen/plan_writer.hpp"
#include "kantor/detail/eigen/structure_kinds.hpp"
#include "kantor/detail/eigen/weights.hpp"

namespace kantor::detail {

template <class Matrix>
void check_structure_shape(const char* name, const Matrix& matrix, const char* side, int size) {
  if (matrix.rows() != size || matrix.cols() != size) {
    reject(name, " is ", matrix.rows(), " x ", matrix.cols(), ", but ", side, " has ", size,
           " weights, so it must be ", size, " x ", size,
           matrix.rows() == size ? "; Distances or pairwise_distances makes that of points" : "");
  }
}

template <class First, class Second>
inline constexpr bool both_dense = DenseCost<First>&& DenseCost<Second>;

template <class First, class Second>
using StructureReal =
    std::common_type_t<RealOf<typename First::Scalar>, RealOf<typename Second::Scalar>>;

template <class First, class Second, class Method>
using GromovPlanOf = std::conditional_t<
    both_dense<First, Second>,
    typename PlanTypes<Eigen::MatrixX<StructureReal<First, Second>>, Method>::GromovPlan,
    typename PlanTypes<Eigen::MatrixX<StructureReal<First, Second>>, Method>::ImplicitPlan>;

/// Stands for the feature cost of a problem that has none.
struct NoFeatures {};

/// Takes a caller's arguments to the Gromov driver of a back end, and its answer to a result.
template <class Method>
class GromovCaller {
 public:
  /// As in `GromovCall`.
  std::optional<double> deadline;

  template <class C, class First, class Second, class Source, class Target, class Options,
            class Result>
  void solve(const C& cost, const First& c1, const Second& c2, const Source& source,
             const Target& target, double alpha, const Options& options, const AnyRule& rule,
             const Method& method, Result& result) {
    read_weights(source, target, weights_);
    const int n = weights_.source.size();
    const int m = weights_.target.size();
    check_structure_shape("c1", c1, "source", n);
    check_structure_shape("c2", c2, "target", m);
    const auto first = [&](auto use) { read_structure("c1", c1, use); };
    const auto second = [&](auto use) { read_structure("c2", c2, use); };
    GromovCall call{nullptr,
                    first,
                    second,
                    weights_,
                    rule,
                    {alpha,
                     options.loss,
                     options.custom_loss,
                     options.search,
                     options.restarts,
                     options.seed,
                     options.tolerance,
                     options.max_iterations,
                     {options.start.data(), options.start.rows(), options.start.cols()},
                     options.on_progress,
                     options.time_limit},
                    precision_of<typename Result::Scalar>,
                    deadline,
                    result};
    std::optional<SparseRows> start;
    if (options.sparse_start) {
      check_indices(*options.sparse_start);
      call.settings.sparse_start = &start.emplace(*options.sparse_start);
    }
    if constexpr (std::same_as<C, NoFeatures>) {
      run<both_dense<First, Second>>(call, method, result);
    } else {
      check_shape(cost, n, m);
      const CostAdapter<C> features(cost, n, m);
      call.features = &features;
      run<both_dense<First, Second>>(call, method, result);
    }
  }

 private:
  template <bool dense, class Result>
  void run(const GromovCall& call, const Method& method, Result& result) {
    with_backend(method, [&]<class Chosen>(const Chosen& chosen) {
      using Types = PlanTypes<Eigen::MatrixX<typename Result::Scalar>, Chosen>;
      using Writer =
          std::conditional_t<dense, typename Types::GromovWriter, typename Types::ImplicitWriter>;
      Writer plan(plan_as<typename Writer::Plan>(result.plan), weights_.source.size(),
                  weights_.target.size());
      if constexpr (dense) {
        auto& driver = static_cast<Drivers<DenseGromovDriver, Chosen>&>(dense_).driver;
        if (!driver) driver = make_gromov_driver<Chosen>();
        driver->solve(call, chosen, plan);
      } else {
        auto& driver = static_cast<Drivers<ImplicitGromovDriver, Chosen>&>(implicit_).driver;
        if (!driver) driver = make_implicit_gromov_driver<Chosen>();
        driver->solve(call, chosen, plan);
      }
    });
  }

  Drivers<DenseGromovDriver, Method> dense_;
  Drivers<ImplicitGromovDriver, Method> implicit_;
  Problem weights_;
};

/// A rule or a back end.
template <class T>
concept Choice = MassRule<T> || Backend<T>;

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/engines/gromov.hpp"
#include "kantor/detail/engines/spectrum.hpp"
#endif
