# Is included in the project of release 1.0, to add the bridge of release_flow.cpp.
add_library(kantor_flow MODULE ${CMAKE_CURRENT_LIST_DIR}/release_flow.cpp)
target_link_libraries(kantor_flow PRIVATE kantor::kantor)
target_compile_options(kantor_flow PRIVATE -O2)
