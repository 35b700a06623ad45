# <shmem.h>. These include no other header of the library.
add_unoptimised_tests(tests_openshmem main.cpp access.cpp collectives.cpp globals.cpp)
target_link_libraries(tests_openshmem PRIVATE roc::rocshmem)

set(program $<TARGET_FILE:tests_openshmem>)
foreach(pes 1 2 6)
  add_job_test(openshmem ${pes} ${program})
endforeach()
add_job_test(openshmem.emulated_gpu 3 ${program} ENVIRONMENT ROCSHMEM_EMULATE_GPU=1)
add_job_test(openshmem.strict 3 ${program} ENVIRONMENT ${STRICT})
if(WITH_UCX)
  add_job_test(far.openshmem 5 ${IN_PAIRS} ${program})
  add_job_test(far.openshmem.emulated_gpu 2 ${program} ENVIRONMENT ${FAR} ROCSHMEM_EMULATE_GPU=1)
endif()

add_test(NAME openshmem.bench COMMAND anyshmem bench --suite openshmem --quick --rounds 1 --only global)
add_test(NAME openshmem.wrappers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrappers.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
