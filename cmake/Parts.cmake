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

# NVIDIA's own compiler emits no LLVM bitcode. clang includes two headers that a toolkit may lack,
# and uses neither.
if(WITH_CUDA)
  find_program(ANYSHMEM_CLANG NAMES clang++-22 clang++ DOC "Compiles the bitcode library for NVIDIA GPUs")
  set(stand_ins ${PROJECT_BINARY_DIR}/clang-cuda)
  file(MAKE_DIRECTORY ${stand_ins})
  file(TOUCH ${stand_ins}/texture_fetch_functions.h ${stand_ins}/curand_mtgp32_kernel.h)
  set(cuda_CLANG_COMMAND ${ANYSHMEM_CLANG} -O2 -x cuda --cuda-device-only -nocudalib -Wno-unknown-cuda-version
    --cuda-path=${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT} -isystem${stand_ins}
    -isystem${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/include/cccl)
  set(cuda_BITCODE_GPUS "")
  string(REGEX MATCHALL "[0-9]+[af]?" numbers "${CMAKE_CUDA_ARCHITECTURES}")
  foreach(number IN LISTS numbers)
    execute_process(COMMAND ${cuda_CLANG_COMMAND} --offload-arch=sm_${number} -fsyntax-only -include cuda_bf16.h /dev/null
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      list(APPEND cuda_BITCODE_GPUS sm_${number})
    endif()
  endforeach()
endif()
if(WITH_HIP)
  separate_arguments(hip_flags NATIVE_COMMAND "${CMAKE_HIP_FLAGS}")
  set(hip_CLANG_COMMAND ${CMAKE_HIP_COMPILER} -O2 ${hip_flags} -x hip --cuda-device-only)
  set(hip_BITCODE_GPUS ${CMAKE_HIP_ARCHITECTURES})
endif()
set(bitcode_gpus ${cuda_BITCODE_GPUS} ${hip_BITCODE_GPUS})
anyshmem_part(BITCODE bitcode_gpus "for ${bitcode_gpus}" "needs ROCm, or a clang that compiles for the NVIDIA GPU")

find_package(Boost CONFIG QUIET COMPONENTS context)
anyshmem_part(CPU "TARGET;Boost::context" "Boost.Context ${Boost_VERSION}" "needs libboost-context-dev")

pkg_check_modules(PMIX QUIET pmix)
anyshmem_part(PMIX PMIX_FOUND "${PMIX_VERSION}" "needs libpmix-dev")

pkg_check_modules(UCX QUIET ucx>=1.13)
anyshmem_part(UCX UCX_FOUND "${UCX_VERSION}" "needs libucx-dev, for jobs on several machines")
