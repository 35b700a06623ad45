list(REMOVE_ITEM CPU_FLAVOURS cpu32)
foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  anyshmem_kernel_program(mix ${flavour} mix.cpp)
  anyshmem_kernel_program(stress ${flavour} scenarios.cpp)
  target_link_libraries(stress_${flavour} PRIVATE scenario_main)
endforeach()

add_unoptimised_tests(stress_tests test_stress.cpp)
# They spend their time in the library.
set_source_files_properties(scenarios.cpp PROPERTIES COMPILE_OPTIONS -O0)

function(add_stress_test name flavour filter)
  add_test(NAME ${name} COMMAND stress_tests --gtest_filter=${filter})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ANYSHMEM=$<TARGET_FILE:anyshmem>
    HOST=$<TARGET_FILE:host_scenarios> STRESS=$<TARGET_FILE:stress_${flavour}> HAS_NETWORK=${WITH_UCX} ${ON_LOOPBACK})
endfunction()

if(WITH_CPU)
  # Each has a seed of its own.
  foreach(pes 2 5 16)
    add_job_test(cpu64.mix ${pes} $<TARGET_FILE:mix_cpu64> ${pes} 1)
  endforeach()
  add_job_test(cpu64.emulated_gpu.mix 3 $<TARGET_FILE:mix_cpu64> 3 1 ENVIRONMENT ROCSHMEM_EMULATE_GPU=1)
  add_job_test(cpu64.strict.mix 4 $<TARGET_FILE:mix_cpu64> 4 1 ENVIRONMENT ${STRICT})
  add_stress_test(cpu64.kills cpu64 Kills.*)
  add_stress_test(cpu64.cycles cpu64 Cycles.*:EmulatedCycles.*)
  add_stress_test(limits cpu64 Numbers.*:Limits.*)
endif()

if(WITH_CPU AND WITH_UCX)
  add_job_test(far.cpu64.mix 3 $<TARGET_FILE:mix_cpu64> 30 0.5 ENVIRONMENT ${FAR})
  add_job_test(far.cpu64.mix 5 ${IN_PAIRS} $<TARGET_FILE:mix_cpu64> 50 0.5)
  add_stress_test(far.cpu64.cycles cpu64 NetworkCycles.*)
endif()

if(RUN_CUDA_TESTS)
  foreach(pes 2 5)
    add_job_test(cuda.mix ${pes} $<TARGET_FILE:mix_cuda> ${pes} 2)
  endforeach()
  add_stress_test(cuda.cycles cuda Cycles.WithKernels*)
  add_job_test(cuda.after_reset 2 $<TARGET_FILE:stress_cuda> after_reset)
endif()
