#include "kantor/gromov.hpp"

#include <optional>

#include "options.hpp"
#include "plans.hpp"
#include "structures.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

nb::dict fields_of_gromov_progress(const GromovProgress& progress) {
  nb::dict fields;
  fields["iterations"] = progress.iterations;
  fields["objective"] = progress.objective;
  fields["gap"] = progress.gap;
  fields["start"] = progress.start;
  return fields;
}

nb::dict fields_of_gromov_summary(const GromovSummary& summary) {
  nb::dict fields;
  fields["status"] = python_status(summary.status);
  fields["objective"] = summary.objective;
  fields["structure_cost"] = summary.structure_cost;
  fields["feature_cost"] = summary.feature_cost;
  fields["mass"] = summary.mass;
  fields["gap"] = summary.gap;
  fields["marginal_error"] = summary.marginal_error;
  fields["iterations"] = summary.iterations;
  fields["lower_bound"] = summary.lower_bound;
  fields["start_objectives"] = summary.start_objectives;
  fields["structure_cost_error"] = summary.structure_cost_error;
  return fields;
}

Eigen::SparseMatrix<double> read_sparse_start(const GivenCost& start) {
  return start.visit([]<class Plan>(const Plan& plan) -> Eigen::SparseMatrix<double> {
    if constexpr (detail::SparseCost<Plan>) {
      return plan.template cast<double>();
    } else {
      detail::reject("sparse_start must be sparse");
    }
  });
}

GromovOptions read_gromov_options(const Options& given) {
  GromovOptions options;
  given.read("loss", options.loss);
  given.read("restarts", options.restarts);
  given.read("seed", options.seed);
  given.read("tolerance", options.tolerance);
  given.read("max_iterations", options.max_iterations);
  given.read("start", options.start);
  if (const nb::object start = given["sparse_start"]; start && !start.is_none())
    options.sparse_start = read_sparse_start(GivenCost(start));
  given.read_callback(options.on_progress, fields_of_gromov_progress);
  given.read("time_limit", options.time_limit);
  given.read("search", options.search);
  if (const nb::object loss = given["custom_loss"]; loss && !loss.is_none())
    options.custom_loss = BinaryFunction{"custom_loss", loss};
  return options;
}

/// Without a cost it is plain Gromov-Wasserstein, and with one it is fused.
template <class Structure>
nb::dict match(nb::handle given_cost, const Structure& first, const Structure& second,
               const WeightsArgument& source, const WeightsArgument& target, nb::handle given_rule,
               nb::handle given_method, const nb::dict& given) {
  const auto cost = given_cost.is_none() ? std::nullopt : std::optional(GivenCost(given_cost));
  const Weights a(source, first.rows());
  const Weights b(target, second.rows());
  const GromovOptions options = read_gromov_options(Options(given));
  const auto alpha = Options(given).get<double>("alpha", 1);
  const Calls of_cost = cost ? cost->calls() : Calls::no_python;
  const Calls calls = options.custom_loss ? Calls::python : of_cost;
  const AnyRule rule = read_rule(given_rule);
  const Method method(given_method, calls);
  detail::GromovCaller<AnyBackend> caller;
  GromovResultOf<Structure, Structure, AnyBackend> result;
  const auto search = [&](const auto& from, const auto& to) {
    const auto solve_with = [&](const auto& features) {
      caller.solve(features, first, second, from, to, alpha, options, rule, method.any(), result);
    };
    cost ? cost->visit(solve_with) : solve_with(detail::NoFeatures{});
  };
  computed([&] { with_weights(a, b, search); }, calls);
  nb::dict fields = fields_of_gromov_summary(result);
  fields["_plan"] = python_plan(result.plan, of_cost);
  return fields;
}

/// For two dense matrices in one precision.
nb::dict match_matrices(nb::handle cost, const MatrixArgument& c1, const MatrixArgument& c2,
                        const WeightsArgument& source, const WeightsArgument& target,
                        nb::handle rule, nb::handle method, const nb::dict& given) {
  return with_precision(is_single(c1), [&]<class Real>(Real /*type*/) {
    return match(cost, matrix_map<Real>(c1), matrix_map<Real>(c2), source, target, rule, method,
                 given);
  });
}

/// For any other pair. The option `single` says whether the plan holds `float`.
nb::dict match_structures(nb::handle cost, nb::handle c1, nb::handle c2,
                          const WeightsArgument& source, const WeightsArgument& target,
                          nb::handle rule, nb::handle method, const nb::dict& given) {
  return with_precision(Options(given).get<bool>("single"), [&]<class Real>(Real /*type*/) {
    return match(cost, StructureIn<Real>("c1", c1), StructureIn<Real>("c2", c2), source, target,
                 rule, method, given);
  });
}

}  // namespace

void bind_gromov(nb::module_& module) {
  define(module, "dense_gromov", match_matrices);
  define(module, "gromov", match_structures);
}

}  // namespace kantor::python
