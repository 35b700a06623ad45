# A user's project. check.sh builds it against an installed and moved prefix.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(rocshmem 3.6 REQUIRED)
if(NOT EXISTS ${ROCSHMEM_INCLUDE_DIR}/rocshmem/rocshmem.hpp OR NOT CMAKE_HIP_ARCHITECTURES STREQUAL gfx90a)
  message(FATAL_ERROR "the package did not set ROCSHMEM_INCLUDE_DIR, or ignored GPU_TARGETS")
endif()

add_executable(ring ring.cpp)
target_link_libraries(ring roc::rocshmem)

if(TARGET roc::rocshmem_cpu)
  add_executable(halo ../../examples/halo.cpp)
  target_link_libraries(halo roc::rocshmem_cpu)
endif()
