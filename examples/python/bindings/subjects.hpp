#pragma once

// Each function adds one subject to the module. Its source has the same name.

#include "interpreter.hpp"

namespace kantor::python {

void bind_costs(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_solve(nb::module_& module);
void bind_assign(nb::module_& module);
void bind_gromov(nb::module_& module);
void bind_structures(nb::module_& module);
void bind_distances(nb::module_& module);
void bind_pairwise(nb::module_& module);
void bind_barycenters(nb::module_& module);
void bind_adapt_plans(nb::module_& module);
void bind_adapt_steps(nb::module_& module);
void bind_adapt_trainers(nb::module_& module);

/// Adds a function, any of whose arguments may be None if its type can hold that.
template <class Scope, class Value, class... Arguments>
void define(Scope& scope, const char* name, Value (*function)(Arguments...)) {
  scope.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

}  // namespace kantor::python
