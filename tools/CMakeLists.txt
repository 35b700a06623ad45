find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

add_executable(anyshmem
  bench.cpp chart.cpp contenders.cpp info.cpp keeper.cpp machine.cpp main.cpp mps.cpp process.cpp relay.cpp results.cpp run.cpp)
set_target_properties(anyshmem PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Its time goes in system calls, and its libraries are slow to optimise further.
target_compile_options(anyshmem PRIVATE $<$<CONFIG:Release>:-O1>)
# It shares the library's internals: tickets, settings and the list of GPUs.
target_include_directories(anyshmem PRIVATE ../src)
target_link_libraries(anyshmem PRIVATE
  rocshmem_static CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::hwloc)
foreach(part CUDA HIP BITCODE CPU PMIX UCX)
  set_property(SOURCE info.cpp APPEND PROPERTY COMPILE_DEFINITIONS "ANYSHMEM_BUILT_${part}=\"${BUILT_${part}}\"")
endforeach()
set_target_properties(anyshmem PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS anyshmem DESTINATION bin)

# rocSHMEM's name for `anyshmem info`.
configure_file(rocshmem_info ${PROJECT_BINARY_DIR}/bin/rocshmem_info COPYONLY)
install(PROGRAMS rocshmem_info DESTINATION bin)
