find_package(xtensor REQUIRED)
# These have no CMake package, or not in every distribution.
find_path(KANTOR_CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(KANTOR_CSV_LIBRARY csv REQUIRED)
find_path(KANTOR_FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

add_library(kantor_io STATIC delimited.cpp fields.cpp input.cpp layout.cpp npy.cpp number.cpp
                             output_file.cpp plan_file.cpp table_file.cpp)
target_include_directories(kantor_io PUBLIC ..)
target_include_directories(kantor_io SYSTEM PRIVATE ${KANTOR_CSV_INCLUDE_DIR}
                                                    ${KANTOR_FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(kantor_io PUBLIC kantor::kantor fmt::fmt PRIVATE xtensor ${KANTOR_CSV_LIBRARY}
                                                                       kantor_warnings)
kantor_compile_whole(kantor_io)
