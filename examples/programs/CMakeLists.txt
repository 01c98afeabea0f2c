find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# What the programs share. Each of these builds on those before it.
add_subdirectory(io)
add_subdirectory(image)
add_subdirectory(picture)

# The command lines are all here, since CLI11 takes long to compile in each unit that uses it.
file(GLOB sources CONFIGURE_DEPENDS command/*.cpp)
add_library(kantor_programs STATIC ${sources} adapt/arguments.cpp align/arguments.cpp
                                   transport/arguments.cpp)
target_compile_definitions(kantor_programs PRIVATE KANTOR_PROGRAMS_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  kantor_programs
  PUBLIC kantor_io kantor_image kantor_picture CLI11::CLI11
  PRIVATE nlohmann_json::nlohmann_json kantor_warnings)
kantor_optimise_lightly(kantor_programs -O1)

# What kantor-adapt shares with kantor-adapt-deep. It trains the networks, so it is fully optimised.
file(GLOB sources CONFIGURE_DEPENDS adapt/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(arguments|main)[.]cpp$")
add_library(kantor_adaptation STATIC ${sources})
target_link_libraries(kantor_adaptation PUBLIC kantor_programs nlohmann_json::nlohmann_json
                      PRIVATE kantor_warnings)
kantor_compile_whole(kantor_programs kantor_adaptation)

# Adds a program that is optimised at `level`, or as the build is if that is empty.
function(kantor_add_program name level)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE kantor_programs kantor_warnings)
  kantor_compile_whole(${name})
  kantor_optimise_lightly(${name} "${level}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
endfunction()

kantor_add_program(kantor-transport -O1 transport/main.cpp transport/problem.cpp)
kantor_add_program(kantor-align -O1 align/main.cpp align/picture.cpp align/problem.cpp
                   align/structure.cpp align/transfer.cpp)
kantor_add_program(kantor-adapt -O1 adapt/main.cpp)
target_link_libraries(kantor-adapt PRIVATE kantor_adaptation)
# Its own loops run over every pixel.
kantor_add_program(kantor-colour "" colour/main.cpp colour/transfer.cpp)
kantor_add_program(kantor-demo -Og demo/main.cpp)
kantor_add_program(kantor-gallery -O1 gallery/flow.cpp gallery/geodesics.cpp gallery/graphs.cpp
                   gallery/main.cpp gallery/shapes.cpp gallery/starfish.cpp)
kantor_add_program(kantor-mutag -O1 worked/mutag.cpp)
kantor_add_program(kantor-snareseq -O1 worked/snareseq.cpp)
kantor_add_program(kantor-register -O1 worked/register.cpp)

if(KANTOR_BUILD_DEEP)
  add_subdirectory(deep)
endif()

if(KANTOR_INSTALL)
  include(GNUInstallDirs)
  install(TARGETS kantor-transport kantor-align kantor-adapt kantor-colour
          RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()
