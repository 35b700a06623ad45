# Headers, and the files by which other builds find the library. The prefix can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include PATTERN *.in EXCLUDE)

set(package_dir lib/cmake/rocshmem)
configure_package_config_file(cmake/rocshmem-config.cmake.in rocshmem-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(rocshmem-config-version.cmake VERSION ${INTERFACE_VERSION}
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT rocshmem NAMESPACE roc:: FILE rocshmem-targets.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/rocshmem-config.cmake
              ${PROJECT_BINARY_DIR}/rocshmem-config-version.cmake cmake/GpuTargets.cmake
        DESTINATION ${package_dir})

set(pkg_config_names anyshmem)
if(WITH_CPU)
  list(APPEND pkg_config_names anyshmem-cpu)
endif()
foreach(name IN LISTS pkg_config_names)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()

install(FILES LICENSE README.md DESTINATION share/doc/anyshmem)
install(DIRECTORY docs examples DESTINATION share/doc/anyshmem PATTERN CMakeLists.txt EXCLUDE)

# A project that fetches this one has CPack to itself.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME anyshmem)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
