# No version is requested, since Catch2 2 and 3 reject each other's; support/catch.hpp serves both.
find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_LESS 2.13)
  message(FATAL_ERROR "The tests need Catch2 2.13 or later, and found ${Catch2_VERSION}.")
endif()
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
include(Catch)

# The tests lower the sizes at which the engines change their methods.
target_compile_definitions(kantor_engines PUBLIC KANTOR_SETTABLE_THRESHOLDS
                                                 $<$<CONFIG:Debug>:KANTOR_CHECK_INVARIANTS>)

add_library(kantor_test_main STATIC main.cpp)
target_include_directories(kantor_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(kantor_test_main PUBLIC cxx_std_20)
target_link_libraries(kantor_test_main PUBLIC Catch2::Catch2 PRIVATE kantor_warnings)
# With Catch2 2 this file holds the whole framework, which is slow to optimise and gains nothing.
kantor_optimise_lightly(kantor_test_main -O0)

# The oracles visit every pair of large problems, so they are worth optimising. The counting malloc
# is for kantor_tests alone, in a unit where no optimiser can see through it.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/allocations[.]cpp$")
add_library(kantor_test_support STATIC ${support})
target_link_libraries(kantor_test_support PUBLIC kantor::compiled kantor_test_main kantor_warnings)
kantor_compile_whole(kantor_test_support)
kantor_optimise_lightly(kantor_test_support -O1)

file(GLOB sources CONFIGURE_DEPENDS api/*.cpp unit/*.cpp)
add_executable(kantor_tests ${sources} support/allocations.cpp)
target_link_libraries(kantor_tests PRIVATE kantor_test_support nlohmann_json::nlohmann_json
                                           Threads::Threads)
target_compile_definitions(kantor_tests PRIVATE KANTOR_CASES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/cases")
# Two units, which take about as long as each other.
file(GLOB later_sources api/adapt_*.cpp api/assign.cpp api/bary*.cpp api/batches.cpp api/gromov_*.cpp
     unit/adapt_*.cpp unit/*kernels.cpp unit/gromov_*.cpp)
list(REMOVE_ITEM sources ${later_sources})
kantor_compile_together(kantor_tests later ${later_sources})
kantor_compile_together(kantor_tests linear ${sources})
kantor_optimise_lightly(kantor_tests -Og)
kantor_link_engines_first(kantor_tests)
# Tests run side by side, so idle threads must sleep rather than spin.
catch_discover_tests(kantor_tests PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive LABELS library)

if(NOT MSVC)
  add_test(NAME "a wrong argument gets a short compile error that names it"
           COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   "-DINCLUDES=$<TARGET_PROPERTY:kantor_engines,INCLUDE_DIRECTORIES>"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/api/wrong_calls.cmake)
endif()

include(manual/snippets.cmake)
add_subdirectory(api/promised)
add_subdirectory(cross_check)
if(KANTOR_EMULATE_CUDA)
  add_subdirectory(cuda/emulator)
endif()
if(KANTOR_BUILD_MPI)
  add_subdirectory(mpi)
endif()
if(KANTOR_BUILD_DEEP)
  add_subdirectory(deep)
endif()
if(KANTOR_BUILD_EXAMPLES)
  add_subdirectory(programs)
endif()
