// kantor._core: the private half of the package. The Python half has the public names and their
// documentation, and turns a caller's arguments into the few forms that are read here.

#include <exception>

#include "kantor/adapt/trained.hpp"
#include "kantor/memory.hpp"
#include "kantor/version.hpp"
#include "numpy.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

void raise_as(const char* type, const std::exception& error) {
  PyErr_SetString(nb::getattr(nb::module_::import_("kantor.errors"), type).ptr(), error.what());
}

void translate_errors(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemory", error);
  } catch (const adapt::NoPlan& error) {
    raise_as("NoPlan", error);
  } catch (const InvalidInput& error) {
    raise_as("InvalidInput", error);
  }
}

}  // namespace
}  // namespace kantor::python

NB_MODULE(_core, module) {  // NOLINT: the names are Python's.
  using namespace kantor::python;
  // A daemon thread or a cycle may keep objects until the process ends, which is no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_errors);
  module.attr("__version__") =
      nb::str("{}.{}.{}").format(KANTOR_VERSION_MAJOR, KANTOR_VERSION_MINOR, KANTOR_VERSION_PATCH);
  module.def("memory_limit", kantor::memory_limit,
             "The bytes of memory that this process may have, beyond which a call raises "
             "OutOfMemory.");
  import_numpy();
  bind_costs(module);
  bind_plans(module);
  bind_solve(module);
  bind_assign(module);
  bind_gromov(module);
  bind_structures(module);
  bind_distances(module);
  bind_pairwise(module);
  bind_barycenters(module);
  bind_adapt_plans(module);
  bind_adapt_steps(module);
  bind_adapt_trainers(module);
}
