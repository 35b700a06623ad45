# The package _rocshmem4py: the extension, its stub, and the calls that Triton kernels link with.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

set(sources collectives.cpp entry.cpp memory.cpp module.cpp one_sided.cpp setup.cpp streams.cpp)
list(TRANSFORM sources PREPEND extension/)
nanobind_add_module(_rocshmem4py NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_rocshmem4py PRIVATE ../src)
target_link_libraries(_rocshmem4py PRIVATE roc::rocshmem)
set(package ${CMAKE_CURRENT_BINARY_DIR}/_rocshmem4py)
set_target_properties(_rocshmem4py PROPERTIES
  OUTPUT_NAME __init__ LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _rocshmem4py DESTINATION .)

nanobind_add_stub(python_stub MODULE _rocshmem4py PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} DEPENDS _rocshmem4py
                  OUTPUT ${package}/__init__.pyi MARKER_FILE ${package}/py.typed INCLUDE_PRIVATE)
install(FILES ${package}/__init__.pyi ${package}/py.typed DESTINATION .)

set(calls ${CMAKE_CURRENT_SOURCE_DIR}/triton/calls.cpp)
set(inputs ${calls} team_number.hpp ${DEVICE_HEADERS})
set(triton_libraries "")
if(WITH_CUDA)
  # PTX for the oldest of the chosen GPUs, which later ones run too.
  string(REGEX MATCHALL "[0-9]+" oldest "${CMAKE_CUDA_ARCHITECTURES}")
  list(SORT oldest COMPARE NATURAL)
  list(APPEND oldest 75)
  list(GET oldest 0 oldest)
  set(wrap ${CMAKE_CURRENT_SOURCE_DIR}/triton/wrap_ptx.py)
  add_custom_command(OUTPUT triton_cuda.ll
    COMMAND ${NVCC} -x cu -ptx -rdc=true -arch=compute_${oldest} ${MODULE_FLAGS} ${calls} -o calls.ptx
    COMMAND ${Python_EXECUTABLE} ${wrap} calls.ptx triton_cuda.ll
    DEPENDS ${inputs} ${wrap} VERBATIM)
  list(APPEND triton_libraries ${CMAKE_CURRENT_BINARY_DIR}/triton_cuda.ll)
endif()
foreach(gpu IN LISTS hip_BITCODE_GPUS)
  string(REGEX REPLACE ":.*" "" name ${gpu})
  add_custom_command(OUTPUT triton_${name}.bc
    COMMAND ${hip_CLANG_COMMAND} --offload-arch=${gpu} ${MODULE_FLAGS} -c -emit-llvm ${calls} -o triton_${name}.bc
    DEPENDS ${inputs} VERBATIM)
  list(APPEND triton_libraries ${CMAKE_CURRENT_BINARY_DIR}/triton_${name}.bc)
endforeach()
add_custom_target(triton_calls ALL DEPENDS ${triton_libraries})
install(FILES ${triton_libraries} DESTINATION lib)
