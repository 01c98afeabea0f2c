#include "kantor/assign.hpp"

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

/// `kantor.Assignment` and the descriptors of its slots, which live as long as the process.
struct AssignmentClass {
  static constexpr std::array names{"status", "cost", "target_of", "source_of", "_potentials"};
  PyTypeObject* type = nullptr;
  std::array<nb::handle, names.size()> slots;

  /// Its constructor would take as long as a small solve.
  static nb::object make(const std::array<nb::handle, names.size()>& values) {
    static AssignmentClass known;  // The GIL guards it.
    if (known.type == nullptr) known = look_up();
    nb::object pairs = nb::steal(PyType_GenericAlloc(known.type, 0));
    if (!pairs) throw nb::python_error();
    for (std::size_t k = 0; k < values.size(); ++k) {
      PyObject* const slot = known.slots.at(k).ptr();
      if (Py_TYPE(slot)->tp_descr_set(slot, pairs.ptr(), values.at(k).ptr()) != 0)
        throw nb::python_error();
    }
    return pairs;
  }

 private:
  static AssignmentClass look_up() {
    AssignmentClass found;
    nb::object given = nb::module_::import_("kantor.assignment").attr("Assignment");
    for (std::size_t k = 0; k < names.size(); ++k)
      found.slots.at(k) = nb::getattr(given, names.at(k)).release();
    found.type =
        reinterpret_cast<PyTypeObject*>(given.release().ptr());  // NOLINT(*-reinterpret-cast)
    return found;
  }
};

/// A cost, with the arrays that its answer is written to.
class AssignProblem {
 public:
  GivenCost cost;

  explicit AssignProblem(nb::handle given) : AssignProblem(GivenCost(given)) {}
  explicit AssignProblem(GivenCost given) : cost(std::move(given)) {
    cost.visit([&]<class C>(const C& own) {
      if constexpr (std::is_same_v<C, CostFunction>) {
        detail::reject("cost is a function, which has no size: pass a matrix or a PointCloud");
      } else {
        make_room<ScalarOf<C>>(detail::checked_shape(own));
      }
    });
  }

  /// Needs no GIL.
  detail::AssignOutcome solve(detail::Assigner& assigner, const AssignOptions& options) const {
    return cost.visit([&]<class C>(const C& own) {
      const detail::CostAdapter<C> adapter(own, static_cast<int>(f_.size),
                                           static_cast<int>(g_.size));
      return assigner.assign({adapter, options, {target_of_.data, f_}, {source_of_.data, g_}});
    });
  }

  [[nodiscard]] nb::object result(const detail::AssignOutcome& outcome) const {
    return AssignmentClass::make({python_status(outcome.status), nb::float_(outcome.cost),
                                  target_of_.array, source_of_.array, potentials_});
  }

 private:
  template <class Real>
  void make_room(std::pair<int, int> shape) {
    const auto [n, m] = shape;
    target_of_ = new_vector<int>(n);
    source_of_ = new_vector<int>(m);
    NewVector<Real> both = new_vector<Real>(std::ptrdiff_t{n} + m);
    potentials_ = std::move(both.array);
    f_ = {both.data, n};
    g_ = {both.data + n, m};
  }

  NewVector<int> target_of_, source_of_;
  /// Holds f and then g.
  nb::object potentials_;
  detail::Reals f_, g_;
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

/// None unless the cost is a `small_matrix`. This keeps the GIL, since releasing it would be felt
/// too, and so that guards the one engine that these calls share.
nb::object assign_small(nb::handle cost, nb::handle max_cost) {
  const std::optional<PlainArray> array = small_matrix(cost);
  if (!array) return nb::none();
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
