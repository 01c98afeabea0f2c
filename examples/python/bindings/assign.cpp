#include "kantor/assign.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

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

/// `kantor.Assignment` and the names of its fields, in order. They live as long as the process.
struct AssignmentClass {
  static constexpr std::size_t fields = 6;
  PyTypeObject* type = nullptr;
  std::array<nb::handle, fields> names;

  static const AssignmentClass& get() {
    static AssignmentClass known;  // The GIL guards it.
    if (known.type != nullptr) return known;
    nb::object type = nb::module_::import_("kantor.assignment").attr("Assignment");
    for (std::size_t k = 0; k < fields; ++k)
      known.names.at(k) = nb::object(type.attr("__slots__")[k]).release();
    known.type =
        reinterpret_cast<PyTypeObject*>(type.release().ptr());  // NOLINT(*-reinterpret-cast)
    return known;
  }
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

  /// A `kantor.Assignment`. Its constructor would take as long as a small solve.
  [[nodiscard]] nb::object result(const detail::AssignOutcome& outcome) const {
    const AssignmentClass& known = AssignmentClass::get();
    nb::object pairs = nb::steal(PyType_GenericAlloc(known.type, 0));
    if (!pairs) throw nb::python_error();
    const nb::float_ total(outcome.cost);
    const std::array<nb::handle, AssignmentClass::fields> values{python_status(outcome.status),
                                                                 total,
                                                                 sources_.partners,
                                                                 targets_.partners,
                                                                 sources_.potentials,
                                                                 targets_.potentials};
    for (std::size_t k = 0; k < values.size(); ++k)
      nb::setattr(pairs, known.names.at(k), values.at(k));
    return pairs;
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

nb::object assign_any(nb::handle cost, const nb::dict& given) {
  const AssignProblem problem(cost);
  const AssignOptions options = read_assign_options(given);
  return problem.result(computed([&] { return problem.solve(*detail::make_assigner(), options); }));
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
  return problem.result(problem.solve(*assigner, options));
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
    return problem.result(outcome);
  });
}

}  // namespace

void bind_assign(nb::module_& module) {
  define(module, "assign", assign_any);
  define(module, "assign_small", assign_small);
  define(module, "assign_batch", assign_many);
}

}  // namespace kantor::python
