# A user's project. It fetches kantor if KANTOR_GIT_URL is set, adds it if KANTOR_FOLDER is, and
# otherwise finds it installed. With USER_PACKAGE, it takes its own library from an earlier install.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
set(KANTOR_TARGET kantor::kantor CACHE STRING "The target to link")

if(KANTOR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(kantor GIT_REPOSITORY "${KANTOR_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(kantor)
elseif(KANTOR_FOLDER)
  add_subdirectory("${KANTOR_FOLDER}" kantor)
else()
  find_package(kantor 1.0 REQUIRED) # A later release must serve.
endif()

# These reach the user's targets, and not kantor's.
add_compile_options(${USER_OPTIONS})
if(USER_PACKAGE)
  include("${USER_PACKAGE}/user.cmake")
else()
  add_library(user STATIC second_unit.cpp)
  target_link_libraries(user PUBLIC ${KANTOR_TARGET})
  install(TARGETS user EXPORT user DESTINATION lib)
  install(EXPORT user DESTINATION lib)
  export(EXPORT user)
endif()
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE user)
