# Finds what the Python package is built with. It must come before the search for Eigen.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# Sets `folder_var` to the folder that an installed Python distribution has at `path`, if any.
function(kantor_find_distribution folder_var distribution path)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution as d; print(d('${distribution}').locate_file('${path}'))"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  file(TO_CMAKE_PATH "${folder}" folder)
  set(${folder_var} "${folder}" PARENT_SCOPE)
endfunction()

kantor_find_distribution(nanobind_hint nanobind nanobind/cmake)
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_hint}")

# pip brings an Eigen, in case the system's is missing or too old. A prefix that the user names comes
# before it, and the system's after.
kantor_find_distribution(eigen_prefix cmeel-eigen cmeel.prefix)
list(APPEND CMAKE_PREFIX_PATH ${eigen_prefix})
