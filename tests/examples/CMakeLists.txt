# Each example checks its own answer. The package test runs moe with 32-lane waves.
function(add_example_test variant flavour name pes)
  add_job_test(${variant}.example.${name} ${pes} $<TARGET_FILE:${name}_${flavour}> ${ARGN})
endfunction()

# Passes if moe gives that message for those arguments, and fails.
function(add_refusal_test name message)
  add_test(NAME cpu64.example.refuses_${name} COMMAND sh -c [["$@" || echo "status $?"]] - $<TARGET_FILE:moe_cpu64> ${ARGN})
  set_tests_properties(cpu64.example.refuses_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${message}.*status 1\n" TIMEOUT 600)
endfunction()

set(halo_briefly --steps 20)

foreach(name IN LISTS EXAMPLES)
  if(WITH_CPU)
    add_example_test(cpu64 cpu64 ${name} 1)
    add_example_test(cpu64.emulated_gpu cpu64 ${name} 5 ENVIRONMENT ROCSHMEM_EMULATE_GPU=1)
    add_example_test(cpu64.strict cpu64 ${name} 3 ${${name}_briefly} ENVIRONMENT ${STRICT})
  endif()
  if(WITH_CPU AND WITH_UCX)
    add_example_test(far.cpu64 cpu64 ${name} 2 ${${name}_briefly} ENVIRONMENT ${FAR})
  endif()
  if(RUN_CUDA_TESTS)
    foreach(pes 1 2 8)
      add_example_test(cuda cuda ${name} ${pes})
    endforeach()
  endif()
  if(RUN_CUDA_TESTS AND WITH_UCX)
    add_example_test(far.cuda cuda ${name} 2 ENVIRONMENT ${FAR})
  endif()
endforeach()

if(WITH_CPU)
  add_refusal_test(unknown_option "--token is not one of the options: --tokens --hidden" --token 4)
  add_refusal_test(missing_value "--top takes a number from 1 to 8" --top)
  add_refusal_test(large_value "--top takes a number from 1 to 8" --top 9)
  add_refusal_test(uneven_value "in steps of 8, not \"12\"" --hidden 12)
  add_refusal_test(text "not \"4k\"" --tokens 4k)
  add_refusal_test(too_few_experts "--top is more than the number of experts" --experts 3)
endif()

if(WITH_CPU AND WITH_UCX)
  add_job_test(far.cpu64.example.halo 64 ${IN_PAIRS} $<TARGET_FILE:halo_cpu64> --groups 1 ${halo_briefly})
endif()

if(RUN_CUDA_TESTS)
  foreach(pes 2 8)
    foreach(tokens 128 4096)
      add_job_test(cuda.example.moe_${tokens} ${pes} $<TARGET_FILE:moe_cuda>
                   --tokens ${tokens} --hidden 7168 --top 8 --experts 32 --rounds 20)
    endforeach()
    add_job_test(cuda.example.halo_large ${pes} $<TARGET_FILE:halo_cuda> --rows 2048 --columns 2048 --groups 16)
    add_job_test(cuda.example.matmul_all_reduce_large ${pes} $<TARGET_FILE:matmul_all_reduce_cuda>
                 --m 2048 --n 2048 --k 512 --groups 16)
    add_job_test(cuda.example.random_access_large ${pes} $<TARGET_FILE:random_access_cuda>
                 --words 16777216 --updates 16777216)
  endforeach()
endif()
