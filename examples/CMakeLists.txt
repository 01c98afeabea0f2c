# Short sources to copy from. They need only kantor.
set(sources first_solve four_rules point_clouds sparse_and_callable reusable_solver own_cost
            own_loss adaptation tracker)
foreach(name IN LISTS sources)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE kantor::compiled kantor_warnings)
  kantor_optimise_lightly(example_${name} -Og)
endforeach()

if(KANTOR_BUILD_MPI)
  add_executable(kantor-mpi-example several_machines.cpp)
  target_link_libraries(kantor-mpi-example PRIVATE kantor::compiled kantor_warnings MPI::MPI_CXX)
  kantor_optimise_lightly(kantor-mpi-example -Og)
endif()

if(KANTOR_BUILD_DEEP)
  add_executable(example_torch_losses torch_losses.cpp)
  target_link_libraries(example_torch_losses PRIVATE kantor_libtorch kantor_warnings)
  kantor_optimise_lightly(example_torch_losses -O0)
endif()

add_subdirectory(programs)
