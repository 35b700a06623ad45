add_library(host_test_objects OBJECT main.cpp host_collectives.cpp host_heap.cpp host_info.cpp
  host_large.cpp host_openshmem.cpp host_rma.cpp host_teams.cpp host_typed.cpp script.cpp)
target_link_libraries(host_test_objects PUBLIC roc::rocshmem GTest::gtest)
target_compile_options(host_test_objects PRIVATE $<$<CONFIG:Release>:-O1>)
# Optimised, its thousands of calls are each inlined.
set_source_files_properties(host_typed.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(tests_host)
target_link_libraries(tests_host PRIVATE host_test_objects)

set(kernel_sources kernel_atomics.cpp kernel_bulk.cpp kernel_collectives.cpp kernel_contexts.cpp kernel_full_gpu.cpp
  kernel_indices.cpp kernel_language.cpp kernel_openshmem.cpp kernel_ordering.cpp kernel_registered.cpp
  kernel_rma.cpp kernel_shared_memory.cpp kernel_streams.cpp kernel_tiles.cpp
  kernel_typed.cpp kernel_typed_groups.cpp)
anyshmem_join(joined_sources ${kernel_sources})

# Each holds the host's tests too, so it mixes files of two targets or compilers.
foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  # nvcc takes minutes to optimise these, and a machine with a GPU has cores to spread them over.
  if(flavour STREQUAL "cuda" AND RUN_CUDA_TESTS)
    anyshmem_kernel_program(tests ${flavour} ${kernel_sources})
  else()
    anyshmem_kernel_program(tests ${flavour} ${joined_sources})
  endif()
  # This one stays apart, since it turns counting on before it reads the headers.
  anyshmem_kernel_sources(tests_${flavour} ${flavour} kernel_statistics.cpp)
  target_link_libraries(tests_${flavour} PRIVATE host_test_objects)
endforeach()
# The functional tests and the examples try the optimiser's full strength.
if(WITH_CPU)
  target_compile_options(tests_cpu64 PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

set(emulated ENVIRONMENT ROCSHMEM_EMULATE_GPU=1)
# Index strategies know nothing of the job.
set(kernels --gtest_filter=Kernel*:-KernelHuge*:KernelIndices*)
# With no GPU the default heap is the host's, so few runs repeat the tests on that.
set(one_heap --gtest_filter=-*/HostHeap)

add_job_test(host 2 $<TARGET_FILE:tests_host>)
foreach(pes 1 8)
  add_job_test(host ${pes} $<TARGET_FILE:tests_host> ${one_heap})
endforeach()
foreach(pes 3 4 5 6 7)
  add_job_test(host.collectives ${pes} $<TARGET_FILE:tests_host> --gtest_filter=HostCollectives*/DefaultHeap)
endforeach()
# Above 16 members, letters have less room.
add_job_test(host.messages 17 $<TARGET_FILE:tests_host> --gtest_filter=HostMessages.*)
add_job_test(host.emulated_gpu 3 $<TARGET_FILE:tests_host> ${emulated})
add_job_test(host.strict 2 $<TARGET_FILE:tests_host> ${one_heap} ENVIRONMENT ${STRICT})

if(WITH_CPU)
  # A kernel's near copies are the same code whatever the job and the heap.
  set(copies KernelSmallMoves*)
  add_job_test(cpu32 1 $<TARGET_FILE:tests_cpu32> ${one_heap}:KernelHuge*:${copies})
  add_job_test(cpu64 2 $<TARGET_FILE:tests_cpu64> --gtest_filter=Kernel*)
  add_job_test(cpu32 4 $<TARGET_FILE:tests_cpu32> ${kernels}:*/HostHeap)
  add_job_test(cpu64.emulated_gpu 3 $<TARGET_FILE:tests_cpu64> ${kernels}:${copies} ${emulated})
  foreach(pes 5 6 7 8)
    add_job_test(cpu32.collectives ${pes} $<TARGET_FILE:tests_cpu32>
                 --gtest_filter=Kernel*SerialModel/DefaultHeap:*InRows*/DefaultHeap:KernelTiles.Collectives*)
  endforeach()
  add_job_test(cpu32.strict 2 $<TARGET_FILE:tests_cpu32> ${kernels}:*/HostHeap:KernelSmallMoves.ByW*
               ENVIRONMENT ${STRICT})
endif()

if(WITH_UCX)
  add_job_test(far.host 2 $<TARGET_FILE:tests_host> ${one_heap} ENVIRONMENT ${FAR})
  add_job_test(far.host.emulated_gpu 3 $<TARGET_FILE:tests_host> ${emulated} ${FAR})
  add_job_test(far.host.collectives 7 ${IN_PAIRS} $<TARGET_FILE:tests_host>
               --gtest_filter=HostCollectives*/DefaultHeap)
  # Above 32 members, broadcast and reduce take other forms.
  add_job_test(far.host.collectives 34 ${IN_PAIRS} $<TARGET_FILE:tests_host>
               --gtest_filter=HostCollectives.RunTogether*/DefaultHeap)
  add_two_machine_test(far.host $<TARGET_FILE:tests_host> ${one_heap})
endif()

if(WITH_UCX AND WITH_CPU)
  add_job_test(far.cpu64 2 $<TARGET_FILE:tests_cpu64> ${kernels}:*/HostHeap ENVIRONMENT ${FAR})
  set(fewer ${kernels}:*/HostHeap:KernelSmallMoves.ByW*)
  add_job_test(far.cpu32.emulated_gpu 3 $<TARGET_FILE:tests_cpu32> ${fewer} ${emulated} ${FAR})
  add_two_machine_test(far.cpu32 $<TARGET_FILE:tests_cpu32> ${fewer})
endif()

if(WITH_UCX AND RUN_CUDA_TESTS)
  # A grid that fills a shared GPU leaves no room for its far peer's atomics.
  add_job_test(far.cuda 2 $<TARGET_FILE:tests_cuda> --gtest_filter=-*AFullGrid*/DefaultHeap ENVIRONMENT ${FAR})
  add_job_test(far.cuda 4 ${IN_PAIRS} $<TARGET_FILE:tests_cuda> --gtest_filter=*SerialModel*:HostLarge*)
endif()

if(RUN_CUDA_TESTS)
  foreach(pes 2 4)
    add_job_test(cuda ${pes} $<TARGET_FILE:tests_cuda>)
  endforeach()
  add_job_test(cuda.host_heap 2 $<TARGET_FILE:tests_cuda> --gtest_filter=-KernelHuge*:*/HostHeap
               ENVIRONMENT ROCSHMEM_HEAP_ALLOCATOR_TYPE=host)
  add_job_test(cuda.no_mps 2 --no-mps $<TARGET_FILE:tests_cuda>
               --gtest_filter=KernelRma*:KernelAtomics*:KernelOrdering.WorkGroups*)
  add_job_test(cuda.collectives 8 $<TARGET_FILE:tests_cuda> --gtest_filter=*SerialModel*:KernelStreams*)

  find_program(COMPUTE_SANITIZER compute-sanitizer)
  if(COMPUTE_SANITIZER)
    set(sanitizer ${COMPUTE_SANITIZER} --error-exitcode 9 --tool)
    # These make the runtime fail on purpose, which the tool would report.
    set(left_out *TooLarge*:*WhatOnePeCannot*)
    # The tools run one kernel of a process at a time, and these need two.
    set(two_kernels *ShareOneWord/DefaultHeap:*StreamsRunBeside*:*AWaitHolds*:KernelFullGpu*)
    foreach(pes 2 4)
      add_job_test(cuda.memcheck ${pes} ${sanitizer} memcheck $<TARGET_FILE:tests_cuda>
                   --gtest_filter=Kernel*:HostTyped*:HostAtomics*:-${left_out}:${two_kernels})
    endforeach()
    # racecheck forgets that a bulk copy was awaited once its gate is opened afresh.
    set(racecheck_left_out :KernelBulk*)
    foreach(tool racecheck synccheck)
      add_job_test(cuda.${tool} 2 ${sanitizer} ${tool} $<TARGET_FILE:tests_cuda>
                   --gtest_filter=Kernel*:-${left_out}:${two_kernels}:KernelHuge*${${tool}_left_out})
    endforeach()
  endif()
endif()
