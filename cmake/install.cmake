# The relocatable package: headers, the source of kantor::compiled, CMake files and the licence.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/kantor)

configure_package_config_file(cmake/kantor-config.cmake.in package/kantor-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR
                              NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# Most programs need no change for a major release, so one that asks for 1.0 accepts 2.0.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/kantor-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_BINARY_DIR}/package/kantor-config.cmake
              ${PROJECT_BINARY_DIR}/package/kantor-config-version.cmake
              cmake/kantor-targets.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kantor)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/__pycache__/" "^${PROJECT_SOURCE_DIR}/build/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  # Only an archive that holds programs is named after a system.
  if(NOT KANTOR_BUILD_EXAMPLES)
    set(CPACK_PACKAGE_FILE_NAME kantor-${PROJECT_VERSION})
  endif()
  include(CPack)
endif()
