set(generated ${PROJECT_BINARY_DIR}/include)
configure_file(../include/rocshmem/rocshmem_config.h.in ${generated}/rocshmem/rocshmem_config.h @ONLY)

add_library(anyshmem_objects OBJECT
  agreement.cpp api_heap.cpp api_setup.cpp job.cpp kernel_files.cpp library.cpp runtime.cpp
  service.cpp settings.cpp
  bootstrap/channel.cpp bootstrap/launcher.cpp bootstrap/mesh.cpp bootstrap/mpi.cpp
  bootstrap/pmix.cpp bootstrap/rendezvous.cpp bootstrap/ticket.cpp
  gpu/absent.cpp gpu/emulated.cpp
  heap/allocator.cpp heap/fault_guard.cpp heap/heap.cpp heap/host_memory.cpp heap/machine_memory.cpp)
target_include_directories(anyshmem_objects PRIVATE . ../include ${generated})
set_target_properties(anyshmem_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_source_files_properties(gpu/absent.cpp PROPERTIES
  COMPILE_DEFINITIONS "ANYSHMEM_WITH_CUDA=${WITH_CUDA};ANYSHMEM_WITH_HIP=${WITH_HIP}")
set_source_files_properties(bootstrap/pmix.cpp PROPERTIES COMPILE_DEFINITIONS ANYSHMEM_WITH_PMIX=${WITH_PMIX})
target_include_directories(anyshmem_objects SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})

# Compiles gpu/kernels.cu with the given command, for `source` to embed.
function(embed_kernels language source)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.${language})
  set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/gpu/kernels.cu)
  file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/include/anyshmem/*.hpp)
  add_custom_command(OUTPUT ${image}
    COMMAND ${ARGN} -std=c++17 -O2 -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
            ${kernels} -o ${image}
    DEPENDS ${kernels} execute.hpp ${headers} VERBATIM)
  target_sources(anyshmem_objects PRIVATE ${source} ${image})
  set_property(SOURCE ${source} PROPERTY OBJECT_DEPENDS ${image})
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ANYSHMEM_${language}_KERNELS="${image}")
endfunction()

if(WITH_CUDA)
  set(architectures "")
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(architecture MATCHES "^([0-9]+[af]?)")
      list(APPEND architectures
        "-gencode=arch=compute_${CMAKE_MATCH_1},code=[sm_${CMAKE_MATCH_1},compute_${CMAKE_MATCH_1}]")
    else()
      list(APPEND architectures -arch=${architecture})
    endif()
  endforeach()
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND architectures -ccbin=${CMAKE_CUDA_HOST_COMPILER})
  endif()
  embed_kernels(CUDA gpu/cuda.cpp ${CMAKE_CUDA_COMPILER} -fatbin ${architectures})
  target_sources(anyshmem_objects PRIVATE gpu/cuda_memory.cpp)
  target_include_directories(anyshmem_objects SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()

if(WITH_HIP)
  list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_HIP_FLAGS}")
  embed_kernels(HIP gpu/hip.cpp ${CMAKE_HIP_COMPILER} ${flags} -x hip -c --cuda-device-only ${architectures})
  set_property(SOURCE gpu/hip.cpp APPEND PROPERTY COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
  target_include_directories(anyshmem_objects SYSTEM PRIVATE ${CMAKE_HIP_COMPILER_ROCM_ROOT}/include)
endif()

add_library(rocshmem SHARED $<TARGET_OBJECTS:anyshmem_objects>)
add_library(rocshmem_static STATIC $<TARGET_OBJECTS:anyshmem_objects>)
foreach(library rocshmem rocshmem_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME rocshmem)
  target_compile_features(${library} INTERFACE cxx_std_17)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${generated}>
    $<INSTALL_INTERFACE:include>)
endforeach()

set(shim $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/anyshmem/shim>
         $<INSTALL_INTERFACE:include/anyshmem/shim>)

add_library(rocshmem_hip_on_cuda INTERFACE)
target_link_libraries(rocshmem_hip_on_cuda INTERFACE rocshmem)
target_include_directories(rocshmem_hip_on_cuda INTERFACE ${shim})
target_compile_definitions(rocshmem_hip_on_cuda INTERFACE ANYSHMEM_HIP_ON_CUDA)

set(shared rocshmem)
if(WITH_CPU)
  add_library(rocshmem_cpu SHARED cpu/memory.cpp cpu/streams.cpp cpu/work_group.cpp)
  target_link_libraries(rocshmem_cpu PUBLIC rocshmem PRIVATE Boost::context Threads::Threads)
  target_include_directories(rocshmem_cpu PRIVATE . INTERFACE ${shim})
  target_compile_definitions(rocshmem_cpu INTERFACE ANYSHMEM_CPU_KERNELS)
  set_target_properties(rocshmem_cpu PROPERTIES CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
  list(APPEND shared rocshmem_cpu)
endif()

# Inline code shares layouts with the library, and a minor release may change them.
set_target_properties(${shared} PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

foreach(library ${shared} rocshmem_static rocshmem_hip_on_cuda)
  add_library(roc::${library} ALIAS ${library})
  install(TARGETS ${library} EXPORT rocshmem DESTINATION lib)
endforeach()
