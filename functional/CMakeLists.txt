set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/anyshmem)
set(CMAKE_INSTALL_RPATH $ORIGIN/../../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
include_directories(../bench)

add_library(functional_options OBJECT options.cpp)

# Each flavour is a program of its own, and this one chooses among them.
add_executable(rocshmem_functional_tests launcher.cpp ../tools/machine.cpp ../tools/process.cpp)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
target_include_directories(rocshmem_functional_tests PRIVATE ../src ../tools)
target_link_libraries(rocshmem_functional_tests PRIVATE functional_options rocshmem_static PkgConfig::hwloc)
set_target_properties(rocshmem_functional_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS rocshmem_functional_tests DESTINATION bin)
install(PROGRAMS driver.sh DESTINATION share/anyshmem)

# These name no GPU, so every flavour shares them.
add_library(functional_host OBJECT host_calls.cpp host_waits.cpp main.cpp run.cpp setup.cpp)
target_link_libraries(functional_host PRIVATE roc::rocshmem)

anyshmem_join(joined_sources atomics.cpp barriers.cpp collectives.cpp device.cpp fences.cpp floods.cpp
  modules.cpp streams.cpp teams.cpp tiles.cpp transfers.cpp)

set(flavours ${CPU_FLAVOURS} ${GPU_FLAVOURS})
if(NOT BUILD_TESTING)
  list(REMOVE_ITEM flavours cpu32)
endif()
foreach(flavour IN LISTS flavours)
  anyshmem_kernel_program(functional ${flavour} ${joined_sources})
  target_link_libraries(functional_${flavour} PRIVATE functional_host functional_options)
  target_compile_definitions(functional_${flavour} PRIVATE FUNCTIONAL_FLAVOUR="${flavour}")
  anyshmem_kernel_module(functional_ring ${flavour} ring.cpp)
  anyshmem_kernel_module(functional_c_ring ${flavour} c_ring.cpp C_LINKAGE)
  add_dependencies(functional_${flavour} functional_ring_${flavour} functional_c_ring_${flavour})
  install(TARGETS functional_${flavour} DESTINATION libexec/anyshmem)
endforeach()
