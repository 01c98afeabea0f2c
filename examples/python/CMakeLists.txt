# The extension module kantor._core. pip builds it through pyproject.toml.

set(solves module.cpp interpreter.cpp numpy.cpp options.cpp costs.cpp plans.cpp solve.cpp assign.cpp
           gromov.cpp structures.cpp distances.cpp pairwise.cpp barycenters.cpp)
set(adaptation adapt_plans.cpp adapt_steps.cpp adapt_trainers.cpp)
list(TRANSFORM solves PREPEND bindings/)
list(TRANSFORM adaptation PREPEND bindings/)

# Without NOMINSIZE, nanobind would compile at -Os the templates that do the work.
nanobind_add_module(kantor_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kantor ${solves} ${adaptation})
set_target_properties(kantor_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(kantor_python PRIVATE Python::NumPy kantor::compiled kantor_warnings)
kantor_compile_together(kantor_python solves ${solves})
kantor_compile_together(kantor_python adaptation ${adaptation})

if(SKBUILD)
  # Another library in the process may hold another release of kantor, and must share no code with this.
  set_target_properties(kantor_engines PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS kantor_python LIBRARY DESTINATION kantor)
endif()
