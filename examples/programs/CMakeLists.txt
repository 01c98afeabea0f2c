find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# What the programs share. Each of these builds on those before it.
add_subdirectory(io)
add_subdirectory(image)
add_subdirectory(picture)
add_library(
  kantor_programs STATIC
  command/command_line.cpp
  command/common_options.cpp
  command/conclusion.cpp
  command/formats.cpp
  command/interrupt.cpp
  command/monitor.cpp
  command/outputs.cpp
  command/report.cpp
  command/totals.cpp
  transport/problem.cpp)
# The solvers are apart, so that only the programs that call them link them.
set_source_files_properties(transport/problem.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(kantor_programs PRIVATE KANTOR_PROGRAMS_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  kantor_programs
  PUBLIC kantor_io kantor_image kantor_picture
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json kantor_warnings)

add_executable(kantor-transport transport/arguments.cpp transport/input.cpp transport/main.cpp
                                transport/picture.cpp)
target_link_libraries(kantor-transport PRIVATE kantor_programs CLI11::CLI11 kantor_warnings)

add_executable(kantor-align align/arguments.cpp align/main.cpp align/picture.cpp align/problem.cpp
                            align/solution.cpp align/structure.cpp align/transfer.cpp)
target_link_libraries(kantor-align PRIVATE kantor_programs CLI11::CLI11 kantor_warnings)

# What kantor-adapt shares with kantor-adapt-deep.
add_library(
  kantor_adaptation STATIC
  adapt/arguments.cpp
  adapt/class_list.cpp
  adapt/class_map.cpp
  adapt/class_scatter.cpp
  adapt/given_labels.cpp
  adapt/labelling.cpp
  adapt/loss_curve.cpp
  adapt/model.cpp
  adapt/model_json.cpp
  adapt/picture.cpp
  adapt/problem.cpp
  adapt/run.cpp
  adapt/training.cpp)
target_link_libraries(kantor_adaptation PUBLIC kantor_programs CLI11::CLI11
                      PRIVATE nlohmann_json::nlohmann_json kantor_warnings)

add_executable(kantor-adapt adapt/main.cpp adapt/model_file.cpp)
target_link_libraries(kantor-adapt PRIVATE kantor_adaptation nlohmann_json::nlohmann_json
                                           kantor_warnings)
kantor_optimise_lightly(kantor-adapt -O1)

if(KANTOR_BUILD_DEEP)
  add_subdirectory(deep)
endif()

add_executable(kantor-colour colour/main.cpp colour/transfer.cpp)
target_link_libraries(kantor-colour PRIVATE kantor_programs CLI11::CLI11 kantor_warnings)

add_executable(kantor-demo demo/main.cpp)
target_link_libraries(kantor-demo PRIVATE kantor_programs kantor_warnings)

add_executable(kantor-gallery gallery/flow.cpp gallery/graphs.cpp gallery/main.cpp
                              gallery/shapes.cpp)
target_link_libraries(kantor-gallery PRIVATE kantor_programs CLI11::CLI11 kantor_warnings)
kantor_optimise_lightly(kantor-gallery -Og)

add_executable(kantor-mutag worked/molecules.cpp worked/mutag.cpp)
target_link_libraries(kantor-mutag PRIVATE kantor_programs kantor_warnings)

add_executable(kantor-snareseq worked/snareseq.cpp)
target_link_libraries(kantor-snareseq PRIVATE kantor_programs kantor_warnings)

kantor_compile_whole(kantor_programs kantor-transport kantor-align kantor_adaptation kantor-adapt
                     kantor-colour kantor-gallery kantor-mutag)
set_target_properties(
  kantor-transport kantor-align kantor-adapt kantor-colour kantor-demo kantor-gallery kantor-mutag
  kantor-snareseq
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

if(KANTOR_INSTALL)
  include(GNUInstallDirs)
  install(TARGETS kantor-transport kantor-align kantor-adapt kantor-colour
          RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()
