# What init and allocation say when a driver, a GPU or memory is lacking.
add_executable(driver_scenarios driver_scenarios.cpp)
target_link_libraries(driver_scenarios PRIVATE scenario_main)

add_unoptimised_tests(driver_tests test_driver.cpp)

# The arguments after the filter go into the environment.
function(add_driver_test name filter)
  add_test(NAME ${name} COMMAND driver_tests --gtest_filter=${filter})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    ANYSHMEM=$<TARGET_FILE:anyshmem> DRIVER=$<TARGET_FILE:driver_scenarios> ${ON_LOOPBACK} ${ARGN})
endfunction()

add_driver_test(driver.host HostMemory.*)

if(WITH_CUDA)
  # Kept out of lib/, where every program of the build would find it.
  add_library(mock_cuda MODULE mock_cuda.cpp)
  target_include_directories(mock_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
  add_dependencies(driver_tests anyshmem driver_scenarios mock_cuda)
  add_driver_test(driver.mock_cuda MockCuda.* MOCK=$<TARGET_FILE_DIR:mock_cuda>)

  foreach(name native foreign)
    anyshmem_kernel_program(${name} cuda gpu_scenarios.cpp)
    target_link_libraries(${name}_cuda PRIVATE scenario_main)
  endforeach()
  # With no PTX, which the driver could compile for a later GPU.
  set_target_properties(foreign_cuda PROPERTIES CUDA_ARCHITECTURES 75-real)
endif()

if(RUN_CUDA_TESTS)
  add_driver_test(cuda.driver RealCuda.* NATIVE=$<TARGET_FILE:native_cuda> FOREIGN=$<TARGET_FILE:foreign_cuda>)
endif()
