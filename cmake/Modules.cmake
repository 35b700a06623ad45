# GPU code that is loaded at run time. <flavour>_MODULE_COMMAND compiles a source for every chosen GPU.
file(GLOB_RECURSE DEVICE_HEADERS ${PROJECT_SOURCE_DIR}/include/*)
set(MODULE_FLAGS -std=c++17 -DROCSHMEM_MODULE -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include)

if(WITH_CUDA)
  separate_arguments(NVCC NATIVE_COMMAND "${CMAKE_CUDA_FLAGS}")
  list(PREPEND NVCC ${CMAKE_CUDA_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND NVCC -ccbin=${CMAKE_CUDA_HOST_COMPILER})
  endif()
  set(cuda_MODULE_COMMAND ${NVCC} -x cu -fatbin ${MODULE_FLAGS})
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(architecture MATCHES "^([0-9]+[af]?)")
      list(APPEND cuda_MODULE_COMMAND
        "-gencode=arch=compute_${CMAKE_MATCH_1},code=[sm_${CMAKE_MATCH_1},compute_${CMAKE_MATCH_1}]")
    else()
      list(APPEND cuda_MODULE_COMMAND -arch=${architecture})
    endif()
  endforeach()
endif()

if(WITH_HIP)
  list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE hip_architectures)
  set(hip_MODULE_COMMAND ${hip_CLANG_COMMAND} -c ${MODULE_FLAGS} ${hip_architectures})
endif()

set(C_LINKAGE_SOURCE ${PROJECT_SOURCE_DIR}/src/gpu/c_linkage.cpp)

function(anyshmem_bitcode_path result gpu)
  string(REGEX REPLACE ":.*" "" gpu ${gpu})
  set(${result} ${PROJECT_BINARY_DIR}/lib/librocshmem_device_${gpu}.bc PARENT_SCOPE)
endfunction()

# The bitcode is not optimised, which leaves one copy of each algorithm for its user to inline.
set(bitcode_files "")
foreach(flavour IN LISTS GPU_FLAVOURS)
  foreach(gpu IN LISTS ${flavour}_BITCODE_GPUS)
    anyshmem_bitcode_path(bitcode ${gpu})
    add_custom_command(OUTPUT ${bitcode}
      COMMAND ${${flavour}_CLANG_COMMAND} --offload-arch=${gpu} ${MODULE_FLAGS} -c -emit-llvm
              -Xclang -disable-llvm-passes ${C_LINKAGE_SOURCE} -o ${bitcode}
      DEPENDS ${C_LINKAGE_SOURCE} ${DEVICE_HEADERS} VERBATIM)
    list(APPEND bitcode_files ${bitcode})
  endforeach()
endforeach()
add_custom_target(bitcode ALL DEPENDS ${bitcode_files})
install(FILES ${bitcode_files} DESTINATION lib)

if(WITH_CPU)
  add_library(c_linkage_cpu OBJECT EXCLUDE_FROM_ALL ${C_LINKAGE_SOURCE})
  target_link_libraries(c_linkage_cpu PRIVATE roc::rocshmem_cpu)
  target_compile_options(c_linkage_cpu PRIVATE -O0)
  set_target_properties(c_linkage_cpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

# A COMMAND that compiles for one GPU with its bitcode. The other arguments go to clang.
function(anyshmem_bitcode_command result flavour gpu)
  anyshmem_bitcode_path(bitcode ${gpu})
  set(${result} COMMAND ${${flavour}_CLANG_COMMAND} ${MODULE_FLAGS} --offload-arch=${gpu}
      -Xclang=-mlink-builtin-bitcode -Xclang=${bitcode} ${ARGN} PARENT_SCOPE)
endfunction()

# One run of clang cannot give each GPU its own bitcode, so these compile for each and then bundle.
function(anyshmem_hip_bundle_commands result source bundle)
  execute_process(COMMAND ${CMAKE_HIP_COMPILER} --print-prog-name=clang-offload-bundler
                  OUTPUT_VARIABLE bundler OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET bundle STEM name)
  set(commands "")
  set(targets host-${CMAKE_SYSTEM_PROCESSOR}-unknown-linux)
  set(inputs -input=/dev/null)
  foreach(gpu IN LISTS hip_BITCODE_GPUS)
    set(object ${name}_${gpu}.hsaco)
    anyshmem_bitcode_command(command hip ${gpu} -c --no-gpu-bundle-output ${source} -o ${object})
    list(APPEND commands ${command})
    string(APPEND targets ,hipv4-amdgcn-amd-amdhsa--${gpu})
    list(APPEND inputs -input=${object})
  endforeach()
  set(${result} ${commands} COMMAND ${bundler} -type=o -bundle-align=4096 -targets=${targets} ${inputs}
      -output=${bundle} PARENT_SCOPE)
endfunction()

# Adds the target <name>_<flavour>, which builds and installs libexec/anyshmem/<name>_<flavour>.module.
# With C_LINKAGE the source declares the calls itself, and gets them from the bitcode if there is any.
function(anyshmem_kernel_module name flavour source)
  cmake_parse_arguments(PARSE_ARGV 3 arg C_LINKAGE "" "")
  set(target ${name}_${flavour})
  set(folder ${PROJECT_BINARY_DIR}/libexec/anyshmem)
  if(flavour IN_LIST CPU_FLAVOURS)
    add_library(${target} MODULE)
    anyshmem_kernel_sources(${target} ${flavour} ${source})
    if(arg_C_LINKAGE)
      target_link_libraries(${target} PRIVATE c_linkage_cpu)
    endif()
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX .module LIBRARY_OUTPUT_DIRECTORY ${folder})
    install(TARGETS ${target} DESTINATION libexec/anyshmem)
    return()
  endif()

  if(arg_C_LINKAGE AND NOT ${flavour}_BITCODE_GPUS)
    add_custom_target(${target})
    return()
  endif()
  cmake_path(ABSOLUTE_PATH source)
  set(module ${folder}/${target}.module)
  set(input ${source})
  if(flavour STREQUAL "cuda")
    list(APPEND input -I${PROJECT_SOURCE_DIR}/include/anyshmem/shim)
  endif()
  if(NOT arg_C_LINKAGE)
    set(commands COMMAND ${${flavour}_MODULE_COMMAND} ${input} -o ${module})
  elseif(flavour STREQUAL "cuda")
    # PTX, which later GPUs run too.
    list(GET cuda_BITCODE_GPUS 0 gpu)
    anyshmem_bitcode_command(commands cuda ${gpu} -S ${input} -o ${module})
  else()
    anyshmem_hip_bundle_commands(commands ${source} ${module})
  endif()
  file(GLOB neighbours ${CMAKE_CURRENT_SOURCE_DIR}/*.hpp)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${module} ${commands}
                     DEPENDS ${source} ${neighbours} ${DEVICE_HEADERS} bitcode VERBATIM)
  add_custom_target(${target} DEPENDS ${module})
  install(FILES ${module} DESTINATION libexec/anyshmem)
endfunction()
