# Hangs, disagreements, the checked and reordering modes, and the trace.
add_library(host_deeds OBJECT main.cpp host_deeds.cpp)
target_link_libraries(host_deeds PUBLIC roc::rocshmem)

find_package(nlohmann_json REQUIRED)
add_unoptimised_tests(fault_tests test_checks.cpp test_disagreements.cpp test_reorder.cpp test_trace.cpp test_waits.cpp)
target_link_libraries(fault_tests PRIVATE nlohmann_json::nlohmann_json)

list(REMOVE_ITEM CPU_FLAVOURS cpu32)
foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  anyshmem_kernel_program(deeds ${flavour} checked_deeds.cpp kernel_deeds.cpp)
  target_link_libraries(deeds_${flavour} PRIVATE host_deeds)
endforeach()

# The arguments after the filter go into the environment.
function(add_fault_test name flavour filter)
  add_test(NAME ${name} COMMAND fault_tests --gtest_filter=${filter})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ANYSHMEM=$<TARGET_FILE:anyshmem>
    DEEDS=$<TARGET_FILE:deeds_${flavour}> IN_PAIRS=${IN_PAIRS} ${ON_LOOPBACK} ${ARGN})
endfunction()

if(WITH_CPU)
  add_fault_test(cpu64.faults cpu64 -Far*:Cuda* ${MPIRUN})
endif()
if(WITH_CPU AND WITH_UCX)
  add_fault_test(far.cpu64.faults cpu64 Far*)
endif()
if(RUN_CUDA_TESTS)
  add_fault_test(cuda.faults cuda Kernel*:Cuda*:Trace.* ON_GPU=1)
endif()
if(RUN_CUDA_TESTS AND WITH_UCX)
  add_fault_test(far.cuda.faults cuda FarKernel* ON_GPU=1)
endif()
