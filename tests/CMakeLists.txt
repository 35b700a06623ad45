find_package(GTest CONFIG REQUIRED)

# Adds a GoogleTest program that spends its time in the library or in other processes.
function(add_unoptimised_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)
endfunction()

add_unoptimised_tests(unit_tests unit/allocator.cpp unit/floats.cpp unit/fuzz.cpp unit/network.cpp unit/pools.cpp unit/ring.cpp
  unit/settings.cpp)
target_include_directories(unit_tests PRIVATE ../src)
target_link_libraries(unit_tests PRIVATE roc::rocshmem_static)
add_test(NAME unit COMMAND unit_tests)

# Tests for NVIDIA GPUs are built wherever nvcc is, and run where there is such a GPU too.
execute_process(COMMAND nvidia-smi -L OUTPUT_QUIET ERROR_QUIET RESULT_VARIABLE no_nvidia_gpu)
set(RUN_CUDA_TESTS OFF)
if(WITH_CUDA AND NOT no_nvidia_gpu)
  set(RUN_CUDA_TESTS ON)
endif()

# Adds a test that runs a command on `pes` PEs.
function(add_job_test name pes)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ENVIRONMENT")
  add_test(NAME ${name}.${pes}_pes COMMAND anyshmem run -n ${pes} ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(${name}.${pes}_pes PROPERTIES ENVIRONMENT "${ON_LOOPBACK};${arg_ENVIRONMENT}" TIMEOUT 600)
endfunction()

# Tests keep to loopback, or to namespaces of their own. FAR forces the network; with IN_PAIRS before
# the program, each two PEs count as a machine. STRICT turns on the modes that find faults.
set(ON_LOOPBACK UCX_NET_DEVICES=lo ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME=lo)
set(FAR ROCSHMEM_BACKEND=ro TEST_PES_PER_MACHINE=1)
set(STRICT ROCSHMEM_REORDER=1 ROCSHMEM_CHECK=1)
set(IN_PAIRS ${CMAKE_CURRENT_SOURCE_DIR}/process/in_pairs.sh)

# Adds a test that runs a command on 2 PEs in each of two network namespaces.
set(TWO_MACHINES ${CMAKE_CURRENT_SOURCE_DIR}/process/two_machines.sh)
function(add_two_machine_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ENVIRONMENT")
  add_test(NAME ${name}.two_machines COMMAND ${TWO_MACHINES} "launch \"$@\"" ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(${name}.two_machines PROPERTIES
    ENVIRONMENT "${arg_ENVIRONMENT}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# The environment of tests that use Open MPI's launcher, which it keeps to loopback.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND AND WITH_PMIX)
  set(MPIRUN MPIRUN=${MPIEXEC_EXECUTABLE} OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
else()
  message(STATUS "AnySHMEM's tests leave out mpirun: they need Open MPI and PMIx")
endif()

if(WITH_CPU)
  add_test(NAME cpu64.bench COMMAND anyshmem bench --suite cpu --quick --rounds 1)
  add_test(NAME examples.bench COMMAND anyshmem bench --suite examples --quick --rounds 1)
endif()

if(WITH_UCX)
  add_test(NAME far.bench COMMAND anyshmem bench --suite net --quick --rounds 1 --only put)
endif()

file(GLOB public_headers ${PROJECT_SOURCE_DIR}/include/rocshmem/*.hpp)
add_test(NAME headers_stand_alone
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -w -DANYSHMEM_CPU_KERNELS -I${PROJECT_SOURCE_DIR}/include
          -I${PROJECT_SOURCE_DIR}/include/anyshmem/shim -I${PROJECT_BINARY_DIR}/include ${public_headers})

add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(package)
add_subdirectory(job)
add_subdirectory(modules)
add_subdirectory(names)
add_subdirectory(openshmem)
add_subdirectory(process)
add_subdirectory(driver)
add_subdirectory(faults)
add_subdirectory(stress)
if(BUILD_FUNCTIONAL_TESTS)
  add_subdirectory(functional)
endif()

# Most tests keep every core busy, and run alone. These wait for timeouts or for a compiler.
set(sharing_tests "^((far\\.)?cpu64\\.faults|far\\.processes.*|starting|failing|mpirun|tool|docs|headers_stand_alone|package\\..*|openshmem\\.wrappers)$")
get_directory_property(folders SUBDIRECTORIES)
foreach(folder . ${folders})
  get_directory_property(tests DIRECTORY ${folder} TESTS)
  list(FILTER tests EXCLUDE REGEX "${sharing_tests}")
  if(tests)
    set_tests_properties(${tests} DIRECTORY ${folder} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()
