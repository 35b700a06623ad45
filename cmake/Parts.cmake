# Finds the optional parts. For each, WITH_<part> is 1 or 0, and BUILT_<part> says what was found or
# how to get it; `anyshmem info` repeats that.
include(CheckLanguage)
include(${CMAKE_CURRENT_LIST_DIR}/GpuTargets.cmake)

macro(anyshmem_part part found yes no)
  if(${found})
    set(WITH_${part} 1)
    set(BUILT_${part} "yes (${yes})")
  else()
    set(WITH_${part} 0)
    set(BUILT_${part} "no (${no})")
  endif()
  string(REPLACE ";" " " BUILT_${part} "${BUILT_${part}}")
  message(STATUS "AnySHMEM with ${part}: ${BUILT_${part}}")
endmacro()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
anyshmem_apply_gpu_targets()

set(have_cuda OFF)
if(ANYSHMEM_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT CMAKE_CUDA_ARCHITECTURES)
      # The GPUs here, or else code that the driver can compile for any newer one.
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE present ERROR_QUIET RESULT_VARIABLE failed)
      if(failed)
        set(present 7.5)
      endif()
      string(REPLACE "." "" present "${present}")
      string(REGEX MATCHALL "[0-9]+" CMAKE_CUDA_ARCHITECTURES "${present}")
      list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
    endif()
    enable_language(CUDA)
    set(have_cuda ON)
  endif()
endif()
anyshmem_part(CUDA have_cuda "nvcc ${CMAKE_CUDA_COMPILER_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}"
              "needs nvcc and ANYSHMEM_CUDA=ON")

set(have_hip OFF)
if(ANYSHMEM_HIP)
  if(NOT CMAKE_HIP_ARCHITECTURES)
    set(CMAKE_HIP_ARCHITECTURES gfx90a gfx942)
  endif()
  check_language(HIP)
  if(CMAKE_HIP_COMPILER)
    enable_language(HIP)
    set(have_hip ON)
  endif()
endif()
anyshmem_part(HIP have_hip "clang ${CMAKE_HIP_COMPILER_VERSION}, for ${CMAKE_HIP_ARCHITECTURES}"
              "needs ROCm and ANYSHMEM_HIP=ON")

find_package(Boost CONFIG QUIET COMPONENTS context)
anyshmem_part(CPU "TARGET;Boost::context" "Boost.Context ${Boost_VERSION}" "needs libboost-context-dev")

pkg_check_modules(PMIX QUIET pmix)
anyshmem_part(PMIX PMIX_FOUND "${PMIX_VERSION}" "needs libpmix-dev")
