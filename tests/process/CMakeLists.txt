add_library(scenario_main OBJECT scenario_main.cpp)
target_link_libraries(scenario_main PUBLIC roc::rocshmem)

add_executable(host_scenarios host_scenarios.cpp)
target_link_libraries(host_scenarios PRIVATE scenario_main)

add_unoptimised_tests(process_tests test_failing.cpp test_kernels.cpp test_network.cpp test_starting.cpp test_tool.cpp)

# The arguments after the filter go into the environment.
function(add_process_test name filter)
  add_test(NAME ${name} COMMAND process_tests --gtest_filter=${filter})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    ANYSHMEM=$<TARGET_FILE:anyshmem> HOST=$<TARGET_FILE:host_scenarios> ${ON_LOOPBACK} ${ARGN})
endfunction()

add_process_test(starting Starting.*)
add_process_test(failing Failing.*:Memory.*)
add_process_test(tool Run.*:Info.*:Bench.*)

if(MPIRUN)
  add_executable(mpi_scenarios mpi_scenarios.cpp)
  target_link_libraries(mpi_scenarios PRIVATE scenario_main MPI::MPI_CXX)
  set(mpi_programs MPI=$<TARGET_FILE:mpi_scenarios> ${MPIRUN})
  add_process_test(mpirun Mpirun.* ${mpi_programs})
endif()

if(WITH_UCX)
  add_executable(network_scenarios network_scenarios.cpp)
  target_link_libraries(network_scenarios PRIVATE scenario_main)
  set(network NETWORK=$<TARGET_FILE:network_scenarios> IN_PAIRS=${IN_PAIRS} TWO_MACHINES=${TWO_MACHINES})
  add_process_test(far.processes Network.* ${network})
  add_process_test(far.processes.two_machines TwoMachines.* ${network} ${mpi_programs})
  set_property(TEST far.processes.two_machines PROPERTY SKIP_REGULAR_EXPRESSION "No network namespaces")
endif()

foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  if(flavour STREQUAL "cpu32")
    continue()
  endif()
  anyshmem_kernel_program(scenarios ${flavour} kernel_scenarios.cpp second_file.cpp)
  target_link_libraries(scenarios_${flavour} PRIVATE scenario_main ${CMAKE_DL_LIBS})
  add_library(module_${flavour} MODULE)
  anyshmem_kernel_sources(module_${flavour} ${flavour} second_file.cpp)
  set(${flavour}_programs KERNELS=$<TARGET_FILE:scenarios_${flavour}> MODULE=$<TARGET_FILE:module_${flavour}>)
endforeach()

if(WITH_CPU)
  add_process_test(cpu64.processes Kernels.*:CpuTarget.* ${cpu64_programs})
  add_process_test(cpu64.emulated_gpu.processes Kernels.* ${cpu64_programs} ROCSHMEM_EMULATE_GPU=1)
endif()

if(WITH_CUDA)
  anyshmem_kernel_program(rdc_scenarios cuda kernel_scenarios.cpp second_file.cpp)
  target_link_libraries(rdc_scenarios_cuda PRIVATE scenario_main ${CMAKE_DL_LIBS})
  add_library(rdc_module_cuda MODULE)
  anyshmem_kernel_sources(rdc_module_cuda cuda second_file.cpp)
  set_target_properties(rdc_scenarios_cuda rdc_module_cuda PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
endif()

if(RUN_CUDA_TESTS)
  add_process_test(cuda.processes Kernels.*:Cuda.* ${cuda_programs})
  add_process_test(cuda.rdc.processes Kernels.*
    KERNELS=$<TARGET_FILE:rdc_scenarios_cuda> MODULE=$<TARGET_FILE:rdc_module_cuda>)
endif()
