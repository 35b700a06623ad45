# Runs every test that suits the number of PEs. None may be skipped, but DeviceBitcode on a GPU for
# which there is no bitcode.
function(add_functional_test name flavour pes)
  set(name ${flavour}.functional${name})
  add_job_test(${name} ${pes} $<TARGET_FILE:functional_${flavour}> -a all ${ARGN})
  set(skip "SKIPPED")
  if(flavour STREQUAL "cuda" AND NOT cuda_BITCODE_GPUS)
    set(skip "SKIPPED: HipModuleInit")
  endif()
  set_property(TEST ${name}.${pes}_pes PROPERTY FAIL_REGULAR_EXPRESSION "${skip}")
endfunction()

if(WITH_CPU)
  # Work-groups end in a part-filled wave, and the largest messages take each collective's second form.
  set(brief -n 3 -nskip 1 -timeout 100)
  set(emulated ROCSHMEM_EMULATE_GPU=1)
  add_functional_test("" cpu64 2 ${brief} -w 2 -z 70 -s 65536 -batch 2
                      ENVIRONMENT ROCSHMEM_MAX_NUM_TEAMS=6)
  add_functional_test("" cpu32 2 ${brief} -w 2 --num-wf 2 -v 131072 -m 0 -o 1 -ta 20 -c 3 -localbuftype host
                      ENVIRONMENT TEST_NUM_STREAMS=3)
  add_functional_test(.emulated_gpu cpu64 2 ${brief} -z 70 -s 16384 -localbuftype device
                      ENVIRONMENT ${emulated} TEST_USE_DEFAULT_STREAM=1)
  add_functional_test(.strict cpu64 2 ${brief} -w 2 -z 5 -s 64 ENVIRONMENT ${STRICT})
  add_functional_test("" cpu64 1 ${brief} -z 1 -s 16384)
  add_functional_test("" cpu64 5 ${brief} -w 2 -z 70 -s 16384)
  add_functional_test(.emulated_gpu cpu32 3 ${brief} -z 40 -s 16384 ENVIRONMENT ${emulated} TEST_UUID=1)
endif()

if(WITH_CPU AND WITH_UCX)
  add_functional_test(.far cpu64 2 ${brief} -w 2 -z 70 -s 65536 -batch 2 ENVIRONMENT ${FAR})
  add_functional_test(.far.emulated_gpu cpu32 2 ${brief} -z 40 -s 16384 -localbuftype device
                      ENVIRONMENT ${emulated} ROCSHMEM_DISABLE_MIXED_IPC=1)
  add_two_machine_test(cpu64.functional $<TARGET_FILE:functional_cpu64> -a all ${brief} -w 2 -z 70 -s 65536
                       ENVIRONMENT TEST_UUID=1)
  set_property(TEST cpu64.functional.two_machines PROPERTY FAIL_REGULAR_EXPRESSION SKIPPED)
endif()

if(RUN_CUDA_TESTS AND WITH_UCX)
  add_functional_test(.far cuda 2 -n 3 -nskip 1 -w 2 -z 70 -s 65536 -batch 2 ENVIRONMENT ${FAR})
endif()

if(RUN_CUDA_TESTS)
  add_functional_test("" cuda 2 -w 2 -z 70 -s 65536 -batch 2)
  add_functional_test("" cuda 4 -w 2 -z 256 -s 65536 -localbuftype device ENVIRONMENT TEST_UUID=1)
  add_functional_test(.host_heap cuda 2 -n 3 -nskip 1 -s 16384 ENVIRONMENT ROCSHMEM_HEAP_ALLOCATOR_TYPE=host)
endif()

# These use the flavour that the installed command chooses: CUDA's where there is a GPU.
if(WITH_CPU OR RUN_CUDA_TESTS)
  add_test(NAME functional.driver COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  set_tests_properties(functional.driver PROPERTIES ENVIRONMENT "${ON_LOOPBACK};${MPIRUN}" TIMEOUT 600)
endif()
