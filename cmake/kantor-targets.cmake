# Shared by the source tree and the installed package, so that both adapt to the project using them.

# Defines kantor::kantor and kantor::compiled on the headers in `include_dir`. If kantor cannot be
# used, it sets `problem_var` to the reason instead.
#
# For any project but kantor itself (OWN) the two are imported targets. Their headers are then system
# headers, and a library that links them can be exported without them.
function(kantor_define_targets include_dir problem_var)
  cmake_parse_arguments(PARSE_ARGV 2 arg OWN "" "")
  # No version is requested: Eigen 5 declares itself incompatible with a request for 3.4.
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE)
  endif()
  set(problem "")
  if(NOT TARGET Eigen3::Eigen)
    string(CONCAT problem "kantor needs Eigen 3.4 or later, and found none. Install it "
                  "(Debian and Ubuntu: libeigen3-dev), or add its prefix to CMAKE_PREFIX_PATH.")
  elseif(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
    set(problem "kantor needs Eigen 3.4 or later, and found ${Eigen3_VERSION} in ${Eigen3_DIR}.")
  endif()
  set(${problem_var} "${problem}" PARENT_SCOPE)
  if(problem)
    return()
  endif()

  set(threads "")
  if(KANTOR_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      set(threads OpenMP::OpenMP_CXX)
    elseif(NOT kantor_FIND_QUIETLY)
      message(STATUS "kantor: this compiler has no OpenMP, so solves run on one thread")
    endif()
  endif()

  # The engines are compiled in the build that links them, with its compiler.
  add_library(kantor_engines STATIC EXCLUDE_FROM_ALL "${include_dir}/kantor/detail/engines/compiled.cpp")
  target_compile_features(kantor_engines PRIVATE cxx_std_20)
  target_compile_definitions(kantor_engines PUBLIC KANTOR_COMPILED)
  target_link_libraries(kantor_engines PRIVATE Eigen3::Eigen ${threads})
  set_target_properties(kantor_engines PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # They are optimised even in a debug build, unless its flags choose a level.
  if(NOT MSVC AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    set(optimised $<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>,$<CONFIG:MinSizeRel>>)
    target_compile_options(kantor_engines PRIVATE $<$<NOT:${optimised}>:-O2>)
  endif()

  if(arg_OWN)
    set(prefix kantor_)
    foreach(name kantor compiled)
      add_library(kantor_${name} INTERFACE)
      add_library(kantor::${name} ALIAS kantor_${name})
    endforeach()
    target_include_directories(kantor_engines PRIVATE "${include_dir}")
  else()
    set(prefix kantor::)
    add_library(kantor::kantor INTERFACE IMPORTED GLOBAL)
    add_library(kantor::compiled INTERFACE IMPORTED GLOBAL)
    target_include_directories(kantor_engines SYSTEM PRIVATE "${include_dir}")
    set_target_properties(kantor_engines PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  target_compile_features(${prefix}kantor INTERFACE cxx_std_20)
  target_include_directories(${prefix}kantor INTERFACE "${include_dir}")
  target_link_libraries(${prefix}kantor INTERFACE Eigen3::Eigen ${threads})
  target_link_libraries(${prefix}compiled INTERFACE kantor::kantor kantor_engines)
endfunction()
