set(environment CMAKE=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR} CXX=${CMAKE_CXX_COMPILER})

function(add_package_test name)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${ARGN})
  set_tests_properties(package.${name} PROPERTIES ENVIRONMENT "${environment};${MPIRUN}" TIMEOUT 600)
endfunction()

add_package_test(installed ${PROJECT_BINARY_DIR} ${WITH_CPU})
add_package_test(fetched $<TARGET_FILE:anyshmem>)
if(WITH_CPU AND PROJECT_IS_TOP_LEVEL)
  add_package_test(archive ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR})
endif()
