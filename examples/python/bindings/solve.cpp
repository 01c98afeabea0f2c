#include "kantor/solve.hpp"

#include <cstddef>
#include <memory>
#include <utility>
#include <variant>

#include "batches.hpp"
#include "kantor/detail/batch/linear.hpp"
#include "kantor/detail/eigen/sensitivity.hpp"
#include "options.hpp"
#include "plans.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

/// What `kantor::Solver` is made of. It writes into a result of ours, which Python can then own.
using Engine = detail::LinearSolver<AnyBackend>;
using AnyResult = std::variant<Result<AnyPlan<double>>, Result<AnyPlan<float>>>;

/// In the order of the fields of `kantor.Result`, since names would slow a small solve.
template <class Plan>
nb::tuple members_of(Result<Plan>& result, Calls calls) {
  return nb::make_tuple(python_status(result.status), result.cost, result.objective, result.mass,
                        result.mass_potential, result.marginal_error, result.duality_gap,
                        result.iterations, to_numpy(std::move(result.f)),
                        to_numpy(std::move(result.g)), python_plan(result.plan, calls));
}

/// A cost with its weights. It borrows the arguments.
class LinearProblem {
 public:
  GivenCost cost;

  LinearProblem(nb::handle given, const WeightsArgument& source, const WeightsArgument& target)
      : cost(given), a_(cost.weights(source, 0)), b_(cost.weights(target, 1)) {}
  /// From a tuple of the three.
  explicit LinearProblem(nb::handle all) : LinearProblem(all[0], all[1], all[2]) {}

  /// Needs no GIL, unless the cost calls Python.
  Status solve(Engine& engine, const AnyRule& rule, const AnyBackend& method,
               AnyResult& any) const {
    return cost.visit([&]<class C>(const C& own) {
      auto& result = any.emplace<ResultOf<C, AnyBackend>>();
      with_weights(a_, b_, [&](const auto& from, const auto& to) {
        engine.solve(own, from, to, rule, method, result);
      });
      return result.status;
    });
  }

  nb::tuple members(AnyResult& any) const {
    return std::visit([&](auto& result) { return members_of(result, cost.calls()); }, any);
  }

 private:
  Weights a_, b_;
};

nb::tuple solve_with(Engine& engine, nb::handle cost, const WeightsArgument& source,
                     const WeightsArgument& target, nb::handle given_rule,
                     nb::handle given_method) {
  const LinearProblem problem(cost, source, target);
  const AnyRule rule = read_rule(given_rule);
  const Method method(given_method, problem.cost.calls());
  AnyResult any;
  computed([&] { problem.solve(engine, rule, method.any(), any); }, problem.cost.calls());
  return problem.members(any);
}

nb::tuple solve_many(const nb::list& given, nb::handle given_rule, nb::handle given_method) {
  GivenProblems<LinearProblem> problems(given);
  const AnyRule rule = read_rule(given_rule);
  const Method method(given_method, problems.calls());
  const auto solve = [&](std::size_t k, Engine& engine, const AnyBackend& alone, AnyResult& any) {
    return problems[k].solve(engine, rule, alone, any);
  };
  auto batch =
      computed([&] { return detail::solve_each<AnyResult>(problems.size(), method.any(), solve); },
               problems.calls());
  return problems.report(
      batch, [](AnyResult& any, const LinearProblem& problem) { return problem.members(any); });
}

nb::tuple solve_once(nb::handle cost, const WeightsArgument& source, const WeightsArgument& target,
                     nb::handle rule, nb::handle method) {
  // Making an engine takes as long as a small solve, so the last small one's is kept. The GIL
  // guards it, and a call that finds it taken makes its own.
  static std::unique_ptr<Engine> spare;
  const bool small = small_matrix(cost).has_value();
  std::unique_ptr<Engine> engine = small && spare ? std::move(spare) : std::make_unique<Engine>();
  engine->reset();
  nb::tuple members = solve_with(*engine, cost, source, target, rule, method);
  if (small) spare = std::move(engine);
  return members;
}

class HeldSolver {
 public:
  nb::tuple solve(nb::handle cost, const WeightsArgument& source, const WeightsArgument& target,
                  nb::handle rule, nb::handle method) {
    const Exclusive use("Solver", busy_);
    return solve_with(engine_, cost, source, target, rule, method);
  }

  void start_from(nb::handle f, nb::handle g, const nb::dict& options) {
    const Exclusive use("Solver", busy_);
    engine_.start_from(copy_of<Eigen::VectorXd>(f), copy_of<Eigen::VectorXd>(g),
                       Options(options).get<double>("mass_potential"));
  }

  void reset() {
    const Exclusive use("Solver", busy_);
    engine_.reset();
  }

 private:
  Engine engine_;
  bool busy_ = false;
};

/// The derivatives of the objective of a `kantor.Result` in both weights.
nb::tuple slopes_in_weights(const MatrixArgument& cost, nb::handle source, nb::handle target,
                            nb::handle given_rule, nb::handle given_method, nb::handle solved) {
  const auto a = copy_of<Eigen::VectorXd>(source);
  const auto b = copy_of<Eigen::VectorXd>(target);
  const AnyRule rule = read_rule(given_rule);
  const Method method(given_method);
  const Options members(solved);
  Result<Eigen::MatrixXd> result;
  members.read("f", result.f);
  members.read("g", result.g);
  members.read("mass", result.mass);
  members.read("mass_potential", result.mass_potential);
  detail::WeightSlopes slopes = with_precision(is_single(cost), [&]<class Real>(Real /*type*/) {
    const auto costs = matrix_map<Real>(cost);
    const auto differentiate = [&](const auto& chosen) {
      return detail::weight_slopes(costs, a, b, rule, chosen, result);
    };
    return computed([&] { return std::visit(differentiate, method.any()); });
  });
  return nb::make_tuple(to_numpy(std::move(slopes.source)), to_numpy(std::move(slopes.target)));
}

}  // namespace

void bind_solve(nb::module_& module) {
  define(module, "solve", solve_once);
  define(module, "solve_batch", solve_many);
  define(module, "weight_slopes", slopes_in_weights);
  const auto optional = nb::arg().none();
  nb::class_<HeldSolver>(module, "Solver")
      .def(nb::init<>())
      .def("solve", &HeldSolver::solve, optional, optional, optional, optional, optional)
      .def("start_from", &HeldSolver::start_from)
      .def("reset", &HeldSolver::reset);
}

}  // namespace kantor::python
