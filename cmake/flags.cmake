# Flags for kantor's own tests, examples and benchmarks. None reaches a user of kantor::kantor.

include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)

add_library(kantor_warnings INTERFACE)

# For a target whose speed does not matter. Optimising takes longer than it would save.
function(kantor_optimise_lightly target level)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:${level}>)
endfunction()

# Of the copies of an inline function, the linker keeps the first. This puts the optimised ones of
# kantor::compiled before those of a lightly optimised executable.
function(kantor_link_engines_first target)
  target_link_options(${target} PRIVATE $<TARGET_OBJECTS:kantor_engines>)
endfunction()

if(MSVC)
  target_compile_options(kantor_warnings INTERFACE /W4 $<$<BOOL:${KANTOR_WERROR}>:/WX>)
  return()
endif()

target_compile_options(kantor_warnings INTERFACE -Wall -Wextra -Wshadow -Wconversion
                                                 $<$<BOOL:${KANTOR_WERROR}>:-Werror>)

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[^ ]*undefined" AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  target_compile_options(kantor_engines
                         PUBLIC -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/support/unchecked.txt)
endif()
# Unless told otherwise, build as most users do: -O2, assertions on, no -march.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  add_compile_options($<$<STREQUAL:$<CONFIG>,>:-O2>)
endif()
