# A user's project. It finds an installed AnySHMEM, or with FETCH_FROM builds it from that folder.
cmake_minimum_required(VERSION 4.4)
project(consumer CXX)
set(CMAKE_CXX_STANDARD 17)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(anyshmem SOURCE_DIR ${FETCH_FROM})
  FetchContent_MakeAvailable(anyshmem)
else()
  find_package(rocshmem 3.6 REQUIRED)
  if(NOT EXISTS ${ROCSHMEM_INCLUDE_DIR}/rocshmem/rocshmem.hpp OR NOT CMAKE_HIP_ARCHITECTURES STREQUAL gfx90a)
    message(FATAL_ERROR "the package did not set ROCSHMEM_INCLUDE_DIR, or ignored GPU_TARGETS")
  endif()
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(ring ring.cpp)
target_link_libraries(ring roc::rocshmem)

if(KERNEL_PROGRAM AND TARGET roc::rocshmem_cpu)
  add_executable(kernel_program ${KERNEL_PROGRAM})
  target_link_libraries(kernel_program roc::rocshmem_cpu)
endif()
