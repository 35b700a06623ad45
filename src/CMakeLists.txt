set(generated ${PROJECT_BINARY_DIR}/include)
set(ROCSHMEM_PROFILE ${PROFILE})
configure_file(../include/rocshmem/rocshmem_config.h.in ${generated}/rocshmem/rocshmem_config.h @ONLY)

add_library(anyshmem_objects OBJECT
  api_heap.cpp api_setup.cpp api_teams.cpp host_collectives.cpp host_reduction.cpp
  embedding.cpp job.cpp kernel_files.cpp ledger.cpp library.cpp memory.cpp modules.cpp postponer.cpp
  queue_reader.cpp runtime.cpp scan.cpp service.cpp settings.cpp statistics.cpp streams.cpp teams.cpp trace.cpp
  bootstrap/channel.cpp bootstrap/door.cpp bootstrap/launcher.cpp bootstrap/mesh.cpp bootstrap/mpi.cpp
  bootstrap/pmix.cpp bootstrap/rendezvous.cpp bootstrap/sockets.cpp bootstrap/ticket.cpp
  gpu/absent.cpp gpu/emulated.cpp gpu/gpu.cpp gpu/gpu_path.cpp gpu/ring.cpp gpu/ring_keeper.cpp gpu/staging.cpp
  heap/allocator.cpp heap/fault_guard.cpp heap/globals.cpp heap/heap.cpp heap/host_aliases.cpp
  heap/host_memory.cpp heap/machine_memory.cpp heap/regions.cpp
  net/collectives.cpp net/copier.cpp net/host_calls.cpp net/network.cpp net/responder.cpp net/ucx.cpp
  openshmem/access.cpp openshmem/setup.cpp openshmem/teams.cpp
  watch/own_waits.cpp watch/report.cpp watch/threads.cpp watch/watchdog.cpp)
target_include_directories(anyshmem_objects PRIVATE . ../include ${generated})
set_target_properties(anyshmem_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Its loops are written for the vectoriser, which -O2 runs only in part.
set_source_files_properties(host_reduction.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug,None>>:-O3>)
# A wide load of two fields that the caller has just stored waits for all of its earlier stores.
set_source_files_properties(host_collectives.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# It takes as long as a joined unit, and redefines a macro that its neighbours use.
set_source_files_properties(openshmem/access.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(gpu/absent.cpp PROPERTIES
  COMPILE_DEFINITIONS "ANYSHMEM_WITH_CUDA=${WITH_CUDA};ANYSHMEM_WITH_HIP=${WITH_HIP}")
set_source_files_properties(bootstrap/pmix.cpp PROPERTIES COMPILE_DEFINITIONS ANYSHMEM_WITH_PMIX=${WITH_PMIX})
set_source_files_properties(net/ucx.cpp PROPERTIES COMPILE_DEFINITIONS ANYSHMEM_WITH_UCX=${WITH_UCX})
target_include_directories(anyshmem_objects SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS} ${UCX_INCLUDE_DIRS})

# Compiles gpu/kernels.cu with the given command, for `source` to embed.
function(embed_kernels language source)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.${language})
  set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/gpu/kernels.cu)
  add_custom_command(OUTPUT ${image}
    COMMAND ${ARGN} -I${CMAKE_CURRENT_SOURCE_DIR} ${kernels} -o ${image}
    DEPENDS ${kernels} any_reduction.hpp gpu/ring_kernel.hpp stream_kernel.hpp stream_rows.hpp stream_work.hpp ${DEVICE_HEADERS} VERBATIM)
  target_sources(anyshmem_objects PRIVATE ${source} ${image})
  set_property(SOURCE ${source} PROPERTY OBJECT_DEPENDS ${image})
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ANYSHMEM_${language}_KERNELS="${image}")
endfunction()

if(WITH_CUDA)
  embed_kernels(CUDA gpu/cuda.cpp ${cuda_MODULE_COMMAND})
  target_sources(anyshmem_objects PRIVATE gpu/cuda_memory.cpp)
  target_include_directories(anyshmem_objects SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()

if(WITH_HIP)
  embed_kernels(HIP gpu/hip.cpp ${hip_MODULE_COMMAND})
  target_sources(anyshmem_objects PRIVATE gpu/hip_memory.cpp)
  set_property(SOURCE gpu/hip.cpp gpu/hip_memory.cpp APPEND PROPERTY COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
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
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/anyshmem/openshmem>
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
  add_library(rocshmem_cpu SHARED cpu/memory.cpp cpu/stream_calls.cpp cpu/streams.cpp cpu/work_group.cpp)
  set_source_files_properties(cpu/stream_calls.cpp PROPERTIES COMPILE_DEFINITIONS ANYSHMEM_CPU_KERNELS)
  # Its streams' threads never end.
  target_link_options(rocshmem_cpu PRIVATE LINKER:-z,nodelete)
  target_link_libraries(rocshmem_cpu PUBLIC rocshmem PRIVATE Boost::context Threads::Threads ${CMAKE_DL_LIBS})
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
