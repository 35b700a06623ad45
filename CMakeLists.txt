cmake_minimum_required(VERSION 4.4)
project(AnySHMEM VERSION 0.1.0 LANGUAGES CXX)

# The level of rocSHMEM's interface, which is the version that programs ask for.
set(INTERFACE_MAJOR 3)
set(INTERFACE_MINOR 6)
set(INTERFACE_PATCH 0)
set(INTERFACE_VERSION ${INTERFACE_MAJOR}.${INTERFACE_MINOR}.${INTERFACE_PATCH})

# pip sets SKBUILD.
set(with_extras ${PROJECT_IS_TOP_LEVEL})
if(SKBUILD)
  set(with_extras OFF)
endif()

option(BUILD_TESTING "Build the tests" ${with_extras})
option(BUILD_EXAMPLES "Build the examples" ${with_extras})
option(BUILD_FUNCTIONAL_TESTS "Build rocshmem_functional_tests" ${with_extras})
option(ANYSHMEM_TOOL "Build the anyshmem command and its benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ANYSHMEM_CUDA "Support NVIDIA GPUs, if nvcc is found" ON)
option(ANYSHMEM_HIP "Support AMD GPUs, if a HIP compiler is found" ON)
option(PROFILE "Count calls, for rocshmem_dump_stats" OFF)
option(ANYSHMEM_WERROR "Treat warnings as errors" OFF)
set(GPU_TARGETS "" CACHE STRING "GPUs to compile for, such as sm_90 or gfx90a;gfx942")
set(NVSHMEM_HOME "$ENV{NVSHMEM_HOME}" CACHE PATH "NVSHMEM, to benchmark against")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# GCC 16 is the compiler to use. CUDA 13.0 refuses it, though, so a GPU machine may have only an older one.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "AnySHMEM needs GCC 16 (or 13 at the oldest), and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Much of a file's time goes in reading the same headers as the next.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
# The build tree is laid out like an installation, so the tool finds its benchmarks in both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra>")
if(ANYSHMEM_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX,HIP>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

include(cmake/Parts.cmake)
include(cmake/KernelPrograms.cmake)
include(cmake/Modules.cmake)

add_subdirectory(src)
if(ANYSHMEM_TOOL)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()
if(SKBUILD)
  add_subdirectory(python)
endif()
if(BUILD_FUNCTIONAL_TESTS)
  add_subdirectory(functional)
endif()
if(BUILD_EXAMPLES OR BUILD_TESTING)
  add_subdirectory(examples)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/OpenShmem.cmake)
include(cmake/Package.cmake)
