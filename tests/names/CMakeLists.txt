set(program ${CMAKE_CURRENT_BINARY_DIR}/names.cpp)
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/generate.sh ${program}.new COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${program}.new ${program} ONLY_IF_DIFFERENT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS generate.sh)
include_directories(.)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)

add_executable(names_host ${program})
target_link_libraries(names_host PRIVATE roc::rocshmem)
set_target_properties(names_host PROPERTIES CXX_STANDARD 17)

foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  anyshmem_kernel_program(names ${flavour} ${program})
endforeach()
