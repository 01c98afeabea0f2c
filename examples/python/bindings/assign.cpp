#include "kantor/assign.hpp"

#include <cstddef>
#include <memory>
#include <type_traits>
#include <variant>

#include "batches.hpp"
#include "kantor/detail/batch/linear.hpp"
#include "options.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

/// One side of an assignment, in NumPy's memory.
class PythonSide {
 public:
  PythonSide(int size, bool single) {
    auto [array, data] = new_vector<int>(size);
    partners = std::move(array);
    room.partners = data;
    with_precision(single, [&]<class Real>(Real /*type*/) {
      NewVector<Real> reals = new_vector<Real>(size);
      potentials = std::move(reals.array);
      room.potentials = {reals.data, size};
    });
  }

  nb::object partners, potentials;
  detail::AssignedSide room{};
};

/// A cost, with the arrays that its answer is written to.
class AssignProblem {
 public:
  GivenCost cost;

  explicit AssignProblem(nb::handle given) : AssignProblem(GivenCost(given)) {}
  explicit AssignProblem(GivenCost given)
      : cost(std::move(given)),
        sources_(cost.visit(shape).first, cost.is_single()),
        targets_(cost.visit(shape).second, cost.is_single()) {}

  /// Needs no GIL.
  detail::AssignOutcome solve(detail::Assigner& assigner, const AssignOptions& options) const {
    return cost.visit([&]<class C>(const C& own) {
      const auto [n, m] = shape(own);
      return assigner.assign(
          {detail::CostAdapter<C>(own, n, m), options, sources_.room, targets_.room});
    });
  }

  /// In the order of the fields of `kantor.Assignment`.
  [[nodiscard]] nb::tuple members(const detail::AssignOutcome& outcome) const {
    return nb::make_tuple(python_status(outcome.status), outcome.cost, sources_.partners,
                          targets_.partners, sources_.potentials, targets_.potentials);
  }

 private:
  static constexpr auto shape = []<class C>(const C& own) -> std::pair<int, int> {
    if constexpr (std::is_same_v<C, CostFunction>) {
      detail::reject("cost is a function, which has no size: pass a matrix or a PointCloud");
    } else {
      return detail::checked_shape(own);
    }
  };

  PythonSide sources_, targets_;
};

AssignOptions read_assign_options(const nb::dict& given) {
  const Options members(given);
  AssignOptions options;
  members.read("max_cost", options.max_cost);
  members.read_control(options, fields_of);
  return options;
}

nb::tuple assign_any(nb::handle cost, const nb::dict& given) {
  const AssignProblem problem(cost);
  const AssignOptions options = read_assign_options(given);
  return problem.members(
      computed([&] { return problem.solve(*detail::make_assigner(), options); }));
}

/// None unless the cost is a plain array, and so small that releasing the GIL or making an engine
/// would be felt. The GIL then guards the one engine that these calls share.
nb::object assign_small(nb::handle cost, nb::handle max_cost) {
  constexpr std::ptrdiff_t longest_side = 64;
  const std::optional<PlainArray> array = plain_array(cost, 2);
  if (!array || std::max(array->rows, array->cols) > longest_side) return nb::none();
  AssignOptions options{.threads = 1};
  if (!max_cost.is_none() && !read_real(max_cost, options.max_cost.emplace())) return nb::none();
  static const std::unique_ptr<detail::Assigner> assigner = detail::make_assigner();
  const AssignProblem problem{GivenCost(*array)};
  return problem.members(problem.solve(*assigner, options));
}

nb::tuple assign_many(const nb::list& costs, const nb::dict& given) {
  GivenProblems<AssignProblem> problems(costs);
  const AssignOptions options = read_assign_options(given);
  const auto solve = [&](std::size_t k, detail::Assigner& assigner, const AssignOptions& alone,
                         detail::AssignOutcome& outcome) {
    outcome = problems[k].solve(assigner, alone);
    return outcome.status;
  };
  auto batch = computed(
      [&] { return detail::assign_each<detail::AssignOutcome>(problems.size(), options, solve); });
  return problems.report(batch, [](const auto& outcome, const AssignProblem& problem) {
    return problem.members(outcome);
  });
}

}  // namespace

void bind_assign(nb::module_& module) {
  define(module, "assign", assign_any);
  define(module, "assign_small", assign_small);
  define(module, "assign_batch", assign_many);
}

}  // namespace kantor::python
