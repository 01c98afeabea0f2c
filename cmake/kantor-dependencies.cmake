# Shared by the source tree and the installed package, so that both adapt to the project using them.

# Sets `targets_var` to the targets that kantor links, and `problem_var` to the reason why kantor
# cannot be used, or to nothing.
function(kantor_find_dependencies targets_var problem_var)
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

  set(targets Eigen3::Eigen)
  if(KANTOR_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      list(APPEND targets OpenMP::OpenMP_CXX)
    elseif(NOT kantor_FIND_QUIETLY)
      message(STATUS "kantor: this compiler has no OpenMP, so solves run on one thread")
    endif()
  endif()

  set(${targets_var} "${targets}" PARENT_SCOPE)
  set(${problem_var} "${problem}" PARENT_SCOPE)
endfunction()
